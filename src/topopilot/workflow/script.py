"""A workflow as a Python script."""

from dataclasses import asdict, replace
from os import PathLike

from topopilot.folders import expanded
from topopilot.formats.atomic import replacing
from topopilot.formats.source import refuse_inputs
from topopilot.workflow.figure import Figure, Pane
from topopilot.workflow.file import check_savable
from topopilot.workflow.node import Node, Root
from topopilot.workflow.workflow import Workflow, fresh_name

_HEAD = '''"""A TopoPilot workflow. Run it as it is, or give it other data; --help lists the options."""

import topopilot as tp


'''
_TAIL = """

if __name__ == "__main__":
    tp.main(build)
"""


def script_text(workflow: Workflow) -> str:
    """Whatever came from a user or a file goes through `repr`, in comments too, so it can't become code."""
    check_savable(workflow)
    taken = {"tp", "build"}

    def variable(wanted: str) -> str:
        name = fresh_name(wanted, taken)
        taken.add(name)
        return name

    paths = {path: variable("path") for path in dict.fromkeys(source.path for source in workflow.sources)}
    names = {node: variable(workflow.ids[node]) for node in dict.fromkeys(workflow.nodes.values())}
    lines = [f"def build({', '.join(f'{name}={path!r}' for path, name in paths.items())}):"]
    for node in names:
        lines += _statement(node, workflow, names, paths)
    panes = ", ".join(f"[{', '.join(names[node] for node in pane)}]" for pane in workflow.views)
    lines += ["    return tp.Workflow(", f"        views=[{panes}],", "        nodes={"]
    lines += [f"            {name!r}: {names[node]}," for name, node in workflow.nodes.items()]
    lines.append("        },")
    if any(workflow.cameras):
        lines.append("        cameras=[")
        for camera in workflow.cameras:
            given = asdict(camera).items() if camera else ()
            settings = ", ".join(f"{name}={value!r}" for name, value in given if value is not None)
            lines.append(f"            tp.Camera({settings})," if camera else "            None,")
        lines.append("        ],")
    if any(pane.given for pane in workflow.panes):
        lines += ["        panes=[", *(f"            {_call(pane)}," for pane in workflow.panes), "        ],"]
    if workflow.figure.given:
        lines.append(f"        figure={_call(workflow.figure)},")
    if workflow.step is not None:
        lines.append(f"        step={workflow.step},")
    return _HEAD + "\n".join([*lines, "    )\n"]) + _TAIL


def _call(settings: Pane | Figure) -> str:
    arguments = ", ".join(f"{name}={value!r}" for name, value in settings.model_dump(mode="json").items())
    return f"tp.{type(settings).__name__}({arguments})"


def _statement(node: Node, workflow: Workflow, names: dict[Node, str], paths: dict[str, str]) -> list[str]:
    values = node.params.model_dump(mode="json")
    arguments = [names[given] for given in node.inputs]
    if isinstance(node, Root):
        own = [paths[source.path] for source in node.sources]
        arguments = [own[0] if isinstance(values.pop("path"), str) else f"[{', '.join(own)}]"]
    arguments += [f"{name}={value!r}" for name, value in values.items()]
    origins = workflow.origins.get(node, {}).items()
    notes = [
        f"    # {fresh_name(name, set())}: {replace(origin, kept=False)}"
        for name, origin in origins
        if origin.kind != "default" and name != "path"
    ]
    start = f"    {names[node]} = tp.{node.name()}("
    if len(line := f"{start}{', '.join(arguments)})") <= 110:
        return [*notes, line]
    return [*notes, start, f"        {', '.join(arguments)}", "    )"]


def save_script(workflow: Workflow, path: str | PathLike[str]) -> None:
    path = expanded(path)
    refuse_inputs(path, workflow.sources)
    with replacing(path) as draft:
        draft.write_text(script_text(workflow), encoding="utf-8")
