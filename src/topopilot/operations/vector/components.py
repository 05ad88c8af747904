"""One component of a vector or a tensor field."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator
from pydantic import Field as Described

from topopilot.data.fields import Field, ScalarField, TensorField, VectorField
from topopilot.errors import BadParameter
from topopilot.workflow import parameters
from topopilot.workflow.node import Operation, Values
from topopilot.workflow.parameters import Meaning, Question, phrases
from topopilot.workflow.types import DataType, Takes

_AXES = "xyz"
_ENTRIES = tuple(row + column for row in _AXES for column in _AXES)
_AS_AXES = str.maketrans("012uvwXYZ", _AXES * 3)
_WHICH = Question("component", "Which component?")


def _names(*adjectives: str) -> tuple[str, ...]:
    return tuple(f"{adjective} {noun}" for adjective in adjectives for noun in ("component", "velocity component"))


def _by_axes(given: Any) -> Any:
    """Components are also known as u, v and w, and by their indices from 0."""
    parts = given if isinstance(given, list | tuple) else [given]
    axes = "".join(map(str, parts)).translate(_AS_AXES)
    return axes if axes in (*_AXES, *_ENTRIES) else given


class ExtractComponent(Operation):
    """Takes one component of a vector field, or one entry of a tensor field, as a scalar field. Components are along
    the file's own x, y and z, which on longitude and latitude are east, north and the vertical axis.
    """

    class Parameters(parameters.Parameters):
        component: Annotated[
            Literal["x", "y", "z", "xx", "xy", "xz", "yx", "yy", "yz", "zx", "zy", "zz"],
            BeforeValidator(_by_axes),
            Described(description="An axis for a vector, and for a tensor the axes of the row and the column."),
            Meaning(
                "choice",
                names={
                    "x": (*_names("x", "u", "zonal", "eastward"), *phrases("x velocity, zonal wind, eastward wind")),
                    "y": (
                        *_names("y", "v", "meridional", "northward"),
                        *phrases("y velocity, meridional wind, northward wind"),
                    ),
                    "z": (*_names("z", "w"), "z velocity"),
                    **{entry: (f"{entry} component", f"{entry} entry") for entry in _ENTRIES},
                },
                near_names={"x": ("streamwise velocity",), "z": (*_names("vertical"), "vertical velocity")},
                question=_WHICH,
            ),
        ]

    params: Parameters
    takes = (Takes((VectorField, TensorField)),)
    gives = ScalarField
    label = "single component"
    stored = False
    words = phrases("vector component, velocity component, tensor component, tensor entry, one component")

    @classmethod
    def question(cls, parameter: str, types: Sequence[DataType]) -> Question:
        choices = ((f"{name} component", _meaning(name)) for given in types for name in _on_offer(given))
        return Question(_WHICH.topic, _WHICH.text, tuple(choices))

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        offered = _on_offer(types[0])
        if "component" in values and len(values["component"]) != len(offered[0]):
            raise _lacking(values["component"], types[0])

    def run(self, field: Field) -> ScalarField:
        name, values = self.params.component, field.values
        frame = np.eye(3) if values.shape[1] == 3 else field.grid.frame
        for axis in name:
            along = frame[:, _AXES.index(axis)]
            if np.abs(along).max() < 1e-9:
                raise _lacking(name, self.inputs[0].type)
            values = values[:, along.argmax()] if along.max() == 1 else np.tensordot(values, along, (1, 0))
        title = f"{name} component of {field.name}"
        return ScalarField(field.grid, np.ascontiguousarray(values), title, field.units, atoms=field.atoms)


def _on_offer(given: DataType) -> list[str]:
    """The components along the axes that the domain extends along."""
    axes = {axis for axis, shares in zip(_AXES, given.grid.frame.T, strict=True) if np.abs(shares).max() > 1e-9}
    return [name for name in (_AXES if issubclass(given.data, VectorField) else _ENTRIES) if set(name) <= axes]


def _meaning(name: str) -> str:
    return f"along {name}" if len(name) == 1 else f"in row {name[0]} and column {name[1]}"


def _lacking(name: str, given: DataType) -> BadParameter:
    offered = _on_offer(given)
    problem = f"component can't be {name!r}: this {given.data.noun} has {', '.join(offered)}."
    return BadParameter("component", problem, tuple(f"{one} component" for one in offered))


OPERATIONS = (ExtractComponent,)
