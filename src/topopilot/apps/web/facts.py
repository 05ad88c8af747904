"""What the page says about a point or a pair that was clicked."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from topopilot.data.colors import Color

if TYPE_CHECKING:
    from topopilot.render.picking import Picked


def hex_color(color: Color) -> str:
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in color)


def card(picked: "Picked", axis_titles: Sequence[str]) -> dict[str, Any]:
    """A row for each fact. One that is yes or no is named only where it holds."""
    facts = dict(picked.facts)
    title = str(facts.pop("kind", picked.label.partition(" (")[0] or "point"))
    names = dict(zip("xyz", axis_titles, strict=True))
    rows = [
        (names.get(name, name.replace("_", " ")), _text(value)) for name, value in facts.items() if value is not False
    ]
    return {"title": title, "color": hex_color(picked.color), "rows": rows}


def _text(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(_text, value))
    if isinstance(value, float):
        return "none" if math.isnan(value) else f"{value:.7g}"
    return "yes" if value is True else str(value)
