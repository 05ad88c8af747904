"""The shape of the package. The layers themselves are checked by `lint-imports`."""

from graphlib import CycleError, TopologicalSorter
from importlib import import_module
from importlib.resources import files

import grimp
import pytest

# What the docs and the examples of a release have shown, and users' programs therefore import.
PUBLISHED = {
    "topopilot": "Camera TopoPilotError Workflow load_workflow main save_script save_workflow screenshot video",
    "topopilot.agents.builtin": "Builtin",
    "topopilot.apps.web.server": "serve",
    "topopilot.conversation.session": "Conversation",
    "topopilot.data.base": "Data Shape Table counted",
    "topopilot.data.fields": "ScalarField",
    "topopilot.data.grid": "Grid",
    "topopilot.data.mesh": "Domain",
    "topopilot.data.scene": "Layer LegendEntry Lines",
    "topopilot.errors": "BadInput Impossible",
    "topopilot.formats.axes": "Axis",
    "topopilot.formats.blocks": "Block BlockReader",
    "topopilot.formats.reader": "Reader",
    "topopilot.topology.complexes": "Array",
    "topopilot.workflow.guardrails": "Guardrail Prepared",
    "topopilot.workflow.node": "Embedding Operation SeriesOperation Values",
    "topopilot.workflow.parameters": "Meaning Parameters Question",
    "topopilot.workflow.sketch": "Sketch",
    "topopilot.workflow.types": "DataType Takes",
}


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions count, and so do those that only a type checker follows."""
    graph = grimp.build_graph("topopilot", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert imports["topopilot.runtime.executor"]
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        pytest.fail(f"Each of these is imported by the next: {', '.join(error.args[1])}")


@pytest.mark.parametrize("module", PUBLISHED)
def test_published_names_can_still_be_imported(module):
    assert [name for name in PUBLISHED[module].split() if not hasattr(import_module(module), name)] == []


def test_only_a_sample_of_the_suites_is_installed():
    sample = (files("topopilot.evaluation") / "suite").glob("*.toml")
    assert 0 < sum(path.read_bytes().count(b"\n") for path in sample) < 2000
