"""What works on this machine, and how to mend the rest. Each check does the real thing, on a small scale."""

import os
import platform
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

from topopilot.agents.choice import companion
from topopilot.agents.providers import BUILTIN, Endpoint, endpoint
from topopilot.apps.failures import printable
from topopilot.conversation.turn import Turn
from topopilot.errors import TopoPilotError, explain
from topopilot.folders import cache_folder, state_folder
from topopilot.formats.registry import readers
from topopilot.workflow.registry import catalogue


def examine(model: str, base_url: str | None, verifier: str | None) -> bool:
    """Prints a line for each part, and says whether all work."""
    print(f"TopoPilot {version('topopilot')}, Python {platform.python_version()}, {platform.platform(terse=True)}")
    checks: dict[str, Callable[[], str]] = {
        "Plug-ins": _plug_ins,
        "Computing": _computing,
        "Drawing": _drawing,
        "Cache": partial(_writable, cache_folder(), "TOPOPILOT_CACHE", "results are computed again each time"),
        "History": partial(_writable, state_folder(), "TOPOPILOT_HOME", "conversations aren't saved"),
        "Model": partial(_models, model, base_url, verifier),
    }
    healthy = True
    for part, check in checks.items():
        try:
            verdict, detail = "ok", check()
        except Exception as error:
            verdict, detail, healthy = "FAILS", explain(error), False
        print(printable(f"{part:<10} {verdict:<6} {detail}"), flush=True)
    return healthy


def _plug_ins() -> str:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        parts = [*catalogue.__wrapped__().values(), *readers.__wrapped__()]
    if skipped := [str(warning.message) for warning in caught if str(warning.message).startswith("Skipped")]:
        raise TopoPilotError(f"{'. '.join(skipped)}. Upgrade or uninstall that package.")
    added = [part.__name__ for part in parts if not part.__module__.startswith("topopilot.")]
    return f"{', '.join(added) or 'None installed'}."


def _computing() -> str:
    import numpy as np

    import topopilot as tp

    # New values each time, so that the cache can't answer.
    heights = np.random.default_rng().random() - np.hypot(*(np.indices((5, 5)) - 2))
    found = tp.ComputeCriticalPoints(tp.LoadScalarField(heights), kinds=["maxima"]).compute()
    if found.vertices.tolist() != [12]:
        raise TopoPilotError("The peak of a test field was missed. Install TopoPilot again in a new environment.")
    return "The compiled kernels find the peak of a test field."


def _drawing() -> str:
    import numpy as np

    from topopilot.data.figure import Panel, Scene
    from topopilot.data.grid import Grid
    from topopilot.data.scene import Balls, Layer
    from topopilot.render.picture import draw

    ball = Balls(np.ones((1, 3)), 1, np.array([[1.0, 0, 0]]))
    pixels = draw(Scene((Panel((Layer(Grid.regular((3, 3, 3)), (ball,)),)),)), (300, 300))
    if not (pixels[..., 0] / 2 > pixels[..., 1]).any():
        raise TopoPilotError("A test picture came out blank. Install TopoPilot again in a new environment.")
    return "A test picture in 3D shows its ball."


def _writable(folder: Path, variable: str, cost: str) -> str:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(bytes(2**16))
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        cure = f"Set {variable} to a folder that you can write to."
        raise TopoPilotError(f"{folder} can't be written ({error.strerror}), so {cost}. {cure}") from None
    return str(folder)


def _models(model: str, base_url: str | None, verifier: str | None) -> str:
    if model == BUILTIN:
        return "The built-in parser needs no key or network."
    first = endpoint(model, base_url)
    return " ".join(map(_greet, dict.fromkeys([first, companion(first, verifier or model)])))


def _greet(server: Endpoint) -> str:
    from pydantic_ai.messages import ModelRequest

    from topopilot.agents.model_client import connector, until_stopped

    turn = Turn()

    async def greet() -> None:
        async with connector(server)(turn) as client:
            await client.ask([ModelRequest.user_text_prompt("Reply with one word: ready.")], [])

    until_stopped(greet(), turn)
    return f"{server} answers at {server.address}."
