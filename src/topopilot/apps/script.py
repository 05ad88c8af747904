"""The command line of an exported script."""

import argparse
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from topopilot.apps.arguments import parse_exports, parse_input, parse_path, parse_size, parse_time
from topopilot.apps.failures import explained_failures
from topopilot.apps.running import run
from topopilot.conversation.destinations import claimed_path
from topopilot.runtime.batch import Inputs, grouped
from topopilot.runtime.outputs import Job
from topopilot.workflow.workflow import Workflow


def main(build: Callable[..., Workflow]) -> None:
    """Run an exported script's command line.

    `build` makes the workflow. It takes one path for each input, with the original data as defaults.
    """
    own = [str(parameter.default) for parameter in inspect.signature(build).parameters.values()]
    parser = argparse.ArgumentParser(
        description="Runs this workflow. With no options it draws a new PNG in this folder."
    )
    parser.add_argument(
        "inputs",
        nargs="*",
        metavar="INPUT",
        help=f"data in place of: {', '.join(own)}. Give more for a batch".replace("%", "%%"),
    )
    parser.add_argument("--input", action="append", default=[], metavar="PATH", help="the same as an INPUT")
    parser.add_argument("--screenshot", type=parse_path, metavar="FILE", help="draw the views as .png, .pdf or .svg")
    parser.add_argument("--video", type=parse_path, metavar="FILE.mp4")
    parser.add_argument("--export", action="append", default=[], metavar="ID=FILE", help="write a node's data")
    parser.add_argument("--size", metavar="WxH", help="of the picture or video, in pixels")
    parser.add_argument("--time", metavar="WHEN", help="the step to draw: a number in the file's unit, or an ISO date")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="compute on this Dask cluster")
    parser.add_argument("--workers", type=int, metavar="N", help="local processes; by default, as the work warrants")
    with explained_failures(), ExitStack() as stack:
        options = parser.parse_intermixed_args()
        exports = parse_exports(options.export)
        size = parse_size(options.size, draws=bool(options.screenshot or options.video or not exports))
        cases = grouped(own, [parse_input(path) for path in (*options.inputs, *options.input)])
        unasked = not (options.screenshot or options.video or exports)
        time = parse_time(options.time, has_use=bool(options.screenshot or unasked))
        new_picture = stack.enter_context(_new_picture(len(cases) > 1)) if unasked else None

        def job_for(inputs: Inputs) -> Job:
            workflow = build(*inputs)
            if inputs:
                workflow = workflow.changed(cameras=(), origins=None)
            picture = new_picture if unasked and workflow.views else options.screenshot
            return Job(workflow.at_time(time), exports, picture, options.video, size=size)

        run(job_for, cases, options.scheduler, options.workers)


@contextmanager
def _new_picture(many: bool) -> Iterator[Path]:
    """Those of many inputs go to a new folder, so that none replaces a file."""
    name = Path(sys.argv[0]).stem
    with claimed_path(Path(), f"{name}_pictures", "") if many else claimed_path(Path(), name, ".png") as path:
        yield path / f"{name}.png" if many else path
