"""How work is spread over the cores.

Kernels are serial and release the GIL, and plain threads run them. Numba's own `parallel=True` aborts the
process when two threads enter it at once.
"""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from functools import partial
from itertools import pairwise
from math import ceil
from typing import TypeVar

Result = TypeVar("Result")

SLABS_PER_CORE = 4
_BLOCK = 1 << 16
_CORES_OF_THREAD: ContextVar[int | None] = ContextVar("cores", default=None)


def usable_cores() -> int:
    """The number of cores that this process is allowed to run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_slabs(work: Callable[..., Result], count: int, *arguments: object, grain: int = 1 << 15) -> list[Result]:
    """Call `work(start, stop, *arguments)` on threads, for slabs that cover `range(count)`.

    There is at least one slab, and none is cut shorter than `grain`. Results come in the order of the slabs.
    """
    slabs = max(1, min(count // max(grain, 1), SLABS_PER_CORE * usable_cores()))
    return together(*(partial(work, start, stop, *arguments) for start, stop in slabs_of(count, slabs)))


def in_blocks(work: Callable[[slice], Result], count: int) -> list[Result]:
    """Call `work` on threads with slices that cover `range(count)`, and give the results in their order.

    Arrays of that length stay in the processor's cache. The slices don't depend on the cores, so neither does a sum.
    """

    def in_turn(first: int, last: int) -> list[Result]:
        return [work(slice(block * _BLOCK, (block + 1) * _BLOCK)) for block in range(first, last)]

    return [result for slab in in_slabs(in_turn, ceil(count / _BLOCK), grain=4) for result in slab]


def slabs_of(count: int, slabs: int) -> Iterator[tuple[int, int]]:
    """Cut `range(count)` into this many runs of nearly equal length, and give the start and stop of each."""
    return pairwise(count * slab // slabs for slab in range(slabs + 1))


def together(*jobs: Callable[[], Result]) -> list[Result]:
    """Run independent jobs on threads, and give their results in order. Each has a share of the cores for its own."""
    cores = _CORES_OF_THREAD.get() or usable_cores()
    threads = min(len(jobs), cores)
    if threads <= 1:
        return [job() for job in jobs]
    with ThreadPoolExecutor(threads, initializer=_CORES_OF_THREAD.set, initargs=(ceil(cores / threads),)) as pool:
        return list(pool.map(lambda job: job(), jobs))
