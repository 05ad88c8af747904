"""A loopback server that speaks OpenAI's Responses and Chat Completions protocols, and Anthropic's Messages."""

import json
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from threading import Event, Thread

READ, WRITTEN = 900, 30
"""The tokens that each reply reports."""


@dataclass
class Says:
    """`calls` pairs a tool's name with its arguments, or with broken JSON."""

    calls: list = field(default_factory=list)
    text: str = ""
    cut_off: bool = False


@dataclass
class Fills:
    """A typed result: a call of the one tool on offer, or else JSON text."""

    content: dict


@dataclass
class Fails:
    status: int
    message: str = "No."
    code: str = ""
    headers: dict = field(default_factory=lambda: {"retry-after-ms": "1"})


@dataclass
class Raw:
    """With a larger `length`, the connection drops before the body is whole."""

    body: bytes
    length: int | None = None


class Hangs:
    pass


def _json(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _chat(says, ids):
    calls = [{"id": i, "type": "function", "function": {"name": n, "arguments": _json(a)}} for i, (n, a) in ids]
    message = {"role": "assistant", "content": says.text or None} | ({"tool_calls": calls} if calls else {})
    reason = "length" if says.cut_off else "tool_calls" if calls else "stop"
    return {
        **{"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "m"},
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": READ, "completion_tokens": WRITTEN, "total_tokens": READ + WRITTEN},
    }


def _responses(says, ids):
    output = [
        {"type": "function_call", "id": f"fc_{i}", "call_id": i, "name": n, "arguments": _json(a)} for i, (n, a) in ids
    ]
    if says.text:
        content = [{"type": "output_text", "text": says.text, "annotations": []}]
        output.append(
            {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content}
        )
    return {
        **{"id": "resp_1", "object": "response", "created_at": 1, "model": "m", "output": output},
        **{"parallel_tool_calls": True, "tool_choice": "auto", "tools": []},
        "status": "incomplete" if says.cut_off else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if says.cut_off else None,
        "usage": {
            **{"input_tokens": READ, "output_tokens": WRITTEN, "total_tokens": READ + WRITTEN},
            **{"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}},
        },
    }


def _messages(says, ids):
    content = [{"type": "text", "text": says.text}] * bool(says.text)
    content += [{"type": "tool_use", "id": i, "name": name, "input": arguments} for i, (name, arguments) in ids]
    return {
        **{"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": content},
        "stop_reason": "max_tokens" if says.cut_off else "tool_use" if says.calls else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": READ, "output_tokens": WRITTEN},
    }


_PROTOCOLS = {"/v1/chat/completions": _chat, "/v1/responses": _responses, "/v1/messages": _messages}
_ANTHROPIC_ERRORS = {
    401: "authentication_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def _error(path, fails):
    if path == "/v1/messages":
        kind = _ANTHROPIC_ERRORS.get(fails.status, "api_error" if fails.status >= 500 else "invalid_request_error")
        return {"type": "error", "error": {"type": kind, "message": fails.message}}
    return {"error": {"message": fails.message, "type": "invalid_request_error", "param": None, "code": fails.code}}


def _unanswered(body):
    """All three protocols refuse a history in which a tool call has no result."""
    items = body.get("messages") or body["input"]
    items = [*items, *(part for item in items if isinstance(item.get("content"), list) for part in item["content"])]
    called = {call["id"] for item in items for call in item.get("tool_calls", ())}
    called |= {item.get("call_id") or item["id"] for item in items if item.get("type") in ("function_call", "tool_use")}
    answered = {item.get("tool_call_id") or item.get("tool_use_id") for item in items}
    return called - answered - {item["call_id"] for item in items if item.get("type") == "function_call_output"}


class Wire(ThreadingHTTPServer):
    """Gives its `replies` in order, and repeats the last. `context` is what it reports as Ollama would."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies, self.bodies, self.headers, self.context = [], [], [], 2**17
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.ids, self.closing = count(), Event()
        Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def server_close(self):
        self.closing.set()
        self.shutdown()
        super().server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def _send(self, status, content, headers=(), length=None):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": length or len(body),
            **dict(headers),
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        assert self.path == "/api/ps"
        self._send(200, {"models": [{"name": "m:latest", "context_length": self.server.context}]})

    def do_POST(self):
        wire, path = self.server, self.path.partition("?")[0]
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        wire.bodies.append(body)
        wire.headers.append({name.lower(): value for name, value in self.headers.items()})
        reply = wire.replies.pop(0) if len(wire.replies) > 1 else wire.replies[0]
        if _unanswered(body):
            reply = Fails(400, "A tool call has no result.")
        if isinstance(reply, Fills):
            tools = [tool.get("function", tool)["name"] for tool in body.get("tools", ())]
            reply = Says([(tools[0], reply.content)]) if tools else Says(text=json.dumps(reply.content))
        match reply:
            case Says():
                self._send(200, _PROTOCOLS[path](reply, [(f"call_{next(wire.ids)}", call) for call in reply.calls]))
            case Fails():
                self._send(reply.status, _error(path, reply), reply.headers)
            case Raw():
                self._send(200, reply.body, length=reply.length)
            case Hangs():
                wire.closing.wait()
