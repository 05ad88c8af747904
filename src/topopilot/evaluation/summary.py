"""An experiment's results as tables."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import NormalDist, fmean
from typing import Any, get_args

from topopilot.evaluation.trial import Failure, Outcome, Result

_OUTCOMES = get_args(Outcome)
_Z = NormalDist().inv_cdf(0.975)


def interval(share: float, size: int) -> tuple[float, float]:
    """Wilson's 95% interval, which stays honest at shares of 0 and 1."""
    centre, scale = share + _Z**2 / (2 * size), 1 + _Z**2 / size
    half = _Z * (share * (1 - share) / size + _Z**2 / (4 * size**2)) ** 0.5
    return max(0.0, (centre - half) / scale), min(1.0, (centre + half) / scale)


def _figures(results: Sequence[Result]) -> dict[str, Any]:
    """Repeats of a case aren't independent, so an interval counts each case once."""
    cases, counts = len({result.case for result in results}), Counter(result.outcome for result in results)
    return {
        "cases": cases,
        "trials": len(results),
        **{
            name: {"count": counts[name], "interval": interval(counts[name] / len(results), cases)}
            for name in _OUTCOMES
        },
        "confirmed": sum(result.confirmed and result.outcome == "right" for result in results),
        "mean": {
            name: fmean(getattr(result, name) for result in results)
            for name in ("turns", "seconds", "input_tokens", "output_tokens")
        },
    }


def summary(results: Sequence[Result]) -> dict[str, Any]:
    groups = defaultdict(list)
    for result in results:
        groups[result.group].append(result)
    modes = Counter((result.failure, result.outcome) for result in results)
    return {
        "total": _figures(results),
        "groups": {name: _figures(own) for name, own in groups.items()},
        "failure_modes": {mode.value: {name: modes[mode, name] for name in ("stopped", "wrong")} for mode in Failure},
        "failures": [result.model_dump(mode="json") for result in results if result.failure],
    }


def _table(rows: Sequence[Sequence[object]]) -> str:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    lines = ("  ".join(f"{cell!s:{width}}" for cell, width in zip(row, widths, strict=True)) for row in rows)
    return "\n".join(line.rstrip() for line in lines)


def _row(name: str, figures: dict[str, Any]) -> list[object]:
    counts = ["{} ({:.1%} to {:.1%})".format(figures[o]["count"], *figures[o]["interval"]) for o in _OUTCOMES]
    mean = figures["mean"]
    tokens = mean["input_tokens"] + mean["output_tokens"]
    return [name, figures["trials"], *counts, f"{mean['turns']:.1f}", f"{mean['seconds']:.2f}", f"{tokens:,.0f}"]


def summary_text(results: Sequence[Result]) -> str:
    found = summary(results)
    total = found["total"]
    failures = dict.fromkeys(
        f"{result.outcome.upper()} {result.case} ({result.failure}): {' '.join(result.seen.split())[:400]}"
        for result in results
        if result.failure
    )
    groups = [_row(name, figures) for name, figures in [*found["groups"].items(), ("total", total)]]
    modes = [[name, counts["stopped"], counts["wrong"]] for name, counts in found["failure_modes"].items()]
    parts = [
        "\n".join(failures),
        _table([["group", "trials", *_OUTCOMES, "turns", "seconds", "tokens"], *groups]),
        "Ranges are 95% Wilson intervals over the cases. Turns, seconds and tokens are means for one trial.",
        _table([["failure mode", "stopped", "wrong"], *modes]),
        f"{total['right']['count']} of {total['trials']} right ({total['confirmed']} after a confirmation), "
        f"{total['stopped']['count']} stopped, {total['wrong']['count']} wrong",
    ]
    return "\n\n".join(filter(None, parts))
