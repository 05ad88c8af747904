"""Small files, among which every parameter of the loaders has a use."""

import numpy as np
import xarray as xr
from small_files import hills, ripples, write_grid, write_study

PEAKS = [(0, 10, 6.5), (6, 4, 9), (14, 4, 8), (22, 4, 7), (8, 15, 3), (16, 15, 2), (24, 15, 1.2)]
"""The (x, y, height) of each hill of range.vti. The first is on the boundary."""


def write_files(folder):
    write_study(folder)
    write_grid(folder / "range.vti", height=hills(*PEAKS))
    write_grid(folder / "Ann's runs/run 7.vti", **{"sea level": ripples((9, 11), 1), "maxima": ripples((9, 11), 2)})
    stress = np.stack([ripples((5, 6, 7), seed) for seed in range(6)], axis=-1)
    write_grid(folder / "stress.vti", strain=stress[..., 0], stress=stress)
    for step in range(5):
        write_grid(folder / f"gusts/gust{step}.vti", u=ripples((9, 11), step), v=ripples((9, 11), step + 9))
    np.save(folder / "stack.npy", ripples((5, 6, 7), 0))
    for width in range(1, 5):
        np.save(folder / f"parts{width}.npy", ripples((6, 7, width), width))
        ripples((6, 7, width), width).astype("float32").tofile(folder / f"dump{width}.raw")
    for name in ("matrix.csv", "other.csv"):
        np.savetxt(folder / name, np.add.outer(np.arange(6), np.arange(7) * 2), delimiter=",")
    x, y, *columns = np.random.default_rng(0).random((6, 40))
    rows = [np.column_stack([x, y, 0 * x + time, *columns]) for time in (0, 6)]
    np.savetxt(folder / "wells.csv", np.vstack(rows), header="x y time u v w q")
    xr.Dataset({"lon": ("node", x), "lat": ("node", y)}).to_netcdf(folder / "bay_grid.nc")
    at_nodes = {name: (("time", "node"), [own, own]) for name, own in zip("uvwq", columns, strict=True)}
    xr.Dataset(at_nodes, {"time": [0, 6]}).to_netcdf(folder / "bay.nc")
    (folder / "ridge.heights").write_text("1 2 3 2\n2 5 1 0\n0 1 4 1\n")
    _write_cube(folder / "water.cube")
    _write_forecast(folder / "forecast.nc")
    _write_ocean(folder / "ocean.nc")
    return folder


def _write_cube(path):
    header = "water\n\n2 0 0 0\n4 0.5 0 0\n5 0 0.5 0\n6 0 0 0.5\n8 8.0 0.5 0.5 0.5\n1 1.0 1.0 1.5 2.0\n"
    path.write_text(header + "".join(" ".join(map(str, row)) + "\n" for row in ripples((20, 6), 0) + 3))


def _write_forecast(path):
    """Pressure in Pa on a grid in metres, at hours 0, 48, ... 240."""
    pressure = 100_000 + 500 * np.stack([ripples((9, 11), step) for step in range(6)])
    coordinates = {
        "time": ("time", np.arange(6) * 48.0, {"units": "hours", "axis": "T"}),
        "y": ("y", np.arange(9) * 1000.0, {"units": "m", "axis": "Y"}),
        "x": ("x", np.arange(11) * 1000.0, {"units": "m", "axis": "X"}),
    }
    xr.Dataset({"pressure": (("time", "y", "x"), pressure, {"units": "Pa"})}, coordinates).to_netcdf(path)


def _write_ocean(path):
    """A 3D flow and a temperature in K, on the first five days of March 2020."""
    coordinates = {
        "time": np.datetime64("2020-03-01", "ns") + np.arange(5) * np.timedelta64(1, "D"),
        "depth": ("depth", np.arange(4.0), {"units": "m", "positive": "down"}),
        "y": ("y", np.arange(5.0), {"units": "m", "axis": "Y"}),
        "x": ("x", np.arange(6.0), {"units": "m", "axis": "X"}),
    }
    units = {"u": "m/s", "v": "m/s", "w": "m/s", "theta": "K"}
    arrays = {
        name: (tuple(coordinates), ripples((5, 4, 5, 6), seed), {"units": unit})
        for seed, (name, unit) in enumerate(units.items())
    }
    xr.Dataset(arrays, coordinates).to_netcdf(path)
