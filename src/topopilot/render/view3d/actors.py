"""VTK actors for the primitives that have a shape of their own, in the box's coordinates."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkFiltersCore import vtkPolyDataNormals
from vtkmodules.vtkFiltersSources import vtkArrowSource, vtkConeSource, vtkCubeSource, vtkSphereSource
from vtkmodules.vtkRenderingCore import vtkActor, vtkGlyph3DMapper, vtkPolyDataMapper
from vtkmodules.vtkRenderingOpenGL2 import vtkOpenGLSphereMapper, vtkOpenGLStickMapper

from topopilot.data.scene import Arrows, Balls, LevelSets, Lines
from topopilot.kernels.arrays import Array
from topopilot.render.space import Space, View
from topopilot.render.theme import Theme
from topopilot.render.view3d.surfaces import Triangles

Shape = Balls | Lines | LevelSets | Arrows

# In radii.
CUBE_SIDE = 1.5
ARROWHEAD_LENGTH, ARROWHEAD_RADIUS = 12.0, 3.8
# In ems.
LINE_WIDTH, CASING_WIDTH = 0.1, 0.19
# In the box's units: how far from the eye a plane or a casing is moved, so that what lies on it shows.
PLANE_SETBACK, CASING_SETBACK = 0.004, 0.001
# A stick with its joint takes over 1 kB, so more segments than this are drawn as shaded lines, in so many widths.
MOST_STICKS, MOST_WIDTHS = 100_000, 16

# A white ring inside a dark rim, each about two pixels wide, sets a ball of any colour off from any ground.
_RIM = """
  float outward = length(normalVCVSOutput.xy);
  float rim = clamp(2.0 * length(vec2(dFdx(outward), dFdy(outward))), 0.08, 0.16);
  gl_FragData[0].rgb = mix(gl_FragData[0].rgb, vec3(1.0), 0.9 * step(1.0 - 2.0 * rim, outward));
  gl_FragData[0].rgb = mix(gl_FragData[0].rgb, vec3({}, {}, {}), step(1.0 - rim, outward));
"""
# Like glass, a surface is clearest face on, so that what is inside shows and its own outline does too.
_GLASS = """
  float grazing = pow(max(0.0, 1.0 - abs(normalVCVSOutput.z)), 3.0);
  gl_FragData[0].a = mix(gl_FragData[0].a, 0.85, grazing);
"""
# A shape that is about as dark as a dark page gets a light edge. Its colour is left as the colour bar has it.
_LIGHT_EDGE = """
  float darkness = 1.0 - smoothstep(0.15, 0.35, dot(vertexColorVSOutput.rgb, vec3(0.3, 0.6, 0.1)));
  float edge = smoothstep(0.45, 0.95, length(normalVCVSOutput.xy));
  gl_FragData[0].rgb = mix(gl_FragData[0].rgb, vec3({}, {}, {}), 0.6 * darkness * edge);
"""
# It leaves only its depth. VTK would discard a fragment with no opacity at all.
_INVISIBLE = "  gl_FragData[0] = vec4(0.0, 0.0, 0.0, 0.001);\n"
_GLASS_BALL = """
  float outward = length(normalVCVSOutput.xy);
  gl_FragData[0].a = mix(0.45, 0.95, smoothstep(0.6, 0.95, outward));
  gl_FragData[0].rgb = mix(gl_FragData[0].rgb, vec3({}, {}, {}), 0.8 * smoothstep(0.9, 0.97, outward));
"""


@dataclass
class Actor:
    """A VTK actor, and what about it depends on the view."""

    prop: Any
    line_width: float = 0.0
    """In ems."""
    line_radius: float = 0.0
    """In the box's units, for lines that stand in for tubes."""
    keeps_width: bool = False
    """Whether those are as wide under any zoom."""
    setback: float = 0.0
    """How far it is moved away from the eye."""
    sizes: Array | None = None
    """If it keeps its size on screen, its array "size" when the whole box is in view."""
    fixed_columns: int = 0
    """How many of the first columns of `sizes` are true lengths, which a zoom leaves as they are."""
    _magnification: float = 1.0

    def adapt(self, view: View, em: float, detail: float) -> None:
        """Prepare it for a view, in which an em has so many pixels, and each pixel is `detail` of the window's wide."""
        scale = float(view.pixels_per_unit[0]) / (view.magnification if self.keeps_width else 1)
        self.prop.GetProperty().SetLineWidth(max(1.0, detail * (self.line_width * em + 2 * self.line_radius * scale)))
        self.prop.SetPosition(*(-self.setback * view.directions[2]))
        if self.sizes is not None and abs(view.magnification / self._magnification - 1) > 1e-3:
            self._magnification, data = view.magnification, self.prop.GetMapper().GetInputDataObject(0, 0)
            array, scaled = data.GetPointData().GetArray("size"), np.s_[:, self.fixed_columns :]
            vtk_to_numpy(array).reshape(self.sizes.shape)[scaled] = self.sizes[scaled] / view.magnification
            array.Modified()
            data.Modified()


def surface_opacity(shapes: Sequence[Shape], has_volumes: bool) -> float:
    """The opacity of the level surfaces among a pane's shapes, unless the user gives one.

    One level, or one of each sign, has no other inside it. So it is opaque if there is nothing else that it could hide.
    """
    surfaces = [shape for shape in shapes if isinstance(shape, LevelSets) and shape.cells.shape[1] == 3]
    levels = np.unique(np.concatenate([[], *(surface.values for surface in surfaces)]))
    nested = max(len(levels[levels < 0]), len(levels[levels >= 0]), 1)
    if nested == 1:
        # Two signs need more body than one level does, to keep their colours where one lies behind the other.
        return (0.25 if len(levels) == 1 else 0.6) if has_volumes or len(shapes) > len(surfaces) else 1.0
    return float(np.clip(0.7 / nested, 0.06, 0.3))


def actors_for(shape: Shape, space: Space, theme: Theme, usual_surface_opacity: float) -> list[Actor]:
    """The actors that draw a shape, in the order of drawing."""
    match shape:
        case Balls():
            actors = _balls(shape, space, theme)
        case Lines():
            actors = _lines(shape, space)
        case LevelSets() if shape.cells.shape[1] == 3:
            return [_level_surfaces(shape, space, usual_surface_opacity)]
        case LevelSets():
            actors = _level_lines(shape, space, theme)
        case Arrows():
            actors = [_arrows(shape, space)]
    needs_edge = isinstance(shape, Lines | Arrows) and max(theme.background) < 0.35
    for actor in actors:
        look = actor.prop.GetProperty()
        look.SetOpacity(look.GetOpacity() * (1 if shape.opacity is None else shape.opacity))
        if needs_edge and look.GetLighting():
            _after_lighting(actor.prop, _LIGHT_EDGE.format(*theme.frame))
    return actors


def occluder(plane: Triangles) -> Actor:
    """An actor that can't be seen, and hides the shapes that are drawn after it and lie behind it."""
    data = _points(plane.points, np.zeros_like(plane.points))
    data.SetPolys(_cells(plane.cells))
    prop = _lit(vtkPolyDataMapper(), data)
    _after_lighting(prop, _INVISIBLE)
    return Actor(prop, setback=PLANE_SETBACK)


def _sized(prop: Any, sizes: Array, keeps_size: bool, fixed_columns: int = 0) -> Actor:
    """The actor, with the array "size" that its mapper scales each point's shape by."""
    mapper = prop.GetMapper()
    _attach(mapper.GetInputDataObject(0, 0), "size", sizes)
    mapper.SetScaleArray("size")
    return Actor(prop, sizes=sizes.reshape(len(sizes), -1) if keeps_size else None, fixed_columns=fixed_columns)


def _balls(balls: Balls, space: Space, theme: Theme) -> list[Actor]:
    centres, radii = space.to_box(balls.positions), balls.radii / space.unit
    if balls.glassy:
        return [_sized(_glass_spheres(centres, balls.colors, theme), radii, balls.keeps_size)]
    marked = np.zeros(len(centres), bool) if balls.marked is None else np.asarray(balls.marked, bool)
    actors = []
    if not marked.all():
        actors.append(_spheres(centres[~marked], balls.colors[~marked], radii[~marked], balls.keeps_size))
        _after_lighting(actors[0].prop, _RIM.format(*theme.outline))
    if marked.any():
        centres, sides = centres[marked], CUBE_SIDE * radii[marked]
        actors.append(_sized(_glyphs(vtkCubeSource(), centres, balls.colors[marked]), sides, balls.keeps_size))
        # Only the far faces of slightly larger cubes are drawn, which leaves a rim.
        for color, growth in (((1.0, 1.0, 1.0), 1.13), (theme.outline, 1.28)):
            shells = _glyphs(vtkCubeSource(), centres, np.tile(color, (len(centres), 1)))
            shells.GetProperty().FrontfaceCullingOn()
            shells.GetProperty().LightingOff()
            actors.append(_sized(shells, growth * sides, balls.keeps_size))
    return actors


def _spheres(centres: Array, colors: Array, radii: Array, keeps_size: bool) -> Actor:
    return _sized(_lit(vtkOpenGLSphereMapper(), _points(centres, colors)), radii, keeps_size)


def _glass_spheres(centres: Array, colors: Array, theme: Theme) -> Any:
    source = vtkSphereSource()
    source.SetRadius(1)
    source.SetThetaResolution(48 if len(centres) < 200 else 16)
    source.SetPhiResolution(source.GetThetaResolution())
    prop = _glyphs(source, centres, colors)
    prop.GetProperty().SetOpacity(0.3)
    prop.GetProperty().BackfaceCullingOn()
    # The outline of glass has no bright ball inside it, so it takes the colour that shows on the page.
    _after_lighting(prop, _GLASS_BALL.format(*theme.frame))
    return prop


def _lines(lines: Lines, space: Space) -> list[Actor]:
    points, segments, colors = space.to_box(lines.points), lines.segments, lines.colors
    if lines.radius is None:
        return [_strokes(points, segments, colors, LINE_WIDTH)]
    radii = lines.radius / space.unit * (np.ones(len(segments)) if lines.sizes is None else lines.sizes)
    rows = _distinct(points, segments) if lines.sizes is None else np.arange(len(segments))
    tubes = _sticks if len(rows) <= MOST_STICKS else _shaded_strokes
    actors = tubes(points, segments[rows], colors[rows], radii[rows], lines.keeps_size)
    rows = np.empty(0, int) if lines.arrowheads is None else lines.arrowheads
    ends = points[segments[rows]]
    if (headed := (ends[:, 0] != ends[:, 1]).any(axis=1)).any():
        cone, rows, ends = vtkConeSource(), rows[headed], ends[headed]
        cone.SetHeight(ARROWHEAD_LENGTH)
        cone.SetRadius(ARROWHEAD_RADIUS)
        cone.SetResolution(12)
        heads = _oriented(_glyphs(cone, ends.mean(axis=1), colors[rows]), ends[:, 1] - ends[:, 0])
        actors.append(_sized(heads, radii[rows], lines.keeps_size))
    return actors


def _distinct(points: Array, segments: Array) -> Array:
    """The rows of the segments that no later one covers. Separatrices run together for much of their length."""
    order = np.argsort((points @ (1, np.e, np.pi))[segments] @ (1, np.sqrt(2)), kind="stable")
    is_last = np.arange(len(order)) == len(order) - 1
    for coordinates, end in product(points.T, segments[order].T):
        is_last[:-1] |= np.diff(coordinates[end]) != 0
    return np.sort(order[is_last])


def _sticks(points: Array, segments: Array, colors: Array, radii: Array, keeps_size: bool) -> list[Actor]:
    """Tubes as sticks with a sphere at each joint."""
    ends, (joints, first_use) = points[segments], np.unique(segments, return_index=True)
    actors = [_spheres(points[joints], colors[first_use // 2], radii[first_use // 2], keeps_size)]
    middles, directions = ends.mean(axis=1), ends[:, 1] - ends[:, 0]
    lengths = np.linalg.norm(directions, axis=1)
    if len(rows := np.flatnonzero(lengths > 0)):
        sticks = _oriented(
            _lit(vtkOpenGLStickMapper(), _points(middles[rows], colors[rows])), directions[rows] / lengths[rows, None]
        )
        sizes = np.column_stack([lengths[rows], radii[rows], radii[rows]])
        actors.append(_sized(sticks, sizes, keeps_size, fixed_columns=1))
    return actors


def _shaded_strokes(points: Array, segments: Array, colors: Array, radii: Array, keeps_size: bool) -> list[Actor]:
    """Tubes as lines that are lit as if they were round. An actor has one width, so radii are rounded to a few."""
    step = float(radii.max()) / MOST_WIDTHS or 1.0
    steps, actors = np.rint(radii / step).astype(np.uint8), []
    for count in np.flatnonzero(np.bincount(steps)):
        rows = steps == count
        prop = _strokes(points, segments[rows], colors[rows], 0).prop
        prop.GetProperty().LightingOn()
        prop.GetProperty().RenderLinesAsTubesOn()
        actors.append(Actor(prop, line_radius=count * step, keeps_width=keeps_size))
    return actors


def _strokes(points: Array, segments: Array, colors: Array, width: float, setback: float = 0.0) -> Actor:
    """`colors` has a row for each segment."""
    ends = points.astype(np.float32)[segments.ravel()]
    data = _points(ends, np.repeat(colors.astype(np.float32), 2, axis=0))
    data.SetLines(_cells(np.arange(len(ends)).reshape(-1, 2)))
    prop = _lit(vtkPolyDataMapper(), data)
    prop.GetProperty().LightingOff()
    return Actor(prop, width, setback=setback)


def _level_lines(sets: LevelSets, space: Space, theme: Theme) -> list[Actor]:
    points = space.to_box(sets.points)
    lines = _strokes(points, sets.cells, sets.colors[sets.cells[:, 0]], LINE_WIDTH)
    if sets.scale is None:
        return [lines]
    # Without a casing, a contour would vanish on a heatmap of the same scale.
    return [
        _strokes(points, sets.cells, np.tile(theme.outline, (len(sets.cells), 1)), CASING_WIDTH, CASING_SETBACK),
        lines,
    ]


def _level_surfaces(sets: LevelSets, space: Space, usual_opacity: float) -> Actor:
    data = _points(space.to_box(sets.points), sets.colors)
    data.SetPolys(_cells(sets.cells))
    normals = vtkPolyDataNormals()
    normals.SetInputData(data)
    normals.SplittingOff()
    normals.Update()
    prop = _lit(vtkPolyDataMapper(), normals.GetOutput())
    prop.GetProperty().SetOpacity(usual_opacity if sets.opacity is None else sets.opacity)
    if sets.opacity is None and usual_opacity < 1:
        _after_lighting(prop, _GLASS)
    return Actor(prop)


def _arrows(arrows: Arrows, space: Space) -> Actor:
    vectors, source = np.nan_to_num(arrows.vectors @ space.matrix), vtkArrowSource()
    sides = 12 if len(vectors) < 10_000 else 4
    source.SetTipResolution(sides)
    source.SetShaftResolution(sides)
    source.SetTipRadius(0.13)
    source.SetShaftRadius(0.045)
    prop = _oriented(_glyphs(source, space.to_box(arrows.positions), arrows.colors), vectors)
    return _sized(prop, np.linalg.norm(vectors, axis=1), keeps_size=False)


def _oriented(prop: Any, directions: Array) -> Any:
    _attach(prop.GetMapper().GetInputDataObject(0, 0), "direction", directions)
    prop.GetMapper().SetOrientationArray("direction")
    return prop


def _glyphs(source: Any, centres: Array, colors: Array) -> Any:
    """A copy of the source's shape at each centre."""
    source.Update()
    mapper = vtkGlyph3DMapper()
    mapper.SetSourceData(source.GetOutput())
    mapper.SetScaleModeToScaleByMagnitude()
    return _lit(mapper, _points(centres, colors))


def _points(positions: Array, colors: Array) -> Any:
    points, data = vtkPoints(), vtkPolyData()
    points.SetData(numpy_to_vtk(np.asarray(positions, np.float32), deep=True))
    data.SetPoints(points)
    data.GetPointData().SetScalars(numpy_to_vtk(np.rint(255 * colors).astype(np.uint8), deep=True))
    return data


def _attach(data: Any, name: str, values: Array) -> None:
    array = numpy_to_vtk(values.astype(np.float32), deep=True)
    array.SetName(name)
    data.GetPointData().AddArray(array)


def _cells(rows: Array) -> Any:
    cells = vtkCellArray()
    cells.SetData(rows.shape[1], numpy_to_vtkIdTypeArray(np.asarray(rows, np.int64).ravel(), deep=True))
    return cells


def _lit(mapper: Any, data: Any) -> Any:
    mapper.SetInputData(data)
    actor = vtkActor()
    actor.SetMapper(mapper)
    surface = actor.GetProperty()
    surface.SetAmbient(0.48)
    surface.SetDiffuse(0.6)
    surface.SetSpecular(0.2)
    surface.SetSpecularPower(40)
    return actor


def _after_lighting(actor: Any, code: str) -> None:
    marker = "//VTK::Light::Impl"
    actor.GetShaderProperty().AddFragmentShaderReplacement(marker, True, f"{marker}\n{code}", False)
