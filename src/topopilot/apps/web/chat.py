"""The conversation as the page shows it. Only what passes through `markdown` is ever taken for HTML."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt

from topopilot.conversation.report import asking
from topopilot.conversation.transcript import Exchange

IMAGES = (".png", ".jpg", ".jpeg")
# A link or an image could carry what a model or a file chose to a server elsewhere.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["image", "link", "autolink", "reference"])


@lru_cache(maxsize=2048)
def markdown(text: str) -> str:
    return str(_PARSER.render(text))


def turn(exchange: Exchange) -> dict[str, Any]:
    reply = exchange.reply
    questions = [
        {"topic": question.topic, "html": markdown(question.text), "choices": question.choices}
        for question in reply.questions
    ]
    return {
        "said": exchange.said,
        "by": exchange.by,
        "status": reply.status,
        "html": markdown(reply.text.removesuffix(asking(reply.questions))),
        "news": exchange.news,
        "questions": questions,
        "tokens": str(reply.tokens or ""),
        "files": [{"name": Path(file).name, "isImage": file.lower().endswith(IMAGES)} for file in reply.files],
    }
