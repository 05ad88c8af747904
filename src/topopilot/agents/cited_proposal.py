"""What a model proposes: a whole edit, with the user's words that each part of it rests on."""

from pydantic import Field

from topopilot.conversation.proposals import MOST_NODES, Proposal, ProposedFile, ProposedNode


class CitedNode(ProposedNode):
    words: str = Field(default="", description="The user's words that ask for this operation.")
    cites: dict[str, str] = Field(default={}, description="For each value and waiver, the user's words that give it.")


class CitedFile(ProposedFile):
    words: str = Field(default="", description="The user's words that ask for this file.")


class CitedProposal(Proposal):
    nodes: tuple[CitedNode, ...] = Field(default=(), max_length=MOST_NODES, description="Inputs come first.")
    files: tuple[CitedFile, ...] = Field(default=(), description="What to write.")
    undo: bool = Field(default=False, description="Go back one picture, and do nothing else.")
    cites: dict[str, str] = Field(
        default={},
        description="The user's words for time_step, query, undo, and each setting of panes and figure by its name. "
        "Also for views, where they arrange panes or take a layer away.",
    )
    ruled_out: tuple[str, ...] = Field(
        default=(), description='Words that say what is not wanted, such as "no saddles".'
    )
    unused: tuple[str, ...] = Field(
        default=(), description="Asides and retracted words that hold a number, path or negation."
    )
    doubts: tuple[str, ...] = Field(
        default=(), description="What you had to guess. The user is then shown the plan first."
    )
    explanation: str = Field(
        default="", description="For the user, in their language, if it helps. It claims no result."
    )
    is_new_request: bool = Field(
        default=False, description="The last message drops the open questions, and asks for something else."
    )
