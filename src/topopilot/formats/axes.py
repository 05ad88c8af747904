"""Which of an array's axes are x, y, z, time and components, and the question to ask where that is open."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice, permutations, product

import numpy as np

from topopilot.errors import BadParameter
from topopilot.kernels.arrays import Array

SPACE = ("x", "y", "z")
COMPONENT_COUNTS = (2, 3, 4, 6, 9)
# Three nameless axes make a volume, unless one end is as short as a vector and the others are this long.
LONG_AXIS = 8
MOST_CHOICES = 8
MOST_AXES = 6
AXES_PATTERN = r"[xyztcm](,[xyztcm])+|[^,=]+=([xyztcm]|[0-9]{1,9})(,[^,=]+=([xyztcm]|[0-9]{1,9}))*"

Role = str | int
"""A letter of "xyztcm", or the one position along the axis that is read."""


@dataclass(frozen=True, eq=False)
class Axis:
    """One dimension of a stored array.

    `role` is "x", "y" or "z" for space, "t" for time, "m" for the members of an ensemble, or "c" for the components
    of a vector or tensor. Leave it empty where the file doesn't say. `ticks` holds the (size,) coordinates along it, in
    `units`, and is None where the samples are only counted.
    """

    name: str
    size: int
    role: str = ""
    ticks: Array | None = None
    units: str = ""
    degrees: bool = False
    """It is a longitude or a latitude."""

    down: bool = False
    """Its coordinate grows downward."""

    calendar: str = ""
    """Of a time axis, whose `ticks` and `units` are whatever `Times.of` takes."""

    def __post_init__(self) -> None:
        if self.ticks is not None:
            object.__setattr__(self, "ticks", np.asanyarray(self.ticks))


def assign_roles(
    name: str, axes: Sequence[Axis], answer: str | None, layouts: Sequence[str] = ()
) -> tuple[tuple[Role, ...], BadParameter | None]:
    """Decide what each axis of the array `name` is, from the file's own roles and the user's `answer`.

    Returns a role for each axis, and the question to ask if those are only provisional. `layouts` are the format's own
    candidates, such as "t,y,x".
    """
    long = [index for index, axis in enumerate(axes) if axis.size > 1]
    if answer and "=" not in answer:
        if roles := _by_position(axes, answer):
            return roles, None
        problem = f"{answer} doesn't fit {name}, which is {_listed(axes)}. Give one letter for each axis, two in space."
        return assign_roles(name, axes, None, layouts)[0], BadParameter("axes", problem)
    said = parse_picks(answer or "")
    for axis in axes:
        if isinstance(pick := said.get(axis.name), int) and pick >= axis.size:
            problem = f"{axis.name} has no position {pick}: they count from 0 to {axis.size - 1}."
            return assign_roles(name, axes, None, layouts)[0], BadParameter("axes", problem)
    if not any(axis.name or axis.role for axis in axes):
        layouts = usual_layouts([axes[index].size for index in long])
    if layouts and not any(axis.name in said for axis in axes):
        sizes = " × ".join(str(axes[index].size) for index in long)
        question = (
            f"The array {name!r} is {sizes}, and nothing says what those axes are. Which is it? "
            "(t is time, m the members of an ensemble, and c the components of a vector or a tensor.)"
        )
        return _by_position(axes, layouts[0]), BadParameter("axes", question, tuple(layouts)) if layouts[1:] else None
    return _by_name(name, axes, said)


def roles_on_mesh(name: str, axes: Sequence[Axis], answer: str | None) -> tuple[tuple[Role, ...], BadParameter | None]:
    """As `assign_roles`, where the axis with the role "x" lists the points of a mesh. No other can be in space."""
    place = [axis.role for axis in axes].index("x")
    others = [
        replace(axis, role="" if axis.role in SPACE else axis.role) for axis in (*axes[:place], *axes[place + 1 :])
    ]
    space = [Axis(role, 2, role) for role in ("z", "y", "x")]
    said = {label: role for label, role in parse_picks(answer or "").items() if role not in SPACE}
    roles, doubt = assign_roles(name, [*others, *space], ",".join(map("{}={}".format, said, said.values())))
    if doubt and doubt.choices:
        labels = [label for label in parse_picks(doubt.choices[0]) if label not in said]
        question = (
            f"The array {name!r} is {_listed(axes)}, on a mesh, which is read one level at a time. What should I do "
            f"with {' and '.join(labels)}? (A number takes that position, from 0.)"
        )
        levels = [axis for axis in axes if axis.role == "z"]
        ways = (way for way in doubt.choices if not any(f"{level.name}=c" in way for level in levels))
        choices = sorted(ways, key=lambda way: -way.count("=0"))
        roles = tuple(
            0 if role == "c" and axis.role != "c" else role for role, axis in zip(roles, [*others, *space], strict=True)
        )
        # The surface is the first level in some models, and the last in others.
        for level in (axis for axis in levels if f"{axis.name}=0" in choices[0]):
            choices.insert(1, choices[0].replace(f"{level.name}=0", f"{level.name}={level.size - 1}"))
        doubt = BadParameter("axes", question, tuple(choices))
    return (*roles[:place], "x", *roles[place:-3]), doubt


def time_as_space(name: str, axes: Sequence[Axis]) -> tuple[tuple[Role, ...], BadParameter] | None:
    """For values along a line over time, provisional roles and the offer of a diagram of place against time."""
    long = {axis.role: axis for axis in axes if axis.size > 1}
    line = next((role for role in SPACE if role in long), None)
    if sum(axis.size > 1 for axis in axes) != 2 or not line or "t" not in long:
        return None
    if (ticks := long[line].ticks) is not None and len(np.unique(ticks)) < len(ticks):
        return None
    other = "y" if line == "x" else "x"
    roles = tuple(other if axis is long["t"] else line if axis is long[line] else 0 for axis in axes)
    question = (
        f"The array {name!r} is {_listed(axes)}, and a field needs two or three axes in space. Should I take "
        f"{long['t'].name} for {other}, as in a diagram of place against time?"
    )
    return roles, BadParameter("axes", question, (f"{long['t'].name}={other}",))


def as_read(role: Role) -> Role:
    """Members are read one at a time, as time steps are, so an array can have only one of the two."""
    return "t" if role == "m" else role


def parse_picks(answer: str) -> dict[str, Role]:
    """Read an answer such as "lead=t,member=0" as a role for each named axis."""
    pairs = re.findall(r"([^,=]+)=(\w+)", answer)
    return {name: int(role) if role.isdecimal() else role for name, role in pairs}


def match_lines(
    shape: Sequence[int], sides: Mapping[str, int], hints: Mapping[str, int], answer: str | None, x_is_last: bool
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Which of an array's nameless axes each line of coordinates belongs to, and the layouts if that is open.

    By role, `sides` are the lines' lengths, and `hints` the axes that they are stored along. The result has a role or
    "" for each axis, and is empty unless two lines fit. With `x_is_last`, NumPy's own order needs no question.
    """
    axes = [Axis("", size) for size in shape]
    if len(sides) >= 2 and (said := _by_position(axes, answer or "")):
        return tuple(str(r) if sides.get(str(r)) == size else "" for r, size in zip(said, shape, strict=True)), ()
    usual = [role for role in "tzyx" if role in sides]
    sets = (some for count in range(len(usual), 1, -1) for some in [*combinations(usual, count)][::-1])
    for roles in sets if len(shape) <= MOST_AXES else ():
        lengths = [sides[role] for role in roles]
        fitting = [at for at in permutations(range(len(shape)), len(roles)) if [shape[n] for n in at] == lengths]
        fitting = [at for at in fitting if dict(zip(roles, at, strict=True)) == hints] or fitting
        fitting = [at for at in fitting if x_is_last and list(at) == sorted(at)][-1:] or fitting[::-1]
        ways = [tuple(roles[at.index(place)] if place in at else "" for place in range(len(shape))) for at in fitting]
        if ways:
            layouts = [layout for way in ways for layout in _completed(way, axes)]
            return ways[0], tuple(layouts[:MOST_CHOICES]) if ways[1:] else ()
    return (), ()


def _completed(roles: Sequence[str], axes: Sequence[Axis]) -> list[str]:
    """The layouts that give a letter to each of the other axes too."""
    options = [
        [role] if role else _options(axis, roles) for role, axis in zip(roles, axes, strict=True) if axis.size > 1
    ]
    return [",".join(map(str, way)) for way in product(*options) if 0 not in way and len(set(way)) == len(way)]


def _by_position(axes: Sequence[Axis], layout: str) -> tuple[Role, ...]:
    """Empty unless it fits. Axes of length 1 may be left out of it."""
    letters = layout.split(",")
    meant = [index for index, axis in enumerate(axes) if axis.size > 1 or len(letters) == len(axes)]
    if len(meant) != len(letters) or len(set(map(as_read, letters))) < len(letters):
        return ()
    given = dict(zip(meant, letters, strict=True))
    roles = tuple(given.get(index, 0) for index in range(len(axes)))
    return roles if spans_a_plane(axes, roles) else ()


def spans_a_plane(axes: Sequence[Axis], roles: Sequence[Role]) -> bool:
    """Whether at least two axes with more than one sample are in space, as a field needs."""
    return sum(role in SPACE and axis.size > 1 for axis, role in zip(axes, roles, strict=False)) >= 2


def usual_layouts(sizes: list[int]) -> list[str]:
    """NumPy's own order has x last."""
    last, first = (sizes[end] in COMPONENT_COUNTS if sizes else False for end in (-1, 0))
    if len(sizes) == 2:
        return ["y,x"]
    if len(sizes) == 3:
        last &= sizes[-1] <= 4 and min(sizes[:-1]) >= LONG_AXIS
        first &= sizes[0] <= 3 and min(sizes[1:]) >= LONG_AXIS
        return ["y,x,c"] * last + ["c,y,x"] * first + ["z,y,x"] + ["t,y,x"] * (last or first)
    if len(sizes) == 4:
        return ["z,y,x,c", "t,y,x,c"] * last + ["t,z,y,x"] + ["c,z,y,x"] * first + ["x,y,z,t"]
    return ["t,z,y,x,c", "t,c,z,y,x"] if len(sizes) == 5 else []


def _by_name(name: str, axes: Sequence[Axis], said: dict[str, Role]) -> tuple[tuple[Role, ...], BadParameter | None]:
    claimed = [axis.role for axis in axes if axis.size > 1 and axis.name not in said] + list(said.values())
    claims = list(map(as_read, claimed))
    roles: list[Role] = []
    for axis in axes:
        if axis.size == 1:
            roles.append("t" if axis.role == "t" and "t" not in [*claims, *roles] else 0)
        else:
            roles.append(said.get(axis.name, axis.role if claims.count(as_read(axis.role)) == 1 else ""))
    unknown = [index for index, role in enumerate(roles) if role == ""]
    # The conventions put y and x last, under whatever names.
    if len(unknown) >= 2 and not {"x", "y"} & {*roles} and not any(axes[index].role for index in unknown[-2:]):
        roles[unknown.pop()], roles[unknown.pop()] = "x", "y"
    if twice := [role for role in roles if isinstance(role, str) and role and roles.count(role) > 1]:
        return assign_roles(name, axes, None)[0], BadParameter("axes", f"Two axes of {name} can't both be {twice[0]}.")
    if {"t", "m"} <= {*roles}:
        problem = f"{name} can't be an ensemble and a time series at once. Give one of the two axes a position."
        return assign_roles(name, axes, None)[0], BadParameter("axes", problem)
    if not unknown or len(unknown) > MOST_AXES:
        return tuple(role or 0 for role in roles), None
    if not {"x", "y"} & {*roles} or len(unknown) + sum(role in SPACE for role in roles) < 2:
        return (0,) * len(axes), None
    options = [_options(axes[index], roles) for index in unknown]
    distinct = (way for way in product(*options) if len({*map(as_read, way)} - {0}) == len(way) - way.count(0))
    ways = list(islice(distinct, MOST_CHOICES))
    labels = [axes[index].name for index in unknown]
    for index, role in zip(unknown, ways[0], strict=True):
        roles[index] = role
    earlier = [f"{label}={role}" for label, role in said.items()]
    choices = tuple(",".join([*earlier, *map("{}={}".format, labels, way)]) for way in ways)
    question = (
        f"The array {name!r} is {_listed(axes)}. What should I do with {' and '.join(labels)}? "
        "(t makes it time, m the members of an ensemble, x, y or z an axis in space, c components, and a number takes "
        "that position, from 0.)"
    )
    return tuple(roles), BadParameter("axes", question, choices)


def _options(axis: Axis, taken: Sequence[Role]) -> list[Role]:
    letters = [axis.role] if axis.role else ["x", "y", "t", "z", *("c" if axis.size in COMPONENT_COUNTS else "")]
    return [*(letter for letter in letters if as_read(letter) not in map(as_read, taken)), 0]


def _listed(axes: Sequence[Axis]) -> str:
    return " × ".join(f"{axis.name} {axis.size}".strip() for axis in axes if axis.size > 1)
