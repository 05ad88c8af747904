from evaluation.corpus import all_cases

from topopilot.agents.builtin import Builtin
from topopilot.conversation.session import Conversation
from topopilot.evaluation.stand_ins import write_stand_ins
from topopilot.evaluation.trial import play


def test_the_builtin_orchestrator_gets_no_case_wrong_and_most_right(tmp_path):
    conversation = Conversation(Builtin(), tmp_path / "out", write_stand_ins(tmp_path), plan_only=True)
    results = [play(conversation, case) for case in all_cases()]
    assert {result.case: result.seen for result in results if result.outcome == "wrong"} == {}
    right = [result for result in results if result.outcome == "right"]
    assert len(right) >= 0.93 * len(results)
    assert sum(not result.confirmed for result in right) >= 0.45 * len(results)
