"""Loading tensor fields, whose components come in many orders."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

import numpy as np
from pydantic import BeforeValidator, Field

from topopilot.data.fields import AsymmetricTensorField, SymmetricTensorField
from topopilot.errors import BadParameter, Impossible
from topopilot.formats import spellings
from topopilot.formats.source import Source
from topopilot.kernels.arrays import Array
from topopilot.operations.load.loader import Loader, components_of, info_of, reported
from topopilot.operations.load.parameters import (
    ARRAYS,
    ComponentParameters,
    DataPath,
)
from topopilot.workflow.node import ArrayChoice, Values
from topopilot.workflow.parameters import Meaning, phrases

Order = Annotated[
    str | None,
    BeforeValidator(spellings.order),
    Field(description="Only where the file doesn't say: the entry that each component is, as in xx,yy,zz,xy,xz,yz."),
    Meaning("text", words=("component order",), self_evident=True),
]
_AXES_BY_NUMBER = str.maketrans("123", "xyz")


def _places(order: str) -> list[list[int]]:
    """The component at each place of the matrix, or nothing unless the order gives each entry once."""
    entries = order.split(",")
    axes = "xy" if len(entries) <= 4 else "xyz"
    mirrored = len(entries) < len(axes) ** 2
    found = [
        [[n for n, entry in enumerate(entries) if entry == a + b or (mirrored and entry == b + a)] for b in axes]
        for a in axes
    ]
    return [[one[0] for one in row] for row in found] if all(len(one) == 1 for row in found for one in row) else []


class TensorParameters(ComponentParameters):
    path: DataPath
    order: Order = None


class TensorLoader(Loader):
    """The base class of the two loaders of tensor fields."""

    orders: ClassVar[tuple[str, ...]]
    """Those in common use. The first is that of a 2×2 tensor's separate arrays."""

    @classmethod
    def widths(cls, dimension: int) -> tuple[int, ...]:
        counts = dict.fromkeys(order.count(",") + 1 for order in cls.orders)
        return tuple(count for count in counts if count > 4 or dimension == 2)

    @classmethod
    def array_choices(cls, source: Source) -> list[ArrayChoice]:
        """An array of three or four components may as well be a vector or a colour, unless the file says."""
        return [
            one
            for one in super().array_choices(source)
            if len(one.arrays) > 1 or (info := info_of(one.arrays[0], source)).order or info.components > 4
        ]

    @classmethod
    def settle(cls, values: Values, sources: Sequence[Source]) -> Values:
        settled = super().settle(values, sources)
        names, (source,) = settled["arrays"], cls._narrowed({**values, **settled}, sources)
        order = cls._order(values.get("order"), names, source)
        components_of(names, [source], is_tensor=True).check(
            len(_places(order)), values.get("frame"), values.get("vertical")
        )
        return settled if len(names) > 1 else {**settled, "order": order}

    @classmethod
    def _order(cls, given: str | None, names: Sequence[str], source: Source) -> str:
        info = info_of(names[0], source)
        width = info.components if len(names) == 1 else len(names)
        usual = tuple(order for order in cls.orders if order.count(",") + 1 == width)
        if given:
            if given.count(",") + 1 != width or not _places(given):
                raise BadParameter("order", f"{given} doesn't name each of the {width} components once.", usual)
            return given
        if len(names) == width <= 4:
            return usual[0]
        by_names = ",".join(name[-2:].lower().translate(_AXES_BY_NUMBER) for name in names)
        stated = info.order if len(names) == 1 else by_names
        if stated.count(",") + 1 == width and _places(stated):
            return stated
        if len(usual) == 1:
            return usual[0]
        question = f"Nothing in {source.name} says which tensor entry each of its {width} components is."
        whose = " FSL writes the first of these, MRtrix the second, DIPY and ANTs the third, and VTK the fourth."
        raise BadParameter("order", f"{question}{whose * (width == 6)} In which order are they?", usual)

    def _arranged(self, named: tuple[str, ...]) -> tuple[str, ...]:
        values = dict(self.params)
        usual = next(order for order in self.orders if order.count(",") + 1 == len(named)).split(",")
        entries = self._order(values["order"], values["arrays"], self.sources[0]).split(",")
        return tuple(named[usual.index(entry if entry in usual else entry[::-1])] for entry in entries)

    def read(self, step: int) -> SymmetricTensorField | AsymmetricTensorField:
        loaded, values = self._read(step), dict(self.params)
        names = values["arrays"]
        places = np.array(_places(self._order(values["order"], names, self.sources[0])))
        stored = loaded.arrays[0].take(places, axis=1)
        turning = self._turning(loaded.grid, len(places), is_tensor=True)
        matrices, remarks = turning.tensors(stored), (*loaded.remarks, *turning.remarks)
        name, units = self._name_and_units(names[0] if len(names) == 1 else "tensor")
        if self.gives is AsymmetricTensorField:
            return reported(
                AsymmetricTensorField(loaded.grid, np.ascontiguousarray(matrices), name, units, atoms=loaded.atoms),
                *remarks,
            )
        if matrices is not stored or (places != places.T).any():
            matrices = _symmetric(matrices, self.sources[0].name)
        return reported(
            SymmetricTensorField(loaded.grid, np.ascontiguousarray(matrices), name, units, atoms=loaded.atoms), *remarks
        )


def _symmetric(matrices: Array, name: str) -> Array:
    """The (n, d, d) matrices with their upper entries mirrored. They must be symmetric but for rounding."""
    mirrored = matrices.swapaxes(1, 2)
    if (np.abs(matrices - mirrored).max(axis=(1, 2)) > 1e-5 * np.abs(matrices).max(axis=(1, 2))).any():
        raise Impossible(f"The tensors of {name} aren't symmetric. Load them as asymmetric ones.")
    return np.where(np.tri(matrices.shape[1], dtype=bool), mirrored, matrices)


_TENSOR_WORDS = ("tensor", "tensor field", "tensor data")


class LoadSymmetricTensorField(TensorLoader):
    """Reads a symmetric 2×2 or 3×3 matrix at each point, such as a stress or a diffusion tensor."""

    class Parameters(TensorParameters):
        arrays: Annotated[tuple[str, ...] | None, Field(description="The entries (1,1), (1,2), (2,2)."), *ARRAYS] = None

    params: Parameters
    gives = SymmetricTensorField
    label = "symmetric tensor field"
    words = (
        *phrases("""
            symmetric, symmetric tensor, symmetric tensor field, diffusion tensor, stress tensor, dti
        """),
        *_TENSOR_WORDS,
    )
    in_order = ", in the order (1,1), (1,2), (2,2)"
    orders = (
        *("xx,xy,yy", "xx,yy,xy", "xx,xy,yx,yy"),
        *("xx,xy,xz,yy,yz,zz", "xx,yy,zz,xy,xz,yz", "xx,xy,yy,xz,yz,zz", "xx,yy,zz,xy,yz,xz", "xx,yy,zz,yz,xz,xy"),
        "xx,xy,xz,yx,yy,yz,zx,zy,zz",
    )

    @classmethod
    def conventions(cls, dimension: int) -> tuple[tuple[str, ...], ...]:
        flat = ("xx", "xy", "yy"), ("11", "12", "22"), ("a", "b", "d")
        return (*flat * (dimension == 2), ("xx", "xy", "xz", "yy", "yz", "zz"), ("11", "12", "13", "22", "23", "33"))

    @classmethod
    def array_choices(cls, source: Source) -> list[ArrayChoice]:
        """Three entries out of four would drop the asymmetric part unasked."""
        full = [set(one.arrays) for one in LoadAsymmetricTensorField.array_choices(source)]
        return [one for one in super().array_choices(source) if not any(set(one.arrays) < names for names in full)]


class LoadAsymmetricTensorField(TensorLoader):
    """Reads a general 2×2 or 3×3 matrix at each point, such as a flow's gradient."""

    class Parameters(TensorParameters):
        arrays: Annotated[
            tuple[str, ...] | None, Field(description="The entries (1,1), (1,2), (2,1), (2,2)."), *ARRAYS
        ] = None

    params: Parameters
    gives = AsymmetricTensorField
    label = "asymmetric tensor field"
    words = (
        *_TENSOR_WORDS,
        *(
            f"{sort} {noun}".strip()
            for sort in ("asymmetric", "non symmetric", "nonsymmetric", "unsymmetric")
            for noun in ("", *_TENSOR_WORDS)
        ),
    )
    in_order = ", in the order (1,1), (1,2), (2,1), (2,2)"
    orders = ("xx,xy,yx,yy", "xx,yx,xy,yy", "xx,xy,xz,yx,yy,yz,zx,zy,zz", "xx,yx,zx,xy,yy,zy,xz,yz,zz")

    @classmethod
    def conventions(cls, dimension: int) -> tuple[tuple[str, ...], ...]:
        flat = ("xx", "xy", "yx", "yy"), ("11", "12", "21", "22"), ("a", "b", "c", "d")
        return (*flat * (dimension == 2), *(tuple(a + b for a in axes for b in axes) for axes in ("xyz", "123")))


OPERATIONS = (LoadSymmetricTensorField, LoadAsymmetricTensorField)
