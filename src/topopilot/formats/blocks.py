"""What the formats that store n-dimensional arrays share: turning each array into a field's rows on a grid."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product
from typing import ClassVar

import numpy as np

from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain
from topopilot.data.times import Times
from topopilot.data.units import factor
from topopilot.errors import BadParameter
from topopilot.formats.array_block import Block, Index
from topopilot.formats.axes import (
    SPACE,
    Axis,
    Role,
    as_read,
    assign_roles,
    parse_picks,
    roles_on_mesh,
    spans_a_plane,
    time_as_space,
)
from topopilot.formats.grids import grid_of, respaced
from topopilot.formats.members import member_labels
from topopilot.formats.reader import Answers, ArrayInfo, Header, Loaded, Malformed, Reader
from topopilot.formats.values import (
    LARGEST_EXACT_INTEGER,
    field_dtype,
    field_values,
    order_agrees,
    order_companions,
    rank_of_large_integers,
)
from topopilot.kernels.arrays import Array

__all__ = ["Block", "BlockReader", "Index"]

BARE_ARRAY_ASKS = ("axes", "spacing", "origin")
"""What the user may say of an array that comes with no geometry."""

IMAGE_ASKS = ("axes", "spacing")
"""The size that an image gives its pixels is often only its writer's default."""

NO_FIELD = "it holds no array of real numbers with two or three axes in space"

_WIDEST_READ = {2: 2064, 3: 160}
# NEMO's files of T, U and V points each have their own name for the same levels.
_SAME_LEVELS = ("deptht", "depthu", "depthv")


@dataclass(frozen=True, eq=False)
class _BlockOnGrid:
    block: Block
    roles: tuple[Role, ...]
    info: ArrayInfo
    grid: Domain
    kept: Mapping[str, Array]
    """The positions along an axis that are read, in order, where that isn't all of them as they are stored."""


class BlockReader(Reader):
    """A reader of a format that stores plain n-dimensional arrays. A subclass only lists them, in `blocks`.

    This class works out their grids, times and components, and asks about any axis whose role is open.
    """

    asks: ClassVar[tuple[str, ...]] = ("axes",)

    @abstractmethod
    def blocks(self) -> Iterable[Block]:
        """Yield a `Block` for each array in the file at `self.path`. It is called once, when the file is opened."""

    @cached_property
    def _placed(self) -> dict[str, _BlockOnGrid]:
        blocks = [block for block in self.blocks() if block.dtype.kind in "biuf"]
        named = dict.fromkeys(axis.name for block in blocks for axis in block.axes if axis.name)
        answer = _in_own_names(self.answers.axes, named)
        if strange := [name for name in parse_picks(answer or "") if name not in named]:
            raise BadParameter("axes", f"{self.path.name} has no axis {strange[0]!r}. It has: {', '.join(named)}.")
        placed: dict[str, _BlockOnGrid] = {}
        grids: dict[object, tuple[Domain, dict[str, Array]]] = {}
        moving: dict[object, bool] = {}
        times_along = cache(_times_along)
        has_field = any(block.mesh or sum(a.size > 1 and a.role != "t" for a in block.axes) > 1 for block in blocks)
        for block in blocks:
            if any(axis.size < 1 for axis in block.axes):
                continue
            if block.mesh:
                roles, doubt = roles_on_mesh(block.name, block.axes, answer)
                doubt = block.mesh.doubt or doubt
            else:
                roles, doubt = assign_roles(block.name, block.axes, answer, block.layouts)
            if not (block.mesh or spans_a_plane(block.axes, roles)) and not has_field:
                roles, doubt = time_as_space(block.name, block.axes) or (roles, doubt)
            if not (block.mesh or spans_a_plane(block.axes, roles)):
                continue
            block = block if doubt or "origin" not in self.asks else _with_given_origin(block, roles, self.answers)
            members = member_labels(block.axes[roles.index("m")]) if "m" in roles else ()
            roles = tuple(map(as_read, roles))
            by_role = {role: axis for role, axis in zip(roles, block.axes, strict=True) if isinstance(role, str)}
            space = [(a.name, a.size, id(a.ticks)) if (a := by_role.get(role)) else None for role in SPACE]
            picked = [_picks(block, roles, 0).get(name) for one in block.positions.values() for name in one.along]
            placing = (*block.positions.values(), *picked, *block.flat_axes.values(), block.periodic_axes)
            mapping = block.projection and repr(block.projection.mapping)
            key = (*space, block.origin.tobytes(), block.steps.tobytes(), *placing, mapping, block.mesh, doubt is None)
            if key not in grids:
                grids[key] = (block.mesh.grid, {}) if block.mesh else _grid_at(block, roles, 0)
                moving[key] = _moves(block, roles)
                if self.answers.spacing and not (doubt or block.doubt):
                    grids[key] = respaced(grids[key][0], self.answers.spacing, self.answers.spacing_unit), grids[key][1]
            components, steps = (
                by_role["c"].size if "c" in by_role else 1,
                by_role["t"].size if "t" in by_role else None,
            )
            info = ArrayInfo(
                block.name,
                components,
                block.dtype.name,
                block.units,
                steps,
                block.order,
                block.frame_known,
                block.note,
                None if members else times_along(by_role["t"]) if "t" in by_role else block.time,
                block.direction,
                block.rows_turned,
                members,
            )
            info = replace(info, moves=moving[key])
            placed[block.name] = _BlockOnGrid(
                block,
                roles,
                replace(info, doubt=block.doubt or doubt, level_axis=by_role["z"].name if "z" in by_role else ""),
                *grids[key],
            )
        if not placed:
            held = ", ".join(
                f"{b.name} ({' × '.join(f'{a.name} {a.size}'.strip() for a in b.axes)})" for b in blocks[:8]
            )
            raise Malformed(NO_FIELD + (f": {held}" if held else ""))
        return placed

    def header(self) -> Header:
        withheld = order_companions(one.info for one in self._placed.values())
        offered = [one for name, one in self._placed.items() if name not in withheld]
        others = {one.info.name: one.grid for one in offered if one.grid is not offered[0].grid}
        return Header(offered[0].grid, tuple(one.info for one in offered), others)

    def read(self, names: Sequence[str], step: int = 0) -> Loaded:
        first, order = self._placed[names[0]], None
        grid, kept = _grid_at(first.block, first.roles, step) if first.info.moves and step else (first.grid, first.kept)
        stored = [_rows(replace(self._placed[name], kept=kept), step) for name in names]
        arrays = [field_values(rows, share=first.block.mesh is None) for rows in stored]
        if mesh := first.block.mesh:
            return Loaded(first.grid, list(map(mesh.at_points, arrays)), remarks=mesh.remarks)
        if len(names) == stored[0].ndim == 1:
            beside = self._placed.get(f"{names[0]}_Order")
            if beside and (beside.grid, beside.roles) == (first.grid, first.roles):
                order = _rows(beside, step) if order_companions([first.info, beside.info]) else None
            if order is None or not order_agrees(order, arrays[0]):
                order = rank_of_large_integers(stored[0], arrays[0])
        is_wide = len(names) == stored[0].ndim == 1 and stored[0].dtype.name.endswith("int64")
        return Loaded(grid, arrays, order, integers=stored[0] if is_wide else None)

    def read_part(self, name: str, component: int, step: int, indices: Sequence[Array]) -> Array:
        placed = self._placed[name]
        if order_companions(one.info for one in self._placed.values()) & {f"{name}_Order"}:
            raise Malformed(f"{name!r} has a vertex order beside it, which can't be read in parts")
        stored = [placed.kept[r][own] if r in placed.kept else own for r, own in zip(SPACE, indices, strict=True)]
        left = [role for role in placed.roles if role in SPACE]
        values = None
        for runs in product(*(_runs(along, _WIDEST_READ[placed.grid.dimension]) for along in stored)):
            wanted = {role: along[run] for role, along, run in zip(SPACE, stored, runs, strict=True)}
            picks: dict[Role, int | slice] = {role: slice(at[0], at[-1] + 1) for role, at in wanted.items()}
            picks |= {"t": step, "c": component}
            part = np.asarray(placed.block.fetch(tuple(r if isinstance(r, int) else picks[r] for r in placed.roles)))
            for axis, at in enumerate(wanted[str(role)] for role in left):
                part = part.take(at - at[0], axis) if len(at) != part.shape[axis] else part
            part = part.transpose([left.index(role) for role in "zyx" if role in left])
            if part.dtype.kind in "iu" and max(-int(part.min()), int(part.max())) > LARGEST_EXACT_INTEGER:
                raise Malformed(f"{name!r} holds integers beyond 2^53, which can't be read in parts")
            if values is None:
                values = np.empty([len(along) for along in stored[::-1]], field_dtype(part.dtype))
            values = values.astype(np.result_type(values, field_dtype(part.dtype)), copy=False)
            values[np.ix_(*runs[::-1])] = part.reshape([len(run) for run in runs[::-1]])
        assert values is not None
        return field_values(values.ravel())


def _in_own_names(answer: str | None, named: Collection[str]) -> str | None:
    """The answer to `axes`, with a pick among NEMO's levels under each name that this file has for them."""
    picks = parse_picks(answer or "")
    said, own = ([name for name in _SAME_LEVELS if name in names] for names in (picks, named))
    if not (said and own):
        return answer
    picks = dict.fromkeys(own, picks[said[0]]) | {name: role for name, role in picks.items() if name not in said}
    return ",".join(map("{}={}".format, picks, picks.values()))


def _picks(block: Block, roles: Sequence[Role], step: int) -> dict[str, int]:
    """The one position that is read along each axis that is neither in space nor of components."""
    pairs = zip(block.axes, (step if role == "t" else role for role in roles), strict=True)
    return {axis.name: place for axis, place in pairs if isinstance(place, int)}


def _grid_at(block: Block, roles: Sequence[Role], step: int) -> tuple[Grid, dict[str, Array]]:
    """As `grid_of`, with the positions of this step, and of the tile or the level that is picked."""
    picks, pairs = _picks(block, roles, step), list(zip(roles, block.axes, strict=True))
    by_role = {role: axis for role, axis in pairs if isinstance(role, str)}
    along = block.positions["x"].along if "x" in block.positions else ()
    # Where each tile has its own longitudes, as on a cubed sphere, those along the axes only stand in for them.
    if any(isinstance(role, int) and axis.size > 1 and axis.role != "t" and axis.name in along for role, axis in pairs):
        by_role = {role: replace(axis, ticks=None) if axis.degrees else axis for role, axis in by_role.items()}
    return grid_of(replace(block, positions={role: one.at(picks) for role, one in block.positions.items()}), by_role)


def _moves(block: Block, roles: Sequence[Role]) -> bool:
    """WRF repeats its coordinates at every step whether they change or not, so a few steps are compared."""
    if "t" not in roles:
        return False
    time = block.axes[roles.index("t")]
    for table in (one for one in block.positions.values() if time.name in one.along):
        steps = sorted({0, min(1, time.size - 1), time.size // 2, time.size - 1})
        first, *later = (table.at(_picks(block, roles, step)).whole() for step in steps)
        # Coordinates that were written only once are missing at the other steps.
        if any(np.isfinite(own).any() and not np.array_equal(first, own, equal_nan=True) for own in later):
            return True
    return False


def _with_given_origin(block: Block, roles: Sequence[Role], answers: Answers) -> Block:
    """The user's origin has a number for x, y and z, or for each of those that the array has."""
    spanned = sorted(SPACE.index(role) for role in roles if isinstance(role, str) and role in SPACE)
    ticks = (axis.ticks for axis, role in zip(block.axes, roles, strict=True) if role in SPACE)
    if block.mesh or block.positions or any(own is not None for own in ticks):
        for name in (name for name in ("spacing", "origin") if getattr(answers, name)):
            raise BadParameter(name, f"{block.name} has coordinates of its own, so it takes no {name}.")
    if (given := answers.origin) is None:
        return block
    if len(given) not in (1, len(spanned), 3):
        raise BadParameter("origin", f"origin needs {len(spanned)} numbers, in x, y, z order, and has {len(given)}.")
    origin = np.zeros(3)
    origin[range(3) if len(given) == 3 else spanned] = given
    return replace(block, origin=origin)


def _times_along(axis: Axis) -> Times | None:
    """Levels or members that the user steps through are no times, but a forecast's leads are."""
    if axis.ticks is None or (axis.role != "t" and not (axis.units and factor(axis.units, "s"))):
        return None
    return Times.of(axis.ticks, axis.units, axis.calendar)


def _runs(stored: Array, width: int) -> list[Array]:
    """Places in `stored`, in groups that each ascend through less than `width` of the file's axis."""
    ascending = np.argsort(stored)
    return np.split(ascending, np.flatnonzero(np.diff((stored[ascending] - stored.min()) // width)) + 1)


def _rows(placed: _BlockOnGrid, step: int) -> Array:
    index = tuple(role if isinstance(role, int) else step if role == "t" else slice(None) for role in placed.roles)
    left = [role for role in placed.roles if isinstance(role, str) and role != "t"]
    part = np.asarray(placed.block.fetch(index))
    for role, kept in placed.kept.items():
        part = part.take(kept, axis=left.index(role))
    part = part.transpose([left.index(role) for role in "zyxc" if role in left])
    # What is fetched may be a view of the file, or of the caller's own array.
    rows = np.array(part, part.dtype.newbyteorder("="), order="C", copy=None if placed.block.fresh else True)
    return rows.reshape(-1, placed.info.components) if placed.info.components > 1 else rows.reshape(-1)
