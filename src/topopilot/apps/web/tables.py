"""Results as tables that the page sorts and pages. The rows are read in the drawing process."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel, Field, NonNegativeInt

from topopilot.apps.web.selection import Selection, rows_selected, selection_of
from topopilot.conversation.transcript import Asked
from topopilot.data.base import Table
from topopilot.data.rows import Sort, sorts_of
from topopilot.errors import BadInput
from topopilot.kernels.arrays import Array
from topopilot.reports.wording import spoken
from topopilot.runtime import answers
from topopilot.runtime.executor import Executor, Progress
from topopilot.workflow.file import Document, from_document
from topopilot.workflow.node import Node
from topopilot.workflow.query import MOST_ROWS, Query
from topopilot.workflow.time_labels import when
from topopilot.workflow.workflow import Workflow

# What makes a feature strong, in the order that a table is searched for it.
_STRENGTHS = ("persistence", "steps", "strength", "size", "length", "share", "value")


class TablePage(BaseModel):
    """A page of a node's rows: of the picture, or if `asked`, of the last question.

    With no column to rank `by`, the strongest come first. With a selection to `find`, the page is the one that has it.
    """

    node: str
    rows: Sort | None = None
    asked: bool = False
    by: str = ""
    lowest: bool = False
    offset: NonNegativeInt = 0
    size: int = Field(default=20, ge=1, le=MOST_ROWS)
    step: NonNegativeInt = 0
    find: Selection | None = None
    turns_to_it: bool = False


@dataclass(frozen=True)
class TableRequest:
    """`query` chooses the rows, and their order unless the page has its own."""

    document: Document
    query: Query
    page: TablePage


def tables(workflow: Workflow) -> list[dict[str, Any]]:
    """The tables of a workflow's results, last first. A field's samples are no table."""
    found = []
    for name, node in reversed(workflow.nodes.items()):
        sorts = [sort for sort in sorts_of(node.type.data) if sort != "samples"]
        found += [{"node": name, "rows": one, "title": spoken(name) + f": {one}" * (len(sorts) > 1)} for one in sorts]
    return found


def answer_tables(asked: Asked | None) -> list[dict[str, Any]]:
    """The tables that answer the last question, if it asked for a list."""
    if not asked or asked.query.ask != "list":
        return []
    size = min(asked.query.n or 10, MOST_ROWS)
    shared = {"asked": True, "rows": asked.query.rows, "size": size, "offset": asked.query.offset}
    return [shared | {"node": name, "title": spoken(name)} for name in asked.nodes]


def request_for(page: TablePage, current: Document | None, asked: Asked | None) -> TableRequest:
    """Raises `BadInput` if the picture or the question that the page means has gone."""
    if page.asked and asked:
        return TableRequest(asked.workflow, asked.query, page)
    if page.asked or not current:
        raise BadInput("That table is no longer on show.")
    return TableRequest(current, Query(ask="list", rows=page.rows, time_step=page.step), page)


def read_page(request: TableRequest, progress: Progress) -> dict[str, Any]:
    """The page's rows, with the column that they are ranked by first. Those with no value in it come last."""
    page, query, results = request.page, request.query, Executor(progress)
    node = from_document(request.document).node(page.node)
    step = node.own_step(query.time_step or 0)
    rows = answers.rows_asked_for(node, query.model_copy(update={"time_step": step}), results)
    columns = {name: column for name, column in rows.columns.items() if column.dtype.kind != "b" or column.any()}
    by, lowest = (page.by, page.lowest) if page.by in columns else _usual_ranking(node, query, columns)
    order = _order(columns[by], lowest)
    chosen = rows_selected(page.find, rows.columns, node, results, step) if page.find else np.empty(0, int)
    ranks = np.flatnonzero(np.isin(order, chosen))
    wanted = int(ranks[0]) // page.size * page.size if len(ranks) and page.turns_to_it else page.offset
    offset = wanted if wanted < len(rows) else max(0, len(rows) - 1) // page.size * page.size
    names, listed = [by, *(name for name in columns if name != by)], []
    for row in order[offset : offset + page.size]:
        facts = {name: column[row].item() for name, column in rows.columns.items()}
        cells, selection = [answers.cell(facts[name]) for name in names], selection_of(facts, node, results, step)
        located = selection.model_dump() if selection.places or selection.key else None
        listed.append({"cells": cells, "selection": located, "selected": bool(row in chosen)})
    return {
        "columns": names,
        "lowest": lowest,
        "offset": offset,
        "total": len(rows),
        "rows": listed,
        "found": int(ranks[0]) if len(ranks) else None,
        "step": None if node.result_steps is None else step,
        "time": "" if node.spans_time else when([node], step),
        "note": answers.about_columns(node, rows),
    }


def _usual_ranking(node: Node, query: Query, columns: Table) -> tuple[str, bool]:
    """That of the question, or of a step that keeps the top few, or else by strength."""
    if query.by:
        return query.by, query.lowest
    for name, meaning in node.Parameters.meanings().items():
        value = getattr(node.params, name)
        if meaning.rankings and value in meaning.rankings and name not in node.needless(dict(node.params), node.type):
            column, lowest = meaning.rankings[value]
            if column in columns:
                return column, lowest
    strength = next((name for name in _STRENGTHS if name in columns and _has_values(columns[name])), None)
    return (strength, False) if strength else (next(iter(columns)), True)


def _has_values(column: Array) -> bool:
    return column.dtype.kind != "f" or not np.isnan(column).all()


def _order(column: Array, lowest: bool) -> Array:
    keys = column.astype(np.float64) if column.dtype.kind in "fiub" else np.unique(column, return_inverse=True)[1]
    return np.argsort(keys if lowest else -keys, kind="stable")
