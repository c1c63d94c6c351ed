"""A card is answered only by the person who saw it."""

import pytest

import workbench as wb
from workbench.state import cards


@pytest.fixture
def colleague(clumps):
    return wb.Workbench(clumps.project, author="colleague")


def test_two_reviewers_are_never_dealt_the_same_card(clumps, colleague):
    for _ in range(8):
        assert clumps.review.deal().position != colleague.review.deal().position
        clumps.review.answer("normal")
        colleague.review.answer("anomaly")
    assert len(clumps.labels) == 16


def test_a_card_is_free_again_when_its_reviewer_goes_or_forgets_it(clumps, colleague, monkeypatch):
    best = clumps.review.deal().position
    clumps.review.step_away()
    assert colleague.review.deal().position == best
    monkeypatch.setattr(cards, "CLAIM_SECONDS", -1)
    assert wb.Workbench(clumps.project).review.deal().position == best


def test_the_last_row_left_is_dealt_even_if_someone_else_holds_it(clumps, colleague):
    clumps.labels.mark(range(1, 1200), "normal", source="brush")
    assert clumps.review.deal().position == colleague.review.deal().position == 0


def test_a_card_stays_when_a_colleague_answers_it(clumps, colleague):
    clumps.labels.mark([700], "normal")
    position = clumps.review.deal().position
    colleague.labels.mark([position], "anomaly", kind="ring", note="theirs")
    assert clumps.review.focus == position
    assert clumps.review.answer("anomaly", position=position) == 1
    assert clumps.review.focus is None
    assert clumps.labels.frame.loc[position, ["kind", "note"]].tolist() == ["ring", "theirs"]


def test_a_late_answer_or_skip_does_not_land_on_the_next_card(clumps):
    seen = clumps.review.deal().position
    clumps.review.answer("anomaly", position=seen)
    following = clumps.review.deal().position
    assert clumps.review.answer("anomaly", position=seen) == 0
    clumps.review.skip(position=seen)
    assert list(clumps.labels.frame.index) == [seen] and clumps.review.focus == following


def test_undo_takes_back_answers_and_skips_in_their_order(clumps):
    review, seen = clumps.review, []
    for act in (lambda: review.answer("anomaly"), review.skip, lambda: review.answer("normal")):
        seen.append(review.deal().position)
        act()
    review.undo()
    assert review.focus == seen[2]
    review.undo()
    assert review.focus == seen[1] and not len(review.skipped)
    assert list(clumps.labels.frame.index) == seen[:1]


def test_a_second_look_keeps_the_kind_the_note_and_the_audit(clumps):
    clumps.review.audit(1)
    position = clumps.review.deal().position
    clumps.review.answer("anomaly", "ring", "case 123")
    clumps.selection.select([position])
    clumps.review.answer("anomaly")
    details = ["kind", "note", "source"]
    assert clumps.labels.frame.loc[position, details].tolist() == ["ring", "case 123", "audit"]
    clumps.labels.mark([position], "normal")
    assert clumps.labels.frame.fillna("").loc[position, details[:2]].tolist() == ["", "case 123"]
    clumps.labels.mark([position], "normal", note="")
    assert clumps.labels.frame["note"].isna().all()
