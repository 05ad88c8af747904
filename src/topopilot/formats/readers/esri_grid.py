"""ESRI's ASCII grids."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from topopilot.data.projections import Projection
from topopilot.formats.axes import Axis
from topopilot.formats.blocks import Block, BlockReader, Index
from topopilot.formats.reader import Answers, Malformed, Reader
from topopilot.formats.readers.fortran import check_count, check_last_number, check_room_for, numbers
from topopilot.formats.readers.geotiff import LENGTHS
from topopilot.formats.signatures import ESRI_GRID, head_of
from topopilot.formats.values import check_memory, with_gaps
from topopilot.kernels.arrays import Array

_ENTRY = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(n(?:cols|rows)|[xy]llc\w+|cellsize|d[xy]|nodata_value)[ \t]+([^\s;]+);*", re.I
)


class EsriGridReader(BlockReader):
    """Reads an ASCII grid, on the map that the .prj file beside it gives. Other readers send their files here."""

    suffixes = (".agr",)

    @classmethod
    def for_contents(cls, path: Path, answers: Answers) -> type[Reader]:
        if not ESRI_GRID.fits(path):
            raise Malformed("it doesn't begin with ncols and nrows, as an ESRI ASCII grid does")
        return cls

    def companions(self, array: str | None = None) -> list[Path]:
        return [self.folder / f"{self.path.stem}.{suffix}" for suffix in ("prj", "PRJ")]

    def blocks(self) -> Iterator[Block]:
        head, start, said = head_of(self.path), 0, dict[str, float]()
        while entry := _ENTRY.match(head, start):
            said[entry[1].decode().lower()], start = (
                float(entry[2].replace(b",", b".").replace(b"null", b"nan")),
                entry.end(),
            )
        units, projection = self._map()
        axes = []
        for role, count in (("y", "nrows"), ("x", "ncols")):
            step = said.get(f"d{role}", said.get("cellsize", np.nan))
            first = said.get(f"{role}llcenter", said.get(f"{role}llcorner", np.nan) + step / 2)
            if not (step > 0 and np.isfinite(first) and said.get(count, 0) >= 1):
                raise Malformed(f"its header lacks {count}, {role}llcorner or a positive cellsize")
            check_room_for(
                int(said[count]) * int(said["ncols"] if role == "y" and "ncols" in said else 1), self.path, start
            )
            ticks = first + np.arange(int(said[count])) * step
            name = {"x": "longitude", "y": "latitude"}[role] if units == "degrees" else role
            axes.append(Axis(name, len(ticks), role, ticks[:: -1 if role == "y" else 1], units, units == "degrees"))

        def fetch(index: Index) -> Array:
            check_memory([(1, "float64")], axes[0].size * axes[1].size)
            check_last_number(text := self.path.read_bytes()[start:].rstrip(b"\x1a"))
            values = numbers(text.replace(b",", b".").replace(b"null", b"nan"))
            check_count(axes[0].size * axes[1].size, len(values))
            # The mark is often written with other digits than the values that it stands for.
            is_missing = np.isclose(values, said.get("nodata_value", np.nan), rtol=2e-7, atol=0)
            return with_gaps(values, is_missing).reshape(axes[0].size, -1)[index]

        yield Block("values", tuple(axes), np.dtype(float), fetch, projection=projection)

    def _map(self) -> tuple[str, Projection | None]:
        """The unit of x and y, and the projection. Both are unknown without a .prj that PROJ understands."""
        if not (file := next((file for file in self.companions() if file.is_file()), None)):
            return "", None
        import pyproj

        text = file.read_text(encoding="utf-8-sig", errors="replace")
        # ArcInfo's older files are lines of keywords.
        if old := re.search(r"^Units\s+(DD|METERS|FEET)", text, re.IGNORECASE | re.MULTILINE):
            return {"DD": "degrees", "METERS": "m", "FEET": "ft"}[old[1].upper()], None
        try:
            crs = pyproj.CRS(text.strip())
        except pyproj.exceptions.CRSError:
            return "", None
        if crs.is_geographic:
            return "degrees", None
        size = crs.axis_info[0].unit_conversion_factor
        units = next((name for name, metres in LENGTHS.values() if np.isclose(metres, size, rtol=1e-9)), "")
        return units, Projection({"crs_wkt": crs.to_wkt(), "projected_crs_name": crs.name})
