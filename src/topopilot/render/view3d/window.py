"""An off-screen VTK window, which draws balls, tubes, level sets and arrows on a clear background."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from vtkmodules import vtkRenderingCore, vtkRenderingOpenGL2
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkFloatArray, vtkUnsignedCharArray
from vtkmodules.vtkRenderingCore import vtkLight, vtkRenderer

from topopilot.data.scene import LevelSets
from topopilot.kernels.arrays import Array
from topopilot.render.rect import Rect
from topopilot.render.space import CAMERA_DISTANCE, Space, View
from topopilot.render.theme import LAMP, Theme
from topopilot.render.view3d.actors import Actor, Shape, actors_for, occluder, surface_opacity
from topopilot.render.view3d.opengl import working_window
from topopilot.render.view3d.surfaces import Triangles

DEPTH_RANGE = 3.0  # before and behind the box's centre, in its units
LARGEST_WINDOW = 8192
MOST_PEELS = 6


class ShapeWindow:
    """Keeps the actors of the shapes that it shows. Making one raises `CannotDraw` if there is no OpenGL."""

    def __init__(self, space: Space, theme: Theme) -> None:
        name = working_window()
        self._space, self._theme = space, theme
        self._actors: dict[object, list[Actor]] = {}
        self._renderer = vtkRenderer()
        self._renderer.SetBackground(0, 0, 0)
        self._renderer.SetBackgroundAlpha(0)
        self._renderer.GetActiveCamera().ParallelProjectionOn()
        # The culler knows a ball's centre but not its radius, and would drop a lone one as too small to see.
        self._renderer.GetCullers().RemoveAllItems()
        self._renderer.SetMaximumNumberOfPeels(MOST_PEELS)
        light = vtkLight()
        light.SetLightTypeToCameraLight()
        light.SetPosition(*LAMP)
        self._renderer.AddLight(light)
        self._window: Any = (getattr(vtkRenderingOpenGL2, name, None) or getattr(vtkRenderingCore, name))()
        self._window.SetOffScreenRendering(True)
        self._window.SetAlphaBitPlanes(True)
        # Impostors get nothing from multisampling, so pictures are drawn large and reduced.
        self._window.SetMultiSamples(0)
        self._window.SwapBuffersOff()
        self._window.AddRenderer(self._renderer)

    def show(self, shapes: Sequence[Shape], planes: Sequence[Triangles], has_volumes: bool) -> None:
        """The `planes` are not drawn, but hide what lies behind them."""
        kept: dict[object, list[Actor]] = {plane: self._actors.get(plane) or [occluder(plane)] for plane in planes}
        opacity = surface_opacity(shapes, has_volumes)
        for shape in shapes:
            key = shape, isinstance(shape, LevelSets) and opacity
            kept[key] = self._actors.get(key) or actors_for(shape, self._space, self._theme, opacity)
        self._window.MakeCurrent()
        for gone in self._actors.keys() - kept.keys():
            for actor in self._actors[gone]:
                self._renderer.RemoveActor(actor.prop)
        # Order decides between things that coincide, so it must not depend on what was shown before.
        self._renderer.GetViewProps().RemoveAllItems()
        for actors in kept.values():
            for actor in actors:
                self._renderer.AddActor(actor.prop)
        self._actors = kept
        self._window.ReleaseCurrent()

    def render(self, view: View, rect: Rect, em: float, draft: bool, with_depths: bool) -> tuple[Array, Array | None]:
        """Premultiplied RGBA over `rect`, and how far each pixel's opaque surface is behind the box's centre.

        Unless it is a draft, it has twice the rectangle's resolution. Where no opaque surface is, depth is infinite.
        """
        detail = min(1 if draft else 2, LARGEST_WINDOW / max(rect.width, rect.height))
        width, height = max(1, round(rect.width * detail)), max(1, round(rect.height * detail))
        self._aim(view, rect)
        for actors in self._actors.values():
            for actor in actors:
                actor.adapt(view, em, detail)
        # Peeling puts transparent surfaces in their true order, and without it their colours mix.
        self._renderer.SetUseDepthPeeling(not draft)
        self._window.SetSize(width, height)
        self._window.Render()
        colors, depths = vtkUnsignedCharArray(), None
        self._window.GetRGBACharPixelData(0, 0, width - 1, height - 1, 0, colors, 0)
        if with_depths:
            buffer = vtkFloatArray()
            self._window.GetZbufferData(0, 0, width - 1, height - 1, buffer)
            share = vtk_to_numpy(buffer).reshape(height, width)[::-1]
            depths = np.where(share < 1, (2 * share - 1) * DEPTH_RANGE, np.inf)
        # A context that stays with this thread would give blank pictures on any other.
        self._window.ReleaseCurrent()
        return np.ascontiguousarray(vtk_to_numpy(colors).reshape(height, width, 4)[::-1]), depths

    def _aim(self, view: View, rect: Rect) -> None:
        camera, middle = self._renderer.GetActiveCamera(), view.unproject(np.array(rect.middle))
        width, height = np.abs((rect.width, rect.height) / view.pixels_per_unit)
        camera.SetPosition(*(middle + CAMERA_DISTANCE * view.directions[2]))
        camera.SetFocalPoint(*middle)
        camera.SetViewUp(*view.directions[1])
        camera.SetParallelScale(height / 2)
        camera.UseExplicitAspectRatioOn()
        camera.SetExplicitAspectRatio(width / height)
        camera.SetClippingRange(CAMERA_DISTANCE - DEPTH_RANGE, CAMERA_DISTANCE + DEPTH_RANGE)
