"""A word or a clause that is added to a good request has an effect, or the request doesn't run at once."""

from random import Random

import pytest
from grammar.talking import planning

from topopilot.commands import resolver
from topopilot.commands.types import Insert, Set
from topopilot.workflow.file import from_document

SHOWN = "show range.vti with its maxima at 1%"
REQUESTS = [
    ("", "show hills.vti"),
    ("", "show hills.vti in magma with its maxima, simplified by 5%"),
    ("", "please plot the persistence diagram of block.vti"),
    ("", "Load hills.vti. Smooth it by 2 cells. Then draw the contours at 0.2 and 0.5."),
    ("", "show the heat and damp of air.vti side by side"),
    ("", "streamlines of eddy.vti and its critical points"),
    ("", "could you show the contour tree of block.vti without simplification"),
    ("", "track the maxima of ./days over all steps with emd, threshold 10%"),
    (SHOWN, "make the spheres red"),
    (SHOWN, "hide the field"),
    (SHOWN, "now use a threshold of 20%"),
    (SHOWN, "how many maxima are there?"),
]
ADDITIONS = {
    "unknown words": "hottest, coastal, spurious, turbulent, unstable, northern, ring, twice, never, weekly, Tuesday",
    "words of the field": "minima, positive, boundary, logarithm, gradient, largest, inverted, absolute, periodic, "
    "saddle, vertical, segmentation, slice, normalized",
    "numbers": "7, 0.37, five, 13%, -999, 3 km",
    "clauses": "in the ocean, only positive values, larger than 500 voxels, except near the wall, for last year, "
    "where it is warm, on a log scale, but not the first one, at half the resolution, "
    "and take the log, and email it to Bo, if there are fewer than ten, with bond paths, (the fill value is -999)",
}
"""None is a courtesy, or says again what a request above says or takes by default."""

_EACH = 20


def _ending(folder, before, message):
    """What was done at once, or None for a draft, a question or a refusal."""
    chat = planning(folder)
    assert not before or chat.say(before).status == "done"
    reply = chat.say(message)
    assert reply.status != "error", f"{message}: {reply.text}"
    if reply.status != "done" and not reply.asked:
        return None
    workflow = from_document(reply.workflow or reply.asked.workflow)
    return [*map(set, workflow.views)], set(workflow.ends), workflow.step, reply.asked and reply.asked.query


@pytest.fixture(scope="module")
def plain(folder):
    return {request: _ending(folder, *request) for request in REQUESTS}


def test_the_plain_requests_run_at_once(plain):
    assert [request for request, ending in plain.items() if ending is None] == []


@pytest.mark.parametrize("sort", ADDITIONS)
def test_an_addition_has_an_effect_or_stops_the_request(folder, plain, sort):
    cases = [
        (request, " ".join([*words[:at], addition, *words[at:]]))
        for request in REQUESTS
        for words in [request[1].split()]
        for at in range(len(words) + 1)
        for addition in ADDITIONS[sort].split(", ")
    ]
    ignored = [
        message
        for request, message in Random(0).sample(cases, _EACH)
        if plain[request] and _ending(folder, request[0], message) == plain[request]
    ]
    assert ignored == []


@pytest.mark.parametrize(
    ("shorter", "longer"),
    [
        ("show hills.vti", "{} but not the first one"),
        ("plot the persistence diagram of block.vti", "{} over the image"),
        ("show the maxima of hills.vti at 5%", "{} over the image"),
        ("show the maxima of hills.vti at 5%", "{}, only positive values"),
        ("show the maxima of hills.vti at 5%", "{}. The fill value is -999."),
        ("show the maxima of hills.vti, threshold 5%", "show the maxima of hills.vti, logarithm threshold 5%"),
        ("show the maxima of hills.vti, simplified by 5%", "show the maxima of hills.vti, never simplified by 5%"),
        ("show the minima of hills.vti at 5%", "show the minima maxima of hills.vti at 5%"),
        ("show the contour tree of hills.vti without simplification", "{} boundary"),
        ("show hills.vti with its maxima at 5%", "show hills.vti 13% with its maxima at 5%"),
        ("show hills.vti with its maxima at 5%", "show hills.vti absolute with its maxima at 5%"),
        ("plot the persistence diagram of block.vti", "plot five the persistence diagram of block.vti"),
        ("show the Morse-Smale segmentation of hills.vti at 5%", "show the Morse-Smale complex of hills.vti at 5%"),
    ],
)
def test_words_that_are_easily_lost(folder, shorter, longer):
    ending = _ending(folder, "", shorter)
    assert ending
    assert _ending(folder, "", longer.format(shorter)) != ending


@pytest.mark.parametrize("handler", [Insert, Set])
def test_what_a_handler_loses_is_caught_when_the_plan_is_finished(chat, monkeypatch, handler):
    chat.say("show hills.vti")
    monkeypatch.setitem(resolver._HANDLERS, handler, lambda editing, command: True)
    reply = chat.say({Insert: "smooth it by 2 and use magma", Set: "set sigma to 2 and show its diagram"}[handler])
    assert reply.status != "done" and reply.unread, reply.text
