"""Requests as chemists write them."""

import pytest
from grammar.talking import assert_runs, planning
from operations.chemistry.models import hydrogen_cube

POINTS, PATHS = "ComputeQTAIMPoints() | EmbedPoints()", "ComputeBondPaths() | EmbedCurves()"
ATOMS, CHARGES = "ExtractAtoms() | EmbedAtoms()", "ComputeBaderCharges() | EmbedBaderCharges()"


@pytest.mark.parametrize(
    ("message", "endings"),
    [
        ("do a QTAIM analysis of h2.cube", [POINTS]),
        ("show the bond critical points of h2.cube", ["ComputeQTAIMPoints(kinds=['bond']) | EmbedPoints()"]),
        ("find the BCPs and RCPs in h2.cube", ["ComputeQTAIMPoints(kinds=['bond', 'ring']) | EmbedPoints()"]),
        (
            "show the bond points of h2.cube coloured by the laplacian and labelled with atoms",
            ["ComputeQTAIMPoints(kinds=['bond']) | EmbedPoints(color_by='laplacian', labels='atoms')"],
        ),
        (
            "qtaim points of h2.cube with a density cutoff of 0.001",
            ["ComputeQTAIMPoints(min_rho=0.001) | EmbedPoints()"],
        ),
        ("show the bond paths of h2.cube with the atoms", [PATHS, ATOMS]),
        ("show the molecular graph of h2.cube", [PATHS, POINTS, ATOMS]),
        ("compute Bader charges for h2.cube", [CHARGES]),
        ("do a Bader analysis of h2.cube", [CHARGES]),
        ("show the Bader basins of h2.cube", [CHARGES]),
        ("show the atoms of h2.cube without sticks", ["ExtractAtoms() | EmbedAtoms(sticks=False)"]),
        ("show the atomic charges of h2.cube", [CHARGES]),
        ("show the grid bond saddles of h2.cube", ["ComputeBondCriticalPoints() | EmbedPoints()"]),
    ],
)
def test_a_request_reaches_its_operation(tmp_path, message, endings):
    loaded = f"LoadScalarField(path={str(hydrogen_cube(tmp_path / 'h2.cube'))!r}, array='values')"
    assert_runs(planning(tmp_path).say(message), [f"{loaded} | {ending}" for ending in endings])
