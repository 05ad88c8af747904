"""The grammar of english.txt with its actions, and the lexicon that goes with it. Each is made once."""

from functools import cache
from importlib.resources import files

from topopilot.grammar import changes, clauses, loads, questions, saving, selections  # noqa: F401 (each adds actions)
from topopilot.grammar.actions import ACTIONS
from topopilot.grammar.chart import Grammar
from topopilot.grammar.vocabulary import LexiconEntry, Phrase, lexicon


@cache
def grammar() -> Grammar:
    return Grammar(files(__package__).joinpath("english.txt").read_text(encoding="utf-8"), ACTIONS)


@cache
def vocabulary() -> dict[Phrase, list[LexiconEntry]]:
    return lexicon(frozenset(grammar().literals))
