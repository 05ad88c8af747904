"""Text as matplotlib is to draw it: in fonts that have its letters, and as mathematics only where that is meant."""

import re
import textwrap
import unicodedata
from contextlib import suppress
from functools import cache, lru_cache
from typing import NamedTuple

import matplotlib
from matplotlib import font_manager
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.ft2font import FT2Font
from matplotlib.mathtext import MathTextParser
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

MOST_LINES = 4

# Journals ask for Arial, whose widths Liberation Sans shares. The last comes with matplotlib.
_USUAL = ("Arial", "Liberation Sans", "DejaVu Sans")
# Pandoc's rule, by which "$5 and $10" is no formula.
_FORMULA = re.compile(r"((?<!\\)\$(?=\S)[^$\n]*[^\s$\\]\$(?!\d))")


class Wording(NamedTuple):
    """A text, and whether it may hold mathtext. The user's own may, and a name from a file may not."""

    text: str
    mathtext: bool = False

    @classmethod
    def of(cls, own: str | None, automatic: str) -> "Wording":
        """The user's `own` text if there is one, and otherwise the `automatic` one."""
        return cls(automatic) if own is None else cls(own, mathtext=True)


def write(artist: Text, wording: Wording, room: float | None = None, most_lines: int = MOST_LINES) -> Text:
    """Give the artist this text, broken into lines that are at most `room` points long."""
    text = "".join(" " if _is_control(letter) else letter for letter in wording.text)
    artist.set_fontfamily(_families(text))
    lines = []
    for line in text.split("\n"):
        if wording.mathtext and (formula := _as_mathtext(line)):
            lines.append(formula)
            # Mathtext sets the words around a formula in the first font alone.
            artist.set_fontfamily([*_unusual_families(line)[:1], *_families(text)])
        else:
            parts = _wrapped(line, room / artist.get_fontproperties().get_size(), most_lines) if room else [line]
            lines += [part.replace("$", r"\$") for part in parts]
    artist.set_text("\n".join(lines))
    artist.set_parse_math(True)
    return artist


def text_width(text: str) -> float:
    """The width of one line of plain text, in ems of its own size."""
    text = "".join(" " if _is_control(letter) or letter == "\n" else letter for letter in text)
    return _width(text, tuple(_families(text)))


@cache
def usual_fonts() -> tuple[str, ...]:
    """The installed ones of the fonts that a page is set in, best first."""
    installed = {font.name for font in fontManager.ttflist}
    return tuple(family for family in _USUAL if family in installed)


def _is_control(letter: str) -> bool:
    """An SVG file can't hold these."""
    return letter != "\n" and (unicodedata.category(letter) in ("Cc", "Cs") or letter in "\ufffe\uffff")


@lru_cache(maxsize=4096)
def _width(text: str, families: tuple[str, ...]) -> float:
    font = FontProperties(family=list(families), size=1)
    return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0])


def _wrapped(line: str, room: float, most_lines: int) -> list[str]:
    width = text_width(line)
    if width <= max(room, 3):
        return [line]
    return textwrap.wrap(line, max(6, int(0.95 * len(line) * room / width)), max_lines=most_lines, placeholder="…")


@lru_cache(maxsize=256)
def _as_mathtext(line: str) -> str | None:
    """None unless the line has a formula, and mathtext can read it."""
    parts = _FORMULA.split(line)
    if len(parts) == 1 or len(_unusual_families(line)) > 1:
        return None
    parts[::2] = [re.sub(r"\\?\$", r"\\$", plain) for plain in parts[::2]]
    try:
        MathTextParser("path").parse(formula := "".join(parts))
    except (ValueError, RecursionError):
        return None
    return formula


def _families(text: str) -> list[str]:
    usual = () if text.isascii() else usual_fonts()
    return list(dict.fromkeys([*matplotlib.rcParams["font.family"], *usual, *_unusual_families(text)]))


def _unusual_families(text: str) -> list[str]:
    """Those that have the letters which the usual fonts lack."""
    found = (_family_with(letter) for letter in text if not letter.isascii() and not _is_usual(letter))
    return list(dict.fromkeys(filter(None, found)))


@cache
def _is_usual(letter: str) -> bool:
    paths = (fontManager.findfont(FontProperties(family=[family])) for family in usual_fonts())
    return any(font_manager.get_font(path).get_char_index(ord(letter)) for path in paths)


@cache
def _family_with(letter: str) -> str | None:
    return next((family for family, letters in _installed_fonts() if ord(letter) in letters), None)


@cache
def _installed_fonts() -> list[tuple[str, frozenset[int]]]:
    """Each family with its letters, sans-serif ones first. matplotlib's list lacks fonts that are newer than it."""
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
        with suppress(OSError, RuntimeError, ValueError):
            fontManager.addfont(path)
    upright = [font for font in fontManager.ttflist if font.style == "normal" and "Last Resort" not in font.name]
    found: dict[str, frozenset[int]] = {}
    for font in sorted(upright, key=lambda font: ("Sans" not in font.name, font.name, font.weight != 400)):
        with suppress(OSError, RuntimeError):
            if font.name not in found:
                found[font.name] = frozenset(FT2Font(font.fname, face_index=font.index).get_charmap())
    return list(found.items())
