"""Recognising a file whose variables lie on an unstructured mesh, so that its tables aren't taken for pictures."""

import re
from collections.abc import Sequence

from topopilot.formats.variable import Variable, base_name

# Of FVCOM, ADCIRC, ICON, MPAS and Exodus.
_TABLE_NAMES = re.compile(
    r"nv|nbe|ele|element|triangles|\w*(face|edge|elem)_?nodes?|(vertex|edge|cell)\w*_of_(cell|edge|vertex)|"
    r"(cells|edges|vertices)on(cell|edge|vertex)|connect\d+"
)
_TABLE_WORDS = re.compile(r"(node|face|edge|element|cell|mesh)[ _]connectivity|incidence list|nodes surrounding")


def sign_of_a_mesh(variables: Sequence[Variable]) -> str:
    """A clause on what shows that the file holds one, or nothing."""
    lines = [v for v in variables if len(v.shape) == 1 and any(v.dimensions) and v.role in ("x", "y")]
    has_nodes = any(x.dimensions == y.dimensions and x.role != y.role for x in lines for y in lines)
    for variable in variables:
        if len(variable.shape) != 2 or variable.dtype.kind not in "iuf":
            continue
        said = " ".join(variable.text(key) for key in ("cf_role", "standard_name", "long_name")).lower()
        is_narrow = variable.dtype.kind != "f" and any(variable.dimensions) and min(variable.shape) <= 12
        is_usual = _TABLE_NAMES.fullmatch(base_name(variable.name).lower()) or (has_nodes and 3 in variable.shape)
        if _TABLE_WORDS.search(said) or (is_narrow and is_usual):
            return f"{variable.name!r} is a table of its connectivity"
    marked = (v for v in variables if v.text("CDI_grid_type") == "unstructured" or v.text("cf_role") == "mesh_topology")
    return next((f"the attributes of {variable.name!r} say so" for variable in marked), "")
