"""Replies as HTML. Text from users, files and models stays text."""

from functools import lru_cache

from markdown_it import MarkdownIt

# A link or an image could carry what a model or a file chose to a server elsewhere.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["image", "link", "autolink", "reference"])


@lru_cache(maxsize=2048)
def as_html(markdown: str) -> str:
    """Render Markdown, without any HTML, links or images in it."""
    return str(_PARSER.render(markdown))
