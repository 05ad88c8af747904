"""Completion, drafts, added steps, the figure panel and tables, in Chromium at 1280×720.

hills.vti has peaks of height 1 at (6, 6), 0.6 at (20, 12) and 0.05 at (13, 15).
"""

import pytest
from PIL import Image
from playwright.sync_api import expect

PEAKS = "show hills.vti in gray with its maxima in magenta, simplified by 0.1%"
NAMELESS = """() => [...document.querySelectorAll("button, input, select, textarea, [role]")]
  .filter((one) => !one.role || ["slider", "dialog", "combobox"].includes(one.role))
  .filter((one) => one.checkVisibility() && !one.closest("[aria-hidden=true]") && one.type !== "hidden")
  .filter((one) => !(one.ariaLabel || one.labels?.length || one.getAttribute("aria-labelledby")))
  .filter((one) => !(one.matches("button") && one.innerText.trim()))
  .map((one) => one.outerHTML)"""


@pytest.fixture
def user(user):
    user.page.set_viewport_size({"width": 1280, "height": 720})
    return user


def tab_to(user, control):
    control.wait_for()
    for _ in range(80):
        if control.evaluate("(own) => own === document.activeElement"):
            return
        user.page.keyboard.press("Tab")
    pytest.fail(f"Tab never reaches {control}")


def press(user, control):
    tab_to(user, control)
    user.page.keyboard.press("Enter")


def test_a_figure_by_mouse_alone(user):
    page = user.page
    user.button("Browse for a file").click()
    user.button("hills.vti").click()
    user.turn(user.button("Show it").click)
    expect(user.step("Load scalar field")).to_contain_text("more values automatic")
    user.button("Add a step after Load scalar field").click()
    expect(user.button("Compute contour tree")).to_be_visible()
    expect(user.button("Compute vorticity")).to_have_count(0)
    user.button("Compute critical points").click()
    page.locator(".v-select", has_text="kinds").click()
    page.get_by_role("option", name="maxima").click()
    page.get_by_role("heading", name="Compute critical points").click()
    epsilon, slider = page.get_by_label("epsilon", exact=True), page.get_by_label("Slide epsilon")
    user.button("epsilon: 4%").click()
    user.drag(slider, (0.5, 0.5), (0, 0.5))
    expect(epsilon).to_have_value("")
    user.drag(slider, (0.01, 0.5), (0.67, 0.5))
    chosen = epsilon.input_value()
    assert 0.08 < float(chosen) < 0.13
    assert not page.evaluate(NAMELESS)
    added = user.turn(user.button("Add").click)
    expect(added).to_contain_text(f"Also show the maxima, after simplification with epsilon {chosen}")

    expect(user.turn(user.button("Hide Draw points").click)).to_contain_text("Hide the maxima.")
    expect(user.step("Compute critical points")).to_have_count(0)
    user.turn(user.button("Show Maxima").click)

    user.step("Draw scalar field").get_by_role("button", name="Draw scalar field", exact=True).click()
    high = page.get_by_role("slider", name="High end of the colours")
    high.scroll_into_view_if_needed()
    area = page.locator(".histogram svg")
    user.drag(area, (0.995, 0.99), (0.5, 0.99))
    assert float(high.get_attribute("aria-valuenow")) == pytest.approx(0.5, abs=0.02)
    expect(user.turn(user.button("Apply").click)).to_contain_text("Use range from 0 to 0.")

    user.button("Figure").click()
    user.button("size_mm: single column").click()
    expect(page.get_by_role("dialog")).to_contain_text("88 ×")
    assert not page.evaluate(NAMELESS)
    proof = page.get_by_label("Preview of the export").evaluate("(canvas) => canvas.width / canvas.height")
    with page.expect_download() as arrival:
        user.turn(user.button("Save as PNG").click)
    width, height = Image.open(arrival.value.path()).size
    assert width == pytest.approx(88 / 25.4 * 300, abs=1) and width / height == pytest.approx(proof, rel=0.02)


def test_a_figure_by_keyboard_alone(user):
    page, keys, box = user.page, user.page.keyboard, user.page.get_by_label("Message")
    press(user, user.button("Dark theme"))
    tab_to(user, box)
    keys.type("show blo")
    expect(page.get_by_role("option", name="block.vti")).to_be_visible()
    while page.get_by_role("option", selected=True).all_inner_texts() != ["block.vti"]:
        keys.press("ArrowDown")
    keys.press("Enter")
    keys.type("in kindl")
    expect(page.get_by_role("option").first).to_have_text("kindlmann")
    keys.press("Tab")
    expect(box).to_have_value("show block.vti in kindlmann ")
    user.turn(lambda: keys.press("Enter"))

    press(user, user.button("Add a step after Load scalar field"))
    expect(page.get_by_label("Search the steps")).to_be_focused()
    keys.type("isosurf")
    expect(page.locator(".offer").first).to_contain_text("Compute isocontours")
    keys.press("Enter")
    expect(page.get_by_label("values", exact=True)).to_be_focused()
    keys.type("1.5")
    user.turn(lambda: keys.press("Enter"))

    press(user, user.button("Draw scalar field"))
    tab_to(user, page.get_by_role("slider", name="Opacity point 1", exact=True))
    keys.press("ArrowDown")
    keys.press("ArrowRight")
    expect(user.turn(lambda: press(user, user.button("Apply")))).to_contain_text("Use opacity")

    press(user, user.button("Figure"))
    press(user, user.button("Pane 1"))
    tab_to(user, page.get_by_label("title", exact=True))
    keys.type("Ripples")
    expect(page.get_by_label("Preview of the export")).to_have_attribute("aria-busy", "false")
    with page.expect_download() as arrival:
        expect(user.turn(lambda: press(user, user.button("Save as SVG")))).to_contain_text('Use title "Ripples"')
    assert "Ripples" in arrival.value.path().read_text()
    keys.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_the_keyboard_walks_the_files_and_keeps_its_place_after_an_answer(user):
    page, keys = user.page, user.page.keyboard
    for opener in ("Settings", "Earlier", "Browse for a file"):
        keys.press("Escape")
        expect(page.get_by_role("dialog")).to_have_count(0)
        user.button(opener).press("Enter")
        page.get_by_role("dialog").get_by_role("button").first.wait_for()
        assert not page.evaluate(NAMELESS)
    user.button("days").press("Enter")
    expect(user.button("day0.vti")).to_be_focused()
    keys.press("ArrowDown")
    expect(user.button("day1.vti")).to_be_focused()
    keys.press("Tab")
    expect(user.button("Take this folder as a series")).to_be_focused()
    keys.press("Escape")

    user.say("show hills.vti with its maxima", "question")
    user.turn(lambda: page.locator(".choices button").first.press("Enter"))
    expect(page.get_by_label("Message")).to_be_focused()
    user.say("also show its persistence diagram")
    user.say("also show the isocontour at 0.5")
    user.button("Tables").click()
    expect(page.get_by_label("Table", exact=True)).to_have_value("Isocontours")


def test_a_draft_marks_what_was_not_read_and_runs_with_edited_values(user):
    page = user.page
    asked = user.say("show hills.vti with its maxima simplified by 4%, <b>frobnicated</b> nicely", "question")
    expect(asked.locator("mark").first).to_contain_text("frobnicated")
    row = page.get_by_role("form", name="Draft").get_by_role("listitem").filter(has_text="Persistence simplification")
    expect(row).to_contain_text("by 4%")
    row.get_by_label("epsilon").fill("0.2")
    expect(user.turn(lambda: page.keyboard.press("Enter"))).to_contain_text("2 maxima")
    user.say("use inferno frobnicated nicely", "question")
    page.get_by_label("Message").focus()
    user.turn(lambda: page.keyboard.press("Enter"))
    expect(user.step("Draw scalar field")).to_contain_text("inferno")


def test_a_row_its_point_and_its_pair_light_up_together(user):
    page = user.page
    user.say(PEAKS)
    user.say("also show its persistence diagram")
    user.button("Tables").click()
    page.get_by_label("Table", exact=True).select_option("Critical points")
    table = page.get_by_role("table", name="Critical points")
    firsts, lit = table.locator("td:first-child"), page.locator("tr[aria-current=true] td:first-child")
    expect(table.get_by_role("columnheader").first).to_have_text("persistence")
    assert list(map(float, firsts.all_inner_texts())) == pytest.approx([1, 0.6, 0], abs=0.01)

    firsts.nth(1).click()
    expect(page.locator(".mark")).to_have_count(2)
    point, pair = user.frames()[-1]["marks"]
    assert point["place"] == [20, 12, 0] and pair["place"][1] == pytest.approx(0.6, abs=0.01)
    red, green, blue = user.picture()[int(point["at"][1]), int(point["at"][0])]
    assert min(red, blue) > green + 90
    for mark in (pair, point):
        firsts.first.click()
        expect(lit).to_have_text("1")
        user.picture()
        user.click_at(mark["at"])
        expect(lit).to_contain_text("0.")
        assert float(lit.inner_text()) == pytest.approx(0.6, abs=0.01)
        assert pair["place"] in [one["place"] for one in user.frames()[-1]["marks"]]

    user.button("Sort by x").click()
    expect(firsts).to_have_text(["20", "13", "6"])
    user.canvas.hover(position={"x": point["at"][0] - 100, "y": point["at"][1] + 30})
    for _ in range(4):
        page.mouse.wheel(0, -300)
    expect(page.get_by_text("The selection is out of view in pane 1.")).to_be_visible()

    answer = user.say("list the 2 lowest maxima", "reply")
    expect(answer.locator(".result-table th").first).to_have_text("value")
    expect(answer).to_contain_text("1–2 of 3")
    answer.get_by_label("Next rows").click()
    expect(answer.locator(".result-table td:first-child")).to_have_text(["1"])
