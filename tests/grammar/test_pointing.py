"""Words that only point at something give no value and draw nothing."""

import pytest
from grammar.talking import assert_plans, confirmed

HILLS = "LoadScalarField(path='hills.vti', array='height')"
SIMPLER = f"{HILLS} | PersistenceSimplification(epsilon=0.05)"
DIPS = f"{SIMPLER} | ComputeCriticalPoints(kinds=['minima']) | EmbedPoints()"


@pytest.mark.parametrize(
    ("words", "chains"),
    [
        ("put a marker on every dip in hills.vti at 5%, nothing else in the picture", [DIPS]),
        ("minima of hills.vti at 5%, just that one file", [DIPS]),
        (
            "diagram of hills.vti, the persistence one",
            [f"{HILLS} | ComputePersistenceDiagram() | EmbedPersistenceDiagram()"],
        ),
        (
            "A friend told me the merge tree is worth a look. Can I see it for hills.vti? Threshold 5%.",
            [f"{SIMPLER} | ComputeMergeTree() | EmbedTree()"],
        ),
    ],
)
def test_only_what_is_named_is_drawn(chat, words, chains):
    assert_plans(confirmed(chat, words), chains)


def test_the_morse_smale_complex_is_its_cells_separatrices_and_points(chat):
    drawn = [
        "ComputeMorseSmaleSegmentation() | EmbedSegmentation()",
        "ComputeMorseSmaleSeparatrices() | EmbedCurves()",
        "ComputeCriticalPoints(kinds=['minima', 'saddles', 'maxima']) | EmbedPoints()",
    ]
    chains = [f"{SIMPLER} | {end}" for end in drawn]
    assert_plans(confirmed(chat, "show the Morse-Smale complex of hills.vti", "5%"), chains)
    assert_plans(chat.say("hide the separatrices of the Morse-Smale complex"), chains[::2])
