"""The app in Chromium. hills.vti has peaks of height 1 at (6, 6), 0.6 at (20, 12) and 0.05 at (13, 15)."""

import json
import os
import runpy
import zipfile
from xml.etree import ElementTree

import av
import numpy as np
import pytest
from apps.web.driving import spots
from PIL import Image
from playwright.sync_api import expect
from small_files import hills, rows, write_grid

import topopilot as tp

PEAKS = "show hills.vti in gray with its maxima in magenta, simplified by 0.1%"


def peaks_in(user):
    """The legend's ball lies below the plot, and is left out."""
    found = spots(user.picture())
    return [spot for spot in found if spot != max(found, key=lambda spot: spot[1])]


def test_a_case_study_by_typing_and_clicking(user):
    page = user.page
    user.button("Browse for a file").click()
    user.button("hills.vti").click()
    expect(page.get_by_role("dialog")).to_contain_text("30×20")
    user.turn(user.button("Show it").click)

    user.say("also show its critical points", "question")
    user.button("maxima the peaks").click()
    page.get_by_label("Answer on simplify").fill("0.1%")
    expect(user.turn(user.button("Answer").click)).to_contain_text("3 maxima")
    expect(user.step("Persistence simplification")).to_contain_text("epsilon 0.001you chose")

    user.step("Draw scalar field").click()
    page.get_by_role("combobox", name="colormap").fill("gray")
    page.keyboard.press("Tab")
    user.turn(user.button("Apply").click)
    user.step("Draw points").click()
    page.get_by_label("radius", exact=True).fill("-1")
    user.turn(user.button("Apply").click, "refused")
    expect(user.step("Draw points").get_by_role("alert")).to_contain_text("greater than 0")
    page.get_by_label("radius", exact=True).fill("0.5")
    page.get_by_label("Colour of maximum").fill("magenta")
    expect(user.turn(user.button("Apply").click)).to_contain_text("radius = 0.5")

    user.click_at(peaks_in(user)[2])
    facts = page.get_by_label("Selection")
    expect(facts).to_contain_text("maximum")
    told = dict(zip(facts.locator("dt").all_inner_texts(), facts.locator("dd").all_inner_texts(), strict=True))
    assert [float(told[name]) for name in ("x", "y", "value", "persistence")] == pytest.approx(
        [20, 12, 0.6, 0.6], abs=0.01
    )

    user.say("also show its persistence diagram")
    picture = user.picture()
    row, column = np.argwhere((np.abs(picture - (224, 31, 38)) < 20).all(axis=2))[0]
    user.click_at((column, row + 2))  # The highest red dot.
    expect(facts).to_contain_text("death at20, 12, 0")
    (ring,) = [mark["at"] for mark in user.frames()[-1]["marks"] if mark["label"] == "death"]
    assert min(np.hypot(*np.subtract(ring, spot)) for spot in spots(picture)) < 2
    expect(page.locator(".mark")).to_have_count(3)

    user.say("go back")
    expect(user.step("Compute persistence diagram")).to_have_count(0)


def test_the_file_browser_takes_a_double_click_and_a_files_path(user):
    user.button("Browse for a file").click()
    expect(user.turn(user.button("hills.vti").dblclick)).to_contain_text("array = height")
    user.button("Browse files").click()
    user.button("hills.vti").wait_for()
    user.page.get_by_label("Folder", exact=True).fill("days/day2.vti")
    user.page.keyboard.press("Enter")
    expect(user.turn(user.button("Show it").click)).to_contain_text("day2.vti")


def test_the_slider_previews_and_its_release_is_one_turn(user):
    user.say("show hills.vti in gray with its maxima in magenta, with no simplification")
    assert len(peaks_in(user)) == 3
    slider, section = user.page.get_by_role("slider", name="Threshold"), user.page.locator(".threshold")
    user.hold(slider, (0.01, 0.5), (0.85, 0.5))
    expect(section).to_contain_text("drawn: 2 maxima")
    assert len(peaks_in(user)) == 2
    assert user.turns.count() == 1
    expect(user.turn(user.page.mouse.up)).to_contain_text("2 maxima")
    expect(user.step("Persistence simplification")).to_contain_text("you chose")

    expect(slider).to_be_enabled()
    expect(slider).to_be_focused()
    expect(user.turn(lambda: slider.press("End"))).to_contain_text("epsilon = 1 ")
    assert len(peaks_in(user)) == 1
    user.say("go back")
    assert len(peaks_in(user)) == 2


def test_playback_and_the_downloads_of_a_series(user):
    user.say("show ./days in gray with its maxima in magenta, simplified by 10%")
    first = peaks_in(user)
    user.button("Play").click()
    user.page.wait_for_function("() => new Set(seen.map((frame) => frame.step)).size === 4")
    user.button("Pause").click()
    user.page.get_by_label("Time step").fill("3")
    last = peaks_in(user)
    expect(user.page.locator(".time output")).to_have_text("day3.vti step 3 of 0–3")
    assert last[0][0] > first[0][0] + 30 and last[1][1] > first[1][1] + 30
    assert user.turns.count() == 1

    with av.open(str(user.download("Video", (400, 300)))) as video:
        assert [(frame.width, frame.height) for frame in video.decode()] == [(400, 300)] * 4
    table = rows(user.download("Critical points as .csv"))
    assert {(row["step"], float(row["x"])) for row in table} >= {(str(step), 6 + step) for step in range(4)}
    assert len(zipfile.ZipFile(user.download("Field as .vti")).namelist()) == 4
    assert tp.load_workflow(user.download("Workflow file")).step == 3
    report = user.download("HTML report").read_text(encoding="utf-8")
    assert all(part in report for part in ("2 maxima", "step 3 (day3.vti)", "show ./days in gray", "data:image/png"))


def test_downloads_keep_the_camera(user):
    user.say("show block.vti with its maxima, simplified by 5%")
    home = user.picture()
    user.drag(user.canvas, (0.4, 0.5), (0.55, 0.55))
    assert np.abs(user.picture() - home).mean() > 1
    assert any(frame["draft"] and frame["moves"] for frame in user.frames())
    user.button("Look along z").click()
    user.page.get_by_label("Dark theme").click()
    seen = user.picture()

    saved = np.asarray(Image.open(user.download("Screenshot", seen.shape[1::-1])).convert("RGB"))
    assert np.abs(saved - seen).mean() < 1.5 and saved[0, 0].max() < 40
    (camera,) = tp.load_workflow(user.download("Workflow file")).cameras
    assert np.subtract(camera.position, camera.focal_point)[:2] == pytest.approx(0, abs=1e-9)
    rebuilt = runpy.run_path(user.download("Python script"))["build"]()
    assert (rebuilt.cameras, rebuilt.figure.background) == ((camera,), "#14171c")
    drawing = " ".join(ElementTree.parse(user.download("Workflow diagram")).getroot().itertext())
    assert "epsilon = 0.05" in drawing and "you said" in drawing

    user.button("Light theme").click()
    user.button("Reset the view").click()
    assert np.abs(user.picture() - home).mean() < 0.1
    for toggle in ("Axes", "Colour bars and legends"):
        before = user.picture()
        user.button(toggle).click()
        assert np.abs(user.picture() - before).mean() > 0.1


def test_a_reload_or_a_new_conversation_loses_nothing(user, server):
    user.say(PEAKS)
    user.picture()
    user.drag(user.canvas, (0.5, 0.5), (0.45, 0.55))
    panned = peaks_in(user)
    user.say("also show its isocontours", "question")
    user.page.get_by_label("Message").fill("half a thought")
    user.page.reload()
    assert peaks_in(user) == panned
    expect(user.page.get_by_label("Message")).to_have_value("half a thought")

    user.button("New").click()
    expect(user.turns).to_have_count(0)
    user.button("Earlier").click()
    user.page.get_by_role("dialog").get_by_text(PEAKS).first.click()
    expect(user.page.get_by_role("dialog")).to_be_hidden()
    assert peaks_in(user) == panned
    user.say("5 levels")
    assert not list(server.folder.glob("topopilot-output/*.png"))


def test_stop_ends_a_computation_while_the_view_stays_live(user, server):
    first = write_grid(server.folder / "long/step0.vti", height=hills((99, 99, 1), shape=(900, 900)))
    for step in range(1, 1000):
        os.link(first, first.with_name(f"step{step}.vti"))
    user.say(PEAKS)
    before = peaks_in(user)
    user.type("show ./long in gray")
    expect(user.page.locator(".working")).to_contain_text("of 1000")
    user.drag(user.canvas, (0.5, 0.5), (0.45, 0.5))
    assert peaks_in(user)[0][0] < before[0][0] - 20
    user.button("Browse files").click()
    user.button("block.vti").dblclick()
    expect(user.page.get_by_label("Message")).to_have_value("show ./block.vti")
    expect(user.turn(user.page.locator(".working").get_by_text("Stop").click, "error")).to_contain_text("Stopped")
    expect(user.say("simplify by 20%")).to_contain_text("2 maxima")


def test_text_stays_text(user, server):
    markup = "<img src=x onerror=document.title=1>"
    write_grid(server.folder / "odd.vti", **{"![a](b) [c](d)": hills((6, 6, 1))})
    os.link(server.folder / "hills.vti", server.folder / f"{markup}.vti")
    expect(user.say(markup, "refused")).to_contain_text(markup)
    expect(user.say("show odd.vti")).to_contain_text("![a](b) [c](d)")
    user.button("Browse files").click()
    user.button(f"{markup}.vti").click()
    expect(user.turn(user.button("Show it").click)).to_contain_text(markup)
    expect(user.step("Load scalar field")).to_contain_text(markup)
    ElementTree.parse(user.download("Workflow diagram"))
    assert user.page.locator(".chat :is(img, a), .workflow img").count() == 0
    assert user.page.title() == "TopoPilot"


def test_files_that_a_turn_wrote_are_in_the_chat(user):
    user.say(PEAKS)
    image = user.say("save the picture as peaks.png").get_by_role("img", name="peaks.png")
    expect(image).not_to_have_js_property("naturalWidth", 0)
    with user.page.expect_download() as arrival:
        user.say("save the workflow as peaks.json").get_by_role("link").click()
    assert json.loads(arrival.value.path().read_text())["format"] == 1


def test_a_download_of_an_overwritten_file_brings_the_page_into_step(user, server):
    file = write_grid(server.folder / "live.vti", height=hills((6, 6, 1), (20, 12, 0.6)))
    user.say("show live.vti in gray with its maxima in magenta, simplified by 10%")
    assert len(peaks_in(user)) == 2
    write_grid(file, height=hills((4, 4, 1), (14, 14, 1), (24, 5, 1)))
    assert len(rows(user.download("Critical points as .csv"))) == 3
    expect(user.turns.last).to_contain_text("live.vti changed on disk")
    expect(user.step("Compute critical points")).to_contain_text("3 maxima")
    assert len(peaks_in(user)) == 3
