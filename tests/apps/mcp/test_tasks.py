"""Whole tasks: extract, export for a pipeline, and answer questions. The files are read back by VTK and NumPy."""

import json
from xml.etree import ElementTree

import netCDF4
import nibabel
import numpy as np
import pytest
from apps.mcp.hosts import FIELD, Person, data, done, failed, id_in, node, peaks, run, table
from PIL import Image
from small_files import ripples, rows, write_grid
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonDataModel import VTK_LINE, VTK_VERTEX
from vtkmodules.vtkIOLegacy import vtkDataSetReader
from vtkmodules.vtkIOXML import vtkXMLGenericDataObjectReader


def read(path):
    reader = vtkDataSetReader() if path.suffix == ".vtk" else vtkXMLGenericDataObjectReader()
    reader.SetFileName(str(path))
    reader.Update()
    return reader.GetOutput()


def arrays(attributes):
    return {
        attributes.GetArrayName(n): vtk_to_numpy(attributes.GetArray(n)) for n in range(attributes.GetNumberOfArrays())
    }


def cell_types(mesh):
    return {mesh.GetCellType(cell) for cell in range(mesh.GetNumberOfCells())}


def test_a_format_may_have_two_suffixes(drive, study):
    async def script(client):
        result = await run(client, node("field", "LoadScalarField", path="block.vti"))
        await done(client, "export", result=result, files=[{"what": "data", "node": "field", "suffix": ".nii.gz"}])

    drive(script)
    (written,) = study.rglob("field-1.nii.gz")
    assert nibabel.load(written).shape == read(study / "block.vti").GetDimensions()


def test_a_trees_nodes_and_edges_go_to_separate_files(drive, study):
    field = node("field", "LoadScalarField", path="block.vti")
    tree = [field, peaks(0.02)[1], node("tree", "ComputeMergeTree", "clean")]
    files = [data("tree", "nodes.vtk", part="nodes", arrays=["CriticalType", "level"], names={"Scalar": "level"})]
    files += [data("tree", "edges.vtk", part="edges"), data("tree", "nodes.csv", part="nodes", arrays=["value", "x"])]

    async def script(client):
        await done(client, "export", result=(result := await run(client, *tree)), files=files)
        assert "Only a tree" in await failed(
            client, "export", result=result, files=[data("clean", "a.vti", part="nodes")]
        )
        return await done(client, "query", result=result, node="tree", ask="count", rows="arcs")

    count = int(drive(script).split()[0])
    nodes, edges = read(study / "nodes.vtk"), read(study / "edges.vtk")
    assert (cell_types(nodes), cell_types(edges)) == ({VTK_VERTEX}, {VTK_LINE})
    assert nodes.GetNumberOfPoints() - 1 == edges.GetNumberOfCells() == count > 1
    written = arrays(nodes.GetPointData())
    assert list(written) == ["CriticalType", "level"]
    x, y, z = vtk_to_numpy(nodes.GetPoints().GetData()).astype(int).T
    minima = written["CriticalType"] == 0
    assert np.array_equal(written["level"][minima], ripples((8, 9, 10), 0)[z, y, x][minima])
    assert [list(row.items()) for row in rows(study / "nodes.csv")] == [
        [("value", repr(value)), ("x", f"{at}.0")] for value, at in zip(written["level"].tolist(), x, strict=True)
    ]


def test_a_segmentation_keeps_one_renamed_array_and_its_regions_can_be_paged(drive, study):
    write_grid(study / "rough.vti", height=np.random.default_rng(0).random((40, 40)))
    nodes = [node("field", "LoadScalarField", path="rough.vti")]
    nodes += [node("cells", "ComputeMorseSmaleSegmentation", "field", waives=["unsimplified"])]
    files = [data("cells", "all.vti"), data("cells", "up.vti", arrays=["Minimum"], names={"Minimum": "Basin"})]

    async def script(client):
        text = await done(client, "run", nodes=nodes)
        assert "ascending manifold" in text
        await done(client, "export", result="r1", files=files)
        about = {"result": "r1", "node": "cells"}
        pages = [
            await done(client, "query", **about, ask="list", by="points", n=200, offset=at) for at in (0, 200, 400)
        ]
        assert "past the end" in await failed(client, "query", **about, ask="list", offset=1600)
        return [row for page in pages for row in table(page)], table(
            await done(client, "query", **about, ask="summary")
        )

    listed, summary = drive(script)
    everything, chosen = arrays(read(study / "all.vti").GetPointData()), arrays(read(study / "up.vti").GetPointData())
    assert list(chosen) == ["Basin"]
    assert np.array_equal(chosen["Basin"], everything["Minimum"])
    sizes = np.bincount(everything["Partition"])
    assert [int(row["points"]) for row in listed] == sorted(sizes, reverse=True)[:600]
    assert len({row["region"] for row in listed}) == len(listed)
    figures = {row["column"]: row for row in summary}
    assert (figures["points"]["sum"], int(figures["minimum_vertex"]["distinct"])) == ("1600", len(set(chosen["Basin"])))


def test_a_tensors_classes_are_counted_and_its_points_ranked_by_a_formula(drive, study):
    nodes = [
        node("tensor", "LoadAsymmetricTensorField", path="shear.vti"),
        node("dots", "ComputeDegeneratePoints", "tensor"),
    ]
    nodes += [node("parts", "ComputeEigenvaluePartition", "tensor")]

    async def script(client):
        about = {"result": await run(client, *nodes), "ask": "list"}
        await done(client, "export", result="r1", files=[data("parts", "parts.vti"), data("dots", "dots.vtk")])
        assert "They have: x, y, z" in await failed(client, "query", **about, node="dots", by="x + height")
        classes = await done(client, "query", **about, node="parts")
        return table(classes), table(await done(client, "query", **about, node="dots", by="x + y", n=1))

    classes, (farthest,) = drive(script)
    labels = arrays(read(study / "parts.vti").GetPointData())["Partition"]
    assert [int(row["points"]) for row in classes] == np.bincount(labels, minlength=5).tolist()
    places = vtk_to_numpy(read(study / "dots.vtk").GetPoints().GetData())
    assert float(farthest["x + y"]) == pytest.approx(places.sum(axis=1).max())


def test_a_diagram_is_filtered_by_persistence(drive, study):
    nodes = [FIELD, node("all", "ComputePersistenceDiagram", "field")]
    nodes += [node("strong", "FilterPairs", "all", min_persistence=0.3), node("top", "FilterPairs", "all", top=1)]

    async def script(client):
        files = [data("all", "all.csv"), data("strong", "strong.vtk"), data("top", "top.csv")]
        await done(client, "export", result=await run(client, *nodes), files=files)

    drive(script)
    every = [float(row["persistence"]) for row in rows(study / "all.csv")]
    kept = arrays(read(study / "strong.vtk").GetCellData())
    assert kept["Persistence"].tolist() == [value for value in every if value >= 0.3] != every
    assert kept["IsFinite"].tolist() == [0, 1]
    assert rows(study / "top.csv") == rows(study / "all.csv")[:1]


def test_exports_record_their_values_and_which_were_relayed(drive, study):
    files = [data("peaks", "peaks.vtk"), data("peaks", "peaks.vtp"), data("clean", "clean.vtk"), data("clean", "c.nc")]

    async def script(client):
        await done(client, "export", result=await run(client, *peaks()), files=files)

    drive(script)
    records = [
        read(study / file["path"]).GetFieldData().GetAbstractArray("provenance").GetValue(0) for file in files[:3]
    ]
    with netCDF4.Dataset(study / "c.nc") as root:
        records.append(root.provenance)
    for record in records:
        field, clean, *_ = json.loads(record)["nodes"]
        assert (field["params"]["path"], field["origins"]["array"]) == ("hills.vti", "file")
        assert (clean["params"]["epsilon"], clean["origins"]["epsilon"]) == (0.1, "relayed")


@pytest.mark.parametrize("person", [None, Person()])
def test_a_picture_records_its_values_and_prints_those_that_nobody_confirmed(drive, study, person):
    layers = [node("map", "EmbedScalarField", "field"), node("dots", "EmbedPoints", "peaks", colors={"maxima": "red"})]

    async def script(client):
        drawing = {"views": [["map", "dots"]], "panes": [{"title": "Two hills"}], "figure": {"dpi": 60}}
        drawn = await done(client, "render", result=await run(client, *peaks(), *layers), **drawing)
        files = [{"what": "picture", "path": f"hills.{suffix}"} for suffix in ("png", "svg")]
        await done(client, "export", result=id_in(drawn), files=files)

    drive(script, person)
    lettering = " ".join(
        " ".join(text.itertext()) for text in ElementTree.parse(study / "hills.svg").findall(".//{*}text")
    )
    assert "Two hills" in lettering
    assert ("epsilon = 0.1" in lettering) == (person is None)
    with Image.open(study / "hills.png") as picture:
        (clean,) = (entry for entry in json.loads(picture.text["Description"])["nodes"] if entry["id"] == "clean")
    assert (clean["params"]["epsilon"], clean["origins"]["epsilon"]) == (0.1, "answer" if person else "relayed")


def test_tracks_are_drawn_alone_and_a_series_export_says_what_it_holds(drive):
    nodes = [node("field", "LoadScalarField", path="days"), *peaks()[1:], node("lines", "EmbedTracks", "tracks")]
    nodes += [node("tracks", "TrackPoints", "peaks", backend="emd", steps=-1)]

    async def script(client):
        result = await run(client, *nodes, views=[["lines"]])
        told = await done(client, "export", result=result, files=[data("peaks", "p.vtp", names={"Scalar": "h"})])
        assert "Scalar named h. It has all 4 time steps" in told
        return table(await done(client, "query", result=result, node="tracks", ask="list"))

    assert [(row["steps"], row["boundary_steps"]) for row in drive(script)] == [("4", "0")] * 2


def test_a_host_is_warned_of_components_given_against_their_names(drive):
    flow = node("flow", "LoadVectorField", path="eddy.vti", arrays=["v", "u"])
    assert "their names say u, v" in drive(lambda client: done(client, "run", nodes=[flow]))
