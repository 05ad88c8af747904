import topopilot as tp
from topopilot.workflow.titles import pane_titles


def titles(*fields):
    return pane_titles([[tp.EmbedScalarField(field)] for field in fields])


def test_panes_are_titled_by_what_tells_them_apart():
    terrain, clouds = tp.LoadScalarField("sample:terrain"), tp.LoadScalarField("sample:clouds")
    smooth = tp.Smooth(clouds, sigma=2, in_cells=True)
    assert titles(clouds, smooth) == ["", "smoothed, sigma 2 (cells)"]
    assert titles(*(tp.PickSteps(smooth, first=step, last=step) for step in (0, 3))) == [
        "clouds_00.vti",
        "clouds_03.vti",
    ]
    simplified = [tp.PersistenceSimplification(terrain, epsilon=share) for share in (0.07, 0.1)]
    assert titles(*simplified) == ["simplified by 7%", "simplified by 10%"]
    masked = tp.MaskByValue(tp.Crop(clouds, x=(1, 9)), below=0)
    assert titles(clouds, masked)[1] == "x from 1 to 9, masked below 0"


def test_what_the_pictures_say_themselves_needs_no_title():
    terrain = tp.LoadScalarField("sample:terrain")
    diagram = tp.ComputePersistenceDiagram(tp.PersistenceSimplification(terrain, epsilon=0.1))
    assert pane_titles([[tp.EmbedScalarField(terrain)], [tp.EmbedPersistenceDiagram(diagram)]]) == ["", ""]
    assert titles(tp.Smooth(terrain, sigma=0.01)) == [""]
