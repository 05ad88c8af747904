"""Where each provider's models are, and which key goes there."""

import os
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import urlsplit

from topopilot.errors import BadInput

BUILTIN = "builtin"


@dataclass(frozen=True)
class Provider:
    """Each has its own variables, so that a change of provider never sends a key to the last one's address."""

    address: str
    address_variable: str
    key_variable: str
    hosted: bool = False


PROVIDERS = {
    "openai": Provider("https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY", hosted=True),
    "anthropic": Provider("https://api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", hosted=True),
    "ollama": Provider("http://127.0.0.1:11434/v1", "OLLAMA_BASE_URL", "OLLAMA_API_KEY"),
    "compatible": Provider("", "TOPOPILOT_BASE_URL", "TOPOPILOT_API_KEY"),
}


@dataclass(frozen=True)
class Endpoint:
    """`seconds` bounds one request with its retries."""

    provider: str
    name: str
    address: str
    key: str = field(repr=False)
    seconds: float

    def __str__(self) -> str:
        return f"{self.provider}:{self.name}"

    @property
    def is_usual(self) -> bool:
        """Whether it is where the environment expects this provider, and so what the environment's headers are for."""
        provider = PROVIDERS[self.provider]
        return provider.hosted and self.address == _address(provider)

    @property
    def is_local(self) -> bool:
        return _is_loopback(urlsplit(self.address).hostname or "")


def endpoint(model: str, base_url: str | None = None, api_key: str | None = None) -> Endpoint:
    """Checks the settings, and contacts nobody."""
    if model == BUILTIN:
        raise BadInput("A verifier or a tester is a language model, given as PROVIDER:NAME, and builtin is none.")
    kind, _, name = model.partition(":")
    if kind not in PROVIDERS or not name.strip():
        forms = ", ".join(f"{known}:NAME" for known in PROVIDERS)
        raise BadInput(f"There is no model {model!r}. Give builtin, or one of {forms}.")
    provider = PROVIDERS[kind]
    address = _address(provider, base_url)
    key = (api_key or os.environ.get(provider.key_variable, "")).strip()
    if not address:
        raise BadInput(f"{model} needs its server's address: give --base-url, or set {provider.address_variable}.")
    _check_address(address, provider)
    if provider.hosted and not key:
        raise BadInput(f"{model} needs a key: set {provider.key_variable}.")
    if not (key.isascii() and key.isprintable()):
        raise BadInput(f"The key for {model} holds characters that no key has. Copy it again.")
    if kind == "ollama" and not address.endswith("/v1"):
        address += "/v1"
    return Endpoint(kind, name.strip(), address, key, _seconds())


def _address(provider: Provider, base_url: str | None = None) -> str:
    return (base_url or os.environ.get(provider.address_variable) or provider.address).strip().rstrip("/")


def _check_address(address: str, provider: Provider) -> None:
    try:
        parts = urlsplit(address)
        host = parts.hostname if parts.scheme in ("http", "https") and parts.port != 0 else None
    except ValueError:
        host = None
    if not host or parts.username:
        raise BadInput("A model's address is a URL with no password in it, such as http://localhost:8000/v1.")
    if provider.hosted and parts.scheme == "http" and not _is_loopback(host):
        raise BadInput(
            f"{provider.key_variable} would travel unencrypted to {host}. Use https, or compatible:NAME for a server "
            "of your own."
        )


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _seconds() -> float:
    given = os.environ.get("TOPOPILOT_TIMEOUT") or "180"
    try:
        if 0 < float(given) < float("inf"):
            return float(given)
    except ValueError:
        pass
    raise BadInput(f"TOPOPILOT_TIMEOUT is a number of seconds, not {given!r}.")
