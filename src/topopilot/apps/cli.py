"""The `topopilot` command. Each subcommand imports what it needs, so that --help is quick."""

import json
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from topopilot.apps.failures import explained_failures, printable

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None, no_args_is_help=True)

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Model = Annotated[
    str,
    typer.Option(
        envvar="TOPOPILOT_MODEL",
        help="What reads your requests: builtin, openai:NAME, anthropic:NAME, ollama:NAME or compatible:NAME.",
    ),
]
BaseUrl = Annotated[str | None, typer.Option(metavar="URL", help="The model's address.")]
Verifier = Annotated[
    str | None, typer.Option(envvar="TOPOPILOT_VERIFIER", help="The model that reviews each plan, if it is another.")
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder for pictures and other files.")]


@app.callback()
def topopilot() -> None:
    """Say what you want to see in a scalar, vector or tensor field; get its topology, a picture and a script."""


@app.command()
def chat(
    out: Out = Path("topopilot-output"),
    as_json: Annotated[bool, typer.Option("--json", help="Read and write one JSON object for each line.")] = False,
    plan_only: Annotated[bool, typer.Option("--plan-only", help="Check each request, but compute nothing.")] = False,
    model: Model = "builtin",
    base_url: BaseUrl = None,
    verifier: Verifier = None,
) -> None:
    """Have the conversation in this terminal."""
    from topopilot.agents.choice import orchestrator
    from topopilot.apps import terminal
    from topopilot.conversation.session import Conversation

    chosen = orchestrator(model, base_url, verifier=verifier)
    with closing(Conversation(chosen, out, plan_only=plan_only)) as conversation:
        (terminal.chat_in_json if as_json else terminal.chat)(conversation)


@app.command()
def run(
    flow: Annotated[Path, typer.Argument(metavar="FLOW.json")],
    export: Annotated[
        list[str] | None, typer.Option(metavar="ID=FILE", help="Write a node's data. Repeatable.")
    ] = None,
    screenshot: Annotated[Path | None, typer.Option(metavar="FILE.png", help="Draw the views.")] = None,
    video: Annotated[Path | None, typer.Option(metavar="FILE.mp4", help="Draw every time step.")] = None,
    script: Annotated[Path | None, typer.Option(metavar="FILE.py", help="Write the workflow as a script.")] = None,
    inputs: Annotated[
        list[str] | None, typer.Option("--input", metavar="PATH", help="Other data, once for each input.")
    ] = None,
    size: Annotated[str | None, typer.Option(metavar="WxH", help="Of the picture or video, in pixels.")] = None,
) -> None:
    """Run a saved workflow. With no output, print what each node finds."""
    from topopilot.apps import running
    from topopilot.workflow.file import load_workflow
    from topopilot.workflow.outputs import Job

    exports = running.parse_exports(export or [])
    running.run(
        Job(load_workflow(flow, inputs or []), exports, screenshot, video, script, size=running.parse_size(size))
    )


@app.command()
def inspect(path: str, as_json: AsJson = False) -> None:
    """Show what a file or a series holds."""
    from topopilot.formats.source import open_source
    from topopilot.formats.summary import contents, facts

    source = open_source(path)
    print(json.dumps(facts(source), indent=1) if as_json else printable(contents(source).replace("`", "")))


@app.command()
def operations(as_json: AsJson = False) -> None:
    """List the catalogue of operations."""
    from topopilot.conversation.reference import catalogue_text
    from topopilot.workflow.registry import catalogue

    schemas = {name: operation.Parameters.model_json_schema() for name, operation in catalogue().items()}
    print(json.dumps(schemas, indent=1) if as_json else catalogue_text())


def main() -> None:
    with explained_failures():
        app()
