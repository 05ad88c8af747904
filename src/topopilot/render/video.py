"""Scenes as the frames of a video."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path

import numpy as np

from topopilot.data.figure import Scene
from topopilot.errors import needing
from topopilot.kernels.arrays import Array

_BT709 = 1


def save_video(scenes: Iterable[Scene], path: str | Path, size: tuple[int, int] | None = None, fps: float = 8) -> None:
    """H.264 in MP4, holding one scene at a time. An odd width or height gains a pixel, as the format needs."""
    with needing("av", "Writing a video"):
        import av

    if not fps > 0:
        raise ValueError(f"A video can't have {fps} frames a second.")
    pictures = _pictures(scenes, size)
    first, description = next(pictures, (None, ""))
    if first is None:
        raise ValueError("A video needs at least one scene.")
    # Opened here, because FFmpeg would read a name with a colon as an address.
    with Path(path).open("w+b") as file, av.open(file, "w", format="mp4") as container:
        container.metadata["comment"] = description
        rate = Fraction(fps).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, options={"crf": "16", "preset": "veryfast"})
        stream.height, stream.width = first.shape[:2]
        stream.pix_fmt = "yuv420p"
        # Players guess the colour space from the size unless they are told, and the colours then shift.
        stream.codec_context.colorspace = stream.codec_context.color_primaries = _BT709
        for picture in chain([first], (later for later, _ in pictures)):
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            container.mux(
                stream.encode(frame.reformat(format="yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG"))
            )
        container.mux(stream.encode())


def _pictures(scenes: Iterable[Scene], size: tuple[int, int] | None) -> Iterator[tuple[Array, str]]:
    """Each with its scene's description. All have the size of the first."""
    from topopilot.render.plot.page import Page

    page, first = None, None
    for scene in scenes:
        if page is None:
            page = Page(scene)
        else:
            page.show(scene, steady=True)
        picture = page.frame(size)
        first = first or (picture.shape[1], picture.shape[0])
        if picture.shape[1::-1] != first:
            picture = page.frame(size := first)
        yield np.pad(picture, ((0, first[1] % 2), (0, first[0] % 2), (0, 0)), mode="edge"), scene.description
