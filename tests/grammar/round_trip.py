"""Says the read-back of random workflows. As a program, it does so for the operations of plug-ins."""

import sys
from pathlib import Path

from grammar.random_workflows import Workflows, given_parameters
from grammar.talking import planning

from topopilot.commands.describe import describe
from topopilot.workflow.file import from_document, to_document
from topopilot.workflow.registry import catalogue


def _essence(workflow):
    return [set(pane) for pane in workflow.views], set(workflow.ends), workflow.shown_step


def fault(workflow, folder):
    """What went wrong when its description was said in a new conversation, if anything did."""
    text = describe(to_document(workflow), folder)
    reply = planning(folder).say(text)
    if reply.status != "done" or reply.unread:
        return f"{text}\n-> {reply.status}: {reply.text}"
    if _essence(from_document(reply.workflow)) != _essence(workflow):
        return f"{text}\n-> ran something else:\n{reply.commands}"
    return None


def uses(operations):
    """Each operation on its own, and with each of its parameters."""
    return [(operation, name) for operation in operations for name in (*operation.Parameters.model_fields, None)]


def used_in(workflow):
    return {(type(node), name) for node in workflow.ids for name in (None, *given_parameters(node))}


def covering(operations, folder, seed):
    workflows, covered, found = Workflows(folder, seed), set(), []
    for use in uses(operations):
        if use not in covered:
            found.append(workflows.using(*use))
            covered |= used_in(found[-1])
    return found


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    foreign = [operation for operation in catalogue().values() if not operation.__module__.startswith("topopilot.")]
    workflows = Workflows(folder, seed=0)
    sample = [workflows.using(*use) for use in uses(foreign) * 2]
    print(*sorted({f"{op.name()}.{name or ''}" for one in sample for op, name in used_in(one) if op in foreign}))
    sys.exit("\n\n".join(filter(None, (fault(workflow, folder) for workflow in sample))) or 0)
