"""How long a user waits for a first picture, of a field with its simplified maxima, in each front end.

    uv run python benchmarks/start.py [FILE ...] [--through python run chat app] [--starts new later typed]

By default the files are a 2D and a 3D sample. The result cache is always empty. The starts are:

    source  a new install by uv, which leaves it to Python to make the libraries' bytecode
    new     a new install by pip: there is bytecode, but no compiled kernel or font list
    later   any later start, with the request sent at once, timed from the command
    typed   the same, timed from a request that took some seconds to type
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from front_ends import COMMAND, App, Chat

import topopilot as tp
from topopilot.formats.samples import sample_path

SECONDS_OF_TYPING = 4
SCRIPT = """
import sys, topopilot as tp
field = tp.LoadScalarField(sys.argv[1])
peaks = tp.ComputeCriticalPoints(tp.PersistenceSimplification(field, epsilon=0.04), kinds=["maxima"])
layers = [tp.EmbedScalarField(field), tp.EmbedPoints(peaks)]
"""


def seconds_for_picture(through, data, folder, variables, typing):
    began = time.perf_counter()
    if through in ("chat", "app"):
        with (Chat if through == "chat" else App)(folder, variables) as talk:
            if typing:
                time.sleep(typing)
                began = time.perf_counter()
            talk.say(f"show '{data}' with its peaks, simplified by 4%")
            return time.perf_counter() - began
    python = [sys.executable, "-c", f"{SCRIPT}tp.screenshot(layers, 'first.png')", data]
    run = [COMMAND, "run", "flow.json", "--screenshot", "first.png"]
    subprocess.run(python if through == "python" else run, cwd=folder, env=variables, check=True, capture_output=True)
    return time.perf_counter() - began


def variables_for(start, folder):
    """The environment of such a start. What earlier ones kept is removed as far as it calls for."""
    variables = {**os.environ, "TOPOPILOT_CACHE": str(folder / "cache"), "TOPOPILOT_HOME": str(folder / "home")}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    shutil.rmtree(folder / "cache" / "results", ignore_errors=True)
    if start in ("source", "new"):
        empty = tempfile.mkdtemp(dir=folder)
        variables |= dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "TOPOPILOT_CACHE"], empty)
        variables |= {"PYTHONPYCACHEPREFIX": empty} if start == "source" else {}
        for versions in Path(tp.__file__).parent.glob("runtime/__pycache__/code-versions.*"):
            versions.unlink()
    return variables


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--through", nargs="+", default=["python", "run", "chat", "app"])
    parser.add_argument("--starts", nargs="+", default=["source", "new", "later", "typed"])
    parser.add_argument("--repeats", type=int, default=3, help="of a later start; the best counts")
    options = parser.parse_args()
    for data in options.files or [sample_path("terrain"), sample_path("storm")]:
        with tempfile.TemporaryDirectory() as name:
            folder, data = Path(name), str(data.absolute())
            saving = [sys.executable, "-c", f"{SCRIPT}tp.save_workflow(tp.Workflow(layers), 'flow.json')", data]
            subprocess.run(saving, cwd=folder, check=True)
            for through in options.through:
                times = []
                for start in options.starts:
                    if start != "typed" or through in ("chat", "app"):
                        typing = SECONDS_OF_TYPING * (start == "typed")
                        seconds = min(
                            seconds_for_picture(through, data, folder, variables_for(start, folder), typing)
                            for _ in range(options.repeats if start == "later" else 1)
                        )
                        times.append(f"{start} {seconds:5.2f} s")
                print(f"{Path(data).name:20} {through:7} {'   '.join(times)}", flush=True)


if __name__ == "__main__":
    main()
