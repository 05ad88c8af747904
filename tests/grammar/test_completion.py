import pytest


@pytest.mark.parametrize(
    ("text", "offer"),
    [
        ("sho", "show"),
        ("show hil", "show hills.vti"),
        ("show ./da", "show ./days/"),
        ("show \"Ann's runs/r", 'show "Ann\'s runs/run 7.vti"'),
        ("show hills.vti with its contour t", "show hills.vti with its contour tree"),
        ("show hills.vti in mag", "show hills.vti in magma"),
        ("load air.vti and show the da", "load air.vti and show the damp"),
        ("Load hills.vti. Smo", "Load hills.vti. smoothing"),
    ],
)
def test_the_last_phrase_is_finished(chat, text, offer):
    assert offer in chat.complete(text)


@pytest.mark.parametrize(
    ("file", "offered", "withheld"),
    [("hills.vti", "contour tree", "streamline"), ("eddy.vti as a vector field", "streamline", "contour tree")],
)
def test_offers_suit_the_data_on_show(chat, file, offered, withheld):
    assert chat.say(f"show {file}").status == "done"
    assert any(offered in offer for offer in chat.complete(f"add the {offered[:-2]}"))
    assert not any(withheld in offer for offer in chat.complete(f"add the {withheld[:-2]}"))


def test_with_nothing_begun_each_offer_goes_on_from_the_text(chat):
    offers = chat.complete("show hills.vti with its ")
    assert all(offer.startswith("show hills.vti with its ") for offer in offers)
    assert any("diagram" in offer for offer in offers)


def test_completion_changes_nothing(chat):
    chat.say("show the coastal maxima of range.vti at 1%")
    before = chat.transcript.model_copy(deep=True)
    assert chat.complete("yes, but in re")
    assert chat.transcript == before


@pytest.mark.parametrize(
    ("text", "offer"),
    [
        ("use the colormap ", "viridis"),
        ("colour the maxima by ", "persistence"),
        ("set the projection to ", "robinson"),
    ],
)
def test_the_values_of_a_parameter_that_was_named_come_first(chat, text, offer):
    chat.say("show hills.vti with its maxima at 1%")
    offers = [one.removeprefix(text) for one in chat.complete(text)]
    assert offer in offers[: offers.index("critical points") if "critical points" in offers else None]
