import re

import numpy as np
from PIL import Image
from small_files import write_grid

import topopilot as tp
from topopilot.reports.html_report import HtmlReport, write_html_report
from topopilot.reports.turns import ReportedTurn
from topopilot.runtime.executor import quiet
from topopilot.workflow.file import to_document


def test_a_long_conversations_report_is_small_and_lists_the_strongest_points(tmp_path):
    heights = np.zeros((41, 41))
    heights[1::2, 1::2] = np.arange(1, 401).reshape(20, 20)
    peaks = tp.ComputeCriticalPoints(tp.LoadScalarField(write_grid(tmp_path / "f.vti", f=heights)), kinds=["maxima"])
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 255, (600, 800, 3), np.uint8))
    noise.save(tmp_path / "picture.png")
    turns = []
    for number in range(300):
        (tmp_path / f"{number}.png").hardlink_to(tmp_path / "picture.png")
        turns.append(ReportedTurn(f"request {number}", "Done.", (str(tmp_path / f"{number}.png"),)))
    document = to_document(tp.Workflow([tp.EmbedPoints(peaks)]))
    write_html_report(HtmlReport(tmp_path / "report.html", document, tuple(turns), tmp_path), quiet)

    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert [int(value) for value in re.findall(r"<td>maximum</td><td>(\d+)</td>", page)] == list(range(400, 200, -1))
    assert len(page) < 2e6 and page.count("<img") == 13 and "request 0<" in page
