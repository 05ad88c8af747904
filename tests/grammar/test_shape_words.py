"""Requests on shapes, as people who measure scans put them."""

import numpy as np
import pytest
from grammar.talking import confirmed, planning

import topopilot as tp
from topopilot.runtime.answers import QueryJob, answer
from topopilot.workflow.query import Query

PORES = "show the pores below 0.5 in scan.npy"


@pytest.fixture
def folder(tmp_path):
    """Below 0.5 there are a hollow box and a ring."""
    scan = np.ones((17, 18, 19))
    scan[1:6, 1:6, 1:6] = scan[3, 1:6, 8:13] = 0
    scan[3, 3, 3] = scan[3, 3, 10] = 1
    np.save(tmp_path / "scan.npy", scan)
    return tmp_path


@pytest.mark.parametrize(
    ("messages", "operation", "values"),
    [
        (["show the connected components of scan.npy above 0.5"], "ComputeComponents", {"above": 0.5}),
        (["find the grains in scan.npy", "above 0.5"], "ComputeComponents", {"above": 0.5}),
        ([f"{PORES}, 6-connected"], "ComputeComponents", {"below": 0.5, "connectivity": 6}),
        ([PORES, "use 26 connectivity"], "ComputeComponents", {"below": 0.5, "connectivity": 26}),
        ([PORES, "keep the 5 largest"], "FilterRegions", {"top": 5, "rank": "largest"}),
        ([PORES, "drop the ones smaller than 10"], "FilterRegions", {"min_size": 10}),
        ([PORES, "keep those larger than 50 voxels"], "FilterRegions", {"min_points": 51}),
        ([PORES, "without boundary regions"], "FilterRegions", {"boundary": False}),
        ([PORES, "remove pores touching the border"], "FilterRegions", {"boundary": False}),
        ([PORES, "colour them by surface area"], "EmbedSegmentation", {"color_by": "surface_area"}),
        (["show the distance transform of scan.npy above 0.5"], "ComputeDistanceTransform", {"above": 0.5}),
        (
            ["show the persistence diagram of the distance map of scan.npy", "below 0.5"],
            "ComputeDistanceTransform",
            {"below": 0.5},
        ),
        (["plot the Betti curves of scan.npy", "use superlevel sets"], "ComputeBettiCurves", {"side": "above"}),
        (["show the Betti numbers of scan.npy at 0.2 and 0.7"], "ComputeBettiCurves", {"levels": [0.2, 0.7]}),
        (["show the 3 most persistent loops of scan.npy"], "ComputeCycles", {"top": 3}),
        (["show the cycles of scan.npy", "only the top 2"], "ComputeCycles", {"top": 2}),
        ([PORES, "drop those that touch the border"], "FilterRegions", {"boundary": False}),
        (["where are the tunnels in scan.npy?"], "ComputeCycles", {"top": 10}),
        (["show the Reeb graph of scan.npy at 10%", "segment it by arcs"], "ComputeTreeSegmentation", {}),
        (["show the contour tree segmentation of scan.npy at 10%"], "ComputeContourTree", {}),
    ],
)
def test_a_request_reaches_its_operation(folder, messages, operation, values):
    reply = confirmed(planning(folder), *messages)
    assert reply.status == "done" and not reply.unread, reply.text
    (params,) = (entry.params for entry in reply.workflow.nodes if entry.op == operation)
    assert {name: params[name] for name in values} == values


def test_the_morse_smale_complex_is_its_cells_separatrices_and_points(folder):
    workflow = planning(folder).say("show the Morse-Smale complex of scan.npy at 10%").workflow
    (view,) = workflow.views
    drawn = {entry.op for entry in workflow.nodes if entry.id in view}
    assert drawn == {"EmbedSegmentation", "EmbedCurves", "EmbedPoints"}


def test_pores_tunnels_and_cavities_are_counted(folder):
    reply = planning(folder).say("how many pores, tunnels and cavities does scan.npy have below 0.5?")
    assert reply.status == "reply" and "betti curves" in reply.text.lower() and "`levels = 0.5`" in reply.text
    curves = tp.ComputeBettiCurves(tp.LoadScalarField(folder / "scan.npy"), levels=[0.5])
    assert "2 components, 1 tunnel and 1 cavity" in answer(QueryJob(curves, Query(ask="count")))


@pytest.mark.parametrize("name", ["pores.tif", "pores.nii.gz", "pores.nrrd"])
def test_labels_are_saved_as_images(folder, name):
    chat = planning(folder)
    chat.say(PORES)
    reply = chat.say(f"save the labels as {name}")
    assert reply.status == "done" and not reply.unread, reply.text
