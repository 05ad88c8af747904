"""The set phrases of a question about results: what it asks, and the conditions that it puts."""

import re
from typing import Any

from topopilot.language.words.numbers import COUNT, DIGITS, value_of
from topopilot.language.words.wording import NUMBER, Wording

_OPENER = (
    r"(?:what|which|where)(?:'s|s| is| are)?|list|name|tell me|how (?:high|low|long|big|large|deep|strong) (?:is|are)"
)
_HOW_MANY = r"how many|(?:(?:what(?:'s| is)|tell me|give me|report) )?(?:the |a )?(?:total )?(?:number|count) of|count"
_OVER_TIME = (
    r"(?:over|through|against|versus|vs\.?|as a function of) time|(?:at|in|for) (?:each|every) (?:time ?)?step"
    r"|per (?:time ?)?step"
)
_PLACE = (
    rf"(?:the )?(?:point |position )?[(\[]?(?:x ?= ?)?(?P<x>{DIGITS})(?:, ?| )(?:y ?= ?)?(?P<y>{DIGITS})"
    rf"(?:(?:, ?| )(?:z ?= ?)?(?P<z>{DIGITS}))?(?![\d%]|\.\d)[)\]]?"
)
_PARENT = (
    rf"(?:(?:{_OPENER}) )?(?:the )?parent (?:node )?of (?:the )?(?:node |vertex )*"
    rf"(?:(?:at|near|nearest) {_PLACE}|(?P<vertex>\d{{1,15}}))"
)
_COLUMNS = {
    **{name: name for name in ("value", "persistence", "size", "integral", "length", "x", "y", "z")},
    **{"area": "size", "volume": "size", "prominence": "persistence", "longitude": "x", "latitude": "y"},
    **{"duration": "steps", "step": "steps", "voxel": "points", "pixel": "points", "point": "points"},
}
_COLUMN = "|".join(name for name in _COLUMNS if name not in ("step", "voxel", "pixel", "point"))
_TESTS = {
    ">=": ">=|at least",
    "<=": "<=|at most",
    ">": ">|above|over|exceeds?|exceeding|(?:greater|more|higher|larger|bigger|longer) than",
    "<": "<|below|under|(?:less|fewer|lower|smaller|shorter) than",
}
_HAVING = (
    r"(?:(?:with|whose|where|having|(?:that |which )?(?:have|has)|and) )?(?:an? |the |their )?"
    rf"(?:(?P<column>{_COLUMN})s? ?)?(?:(?:that |which )?(?:is|are|lies?|of|lasts?) )?"
)
_UNIT = r"(?: (?:time )?(?P<unit>step|voxel|pixel|point)s| (?P<absolute>in (?:the )?data(?:'s)? units))?"
# For each superlative: whether it ranks from the lowest, and by what, where that isn't the rows' own size.
_RANKS = {
    **dict.fromkeys(("highest", "tallest"), (False, "value")),
    **dict.fromkeys(("lowest", "deepest"), (True, "value")),
    **dict.fromkeys(("strongest", "most persistent", "most prominent"), (False, "persistence")),
    **dict.fromkeys(("weakest", "least persistent"), (True, "persistence")),
    **dict.fromkeys(("largest", "biggest", "longest", "greatest"), (False, "")),
    **dict.fromkeys(("smallest", "shortest"), (True, "")),
}


def take_form(wording: Wording) -> dict[str, Any] | None:
    """The values of a query, or None if it has no form of a question."""
    if wording.take(
        r"(?:(?:what|which) (?:simplification )?(?:threshold|epsilon)s? (?:should|shall|do|would|could) (?:i|we|you)"
        r" (?:use|pick|choose|suggest|recommend)|(?:suggest|recommend|what(?:'s| is)) an? (?:good |sensible )?"
        r"(?:threshold|epsilon)|how much should (?:i|we) simplify)"
    ):
        return {"ask": "thresholds"}
    if match := wording.take(_PARENT):
        own = {"vertex": int(match["vertex"])} if match["vertex"] else {"place": _place(match)}
        return {"ask": "parent", "rows": "nodes", **own}
    if wording.find("nearest|closest") and (match := wording.take(rf"(?:(?:nearest|closest) )?(?:to )?{_PLACE}")):
        for idle in ("nearest|closest", f"{_OPENER}|find|give me", "lies?"):
            wording.take(idle)
        count = wording.take(rf"(?<=the ){COUNT}")
        return {"ask": "nearest", "place": _place(match), "n": int(value_of(count[0])) if count else None}
    if wording.take(_HOW_MANY):
        if not wording.take(_OVER_TIME):
            return {"ask": "count"}
        wording.take_all(r"(?:as )?(?:a )?(?:line )?(?:plot|chart|graph)|show(?: me)?|draw|how|changes?|var(?:y|ies)")
        return {"ask": "count_over_time"}
    if wording.take(r"how (?:big|large) (?:are|is each)|(?:(?:what are|list|give me|tell me) )?the sizes of"):
        return {"ask": "list", "by": "size"}
    return _ranking(wording) if wording.find(_OPENER) else None


def _place(match: re.Match[str]) -> tuple[float, ...]:
    return tuple(value_of(match[axis]) for axis in "xyz" if match[axis])


def _ranking(wording: Wording) -> dict[str, Any] | None:
    rank = wording.take(
        rf"(?:(?:has|have|with) the )?(?:top )?(?:(?P<n>{COUNT}) )?(?P<rank>{'|'.join(_RANKS)})"
        rf"(?: (?P<column>{_COLUMN}))?|top (?P<top>{COUNT})"
    )
    opener = wording.take(_OPENER)
    by = wording.take(rf"(?:sorted |ranked |ordered )?by (?P<column>{_COLUMN})")
    wording.take_all(r"and (?:their|its) (?:values?|positions?|coordinates|persistence|sizes?)")
    column = _COLUMNS[found.lower()] if (found := (rank and rank["column"]) or (by and by["column"])) else ""
    if not rank:
        listing = opener and (opener[0].lower() == "list" or wording.find("arcs|nodes|leaves"))
        return {"ask": "list", "by": column} if listing and not wording.find("an?") else None
    count = rank["n"] or rank["top"]
    if not count and opener and opener[0].lower() == "where are":
        return None
    lowest, usual = _RANKS.get((rank["rank"] or "").lower(), (None, ""))
    return {"ask": "list", "by": column or usual or None, "lowest": lowest, "n": count and int(value_of(count))}


def take_conditions(wording: Wording) -> list[dict[str, Any]]:
    """A column is None where the words leave it to the sort of row."""
    found: list[dict[str, Any]] = []

    def add(match: re.Match[str], test: str, number: str) -> None:
        named = (match["unit"] or match["column"] or "").lower()
        sized = re.search("larger|bigger|smaller|longer|shorter", match[0], re.IGNORECASE)
        column = _COLUMNS[named] if named else None if sized else "value"
        found.append({"column": column, "test": test, "value": value_of(number), "sure": bool(match["absolute"])})

    for match in wording.take_all(rf"{_HAVING}(?:between|from) (?P<low>{NUMBER}) (?:and|to) (?P<high>{NUMBER}){_UNIT}"):
        low, high = sorted((match["low"], match["high"]), key=value_of)
        add(match, ">=", low)
        add(match, "<=", high)
    for test, words in _TESTS.items():
        for match in wording.take_all(rf"{_HAVING}(?:{words}) ?(?P<number>{NUMBER}){_UNIT}"):
            add(match, test, match["number"])
    if edge := wording.take(r"(?:lie )?(?:(?P<off>not on|off|away from)|on|at) the (?:boundary|border)"):
        found.append({"column": "on_boundary", "test": "=", "value": float(not edge["off"]), "sure": True})
    if found:
        wording.take("(?:in|inside|within) the box")
    return found
