"""Signs, limits, fill values and large integers."""

from dataclasses import replace

import netCDF4
import numpy as np
import pytest
from formats.loading import asked, assert_refused, cut, load
from numpy.testing import assert_array_equal

import topopilot as tp
from topopilot.errors import BadInput, BadParameter

NAN = np.nan
NOISE = np.random.default_rng(0).random((12, 16))


def stored(path, values, file_format="NETCDF4", **attributes):
    with netCDF4.Dataset(path, "w", format=file_format) as root:
        dims = [root.createDimension(name, size).name for name, size in zip("yx", values.shape, strict=True)]
        variable = root.createVariable("f", values.dtype, dims, fill_value=attributes.pop("_FillValue", None))
        variable.set_auto_maskandscale(False)
        variable[:] = values
        variable.setncatts(attributes)
    return path


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({"_Unsigned": "TRUE"}, [1, 129, 250, 255]),
        ({"_unsigned": 1, "_FillValue": -1}, [1, 129, 250, NAN]),
        ({"_Unsigned": "true", "missing_value": np.int16(255)}, [1, 129, 250, NAN]),
        ({"_Unsigned": "true", "valid_range": np.int8([2, -6])}, [NAN, 129, 250, NAN]),
        ({"valid_range": np.int16([0, 250])}, [1, 129, 250, NAN]),
        ({"valid_range": np.int8([1, -6])}, [1, NAN, -6, -1]),
        ({"valid_min": 0.5, "valid_max": -3.0, "scale_factor": 0.5}, [0.5, NAN, -3, -0.5]),
    ],
)
def test_the_sign_and_the_limits_of_bytes(tmp_path, attributes, expected):
    assert_array_equal(load(stored(tmp_path / "f.nc", np.int8([[1, -127], [-6, -1]]), **attributes)).values, expected)


def test_other_readings_of_a_sign(tmp_path):
    shorts = np.uint16([[1, 32769], [40000, 50000]])
    assert_array_equal(load(stored(tmp_path / "u.nc", shorts.view("i2"), _Unsigned="true")).values, shorts.ravel())
    assert load(stored(tmp_path / "i.nc", np.uint8([[1, 2], [3, 250]]), _Unsigned="false")).values[-1] == -6


@pytest.mark.parametrize("in_records", [False, True])
@pytest.mark.parametrize("file_format", ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"])
def test_a_file_cut_inside_its_last_number(tmp_path, file_format, in_records):
    path = stored(tmp_path / "f.nc", NOISE, file_format, title="Été")
    if in_records:
        with netCDF4.Dataset(path, "a") as root:
            root.createDimension("time", None)
            root.createVariable("flag", "i1", ["time"])[:] = [1, 2, 3]
            root.createVariable("g", "f4", ["time", "y", "x"])[:] = [NOISE] * 3
    assert_array_equal(load(path, array="f").values, NOISE.ravel())
    assert_refused(cut(path, 1), "cut off", array="f")


def marked(values, *fills):
    values = values.copy()
    values.flat[: len(fills)] = fills
    return values


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("fills", [[1e35], [-1e30, -1e30], [1e20, 9.96921e36]])
def test_a_huge_value_is_left_out_and_reported(dtype, fills):
    values = marked(NOISE, *fills).astype(dtype)
    field = load(values)
    assert field.missing_count == len(fills) and f"{fills[0]:g} is taken for a fill value" in field.findings()[-1]
    assert load(values, fill_values=[]).missing_count == 0


@pytest.mark.parametrize(
    "values",
    [
        1e35 * NOISE,
        1e19 * (NOISE > 0.5),
        65535 * (NOISE > 0.5),
        marked(-990 * NOISE, -999),
        marked(50_000 * NOISE, 65535),
    ],
)
def test_large_data_is_no_fill_value(values):
    assert_array_equal(load(values).values, values.ravel())


@pytest.mark.parametrize("fills", [[-999], [-32768], [99999], [-9999, -999.9]])
def test_an_isolated_sentinel_is_asked_about(fills):
    values = marked(3000 * NOISE, *fills).astype("f4")
    with pytest.raises(BadParameter) as caught:
        load(values)
    counts = [load(values, **{caught.value.parameter: choice}).missing_count for choice in caught.value.choices]
    assert counts == [len(fills), 0]


def test_a_small_file_asks_before_anything_is_computed(tmp_path):
    np.save(tmp_path / "f.npy", marked(NOISE, -999))
    assert asked(tmp_path / "f.npy") == ("fill_values", ("-999", "none"))


def test_blocks_that_hold_nothing_but_fill_values(tmp_path):
    def diagram(fill, **params):
        values = NOISE.copy()
        values[:, :7] = fill
        np.save(path := tmp_path / f"{fill}.npy", values)
        return tp.ComputePersistenceDiagram(tp.BlockwiseReading(tp.LoadScalarField(path, **params), size=4))

    expected = diagram(NAN).to_pandas()
    assert diagram(1e18).to_pandas().equals(expected) and diagram(-999, fill_values=-999).to_pandas().equals(expected)
    with pytest.raises(BadParameter, match="-999"):
        replace(tp.LoadScalarField(tmp_path / "-999.npy", fill_values=[]).unread(0).window, fills=None).read()


@pytest.mark.parametrize("base", [np.int64(2**62), np.int64(-(2**62)), np.uint64(2**63 + 12345)])
def test_integers_beyond_floats_keep_every_pair(base):
    small = (1000 * NOISE).astype(base.dtype)
    exact, large = (tp.ComputePersistenceDiagram(tp.LoadScalarField(v)).to_pandas() for v in (small, small + base))
    assert_array_equal(large.persistence, exact.persistence)


def test_every_step_has_the_offset_that_its_name_states():
    values = np.int64([1000 * NOISE, 1000 * NOISE + 5e9]) + 4 * 10**18
    first, second = tp.LoadScalarField(values, axes="t,y,x").compute()
    assert first.name == second.name == "values (minus 4000000000000000000)"
    assert_array_equal(second.values, values[1].ravel() - 4 * 10**18)
    with pytest.raises(BadInput, match=r"beyond 2\^53"):
        load(np.int64(2**62 * NOISE))
