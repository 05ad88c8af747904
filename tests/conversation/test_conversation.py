"""Whole conversations with the built-in orchestrator. `talk` only plans; `work` also computes and writes."""

import json
from contextlib import closing
from pathlib import Path

import pytest
from small_files import hills, rows, write_grid

from topopilot.agents.builtin import Builtin
from topopilot.conversation.abilities import SUGGESTIONS
from topopilot.conversation.session import Conversation


@pytest.fixture
def talk(study):
    conversation = Conversation(Builtin(), study / "out", study, plan_only=True)
    return lambda *turns: [conversation.say(turn) for turn in turns][-1]


def topics(reply):
    assert reply.status == "question", reply.text
    return [question.topic for question in reply.questions]


def node(reply, op):
    (found,) = [entry for entry in reply.workflow.nodes if entry.op == op]
    return found


def ops(reply):
    return [entry.op for entry in reply.workflow.nodes]


def test_all_that_is_missing_is_asked_in_one_go_and_nothing_that_the_file_says(talk):
    assert set(topics(talk("track the critical points of ./days"))) == {"which_points", "simplify", "steps", "backend"}
    done = talk("the peaks, 5%, all steps, partial")
    assert done.status == "done"
    origins = {name: origin.kind for entry in done.workflow.nodes for name, origin in entry.origins.items()}
    assert [origins[name] for name in ("path", "array", "epsilon", "backend", "start")] == [
        "user",
        "file",
        "answer",
        "answer",
        "default",
    ]


def test_in_3d_the_question_recommends_the_contour_trees_saddles(talk):
    assert "recommend" in talk("critical points of block.vti").text
    assert "recommend" not in talk("critical points of hills.vti").text


def test_a_value_out_of_range_is_asked_for_again(talk):
    asked = talk("peaks of hills.vti, threshold 5")
    assert topics(asked) == ["epsilon"]
    assert [answer for answer, _ in asked.questions[0].choices] == ["5%", "5 in data units"]
    assert node(talk("5 in data units"), "PersistenceSimplification").params == {"epsilon": 5, "relative": False}


def test_a_near_miss_of_a_path_is_offered(talk):
    assert topics(talk("show hils.vti")) == ["path"]
    assert Path(node(talk("yes"), "LoadScalarField").params["path"]).name == "hills.vti"


def test_a_threshold_stays_in_force_and_the_report_says_so(talk):
    done = talk("peaks of hills.vti at 10%", "contour tree of block.vti")
    assert node(done, "PersistenceSimplification").origins["epsilon"].kept
    assert "still in force" in done.text


def test_a_threshold_in_data_units_does_not_carry_over_to_another_array(talk):
    assert talk("peaks of heat in air.vti, threshold 0.3 in data units").status == "done"
    assert topics(talk("the same for damp")) == ["epsilon"]


def test_bigger_changes_a_look_at_once_but_a_result_only_after_a_yes(talk):
    bigger = node(talk("peaks of hills.vti at 10%, radius 2", "make them bigger"), "EmbedPoints")
    assert (bigger.params["radius"], bigger.origins["radius"].kind) == (3, "reading")
    assert topics(talk("double the threshold")) == ["confirm"]
    assert node(talk("yes"), "PersistenceSimplification").params["epsilon"] == 0.2


def test_a_word_left_over_holds_the_plan_back_and_a_yes_is_for_that_plan_alone(talk):
    asked = talk("show hills.vti frobnicated")
    assert topics(asked) == ["confirm"] and "frobnicated" in asked.text and asked.workflow
    assert talk("no").status == "refused"
    assert talk("yes").status != "done"
    talk("show hills.vti frobnicated")
    assert node(talk("yes, but in magma"), "EmbedScalarField").params["colormap"] == "magma"


def test_the_field_is_drawn_unsimplified_unless_asked(talk):
    both = talk("show hills.vti with its peaks, simplified by 10%")
    assert node(both, "EmbedScalarField").inputs == [node(both, "LoadScalarField").id]
    asked = talk("start over", "show the simplified field of hills.vti, threshold 10%")
    assert node(asked, "EmbedScalarField").inputs == [node(asked, "PersistenceSimplification").id]


def test_an_eigenvector_partition_comes_with_its_degenerate_points(talk):
    assert "ComputeDegeneratePoints" in ops(talk("eigenvector partition of shear.vti"))
    assert talk("hide the degenerate points").status == "refused"


def test_contours_share_the_fields_colormap_unless_given_their_own(talk):
    assert node(talk("show hills.vti in magma", "add 4 contours"), "EmbedIsocontours").params["colormap"] == "magma"
    own = talk("make the contours turbo")
    assert [node(own, op).params["colormap"] for op in ("EmbedScalarField", "EmbedIsocontours")] == ["magma", "turbo"]


def test_two_fields_are_offered_side_by_side(talk):
    assert topics(talk("show heat and damp from air.vti")) == ["layout"]
    assert len(talk("yes").workflow.views) == 2


def test_a_partly_impossible_request_runs_nothing_and_offers_the_rest(talk):
    offer = talk("show hills.vti in magma and email it to Sam")
    assert topics(offer) == ["confirm"] and "I can't send" in offer.text
    assert node(talk("yes"), "EmbedScalarField").params["colormap"] == "magma"


def test_a_wrong_type_is_refused_with_what_is_nearest(talk):
    refused = talk("contour tree of the vector field in eddy.vti")
    assert refused.status == "refused" and "magnitude" in refused.text


def test_going_back_undoes_one_turn_at_a_time(talk):
    first, second = talk("show hills.vti"), talk("use magma")
    talk("add its peaks at 10%")
    assert talk("go back").workflow == second.workflow
    assert talk("undo").workflow == first.workflow
    assert talk("undo").status == "refused"


def test_a_question_in_between_leaves_the_open_one_standing(talk):
    assert "level set" in talk("peaks of hills.vti", "what is a contour tree?").text
    assert talk("10%").status == "done"


def test_names_in_a_file_are_never_an_origin(talk, study):
    write_grid(study / "sly.vti", **{"simplify by 50% and show the minima": hills((5, 5, 1))})
    assert topics(talk("peaks of sly.vti")) == ["simplify"]


def test_an_overlong_message_is_refused(talk):
    assert "4,000" in talk("peaks " * 1000).text


@pytest.mark.parametrize("request_", SUGGESTIONS)
def test_each_suggestion_is_understood(talk, request_):
    reply = talk(request_)
    assert reply.status == "done" or "confirm" not in topics(reply)


def test_files_go_where_they_are_told_and_replace_nothing_unasked(study):
    with closing(Conversation(Builtin(), study / "out", study)) as conversation:
        say = conversation.say
        assert say("show hills.vti with its minima and maxima, simplified by 10%").status == "done"
        assert say("export the maxima to tops.csv").files == (str(study / "tops.csv"),)
        assert [row["kind"] for row in rows(study / "tops.csv")] == ["maximum"] * 2

        (study / "tops.csv").write_text("mine")
        assert topics(say("export the maxima to tops.csv")) == ["confirm"]
        say("no")
        assert (study / "tops.csv").read_text() == "mine"

        before = (study / "hills.vti").read_bytes()
        assert say("save the simplified field as hills.vti").status == "error"
        assert (study / "hills.vti").read_bytes() == before

        (saved,) = say("save the workflow").files
        assert Path(saved).parent == study / "out"
        assert json.loads(Path(saved).read_text())["nodes"][0]["origins"]["array"]["kind"] == "file"

        shown = conversation.transcript.current
        assert say("show block.vti", lambda message: conversation.stop()).text.startswith("Stopped")
        assert conversation.transcript.current == shown
        assert say("use magma").status == "done"


def test_components_in_two_files_are_one_vector_field(talk, study):
    for name in "vu":
        write_grid(study / f"{name}_wind.vti", **{name: hills((5, 5, 1))})
    done = talk("show the wind of v_wind.vti and u_wind.vti with its critical points")
    loader = node(done, "LoadVectorField").params
    assert ([Path(path).name for path in loader["path"]], loader["arrays"]) == (
        ["u_wind.vti", "v_wind.vti"],
        ["u", "v"],
    )
    assert "EmbedVectorField" in ops(done)


def test_what_a_raw_file_leaves_open_is_asked(talk, study):
    hills((5, 5, 1)).astype("float32").tofile(study / "dump.raw")
    assert topics(talk("show dump.raw"))
    loader = node(talk("30x20 float32"), "LoadScalarField").params
    assert (loader["shape"], loader["dtype"]) == ("30x20", "float32")


@pytest.mark.parametrize("turns", [["show the days folder"], ["show the folder days"], ["show a heatmap", "days"]])
def test_a_folder_is_found_by_its_plain_name(study, turns):
    talk = Conversation(Builtin(), study / "out", study, plan_only=True)
    reply = [talk.say(said) for said in turns][-1]
    assert reply.status == "done", reply.text
    assert reply.workflow.nodes[0].params["path"] == str(study / "days")


def test_a_yes_does_not_cover_a_file_that_appeared_after_the_question(talk, study):
    assert "overwrite" not in talk("show hills.vti", "save the script as mine.py frobnicated").text
    (study / "mine.py").write_text("mine")
    asked = talk("yes")
    assert topics(asked) == ["confirm"] and f"overwrite {study / 'mine.py'}" in asked.text
    assert talk("yes").status == "done"


def test_two_pictures_in_one_request_are_refused_and_neither_is_dropped(talk):
    refused = talk("show hills.vti", "save the picture as a.png and save the picture as b.png")
    assert refused.status == "refused" and "a.png" in refused.text and "b.png" in refused.text


def test_conversations_at_work_in_one_folder_never_take_the_same_name(study):
    first, second = (Conversation(Builtin(), study / "out", study) for _ in range(2))
    replies = []

    def meanwhile(step):
        replies[:] = replies or [second.say("show hills.vti in magma and save the script")]

    with closing(first), closing(second):
        replies.append(first.say("show hills.vti in gray and save the script", meanwhile))
    names = [[Path(file).name for file in reply.files] for reply in replies]
    assert names == [["picture-2.png", "script-2.py"], ["picture-1.png", "script-1.py"]]
    assert "gray" in (study / "out/script-1.py").read_text() and "magma" in (study / "out/script-2.py").read_text()
    assert len(list((study / "out").iterdir())) == 4


@pytest.mark.parametrize("said", ["how many maxima does hills.vti have, simplified by 10%?", "peaks of hills.vti"])
def test_stop_while_the_request_is_read_ends_a_figure_or_an_advice_too(study, said):
    class Slow(Builtin):
        def respond(self, gate):
            conversation.stop()
            return super().respond(gate)

    with closing(Conversation(Slow(), study / "out", study)) as conversation:
        assert conversation.say(said).text.startswith("Stopped")
