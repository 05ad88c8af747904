"""What every operation in the catalogue must do. A new one needs only its required values in `VALUES`."""

import pickle
import runpy
from contextlib import chdir

import numpy as np
import pytest
import xarray as xr
from operations.chemistry.models import hydrogen_cube
from small_files import ripples, write_study

import topopilot as tp
from topopilot.commands.roles import Role, role
from topopilot.conversation.signatures import signature
from topopilot.data.figure import Panel, Scene
from topopilot.data.rows import sorts_of
from topopilot.errors import BadInput
from topopilot.formats.export import suffixes
from topopilot.grammar.language import vocabulary
from topopilot.grammar.vocabulary import words_of
from topopilot.render.picture import draw
from topopilot.runtime.answers import QueryJob, answer, check
from topopilot.runtime.executor import Executor
from topopilot.runtime.records import arrays_in, from_arrays, to_arrays
from topopilot.workflow.node import Embedding, Root
from topopilot.workflow.query import Query
from topopilot.workflow.registry import catalogue

VALUES = {
    "LoadScalarField": {"path": "days"},
    "LoadVectorField": {"path": "eddy.vti"},
    "LoadSymmetricTensorField": {"path": "load.vti"},
    "LoadAsymmetricTensorField": {"path": "shear.vti"},
    "PersistenceSimplification": {"epsilon": 0.1},
    "ComputeCriticalPoints": {"kinds": ["maxima"]},
    "ComputeIsocontours": {"count": 3},
    "Crop": {"x": [1, 6]},
    "Subsample": {"stride": 2},
    "Slice": {"axis": "z", "index": 0},
    "PickSteps": {"first": 1, "last": -1},
    "PickTimes": {"first": 6, "last": 12},
    "Smooth": {"sigma": 1},
    "MaskByValue": {"below": 0},
    "Calculate": {"expression": "cos(f)"},
    "ExtractComponent": {"component": "y"},
    "ComputeVortexCriterion": {"kind": "q"},
    "ComputeVortices": {"fraction": 0.1},
    "ComputeFTLE": {"time_step": 0.01},
    "TraceParticles": {"time_step": 0.5},
    "ComputeFeatureRegions": {"by": "peak"},
    "ComputeComponents": {"above": 0.2},
    "FilterRegions": {"top": 2},
    "ComputeDistanceTransform": {"above": 0.2},
    "ComputeClosedExtrema": {"kinds": ["minima"], "min_depth": 0},
    "ReduceTime": {"how": "mean"},
    "FilterTracks": {"min_steps": 2},
    "ComputeTrackDensity": {"within": 2},
    "FilterPoints": {"x": [0, 100]},
    "FilterPairs": {"top": 3},
    "ClusterDiagrams": {"k": 2},
    "VectorizeDiagram": {"kind": "image", "resolution": 3},
    "TrackPoints": {"backend": "emd", "steps": -1},
}


def fitting(operation, nodes):
    choices = [
        [node for node in nodes if takes.admits(node.type) and not node.type.blocks] for takes in operation.takes
    ]
    return [found[0] for found in choices] if all(choices) else None


def examples_in(study):
    """One node of each operation, on the shortest chain that feeds it."""
    made = {name: op(**VALUES[name]) for name, op in catalogue().items() if issubclass(op, Root)}
    xr.Dataset({"h": (("time", "y", "x"), ripples((3, 6, 7), 0))}, {"time": [0, 6, 12]}).to_netcdf(study / "timed.nc")
    made["PickTimes"] = tp.PickTimes(tp.LoadScalarField("timed.nc"), **VALUES["PickTimes"])
    made["a volume"] = tp.LoadScalarField("block.vti")
    made["a molecule"] = tp.LoadScalarField(hydrogen_cube(study / "hydrogen.cube"))
    made["a flow in a volume"] = tp.ComputeGradient(made["a volume"])
    made["a changing flow"] = tp.ComputeGradient(made["LoadScalarField"])
    np.save(study / "large.npy", np.random.default_rng(0).random((9, 12)))
    made["BlockwiseReading"] = tp.BlockwiseReading(tp.LoadScalarField("large.npy"), size=4)
    for _ in range(4):
        for name, operation in catalogue().items():
            if name not in made and (inputs := fitting(operation, made.values())):
                made[name] = operation(*inputs, **VALUES.get(name, {}))
    return made


@pytest.fixture
def examples(study):
    return examples_in(study)


@pytest.fixture(scope="module")
def shared_examples(tmp_path_factory):
    """Made once, since making them for each operation would take time in the square of their number."""
    study = write_study(tmp_path_factory.mktemp("study"))
    with chdir(study):
        return examples_in(study)


@pytest.fixture(params=list(catalogue()))
def node(request, shared_examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shared_examples[request.param]


def test_it_is_explained_and_its_words_find_it(node):
    operation = type(node)
    assert operation.__doc__ and operation.label
    assert all(info.description for info in operation.Parameters.model_fields.values())
    assert all(f"{name}: " in signature(operation) for name in operation.Parameters.model_fields)
    for phrase in operation.words or [operation.label] * (role(operation) is not Role.EMBEDDING):
        meanings = [entry.atoms[0] for entry in vocabulary()[words_of(phrase)] if entry.atoms]
        assert any(operation in (*getattr(one, "operations", ()), *getattr(one, "loaders", ())) for one in meanings)
    for name in operation.lacking({}):
        assert operation.Parameters.meanings()[name].question


def test_it_is_an_immutable_value(node):
    twin = node.build(node.inputs, node.params.model_dump(mode="json"))
    assert twin == node == pickle.loads(pickle.dumps(node))
    assert hash(twin) == hash(node)
    with pytest.raises(AttributeError):
        node.inputs = ()
    with pytest.raises(BadInput, match="nonsense"):
        node.build(node.inputs, {**dict(node.params), "nonsense": 1})
    with pytest.raises(BadInput, match=node.name()):
        node.build([*node.inputs, node], dict(node.params))


def test_it_comes_back_from_a_workflow_file_and_a_script(node, tmp_path):
    workflow = tp.Workflow(nodes={"it": node})
    tp.save_workflow(workflow, "flow.json")
    tp.save_script(workflow, "flow.py")
    assert tp.load_workflow("flow.json").node("it") == node
    assert runpy.run_path("flow.py")["build"]().node("it") == node
    assert all(f"{name}=" in (tmp_path / "flow.py").read_text() for name in type(node).Parameters.model_fields)


def test_its_result_has_its_type_and_can_be_stored_exported_or_drawn(node):
    result = Executor().at(node, 0)
    assert isinstance(result, node.type.data)
    if isinstance(node, Embedding):
        assert draw(Scene((Panel((result,)),)), (300, 240)).std() > 0
        return
    assert result.findings()
    stored = from_arrays(to_arrays(result))
    assert stored.findings() == result.findings()
    for ours, theirs in zip(arrays_in(result), arrays_in(stored), strict=True):
        np.testing.assert_array_equal(ours, theirs)
    if node.type.blocks:
        return
    assert sorts_of(node.type.data)
    for sort in sorts_of(node.type.data):
        for ask in ("count", "summary", "list"):
            check(node, query := Query(ask=ask, rows=sort))
            assert answer(QueryJob(node, query))
    assert suffixes(node.type.data)
    for suffix in suffixes(node.type.data, node.type.grid):
        assert all(file.stat().st_size for file in node.export(f"out/result{suffix}"))
