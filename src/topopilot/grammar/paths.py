"""Finds the paths in a message, quoted or not."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from topopilot.formats.samples import SAMPLES
from topopilot.formats.source import SAMPLE_PREFIX, absolute

QUOTED = re.compile(r"""(?<![\w/])(?:"[^"\n]+"|`[^`\n]+`|[“”][^“”\n]+[“”]|['‘’](?:[^'‘’\n]|['’](?=\w))+['‘’])(?!\w)""")
_SAMPLE = re.compile(
    rf"\b(?:{SAMPLE_PREFIX}(\w+)|sample[ :]+({'|'.join(SAMPLES)})\b|({'|'.join(SAMPLES)}) sample\b)", re.I
)
_EXTENSION = re.compile(
    r"[^\W\d_]\w*[\w*?\]-]\.[A-Za-z][A-Za-z0-9]{1,4}$|.\.(?:vt[a-z]|csv|n?py|nc|nii|nrrd|tiff?|png|pdf|svg|mp4|json)$",
    re.I,
)
_PREFIX = re.compile(r"\.{1,2}[/\\]|~[/\\]|/\w|[A-Za-z]:[/\\]")
_EAST_ASIAN = "[\u3000-\ud7af\uff00-\uffef]"  # These scripts put no space between a path and the next word.
_TRAILING = re.compile(rf"(?:['’]s\b|\.\.\.|…|[,;:!?)—–]|(?<=[A-Za-z0-9]){_EAST_ASIAN}|\.(?=\s|$))")
_CALLED_FOLDER = re.compile(
    r"(?<!\S)([\w-]+)(?= (?:folder|directory)\b)|\b(?:folder|directory) ([\w-]+)(?![\w/\\]|\.\w)", re.I
)
_START = rf"(?<![^\s(=,:—–])[^\s(=,:'\"`‘“—–]|(?<={_EAST_ASIAN})[.\w~/](?<!{_EAST_ASIAN})"
_MOST_WORDS = 6


class Found(NamedTuple):
    start: int
    end: int
    path: str


def exists(text: str, folder: Path) -> bool:
    # Unlike Path.exists, this is false for a name that is too long or holds a NUL.
    return os.path.exists(os.path.join(folder, os.path.expanduser(text)))  # noqa: PTH110, PTH111, PTH118


def _looks_like_path(text: str, folder: Path) -> bool:
    if text.replace(" ", "").isalpha() and not text[:5].isupper():  # Most of a message is only words.
        return False
    if "://" in text or "@" in text.partition("/")[0] or "\0" in text:
        return False
    has_folder = "/" in text.strip("/") or "\\" in text or (text.endswith("/") and len(text) > 2)
    is_file = bool(re.search(r"[._]|^[A-Z]{5}", text)) and text[0].isalnum() and (folder / text[:200]).is_file()
    # Unlike "runs/*", "f*x/5" is a formula.
    is_glob = "*" in text and (re.match(r"[^\W\d][\w -]+[/\\*]", text) or exists(text.partition("/")[0], folder))
    return is_file or bool(
        _EXTENSION.search(text) or _PREFIX.match(text) or (has_folder and (is_glob or exists(text, folder)))
    )


def find_paths(text: str, folder: Path) -> tuple[Found, ...]:
    found = [
        Found(*match.span(), absolute(inner, folder))
        for match in QUOTED.finditer(text)
        if _looks_like_path(inner := match[0][1:-1], folder)
        or inner.startswith(SAMPLE_PREFIX)
        or ("\0" not in inner and inner.strip(". ") and exists(inner, folder))
    ]
    for candidate in (*_unquoted(text, folder), *_samples(text), *_called_folders(text, folder)):
        if all(candidate.end <= other.start or other.end <= candidate.start for other in found):
            found.append(candidate)
    return tuple(sorted(found))


def _samples(text: str) -> Iterator[Found]:
    for match in _SAMPLE.finditer(text):
        yield Found(*match.span(), SAMPLE_PREFIX + (match[1] or match[2] or match[3]).lower())


def _called_folders(text: str, folder: Path) -> Iterator[Found]:
    """A plain word is a path only if it is called a folder, as in "the runs folder", and is one."""
    for match in _CALLED_FOLDER.finditer(text):
        group = match.lastindex or 0
        if exists(f"{match[group]}/", folder):
            yield Found(*match.span(group), absolute(match[group], folder))


def _unquoted(text: str, folder: Path) -> Iterator[Found]:
    """A path that exists may hold spaces and punctuation. Any other ends at the first of them."""
    starts = [match.start() for match in re.finditer(_START, text)]
    gaps = [match.start() for match in re.finditer(r"\s|$", text)]
    ends = sorted({*gaps, *(match.start() for match in _TRAILING.finditer(text))})
    taken = 0
    for start in starts:
        limit = [gap for gap in gaps if gap > start][:_MOST_WORDS][-1]
        words = [text[start:end] for end in ends if start < end <= limit and start >= taken]
        words = [word for word in words[: 3 * _MOST_WORDS] if len(word) > 1]
        real = [word for word in words if _looks_like_path(word, folder) and exists(word, folder) and word[-1] != "."]
        path = real[-1] if real else words[0] if words and not re.search(r"\s", words[0]) else ""
        tail = re.sub(f".*{_EAST_ASIAN}", "", path)
        if not real and tail not in ("", path) and exists(tail, folder) and _looks_like_path(tail, folder):
            continue  # The words before it are no part of its name.
        if path and _looks_like_path(path, folder) and not text[:start].endswith(("http:", "https:")):
            taken = start + len(path)
            yield Found(start, taken, absolute(path.replace("\\ ", " "), folder))
