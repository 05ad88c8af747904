"""The command line of an exported script."""

import argparse
import inspect
import sys
from collections.abc import Callable
from pathlib import Path

from topopilot.apps.failures import explained_failures
from topopilot.apps.running import parse_exports, parse_size, run
from topopilot.conversation.destinations import unused_path
from topopilot.workflow.file import check_input_count
from topopilot.workflow.outputs import Job
from topopilot.workflow.workflow import Workflow


def main(build: Callable[..., Workflow]) -> None:
    """`build` takes one path for each input, with the original data as defaults."""
    own = [str(parameter.default) for parameter in inspect.signature(build).parameters.values()]
    parser = argparse.ArgumentParser(
        description="Runs this workflow. With no options it draws a new PNG in this folder."
    )
    parser.add_argument(
        "inputs", nargs="*", metavar="INPUT", help=f"data in place of: {', '.join(own)}".replace("%", "%%")
    )
    parser.add_argument("--input", action="append", default=[], metavar="PATH", help="the same as an INPUT")
    parser.add_argument("--screenshot", type=Path, metavar="FILE.png")
    parser.add_argument("--video", type=Path, metavar="FILE.mp4")
    parser.add_argument("--export", action="append", default=[], metavar="ID=FILE", help="write a node's data")
    parser.add_argument("--size", metavar="WxH", help="of the picture or video, in pixels")
    options = parser.parse_args()
    with explained_failures():
        inputs = [*options.inputs, *options.input]
        if inputs:
            check_input_count(own, inputs)
        workflow = build(*inputs)
        if inputs:
            workflow = Workflow(workflow.views, workflow.nodes, step=workflow.step)
        picture = options.screenshot
        if not (picture or options.video or options.export) and workflow.views:
            picture = unused_path(Path(), Path(sys.argv[0]).stem, ".png")
        run(Job(workflow, parse_exports(options.export), picture, options.video, size=parse_size(options.size)))
