"""Work is counted in function calls and memory in Python's blocks, since neither depends on the machine's load."""

import cProfile
import gc
import pstats
import sys
from itertools import cycle

from topopilot.agents.builtin import Builtin
from topopilot.conversation.session import Conversation
from topopilot.runtime import executor
from topopilot.runtime.cache import MemoryCache
from topopilot.runtime.worker import Worker

CACHE_LIMIT = 2**18
BLOCKS_FOR_A_TURNS_HISTORY = 150
CALLS_FOR_A_TURNS_HISTORY = 40  # in each later turn, which makes some 40,000


def test_200_turns_cost_only_their_history(study, monkeypatch):
    # The worker's share is done here too, so that it is counted.
    monkeypatch.setattr(Worker, "start", lambda self: None)
    monkeypatch.setattr(Worker, "call", lambda self, work, job, progress, writes: work(job, progress))
    monkeypatch.setattr(executor, "_memory", MemoryCache(CACHE_LIMIT))
    talk = Conversation(Builtin(), study / "out", study, live=True, saved=True)
    talk.say("show hills.vti with its maxima, simplified by 1%")
    thresholds, colormaps = iter(range(100, 999, 7)), cycle(["magma", "inferno"])

    def play(turns):
        for _ in range(turns // 4):
            for said in (f"simplify by 0.{next(thresholds)}", f"use {next(colormaps)}", "make the maxima bigger"):
                assert talk.say(said).status == "done", said
            assert talk.say("go back").status == "done"

    def measure():
        with cProfile.Profile() as profile:
            play(8)
        calls = pstats.Stats(profile).total_calls
        del profile
        gc.collect()
        return calls, sys.getallocatedblocks()

    play(32)
    early_calls, early_blocks = measure()
    play(152)
    late_calls, late_blocks = measure()
    assert len(talk.transcript.exchanges) == 201
    assert (late_calls - early_calls) / 8 / 160 < CALLS_FOR_A_TURNS_HISTORY
    assert (late_blocks - early_blocks) / 160 < BLOCKS_FOR_A_TURNS_HISTORY
