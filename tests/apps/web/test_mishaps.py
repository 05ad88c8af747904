"""Double clicks, moved files, slips in forms and a lost connection, in Chromium."""

import re

from apps.web.test_page import PEAKS
from playwright.sync_api import expect
from small_files import hills, write_grid


def reopen(user, title):
    user.button("Earlier").click()
    user.page.get_by_role("dialog").get_by_text(title).first.click()
    expect(user.page.get_by_role("dialog")).to_be_hidden()


def double_click(user, element):
    """With time between the clicks for the page to change."""
    box = element.bounding_box()
    user.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    for count in (1, 2):
        user.page.mouse.down(click_count=count)
        user.page.mouse.up(click_count=count)
        user.page.wait_for_timeout(250)


def test_a_double_click_acts_once_and_a_conversation_can_be_deleted(user, server):
    page = user.page
    write_grid(server.folder / "a/first.vti", height=hills((6, 6, 1)))
    user.button("Browse for a file").click()
    user.button("a").hover()
    double_click(user, user.button("a"))
    expect(user.button("first.vti")).to_have_attribute("aria-pressed", "false")
    user.turn(user.button("first.vti").dblclick)

    user.step("Draw scalar field").click()
    page.get_by_label("center", exact=True).fill("wrong")
    user.button("Apply").hover()
    user.turn(lambda: double_click(user, user.button("Apply")), "refused")
    user.say("use inferno")
    assert user.turns.count() == 3

    user.button("Earlier").click()
    user.button("Delete show …/first.vti").hover()
    double_click(user, user.button("Delete show …/first.vti"))
    expect(user.button("Keep")).to_be_focused()
    user.button("Delete for good").click()
    expect(user.turns).to_have_count(0)
    expect(page.get_by_text("first.vti")).to_have_count(0)
    assert not any("first.vti" in file.read_text() for file in server.home.glob("conversations/*.json"))


def test_a_reopened_conversation_tells_of_a_file_that_moved_or_changed(user, server):
    page, file = user.page, write_grid(server.folder / "roving.vti", height=hills((6, 6, 1), (20, 12, 0.6)))
    user.say("show roving.vti with its maxima, simplified by 10%")
    user.button("New").click()
    user.say("show hills.vti")
    write_grid(file, height=hills((4, 4, 1), (14, 14, 1), (24, 5, 1)))
    reopen(user, "roving.vti")
    expect(user.turns.last).to_contain_text(re.compile("roving.vti changed on disk.*3 maxima", re.DOTALL))

    reopen(user, "show hills.vti")
    expect(user.turns).to_have_count(1)
    file.rename(server.folder / "settled.vti")
    reopen(user, "roving.vti")
    expect(user.turns.last).to_contain_text("roving.vti can no longer be found")
    expect(user.canvas).to_have_count(0)
    user.button("Find roving.vti…").click()
    expect(user.turn(user.button("settled.vti").dblclick)).to_contain_text("3 maxima")
    expect(page.locator(".drawn")).to_contain_text("3 maxima")

    user.button("New").click()
    expect(page.locator(".welcome")).to_contain_text("roving.vti")
    user.button("Earlier").click()
    page.get_by_role("button", name="Delete show roving.vti").click()
    user.button("Delete for good").click()
    expect(page.locator(".welcome")).not_to_contain_text("roving.vti")


def test_every_count_is_of_what_is_drawn_and_the_time_bar_can_be_held(user, server):
    page = user.page
    for step, peaks in enumerate([[(0, 6, 1), (20, 12, 0.6)], [(0, 6, 1), (20, 12, 0.6), (10, 14, 0.8)]]):
        write_grid(server.folder / f"edge/at{step}.vti", height=hills(*peaks))
    user.say("show ./edge with its maxima, without boundary points, simplified by 10%")
    expect(page.locator(".drawn")).to_have_text("drawn: 1 maximum")
    user.button("Play").click()
    user.hold(page.get_by_label("Time step"), (0.9, 0.5), (0.99, 0.5))
    page.wait_for_timeout(600)
    held = len(user.frames())
    page.wait_for_timeout(600)
    assert {frame["step"] for frame in user.frames()[held - 1 :]} == {1}
    expect(page.locator(".drawn")).to_have_text("drawn: 2 maxima")
    expect(user.step("Compute critical points")).to_contain_text("At step 1 (at1.vti): 2 maxima")
    page.mouse.up()
    page.wait_for_function("() => seen.at(-1).step === 0")
    user.button("Pause").click()
    user.download("Critical points as .csv")
    expect(page.get_by_text("holds all 2 time steps")).to_be_visible()


def test_the_slider_leaps_between_plateaus_and_leaves_a_question_open(user):
    user.say(PEAKS)
    user.say("also show its isocontours", "question")
    slider = user.page.get_by_role("slider", name="Threshold")
    assert user.page.locator(".series-0 .plateau").count() >= 2
    for _ in range(4):
        slider.press("PageUp")
    assert 1 < float(slider.get_attribute("aria-valuetext").rstrip("%")) < 60
    expect(user.page.locator(".drawn")).to_have_text("drawn: 2 maxima")
    chosen = float(slider.get_attribute("aria-valuetext").rstrip("%")) / 100
    expect(user.turns.last).to_contain_text(f"epsilon = {chosen:g} ")
    expect(user.turns.last).to_contain_text("2 maxima")
    expect(slider).to_be_focused()
    expect(user.page.locator(".choices")).to_be_visible()
    expect(user.say("5 levels")).to_contain_text("count = 5")


def test_a_form_reads_numbers_as_typed_and_keeps_them_until_enter(user, server):
    page = user.page
    write_grid(server.folder / "pressure.vti", height=1e5 + 3000 * hills((6, 6, 1)))
    user.say("show pressure.vti with the isocontour at 101000")
    user.step("Compute isocontours").click()
    levels = page.get_by_label("values", exact=True)
    levels.fill("100,200,300")
    levels.press("Enter")
    expect(page.locator(".node-form").get_by_role("alert")).to_contain_text("one number or several")
    levels.fill("101,500, 102,000.5")
    user.step("Draw scalar field").click()
    expect(user.step("Compute isocontours")).to_contain_text("Not applied yet: values")
    page.get_by_role("combobox", name="colormap").fill("gray")
    expect(user.turn(lambda: page.keyboard.press("Enter"))).to_contain_text("colormap = gray")
    user.step("Compute isocontours").click()
    expect(user.turn(lambda: levels.press("Enter"))).to_contain_text("values = 101500.0, 102000.5")
    expect(page.get_by_text("Not applied yet")).to_have_count(0)

    user.button("Settings").click()
    page.get_by_role("dialog").locator(".v-select").click()
    page.get_by_role("option", name="Another OpenAI-compatible server").click()
    page.get_by_label("Model", exact=True).fill("tiny")
    user.button("Use it").click()
    expect(page.get_by_role("dialog").locator(".warning")).to_contain_text("Fill in the server's address")


def test_nothing_is_covered_in_a_narrow_window_and_a_lost_request_is_kept(user):
    page = user.page
    page.set_viewport_size({"width": 1024, "height": 720})
    user.say("show block.vti with its maxima at 4% and at 10% side by side")
    user.picture()
    main = page.locator("main").bounding_box()
    for tool in page.get_by_role("toolbar").get_by_role("button").all():
        box = tool.bounding_box()
        assert box["x"] + box["width"] <= main["x"] + main["width"] and box["y"] < main["y"] + 20
    canvas, facts = user.canvas.bounding_box(), page.locator(".facts").bounding_box()
    assert canvas["y"] + canvas["height"] <= facts["y"] + 0.5

    page.route("**/api/say", lambda route: route.abort())
    user.type("use inferno")
    expect(page.get_by_text("The connection to TopoPilot is lost")).to_be_visible()
    expect(page.get_by_label("Message")).to_have_value("use inferno")
