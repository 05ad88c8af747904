"""Tecplot's text, as flow solvers write it into .dat files."""

import re
from collections.abc import Iterator
from dataclasses import replace
from math import prod

import numpy as np

from topopilot.formats.blocks import Block, BlockReader
from topopilot.formats.cf import blocks_of
from topopilot.formats.reader import Malformed
from topopilot.formats.readers.fortran import check_count, check_last_number, numbers, open_printed
from topopilot.formats.variable import Variable, name_and_units
from topopilot.kernels.arrays import Array

_HEADER = re.compile(r"(?is)variables\s*=(.*?)^\s*(?:datasetauxdata\b.*?^\s*)?zone\b(.*?)^(?=[ \t]*[-+.\d])", re.M)
_ENTRY = re.compile(r'(\w+)\s*=\s*("[^"]*"|[^\s,]+)')
_NOT_READ = ("E", "ELEMENTS", "VARLOCATION", "VARSHARELIST", "PASSIVEVARLIST")


class TecplotReader(BlockReader):
    """Reads one ordered zone, packed by points or by blocks. `SheetReader` sends its files here."""

    suffixes = ()
    asks = ("axes", "triangulate")

    def blocks(self) -> Iterator[Block]:
        with open_printed(self.path) as file:
            text = re.sub(r"(?m)^\s*#.*", "", file.read().decode("utf-8-sig", errors="replace"))
        if not (header := _HEADER.search(text)):
            raise Malformed("it is Tecplot's text, but has no VARIABLES, ZONE and numbers")
        names = [(quoted or bare).strip() for quoted, bare in re.findall(r'"([^"]*)"|([^\s,"]+)', header[1])]
        zone, body = {key.upper(): value.upper() for key, value in _ENTRY.findall(header[2])}, text[header.end() :]
        if zone.keys() & {*_NOT_READ} or re.search(r"(?im)^\s*zone\b", body):
            raise Malformed("it is Tecplot's text, of which only one ordered zone with values at its nodes is read")
        check_last_number(content := body.replace(",", " ").encode())
        values = numbers(content)
        sizes = [int(zone.get(key, 1)) for key in "KJ"] + [int(zone.get("I", len(values) // len(names)))]
        check_count(prod(sizes) * len(names), len(values))
        # Where it isn't stated, a first line with one number for each variable tells.
        by_points = len(numbers(content.partition(b"\n")[0])) == len(names)
        packing = zone.get("DATAPACKING") or zone.get("F") or ("POINT" if by_points else "BLOCK")
        columns = values.reshape(-1, len(names)).T if packing == "POINT" else values.reshape(len(names), -1)
        shape = [size for size in sizes if size > 1]
        variables = [_variable(name, column.reshape(shape)) for name, column in zip(names, columns, strict=True)]
        if time := zone.get("SOLUTIONTIME"):
            variables.append(_variable("time", numbers(time.encode())[0]))
        return blocks_of(_with_lines(variables), self.answers)


def _variable(heading: str, values: Array) -> Variable:
    name, units = name_and_units(heading)
    name = name.lower() if name in ("X", "Y", "Z") else name.replace("/", "_")
    return Variable(name, ("",) * values.ndim, values.shape, values.dtype, {"units": units}, values.__getitem__)


def _with_lines(variables: list[Variable]) -> list[Variable]:
    """Where each coordinate changes along one axis alone, the grid is straight, and they become its axes."""
    shape = variables[0].shape
    tables = {v.name: v.fetch(()) for v in variables if v.name in ("x", "y", "z")[: len(shape)]}
    along = {name: [n for n in range(len(shape)) if np.ptp(own, axis=n).any()] for name, own in tables.items()}
    if len(shape) < 2 or sorted(along.values()) != [[n] for n in range(len(shape))]:
        return variables
    dimensions, found = tuple(sorted(along, key=along.__getitem__)), []
    for v in variables:
        if v.name in tables:
            line = tables[v.name][tuple(slice(None) if name == v.name else 0 for name in dimensions)]
            found.append(replace(v, dimensions=(v.name,), shape=line.shape, fetch=line.__getitem__))
        else:
            found.append(replace(v, dimensions=dimensions) if v.shape else v)
    return found
