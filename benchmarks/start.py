"""How long a user waits for `--help`, and for a first picture with and without compiled kernels.

uv run python benchmarks/start.py [FILE]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("topopilot"))


def seconds_for_help():
    start = time.perf_counter()
    subprocess.run([COMMAND, "--help"], stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def seconds_for_picture(data, kernels, typing):
    """From sending the request, `typing` seconds after the command, to its reply. The result cache is empty."""
    with tempfile.TemporaryDirectory() as folder:
        variables = {
            **os.environ,
            "NUMBA_CACHE_DIR": kernels,
            "PYTHONPYCACHEPREFIX": kernels,
            "TOPOPILOT_CACHE": folder,
        }
        variables.pop("PYTHONDONTWRITEBYTECODE", None)  # A user's Python keeps its bytecode.
        words = [COMMAND, "chat", "--json", "--out", folder]
        with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=variables) as chat:
            time.sleep(typing)
            start = time.perf_counter()
            print(json.dumps({"text": f"show '{data}' with its peaks, simplified by 4%"}), file=chat.stdin, flush=True)
            reply = json.loads(chat.stdout.readline())
            assert reply["status"] == "done", reply["text"]
            return time.perf_counter() - start


def main():
    data = sys.argv[1] if sys.argv[1:] else "sample:storm"
    print(f"--help: {min(seconds_for_help() for _ in range(5)):.2f} s")
    with tempfile.TemporaryDirectory() as kernels:
        print(f"first picture, compiling, sent at once: {seconds_for_picture(data, kernels, 0):.1f} s")
        print(f"first picture of a later start, sent at once: {seconds_for_picture(data, kernels, 0):.1f} s")
        print(f"the same after 8 s of typing: {seconds_for_picture(data, kernels, 8):.1f} s")


if __name__ == "__main__":
    main()
