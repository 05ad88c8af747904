"""The language in which questions about results are put."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from topopilot.data.rows import Sort

MOST_ROWS = 200
FARTHEST = 1e100


class Condition(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    column: str = Field(description="Such as value, persistence, size, x or on_boundary, or a formula of them.")
    test: Literal["<", "<=", "=", ">=", ">"]
    value: float

    def __str__(self) -> str:
        return f"{self.column} {self.test} {self.value:.12g}"


class Query(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    ask: Literal["count", "list", "summary", "nearest", "parent", "count_over_time", "thresholds"] = Field(
        description="summary gives each column's range, mean, sum and distinct values. parent is of a tree's node. "
        "thresholds is asked of a scalar field, and suggests how much to simplify it."
    )
    rows: Sort | None = Field(default=None, description="Needed only for a tree's arcs, or for samples: single points.")
    kinds: tuple[str, ...] = Field(default=(), description="Only rows of these kinds, such as maxima.")
    where: tuple[Condition, ...] = Field(default=(), max_length=20)
    by: str = Field(
        default="", description="For list: the column to rank by, such as value or size, or a formula such as x + y."
    )
    lowest: bool = Field(default=False, description="Rank from the lowest up.")
    n: int | None = Field(default=None, ge=1, description="How many rows to give, or for thresholds how many to keep.")
    offset: int = Field(default=0, ge=0, description="How many rows or time steps to skip, to get the next page.")
    place: tuple[float, ...] = Field(default=(), max_length=3, description="For nearest or parent: x, y and perhaps z.")
    vertex: int | None = Field(default=None, ge=0, description="For parent: the node, unless a place gives it.")
    time_step: int | None = Field(
        default=None, ge=0, description="Its position from 0 among the steps kept. By default, the one on show."
    )

    @model_validator(mode="after")
    def _every_part_is_used(self) -> Self:
        filters = {"rows", "kinds", "where"}
        used = {
            "count": {*filters, "time_step"},
            "list": {*filters, "time_step", "by", "lowest", "n", "offset"},
            "summary": {*filters, "time_step"},
            "nearest": {*filters, "time_step", "place", "n", "offset"},
            "parent": {"rows", "time_step", "place", "vertex"},
            "count_over_time": {*filters, "offset"},
            "thresholds": {"kinds", "n", "time_step"},
        }[self.ask]
        if unused := sorted(self.model_dump(exclude_defaults=True).keys() & Query.model_fields.keys() - used - {"ask"}):
            raise ValueError(f"{self.ask} takes no {unused[0]}, but only {', '.join(sorted(used))}")
        if len(self.place) == 1 or (self.ask == "nearest" and not self.place):
            raise ValueError("a place has two or three coordinates")
        if any(abs(coordinate) > FARTHEST for coordinate in self.place):
            raise ValueError(f"a place's coordinates are at most {FARTHEST:g} in size")
        if self.ask == "parent" and bool(self.place) == (self.vertex is not None):
            raise ValueError("parent needs either a vertex or a place")
        if self.ask == "thresholds" and self.n and len(self.kinds) != 1:
            raise ValueError("to keep n features, give their one kind")
        return self

    def __str__(self) -> str:
        parts = self.model_dump(exclude_defaults=True, exclude={"ask"}) | {"where": self.where}
        told = {
            name: ", ".join(map(str, part)) if isinstance(part, tuple) else str(part) for name, part in parts.items()
        }
        return "; ".join([self.ask, *(f"{name}: {text}" for name, text in told.items() if text)])
