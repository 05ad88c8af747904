"""Writes the generated pages: the reference of operations, the gallery, and the studies in `studies/`."""

import argparse
import re
import tempfile
import tomllib
from contextlib import closing
from pathlib import Path

import pandas as pd
from PIL import Image

from topopilot.agents.builtin import Builtin
from topopilot.conversation.session import Conversation
from topopilot.reports.catalogue import catalogue_text

DOCS = Path(__file__).parent
PICTURE_WIDTH = 1500
TABLE_ROWS = 8
STEP_NUMBERS = re.compile(r"^\d+\. | of \d+( and \d+)*(?=:|$)")
REFERENCE_HEAD = """# Operations

Generated from the catalogue by `docs/make_pages.py`; `topopilot operations` prints the same. In Python each is
`tp.Name(input, parameter=value)`.

"""
GALLERY_HEAD = """# Gallery

The nine case studies of the TopoPilot paper, on the built-in samples in place of the paper's data, and three
[figures](figures.md) made for print. `docs/make_pages.py` plays each conversation with the built-in orchestrator and
writes this page. Replies are cut down to their questions and their new results.

Whole studies, from a file to a figure and a table, have pages of their own:
"""
GALLERY = {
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


def gist(reply, told):
    """A question without its choices, an answer without its workings, or the steps that aren't among those `told`."""
    if reply.status == "question":
        return " ".join(question.text for question in reply.questions)
    assert reply.status in ("done", "reply"), reply.text
    if reply.status == "reply":
        return reply.text.partition("How it was got")[0].strip()
    steps = [STEP_NUMBERS.sub("", line) for line in reply.text.splitlines() if line[:1].isdigit()]
    new = [f"- {step}" for step in steps if step not in told and not step.startswith("Draw ")]
    told.update(steps)
    return "\n".join(new)


def played(conversation, turns, title, image):
    """The paragraphs of a conversation, its last picture and the tables that it saved."""
    conversation.reset()
    paragraphs, files, told = [], [], set()
    for turn in turns:
        reply = conversation.say(turn)
        paragraphs += filter(None, [f"> {turn}", gist(reply, told).replace(f"{conversation.out}/", "")])
        files += map(Path, reply.files)
    with Image.open([file for file in files if file.suffix == ".png"][-1]) as picture:
        picture.thumbnail((PICTURE_WIDTH, PICTURE_WIDTH))
        picture.save(DOCS / "images" / image, quality=88)
    return paragraphs, f"![{title}](images/{image})", [file for file in files if file.suffix == ".csv"]


def table_text(file):
    table = pd.read_csv(file)
    shown = [
        [f"{cell:.5g}" if isinstance(cell, float) else str(cell) for cell in row] for row in table.to_numpy(object)
    ]
    rows = [table.columns, ["---"] * len(table.columns), *shown[:TABLE_ROWS]]
    part = f", of which these are the first {TABLE_ROWS}" if len(table) > TABLE_ROWS else ""
    return f"`{file.name}` has {len(table)} rows{part}:\n\n" + "\n".join(f"| {' | '.join(row)} |" for row in rows)


def write_study(name, data):
    study = tomllib.loads((DOCS / "studies" / f"{name}.toml").read_text(encoding="utf-8"))
    with tempfile.TemporaryDirectory() as folder:
        for file in study.get("files", ()):
            (Path(folder) / file).symlink_to((data / file).resolve(strict=True))
        with closing(Conversation(Builtin(), Path(folder), Path(folder))) as conversation:
            paragraphs, picture, tables = played(conversation, study["turns"], study["title"], f"study-{name}.webp")
        parts = [f"# {study['title']}", study["about"], study.get("credit", ""), *paragraphs]
        parts += [picture.replace("(images/", "(../images/"), *map(table_text, tables)]
    text = "\n\n".join(part.strip() for part in parts if part)
    (DOCS / "studies" / f"{name}.md").write_text(f"{text}\n", encoding="utf-8")


def write_gallery():
    pages = [GALLERY_HEAD.strip()]
    for file in sorted((DOCS / "studies").glob("*.toml")):
        pages[0] += f"\n- [{tomllib.loads(file.read_text(encoding='utf-8'))['title']}](studies/{file.stem}.md)"
    with tempfile.TemporaryDirectory() as out, closing(Conversation(Builtin(), Path(out))) as conversation:
        for number, (title, turns) in enumerate(GALLERY.items(), 1):
            paragraphs, picture, _ = played(conversation, turns, title, f"gallery-{number}.webp")
            pages += [f"## {title}", *paragraphs, picture]
    (DOCS / "gallery.md").write_text("\n\n".join(pages) + "\n", encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="+", help="operations, gallery, or the name of a study")
    parser.add_argument("--data", type=Path, default=Path(), help="the folder with the public files that studies name")
    arguments = parser.parse_args()
    for page in arguments.pages:
        if page == "operations":
            (DOCS / "operations.md").write_text(f"{REFERENCE_HEAD}{catalogue_text()}\n", encoding="utf-8")
        elif page == "gallery":
            write_gallery()
        else:
            write_study(page, arguments.data)


if __name__ == "__main__":
    main()
