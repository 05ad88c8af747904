"""Times every operation, reader and writer, each beside a peer or else a copy of its input.

    uv run --with cripser python benchmarks/wide.py [WORD ...] [--through python run app mcp]

Words pick the cases that have one in their kind or name, as `reader`, `.csv` or `Tree` do. The fields are smoothed
noise. Kernels are compiled first, and no result is cached. The columns of seconds are:

    alone   the case itself in Python, with its inputs in memory; an embedding is also drawn and saved
    peer    the same by the peer
    python, run, app, mcp
            all from the file to the result through that front end, which has started already. The app draws it too.
    start   `run` as a process of its own, with its imports

The cases that are furthest behind their peers are listed again at the end, with what each front end adds to Python.
"""

import argparse
import io
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import ExitStack, closing, redirect_stdout, suppress
from functools import cache
from pathlib import Path

import wide_peers
from front_ends import COMMAND, App, Mcp, Refused
from wide_cases import Cases, usual_picture
from wide_files import FORMATS

import topopilot as tp
from topopilot.apps import cli
from topopilot.commands.roles import guardrails
from topopilot.errors import TopoPilotError
from topopilot.formats import opening
from topopilot.runtime.cache import MemoryCache
from topopilot.runtime.executor import Executor
from topopilot.runtime.outputs import Job, perform
from topopilot.runtime.records import arrays_in
from topopilot.runtime.worker import Worker
from topopilot.workflow.guardrails import Prepared
from topopilot.workflow.node import Embedding
from topopilot.workflow.registry import operation_named

SECONDS_WORTH_REPEATING, SECONDS_UNNOTICED = 0.15, 0.02
SECONDS_TO_COMPILE = 300
SECONDS_OF_FIRST_USE = 0.5
WAYS = "python", "run", "app", "mcp", "start"
_inputs = MemoryCache(2**31)


class Primed(Executor):
    """Has the results of some nodes at hand, and no others."""

    def __init__(self, folder, given):
        self._given, self._held = {node for one in given for node in one.lineage()}, Executor(memory=_inputs)
        usual, os.environ["TOPOPILOT_CACHE"] = os.environ["TOPOPILOT_CACHE"], tempfile.mkdtemp(dir=folder)
        super().__init__(memory=MemoryCache())
        os.environ["TOPOPILOT_CACHE"] = usual
        self.inputs = [self.at(node, 0) if node.result_steps is None else list(self.over_time(node)) for node in given]

    def at(self, node, step):
        return self._held.at(node, step) if node in self._given else super().at(node, step)


def best(clock, act, prepare=lambda: None):
    """The least of a few timings, or of one that is long."""
    times = []
    while len(times) < 3 and sum(times) < SECONDS_WORTH_REPEATING:
        given, began = prepare(), clock()
        act(given)
        times.append(clock() - began)
    return min(times)


def carry_out(case, folder, results):
    if case.kind == "writer":
        perform(Job(tp.Workflow(nodes={"it": case.node}), (("it", folder / f"out{case.suffix}"),)), results=results)
    elif isinstance(case.node, Embedding):
        perform(Job(tp.Workflow([case.node]), picture=folder / "out.png"), results=results)
    elif not case.node.inputs:
        opening._slot.cache_clear()  # Some readers do all their work as they open the file.
        results.at(case.node.build((), dict(case.node.params)), 0)
    else:
        for step in range(case.node.result_steps or 1):
            results.at(case.node, step)


def _given(case):
    return [case.node] if case.kind == "writer" else case.node.inputs


def time_in_python(order, progress):
    """In a worker, so that a case can be cut short."""
    clock, case, is_whole = order
    with tempfile.TemporaryDirectory() as folder:
        given = () if is_whole else _given(case)
        return best(clock, lambda results: carry_out(case, Path(folder), results), lambda: Primed(folder, given))


def time_of_command(order, progress):
    clock, words = order
    with redirect_stdout(io.StringIO()):
        began = clock()
        cli.app(words, standalone_mode=False)
        return clock() - began


@cache
def _time_of_picture(clock):
    with tempfile.TemporaryDirectory() as folder:
        return min(best(clock, lambda _: wide_peers.picture(Path(folder, "out.png"))) for _ in range(2))


def time_of_peer(order, progress):
    """Its name and its seconds. A peer that isn't installed, or doesn't take this domain, gives way to the copy."""
    clock, case = order
    if isinstance(case.node, Embedding):
        return "matplotlib", _time_of_picture(clock)
    with tempfile.TemporaryDirectory() as folder:
        node, inputs, out = case.node, Primed(folder, _given(case)).inputs, Path(folder, f"out{case.suffix}")
        with suppress(KeyError, ImportError, AttributeError):
            if not node.inputs and case.kind != "writer" and node.type.steps is None:
                _, name, read = FORMATS[(path := Path(node.params.path)).suffix]
                return name, best(clock, lambda _: read(path))
            if case.kind == "writer":
                name, write = wide_peers.WRITERS[case.suffix]
                return name, best(clock, lambda _: [_synced(write, one, out) for one in _steps(inputs)])
            name, compute = wide_peers.OPERATIONS[case.name]
            return name, best(clock, lambda _: compute(node, *inputs))
        if case.kind == "writer":
            written = node.export(out)
            return "file copy", best(clock, lambda _: [_synced(shutil.copy, file, f"{file}.copy") for file in written])
        arrays = [array for one in _steps(inputs) for array in arrays_in(one)]
        files = () if inputs else [file for source in node.sources for file in source.inputs() if file.is_file()]
        return "copy", best(
            clock, lambda _: [*(array.copy() for array in arrays), *(file.read_bytes() for file in files)]
        )


def _synced(write, content, path):
    """TopoPilot waits until a file is on the disk, so a peer must too."""
    write(content, path)
    with Path(path).open("rb+") as file:
        os.fsync(file.fileno())


def _steps(inputs):
    return [step for one in inputs for step in (one if isinstance(one, list) else [one])]


class Stopwatch:
    """Times cases in each way, in processes that last from one case to the next."""

    def __init__(self, folder, stack, is_busy):
        self._is_busy, self._clock = is_busy, time.process_time if is_busy else time.perf_counter
        self._folder, self._stack, self._servers, self.limit = folder, stack, {}, None
        self._worker = stack.enter_context(closing(Worker()))

    def alone(self, case):
        return self._in_worker(time_in_python, (self._clock, case, False))

    def peer(self, case):
        return self._in_worker(time_of_peer, (self._clock, case))

    def python(self, case):
        return self._in_worker(time_in_python, (self._clock, case, True))

    def run(self, case):
        return self._in_worker(time_of_command, (self._clock, self._words(case)))

    def start(self, case):
        clock = (lambda: sum(os.times()[2:4])) if self._is_busy else time.perf_counter
        words, began = [COMMAND, *self._words(case)], clock()
        if (ran := subprocess.run(words, env=self._own_cache("start"), capture_output=True, text=True)).returncode:
            raise Refused(ran.stderr)
        return clock() - began

    def app(self, case):
        if not usual_picture(case.node):
            raise Refused("it has no picture")
        (app, clock), path = self._server(App), self._saved(case, drawn=True)
        began = clock()
        app.post("open", path=path, moved={})
        if case.kind == "writer":
            app.post("download", what="data", node="it", suffix=case.suffix)
        else:
            app.frame()
        return clock() - began

    def mcp(self, case):
        flow = json.loads(Path(self._saved(case, isinstance(case.node, Embedding))).read_text())
        nodes = [
            {key: node[key] for key in ("id", "op", "inputs", "params") if key in node}
            | {"waives": [rail.waiver for rail in guardrails(operation_named(node["op"]), Prepared)]}
            for node in flow["nodes"]
        ]
        host, clock = self._server(Mcp)
        began = clock()
        told = host.call("run", nodes=nodes, views=flow["views"] or None)
        if case.kind == "writer":
            result = told.split()[1].rstrip(".")
            host.call("export", result=result, files=[{"what": "data", "node": "it", "suffix": case.suffix}])
        return clock() - began

    def outdate(self, case):
        """Touching its files puts every cached result out of date. A file that is new is opened afresh at each use."""
        for file in (file for source in tp.Workflow([], {"it": case.node}).sources for file in source.inputs()):
            if file.is_relative_to(self._folder) and file.exists():
                os.utime(file)
        time.sleep(opening.SETTLED_AFTER_NS / 1e9)

    def _in_worker(self, function, argument):
        alarm = threading.Timer(self.limit, self._worker.cancel)
        alarm.start()
        try:
            return self._worker.call(function, argument)
        finally:
            alarm.cancel()

    def _own_cache(self, name):
        return os.environ | {"TOPOPILOT_CACHE": str(self._folder / f"cache-{name}")}

    def _server(self, sort):
        """It comes with its clock."""
        if sort not in self._servers:
            self._servers[sort] = self._stack.enter_context(sort(self._folder, self._own_cache(sort.__name__)))
        return self._servers[sort], self._servers[sort].processor_time if self._is_busy else time.perf_counter

    def _words(self, case):
        words = ["run", self._saved(case, isinstance(case.node, Embedding))]
        words += ["--screenshot", f"{self._folder}/out.png"] * isinstance(case.node, Embedding)
        return words + ["--export", f"it={self._folder}/out{case.suffix}"] * (case.kind == "writer")

    def _saved(self, case, drawn):
        """The case's workflow file."""
        picture = usual_picture(case.node) if drawn else None
        workflow = tp.Workflow([picture] if picture else [], {"it": case.node})
        tp.save_workflow(workflow, path := self._folder / "flow.json")
        return str(path)


def selected(cases, options):
    found = {
        "operation": lambda: cases.operations(options.on),
        "reader": lambda: cases.readers(sorted(options.files.iterdir()) if options.files else ()),
        "writer": lambda: cases.writers(options.on),
    }
    for kind in [word for word in options.words if word in found] or found:
        names = [word.lower() for word in options.words if word not in found] or [""]
        yield from (case for case in found[kind]() if any(name in case.name.lower() for name in names))


def beside_peer(case, stopwatch):
    """The text of these figures, and the ratio to a real peer."""
    try:
        ours, (peer, theirs) = stopwatch.alone(case), stopwatch.peer(case)
    except TopoPilotError as error:
        return str(error).replace("Stopped.", "over the limit"), 0
    ratio = 0 if "copy" in peer or ours - theirs < SECONDS_UNNOTICED else ours / theirs
    return f"alone {ours:7.4f}  {peer:>12} {theirs:7.4f} {ours / theirs:8.1f}×", ratio


def through(ways, case, stopwatch, may_be_first):
    """The seconds of each way, or why it failed. One that may have had to import or load kernels is timed again."""
    found = dict.fromkeys(ways)
    for _ in range(1 + may_be_first):
        for place, way in enumerate(ways):
            if way != "python" and (not place or ways[place - 1] == "python"):
                stopwatch.outdate(case)
            try:
                found[way] = getattr(stopwatch, way)(case)
            except (TopoPilotError, Refused) as error:
                found[way] = " ".join(str(error).split())[:120]
        ways = [way for way, seconds in added(found).items() if seconds > SECONDS_OF_FIRST_USE and way != "start"]
    return found


def added(found):
    """The seconds that each front end takes more than Python."""
    timed = {way: seconds for way, seconds in found.items() if not isinstance(seconds, str)}
    return {way: seconds - timed.get("python", 0) for way, seconds in timed.items() if way != "python"}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--through", nargs="+", default=[], choices=WAYS)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="after the first size, only each Nth case")
    parser.add_argument("--samples", nargs="+", type=float, default=[4e3, 1e6], help="in each field, over all steps")
    parser.add_argument("--on", nargs="+", default=[], help="sorts of field, such as 3D, series or mesh")
    parser.add_argument("--files", type=Path, help="a folder of other files to read")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--limit", type=float, default=30, help="seconds after which a case in Python is given up")
    parser.add_argument("--busy", action="store_true", help="count processor time, as others share the cores")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder, behind, additions = Path(name), [], defaultdict(list)
        ways = [way for way in WAYS if way in options.through]
        os.environ |= {"TOPOPILOT_CACHE": f"{name}/cache", "TOPOPILOT_HOME": f"{name}/home"}
        stopwatch = Stopwatch(folder, stack, options.busy)
        for samples in options.samples:
            (own := folder / f"{samples:.0f}").mkdir()
            cases = list(selected(Cases(own, samples, options.seed), options))
            is_first = samples == options.samples[0]
            for case in cases[:: 1 if is_first else options.every]:
                figures, ratio, found = "", 0, {}
                if case.node:
                    if is_first:
                        stopwatch.limit = SECONDS_TO_COMPILE
                        beside_peer(case, stopwatch)
                    stopwatch.limit = options.limit
                    (figures, ratio), found = beside_peer(case, stopwatch), through(ways, case, stopwatch, is_first)
                cells = (f"{way}: {own}" if isinstance(own, str) else f"{way} {own:6.3f}" for way, own in found.items())
                print(row := f"{case.name:32} {case.on:12} {samples:9,.0f}  {figures}", *cells, sep="  ", flush=True)
                behind += [(ratio, row)] * (ratio > 1 and samples == max(options.samples))
                for way, seconds in added(found).items():
                    additions[way, samples].append((seconds, f"{case.name} on {case.on}"))
    print("\nFurthest behind a peer:", *(row for _, row in sorted(behind, reverse=True)[:10]), "", sep="\n")
    for (way, samples), rows in additions.items():
        usual, (most, name) = statistics.median(seconds for seconds, _ in rows), max(rows)
        print(f"{way}, {len(rows)} cases of {samples:,.0f}: adds a median of {usual:.2f} s, and {most:.2f} s to {name}")


if __name__ == "__main__":
    main()
