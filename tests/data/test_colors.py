import subprocess
import sys

import matplotlib
import numpy as np
import pytest

from topopilot.data.colors import canonical_colormap, color_names, color_table, colormap_phrases, distinct_colors, rgb


@pytest.mark.parametrize(
    ("said", "name"),
    [
        ("Kindlmann", "kindlmann"),
        ("coolwarm", "coolwarm"),
        ("VIRIDIS_R", "viridis_r"),
        ("reversed viridis", "viridis_r"),
        ("Cool  to Warm", "paraview:coolwarm"),
        ("warm-cold", "paraview:coolwarm_r"),
        ("warm cold reversed", "paraview:coolwarm"),
        ("cmocean speed", "cmocean:speed"),
        ("cmasher:Ember_r", "cmasher:ember_r"),
    ],
)
def test_colormaps_have_one_spelling(said, name):
    assert canonical_colormap(said) == name


def test_an_unknown_colormap_is_told_its_near_misses():
    with pytest.raises(ValueError, match=r"viridus.*Did you mean viridis"):
        canonical_colormap("viridus")


def test_every_phrase_leads_to_colours_without_a_warning(caplog):
    for name in set(colormap_phrases().values()):
        assert canonical_colormap(name) == name
        assert color_table(name).shape == (256, 3)
    assert not caplog.records


def test_phrases_cover_matplotlib_but_leave_everyday_words_alone():
    phrases = colormap_phrases()
    assert {name.lower() for name in matplotlib.colormaps} <= set(phrases)
    assert not {"speed", "curl", "dense", "fast"} & set(phrases)


@pytest.mark.parametrize("name", ["viridis", "RdBu_r", "coolwarm", "gray"])
def test_colours_are_matplotlibs(name):
    assert color_table(name) == pytest.approx(matplotlib.colormaps[name](np.linspace(0, 1, 256))[:, :3], abs=0.02)


def test_extended_kindlmann_brightens_all_the_way():
    luminance = color_table("extended kindlmann")[::5] ** 2.2 @ (0.2126, 0.7152, 0.0722)
    assert (np.diff(luminance) > 0).all()


def test_colours_by_name_and_hex():
    assert rgb("Magenta") == rgb("#f0f") == rgb("#FF00ff") == (1, 0, 1)
    assert rgb("light blue") == rgb("lightblue")
    assert all(max(rgb(name)) <= 1 for name in color_names())


@pytest.mark.parametrize("bad", ["", "blurple", "#12", "#12345678", "rgb(999, 0, 0)"])
def test_other_colours_are_refused(bad):
    with pytest.raises(ValueError, match="no colour"):
        rgb(bad)


def test_distinct_colours_are_steady_and_neighbours_differ():
    colors = distinct_colors(np.arange(1000))
    assert np.array_equal(distinct_colors(np.array([700, 3])), colors[[700, 3]])
    assert np.linalg.norm(np.diff(colors, axis=0), axis=1).min() > 0.25
    assert 0 <= colors.min() < colors.max() <= 1
    assert distinct_colors(np.array([], int)).shape == (0, 3)


def test_importing_loads_nothing_heavy():
    code = (
        "import sys; from topopilot.data import colors, opacity; from topopilot.render import picture, video;"
        "colors.colormap_phrases();"
        "assert not {'vtkmodules', 'matplotlib', 'av', 'cmap', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
