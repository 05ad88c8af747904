"""The tester agent: a model that sees which topics were asked about, and never the answers."""

import json
from typing import Any

from pydantic import BaseModel, Field, create_model

from topopilot.agents.model_client import Connector, until_stopped
from topopilot.conversation.transcript import Transcript
from topopilot.conversation.turn import Turn
from topopilot.evaluation.cases import Case
from topopilot.evaluation.trial import Answer

_INSTRUCTIONS = """\
Below is a conversation between a scientist and a visualization assistant. For each topic in the form, answer true if \
the assistant's last message asks the scientist about it, and false if it doesn't."""
_TOPICS = {
    "path": "which file or folder holds the data",
    "field_kind": "whether the field is scalar, vector or tensor",
    "arrays": "which arrays or variables to use",
    "simplify": "whether to simplify",
    "epsilon": "the threshold for simplification",
    "which_points": "which kinds of critical points",
    "steps": "how many time steps",
    "backend": "which tracking method",
    "isovalues": "which contour values",
    "layout": "how to arrange the panes",
}


class Tester:
    """It can answer questions in a model's own words, which the scripted user can't. Each answer is given once."""

    def __init__(self, model: Connector) -> None:
        self._model = model

    def __call__(self, case: Case, transcript: Transcript, answered: set[str]) -> Answer | None:
        topics = [topic for topic in case.answers if topic not in answered and topic != "confirm"]
        if not topics:
            return None
        fields: dict[str, Any] = {
            f"topic_{number}": (bool, Field(alias=topic, description=f"Does it ask {_TOPICS.get(topic, topic)}?"))
            for number, topic in enumerate(topics)
        }
        form = create_model("Asked", __doc__="The topics that the last message asks about.", **fields)
        log = [{"scientist": exchange.said, "assistant": exchange.reply.text} for exchange in transcript.exchanges]
        turn = Turn()

        async def work() -> BaseModel:
            async with self._model(turn) as client:
                filled: BaseModel = await client.fill(form, "asked", _INSTRUCTIONS, json.dumps(log, ensure_ascii=False))
                return filled

        asked = [topic for topic, yes in until_stopped(work(), turn).model_dump(by_alias=True).items() if yes]
        return (asked, ", ".join(dict.fromkeys(case.answers[topic] for topic in asked))) if asked else None
