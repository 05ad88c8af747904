"""Colours and colormaps, by the names that people give them."""

import colorsys
import re
from difflib import get_close_matches
from functools import cache

import numpy as np

from topopilot.kernels.arrays import Array

Color = tuple[float, float, float]

USUAL_COLORMAPS = (
    "viridis",
    "inferno",
    "plasma",
    "magma",
    "cividis",
    "kindlmann",
    "turbo",
    "coolwarm",
    "rdbu",
    "terrain",
    "gray",
)
"""The colormaps that are offered first."""
TABLE_SIZE = 256

# Listed here so that the parser can start without loading a catalogue.
_MATPLOTLIB = """
    viridis plasma inferno magma cividis turbo twilight twilight_shifted berlin managua vanimo coolwarm bwr seismic
    blues brbg bugn bupu gnbu greens greys grays orrd oranges prgn piyg pubu pubugn puor purd purples rdbu rdgy rdpu
    rdylbu rdylgn reds spectral ylgn ylgnbu ylorbr ylorrd cmrmap wistia afmhot autumn binary bone brg cool copper
    cubehelix flag gist_earth gist_gray gist_grey gist_heat gist_ncar gist_rainbow gist_stern gist_yarg gist_yerg
    gnuplot gnuplot2 gray grey hot hsv jet nipy_spectral ocean pink prism rainbow spring summer terrain winter
    accent dark2 paired pastel1 pastel2 set1 set2 set3 tab10 tab20 tab20b tab20c okabe_ito
"""
_SCIENTIFIC = """
    kindlmann extended_kindlmann blackbody mako rocket vlag icefire thermal haline algae turbid tarn
    acton bamako batlow bilbao broc buda bukavu cork davos devon glasgow hawaii imola lajolla lapaz lipari lisbon
    navia nuuk oleron oslo roma tofino tokyo turku vik
"""
# Many of these are everyday words or names of arrays, which mean a colormap only beside their family's name.
_FAMILIES = {
    "cmocean": """
        algae amp balance curl deep delta dense diff haline ice matter oxy phase rain solar speed tarn tempo thermal
        topo turbid
    """,
    "crameri": """
        acton bam bamako bamo batlow batlowk batloww berlin bilbao broc broco buda bukavu cork corko davos devon fes
        glasgow grayc hawaii imola lajolla lapaz lipari lisbon managua navia nuuk oleron oslo roma romao tofino tokyo
        turku vanimo vik viko
    """,
    "paraview": "fast",
}
_LAND_AND_SEA = ("topo", "oleron", "bukavu", "fes")
_NICKNAMES = {
    "cool to warm": "paraview:coolwarm",
    "cool warm": "paraview:coolwarm",
    "warm to cool": "paraview:coolwarm_r",
    "warm cool": "paraview:coolwarm_r",
    "warm to cold": "paraview:coolwarm_r",
    "warm cold": "paraview:coolwarm_r",
    "cold to warm": "paraview:coolwarm",
    "cold warm": "paraview:coolwarm",
    "black body": "paraview:blackbody",
    "black body radiation": "paraview:blackbody",
    "kindlmann extended": "extended_kindlmann",
    "blue white red": "bwr",
    "grayscale": "gray",
    "greyscale": "gray",
    "gray scale": "gray",
    "grey scale": "gray",
    "black and white": "gray",
}


def colormap_phrases() -> dict[str, str]:
    """Lower-case phrases that people say, and the canonical name of each."""
    return dict(_phrases())


@cache
def _phrases() -> dict[str, str]:
    names = {name: name for name in (_MATPLOTLIB + _SCIENTIFIC).split()}
    for family, members in _FAMILIES.items():
        names |= {f"{family} {member}": f"{family}:{member}" for member in members.split()}
    phrases: dict[str, str] = {}
    for phrase, name in (names | _NICKNAMES).items():
        spaced = phrase.replace("_", " ")
        phrases |= dict.fromkeys((phrase, spaced, spaced.replace(" ", "-")), name)
        phrases |= dict.fromkeys((f"{phrase}_r", f"reversed {spaced}", f"{spaced} reversed"), reversed_colormap(name))
    return phrases


def reversed_colormap(name: str) -> str:
    return name.removesuffix("_r") if name.endswith("_r") else f"{name}_r"


def canonical_colormap(name: str) -> str:
    """The one spelling of a colormap, from any phrase for it or any name in `cmap`'s catalogue."""
    said = " ".join(name.lower().split())
    if said in _phrases():
        return _phrases()[said]
    from cmap import Colormap

    spelled = re.sub("[ -]", "_", said)
    if (plain := spelled.removesuffix("_r").replace("_", "")) in color_names() or plain.startswith("#"):
        ramp = f"{plain}s" if f"{plain}s" in _phrases() else "greys"
        raise ValueError(
            f"{name} is one colour, not a colormap. Try {ramp}, or colour stops such as "
            f'[[0, "black"], [1, "{plain}"]]. Contours, arrows and regions take one colour as their color.'
        )
    known = {re.sub("[ -]", "_", key.lower()) for key in Colormap.catalog()}
    if spelled.removesuffix("_r") in known:
        return spelled
    near = get_close_matches(spelled, known | set(_phrases().values()), n=3, cutoff=0.7)
    advice = f"Did you mean {' or '.join(near)}?" if near else "Try viridis, kindlmann, inferno or coolwarm."
    raise ValueError(f"There is no colormap called {name!r}. {advice}")


@cache
def color_table(colormap: str) -> Array:
    """`TABLE_SIZE` RGB rows, from the low end of a colormap to its high end."""
    from cmap import Colormap

    name = canonical_colormap(colormap)
    if name.endswith("_r"):
        table = color_table(reversed_colormap(name))[::-1]
    elif name == "extended_kindlmann":
        table = _extended_kindlmann()
    else:
        # cmap logs a warning for a short name that two families share.
        table = Colormap(Colormap.catalog().resolve(name))(np.linspace(0, 1, TABLE_SIZE))[:, :3]
    table = np.array(table, np.float64, order="C")
    table.flags.writeable = False
    return table


@cache
def is_diverging(colormap: str) -> bool:
    """Whether its middle is a neutral colour or a coastline, which is read as zero."""
    from cmap import Colormap

    name = canonical_colormap(colormap).removesuffix("_r")
    if name == "extended_kindlmann":
        return False
    return name.split(":")[-1] in _LAND_AND_SEA or Colormap(Colormap.catalog().resolve(name)).category == "diverging"


def _extended_kindlmann() -> Array:
    """cmap lacks it, so it is built by Kindlmann's rule: round the hues, while perceived lightness rises evenly."""
    rows = []
    levels = np.linspace(0, 1, 101)
    for place in np.linspace(0, 1, TABLE_SIZE):
        hue = (300 - 480 * place) / 360 % 1
        shades = np.array([colorsys.hls_to_rgb(hue, level, 0.92) for level in levels])
        rows.append(colorsys.hls_to_rgb(hue, float(np.interp(place, lightness(shades), levels)), 0.92))
    return np.array(rows)


def scale_places(values: Array, low: float, high: float) -> Array:
    """Where values lie between `low` (0) and `high` (1). An empty range puts them in the middle."""
    gain, offset = scale_mapping(low, high)
    return np.asarray(np.asarray(values, np.float64) * gain + offset)


def scale_mapping(low: float, high: float) -> tuple[float, float]:
    """The gain and the offset that take `low` to 0 and `high` to 1."""
    half_range = float(high) / 2 - float(low) / 2
    if not np.finfo(np.float64).tiny < abs(half_range) < np.inf:
        return 0.0, 0.5
    return 0.5 / half_range, -0.5 * float(low) / half_range


def lightness(colors: Array) -> Array:
    """CIE L* of RGB rows, from 0 to 1."""
    linear = np.where(colors > 0.04045, ((colors + 0.055) / 1.055) ** 2.4, colors / 12.92)
    luminance = linear @ (0.2126, 0.7152, 0.0722)
    return np.where(luminance > 0.008856, 1.16 * np.cbrt(luminance) - 0.16, 9.033 * luminance)


def color_names() -> set[str]:
    """The CSS colours."""
    from PIL import ImageColor

    return set(ImageColor.colormap)


def rgb(color: str) -> Color:
    """A CSS name, with or without spaces, or `#rgb` or `#rrggbb`."""
    from PIL import ImageColor

    spelled = re.sub(r"[\s_-]", "", color.lower())
    if spelled not in ImageColor.colormap and not re.fullmatch("#([0-9a-f]{3}){1,2}", spelled):
        near = get_close_matches(spelled, color_names(), n=3, cutoff=0.7)
        advice = f"Did you mean {' or '.join(near)}?" if near else "Give a CSS name, or hex such as #1f77b4."
        raise ValueError(f"There is no colour called {color!r}. {advice}")
    red, green, blue = ImageColor.getrgb(spelled)[:3]
    return red / 255, green / 255, blue / 255


def distinct_colors(ids: Array) -> Array:
    """An RGB row for each integer, which depends on that integer alone.

    Hue steps by the golden angle, so that near ids are far apart; saturation and brightness step by other
    irrationals, which parts the ids that come back to a hue.
    """
    steps = np.asarray(ids, np.int64).reshape(-1, 1) % 2**31
    hue = (0.58 + steps * (3 - 5**0.5) / 2) % 1
    saturation = 0.68 - 0.34 * (steps * (2**0.5 - 1) % 1)
    brightness = 0.7 + 0.24 * ((0.4 + steps * (3**0.5 - 1)) % 1)
    sector = (np.array([5, 3, 1]) + 6 * hue) % 6
    return np.asarray(brightness * (1 - saturation * np.clip(np.minimum(sector, 4 - sector), 0, 1)))
