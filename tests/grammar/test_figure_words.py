"""Words for the figure, its panes and the colours of its layers."""

import pytest
from grammar.talking import assert_runs, last_reply

from topopilot.agents.builtin import Builtin
from topopilot.conversation.gate import Gate
from topopilot.conversation.transcript import Message, Transcript
from topopilot.data.scene import Camera

PEAKS = "show hills.vti with its peaks at 10%"
TWO = "show hills.vti and block.vti side by side"


def settings(reply):
    """What differs from the defaults: for each pane by its number, for the figure, and for each embedding."""
    workflow = reply.workflow
    found = {number: pane.given for number, pane in enumerate(workflow.panes, 1)} | {"figure": workflow.figure.given}
    for node in (node for node in workflow.nodes if node.op.startswith("Embed")):
        found[node.op] = {name: node.params[name] for name, origin in node.origins.items() if origin.kind != "default"}
    return {key: values for key, values in found.items() if values}


@pytest.mark.parametrize(
    ("before", "words", "expected"),
    [
        (PEAKS, 'set the title to "Peaks and $\\alpha$"', {1: {"title": "Peaks and $\\alpha$"}}),
        (PEAKS, 'title it "Day 3"', {1: {"title": "Day 3"}}),
        (PEAKS, 'add a title "Day 3"', {1: {"title": "Day 3"}}),
        (PEAKS, "no title", {1: {"title": ""}}),
        (PEAKS, 'label the x axis "East" and label the y axis "North"', {1: {"x_label": "East", "y_label": "North"}}),
        (PEAKS, "hide the axes and the legend", {1: {"axes": False, "legend": False}}),
        (PEAKS, "no colour bar", {1: {"legend": False}}),
        (PEAKS, "axes off", {1: {"axes": False}}),
        (f"{PEAKS}, without axes", "bring back the axes", {}),
        (PEAKS, "limits 0, 4, 1, 3", {1: {"limits": (0, 4, 1, 3)}}),
        (PEAKS, "make it 180 mm wide at 600 dpi", {"figure": {"size_mm": (180, None), "dpi": 600}}),
        (PEAKS, "figure size 7 x 3.5 inches", {"figure": {"size_mm": (177.8, 88.9)}}),
        (PEAKS, "180x90 mm, with a 9 pt font", {"figure": {"size_mm": (180, 90), "font_size": 9}}),
        (PEAKS, "make the text bigger", {"figure": {"font_size": 12}}),
        (PEAKS, "use a transparent background", {"figure": {"background": "transparent"}}),
        (PEAKS, "make the background black", {"figure": {"background": "black"}}),
        (PEAKS, "save it as fig.pdf, single column width", {"figure": {"size_mm": (88, None)}}),
        (PEAKS, "use a log scale", {"EmbedScalarField": {"scale": "log"}}),
        (PEAKS, "set the colour range from 0 to 2", {"EmbedScalarField": {"range": [0, 2]}}),
        (PEAKS, "use coolwarm centred at 0.5", {"EmbedScalarField": {"colormap": "coolwarm", "center": 0.5}}),
        (PEAKS, 'colour bar label "Height (m)"', {"EmbedScalarField": {"label": "Height (m)"}}),
        (PEAKS, "colour stops white at 0 and red at 2", {"EmbedScalarField": {"colormap": [[0, "white"], [2, "red"]]}}),
        (PEAKS, "give the field an opacity of 40%", {"EmbedScalarField": {"opacity": 0.4}}),
        (PEAKS, "colour the peaks by persistence", {"EmbedPoints": {"color_by": "persistence"}}),
        (PEAKS, "label the peaks with their value", {"EmbedPoints": {"labels": "value"}}),
        ("", f"{PEAKS}, sized by value", {"EmbedPoints": {"size_by": "value"}}),
        ("", f"{PEAKS} in magma", {"EmbedScalarField": {"colormap": "magma"}}),
        ("", f"{PEAKS} in magma, coloured by value", {"EmbedPoints": {"colormap": "magma", "color_by": "value"}}),
        (
            "",
            "show contours of hills.vti every 0.2 in black, without level labels",
            {"EmbedIsocontours": {"color": "black", "labels": False}},
        ),
        ("", "show block.vti from above", {1: {"view": "+z"}}),
        ("show block.vti", "view it from -x", {1: {"view": "-x"}}),
        ("show block.vti", "view from azimuth 30, elevation 20", {1: {"view": (30, 20)}}),
        (
            "show block.vti",
            "opacity 0 at 0.1, 0.2 at 0.5 and 1 at 0.9",
            {"EmbedScalarField": {"opacity": [[0.1, 0], [0.5, 0.2], [0.9, 1]]}},
        ),
        (
            TWO,
            'title "Both", in 1 column, with panel letters',
            {"figure": {"title": "Both", "columns": 1, "letters": True}},
        ),
        (TWO, 'set the title "Flat" for pane 1', {1: {"title": "Flat"}}),
        (TWO, 'title "Solid" in panel b', {2: {"title": "Solid"}}),
        (TWO, "hide the legend in the right pane", {2: {"legend": False}}),
        (TWO, "no axes", {1: {"axes": False}, 2: {"axes": False}}),
        (f'{TWO}. Set the title "Flat" for pane 1', "swap the panes", {2: {"title": "Flat"}}),
        (
            "",
            'show hills.vti titled "A" and block.vti titled "B", side by side',
            {1: {"title": "A"}, 2: {"title": "B"}},
        ),
        (f'{PEAKS}. Title "Hills"', "show block.vti", {}),
        (f'{PEAKS}. Title "Hills"', "make the threshold 20%", {1: {"title": "Hills"}}),
    ],
)
def test_it_runs_at_once_and_its_read_back_gives_the_same(chat, before, words, expected):
    if before:
        assert chat.say(before).status == "done"
    reply = chat.say(words)
    assert (reply.status, settings(reply)) == ("done", expected), reply.text
    chat.reset()
    assert settings(chat.say(reply.commands)) == expected, reply.commands


def test_a_title_with_no_quotation_marks_is_shown_first(chat):
    chat.say(PEAKS)
    draft = chat.say("set the title to Peaks and valleys")
    assert (draft.status, settings(draft)) == ("question", {1: {"title": "Peaks and valleys"}})


@pytest.mark.parametrize("words", ["hide the axes and the peaks", "hide the peaks and the axes"])
def test_a_verb_of_hiding_is_for_all_that_it_lists(chat, words):
    chat.say(PEAKS)
    reply = chat.say(words)
    assert (reply.workflow.views, settings(reply)) == ([["field_picture"]], {1: {"axes": False}})


def test_a_view_takes_the_place_of_a_camera_that_was_dragged(chat):
    chat.say("show block.vti")
    camera = Camera((9, 9, 9), (0, 0, 0), (0, 0, 1), 5)
    chat.look(chat.transcript.current, [camera], None)
    assert chat.say("no axes").workflow.cameras == [camera]
    assert chat.say("view it from above").workflow.cameras == [None]


def test_layers_that_fill_a_pane_can_share_it(chat):
    seen_through = chat.say("show the damp over the heat in air.vti at 50% opacity")
    assert_runs(
        seen_through,
        [
            "LoadScalarField(path='air.vti', array='damp') | EmbedScalarField(opacity=0.5)",
            "LoadScalarField(path='air.vti', array='heat') | EmbedScalarField()",
        ],
    )
    block = "LoadScalarField(path='block.vti', array='density')"
    slices = [f"{block} | Slice(axis='{axis}', position=2) | EmbedScalarField()" for axis in "zx"]
    assert_runs(last_reply(chat, "show block.vti sliced at z = 2", "add a slice at x = 2"), slices)


def test_a_colour_is_for_the_points_just_added(chat):
    reply = last_reply(chat, "show the minima of range.vti at 1% in cyan", "bring in the maxima too, in red")
    assert settings(reply) == {"EmbedPoints": {"colors": {"minimum": "cyan", "maximum": "red"}}}


def test_an_export_can_be_a_part_of_a_tree_and_some_of_its_columns(folder):
    messages = [
        Message(text="export the nodes of the merge tree of range.vti at 1% to a.csv, only the columns x and y")
    ]
    (save,) = Builtin().respond(Gate(Transcript(), messages, folder, folder / "out")).run.saves
    assert (save.options.part, save.options.arrays) == ("nodes", ("x", "y"))


def test_the_latest_of_a_column_and_a_colour_holds(chat):
    assert settings(last_reply(chat, PEAKS, "colour the maxima by value", "make the maxima red")) == {
        "EmbedPoints": {"colors": {"maximum": "red"}}
    }
    assert settings(chat.say("colour the maxima by value")) == {"EmbedPoints": {"color_by": "value"}}


@pytest.mark.parametrize(
    "messages",
    [
        ["show hills.vti with 3 contours", "next to it, show hills.vti with its peaks at 10%"],
        ["show hills.vti with 3 contours, and next to it hills.vti with its peaks at 10%"],
        ["show hills.vti with 3 contours", "show its peaks at 10% in a new pane", "add the field to pane 2"],
    ],
)
def test_one_field_can_be_in_two_panes(chat, messages):
    hills = "LoadScalarField(path='hills.vti', array='height')"
    peaks = "PersistenceSimplification(epsilon=0.1) | ComputeCriticalPoints(kinds=['maxima']) | EmbedPoints()"
    field, contours = f"{hills} | EmbedScalarField()", f"{hills} | ComputeIsocontours(count=3) | EmbedIsocontours()"
    assert_runs(last_reply(chat, *messages), [field, contours], [field, f"{hills} | {peaks}"])


def test_a_step_after_a_comma_changes_the_field_and_instead_replaces_only_what_was_hidden(chat):
    field = "LoadScalarField(path='hills.vti', array='height') | Smooth(sigma=2, in_cells=True)"
    assert_runs(chat.say("show hills.vti, smooth by 2 cells"), [f"{field} | EmbedScalarField()"])
    reply = last_reply(chat, "add the merge tree, unsimplified", "scrap the tree, I'll take 3 contours instead")
    assert_runs(reply, [f"{field} | EmbedScalarField()", f"{field} | ComputeIsocontours(count=3) | EmbedIsocontours()"])
