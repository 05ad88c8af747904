"""VTK actors for the primitives that have a shape of their own, in box coordinates."""

from typing import Any, NamedTuple

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkFiltersCore import vtkPolyDataNormals
from vtkmodules.vtkFiltersSources import vtkArrowSource, vtkCubeSource, vtkSphereSource
from vtkmodules.vtkRenderingCore import vtkActor, vtkGlyph3DMapper, vtkPolyDataMapper
from vtkmodules.vtkRenderingOpenGL2 import vtkOpenGLSphereMapper, vtkOpenGLStickMapper

from topopilot.data.colors import TABLE_SIZE, color_table, scale_places
from topopilot.data.scene import Arrows, Balls, ColorScale, LevelSets, Lines
from topopilot.kernels.arrays import Array
from topopilot.render.space import Space
from topopilot.render.theme import Theme

Shape = Balls | Lines | LevelSets | Arrows

CUBE_SIDE = 1.5
# In ems.
LINE_WIDTH, CASING_WIDTH = 0.1, 0.19

# A dark rim, about two pixels wide and never most of the ball, keeps white balls apart from white ground.
_RIM = """
  float outward = length(normalVCVSOutput.xy);
  float rim = min(0.3, max(0.1, 2.0 * length(vec2(dFdx(outward), dFdy(outward)))));
  gl_FragData[0].rgb = mix(gl_FragData[0].rgb, vec3({}, {}, {}), 0.9 * step(1.0 - rim, outward));
"""
# Like glass, a surface is clearest face on, so that what is inside shows and its own outline does too.
_GLASS = "  gl_FragData[0].a = mix(gl_FragData[0].a, 0.8, pow(max(0.0, 1.0 - abs(normalVCVSOutput.z)), 3.0));\n"
_GLASS_BALL = """
  float outward = length(normalVCVSOutput.xy);
  gl_FragData[0].a = mix(0.25, 0.95, smoothstep(0.6, 0.95, outward));
  gl_FragData[0].rgb = mix(gl_FragData[0].rgb, vec3({}, {}, {}), 0.8 * smoothstep(0.9, 0.97, outward));
"""


class Actor(NamedTuple):
    prop: Any
    line_width: float = 0.0


def actors_for(shape: Shape, space: Space, theme: Theme) -> list[Actor]:
    match shape:
        case Balls():
            return _balls(shape, space, theme)
        case Lines():
            return _lines(shape, space)
        case LevelSets():
            return _level_sets(shape, space, theme)
        case Arrows():
            return _arrows(shape, space)


def _balls(balls: Balls, space: Space, theme: Theme) -> list[Actor]:
    centres, radius = space.to_box(balls.positions), balls.radius / space.unit
    if balls.glassy:
        return [Actor(_glass_spheres(centres, balls.colors, radius, theme))]
    marked = np.zeros(len(centres), bool) if balls.marked is None else np.asarray(balls.marked, bool)
    actors = []
    if not marked.all():
        spheres = _spheres(centres[~marked], balls.colors[~marked], radius)
        _after_lighting(spheres, _RIM.format(*theme.outline))
        actors.append(Actor(spheres))
    if marked.any():
        cubes = _cubes(centres[marked], balls.colors[marked], CUBE_SIDE * radius)
        # Only the far faces of a slightly larger cube are drawn, which leaves an outline.
        shells = _cubes(centres[marked], np.tile(theme.outline, (marked.sum(), 1)), 1.16 * CUBE_SIDE * radius)
        shells.GetProperty().FrontfaceCullingOn()
        shells.GetProperty().LightingOff()
        actors += [Actor(cubes), Actor(shells)]
    return actors


def _spheres(centres: Array, colors: Array, radius: float) -> Any:
    data = _points(centres, colors)
    _attach(data, "radius", np.full(len(centres), radius))
    mapper = vtkOpenGLSphereMapper()
    mapper.SetScaleArray("radius")
    return _lit(mapper, data)


def _glass_spheres(centres: Array, colors: Array, radius: float, theme: Theme) -> Any:
    source = vtkSphereSource()
    source.SetRadius(radius)
    source.SetThetaResolution(48 if len(centres) < 200 else 16)
    source.SetPhiResolution(source.GetThetaResolution())
    mapper = _glyph_mapper(source)
    mapper.ScalingOff()
    actor = _lit(mapper, _points(centres, colors))
    actor.GetProperty().SetOpacity(0.3)
    actor.GetProperty().BackfaceCullingOn()
    _after_lighting(actor, _GLASS_BALL.format(*theme.outline))
    return actor


def _cubes(centres: Array, colors: Array, side: float) -> Any:
    mapper = _glyph_mapper(vtkCubeSource())
    mapper.SetScaleModeToNoDataScaling()
    mapper.SetScaleFactor(side)
    return _lit(mapper, _points(centres, colors))


def _lines(lines: Lines, space: Space) -> list[Actor]:
    ends = space.to_box(lines.points)[lines.segments]
    if lines.radius is None:
        return [_strokes(ends, np.repeat(lines.colors, 2, axis=0), LINE_WIDTH)]
    radius = lines.radius / space.unit
    joints, first_use = np.unique(lines.segments, return_index=True)
    actors = [Actor(_spheres(space.to_box(lines.points[joints]), lines.colors[first_use // 2], radius))]
    ways = ends[:, 1] - ends[:, 0]
    lengths = np.linalg.norm(ways, axis=1)
    if (long := lengths > 0).any():
        data = _points(ends[long].mean(axis=1), lines.colors[long])
        _attach(data, "way", ways[long] / lengths[long, None])
        _attach(data, "size", np.column_stack([lengths[long], np.full((long.sum(), 2), radius)]))
        mapper = vtkOpenGLStickMapper()
        mapper.SetOrientationArray("way")
        mapper.SetScaleArray("size")
        actors.append(Actor(_lit(mapper, data)))
    return actors


def _strokes(ends: Array, colors: Array, width: float) -> Actor:
    data = _points(ends.reshape(-1, 3), colors)
    data.SetLines(_cells(np.arange(2 * len(ends)).reshape(-1, 2)))
    actor = _lit(vtkPolyDataMapper(), data)
    actor.GetProperty().LightingOff()
    return Actor(actor, width)


def _level_sets(sets: LevelSets, space: Space, theme: Theme) -> list[Actor]:
    points, colors = space.to_box(sets.points), _mapped(sets.values, sets.scale)
    if sets.cells.shape[1] == 2:
        ends = points[sets.cells]
        # Without a casing, a contour would vanish on a heatmap of the same scale.
        casing = _strokes(ends - (0, 0, 1e-4 * space.flat), np.tile(theme.outline, (2 * len(ends), 1)), CASING_WIDTH)
        return [casing, _strokes(ends, colors[sets.cells.ravel()], LINE_WIDTH)]
    data = _points(points, colors)
    data.SetPolys(_cells(sets.cells))
    normals = vtkPolyDataNormals()
    normals.SetInputData(data)
    normals.SplittingOff()
    normals.Update()
    actor = _lit(vtkPolyDataMapper(), normals.GetOutput())
    actor.GetProperty().SetOpacity(float(np.clip(0.4 / len(np.unique(sets.values)), 0.06, 0.4)))
    _after_lighting(actor, _GLASS)
    return [Actor(actor)]


def _arrows(arrows: Arrows, space: Space) -> list[Actor]:
    ways = arrows.vectors @ space.matrix
    data = _points(space.to_box(arrows.positions), _mapped(arrows.values, arrows.scale))
    _attach(data, "way", np.nan_to_num(ways))
    source = vtkArrowSource()
    sides = 12 if len(ways) < 10_000 else 4
    source.SetTipResolution(sides)
    source.SetShaftResolution(sides)
    source.SetTipRadius(0.13)
    source.SetShaftRadius(0.045)
    mapper = _glyph_mapper(source)
    mapper.SetOrientationArray("way")
    mapper.SetScaleArray("way")
    mapper.SetScaleModeToScaleByMagnitude()
    return [Actor(_lit(mapper, data))]


def _mapped(values: Array, scale: ColorScale) -> Array:
    rows = np.nan_to_num(scale_places(values, scale.low, scale.high)).clip(0, 1) * TABLE_SIZE
    return np.asarray(color_table(scale.colormap).take(rows.astype(int), axis=0, mode="clip"))


def _glyph_mapper(source: Any) -> Any:
    source.Update()
    mapper = vtkGlyph3DMapper()
    mapper.SetSourceData(source.GetOutput())
    return mapper


def _points(positions: Array, colors: Array) -> Any:
    points, data = vtkPoints(), vtkPolyData()
    points.SetData(numpy_to_vtk(positions.astype(np.float32), deep=True))
    data.SetPoints(points)
    data.GetPointData().SetScalars(numpy_to_vtk(np.rint(255 * colors).astype(np.uint8), deep=True))
    return data


def _attach(data: Any, name: str, values: Array) -> None:
    array = numpy_to_vtk(values.astype(np.float32), deep=True)
    array.SetName(name)
    data.GetPointData().AddArray(array)


def _cells(rows: Array) -> Any:
    cells = vtkCellArray()
    cells.SetData(rows.shape[1], numpy_to_vtkIdTypeArray(rows.astype(np.int64).ravel(), deep=True))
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
