"""The matplotlib settings that a page is drawn under, whatever the user's own are."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import matplotlib

from topopilot.render.plot.text import usual_fonts
from topopilot.render.theme import Theme

# In ems, which are the size of an axis label.
TINY, SMALL, LARGE, HAIRLINE = 0.75, 0.875, 1.1, 0.07

_NOT_OF_THE_LOOK = ("backend", "interactive")


def page_style(theme: Theme, em: float) -> AbstractContextManager[None]:
    """matplotlib makes ticks as late as it can, so this must be in force for drawing too."""
    current: Any = dict(dict.items(matplotlib.rcParams))
    changes: Any = {name: value for name, value in _settings(theme, em).items() if current[name] != value}
    return matplotlib.rc_context(changes)


@cache
def _settings(theme: Theme, em: float) -> dict[str, Any]:
    fonts, defaults = usual_fonts(), matplotlib.rcParamsDefault
    settings: dict[str, Any] = {name: defaults[name] for name in defaults if name not in _NOT_OF_THE_LOOK}
    for tick in ("xtick", "ytick"):
        settings |= {f"{tick}.color": theme.frame, f"{tick}.labelcolor": theme.text, f"{tick}.labelsize": SMALL * em}
        settings |= {f"{tick}.major.size": 0.33 * em, f"{tick}.major.pad": 0.28 * em, f"{tick}.minor.size": 0.2 * em}
        settings |= {f"{tick}.major.width": HAIRLINE * em, f"{tick}.minor.width": 0.7 * HAIRLINE * em}
    return settings | {
        "font.family": list(fonts),
        "font.size": em,
        "mathtext.fontset": "custom",
        "mathtext.rm": fonts[0],
        "mathtext.sf": fonts[0],
        "mathtext.it": f"{fonts[0]}:italic",
        "mathtext.bf": f"{fonts[0]}:bold",
        "mathtext.bfit": f"{fonts[0]}:italic:bold",
        "mathtext.cal": "cmsy10",
        "mathtext.fallback": "stixsans",
        "text.color": theme.text,
        "text.hinting": "no_hinting",
        "axes.labelcolor": theme.text,
        "axes.labelpad": 0.35 * em,
        "axes.edgecolor": theme.frame,
        "axes.facecolor": "none",
        "axes.linewidth": HAIRLINE * em,
        "axes.titlesize": em,
        "axes.titlepad": 0.6 * em,
        "axes.titley": 1.0,
        "image.composite_image": False,
        "agg.path.chunksize": 20_000,
        # Text stays text that can be searched and edited. Journals refuse the Type 3 fonts of the default.
        "pdf.fonttype": 42,
        "svg.fonttype": "none",
        "svg.hashsalt": "topopilot",
    }
