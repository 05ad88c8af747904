import asyncio
from contextlib import closing

import pytest
from apps.mcp.hosts import host

from topopilot.agents.builtin import Builtin
from topopilot.apps.mcp.calls import ServerState
from topopilot.apps.mcp.server import mcp_server
from topopilot.apps.mcp.transports import places
from topopilot.conversation import session
from topopilot.runtime.worker import Worker


@pytest.fixture(scope="session")
def lender(tmp_path_factory):
    """One conversation, whose worker process all the servers here share."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOPOPILOT_CACHE", str(tmp_path_factory.mktemp("cache")))
        conversation = session.Conversation(Builtin(), tmp_path_factory.mktemp("out"), live=True, worker=Worker())
    with closing(conversation):
        yield conversation


@pytest.fixture
def drive(lender, study):
    """Runs a script with a client of a new server on the study's folder."""

    def driven(script, person=None, revision="2026-07-28", out=None, has_app=False):
        async def connected():
            async with host(mcp_server(ServerState(lender, places([study], out), has_app)), revision, person) as client:
                return await script(client)

        return asyncio.run(connected())

    return driven
