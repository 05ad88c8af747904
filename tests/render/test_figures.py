"""Figures as users make them, read back from the files."""

import json
import re
import runpy
from xml.etree import ElementTree

import matplotlib.figure
import numpy as np
import pytest
from matplotlib.font_manager import fontManager
from matplotlib.ft2font import FT2Font
from PIL import Image

import topopilot as tp
from topopilot.workflow.appearance import Appearance

pytestmark = pytest.mark.filterwarnings("error")

RAMP = np.tile(np.linspace(0, 1, 21), (12, 1))


def ramp(values=RAMP, **look):
    return tp.EmbedScalarField(tp.LoadScalarField(values), **look)


def texts(views, folder):
    """The elements of text of an SVG, by what they say."""
    tp.screenshot(views, folder / "figure.svg")
    found = ElementTree.parse(folder / "figure.svg").findall(".//{*}text")
    return [("".join(part.strip() for part in element.itertext()), element) for element in found]


def test_texts_stay_text_and_only_formulas_become_mathematics(tmp_path):
    literal = ["<b>7</b> & 5%", "$5 and $10", r"$\nope{$", "a lone $"]
    panes = [
        tp.Pane(ramp(label=literal[0]), title=literal[1], x_label=literal[2], y_label=literal[3]),
        tp.Pane(ramp(label=literal[0]), title=r"$\alpha_2$"),
    ]
    said = [text for text, _ in texts(tp.Figure(panes, letters=True, title="bell\a"), tmp_path)]
    assert {*literal, "α2", "bell", "(a)", "(b)"} <= set(said)  # noqa: RUF001
    assert said.count(literal[0]) == 1, "the two panes share a colour bar"


def test_a_letter_that_the_usual_fonts_lack_is_set_in_one_that_has_it(tmp_path):
    letter = "\N{MATHEMATICAL BOLD FRAKTUR CAPITAL A}"
    (element,) = (element for text, element in texts(tp.Pane(ramp(), title=letter), tmp_path) if text == letter)
    named = [font for font in fontManager.ttflist if f"'{font.name}'" in element.get("style")]
    assert any(FT2Font(font.fname).get_char_index(ord(letter)) for font in named)


def test_a_page_has_its_size_in_millimetres_and_its_background(tmp_path):
    figure = tp.Figure([[ramp()]], size_mm=[88, 60], dpi=100, background="transparent")
    for name in ("a.pdf", "b.pdf", "a.png"):
        tp.screenshot(figure, tmp_path / name)
    pdf = (tmp_path / "a.pdf").read_bytes()
    points = re.search(rb"/MediaBox \[ 0 0 ([\d.]+) ([\d.]+)", pdf).groups()
    assert [float(side) / 72 * 25.4 for side in points] == pytest.approx([88, 60])
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf and pdf == (tmp_path / "b.pdf").read_bytes()
    picture = Image.open(tmp_path / "a.png")
    assert picture.size == (346, 236) and picture.info["dpi"] == pytest.approx((100, 100), abs=0.1)
    assert (picture.getpixel((0, 0))[3], picture.getpixel((170, 110))[3]) == (0, 255)


def test_contours_are_labelled_and_a_missing_step_says_so(tmp_path):
    lines = tp.EmbedIsocontours(tp.ComputeIsocontours(tp.LoadScalarField(900 * RAMP), values=[333, 777]))
    blank = tp.Pane(tp.EmbedScalarField(tp.LoadScalarField([RAMP, RAMP * np.nan])))
    said = [text for text, _ in texts(tp.Workflow([[lines], blank], step=1), tmp_path)]
    assert {"333", "777", "No data: every value is missing"} <= set(said)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: tp.Pane(view="up"), r"view can't be 'up'.*\+x"),
        (lambda: tp.Pane(limits=[0, 1]), "two ends of x"),
        (lambda: tp.Figure(background="whte"), "Did you mean white"),
        (lambda: tp.Pane(ramp(), projection="robinson"), "needs 2D data with longitude and latitude"),
        (lambda: tp.Figure([[ramp()]], size_mm=[20, 20], font_size=30), "no room for the panes"),
        (lambda: tp.Figure([[ramp()]], size_mm=[900, 900], dpi=2400), "lower dpi"),
        (lambda: tp.Workflow([ramp()], panes=[tp.Pane()] * 2), "panes has 2 entries"),
    ],
)
def test_settings_that_cannot_be_met_are_named(tmp_path, make, message):
    with pytest.raises(tp.TopoPilotError, match=message):
        tp.screenshot(make(), tmp_path / "figure.png")
    assert not list(tmp_path.iterdir())


def test_the_file_and_the_script_keep_the_settings_and_leave_out_those_not_set(tmp_path):
    np.save(tmp_path / "ramp.npy", RAMP)
    plain = tp.Workflow([ramp(str(tmp_path / "ramp.npy"))])
    tp.save_workflow(plain, tmp_path / "plain.json")
    assert {"panes", "figure"}.isdisjoint(json.loads((tmp_path / "plain.json").read_text()))
    pane = tp.Pane(title='it\'s "so"', limits=[[2, None], [0, 5]], view=tp.Camera((0, 0, 1), (0, 0, 0), (0, 1, 0), 2))
    shown = Appearance(dark=True, axes=False).applied_to(plain.changed(panes=[pane], figure=tp.Figure(columns=1)))
    tp.save_workflow(shown, tmp_path / "shown.json")
    tp.save_script(shown, tmp_path / "shown.py")
    for again in (tp.load_workflow(tmp_path / "shown.json"), runpy.run_path(tmp_path / "shown.py")["build"]()):
        assert again.panes == (pane.changed(axes=False),)
        assert again.figure == tp.Figure(columns=1, background="#14171c")


def test_a_pane_is_drawn_on_the_callers_axes_in_data_coordinates(tmp_path):
    figure = matplotlib.figure.Figure((4, 2), dpi=50)
    mine, theirs = figure.subplots(1, 2)
    field = tp.LoadScalarField(RAMP, spacing=(2, 2), origin=(100, 0))
    assert tp.plot(tp.Pane(tp.EmbedScalarField(field, colormap="gray"), title="Mine"), ax=theirs) is theirs
    assert not mine.has_data() and (theirs.get_xlim(), theirs.get_title()) == ((100, 140), "Mine")
    theirs.set_xlim(120, 140)
    figure.savefig(tmp_path / "own.png")
    column, row = theirs.transData.transform((130, 11))
    assert Image.open(tmp_path / "own.png").getpixel((column, 100 - row))[0] == pytest.approx(0.75 * 255, abs=5)
