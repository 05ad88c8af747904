"""FITS, through Astropy."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from topopilot.data.projections import SKY, Projection
from topopilot.data.times import Times
from topopilot.errors import needing
from topopilot.formats.axes import Axis
from topopilot.formats.blocks import Block, BlockReader, Index
from topopilot.formats.grids import check_axis
from topopilot.formats.reader import Malformed
from topopilot.formats.values import check_room
from topopilot.kernels.arrays import Array

# The sky's coordinates are kept at up to this many places along each side, and interpolated between them.
_SKY_SAMPLES = 513


class FitsReader(BlockReader):
    """Reads the images and cubes of a FITS file, compressed ones too."""

    suffixes = (".fits", ".fit", ".fts", ".fz")
    may_be_slice = True

    def blocks(self) -> list[Block]:
        with _opened(self.path) as units:
            images = [number for number, unit in enumerate(units) if unit.is_image and len(unit.shape) > 1]
            last = units.fileinfo(len(units) - 1)
            check_room(last["datLoc"] + last["datSpan"] - 2879, self.path.stat().st_size)
            if not images:
                raise Malformed("it holds no image, only tables or spectra")
            names = [units[number].name.lower() for number in images]
            names = [
                name if names.count(name) == 1 and name else f"image_{n}" for n, name in zip(images, names, strict=True)
            ]
            return [
                self._block(name if images[1:] else "values", units, n) for n, name in zip(images, names, strict=True)
            ]

    def _block(self, name: str, units: Any, number: int) -> Block:
        header, shape = units[number].header, units[number].shape
        for place, size in enumerate(shape[::-1]):
            check_axis(f"NAXIS{place + 1}", size)
        if "ZIMAGE" not in header and type(units[number]).__name__ != "CompImageHDU":
            check_room(
                prod(shape) * abs(header["BITPIX"]) // 8, self.path.stat().st_size - units.fileinfo(number)["datLoc"]
            )
        axes, projection = _placed(header, units, shape[::-1])
        dtype = np.dtype({8: "u1", -32: "f4", -64: "f8"}.get(header["BITPIX"], f"i{abs(header['BITPIX']) // 8}"))
        date = str(header.get("DATE-OBS", units[0].header.get("DATE-OBS", "")))
        block = Block(
            name, tuple(axes[::-1]), dtype, partial(self._fetch, number), str(header.get("BUNIT", "")).strip()
        )
        return replace(block, projection=projection, time=Times.of([date]) if "T" in date else None)

    def _fetch(self, number: int, index: Index) -> Array:
        with _opened(self.path) as units:
            header, stored = units[number].header, np.asarray(units[number].section[index])
        scale, zero = header.get("BSCALE", 1), header.get("BZERO", 0)
        is_blank = stored == header.get("BLANK") if stored.dtype.kind in "iu" else False
        if (scale, zero) == (1, 0) and not np.any(is_blank):
            return stored
        is_exact = stored.itemsize <= 2 and scale == 1 and float(zero).is_integer()
        return np.where(is_blank, np.nan, stored.astype(np.float32 if is_exact else np.float64) * scale + zero)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    with needing("astropy", "Reading FITS"):
        from astropy.io import fits

    with warnings.catch_warnings(action="ignore"), fits.open(path, memmap=False, do_not_scale_image_data=True) as units:
        yield units


def _placed(header: Any, units: Any, sizes: tuple[int, ...]) -> tuple[list[Axis], Projection | None]:
    """The axes in FITS's order, with the fastest first. Pixels with no coordinates count from 0."""
    from astropy.wcs import WCS

    axes = [Axis(f"axis{place + 1}", size, ("x", "y", "z", "")[min(place, 3)]) for place, size in enumerate(sizes)]
    kinds = [str(header.get(f"CTYPE{place + 1}", "")).strip() for place in range(len(sizes))]
    if not any(kinds) and not any(key in header for key in ("CDELT1", "CD1_1", "PLTRAH")):
        return axes, None
    try:
        world = WCS(header, units)
    except (ValueError, KeyError, MemoryError) as error:
        raise Malformed(
            f"its world coordinates are damaged ({str(error).strip().splitlines()[-1].rstrip('.')})"
        ) from error
    on_sky = sorted((world.wcs.lng, world.wcs.lat)) if world.has_celestial else []
    projection = None
    if on_sky and on_sky[1] < len(sizes):
        (axes[on_sky[0]], axes[on_sky[1]]), projection = _on_the_sky(
            world.sub([n + 1 for n in on_sky]), [sizes[n] for n in on_sky]
        )
    for place in (place for place in range(len(sizes)) if place not in on_sky and sizes[place] > 1):
        line, kind = world.sub([place + 1]), kinds[place].partition("-")[0].upper()
        ticks, unit = line.wcs_pix2world(np.arange(sizes[place]), 0)[0], line.wcs.cunit[0]
        # WCSLIB gives a spectral axis in SI's units, whatever the file's are.
        if (own := str(header.get(f"CUNIT{place + 1}", "")).strip()) and unit.is_equivalent(_unit(own)):
            ticks, unit = ticks * unit.to(own), own
        role = (
            "t"
            if kind in ("TIME", "UTC", "TAI", "TT", "MJD")
            else ""
            if kind == "STOKES"
            else "z"
            if on_sky
            else axes[place].role
        )
        axes[place] = Axis(kind.lower() or axes[place].name, sizes[place], role, ticks, str(unit))
    return axes, projection


def _unit(text: str) -> Any:
    from astropy.units import Unit

    return Unit(text, parse_strict="silent")


def _on_the_sky(sky: Any, sizes: list[int]) -> tuple[list[Axis], Projection]:
    """x and y are degrees from the reference pixel along the rows and columns, so that shapes and sizes are true."""
    from astropy.wcs.utils import proj_plane_pixel_scales

    scales, centre = proj_plane_pixel_scales(sky), sky.wcs.crpix - 1
    ticks = [(np.arange(size) - middle) * scale for size, middle, scale in zip(sizes, centre, scales, strict=True)]
    columns, rows = (np.linspace(0, size - 1, min(size, _SKY_SAMPLES)) for size in sizes)
    angles = sky.all_pix2world(*np.meshgrid(columns, rows), 0)
    frame = f"on the sky ({sky.wcs.lngtyp.strip()} and {sky.wcs.lattyp.strip()})"
    xs, ys = (columns - centre[0]) * scales[0], (rows - centre[1]) * scales[1]
    projection = Projection(
        {"projected_crs_name": frame, SKY: 1}, 1.0, xs, ys, angles[sky.wcs.lng], angles[sky.wcs.lat]
    )
    return [
        Axis(f"{role} offset", len(own), role, own, "deg") for role, own in zip("xy", ticks, strict=True)
    ], projection
