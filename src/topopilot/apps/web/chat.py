"""The conversation as the page shows it. Only what passes through `as_html` is ever taken for HTML."""

from pathlib import Path
from typing import Any

from topopilot.apps.web.draft_card import marked_parts
from topopilot.conversation.report import asking
from topopilot.conversation.transcript import Exchange
from topopilot.reports.markdown import as_html

IMAGES = (".png", ".jpg", ".jpeg")


def turn(exchange: Exchange) -> dict[str, Any]:
    """One exchange, as the page's chat shows it."""
    reply = exchange.reply
    questions = [
        {"topic": question.topic, "html": as_html(question.text), "choices": question.choices}
        for question in reply.questions
    ]
    return {
        "said": exchange.said,
        "parts": marked_parts(exchange.said, reply.unread),
        "by": exchange.by,
        "status": reply.status,
        "html": as_html(reply.text.removesuffix(asking(reply.questions))),
        "news": exchange.news,
        "questions": questions,
        "tokens": str(reply.tokens or ""),
        "files": [{"name": Path(file).name, "isImage": file.lower().endswith(IMAGES)} for file in reply.files],
    }
