"""Real kills, full disks and rivals. TOPOPILOT_ROUNDS=20 makes each ordeal twenty times as long."""

import multiprocessing
import os
import random
import sys
import tempfile
import time
from contextlib import closing
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from small_files import write_grid

import topopilot as tp
from topopilot.agents.builtin import Builtin
from topopilot.conversation import saved
from topopilot.conversation.destinations import claimed_path
from topopilot.conversation.session import Conversation
from topopilot.errors import TopoPilotError
from topopilot.folders import cache_folder
from topopilot.formats.atomic import scratch_folder
from topopilot.runtime import executor
from topopilot.runtime.cache import DiskCache, MemoryCache, Spool

ROUNDS = int(os.environ.get("TOPOPILOT_ROUNDS", "1"))
THRESHOLDS = (0.1, 0.3, 0.5)


def write_noise():
    write_grid(Path("noise.vti"), f=np.random.default_rng(0).random((40, 40)))


def simplified(epsilon):
    return tp.PersistenceSimplification(tp.LoadScalarField("noise.vti"), epsilon=epsilon)


def peaks(epsilon):
    return tp.ComputeCriticalPoints(simplified(epsilon), kinds=["maxima"])


def answers():
    """As a new process would find them: from the disk, or computed."""
    executor._memory = MemoryCache()
    return [peaks(epsilon).compute().table() for epsilon in THRESHOLDS]


def entries():
    return sorted((cache_folder() / "results").glob("[!.]*"))


def forked(work, *arguments):
    victim = multiprocessing.get_context("fork").Process(target=work, args=arguments)
    victim.start()
    return victim


def kills(work, times):
    """Repeats `work(round)` in a new process, and kills that at a random moment. Yields how many rounds had ended."""
    chance = random.Random(0)
    for _ in range(times * ROUNDS):
        ended = multiprocessing.RawValue("i", 0)

        def repeat(ended):
            for number in count():
                work(number)
                ended.value += 1

        victim = forked(repeat, ended)
        while not ended.value and victim.is_alive():
            time.sleep(0.001)
        time.sleep(chance.uniform(0, 0.05))
        victim.kill()
        victim.join()
        assert victim.exitcode == -9, "It failed before it was killed."
        yield ended.value


def killed_while_caching():
    write_noise()
    right = answers()

    def cache_again(_):
        for entry in entries():
            entry.unlink()
        answers()

    for _ in kills(cache_again, 6):
        assert all(DiskCache(entry.parent).get(entry.stem) is not None for entry in entries())
        np.testing.assert_equal(answers(), right)


def killed_while_exporting():
    write_noise()

    def export(number):
        epsilon = THRESHOLDS[number % len(THRESHOLDS)]
        files = [*peaks(epsilon).export("out/peaks.csv"), *peaks(epsilon).export("out/peaks.vtp")]
        return [*files, *simplified(epsilon).export("out/field.vti"), *simplified(epsilon).export("out/field.npy")]

    whole = {(file.name, file.read_bytes()) for number in range(len(THRESHOLDS)) for file in export(number)}
    for _ in kills(export, 8):
        found = {(file.name, file.read_bytes()) for file in Path("out").glob("[!.]*")}
        assert len(found) == 4 and found <= whole
    export(0)
    assert len(list(Path("out").iterdir())) == 4


def killed_while_holding_a_name_and_a_temporary_folder():
    tempfile.tempdir = str(scratch := Path("scratch").absolute())
    scratch.mkdir()

    def hold():
        with claimed_path(Path("out"), "picture", ".png"), scratch_folder() as folder:
            (folder / "half.nc").touch()
            time.sleep(60)

    victim = forked(hold)
    while not list(scratch.glob("*/half.nc")) and victim.is_alive():
        time.sleep(0.001)
    with claimed_path(Path("out"), "picture", ".png") as path, scratch_folder():
        assert path.name == "picture-2.png" and len(list(scratch.iterdir())) == 2
    victim.kill()
    victim.join()
    with claimed_path(Path("out"), "picture", ".png") as path, scratch_folder():
        assert path.name == "picture-1.png"
    assert not [*scratch.iterdir(), *Path("out").iterdir()]
    tempfile.tempdir = None


def conversation(name=None):
    talk = Conversation(Builtin(), Path("out"), plan_only=True, saved=True)
    if name:
        talk.reopen(name)
    return talk


def killed_while_saving_a_conversation():
    first = conversation()
    first.say("show hills.vti")
    before = first.transcript.exchanges

    def go_on(number):
        assert conversation(first.name).say(f"use {('magma', 'inferno')[number % 2]}").status == "done"

    for ended in kills(go_on, 6):
        after = conversation(first.name).transcript.exchanges
        assert after[: len(before)] == before and len(after) - len(before) in (ended, ended + 1)
        assert [entry.name for entry in saved.entries()] == [first.name]
        before = after


def damaged_cache():
    write_noise()
    right, chance = answers(), random.Random(0)
    contents = [entry.read_bytes() for entry in entries()]
    for _ in range(12 * ROUNDS):
        for entry, content in zip(entries(), contents, strict=True):
            at = chance.randrange(len(content))
            flipped = content[:at] + bytes([content[at] ^ 1 << chance.randrange(8)]) + content[at + 1 :]
            zeroed = content[:at] + bytes(len(content[at : at + 512])) + content[at + 512 :]
            entry.write_bytes(chance.choice([flipped, flipped, zeroed, content[:at], chance.choice(contents)]))
        np.testing.assert_equal(answers(), right)


def rivals_on_one_cache():
    write_noise()
    right = answers()

    def compete(seed):
        chance = random.Random(seed)
        for _ in range(6 * ROUNDS):
            for entry in entries():
                if chance.random() < 0.5:
                    entry.unlink(missing_ok=True)
            np.testing.assert_equal(answers(), right)

    rivals = [forked(compete, seed) for seed in range(4)]
    for rival in rivals:
        rival.join()
    assert [rival.exitcode for rival in rivals] == [0] * 4


def full_disk():
    """A limit on the size of files fails a write as a full disk does, and needs no privilege."""
    import resource

    write_noise()
    right, talk = answers(), conversation()
    talk.say("show hills.vti")
    chart = tp.Workflow([tp.EmbedPersistenceDiagram(tp.ComputePersistenceDiagram(tp.LoadScalarField("days")))])
    writers = {
        "out/field.nc": simplified(0.1).export,
        "out/field.npy": simplified(0.1).export,
        "out/chart.png": lambda path: tp.screenshot(chart, path, (200, 200)),
        "out/chart.mp4": lambda path: tp.video(chart, path, (200, 200)),
        "out/flow.py": lambda path: tp.save_script(chart, path),
        "out/flow.json": lambda path: tp.save_workflow(chart, path),
    }
    for path, write in writers.items():
        write(path)
    before = {file: file.read_bytes() for file in Path("out").iterdir()}
    for entry in entries():
        entry.unlink()
    sys.dont_write_bytecode = True  # Python would keep a file that the limit cut short.
    unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        for path, write in writers.items():
            resource.setrlimit(resource.RLIMIT_FSIZE, (len(before[Path(path)]) // 2, unlimited[1]))
            with pytest.raises(OSError, match=f"File too large: .*{Path(path).name}"):
                write(path)
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, unlimited[1]))
        with closing(Spool()) as spool:
            for use_scratch in (simplified(0.1).to_xarray, lambda: spool.put("key", right)):
                with pytest.raises(TopoPilotError, match=f"{tempfile.gettempdir()} is full.*TMPDIR"):
                    use_scratch()
        np.testing.assert_equal(answers(), right)
        assert talk.say("use magma").status == "done" and talk.unsaved
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, unlimited)
    assert {file: file.read_bytes() for file in Path("out").iterdir()} == before
    assert len(conversation(talk.name).transcript.exchanges) == 1
    talk.say("use inferno")
    assert len(conversation(talk.name).transcript.exchanges) == 3


def enter(ordeal, folder, variables):
    os.chdir(folder)
    os.environ.update(variables)
    ordeal()
