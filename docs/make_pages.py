"""Writes the generated pages: the reference of operations, and the gallery with its pictures."""

import tempfile
from contextlib import closing
from pathlib import Path

from PIL import Image

from topopilot.agents.builtin import Builtin
from topopilot.conversation.session import Conversation
from topopilot.reports.catalogue import catalogue_text

DOCS = Path(__file__).parent
PICTURE_WIDTH = 1500
REFERENCE_HEAD = """# Operations

Generated from the catalogue by `docs/make_pages.py`; `topopilot operations` prints the same. In Python each is
`tp.Name(input, parameter=value)`.

"""
GALLERY_HEAD = """# Gallery

The nine case studies of the TopoPilot paper, on the built-in samples in place of the paper's data, and three
[figures](figures.md) made for print. `docs/make_pages.py` plays each conversation with the built-in orchestrator and
writes this page. Replies are shown without their choices and values.
"""
STUDIES = {
    "A simplified persistence diagram": [
        "show the storm sample in kindlmann",
        "put its simplified persistence diagram next to it",
        "4%",
    ],
    "The critical points of a molecule": [
        "show the molecule sample with its critical points",
        "just the maxima, simplified by 1%",
    ],
    "A merge tree, then the contour tree": [
        "show the front sample at step 6 with its split tree",
        "10%",
        "replace the merge tree with the contour tree",
    ],
    "A Morse-Smale segmentation": [
        "smooth the terrain sample by 3 cells and show it",
        "next to it, put the Morse-Smale segmentation with all critical points, simplified by 12%",
    ],
    "Tracking clouds": [
        "show the clouds sample in gray and track its maxima",
        "10%, all steps, partial",
    ],
    "A vector field's critical points": ["show the duffing sample with its critical points"],
    "Tracking vortices": [
        "show the wake sample and track its critical points",
        "the first 8 steps, with emd",
    ],
    "A symmetric tensor field": ["show the stress sample with its degenerate points", "use a log scale"],
    "An asymmetric tensor field": [
        "show the eigenvector partition of the ocean sample",
        "put the eigenvalue partition next to it",
    ],
    "A map figure, two columns wide": [
        "show the planet sample in coolwarm centred at 1013, with contours every 5 hPa",
        "next to it, put the Morse-Smale segmentation with all critical points, simplified by 10%",
        "use the robinson projection in pane 1 and the north polar projection in pane 2",
        'set the title "Sea-level pressure" for pane 1, and the title "Morse-Smale cells" for pane 2',
        "make it 180 mm wide, with panel letters",
    ],
    "A signed orbital": [
        "show the isosurfaces of the orbital sample at -0.005 and 0.005 in coolwarm",
        'view it from azimuth 30, elevation 15, title it "Hydrogen $3d_{z^2}$", and make it 88 mm wide',
    ],
    "A volume with a hand-set transfer function": [
        "show the storm sample in inferno",
        "opacity 0 at 12, 0.08 at 22, 0.03 at 40 and 0.9 at 62",
        'colour bar label "Wind speed (m/s)", label the x axis "East (km)" and label the y axis "North (km)"',
        'label the z axis "Height (100 m)", and view it from azimuth -60, elevation 45',
    ],
}


def gist(reply):
    """A question without its choices, or a report without its values."""
    if reply.status == "question":
        return " ".join(question.text for question in reply.questions)
    assert reply.status == "done", reply.text
    return "\n".join(line for line in reply.text.splitlines() if line[:1].isdigit())


def study(conversation, number, title, turns):
    conversation.reset()
    lines = [f"## {title}"]
    for turn in turns:
        reply = conversation.say(turn)
        lines += [f"> {turn}", gist(reply)]
    image = DOCS / f"images/gallery-{number}.webp"
    with Image.open(reply.files[0]) as picture:
        picture.thumbnail((PICTURE_WIDTH, PICTURE_WIDTH))
        picture.save(image, quality=88)
    return "\n\n".join([*lines, f"![{title}](images/{image.name})"])


def main():
    (DOCS / "operations.md").write_text(f"{REFERENCE_HEAD}{catalogue_text()}\n", encoding="utf-8")
    (DOCS / "images").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as out, closing(Conversation(Builtin(), Path(out))) as conversation:
        studies = [study(conversation, number, *entry) for number, entry in enumerate(STUDIES.items(), 1)]
    (DOCS / "gallery.md").write_text("\n".join([GALLERY_HEAD, "\n\n".join(studies), ""]), encoding="utf-8")


if __name__ == "__main__":
    main()
