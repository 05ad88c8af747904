"""The choice of model. A key goes in, stays in this process's memory, and never comes out."""

import os
from typing import Any

from pydantic import BaseModel, SecretStr

from topopilot.agents.choice import orchestrator
from topopilot.agents.providers import BUILTIN, PROVIDERS
from topopilot.conversation.session import Orchestrator
from topopilot.errors import BadInput


class Settings(BaseModel):
    model: str = BUILTIN
    base_url: str = ""
    verifier: str = ""
    api_key: SecretStr = SecretStr("")

    @property
    def _server(self) -> tuple[str, str]:
        return self.model.partition(":")[0], self.base_url

    def following(self, earlier: "Settings") -> "Settings":
        """A key left blank stays as it was, but never passes to another provider or address."""
        keeps = not self.api_key.get_secret_value() and self._server == earlier._server
        return self.model_copy(update={"api_key": earlier.api_key}) if keeps else self

    def check_filled_in(self) -> None:
        """Raise for a field of the form that can't stay blank, in the form's words and not the command line's."""
        kind, _, name = self.model.partition(":")
        if not (provider := PROVIDERS.get(kind)):
            return
        if not name.strip():
            raise BadInput("Fill in the model's name.")
        if not (self.base_url or provider.address or os.environ.get(provider.address_variable)):
            raise BadInput("Fill in the server's address, such as http://localhost:8000/v1.")
        if provider.hosted and not (self.api_key.get_secret_value() or os.environ.get(provider.key_variable)):
            raise BadInput("Fill in the API key.")

    def orchestrator(self) -> Orchestrator:
        key = self.api_key.get_secret_value()
        return orchestrator(self.model, self.base_url or None, key or None, self.verifier or None)

    def public(self) -> dict[str, Any]:
        providers = {
            name: {
                "address": provider.address,
                "addressFrom": provider.address_variable if os.environ.get(provider.address_variable) else "",
                "keyVariable": provider.key_variable,
                "hasKey": bool(os.environ.get(provider.key_variable)),
            }
            for name, provider in PROVIDERS.items()
        }
        return self.model_dump(exclude={"api_key"}) | {"hasKey": bool(self.api_key), "providers": providers}
