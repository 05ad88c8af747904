"""Files that are uploaded or dropped, and workflow files that are opened."""

import json
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest
from apps.web.test_server import fetch
from playwright.sync_api import expect

import topopilot as tp

DROP = """async (files) => {
  const dataTransfer = new DataTransfer();
  for (const [name, bytes] of files) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def drop(user, *files):
    user.page.evaluate(DROP, [(file.name, list(file.read_bytes())) for file in files])


def test_an_upload_is_shown_and_replaces_nothing(user, server, study):
    expect(user.page.locator(".welcome")).to_contain_text("up to 4 GB")
    with user.page.expect_file_chooser() as chooser:
        user.button("Upload…").press("Enter")
    expect(user.turn(lambda: chooser.value.set_files(study / "hills.vti"))).to_contain_text("30×20")
    first = (study / "hills.vti").read_bytes()
    (study / "block.vti").replace(study / "hills.vti")
    expect(user.turn(lambda: drop(user, study / "hills.vti"))).to_contain_text("10×9×8")
    kept = {file.read_bytes() for file in server.folder.glob("topopilot-output/uploads/*/hills.vti")}
    assert kept == {first, (study / "hills.vti").read_bytes()}

    drop(user, *(study / "days").iterdir())
    user.button("day3.vti").wait_for()
    user.button("Take this folder as a series").click()
    user.turn(user.button("Show it").click)
    expect(user.page.locator(".time output")).to_contain_text("of 0–3")


def test_a_dropped_folder_is_a_series_or_is_browsed_or_is_said_to_be_empty(user, study):
    browser = user.page.context.new_cdp_session(user.page)

    def drop_folder(folder):
        data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "drop"):
            browser.send("Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 400, "data": data})

    (study / "days/.DS_Store").write_text("stray")
    expect(user.turn(lambda: drop_folder(study / "days"))).to_contain_text("steps 0 to 3")
    (study / "mixed").mkdir()
    drop_folder(study / "mixed")
    expect(user.page.get_by_text("There is no file in what you gave.")).to_be_visible()
    for name in ("hills.vti", "block.vti"):
        (study / name).rename(study / "mixed" / name)
    drop_folder(study / "mixed")
    expect(user.page.locator(".files .entry")).to_have_text(["block.vti", "hills.vti"])


def test_a_workflow_file_opens_and_asks_for_data_that_has_moved(user, server, study):
    field = tp.LoadScalarField(str((study / "hills.vti").rename(study / "gone.vti")))
    peaks = tp.ComputeCriticalPoints(tp.PersistenceSimplification(field, epsilon=0.1), kinds=["maxima"])
    tp.save_workflow(tp.Workflow([tp.EmbedScalarField(field), tp.EmbedPoints(peaks)]), server.folder / "flow.json")
    user.button("Browse for a file").click()
    user.button("flow.json").click()
    expect(user.turn(user.button("Open it").click)).to_contain_text("2 maxima")
    expect(user.say("simplify by 0.1%")).to_contain_text("3 maxima")

    (study / "gone.vti").unlink()
    drop(user, server.folder / "flow.json")
    expect(user.page.get_by_role("dialog")).to_contain_text("Where is gone.vti?")
    expect(user.turn(user.button("hills.vti").dblclick)).to_contain_text("Open flow.json, with hills.vti for gone.vti")


@pytest.mark.parametrize("route", ["upload", "upload/begin", "upload/finish", "upload/discard", "open", "recompute"])
def test_the_routes_need_the_key_the_host_and_the_origin(server, route):
    keyed = f"{urlsplit(server.address).path}api/{route}"
    assert fetch(server, "POST", keyed, {}).status not in (403, 404)
    for path, headers in ((f"/api/{route}", {}), (keyed, {"Origin": "http://a.test"}), (keyed, {"Host": "a.test"})):
        assert fetch(server, "POST", path, headers).status == 403


def test_an_upload_stays_in_its_own_folder_and_within_the_limit(server, browser):
    with browser.new_context() as context:

        def post(route, body):
            data = body if isinstance(body, bytes) else json.dumps(body)
            return context.request.post(f"{server.address}api/{route}", data=data)

        def send(folder, name, content=b"new"):
            return post(f"upload?{urlencode({'folder': folder, 'name': name})}", content)

        assert "4 GB" in post("upload/begin", {"sizes": {"huge.nc": 5 * 10**9}}).text()
        folder = Path(post("upload/begin", {"sizes": {"inner/big.raw": 3 * 2**20}}).json())
        assert send(folder, "inner/big.raw", bytes(3 * 2**20)).ok
        refused = [(folder, "inner/big.raw"), (folder, "../beside"), (folder, str(server.folder / "beside"))]
        for place, name in (*refused, (folder, ""), (server.folder, "beside")):
            assert send(place, name).status == HTTPStatus.UNPROCESSABLE_ENTITY
        assert (folder / "inner/big.raw").stat().st_size == 3 * 2**20 and not list(server.folder.rglob("beside"))
        assert not post("upload/discard", {"folder": str(server.folder)}).ok
        assert post("upload/discard", {"folder": str(folder)}).ok and not folder.exists()
