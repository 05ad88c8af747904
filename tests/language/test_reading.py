from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from small_files import write_study

from topopilot.agents.builtin import Builtin
from topopilot.conversation.session import Conversation
from topopilot.language.vocabulary.grammar import GRAMMAR
from topopilot.language.words.tokenizing import tokenize
from topopilot.workflow.registry import catalogue


@pytest.mark.parametrize(
    ("words", "value"),
    [
        *[
            (words, 0.04)
            for words in ("4%", "4 %", ".04", "0,04", "4e-2", "four percent", "4 per cent", "point zero four")
        ],
        ("half a percent", 0.005),
        ("two and a half percent", 0.025),
        ("twenty five", 25),
        ("a tenth", 0.1),
        ("-1.5", -1.5),
        ("minus 2", -2),
        ("7%", 0.07),
    ],
)
def test_a_number_in_any_spelling(words, value, tmp_path):
    assert [token.number.value for token in tokenize(f"use {words}.", tmp_path) if token.number] == [value]


@pytest.mark.parametrize("name", ["run 7/my field.vti", "données (1).vti", "not maxima.vti"])
@pytest.mark.parametrize("frame", ["show {} now", "show '{}', please", "({}'s peaks)", "open “{}”."])
def test_a_path_is_lifted_whole(name, frame, tmp_path):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).touch()
    tokens = tokenize(frame.format(name), tmp_path)
    assert [Path(token.path) for token in tokens if token.path] == [tmp_path / name]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("study"))


WORDS = sorted(
    {phrases[0] for phrases in GRAMMAR.values()}
    | {operation.words[0] for operation in catalogue().values() if operation.words}
)
NAMES = ["hills.vti", "air.vti", "eddy.vti", "shear.vti", "./days", "absent.vti", "heat", "u", "v", "x.csv"]
VALUES = [
    "maxima",
    "saddles",
    "wedges",
    "5%",
    "0.1",
    "3",
    "-2",
    "red",
    "magma",
    "emd",
    "radius",
    "steps",
    ",",
    ".",
    "'",
]
PIECE = st.one_of(st.sampled_from(WORDS), st.sampled_from(NAMES), st.sampled_from(VALUES), st.text(max_size=4))


@settings(max_examples=150)
@given(st.lists(st.lists(PIECE, max_size=9).map(" ".join), min_size=1, max_size=3), st.booleans())
def test_no_jumble_of_words_breaks_the_parser(folder, turns, with_picture):
    conversation = Conversation(Builtin(), folder / "out", folder, plan_only=True)
    for turn in ["show ./days with its peaks at 10%"] * with_picture + turns:
        assert "unexpectedly" not in conversation.say(turn).text
