"""Tells the clauses that ask for something from those that only remark. It decides drafts, never what runs unasked."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from topopilot.commands.types import Load
from topopilot.grammar.chart import Chart
from topopilot.grammar.language import grammar
from topopilot.grammar.lattice import Sentence
from topopilot.workflow.parameters import phrases


def _words(text: str) -> set[str]:
    return set(text.split())


PAUSES = _words(", : ; ( ) — ... - |")
_VERB_RULES = _words("show_verb load_verb hide_verb set_verb save_verb apply_verb style_verb undo_verb asking")
_REASONS = _words("why because since although though whereas who unlike whenever")
_CONJUNCTIONS = _REASONS | _words("unless which but so if when while")
_PEOPLE = _words("i we he she they")
_SUBJECTS = _PEOPLE | _words("my our there his her you it which")
_OVER = _words("""
    was were had did came gave sent made took looked seemed ran showed thought went tried crashed used yesterday ago
""")
_FINITE = _OVER | _words("""
    been said told got is are am has have will would does comes holds contains says tells makes looks seems uses shows
    thinks come counts stores means represents describes can could might hates likes
""")
_WISHES = _words("""
    want wants need needs like love wish should shall must may please kindly hoping trying interested wondering wonder
    fond keen mean meant asking goal task aim objective let enough plenty suffice suffices sufficient fine required
    needed recommends suggests suggested recommended insists asked asks curious care mind prefer partial nice
    favourite favorite preferred liked better rather useful helpful ideal unless see help
    picturing imagining settled decided agreed
""")
_WISHES |= set(phrases("am after, are after, is to, are to, has to, have to, can go, will do, would do, looking for"))
_NO_WISHES = set(phrases("so that, can not, no idea"))
_OTHER_TIMES = set(phrases("already, later, previously, last time, last week, next week, another day, another time"))
_NOT_NOW = _words("not never used tried yesterday ago last")
_OPENERS = _words("""
    and then so but now next first finally also just only please kindly ok okay oh well yes no actually maybe do not can
    could would will you u we
""")
_OBJECTS = _words("the a an it its them their all each every both me those these that this")
_NO_VERBS = _OBJECTS | _FINITE - {"have"} | _words("with without no not using at in for of as on by i we")
_LABELS = _words("background context note notes motivation history provenance deadline due author")
_NAMING = _words("RESULT STEP STEPPED DERIVED FOLLOWER PICTURE COLORMAP CHOICE COUNTED")


class Clause(NamedTuple):
    """`before` is the pause or conjunction that it follows."""

    start: int
    end: int
    before: str


def verbs_in(sentence: Sentence) -> set[int]:
    verbs = frozenset({"STEP", "FOLLOWER"}).union(*(grammar().rules[name].first for name in _VERB_RULES))
    found = {edge.start for edge in sentence.edges if edge.category in verbs and not (edge.note and edge.start)}
    return {at for at in found if sentence.tokens[at].word not in _NO_VERBS}


class Remarks:
    """If `trusting`, only the clauses that surely ask for nothing count as remarks."""

    def __init__(self, sentence: Sentence, chart: Chart, trusting: bool) -> None:
        self._sentence, self._chart, self._trusting = sentence, chart, trusting
        self._words = [token.word for token in sentence.tokens]
        self._verbs, self._unknown = verbs_in(sentence), sentence.unknown()

    def tokens(self) -> set[int]:
        words, found, is_remark = self._words, set[int](), False
        for clause in self._clauses():
            is_remark = self._is_remark(clause, is_remark)
            found |= set(range(clause.start, clause.end)) if is_remark else set()
            if words[clause.end : clause.end + 1] == [")"]:
                is_remark = max((at for at in range(clause.start) if words[at] == "("), default=0) - 1 in found
        return found

    def _is_remark(self, clause: Clause, follows_one: bool) -> bool:
        start, end, before = clause
        words, own = self._words, self._words[start:end]
        said = {*own, *map(" ".join, pairwise(own))}
        goes_on = before in (",", "(", ")") or own[0] in ("which", "when", "while", "if")
        is_inside = follows_one and words[:start].count("(") > words[:start].count(")")
        is_labelled = ":" in words[1:3] and words[0] in _LABELS and "PICTURE" not in self._classes(Clause(2, 3, ""))
        no_wishes = _NO_WISHES - {"so that"} if self._trusting else _NO_WISHES
        if is_inside or is_labelled or own[0] in _REASONS or said & no_wishes:
            return True
        if own[0] == "before" and set(own[1:2]) & _PEOPLE and not said & {"want", "need"}:
            return True
        if own[0] in ("about", "regarding") and not self._classes(clause) & {"NUMBER", "PATH", "RESULT"}:
            return True
        # In "the diagram we did last week", the second clause tells of the first.
        told = words[end : end + 7] if set(words[end : end + 1]) & _PEOPLE else []
        is_over = {*said, *told, *map(" ".join, pairwise(told))} & _OTHER_TIMES
        if is_over and self._classes(clause) & {"RESULT"} and not (self._is_order(clause) or said & _WISHES):
            return True
        if "too" in words[:start] and end - start < 3 and self._classes(clause) & {"NUMBER"}:
            return False  # "That's too much, 0.06."
        if self._trusting:
            return bool(said & _NOT_NOW and said & _PEOPLE) or own[0] == "which"
        if self._is_order(clause) and not (follows_one and goes_on and own[0].endswith("ing")):
            return False
        if words[end : end + 1] == ["but"] and set(words[end + 1 : end + 3]) & _WISHES and start in self._unknown:
            return True
        only_qualifies = not self._classes(clause) & {*_NAMING, "PERCENT"}
        if whole := [parse for parse in self._chart.parse("sentence", start).get(end, [])[:1] if not parse.guesses]:
            is_bare = all(getattr(atom, "bare", True) or isinstance(atom, Load) for atom in whole[0].atoms)
            return follows_one and goes_on and is_bare and only_qualifies
        if self._is_specification(clause) or (said & _WISHES and not said & _OVER and own[0] != "which"):
            return False
        strange = [at for at in range(start, end) if at in self._unknown]
        has_verb = any(
            start < at < end - 1 and words[at].endswith("ed") and words[at + 1] in _OBJECTS for at in strange
        )
        has_verb |= any(  # "The function in a.vti measures damage."
            words[at].endswith("s") and at < end - 1 and "PATH" in self._classes(Clause(at - 1, at, ""))
            for at in strange
        )
        if has_verb or said & (_FINITE | _PEOPLE) or own[0] in _SUBJECTS:
            return True
        follows_path = own[0] in ("a", "an", "the") and "PATH" in self._classes(Clause(start - 2, start - 1, ""))
        is_participle = (
            start in strange
            and own[0].endswith("ed")
            and not self._classes(clause) & {*_NAMING, "PERCENT"} - {"COUNTED"}
        )
        is_apposition = before == "(" or (goes_on and (follows_path or is_participle))
        is_idle = len(strange) > 1 and not self._classes(clause) & {*_NAMING, "PATH", "ARRAY", "COLOR", "SLOT"}
        is_strange = len(strange) > 1 or len(strange) * 4 > len(own)
        return (
            is_idle or (is_apposition and is_strange) or (follows_one and goes_on and (bool(strange) or only_qualifies))
        )

    def _classes(self, clause: Clause) -> set[str]:
        return {edge.category for edge in self._sentence.edges if clause.start <= edge.start < clause.end}

    def _is_order(self, clause: Clause) -> bool:
        """It begins with a verb, or with an unknown word that has an object."""
        words = self._words[: clause.end]
        head = next((at for at in range(clause.start, clause.end) if words[at] not in _OPENERS), clause.start)
        has_object = head in self._unknown and words[head].isalpha() and bool(_OBJECTS & set(words[head + 1 :][:1]))
        is_told = words[head] in _FINITE - {"have"} or (head == clause.start + 1 and words[clause.start] == "we")
        is_asked = words[clause.start] in ("can", "could", "would", "will") and words[clause.start + 1 :][:1] == ["you"]
        return (head in self._verbs or has_object or is_asked) and not is_told

    def _is_specification(self, clause: Clause) -> bool:
        """As in "the isosurfaces are extracted at 2", and "the second is the humidity"."""
        start, words = clause.start, self._words[: clause.end]
        named = (edge for edge in self._sentence.edges if edge.category in ("RESULT", "COUNTED"))
        verbs = (words[edge.end : edge.end + 2] for edge in named if 0 <= edge.start - start < 2)
        is_passive = any(
            len(verb) == 2 and verb[0] in ("is", "are", "was", "were") and verb[1].endswith(("ed", "wn"))
            for verb in verbs
        )
        return is_passive or (bool({"first", "second", "left"} & set(words[start:][:3])) and "is" in words[start:][:5])

    def _clauses(self) -> Iterator[Clause]:
        words, edges, start, before = [*self._words, ";", ""], self._sentence.edges, 0, ""
        listed = {edge.start: edge.category for edge in edges if edge.category in ("ARRAY", "NUMBER")}
        inside = {
            at for edge in edges if edge.category not in ("RAW", "UNQUOTED") for at in range(edge.start + 1, edge.end)
        }
        for place, (word, following) in enumerate(pairwise(words)):
            in_list = word == "," and listed.get(place - 1, "") == listed.get(place + 1 + (following == "and"))
            is_pause = word in PAUSES and not in_list and place not in inside
            has_subject = following in _SUBJECTS - {"my", "our"} or (word == "and" and following in ("please", "then"))
            has_subject |= following in ("that", "this") and words[place + 2] in _FINITE
            joins = place not in inside and (word in _CONJUNCTIONS or (word in ("and", "as") and has_subject))
            is_late = word in _PEOPLE and not set(words[start:place]) <= _OPENERS | _CONJUNCTIONS
            is_late = is_late and words[place - 1] not in ("said", "say", "think", "thought", "before")
            joins |= is_late and following not in _WISHES and place not in inside
            if (is_pause or joins) and place > start:
                yield Clause(start, place, before)
            if is_pause or (joins and place > start):
                start, before = place + is_pause, word
