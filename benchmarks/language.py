"""How long it takes to plan a one-line request and a task sheet of 300 words. Nothing is computed.

uv run python benchmarks/language.py
"""

import statistics
import tempfile
import time
from pathlib import Path

from topopilot.agents.builtin import Builtin
from topopilot.conversation.session import Conversation
from topopilot.evaluation.stand_ins import write_stand_ins
from topopilot.grammar.reading import reader

REPEATS = 5
LINES = (
    "draw ../../data/fracture.vti in cividis and mark its minima, simplified by 6%",
    "I'd like the split tree of the humidity in ../../data/weather.vti at threshold 0.03",
    "put isosurfaces at -0.4 and 0.9 on ../../data/Tornado.vti",
    "follow the peaks of ../../data/cloud through 8 steps with sinkhorn, threshold 12%",
    "could you plot the wedges and trisectors of ../../data/brain.vti",
    "where does the flow in ../../data/dampedOscillator.vti stagnate, roughly speaking?",
    "give me a quick look at the deepest hollows of ../../data/Isabel.vti, ignoring the tiny wiggles under 8%",
)
SHEET = """Practical 6: pressure systems and their topology

Background. Forecasters have long picked out highs and lows by eye, which works well enough on a smooth chart but
poorly on modern model output, where every gust leaves a dent of its own. In this practical you will let persistence
decide which of them matter. The data were kindly provided by the regional weather service, and cover a single
afternoon in late October. Please work in pairs, and allow about 90 minutes.

Tasks
1. Open ../../data/weather.vti and select the array called pressure. The other two arrays belong to next week's session.
2. The model leaves some grid-scale ripple behind, so smooth the field by 1.5 cells before doing anything else.
3. Display the smoothed pressure with the coolwarm colormap, so that it resembles the charts on page 41 of the handbook.
4. Apply persistence simplification with a threshold of 7%. Students often ask why we chose this value, and the honest
   answer is that it worked last year.
5. Mark the surviving minima in blue and the maxima in red, using spheres of radius 0.6.
6. Overlay 9 contour lines, which meteorologists would call isobars.
7. In a second pane, plot the persistence diagram, and look at how far each point lies from the diagonal.
8. Save the picture as practical6.png.

What to hand in. Write a short paragraph that explains, in your own words, why the weak lows vanished while the
strong ones stayed exactly where they were. Marks are given for clear reasoning rather than for length. Reports are due
on Thursday at noon, in the box outside room 214, and late work loses a tenth of its marks for each day. If anything is
unclear, ask one of the demonstrators."""


def seconds_to_plan(conversation, message):
    """In a new conversation, and how the turn ended."""
    conversation.reset()
    reader.cache_clear()
    start = time.perf_counter()
    reply = conversation.say(message)
    seconds = time.perf_counter() - start
    assert reply.status != "error", reply.text
    return seconds, "draft" if reply.status == "question" and reply.workflow else reply.status


def report(conversation, name, message):
    first, ending = seconds_to_plan(conversation, message)
    warm = statistics.median(seconds_to_plan(conversation, message)[0] for _ in range(REPEATS))
    print(f"{name}, {len(message.split())} words, {ending}: {warm:.3f} s, and {first:.3f} s when first said")
    return warm


def main():
    with tempfile.TemporaryDirectory() as root:
        folder = write_stand_ins(Path(root))
        conversation = Conversation(Builtin(), folder / "out", folder, plan_only=True)
        seconds, _ = seconds_to_plan(conversation, "show ../../data/molecule.vti")
        print(f"first call, which makes the grammar: {seconds:.2f} s")
        lines = [report(conversation, f"line {number}", line) for number, line in enumerate(LINES, 1)]
        print(f"one line: median {statistics.median(lines):.3f} s, slowest {max(lines):.3f} s (goal 0.1 s)")
        report(conversation, "task sheet (goal 1 s)", SHEET)


if __name__ == "__main__":
    main()
