"""The `topopilot` command. Each subcommand imports what it needs, so that --help is quick."""

import json
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated, Any

import typer

from topopilot.apps.arguments import parse_exports, parse_input, parse_options, parse_path, parse_size, parse_time
from topopilot.apps.failures import explained_failures, printable
from topopilot.errors import BadInput
from topopilot.imports import importing

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _path_option(metavar: str, about: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=about, parser=parse_path)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"TopoPilot {version('topopilot')}")
        raise typer.Exit


AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Model = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        envvar="TOPOPILOT_MODEL",
        help="What reads your requests: builtin, openai:NAME, anthropic:NAME, ollama:NAME or compatible:NAME.",
    ),
]
BaseUrl = Annotated[str | None, typer.Option(metavar="URL", help="The model's address.")]
Verifier = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", envvar="TOPOPILOT_VERIFIER", help="The model that reviews each plan, if it is another."
    ),
]
Port = Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="The app's port; 0 picks a free one.")]
NoBrowser = Annotated[bool, typer.Option("--no-browser", help="Print the app's address, but don't open it.")]
Out = Annotated[Path, _path_option("DIR", "The folder for pictures and other files.")]


@app.callback(invoke_without_command=True)
def topopilot(
    context: typer.Context,
    port: Port = 0,
    no_browser: NoBrowser = False,
    out: Out = Path("topopilot-output"),
    model: Model = "builtin",
    base_url: BaseUrl = None,
    verifier: Verifier = None,
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Say what you want to see in a scalar, vector or tensor field; get its topology, a picture and a script.

    With no command, it starts the browser app.
    """
    if context.invoked_subcommand is None:
        from topopilot.runtime import warm_up
        from topopilot.runtime.worker import Worker

        with closing(Worker(warm_up.computing)) as worker:
            worker.start()  # It imports on one core, while this process does on another.
            with importing():
                from topopilot.apps.web import launch
                from topopilot.apps.web.settings import Settings

            settings = Settings(model=model, base_url=base_url or "", verifier=verifier or "")
            launch.run(settings, out, port, not no_browser, worker)
    elif given := [name for name in context.params if _was_typed(context, name)]:
        option = f"--{given[0].replace('_', '-')}"
        raise BadInput(f"{option} is for the browser app here. A command's own options come after its name.")


def _was_typed(context: typer.Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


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
    from topopilot.runtime.warm_up import computing_and_drawing
    from topopilot.runtime.worker import Worker

    with closing(Worker(computing_and_drawing)) as worker:
        if not plan_only:
            worker.start()  # It imports on one core, while this process does on another.
        with importing():
            from topopilot.agents.choice import orchestrator
            from topopilot.conversation.session import Conversation
            from topopilot.grammar.language import grammar, vocabulary

            if as_json:
                from topopilot.apps.json_lines import chat as converse
            else:
                from topopilot.apps.terminal import chat as converse
            chosen = orchestrator(model, base_url, verifier=verifier)
            grammar()
            vocabulary()
        saved = not (as_json or plan_only)
        with closing(Conversation(chosen, out, plan_only=plan_only, saved=saved, worker=worker)) as conversation:
            converse(conversation)


@app.command()
def run(
    flow: Annotated[Path, typer.Argument(metavar="FLOW.json", parser=parse_path)],
    more: Annotated[list[str] | None, typer.Argument(metavar="INPUT", help="The same as --input.")] = None,
    export: Annotated[
        list[str] | None, typer.Option(metavar="ID=FILE", help="Write a node's data. Repeatable.")
    ] = None,
    screenshot: Annotated[Path | None, _path_option("FILE", "Draw the views as .png, .pdf or .svg.")] = None,
    video: Annotated[Path | None, _path_option("FILE.mp4", "Draw every time step.")] = None,
    script: Annotated[Path | None, _path_option("FILE.py", "Write the workflow as a script.")] = None,
    inputs: Annotated[
        list[str] | None,
        typer.Option("--input", metavar="PATH", help="Other data, once for each input; more for a batch."),
    ] = None,
    size: Annotated[str | None, typer.Option(metavar="WxH", help="Of the picture or video, in pixels.")] = None,
    time: Annotated[
        str | None, typer.Option(metavar="WHEN", help="The step to draw: a number in the file's unit, or an ISO date.")
    ] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Compute on this Dask cluster.")] = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Local processes; by default, as the work warrants.")
    ] = None,
    rename: Annotated[
        list[str] | None, typer.Option(metavar="OLD=NEW", help="Rename an exported array or column. Repeatable.")
    ] = None,
    grid_coordinates: Annotated[bool, typer.Option("--grid-coordinates", help="Export places as indices.")] = False,
) -> None:
    """Run a saved workflow. With no output, print what each node finds."""
    with importing():
        from topopilot.apps import running
        from topopilot.runtime.batch import grouped
        from topopilot.runtime.outputs import Job
        from topopilot.workflow.file import load_workflow, paths_read

    exports, pixels = parse_exports(export or []), parse_size(size, draws=bool(screenshot or video))
    options = parse_options(exports, rename or [], grid_coordinates)
    time = parse_time(time, has_use=bool(screenshot or script or not (exports or video)))
    running.run(
        lambda paths: Job(
            load_workflow(flow, paths).at_time(time), exports, screenshot, video, script, size=pixels, options=options
        ),
        grouped(paths_read(flow), [parse_input(path) for path in (*(more or ()), *(inputs or ()))]),
        scheduler,
        workers,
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
    from topopilot.reports.catalogue import catalogue_text
    from topopilot.workflow.registry import catalogue

    schemas = {name: operation.Parameters.model_json_schema() for name, operation in catalogue().items()}
    print(json.dumps(schemas, indent=1) if as_json else catalogue_text())


@app.command()
def describe(flow: Annotated[Path, typer.Argument(metavar="FLOW.json", parser=parse_path)]) -> None:
    """Print a workflow file in plain English, which the chat reads back as the same workflow."""
    from topopilot.commands.describe import describe
    from topopilot.workflow.file import load_workflow, to_document

    print(printable(describe(to_document(load_workflow(flow)))))


@app.command()
def mcp(
    context: typer.Context,
    folders: Annotated[
        list[Path] | None, _path_option("DIR", "Where it may read; by default, here. Repeatable.", "--folder")
    ] = None,
    out: Annotated[Path | None, _path_option("DIR", "Write only here; by default, under the first folder.")] = None,
    http: Annotated[bool, typer.Option("--http", help="Listen on loopback, with a token, and not on stdio.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="For --http; 0 picks one.")] = 8737,
    with_app: Annotated[bool, typer.Option("--app", help="Also show its work in the browser app.")] = False,
    app_port: Port = 0,
    no_browser: NoBrowser = False,
) -> None:
    """Offer the tools to an MCP host."""
    if _was_typed(context, "port") and not http:
        raise BadInput("--port needs --http. The browser app's port is --app-port.")
    if _was_typed(context, "app_port") and not with_app:
        raise BadInput("--app-port needs --app.")

    import asyncio

    from topopilot.agents.builtin import Builtin
    from topopilot.apps.mcp.calls import ServerState
    from topopilot.apps.mcp.server import mcp_server
    from topopilot.apps.mcp.transports import on_http, on_stdio, places
    from topopilot.conversation.session import Conversation

    allowed = places(folders or [], out)
    conversation = Conversation(Builtin(), allowed.out, allowed.base, live=with_app, saved=with_app)
    with closing(conversation), ExitStack() as beside:
        if with_app:
            from topopilot.apps.web.launch import opened

            beside.enter_context(opened(conversation, app_port, not no_browser, tell=sys.stderr))
        server = mcp_server(ServerState(conversation, allowed, with_app))
        asyncio.run(on_http(server, port) if http else on_stdio(server))


@app.command()
def evaluate(
    suites: Annotated[
        list[Path] | None,
        typer.Argument(metavar="SUITE.toml", help="By default, the built-in suite.", parser=parse_path),
    ] = None,
    model: Model = "builtin",
    base_url: BaseUrl = None,
    verifier: Verifier = None,
    trials: Annotated[int, typer.Option(min=1, metavar="N", help="How often each case is played.")] = 1,
    tester: Annotated[
        str | None, typer.Option(metavar="NAME", help="A model that plays the user, who is otherwise scripted.")
    ] = None,
    control: Annotated[bool, typer.Option("--control", help="Switch the safeguards off, for comparison.")] = False,
    only: Annotated[str, typer.Option(metavar="TEXT", help="Only cases with this in their id or group.")] = "",
    results: Annotated[Path | None, _path_option("FILE.jsonl", "Record each trial here, and resume from it.")] = None,
    folder: Annotated[Path | None, _path_option("DIR", "Start here, among your own data.")] = None,
    as_json: AsJson = False,
) -> None:
    """Measure how often a model ends right, stopped or wrong. The exit status is 1 if any trial ends wrong."""
    from rich.console import Console

    from topopilot.apps.running import spinner
    from topopilot.evaluation.cases import builtin_suite, read_suite, selected
    from topopilot.evaluation.experiment import Setup, run_experiment
    from topopilot.evaluation.summary import summary, summary_text

    cases = selected(read_suite(*suites) if suites else builtin_suite(), only)
    setup = Setup(model, base_url, verifier, tester, control, folder)
    with spinner(Console(stderr=True)) as progress:
        played = run_experiment(cases, setup, trials, results, progress)
    print(json.dumps(summary(played), indent=1) if as_json else printable(summary_text(played)))
    raise typer.Exit(int(not control and any(result.outcome == "wrong" for result in played)))


@app.command()
def doctor(model: Model = "builtin", base_url: BaseUrl = None, verifier: Verifier = None) -> None:
    """Say what works on this machine, and how to mend the rest. A language model is sent one short greeting."""
    from topopilot.apps.doctor import examine

    raise typer.Exit(int(not examine(model, base_url, verifier)))


def main() -> None:
    with explained_failures():
        app()
