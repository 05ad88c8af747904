"""Each provider's own client. It sends the key that it is given, and the environment's headers to no other address."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from pydantic_ai.models import Model

from topopilot.agents.providers import Endpoint

_RETRIES = 2


@asynccontextmanager
async def connected(endpoint: Endpoint) -> AsyncIterator[Model]:
    model, client = (_anthropic if endpoint.provider == "anthropic" else _openai)(endpoint)
    async with client:
        yield model


def _direct(endpoint: Endpoint) -> dict[str, Any]:
    """A redirect would take the key along. HTTP_PROXY would take what is meant for this machine off it, unencrypted."""
    return {"follow_redirects": False, "trust_env": not (endpoint.is_local and endpoint.address.startswith("http:"))}


def _anthropic(endpoint: Endpoint) -> tuple[Model, Any]:
    from anthropic import AsyncAnthropic, DefaultAsyncHttpxClient
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = AsyncAnthropic(
        api_key=endpoint.key,
        base_url=endpoint.address,
        timeout=endpoint.seconds,
        max_retries=_RETRIES,
        open_telemetry=False,
        http_client=DefaultAsyncHttpxClient(**_direct(endpoint)),
    )
    if not endpoint.is_usual:  # The client has filled these from ANTHROPIC_CUSTOM_HEADERS.
        client._custom_headers = {}
    return AnthropicModel(endpoint.name, provider=AnthropicProvider(anthropic_client=client)), client


def _openai(endpoint: Endpoint) -> tuple[Model, Any]:
    from openai import AsyncOpenAI, DefaultAsyncHttpxClient
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel, OpenAIResponsesModelSettings
    from pydantic_ai.providers.ollama import OllamaProvider
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    client = AsyncOpenAI(
        api_key=endpoint.key or "none",  # Given no key, it would send OPENAI_API_KEY.
        base_url=endpoint.address,
        timeout=endpoint.seconds,
        max_retries=_RETRIES,
        http_client=DefaultAsyncHttpxClient(**_direct(endpoint)),
    )
    if not endpoint.is_usual:  # The client has filled these from OPENAI_ variables.
        client.organization = client.project = None
        client._custom_headers = {}
    if endpoint.provider == "openai":
        unstored = OpenAIResponsesModelSettings(openai_store=False)
        provider = OpenAIProvider(openai_client=client)
        return OpenAIResponsesModel(endpoint.name, provider=provider, settings=unstored), client
    if endpoint.provider == "ollama":
        return OpenAIChatModel(endpoint.name, provider=OllamaProvider(openai_client=client)), client
    return OpenAIChatModel(endpoint.name, provider=OpenAICompatibleProvider("compatible", openai_client=client)), client


async def ollama_context(model: Any, endpoint: Endpoint) -> int | None:
    """How many tokens the loaded model can hold. Ollama cuts a longer prompt, and says nothing."""
    from openai import APIError

    try:
        running = await model.client.get(endpoint.address.removesuffix("/v1") + "/api/ps", cast_to=object)
    except APIError:  # A proxy may pass on /v1 alone.
        return None
    names = (endpoint.name.lower(), f"{endpoint.name.lower()}:latest")
    loaded = running.get("models") or [] if isinstance(running, dict) else []
    return next((entry.get("context_length") for entry in loaded if entry.get("name", "").lower() in names), None)
