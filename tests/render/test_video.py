import weakref
from dataclasses import replace

import av
import numpy as np
import pytest
from render.staging import GREEN, SHEET, balls, centre_of, heatmap, is_magenta, places, scene_of

from topopilot.data.scene import ColorScale, Heatmap, LegendEntry
from topopilot.render.video import save_video


def read(path):
    with av.open(path) as container:
        stream = container.streams.video[0]
        assert (stream.codec_context.name, stream.pix_fmt) == ("h264", "yuv420p")
        return stream.average_rate, [frame.to_ndarray(format="rgb24").astype(int) for frame in container.decode(stream)]


def test_a_ball_moves_evenly_while_the_legend_and_caption_change(tmp_path):
    def step(number):
        legend = tuple(LegendEntry(f"track {track}", GREEN) for track in range(9 * number))
        field = heatmap(SHEET, places(SHEET)[:, 0] * 1000.0**number)
        return replace(scene_of(SHEET, field, balls((number, 4, 0), 0.3), legend=legend), caption=f"step {number}")

    save_video(map(step, range(5)), tmp_path / "a:b.mp4", (601, 401), fps=5)
    rate, frames = read(tmp_path / "a:b.mp4")
    assert (rate, len(frames), frames[0].shape) == (5, 5, (402, 602, 3))
    moves = np.diff([centre_of(is_magenta(frame)) for frame in frames], axis=0)
    assert moves[0, 0] > 30
    assert moves == pytest.approx(np.tile((moves[0, 0], 0), (4, 1)), abs=1.2)


def test_colours_survive_and_old_steps_are_let_go(tmp_path):
    seen = []

    def steps():
        for _ in range(5):
            assert sum(values() is not None for values in seen) <= 1
            values = np.full(SHEET.size, 0.5)
            seen.append(weakref.ref(values))
            yield scene_of(SHEET, Heatmap(SHEET, values, ColorScale("viridis", 0, 1, "f")))

    save_video(steps(), tmp_path / "flat.mp4", (400, 300))
    assert read(tmp_path / "flat.mp4")[1][-1][140, 180] == pytest.approx((33, 145, 140), abs=4)


def test_no_scenes_leave_no_file(tmp_path):
    with pytest.raises(ValueError, match="at least one"):
        save_video([], tmp_path / "none.mp4")
    assert not list(tmp_path.iterdir())
