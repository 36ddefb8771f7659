"""The end of `train --from`. test_study.py has it with a real training."""

from pathlib import Path

import pytest

from gtsense import load
from gtsense.core.relation import Relation, Span
from gtsense.core.senses import ENGLISH, own_scheme
from gtsense.corpora import load_corpus
from gtsense.scoring.significance import RelationCounts, compare_counts
from gtsense.workflows.before_after import BeforeAndAfter, _label


def corpus(docs, **options):
    rows = (f"{doc},we left {number},it rained,reason" for number, doc in enumerate(docs))
    Path("pairs.csv").write_text("\n".join(["doc,arg1,arg2,sense", *rows, ""]))
    return load_corpus("pairs.csv", **options)


@pytest.mark.parametrize(
    "docs", [[f"d{number % 5}" for number in range(20)], [""] * 125], ids=["documents", "pairs"]
)
def test_a_test_part_is_taken_from_train_alone_and_only_when_asked_for(docs):
    plain, tested = corpus(docs).parts, corpus(docs, needs_test=True).parts
    assert "test" not in plain and tested["dev"] == plain["dev"] and tested["test"]
    assert set(tested["train"]) ^ set(tested["test"]) == set(plain["train"])
    assert not {it.doc for it in tested["test"]} & {it.doc for it in tested["train"]} - {""}


@pytest.mark.parametrize("docs", [[f"d{number % 4}" for number in range(200)], ["d"] * 200, [""] * 100])
def test_a_small_corpus_is_all_learnt_from(docs):
    assert corpus(docs, needs_test=True).digests == corpus(docs).digests


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ("0" * 30 + "1" * 30, "1" * 60, "+0.5000 is more than chance: the new model is better"),
        ("1" * 60, "0" * 30 + "1" * 30, "-0.5000 is more than chance: the new model is worse"),
        ("0" * 6 + "1" * 54, "1" * 56 + "0" * 4, "+0.0333 may be chance (paired"),
        ("0" * 5, "1" * 5, "+1.0000 may be chance: fewer than 20"),
    ],
)
def test_the_verdict_follows_the_paired_test(before, after, verdict):
    counts = (
        [RelationCounts(0, row, int(it), 1, 1) for row, it in enumerate(hits)] for hits in (before, after)
    )
    text = BeforeAndAfter("start", ["a", "b"], {"senses": compare_counts(*counts)}).text()
    assert verdict in text and "Documents: a, b." in text


@pytest.mark.parametrize(
    ("scheme", "right", "wrong"),
    [
        (ENGLISH, "Contingency.Condition", "Comparison.Contrast"),
        (own_scheme(["contingency", "comparison"]), "contingency", "comparison"),
    ],
)
def test_the_starting_model_is_not_marked_down_for_other_names_of_senses(scheme, right, wrong):
    gold = [Relation(Span("We go"), Span("it clears"), Span("if"), senses=(it,)) for it in (right, wrong)]
    assert [it.right for it in _label(load("builtin:fast"), gold, scheme)] == [1, 0]
