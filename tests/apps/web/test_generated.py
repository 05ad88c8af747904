"""What the app makes of the catalogue."""

import json

import numpy as np
import pytest
from operations.test_contract import examples  # noqa: F401
from small_files import write_grid

import topopilot as tp
from topopilot.apps.web import downloads
from topopilot.apps.web.forms import form
from topopilot.apps.web.selection import Selection
from topopilot.apps.web.slider import curve, sliders
from topopilot.apps.web.tables import TablePage, read_page, request_for, tables
from topopilot.apps.web.viewer import Order, Sight, draw
from topopilot.runtime.executor import quiet
from topopilot.workflow.file import to_document


def test_every_operation_has_a_form_that_holds_its_values(examples):  # noqa: F811
    for node in examples.values():
        fields = json.loads(json.dumps(form(node)))
        assert [field["name"] for field in fields] == list(node.Parameters.model_fields)
        assert node.build(node.inputs, {field["name"]: field["value"] for field in fields}) == node
        assert all(field["help"] for field in fields), node
        schemas = node.Parameters.model_json_schema()["properties"]
        for field in fields:
            is_nested = json.dumps(schemas[field["name"]]).count('"type": "array"') > 1
            assert field["widget"] != "json" or is_nested, (node, field["name"])


def test_every_result_has_a_table_whose_rows_lead_back_to_themselves(examples):  # noqa: F811
    for node in examples.values():
        workflow = tp.Workflow(nodes={"result": node})
        document = to_document(workflow)
        for table in (table for table in tables(workflow) if table["node"] == "result"):
            wish = TablePage(node="result", rows=table["rows"])
            page = read_page(request_for(wish, document, None), quiet)
            assert json.loads(json.dumps(page, allow_nan=False))["columns"], node
            if page["rows"] and (selection := page["rows"][0]["selection"]):
                wish = wish.model_copy(update={"find": Selection(**selection)})
                assert read_page(request_for(wish, document, None), quiet)["found"] == 0, node


def test_a_form_offers_only_what_suits_the_data(study):
    flat, solid = (
        form(tp.ComputeCriticalPoints(tp.LoadScalarField(name), kinds=["maxima"]))[0]
        for name in ("hills.vti", "block.vti")
    )
    assert set(solid["options"]) - set(flat["options"]) == {"1-saddles", "2-saddles"}


@pytest.mark.parametrize("relative", [True, False])
def test_the_curve_counts_the_points_that_each_threshold_leaves(study, relative):
    field = tp.LoadScalarField(write_grid(study / "noise.vti", f=7 * np.random.default_rng(0).random((12, 12))))

    def peaks(epsilon):
        clean = tp.PersistenceSimplification(field, epsilon=epsilon, relative=relative)
        return tp.ComputeCriticalPoints(clean, kinds=["maxima"])

    document = to_document(tp.Workflow([tp.EmbedPoints(peaks(0.123))]))
    drawn = curve((document, *sliders(document), 0), quiet)
    assert 0.123 in drawn["stops"] and len(set(drawn["counts"]["maxima"])) > 2
    assert drawn["counts"]["maxima"][::3] == [len(peaks(stop).compute()) for stop in drawn["stops"][::3]]


def test_only_formats_that_can_be_written_are_offered(study):
    np.save(study / "cube.npy", np.random.default_rng(0).random((4, 5, 6)))
    field = tp.LoadScalarField("cube.npy")
    workflow = tp.Workflow(nodes={"field": field, "blocks": tp.BlockwiseReading(field)})
    (offer,) = downloads.results(workflow)
    for suffix in offer["suffixes"]:
        wish = downloads.Download(what="data", node=offer["node"], suffix=suffix)
        file, _ = downloads.make(
            downloads.DownloadRequest(wish, to_document(workflow), (), study, study / "scratch"), quiet
        )
        assert file.name == f"field{suffix}"


def test_a_pair_of_a_cropped_field_is_marked_in_its_own_place(study):
    field = tp.LoadScalarField("hills.vti")
    diagram = tp.ComputePersistenceDiagram(tp.Crop(field, x=[3, 26]))
    document = to_document(tp.Workflow([[tp.EmbedScalarField(field)], [tp.EmbedPersistenceDiagram(diagram)]]))

    def notes(**sight):
        return draw(Order(document, "first", Sight(size=(900, 500), **sight)), quiet).notes

    (dot,) = notes(marks=[{"pane": 1, "place": (0, 0.6)}])["marks"]
    marks = {mark["label"]: mark for mark in notes(click=dot["at"])["marks"]}
    assert (marks["death"]["pane"], marks["death"]["place"]) == (0, (20, 12, 0))


def test_a_list_of_pairs_is_typed_in_the_box_of_a_colormap_or_an_opacity(study):
    pairs = {"colormap": [[0, "red"], [1, "blue"]], "opacity": [[0, 0], [1, 1]]}
    fields = {field["name"]: field for field in form(tp.EmbedScalarField(tp.LoadScalarField("block.vti"), **pairs))}
    assert {name: field["value"] for name, field in fields.items() if field.get("pairs")} == pairs
    assert [fields[name]["widget"] for name in ("range", "scale", "label")] == ["numbers", "choice", "text"]
