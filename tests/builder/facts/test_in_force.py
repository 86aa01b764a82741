import pytest

from histories import answers, history

CHANGE = [["Ana Voss", "Ben Tarn"]]


def edit(infobox, older, newer):
    """The later question is asked on 16 May 2024."""
    items, reasons = history(infobox, ("2022-03-04", older), ("2024-05-06", newer))
    return answers(items), reasons


def new_manager(after_the_name):
    return edit("football club", "| manager = [[Ana Voss]]", f"| manager = [[Ben Tarn]] {after_the_name}")


@pytest.mark.parametrize(
    "note",
    [
        "(takes over on 1 July)",
        "(as of 1 July 2024)",
        "(as of 1 July)",
        "(July 2024)",
        "(2025)",
        "(1 July)",
        "(beginning next season)",
        "(Awaiting Confirmation)",
        "(not yet sworn in)",
        "(presumptive)",
        "(appointed)",
        "(w.e.f. the summer)",
        "(after the World Cup)",
        "(term commences in 2025)",
        "(agreed in principle)",
        "<small>(unconfirmed)</small>",
        "<br>(provided that the league approves)",
        "arrives in the summer",
    ],
)
def test_a_holder_who_is_still_to_come_is_dropped_however_that_is_worded(note):
    assert new_manager(note) == ([], {"not_in_office"})


@pytest.mark.parametrize(
    "note",
    ["(interim)", "(Acting)", "(caretaker manager)", "(since 1 May 2024)", "(2023–present)", "(Spain)", "(May 2024)"],
)
def test_a_note_that_only_labels_the_holder_keeps_him(note):
    assert new_manager(note)[0] == CHANGE


@pytest.mark.parametrize(
    ("infobox", "field", "older", "newer"),
    [
        ("company", "revenue", "$5 billion (2021)", "$6 billion (2024, projected)"),
        ("software", "latest release version", "3.9", "4.0 (upcoming)"),
    ],
)
def test_a_forecast_is_no_present_figure(infobox, field, older, newer):
    assert edit(infobox, f"| {field} = {older}", f"| {field} = {newer}") == ([], {"not_in_office"})
