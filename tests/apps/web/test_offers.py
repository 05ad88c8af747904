"""What the page is offered and sent, with no browser: steps, tables and the guard on every route."""

from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pytest
import xarray
from small_files import hills, write_grid

import topopilot as tp
from topopilot.agents.builtin import Builtin
from topopilot.apps.web.api import Api
from topopilot.apps.web.coloring import coloring
from topopilot.apps.web.counts import cards_on_show
from topopilot.apps.web.offered_steps import offered_steps
from topopilot.apps.web.selection import Selection
from topopilot.apps.web.settings import Settings
from topopilot.apps.web.stops import form_stops
from topopilot.apps.web.tables import TablePage, read_page, request_for
from topopilot.commands.roles import Role, Slot, with_role
from topopilot.conversation.session import Conversation
from topopilot.reports.workflow_diagram import cards
from topopilot.runtime.executor import quiet
from topopilot.workflow.file import to_document
from topopilot.workflow.registry import catalogue

CUBE = "one\natom\n1 0 0 0\n2 1 0 0\n2 0 1 0\n2 0 0 1\n1 1 0.5 0.5 0.5\n1 2\n3 4\n5 6\n7 8\n"
BONDED = "two\natoms\n2 0 0 0\n9 0.35 0 0\n5 0 0.35 0\n5 0 0 0.35\n1 1 0.7 0.7 0.7\n1 1 2.1 0.7 0.7\n" + "\n".join(
    f"{sum(np.exp(-np.hypot(x - at, np.hypot(y - 2, z - 2))) for at in (2, 6)):.6e}" for x, y, z in np.ndindex(9, 5, 5)
)
PICTURES = (
    "show ./days with its maxima, simplified by 4%",
    "also show its persistence diagram",
    "also show its merge tree",
    "also show its connected components above 0.5",
    "track the connected components",
    "show block.vti",
    "also show its connected components above 0.5",
    "show eddy.vti as a vector field",
    "show the wake sample",
    "show the abc sample",
    "show months.nc",
    "show the stress sample",
    "show shear.vti as an asymmetric tensor field",
    "show atom.cube",
)


def must_be_typed(document, node, step):
    """The parameters that a step needs, and for which its form has no list, button or slider."""
    boxes = [field for field in step["form"] if field["name"] in step["lacking"]]
    names = {field["name"] for field in boxes if not (field.get("options") or field["presets"])}
    stops = form_stops((document, step["operation"], node, 0), quiet) if names else {}
    return {Slot(catalogue()[step["operation"]], name) for name in names - stops.keys()}


def test_every_operation_is_offered_on_some_card_and_can_be_filled_in_by_mouse(study):
    (study / "atom.cube").write_text(CUBE)
    months = {"time": ("time", [0.0, 31.0], {"units": "days since 2000-01-01"})}
    xarray.Dataset({"heat": (("time", "y", "x"), np.ones((2, 3, 4)))}, months).to_netcdf(study / "months.nc")
    talk, offered, typed = Conversation(Builtin(), study / "out", plan_only=True), set(), set()
    for request in PICTURES:
        reply = talk.say(request)
        assert reply.status == "done", reply.text
        for entry in reply.workflow.nodes:
            offer = offered_steps(reply.workflow, entry.id)
            for step in (step for step in offer["steps"] if step["operation"] not in offered):
                typed |= must_be_typed(reply.workflow, offer["node"], step)
            offered |= {step["operation"] for step in offer["steps"]}
    made = [catalogue()[name].gives for name in offered]
    embeddings = {
        op.name() for op in with_role(Role.EMBEDDING) if any(issubclass(one, op.takes[0].data) for one in made)
    }
    assert catalogue().keys() - offered - embeddings == set()
    assert {slot.meaning.form for slot in typed} == {"time"}


def test_a_forms_sliders_stop_at_round_numbers_that_suit_the_data(tmp_path):
    pressure = 101_325 + 7 * hills((6, 6, 1), (20, 12, 0.6))
    field = tp.LoadScalarField(write_grid(tmp_path / "a.vti", p=pressure))
    document = to_document(tp.Workflow(nodes={"field": field}))
    stops, box = (form_stops((document, name, "field", 0), quiet) for name in ("ComputeIsocontours", "Crop"))
    levels = np.array(stops["values"])
    assert pressure.min() <= levels[0] < levels[-1] <= pressure.max() and np.diff(levels).max() < 0.3
    assert {101_327.0, 101_330.0} <= set(stops["values"]) and np.median(levels) < 101_327
    assert (stops["spacing"][-1], stops["count"][:3]) == (7, [1, 2, 3])
    assert {axis: (along[0], along[-1]) for axis, along in box.items()} == {"x": (0, 29), "y": (0, 19)}


def test_a_table_is_not_ranked_by_a_column_that_is_empty(tmp_path):
    (tmp_path / "pair.cube").write_text(BONDED)
    bonds = tp.ComputeBondCriticalPoints(tp.LoadScalarField(tmp_path / "pair.cube"))
    document = to_document(tp.Workflow(nodes={"bonds": bonds}))
    page = read_page(request_for(TablePage(node="bonds"), document, None), quiet)
    assert page["total"] == 1 and page["columns"][0] == "value" and "persistence" in page["columns"]


def test_the_row_of_a_line_is_ringed_at_both_its_ends(study):
    lines = tp.ComputeStreamlines(tp.LoadVectorField("eddy.vti"))
    document = to_document(tp.Workflow(nodes={"lines": lines}))
    page = read_page(request_for(TablePage(node="lines", by="line", lowest=True), document, None), quiet)
    curves, selection = lines.compute(), Selection(**page["rows"][0]["selection"])
    first, *_, last = map(tuple, curves.positions[curves.line == 0])
    assert selection.places == {"start": first, "end": last}
    assert read_page(request_for(TablePage(node="lines", find=selection), document, None), quiet)["found"] is not None


def test_a_card_of_another_time_step_says_so_first(study):
    field = tp.LoadScalarField("days")
    matrix = tp.ComputeDistanceMatrix(tp.ComputePersistenceDiagram(field))
    document = to_document(tp.Workflow([[tp.EmbedScalarField(field)], [tp.EmbedDistanceMatrix(matrix)]], step=2))
    *_, last = cards(document, {document.nodes[-1].id: ["at most 3 loops"]}, "step 2", study)
    assert last.findings == "At step 2: at most 3 loops"
    found = {card.title: card.findings for card in cards_on_show((document, study), quiet)}
    assert found["Load scalar field"].startswith("At step 2")
    assert found["Compute persistence diagram"].startswith("At step 0")


def test_a_table_is_ranked_paged_and_turned_to_a_selection(tmp_path):
    peaks = [(5 + 10 * n, 5, height) for n, height in enumerate([0.3, 0.9, 0.5, 1.0, 0.7])]
    field = tp.LoadScalarField(write_grid(tmp_path / "row.vti", height=hills(*peaks, shape=(11, 51))))
    maxima = tp.ComputeCriticalPoints(field, kinds=["maxima"])
    document = to_document(tp.Workflow([tp.EmbedScalarField(field), tp.EmbedPoints(maxima)], nodes={"peaks": maxima}))

    def read(**wish):
        page = read_page(request_for(TablePage(node="peaks", size=2, **wish), document, None), quiet)
        return page, [int(row["cells"][page["columns"].index("x")]) for row in page["rows"]]

    first, places = read()
    assert (first["columns"][0], first["total"], places) == ("persistence", 5, [35, 15])
    assert read(offset=4)[1] == read(offset=400)[1] == [5]
    last, places = read(by="x", lowest=True, find=Selection(**first["rows"][0]["selection"]), turns_to_it=True)
    assert (last["columns"][0], places, [row["selected"] for row in last["rows"]]) == ("x", [25, 35], [False, True])
    assert read(find=Selection(source="other data", places={"": (35, 5, 0)}))[0]["found"] is None


def test_the_histogram_counts_the_samples_and_has_the_range_in_use(tmp_path):
    values = hills((6, 6, 1), (20, 12, 0.6))
    picture = tp.EmbedScalarField(tp.LoadScalarField(write_grid(tmp_path / "a.vti", h=values)), range=(0.2, 0.5))
    found = coloring((to_document(tp.Workflow([picture], nodes={"map": picture})), "map", 0), quiet)["histogram"]
    assert found["counts"] == np.histogram(values, len(found["counts"]))[0].tolist()
    assert found["range"] == pytest.approx([0.2, 0.5])


def test_every_route_is_behind_the_key_the_host_and_the_origin(server, tmp_path):
    api = Api(Conversation(Builtin(), tmp_path, plan_only=True), Settings(), lambda *_: None)
    paths = [route.path for route in api.routes()]
    api.close()
    _, host, keyed, *_ = urlsplit(server.address)
    assert {"/act", "/complete", "/table", "/preview", "/stops"} <= set(paths)
    for path in paths:
        for start, headers in (("/wrong/", {}), (keyed, {"Host": "elsewhere.test"}), (keyed, {"Origin": "null"})):
            connection = HTTPConnection(host)
            connection.request("POST", f"{start}api{path}", "{}", headers)
            assert connection.getresponse().status == 403, path
            connection.close()
