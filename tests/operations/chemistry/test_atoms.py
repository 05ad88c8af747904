from dataclasses import replace

import numpy as np
import pytest
from operations.given import Given, places
from render.staging import Shot, is_magenta

import topopilot as tp
from topopilot.data.atoms import Atoms
from topopilot.data.figure import Panel, Scene
from topopilot.data.grid import Grid
from topopilot.errors import Impossible

BOHR = 0.529177
BOX = Grid.regular((25, 21, 21), (0.4, 0.4, 0.4), (-4.8, -4, -4))
WATER = Atoms(BOX, np.array([[0, 0, 0], [1.6, 0, 1.2], [-1.6, 0, 1.2]]), np.array([8, 1, 1]), BOHR)


def density(atoms):
    distances = np.linalg.norm(places(atoms.grid)[:, None] - atoms.positions, axis=2)
    return Given(atoms.grid, np.exp(-3 * distances).sum(axis=1), atoms=atoms)


def picture(field):
    return tp.EmbedAtoms(tp.ExtractAtoms(field)).compute()


def test_atoms_are_listed_by_element_and_bonded_in_the_files_units():
    assert tp.ExtractAtoms(density(WATER)).compute().table()["element"].tolist() == ["O", "H", "H"]
    layer = picture(density(WATER))
    assert [entry.label for entry in layer.legend] == ["H atoms (2)", "O atoms (1)"]
    assert len(layer.primitives[0].segments) == 2 * 2
    assert not len(picture(density(replace(WATER, unit=1.0))).primitives[0].segments)


def test_a_maximum_shows_through_its_atom():
    field = density(WATER)
    peaks = tp.EmbedPoints(tp.ComputeCriticalPoints(field, kinds=["maxima"]), colors={"all": "magenta"})
    shot = Shot(Scene((Panel((peaks.compute(), picture(field))),)))
    assert all(is_magenta(shot.at(position)) for position in WATER.positions)


def test_a_slice_shows_the_atoms_that_it_cuts_and_a_crystal_those_of_its_cell():
    assert [entry.label for entry in picture(tp.Slice(density(WATER), axis="z", position=0)).legend] == ["O atoms (1)"]
    crystal = Atoms(replace(BOX, periodic=(True,) * 3), np.array([[-6.0, 0, 4.3]]), np.array([30]))
    np.testing.assert_allclose(picture(density(crystal)).primitives[1].positions, [[4, 0, 4.3]])


def test_an_atom_at_a_corner_is_at_all_eight_and_ions_are_joined_only_to_their_neighbours():
    cell = replace(Grid.regular((12,) * 3, basis=2.1 * (1 - np.eye(3)) / 12), periodic=(True,) * 3)
    oxide = density(Atoms(cell, np.array([[0, 0, -1e-7], [2.1, 2.1, 2.1]]), np.array([12, 8])))
    layer = picture(oxide)
    sticks, oxygen, magnesium = layer.primitives
    assert (len(oxygen.positions), len(magnesium.positions), len(sticks.segments)) == (1, 8, 2 * 6)
    assert [entry.label for entry in layer.legend] == ["O atoms (1)", "Mg atoms (1)"]
    assert len(tp.EmbedAtoms(tp.ExtractAtoms(oxide), sticks=False).compute().primitives) == 2


def test_a_file_with_no_atoms_says_so():
    with pytest.raises(Impossible, match="with atoms"):
        tp.ExtractAtoms(Given(BOX, np.zeros(BOX.size)))
