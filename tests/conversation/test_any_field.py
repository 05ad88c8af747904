"""Whatever a loader can give is drawn when it is shown, or else a slice of it is offered."""

import numpy as np
import pytest
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkFiltersGeneral import vtkDataSetTriangleFilter
from vtkmodules.vtkFiltersSources import vtkSphereSource
from vtkmodules.vtkIOXML import vtkXMLDataSetWriter

from topopilot.agents.builtin import Builtin
from topopilot.conversation.session import Conversation

ENTRIES = {
    "scalar": (["f"], ["f"]),
    "vector": (["u", "v"], ["u", "v", "w"]),
    "symmetric tensor": (["xx", "xy", "yy"], ["xx", "xy", "xz", "yy", "yz", "zz"]),
    "asymmetric tensor": (["xx", "xy", "yx", "yy"], [row + column for row in "xyz" for column in "xyz"]),
}


def made_by(source, given=None):
    if given:
        source.SetInputData(given)
    source.Update()
    return source.GetOutput()


def domain(name):
    if name == "surface":
        sphere = made_by(vtkSphereSource())
        sphere.GetPointData().Initialize()
        return sphere, ".vtp"
    grid = vtkImageData()
    grid.SetDimensions(5, 4, 1 if "2D" in name else 3)
    return (grid, ".vti") if "grid" in name else (made_by(vtkDataSetTriangleFilter(), grid), ".vtu")


@pytest.mark.parametrize("kind", ENTRIES)
@pytest.mark.parametrize("where", ["2D grid", "3D grid", "2D mesh", "3D mesh", "surface"])
def test_every_field_comes_to_a_picture(tmp_path, kind, where):
    (data, suffix), rng = domain(where), np.random.default_rng(0)
    for name in ENTRIES[kind]["2D" not in where]:
        column = numpy_to_vtk(rng.random(data.GetNumberOfPoints()), deep=True)
        column.SetName(name)
        data.GetPointData().AddArray(column)
    writer = vtkXMLDataSetWriter()
    writer.SetFileName(str(tmp_path / f"data{suffix}"))
    writer.SetInputData(data)
    writer.Write()

    talk = Conversation(Builtin(), tmp_path / "out", tmp_path, plan_only=True)
    reply = talk.say(f"show the {kind} field in data{suffix}")
    for _ in range(4):
        if reply.status == "question":
            reply = talk.say(
                "; ".join(one.choices[0][0] if one.choices else "position 1" for one in reply.questions[:1])
            )
    assert reply.status == "done", reply.text
    is_sliced = any(entry.op == "Slice" for entry in reply.workflow.nodes)
    assert is_sliced == ("3D" in where and "tensor" in kind)
    assert kind.title().replace(" ", "") in reply.workflow.nodes[0].op
