import json
import runpy
import shutil

import pytest
from small_files import hills, write_grid

import topopilot as tp
from topopilot.errors import BadInput
from topopilot.workflow.workflow import Origin

FIELD = {"id": "f", "op": "LoadScalarField", "params": {"path": "hills.vti"}}


def step(name, op, *inputs, **params):
    return {"id": name, "op": op, "inputs": inputs, "params": params}


@pytest.mark.parametrize(
    ("nodes", "views", "named"),
    [
        ([step("a", "ComputeGradient", "b"), step("b", "ComputeMagnitude", "a")], [], "cycle"),
        ([FIELD, FIELD], [], "Two nodes"),
        ([FIELD, step("t", "ComputeMergTree", "f")], [], "ComputeMergeTree"),
        ([FIELD, step("t", "ComputeMergeTree", "g")], [], "'g'"),
        ([FIELD, step("m", "ComputeMagnitude", "f")], [], "vector field.*scalar field"),
        ([FIELD, step("s", "PersistenceSimplification", "f", epsilon=1.5)], [], "epsilon"),
        ([FIELD, step("s", "PersistenceSimplification", "f", epsilon=True)], [], "epsilon"),
        ([FIELD, step("s", "PersistenceSimplification", "f")], [], "epsilon needs a value"),
        ([FIELD, step("p", "ComputeCriticalPoints", "f", kinds=["2-saddles"])], [], "2D"),
        ([FIELD, step("c", "ComputeIsocontours", "f", count=2, values=[1])], [], "either"),
        ([FIELD, step("e", "EmbedScalarField", "f", colormap="virdis")], [], "viridis"),
        ([FIELD, step("p", "ComputeCriticalPoints", "f", kinds=["maxima"]), step("t", "TrackPoints", "p")], [], "time"),
        ([FIELD], [["f"]], "embeddings"),
        (
            [FIELD, step("a", "EmbedScalarField", "f"), step("b", "EmbedScalarField", "f", colormap="gray")],
            [["a", "b"]],
            "pane",
        ),
        (
            [
                FIELD,
                *(step(f"s{n}", "PersistenceSimplification", f"s{n - 1}" if n else "f", epsilon=0) for n in range(60)),
            ],
            [],
            "chain",
        ),
    ],
)
def test_a_bad_workflow_is_refused_by_its_cause(study, nodes, views, named):
    (study / "flow.json").write_text(json.dumps({"format": 1, "nodes": nodes, "views": views}))
    with pytest.raises(BadInput, match=rf"flow\.json.*{named}"):
        tp.load_workflow("flow.json")


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ('{"format": 2, "nodes": []}', "newer"),
        ('{"format": 1, "nod', "JSON"),
        ("[" * 100_000, "JSON"),
        ("[]", "format"),
        (" " * 2**21, "larger"),
    ],
    ids=["newer", "cut off", "nested", "foreign", "huge"],
)
def test_a_file_that_is_no_workflow_is_refused(tmp_path, content, named):
    (tmp_path / "flow.json").write_text(content)
    with pytest.raises(BadInput, match=named):
        tp.load_workflow(tmp_path / "flow.json")


def test_a_file_saved_with_a_byte_order_mark_is_read(study):
    (study / "flow.json").write_text(json.dumps({"format": 1, "nodes": [FIELD]}), encoding="utf-8-sig")
    assert tp.load_workflow("flow.json").node("f").params.array == "height"


def test_a_folder_can_move_with_its_workflow_which_keeps_everything(study, tmp_path_factory):
    picture = tp.EmbedScalarField(tp.LoadScalarField("days"), colormap="magma")
    camera, origins = tp.Camera((0, 0, 9), (1, 2, 0), (0, 1, 0), 4.0), {"colormap": Origin("user", "magma")}
    tp.save_workflow(tp.Workflow([picture], cameras=[camera], step=2, origins={picture: origins}), "flow.json")
    moved = shutil.copytree(study, tmp_path_factory.mktemp("elsewhere") / "study")
    again = tp.load_workflow(moved / "flow.json")
    assert [source.path for source in again.sources] == [str(moved / "days")]
    assert (again.cameras, again.step, again.origins[again.embeddings[0]]) == ((camera,), 2, origins)


def test_text_from_users_and_files_stays_text_in_a_script(tmp_path):
    nasty = '"""\'\n\rraise SystemExit #'
    field = tp.LoadScalarField(write_grid(tmp_path / 'it\'s "f".vti', **{"a'); exit(": hills((5, 5, 1))}))
    workflow = tp.Workflow(
        nodes={nasty: field, "import": tp.ComputeGradient(field)},
        origins={field: {"array": Origin("user", nasty), nasty: Origin("file")}},
    )
    tp.save_script(workflow, tmp_path / "flow.py")
    assert runpy.run_path(str(tmp_path / "flow.py"))["build"]().nodes == workflow.nodes
