"""From the axes that a file's components are measured along to the grid's own coordinates."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from topopilot.data.compass import map_axes, pole_of
from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain
from topopilot.errors import BadParameter, Impossible
from topopilot.formats.reader import ALONG_COORDINATES, ArrayInfo
from topopilot.kernels.arrays import Array

# In radians. Single-precision longitudes and latitudes leave a fine grid's directions about this uncertain.
_NEGLIGIBLE_TURN = 0.005
_PLACES_TRIED = 17
_AXIS_OF = {"x": 0, "east": 0, "west": 0, "y": 1, "north": 1, "south": 1, "up": 2, "down": 2, "z": 2}
_FRAME_NAMES = {"grid": "the rows and columns", "fsl": "FSL's axes", "itk": "ITK's axes (LPS)"}


@dataclass(frozen=True, eq=False)
class ComponentRotation:
    """A stored row, times `matrices`, is along the coordinates. On a map there is one for each point of a layer."""

    matrices: Array | None = None
    remarks: tuple[str, ...] = ()
    around_pole: tuple[int, ...] = ()
    """A layer's point at a pole, then its neighbours. Files disagree on what east is there, so it gets their mean."""

    def vectors(self, values: Array) -> Array:
        return self._turned(values, "lpi,pij->lpj")

    def tensors(self, values: Array) -> Array:
        return self._turned(values, "lpik,pij,pkm->lpjm")

    def _turned(self, values: Array, subscripts: str) -> Array:
        if self.matrices is None:
            return values
        layers = values.reshape(-1, len(self.matrices), *values.shape[1:])
        turned = np.einsum(subscripts, layers, *[self.matrices.astype(values.dtype)] * (values.ndim - 1))
        if self.around_pole:
            pole, *ring = self.around_pole
            turned[:, pole] = np.where(np.isnan(layers[:, pole]), np.nan, turned[:, ring].mean(axis=1))
        return np.ascontiguousarray(turned.reshape(values.shape))


@dataclass(frozen=True, eq=False)
class Components:
    """The arrays that make up a field. A `width` is a vector's length, or a tensor's side."""

    infos: tuple[ArrayInfo, ...]
    grid: Domain
    file_name: str
    in_separate_files: bool
    is_tensor: bool

    def check(self, width: int, frame: str | None, vertical: str | None) -> None:
        """Asks what the file leaves open, where the answer matters."""
        grid, said = self.grid, self._directions(width)
        if not isinstance(grid, Grid) or self._are_as_loaded:
            return
        if frame == "compass" and not (grid.geographic or grid.projection):
            raise BadParameter(
                "frame", f"{self.file_name} is not a map, so it has no east and north.", ("world", "grid")
            )
        if not frame and not self._stated_frame(width) and (question := self._frame_question(grid)):
            raise BadParameter("frame", *question)
        if grid.downward and self._axes(width)[:, 2].any() and not (vertical or said.get(2)):
            raise BadParameter(
                "vertical",
                f"In {self.file_name}, {grid.axis_titles[2]} grows downward, and nothing says which way the vertical "
                "component points. Is it positive up, or down?",
                ("up", "down"),
            )

    def turning(self, width: int, frame: str | None, vertical: str | None) -> ComponentRotation:
        grid, said, axes = self.grid, self._directions(width), self._axes(width)
        if not isinstance(grid, Grid) or (self._are_as_loaded and not (frame or vertical)):
            return ComponentRotation()
        frame = frame or self._stated_frame(width)
        signs, remarks = np.ones(3), list[str]()
        for axis in (axis for axis, direction in said.items() if direction in ("west", "south")):
            signs[axis], remarks = -1, [*remarks, f"the {said[axis]}ward component was turned round"]
        if axes[:, 2].any() and (pointing := vertical or said.get(2)) == ("up" if grid.downward else "down"):
            signs[2], remarks = -1, [*remarks, f"the {pointing}ward component was turned over, to be along z"]
        matrices, around_pole = (axes * signs @ axes.T)[None], tuple[int, ...]()
        if _has_own_north(grid):
            if frame == ("compass" if grid.projection else "grid") and _is_turned(grid):
                in_space, around_pole = _map_turns(grid)
                matrices = matrices @ axes @ in_space @ axes.T
                ends = ["east and north", "the map's x and y"][:: 1 if grid.projection else -1]
                remarks.append("the components were turned from {} to {}".format(*ends))
        elif frame in _FRAME_NAMES and not np.allclose(stored := self._stored_axes(grid, width, frame), axes):
            matrices = matrices @ stored @ axes.T
            remarks.append(f"the components were turned from {_FRAME_NAMES[frame]} to the coordinates' axes")
        return ComponentRotation(matrices, tuple(remarks), around_pole) if remarks else ComponentRotation()

    @property
    def _are_as_loaded(self) -> bool:
        return all(info.direction == ALONG_COORDINATES for info in self.infos)

    def _axes(self, width: int) -> Array:
        """The rows that a field's components are along."""
        return np.eye(3) if width == 3 else self.grid.frame[:2]

    def _directions(self, width: int) -> dict[int, str]:
        """What the file says of the components along x, y and z. One array's name says nothing of each of its parts."""
        if self.is_tensor or len(self.infos) != width:
            return {}
        along = np.abs(self._axes(width)).argmax(axis=1).tolist()
        pairs = zip(along, self.infos, strict=True)
        return {
            axis: one.direction for axis, one in pairs if one.components == 1 and _AXIS_OF.get(one.direction) == axis
        }

    def _stated_frame(self, width: int) -> str | None:
        """A component along x is one along a map's own x, and on any other grid needs no turning."""
        said = [direction for axis, direction in self._directions(width).items() if axis < 2]
        frames = {"grid" if direction in ("x", "y") else "compass" for direction in said}
        if not _has_own_north(self.grid):
            return "world" if frames else None
        if len(frames) > 1 and _is_turned(self.grid):
            raise Impossible(f"In {self.file_name}, one component is along the map's axes, and one along the compass.")
        return min(frames, default=None)

    def _frame_question(self, grid: Grid) -> tuple[str, tuple[str, ...]] | None:
        name = self.file_name
        if _has_own_north(grid):
            text = (
                f"The rows of {name} don't run east, and it doesn't say what its components are measured along. Are "
                "they along the map's own x and y (grid), or eastward and northward (compass)?"
            )
            return (text, ("grid", "compass")) if _is_turned(grid) else None
        if not all(info.frame_known for info in self.infos):
            return (
                f"{name} doesn't say which axes its components are measured along. Is it the world's (as MRtrix "
                "writes them), the grid's (as DIPY does), FSL's, or ITK's LPS (as in the warps of ANTs)?",
                ("world", "grid", "fsl", "itk"),
            )
        if any(info.rows_turned for info in self.infos):
            return (
                f"The first row of {name} is taken for the top, so y runs against the rows. Does a positive y "
                "component point up the picture (world), or on to the next row, as in an array (grid)?",
                ("world", "grid"),
            )
        if self.in_separate_files and not grid.geographic and not np.allclose(grid.basis, np.eye(3), atol=1e-6):
            return (
                f"The voxels of {name} are flipped or turned, and each component is a file of its own. Are they "
                "measured along the world's axes, or the grid's?",
                ("world", "grid"),
            )
        return None

    def _stored_axes(self, grid: Grid, width: int, frame: str) -> Array:
        if frame == "itk":
            return np.asarray(self._axes(width) * (-1, -1, 1))
        axes = grid.basis * np.sign(grid.spacing)[:, None]
        # FSL takes every image to be stored left-handed, and turns x round in those that aren't.
        axes = axes * [[-1], [1], [1]] if frame == "fsl" and np.linalg.det(axes) > 0 else axes
        return np.asarray(axes if width == 3 else axes[list(grid.lattice.axes)])


def _has_own_north(grid: Domain) -> bool:
    """Whether it is a map whose rows need not run east."""
    if not isinstance(grid, Grid) or min(grid.shape[:2]) < 2:
        return False
    return bool(grid.projection) or (grid.geographic and grid.points is not None)


@lru_cache(maxsize=4)
def _is_turned(grid: Grid) -> bool:
    columns, rows = np.meshgrid(*(np.linspace(0, size - 1, _PLACES_TRIED).astype(int) for size in grid.shape[:2]))
    return bool((np.abs(map_axes(grid, columns.ravel(), rows.ravel()) - np.eye(2)) > _NEGLIGIBLE_TURN).any())


@lru_cache(maxsize=1)
def _map_turns(grid: Grid) -> tuple[Array, tuple[int, ...]]:
    """Into a projection's x and y, or a curvilinear map's east and north. With them comes `Turning.around_pole`."""
    width = grid.shape[0]
    rows, columns = np.divmod(np.arange(width * grid.shape[1]), width)
    turns, own = np.tile(np.eye(3), (len(rows), 1, 1)), map_axes(grid, columns, rows)
    turns[:, :2, :2] = own.transpose(0, 2, 1) if grid.projection else own
    pole = pole_of(grid) if grid.projection else None
    return turns, tuple(pole[0] + width * pole[1] + move for move in (0, -1, 1, -width, width)) if pole else ()
