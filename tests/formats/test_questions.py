"""What the readers ask can be answered in a conversation."""

import numpy as np
import pytest
import xarray as xr
from grammar.talking import last_reply, planning
from PIL import Image


@pytest.fixture
def talk(tmp_path):
    x, y, heads = np.random.default_rng(0).random((3, 30))
    np.savetxt(tmp_path / "wells.csv", np.column_stack([x, y, heads]), header="x y head")
    xr.Dataset({"lon": ("node", x), "lat": ("node", y)}).to_netcdf(tmp_path / "grid.nc")
    xr.Dataset({"salt": (("time", "depth", "node"), np.tile(heads, (2, 3, 1)))}, {"time": [0, 6]}).to_netcdf(
        tmp_path / "sea.nc"
    )
    (tmp_path / "scan").mkdir()
    for z in range(3):
        Image.fromarray(np.eye(9, dtype=np.uint8)).save(tmp_path / f"scan/{z}.png")
    return planning(tmp_path)


@pytest.mark.parametrize(
    ("messages", "settled"),
    [
        (["show wells.csv", "yes"], {"triangulate": "surface"}),
        (["show wells.csv", "yes, triangulate"], {"triangulate": "surface"}),
        (["show wells.csv triangulated"], {"triangulate": "surface"}),
        (["show the scan folder", "a volume"], {"join": "slices"}),
        (["show the scan folder", "time steps"], {"join": "stored"}),
        (["show the scan folder as slices with a voxel size of 1.3 µm"], {"join": "slices", "spacing": "1.3 µm"}),
        (["show the scan folder with voxel size 0.5 x 0.5 x 2 mm"], {"spacing": "0.5 x 0.5 x 2 mm"}),
        (
            ["show sea.nc with times in hours", "grid.nc", "depth=2"],
            {"mesh_file": "grid.nc", "axes": "depth=2", "time_unit": "hours"},
        ),
    ],
)
def test_answers(talk, messages, settled):
    reply = last_reply(talk, *messages)
    assert reply.status == "done", reply.text
    assert settled.items() <= reply.workflow.nodes[0].params.items()
