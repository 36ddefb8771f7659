"""What training adds for pdtb3: pairs of strangers, the table of usual senses, and question marks."""

import dataclasses

import numpy as np
import pytest
from msgspec.structs import replace

from gtsense import Relation, load
from gtsense.core.senses import ENGLISH, PDTB3
from gtsense.corpora import load_corpus
from gtsense.model.features.groups import extractor
from gtsense.model.features.resources import Resources
from gtsense.model.features.text.v1 import normalise
from gtsense.model.features.usual_senses import usual_senses
from gtsense.training.batches import split_rows
from gtsense.training.featurize import featurize
from gtsense.training.unrelated import UNRELATED, real_odds
from tests.tiny import tiny_settings, train_bundle


@pytest.fixture(scope="module")
def corpus():
    """The sample, with a sense of pdtb3 for each of its fifteen."""
    sample, finer = (
        load_corpus("sample"),
        {PDTB3.counterpart(sense, ENGLISH): sense for sense in PDTB3.senses},
    )
    parts = {
        name: [replace(it, senses=tuple(map(finer.get, it.senses))) for it in part]
        for name, part in sample.parts.items()
    }
    return dataclasses.replace(sample, scheme=PDTB3, parts=parts, digest="in pdtb3")


def test_strangers_come_from_two_documents_of_train_and_no_validation_sees_them(corpus):
    split = featurize(corpus, tiny_settings("fast")).splits["non_explicit"]
    homes = {span.text: it.doc for it in corpus.parts["train"] for span in (it.arg1, it.arg2)}
    made = [it for it in split.relations if it.type == UNRELATED]
    assert len(made) == round(0.3 * (split.train_size - len(made))) > 0
    assert all(homes[it.arg1.text] != homes[it.arg2.text] and it.arg2.sentences for it in made)
    for fold in (None, (0, 2), (1, 2)):
        assert UNRELATED not in {split.relations[row].type for row in split_rows(split, fold)[1]}


def test_the_offsets_take_back_just_what_the_strangers_added():
    real, made = Relation.from_text("a", "b"), replace(Relation.from_text("a", "b"), type=UNRELATED)
    gold = np.eye(2)[[0] * 5 + [1] * 9]
    assert np.exp(real_odds([real] * 9 + [made] * 5, gold)) == pytest.approx([1, 0.5])
    assert real_odds([real] * 14, gold) is None


def test_another_scheme_trains_with_none_of_it():
    dataset = featurize(load_corpus("sample"), tiny_settings("fast", usual_margin=1))
    for network in (dataset.settings.explicit, dataset.settings.non_explicit):
        assert "question" not in network.features and "unrelated" not in network.identity()
        assert not (network.usual_count or network.usual_margin)


def test_the_table_gives_unseen_connectives_their_sense_and_its_lead_changes_no_weight(corpus, tmp_path):
    def trained(name, **changes):
        return train_bundle(corpus, tiny_settings("fast", **changes), tmp_path / name)

    def predictions(bundle):
        words = ("whereupon", "owing to", "as a result of", "while")
        return list(
            load(bundle).predict(Relation.from_text("He rang", "the door opened", word) for word in words)
        )

    plain, led = predictions(trained("plain")), predictions(trained("led", usual_margin=3))
    assert [it.sense.rpartition(".")[2] for it in plain[:3]] == ["Precedence", "Reason", "Reason"]

    def odds(prediction):
        """The best sense's lead, as a share of the others' range, so that the temperature cancels."""
        top, second, *_, last = np.log(sorted(prediction.probabilities.values(), reverse=True))
        return (top - second) / (second - last)

    assert odds(led[0]) > 1.1 * odds(plain[0])
    assert odds(led[3]) == pytest.approx(odds(plain[3]), rel=0.01)  # `while` has no one usual sense


def test_each_connective_of_the_table_is_spelt_as_models_read_it():
    for connective, shares in usual_senses().items():
        assert normalise(Relation.from_text("", "", connective)).connective == connective
        assert shares.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("arg1", "where"), [("Why?", "end"), ("“ Why ? ”", "end"), ("Why? Tell me.", "inside"), ("Why", None)]
)
def test_a_question_mark_is_read_though_the_words_drop_it(arg1, where):
    names = extractor("question")(normalise(Relation.from_text(arg1, "No idea")), Resources())
    assert f"where={where}" in names if where else not names
