"""Colours, sizes and labels that come from the columns of a result's table."""

from typing import Annotated

from pydantic import Field

from topopilot.operations.draw.coloring import ColorScaleParameters
from topopilot.workflow.parameters import Meaning, phrases


class ColumnParameters(ColorScaleParameters):
    """What every embedding of a table's rows takes."""

    color_by: Annotated[
        str | None,
        Field(min_length=1, description="The column that gives each its colour, such as value or persistence."),
        Meaning("column", words=phrases("colour by, colored by, coloured by")),
    ] = None
    size_by: Annotated[
        str | None,
        Field(min_length=1, description="The column of numbers that gives each its size."),
        Meaning("column", words=phrases("sized by, scaled by, scale by")),
    ] = None
    labels: Annotated[
        str | None,
        Field(min_length=1, description="The column whose entry is written beside each."),
        Meaning("column", words=phrases("label by, labeled by, labelled by, label with, labeled with, labelled with")),
    ] = None
