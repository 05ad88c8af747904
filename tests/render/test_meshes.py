"""Meshes and curvilinear grids look like the grids that they copy, which other tests pin to their axes."""

import numpy as np
import pytest
from operations.given import Given, as_curvilinear, as_mesh, globe, torus
from render.staging import BLOCK, Shot, balls, blob, heatmap, is_magenta, places, scene_of, volume

import topopilot as tp
from topopilot.data.grid import Grid
from topopilot.data.scene import Regions

each_copy = pytest.mark.parametrize("copy", [as_mesh, as_curvilinear])


def share_unlike(one, other):
    return (np.abs(Shot(one).plot - Shot(other).plot).max(axis=2) > 12).mean()


@each_copy
@pytest.mark.parametrize("shape", [(41, 31, 1), (41, 1, 31)])
def test_a_flat_mesh_is_drawn_flat_and_unmirrored(copy, shape):
    grid = Grid.regular(shape, (-0.25, 0.2, 0.2), (4, 1, 1))
    values = places(grid) @ (1, 3, 3)
    labels = (places(grid)[:, 0] > 1) + 2 * (places(grid)[:, 1:].sum(axis=1) > 4.1)
    for fill in (lambda on: heatmap(on, values), lambda on: Regions(on, labels, np.eye(4, 3))):
        assert share_unlike(*(scene_of(on, fill(on)) for on in (grid, copy(grid)))) < 0.003


@each_copy
def test_a_solid_mesh_shows_its_volume_in_its_place(copy):
    centre, domain = (14, 4, 11), copy(BLOCK)
    shot = Shot(scene_of(domain, volume(domain, blob(BLOCK, centre, 1.5))))
    assert np.ptp(shot.at(centre)) > 40
    assert all(np.ptp(shot.at(mirrored)) < 10 for mirrored in [(5, 4, 11), (14, 13, 11), (14, 4, 4)])


def test_a_surface_hides_what_is_behind_it():
    mesh = torus(48, 24)
    filling = heatmap(mesh, mesh.points[:, 2])
    on_top, underneath = (Shot(scene_of(mesh, filling, balls([at], 0.15))) for at in ((0, -2, 1), (0, 2.7, -0.7)))
    assert is_magenta(on_top.at((0, -2, 1)))
    assert not is_magenta(underneath.plot).any()


@each_copy
def test_streaks_on_a_mesh_follow_the_flow(copy):
    grid = Grid.regular((9, 7), (1, -1))
    texture = tp.EmbedVectorField(Given(copy(grid), np.tile([1.0, 1], (grid.size, 1)))).compute().primitives[0].texture
    along, across = texture[4:, 4:] - texture[:-4, :-4], texture[4:, :-4] - texture[:-4, 4:]
    assert along.std() < across.std() / 2


def test_streaks_on_a_map_are_stretched_with_the_parallels():
    grid = globe()
    texture = tp.EmbedVectorField(Given(grid, np.ones((grid.size, 2)))).compute().primitives[0].texture
    band = texture[len(texture) // 6 - 10 : len(texture) // 6 + 10]  # 60° north, with rows running south
    assert (band[3:, :-6] - band[:-3, 6:]).std() < (band[3:, :-3] - band[:-3, 3:]).std() / 2
