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
from topopilot.apps.web.offered_steps import offered_steps
from topopilot.apps.web.selection import Selection
from topopilot.apps.web.settings import Settings
from topopilot.apps.web.tables import TablePage, read_page, request_for
from topopilot.commands.roles import Role, with_role
from topopilot.conversation.session import Conversation
from topopilot.runtime.executor import quiet
from topopilot.workflow.file import to_document
from topopilot.workflow.registry import catalogue

CUBE = "one\natom\n1 0 0 0\n2 1 0 0\n2 0 1 0\n2 0 0 1\n1 1 0.5 0.5 0.5\n1 2\n3 4\n5 6\n7 8\n"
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


def test_every_operation_is_offered_on_some_card_or_draws_one_that_is(study):
    (study / "atom.cube").write_text(CUBE)
    months = {"time": ("time", [0.0, 31.0], {"units": "days since 2000-01-01"})}
    xarray.Dataset({"heat": (("time", "y", "x"), np.ones((2, 3, 4)))}, months).to_netcdf(study / "months.nc")
    talk, offered = Conversation(Builtin(), study / "out", plan_only=True), set()
    for request in PICTURES:
        reply = talk.say(request)
        assert reply.status == "done", reply.text
        for entry in reply.workflow.nodes:
            offered |= {entry.op, *(step["operation"] for step in offered_steps(reply.workflow, entry.id)["steps"])}
    made = [catalogue()[name].gives for name in offered]
    embeddings = {
        op.name() for op in with_role(Role.EMBEDDING) if any(issubclass(one, op.takes[0].data) for one in made)
    }
    assert catalogue().keys() - offered - embeddings == set()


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
    assert {"/act", "/complete", "/table", "/preview"} <= set(paths)
    for path in paths:
        for start, headers in (("/wrong/", {}), (keyed, {"Host": "elsewhere.test"}), (keyed, {"Origin": "null"})):
            connection = HTTPConnection(host)
            connection.request("POST", f"{start}api{path}", "{}", headers)
            assert connection.getresponse().status == 403, path
            connection.close()
