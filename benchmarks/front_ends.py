"""The front ends as processes of their own, driven as their users drive them. Each is a context manager."""

import json
import socket
import subprocess
import sys
from contextlib import AbstractContextManager
from itertools import count
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import psutil
from wsproto import ConnectionType, WSConnection, events

COMMAND = str(Path(sys.executable).with_name("topopilot"))


class Refused(Exception):
    """The front end didn't do what was asked, and this is what it said."""


class Server(AbstractContextManager):
    """A command that runs in a folder until the `with` block ends."""

    words = ()

    def __init__(self, folder, variables=None):
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen([COMMAND, *self.words], cwd=folder, env=variables, text=True, **streams)

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def processor_time(self):
        """That of the command and its workers so far."""
        own = psutil.Process(self.process.pid)
        return sum(sum(process.cpu_times()[:4]) for process in (own, *own.children(recursive=True)))

    def _send(self, message):
        print(json.dumps(message), file=self.process.stdin, flush=True)


class Chat(Server):
    words = ("chat", "--json")

    def say(self, text):
        self._send({"text": text})
        if (reply := json.loads(self.process.stdout.readline()))["status"] != "done":
            raise Refused(reply["text"])


class App(Server):
    """Makes the page's requests, with no browser."""

    words = ("--no-browser",)

    def __init__(self, folder, variables=None):
        super().__init__(folder, variables)
        self._address = self.process.stdout.readline().split()[-1]
        place = urlsplit(self._address)
        self._socket = socket.create_connection((place.hostname, place.port))
        self._state = WSConnection(ConnectionType.CLIENT)
        self._socket.sendall(self._state.send(events.Request(place.netloc, f"{place.path}ws")))

    def post(self, route, **fields):
        try:
            request = Request(f"{self._address}api/{route}", json.dumps(fields).encode())
            with build_opener(ProxyHandler({})).open(request) as response:
                return response.read()
        except HTTPError as error:
            raise Refused(error.read().decode()) from None

    def say(self, text):
        """The first message of a conversation, as far as its picture."""
        self.post("say", text=text)
        told = ""
        while '"status"' not in told:
            self._state.receive_data(self._socket.recv(1 << 16))
            told += "".join(event.data for event in self._state.events() if isinstance(event, events.TextMessage))
        self.frame()

    def frame(self):
        self.post("frame", sight={"size": [900, 700]})


class Mcp(Server):
    """A host on standard input and output, whose user can't be asked."""

    words = ("mcp",)

    def __init__(self, folder, variables=None):
        super().__init__(folder, variables)
        self._ids, host = count(), {"name": "benchmark", "version": "0"}
        self._request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=host)
        self._send({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def _request(self, method, **params):
        self._send({"jsonrpc": "2.0", "id": (own := next(self._ids)), "method": method, "params": params})
        replies = map(json.loads, self.process.stdout)
        return next(reply for reply in replies if reply.get("id") == own)["result"]

    def call(self, tool, **arguments):
        result = self._request("tools/call", name=tool, arguments=arguments)
        if result.get("isError"):
            raise Refused(result["content"][0]["text"])
        return result["content"][0]["text"]
