import pytest
from hypothesis import given
from hypothesis import strategies as st

from gtsense import Relation
from gtsense.model.features.text.v1 import MAX_WORDS, detokenise, head_of, normalise, tokenise
from gtsense.text.english_connectives import split_connective


@pytest.mark.parametrize(
    "natural, other",
    [
        (
            "She didn't buy Ann's well-made boat (too dear)",
            "She did n't buy Ann 's well - made boat ( too dear ) .",
        ),
        ('He said "it\'s gonna rain" twice', ", He said “ it ’s gon na rain ” twice ;"),
        ("We cannot pay $1,500.50 -- not yet", "We can not pay $ 1,500.50 — not yet !"),
        ("They can't wait... or won't", "`` They ca n’t wait … or wo n't ''"),
        ("今天下雨", "今天 下雨 。"),
    ],
)
def test_the_way_text_was_saved_does_not_change_its_words(natural, other):
    assert tokenise(natural) == tokenise(other) != []


def test_the_transformer_reads_natural_text():
    text = "The U.S. team didn't sell Ann's well-made boat (worth $5), so it stayed"
    assert detokenise(tokenise(text)) == text


@given(st.text(), st.text(), st.none() | st.text())
def test_any_text_normalises(arg1, arg2, connective):
    text = normalise(Relation.from_text(arg1, arg2, connective))
    assert all(word and " " not in word for word in text.arg1 + text.arg2)


def test_long_arguments_keep_the_words_where_they_meet():
    text = normalise(Relation.from_text("far " * 200 + "end", "start" + " far" * 200))
    assert (len(text.arg1), text.arg1[-1], len(text.arg2), text.arg2[0]) == (
        MAX_WORDS,
        "end",
        MAX_WORDS,
        "start",
    )


@pytest.mark.parametrize(
    "connective, head",
    [
        ("only because", "because"),
        ("Two days after", "after"),
        ("largely as a result", "as a result"),
        ("If ... then", "if"),
        ("either or", "or"),
        ("because of", "because"),
        ("whereupon", "whereupon"),
    ],
)
def test_a_connective_falls_back_on_its_head(connective, head):
    assert head_of(normalise(Relation.from_text("a", "b", connective)).connective) == head


@pytest.mark.parametrize(
    "text, connective, rest",
    [
        ("However, it held.", "However", "it held."),
        ("as a result we left", "as a result", "we left"),
        ("only because it rained", "only because", "it rained"),
        ("Later, we left.", "Later", "we left."),
        ("Later trains are slow.", "", "Later trains are slow."),
        ("Butter melts.", "", "Butter melts."),
        ("So far it holds.", "", "So far it holds."),
        ("So-called experts agree.", "", "So-called experts agree."),
    ],
)
def test_a_connective_is_found_at_the_start_of_a_text(text, connective, rest):
    assert split_connective(text) == (connective, rest)
