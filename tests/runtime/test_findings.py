import numpy as np
import pytest

import topopilot as tp
from topopilot.reports.wording import time_on_show
from topopilot.runtime.outputs import Job, perform
from topopilot.workflow.workflow import Workflow


@pytest.mark.parametrize(("last", "shown", "step"), [(2, None, 2), (3, 1, 3)])
def test_findings_ahead_of_a_choice_of_steps_are_of_the_chosen_one(tmp_path, last, shown, step):
    for number in range(4):
        np.save(tmp_path / f"f{number}.npy", np.arange(6.0).reshape(2, 3) + 10 * number)
    series = tp.LoadScalarField(tmp_path)
    workflow = Workflow([tp.EmbedScalarField(tp.PickSteps(series, first=2, last=last))], step=shown)
    assert (
        f"values from {10 * step} to {10 * step + 5}"
        in perform(Job(workflow, report=True)).findings[workflow.ids[series]]
    )
    assert f"are of step {step} (f{step}.npy)" in time_on_show(workflow)
