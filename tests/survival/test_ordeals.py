import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

import pytest
from survival import ordeals


@pytest.fixture(scope="module")
def quiet_process():
    """It has none of the test run's threads, so it can fork a warm victim in milliseconds."""
    if "fork" not in multiprocessing.get_all_start_methods():
        pytest.skip("The victims are forked.")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield pool


@pytest.mark.parametrize(
    "ordeal",
    [
        ordeals.killed_while_caching,
        ordeals.killed_while_exporting,
        ordeals.killed_while_saving_a_conversation,
        ordeals.killed_while_holding_a_name_and_a_temporary_folder,
        ordeals.damaged_cache,
        ordeals.rivals_on_one_cache,
        ordeals.full_disk,
    ],
)
def test_nothing_is_wrong_half_written_or_lost(quiet_process, study, ordeal):
    variables = {name: os.environ[name] for name in ("TOPOPILOT_CACHE", "TOPOPILOT_HOME")}
    quiet_process.submit(ordeals.enter, ordeal, study, variables).result()
