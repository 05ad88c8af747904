"""Where the `topopilot` command begins. Each worker process imports this again, so it imports little itself."""

import os

from topopilot.imports import importing


def main() -> None:
    rest_idle_threads()
    with importing():
        from topopilot.apps import cli

    cli.main()


def rest_idle_threads() -> None:
    """Keep OpenBLAS from spinning on every other core for 0.1 s after its import and after each matrix product.

    It holds for this process, unless NumPy has been imported already, and for those that it starts.
    """
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")  # 2 ** 16 cycles
