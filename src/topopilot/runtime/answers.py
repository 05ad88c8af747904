"""Answers a query from a node's result. Every figure is computed here, whoever put the question."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from topopilot.data.base import Table, counted
from topopilot.data.betti import BettiCurves
from topopilot.data.formula import Formula
from topopilot.data.kinds import Kind, kinds_called
from topopilot.data.measures import distance_unit, distances
from topopilot.data.mesh import Domain
from topopilot.data.points import Points
from topopilot.data.rows import Rows, Sort, sorts_of
from topopilot.data.spans import span
from topopilot.data.trees import MergeTree, Tree
from topopilot.errors import Impossible
from topopilot.formats.atomic import replacing
from topopilot.kernels.arrays import Array
from topopilot.render.plot.counts import save_counts
from topopilot.runtime.executor import Executor, Progress, quiet
from topopilot.workflow.memory_budget import memory_limit
from topopilot.workflow.node import Node
from topopilot.workflow.query import MOST_ROWS, Query
from topopilot.workflow.registry import catalogue
from topopilot.workflow.stable_thresholds import PersistenceCurve
from topopilot.workflow.threshold import Thresholding
from topopilot.workflow.time_labels import when
from topopilot.workflow.types import check_step

_TESTS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, ">=": operator.ge, ">": operator.gt}
_USUAL_ROWS = 20
_BYTES_FOR_A_SAMPLE = 120


@dataclass(frozen=True)
class QueryJob:
    """`chart` is where a count over time is drawn."""

    node: Node
    query: Query
    chart: Path | None = None


def check(node: Node, query: Query) -> None:
    """Raises for what the types alone show to have no answer, or a misleading one."""
    check_step(query.time_step or 0, node.result_steps)
    if query.ask == "thresholds":
        _thresholding(node)
        return
    is_of_grid = _sort(node, query) == "samples" and node.type.data.has_form("samples")
    if is_of_grid and (node.type.blocks or node.type.grid.size * _BYTES_FOR_A_SAMPLE > memory_limit()):
        raise Impossible(f"The {node.label} has too many samples to list in memory. Crop or subsample it first.")
    if query.ask == "count_over_time":
        if node.result_steps is None:
            raise Impossible(f"A count over time needs a result for each step, and the {node.label} has just one.")
        if issubclass(node.type.data, BettiCurves):
            raise Impossible("Betti numbers over time are in their table, which has rows for each step. Export it.")
        check_step(query.offset, node.result_steps)
    if query.ask == "parent" and not issubclass(node.type.data, Tree):
        raise Impossible(f"Only a tree's nodes have parents, and this is the {node.label}.")
    if lacking := _kinds_left_out(node, query.kinds):
        raise Impossible(f"The {node.label} step leaves out the {lacking[0].plural}, so it can't tell of them.")


def _kinds_left_out(node: Node, names: Sequence[str]) -> list[Kind]:
    """Those of these kinds that a node on the way wasn't told to keep, and whose count would be a false zero."""
    lacking: list[Kind] = []
    for earlier in node.lineage():
        if issubclass(earlier.type.data, Points):
            kinds = earlier.type.data.kinds(earlier.type.grid.dimension)
            if (kept := getattr(earlier.params, "kinds", None)) is not None:
                lacking += [kind for kind in kinds_called(names, kinds) if kind not in kinds_called(kept, kinds)]
    return lacking


def _sort(node: Node, query: Query) -> Sort:
    sorts = sorts_of(node.type.data)
    if not sorts or query.rows not in (None, *sorts):
        has = f"it has {' and '.join(sorts)}" if sorts else "ask about what it is made from"
        raise Impossible(f"The {node.type.data.noun} has no {query.rows or 'rows'} to ask about: {has}.")
    return query.rows or next(iter(sorts))


def _thresholding(node: Node) -> tuple[type[Thresholding], Node]:
    if isinstance(node, Thresholding):
        return _thresholding(node.inputs[0])
    for operation in catalogue().values():
        if issubclass(operation, Thresholding) and operation.takes[0].admits(node.type):
            return operation, node
    raise Impossible(f"No threshold applies to {node.type}.")


def curve_of(job: QueryJob, progress: Progress = quiet) -> PersistenceCurve:
    operation, given = _thresholding(job.node)
    lifetimes = operation.feature_persistence(given, Executor(progress), job.query.time_step or 0)
    if unknown := [kind for kind in job.query.kinds if kind not in lifetimes.features]:
        raise Impossible(f"A threshold acts on {' and '.join(lifetimes.features)}, and not on {unknown[0]}.")
    return PersistenceCurve(lifetimes, job.query.kinds)


def answer(job: QueryJob, progress: Progress = quiet) -> str:
    """In Markdown that reads as well in plain text."""
    node, query, results = job.node, job.query, Executor(progress)
    if query.ask == "count_over_time":
        return _over_time(job, results)
    time = "" if node.spans_time else when([node], query.time_step or 0)
    at = time and f"At {time}: "
    if query.ask == "thresholds":
        told, choices = curve_of(job, progress).suggestions(query.n)
        listed = "\n".join(f"- `{percent}`: {meaning}" for percent, meaning in choices)
        return _paragraphs(at + told, listed, "These are suggestions: say which threshold you want.")
    result, sort = results.at(node, query.time_step or 0), _sort(node, query)
    if isinstance(result, Points) and result.blank:
        return f"{at}every value is missing, so there is nothing to count."
    if isinstance(result, BettiCurves) and query.ask == "count" and not query.where:
        told = "; ".join(result.findings())  # Its rows are levels, and what is counted is in their columns.
        return f"{at}{told}." if at else f"{told[0].upper()}{told[1:]}."
    everything = sorts_of(type(result))[sort](result)
    if query.ask == "parent":
        return at + _parent(result, sorts_of(type(result))["nodes"](result), query)
    rows, notes = _filtered(everything, query)
    total = _total(rows, sort, query)
    if query.ask == "count" or not len(rows):
        whole = _total(everything, sort, Query(ask="count"))
        others = f"That is out of {whole}." if len(rows) < len(everything) else ""
        return _paragraphs(f"{at}{total}.", _doubts(rows), others, *notes)
    if query.ask == "summary":
        return _paragraphs(f"{at}{total}:", _table(_summary(rows)), *notes, about_columns(node, rows))
    if query.offset >= len(rows):
        raise Impossible(f"An offset of {query.offset:,} is past the end of the {total}.")
    told, rows, more = _nearest(rows, query, node.type.grid) if query.ask == "nearest" else _ranked(rows, query)
    return _paragraphs(f"{at}{told} of {total}:", _table(rows.columns), *more, *notes, about_columns(node, rows))


def rows_asked_for(node: Node, query: Query, results: Executor) -> Rows:
    """All the rows that pass a query's filters, in no order, with a column for a formula that it ranks by."""
    result = results.at(node, query.time_step or 0)
    rows, _ = _filtered(sorts_of(type(result))[_sort(node, query)](result), query)
    return _with_ranked_column(rows, query.by) if query.by else rows


def _with_ranked_column(rows: Rows, by: str) -> Rows:
    return rows if by in rows.columns else replace(rows, columns={**rows.columns, by: _column(rows, by)})


def about_columns(node: Node, rows: Rows) -> str:
    """What the columns of a node's rows mean, where their names don't say it all."""
    parts = [rows.note]
    if node.type.units and not rows.columns.keys().isdisjoint(("value", "persistence", "magnitude", "lower_value")):
        parts.append(f"Values are in {node.type.units}.")
    if "persistence" in rows.columns and any(isinstance(step, Thresholding) for step in node.lineage()):
        parts.append("Persistence is that in the simplified field, which can be less than in the original.")
    return " ".join(filter(None, parts))


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _column(rows: Rows, name: str) -> Array:
    """A column of numbers, or a formula of such columns."""
    numeric = _numeric(rows)
    if name in numeric:
        return numeric[name].astype(np.float64)
    offered = f"They have: {', '.join(numeric)}. {rows.note}".strip()
    try:
        formula = Formula(name)
    except ValueError as error:
        raise Impossible(f"These rows have no number called {name!r:.80}, and {error}. {offered}") from None
    if unknown := sorted((formula.variables or {name}) - numeric.keys()):
        raise Impossible(f"These rows have no number called {unknown[0]!r:.80}. {offered}")
    return formula.evaluate({variable: numeric[variable].astype(np.float64) for variable in formula.variables})


def _numeric(rows: Rows) -> Table:
    return {name: column for name, column in rows.columns.items() if column.dtype.kind in "fiub"}


def _summary(rows: Rows) -> Table:
    """One row for each column of numbers. A row that has no value in a column takes no part in its figures."""
    known = {name: column[~np.isnan(column)].astype(np.float64) for name, column in _numeric(rows).items()}
    figures: dict[str, Callable[[Array], Any]] = {"min": np.min, "max": np.max, "mean": np.mean, "sum": np.sum}
    table = {"column": np.array(list(known)), "values": np.array([len(values) for values in known.values()])}
    for name, figure in figures.items():
        table[name] = np.array([figure(values) if len(values) else np.nan for values in known.values()])
    return table | {"distinct": np.array([len(np.unique(values)) for values in known.values()])}


def _unknowns(column: Array, name: str) -> list[str]:
    count = int(np.isnan(column).sum())
    return [f"{counted(count, 'row')} with no {name} took no part."] if count else []


def _filtered(rows: Rows, query: Query) -> tuple[Rows, list[str]]:
    if unknown := [name for name in query.kinds if not kinds_called([name], rows.kinds)]:
        offered = f" The kinds are: {', '.join(kind.plural for kind in rows.kinds)}." if rows.kinds else ""
        raise Impossible(f"There is no kind {unknown[0]!r:.80} here.{offered}")
    if query.kinds:
        rows = rows.select(np.isin(rows.columns["kind"], [kind.name for kind in kinds_called(query.kinds, rows.kinds)]))
    notes = []
    for condition in query.where:
        column = _column(rows, condition.column)
        notes += _unknowns(column, condition.column)
        rows = rows.select(_TESTS[condition.test](column, condition.value))
    return rows, notes


def _by_kind(rows: Rows, kinds: Sequence[Kind]) -> dict[Kind, int]:
    return {kind: int(np.count_nonzero(rows.columns["kind"] == kind.name)) for kind in kinds}


def _counted(count: int, kind: Kind) -> str:
    return counted(count, _singular(kind.plural) if kind.plural.endswith("s") else kind.name, kind.plural)


def _singular(plural: str) -> str:
    return (
        "class" if plural == "classes" else plural.replace("trices", "trix").replace("tices", "tex").removesuffix("s")
    )


def _total(rows: Rows, sort: Sort, query: Query) -> str:
    where = f" with {' and '.join(map(str, query.where))}" if query.where else ""
    counts = _by_kind(rows, kinds_called(query.kinds, rows.kinds) or rows.kinds)
    named = len(counts) == len(query.kinds)
    parts = [_counted(count, kind) for kind, count in counts.items() if count or named]
    if sort == "points" and len(parts) == 1:
        return parts[0] + where
    noun = rows.noun or sort
    return counted(len(rows), _singular(noun), noun) + where + (f" ({', '.join(parts)})" if parts else "")


def _doubts(rows: Rows) -> str:
    reasons = {"on_boundary": "on the boundary", "from_ties": "only from equal values"}
    counts = {why: int(rows.columns[name].sum()) for name, why in reasons.items() if name in rows.columns}
    told = "; ".join(f"{count:,} {why}" for why, count in counts.items() if count)
    return told and f"Of these: {told}."


def _ranked(rows: Rows, query: Query) -> tuple[str, Rows, list[str]]:
    wanted = query.n or _USUAL_ROWS
    is_cut = min(wanted, len(rows) - query.offset) > MOST_ROWS
    notes = [f"An answer lists at most {MOST_ROWS} rows; an export has all."] if is_cut else []
    first, end = query.offset, query.offset + min(wanted, MOST_ROWS)
    if not query.by:
        chosen = np.arange(first, min(end, len(rows)))
        told = "All" if len(rows) <= end else f"The first {end}"
        return f"Rows {first + 1:,} to {first + len(chosen):,}" if first else told, rows.select(chosen), notes
    column = _column(rows, query.by)
    ranking = np.argsort(column if query.lowest else -column, kind="stable")[: np.count_nonzero(~np.isnan(column))]
    chosen = ranking[first:end]
    if len(chosen) and (ties := np.count_nonzero(column[ranking[end:]] == column[chosen[-1]])):
        notes.append(f"The same {query.by} as the last one's is shared by {ties:,} more.")
    told = f"By {query.by}, the {'lowest' if query.lowest else 'highest'}{f' {len(chosen)}' * (len(chosen) != 1)}"
    told += f" after the first {first:,}" if first else ""
    return told, _with_ranked_column(rows, query.by).select(chosen), [*notes, *_unknowns(column, query.by)]


def _gaps(rows: Rows, place: Sequence[float], grid: Domain) -> Array:
    """On a flat domain, two coordinates are those that vary."""
    _column(rows, "x")
    varying = np.flatnonzero(np.ptp(grid.bounds, axis=0) > 0)
    if len(place) < len(varying):
        raise Impossible("The data is in 3D, so a place needs x, y and z.")
    full = grid.bounds[0].copy()
    full[varying if len(place) == len(varying) else slice(len(place))] = place
    return distances(grid, rows.positions, full)


def _nearest(rows: Rows, query: Query, grid: Domain) -> tuple[str, Rows, list[str]]:
    column, unit = "distance_km" if grid.geographic else "distance", distance_unit(grid)
    measured = replace(rows, columns={**rows.columns, column: _gaps(rows, query.place, grid)})
    _, nearest, notes = _ranked(
        measured, Query(ask="list", by=column, lowest=True, n=query.n or 1, offset=query.offset)
    )
    notes += [f"Distance is in {unit}."] if unit and not grid.geographic else []
    return f"Nearest to ({', '.join(f'{part:.12g}' for part in query.place)}), out", nearest, notes


def _parent(tree: Tree, nodes: Rows, query: Query) -> str:
    if (query.vertex is not None and query.vertex not in tree.vertices) or not len(nodes):
        raise Impossible(f"That is no node of the {tree.noun}. A node goes by its vertex: ask for a list of the nodes.")
    gaps = _gaps(nodes, query.place, tree.grid) if query.place else np.abs(tree.vertices - (query.vertex or 0))
    own = int(gaps.argmin())
    name = f"vertex {tree.vertices[own]}" + (" (the node nearest that place)" if query.place else "")
    above, below = tree.arcs[tree.arcs[:, 0] == own, 1], tree.arcs[tree.arcs[:, 1] == own, 0]
    if not isinstance(tree, MergeTree):
        sides = f"{counted(len(above), 'node')} above it and {len(below)} below"
        told, shown = f"A {tree.noun} has no root, so no parents. Arcs join {name} to {sides}.", [*above, *below]
    elif len(parents := above if tree.leaves == "minima" else below):
        told, shown = f"The parent of {name} is vertex {tree.vertices[parents[0]]}.", list(parents)
    else:
        told, shown = f"The {tree.noun}'s root is {name}, so it has no parent.", []
    return _paragraphs(told, _table(nodes.select(np.array([own, *shown])).columns))


def _over_time(job: QueryJob, results: Executor) -> str:
    node, query, sort = job.node, job.query, _sort(job.node, job.query)
    lines: dict[str, list[float]] = {}
    for result in results.over_time(node):
        rows, _ = _filtered(sorts_of(type(result))[sort](result), query)
        kinds = _by_kind(rows, kinds_called(query.kinds, rows.kinds) or rows.kinds)
        for name, count in ({kind.plural: n for kind, n in kinds.items()} or {str(sort): len(rows)}).items():
            lines.setdefault(name, []).append(np.nan if isinstance(result, Points) and result.blank else count)
    lines = {name: line for name, line in lines.items() if np.nansum(line)} or dict(list(lines.items())[:1])
    title = f"{', '.join(lines)}{' with ' * bool(query.where)}{' and '.join(map(str, query.where))}"
    if job.chart:
        with replacing(job.chart) as draft:
            save_counts(lines, title[0].upper() + title[1:], draft, node.type.timeline)
    first, last = query.offset, min(node.type.steps or 1, query.offset + MOST_ROWS) - 1
    listed = (f"- {name}: {', '.join(map(cell, line[first : last + 1]))}" for name, line in lines.items())
    return _paragraphs(f"The number of {title}, at {span(node.type.timeline, first, last)}:", "\n".join(listed))


def cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return "none" if np.isnan(value) else f"{value:.{15 if value.is_integer() and abs(value) < 1e12 else 7}g}"
    return str(value)


def _table(columns: Table) -> str:
    """Flags that no row has set are left out."""
    kept = {name: column for name, column in columns.items() if column.dtype.kind != "b" or column.any()}
    texts = [[name, *map(cell, column.tolist())] for name, column in kept.items()]
    widths = [max(3, *map(len, text)) for text in texts]
    head, *body = ([part.rjust(n) for part, n in zip(row, widths, strict=True)] for row in zip(*texts, strict=True))
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["-" * (n - 1) + ":" for n in widths], *body))
