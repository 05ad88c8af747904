"""What can be done, generated from the catalogue and told up front."""

from topopilot.commands.roles import Role, with_role
from topopilot.formats.registry import readable_suffixes
from topopilot.formats.samples import SAMPLES
from topopilot.formats.source import SAMPLE_PREFIX
from topopilot.workflow.panes import RULES

SUGGESTIONS = (
    "show the storm sample in kindlmann with its peaks",
    "show the Morse-Smale segmentation of the terrain sample, simplified by 10%",
    "show the wake sample and track its critical points",
    "show the stress sample with its degenerate points",
)


def opening() -> str:
    tries = "\n".join(f"- `{request}`" for request in SUGGESTIONS)
    return f"Say what you want to see in your data, or try one of these:\n\n{tries}\n\n`help` lists what I can do."


def abilities() -> str:
    takes: dict[str, list[str]] = {}
    for role in (Role.DESCRIPTOR, Role.FOLLOWER, Role.PREPARATION, Role.DERIVATION):
        for operation in with_role(role):
            takes.setdefault(" and ".join(map(str, operation.takes)), []).append(operation.label)
    formats = ", ".join(readable_suffixes())
    fields = ", ".join(f"{loader.gives.noun}s" for loader in with_role(Role.LOADER))
    return "\n\n".join(
        [
            f"I read and draw {fields}, from {formats} files or from folders of them as time series. I can compute:",
            "\n".join(f"- from {given}: {', '.join(labels)}" for given, labels in takes.items()),
            RULES,
            "You can change colours and sizes, say `go back`, and save the picture, a video, a script, the workflow, "
            "any result's data, or a report in HTML.",
            "You can ask about results (`how many maxima are there?`, `list the 5 highest peaks`), about the threshold "
            "(`keep the 10 strongest peaks`), or about terms (`what is a contour tree?`, `what am I looking at?`).",
            f"The samples are {', '.join(f'`{SAMPLE_PREFIX}{name}`' for name in SAMPLES)}.",
        ]
    )
