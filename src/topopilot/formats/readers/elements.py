"""The chemical elements, as files name them."""

from functools import cache


@cache
def atomic_number(symbol: str) -> int:
    """The number of the element with this symbol, in any case, or 0 if there is none."""
    from vtkmodules.vtkDomainsChemistry import vtkPeriodicTable

    table = vtkPeriodicTable()
    numbers = range(1, table.GetNumberOfElements() + 1)
    return next((number for number in numbers if table.GetSymbol(number) == symbol.capitalize()), 0)
