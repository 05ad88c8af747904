import gzip

import numpy as np
import pytest
from formats.loading import asked, assert_ramp, assert_refused, cut, load, ramp_on
from numpy.testing import assert_allclose, assert_array_equal

import topopilot as tp
from topopilot.formats.reader import Malformed
from topopilot.formats.readers.fortran import check_last_number, numbers

SHAPE, ORIGIN = (3, 4, 5), (-1, 2, 0.5)
STEPS = np.array([[0.5, 0, 0], [0.25, 1, 0], [0, -0.5, 2]])


def lines(values, width):
    return "".join(
        "".join(f" {value:.8E}" for value in values[start : start + width]) + "\n"
        for start in range(0, len(values), width)
    )


def cube(path, orbitals=(), sign=1, counts=SHAPE):
    text = f"title\n\n{-1 if orbitals else 1} {' '.join(map(str, ORIGIN))}\n"
    text += "".join(f"{sign * count} {x} {y} {z}\n" for count, (x, y, z) in zip(counts, STEPS, strict=True))
    text += "8 8.0 0.1 0.2 0.3\n"
    listed = [len(orbitals), *orbitals] if orbitals else []
    text += "".join(" ".join(map(str, listed[start : start + 10])) + "\n" for start in range(0, len(listed), 10))
    values = ramp_on(SHAPE, STEPS, ORIGIN)[..., None] + (orbitals or [0])
    path.write_text(text + "".join(lines(row.ravel(), 6) for row in values.reshape(12, -1)), newline="\r\n")
    return path


@pytest.mark.parametrize(("sign", "title", "unit"), [(1, "x (bohr)", 0.529177), (-1, "x (Å)", 1)])
def test_a_skewed_cube_and_its_atoms(tmp_path, sign, title, unit):
    field = load(cube(tmp_path / "f.cube", sign=sign))
    assert_ramp(field)
    assert (field.grid.axis_titles[0], field.atoms.numbers.tolist()) == (title, [8])
    assert_allclose([*field.atoms.positions[0], field.atoms.unit], [0.1, 0.2, 0.3, unit], rtol=1e-5)


def test_orbitals_are_arrays(tmp_path):
    path = cube(tmp_path / "f.cub", orbitals=list(range(20, 32)))
    assert asked(path) == ("array", tuple(f"orbital_{number}" for number in range(20, 32)))
    assert_ramp(load(path, array="orbital_31"), 31)


def test_a_remark_on_the_loops_must_agree_with_the_axes(tmp_path):
    text = cube(path := tmp_path / "f.cube").read_text()
    path.write_text(text.replace("\n\n", "\nOUTER LOOP: X, MIDDLE LOOP: Y, INNER LOOP: Z\n"))
    assert_ramp(load(path))
    backwards = "\nOUTER LOOP: Z, MIDDLE LOOP: Y, INNER LOOP: X\n"
    path.write_text(text.replace("\n\n", backwards))
    assert_refused(path, "listed in another order")
    steps = np.eye(3)[::-1]
    axes = "".join(f"{count} {x} {y} {z}\n" for count, (x, y, z) in zip(SHAPE, steps, strict=True))
    path.write_text(f"title{backwards}0 0 0 0\n{axes}{lines(ramp_on(SHAPE, steps).ravel(), 6)}")
    assert_ramp(load(path))


def test_a_cube_that_promises_too_much(tmp_path):
    assert_refused(cut(cube(tmp_path / "f.cube"), 32), "promises 60 values, but it holds 58")
    assert_refused(cube(tmp_path / "f.cube", counts=(10**5,) * 3), "promises")


def test_fortran_numbers():
    found = numbers(b" 1.5-100 -.2E+01-3.0D+00-0.125E-001 ***** 7")
    assert_array_equal(found, [1.5e-100, -2, -3, -0.0125, np.nan, 7])


def vasp(path, scale="2.0", symbols="Zn_sv S\n", mode="Direct", sets=1):
    volume = 60 if "CHG" in path.name else 1
    cell = "".join(f"{x} {y} {z}\n" for x, y, z in STEPS * np.array(SHAPE)[:, None] / 2)
    text = f"Zn S\n{scale}\n{cell}{symbols}1 1\n{mode}\n0 0 0 T T T\n0.5 0 0 F F F\n\n"
    for number in range(sets):
        text += "   3   4   5\n" + lines(volume * (ramp_on(SHAPE, STEPS).ravel("F") + number), 5)
        text += "augmentation occupancies   1   2\n 0.1 0.2\n 0.6E+00 0.6E+00\n" * (sets > 1)
    path.write_text(text)
    return path


@pytest.mark.parametrize(
    ("name", "variant", "second_x"),
    [
        ("LOCPOT_ZnS", {}, 0.75),
        ("run.ELFCAR", {"symbols": ""}, 0.75),
        ("CHGCAR", {"scale": "-60"}, 0.75),
        ("f.vasp", {"scale": "2 2 2", "mode": "Selective dynamics\nCartesian"}, 1),
    ],
)
def test_vasp(tmp_path, name, variant, second_x):
    field = load(vasp(tmp_path / name, **variant))
    assert_ramp(field)
    assert (field.grid.periodic, field.atoms.numbers.tolist()) == ((True,) * 3, [30, 16])
    assert_allclose(field.atoms.positions[1], [second_x, 0, 0])
    assert load(tmp_path / name, periodic=[]).grid.periodic == (False,) * 3


def test_spin_channels_are_arrays(tmp_path):
    path = vasp(tmp_path / "CHGCAR", sets=2)
    assert asked(path) == ("array", ("density", "magnetization"))
    assert_ramp(load(path, array="magnetization"), 1)
    assert_refused(cut(vasp(path), 91), "promises 60 values")


@pytest.mark.parametrize("count", range(2, 14))
def test_a_file_cut_inside_its_last_number_is_refused(tmp_path, count):
    assert_refused(cut(cube(tmp_path / "f.cube"), count + 1), "inside its last number")
    assert_refused(cut(vasp(tmp_path / "LOCPOT"), count), "inside its last number")


def test_only_the_final_line_break_may_be_lacking(tmp_path):
    assert_ramp(load(cut(cube(tmp_path / "f.cube"), 2)))
    assert_ramp(load(cut(vasp(tmp_path / "CHGCAR"), 1)))
    for whole in (b"0.25 1e-05 3", b"1 22 3", b"0.10 0.20 0.30", b"1.5-100 2.5E-99 1.5-101", b"1.0E-01 ***** 2.0E-01"):
        check_last_number(whole)
    for short in (b"0.10 0.20 0.3", b"0.25 1.6e-05 1.6e-0", b"0.25 3 1e"):
        with pytest.raises(Malformed):
            check_last_number(short)


def oxygen(centre=0.5, side=6.0, electrons=(8,), exponent=1.0):
    """A frame as VASP writes it, with a cloud of so many electrons for each spin set."""
    distances = np.linalg.norm(np.moveaxis(np.indices((10,) * 3), 0, -1) / 10 - [centre, 0.5, 0.5], axis=-1) * side
    cloud = np.exp(-exponent * distances).ravel("F")
    text = f"water\n1.0\n{side} 0 0\n0 {side} 0\n0 0 {side}\n O\n 1\nDirect\n{centre} 0.5 0.5\n\n"
    return text + "".join(" 10 10 10\n" + lines(count * cloud / cloud.mean(), 10) for count in electrons)


@pytest.mark.parametrize("name", ["CHGCAR", "CHG", "PARCHG.0012.ALLK", "AECCAR2", "CHGDIFF.vasp"])
def test_a_density_adds_up_to_its_electrons(tmp_path, name):
    (path := tmp_path / name).write_text(oxygen())
    assert load(path).units == "e/Å^3"
    assert_allclose(load(path).values.sum() * 0.6**3, 8)


@pytest.mark.parametrize(("exponent", "told"), [(2, True), (30, False)])
def test_a_missing_core_is_told_in_the_files_units(tmp_path, exponent, told):
    (path := tmp_path / "CHGCAR").write_text(oxygen(side=1.5, exponent=exponent))
    findings = tp.ComputeFeatureRegions(tp.LoadScalarField(path), by="peak").compute().findings()
    assert ("valence-only" in " ".join(findings)) == told


@pytest.mark.parametrize("electrons", [(8,), (8, 2)])
def test_the_frames_of_a_chg_are_steps(tmp_path, electrons):
    (path := tmp_path / "CHG").write_text("".join(oxygen(centre, electrons=electrons) for centre in (0.3, 0.4, 0.6)))
    name = "magnetization" if electrons[1:] else None
    fields = tp.LoadScalarField(gzipped(path), array=name).compute()
    assert_allclose([field.values.mean() * 6**3 for field in fields], [electrons[-1]] * 3)
    assert [field.values.argmax() % 10 for field in fields] == [3, 4, 6]
    assert_allclose([field.atoms.positions[0, 0] for field in fields], [1.8, 2.4, 3.6])


def test_frames_in_different_cells_are_not_joined(tmp_path):
    (path := tmp_path / "CHG").write_text(oxygen() + oxygen(side=7.0))
    assert asked(path) == ("array", ("density_frame_0", "density_frame_1"))
    field = load(path, array="density_frame_1")
    assert_allclose([*field.grid.spacing, field.values.mean() * 7**3], [0.7, 0.7, 0.7, 8])


def gzipped(path):
    (packed := path.with_name(f"{path.name}.gz")).write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()
    return packed


def test_gzipped_files(tmp_path):
    assert_ramp(load(gzipped(cube(tmp_path / "f.cube"))))
    assert_ramp(load(gzipped(vasp(tmp_path / "CHGCAR", sets=2)), array="magnetization"), 1)
    assert_refused(cut(tmp_path / "f.cube.gz"), "cut off")
    assert_refused(cut(tmp_path / "CHGCAR.gz"), "cut off")
    assert_refused(gzipped(cube(tmp_path / "f.cube", counts=(10**5,) * 3)), "promises")
    assert asked(gzipped(vasp(tmp_path / "CHGCAR.tar")))[0] == "path"
