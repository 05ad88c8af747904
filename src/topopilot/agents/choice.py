"""Picks the orchestrator that a user's settings name."""

import warnings

from topopilot.agents.builtin import Builtin
from topopilot.agents.providers import BUILTIN, Endpoint, endpoint
from topopilot.conversation.session import Orchestrator


def orchestrator(
    model: str, base_url: str | None = None, api_key: str | None = None, verifier: str | None = None
) -> Orchestrator:
    """`model` and `verifier` are PROVIDER:NAME. Raises `BadInput` for settings that can't work, and contacts nobody."""
    if model == BUILTIN:
        if base_url or verifier:
            unused = "A verifier" if verifier else "A model's address"
            warnings.warn(f"{unused} is given, but the built-in parser uses none. Give --model too.", stacklevel=2)
        return Builtin()
    first = endpoint(model, base_url, api_key)
    second = companion(first, verifier or model)

    from topopilot.agents.model import ModelOrchestrator
    from topopilot.agents.model_client import connector

    return ModelOrchestrator(connector(first), connector(second))


def companion(first: Endpoint, model: str) -> Endpoint:
    """Another model shares the first one's address and key only if it has the same provider."""
    same_provider = model.partition(":")[0] == first.provider
    return endpoint(model, first.address, first.key) if same_provider else endpoint(model)
