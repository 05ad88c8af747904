"""Zarr and HDF5 say the same things as NetCDF, in types of their own."""

import h5py
import numpy as np
import pytest
import zarr

import topopilot as tp

VALUES = np.random.default_rng(0).random((2, 5, 6))
DAYS = ["2020-01-05", "2020-02-01"]


@pytest.mark.filterwarnings("ignore:The data type")
@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("dtype", ["M8[D]", "U10", "S10", np.dtypes.StringDType()])
def test_zarr_gives_its_dates_and_its_periodicity(tmp_path, version, dtype):
    root = zarr.open_group(tmp_path / "f.zarr", mode="w", zarr_format=version, attributes={"periodic_axes": "x y"})
    for name, values, axes in (("f", VALUES, ["time", "y", "x"]), ("time", np.array(DAYS, dtype), ["time"])):
        root.create_array(name, data=values, attributes={"_ARRAY_DIMENSIONS": axes})
    found = tp.LoadScalarField(tmp_path / "f.zarr").type
    assert ([found.timeline.title(step) for step in (0, 1)], found.grid.periodic) == (DAYS, (True, True, False))


@pytest.mark.parametrize("text", [str, np.bytes_])
def test_hdf5_gives_its_dates_and_its_periodicity(tmp_path, text):
    with h5py.File(tmp_path / "f.h5", "w") as file:
        file.attrs["periodic_axes"], file["f"], file["time"] = text("x y"), VALUES, list(map(text, DAYS))
        for axis, label in zip(file["f"].dims, ("time", "y", "x"), strict=True):
            axis.label = label
        file["time"].dims[0].label = "time"
    found = tp.LoadScalarField(tmp_path / "f.h5").type
    assert ([found.timeline.title(step) for step in (0, 1)], found.grid.periodic) == (DAYS, (True, True, False))
