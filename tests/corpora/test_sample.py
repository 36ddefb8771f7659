from itertools import count
from pathlib import Path

import pytest

from gtsense.core.senses import ENGLISH
from gtsense.corpora.sample import read_markup, sample_parts
from gtsense.io.relations import read_relations

PARTS = sample_parts()
RELATIONS = [relation for part in PARTS.values() for relation in part]


@pytest.mark.parametrize("part", ["train", "dev", "test"])
def test_each_part_has_every_type_and_sense(part):
    assert {relation.senses[0] for relation in PARTS[part]} == set(ENGLISH.senses)
    assert {relation.type for relation in PARTS[part]} == {"Explicit", "Implicit", "AltLex", "EntRel"}


def test_parts_share_no_document_and_relations_no_id_or_arguments():
    documents = [{relation.doc for relation in part} for part in PARTS.values()]
    assert sum(map(len, documents)) == len(set.union(*documents))
    assert len({relation.id for relation in RELATIONS}) == len(RELATIONS) > 280
    assert len({(relation.doc, relation.arg1.tokens, relation.arg2.tokens) for relation in RELATIONS}) == len(
        RELATIONS
    )


def test_each_relation_has_what_its_type_calls_for():
    for relation in RELATIONS:
        assert relation.explicit == (relation.type in ("Explicit", "AltLex"))
        assert bool(relation.inserted) == (relation.type == "Implicit")
        assert (relation.senses == ("EntRel",)) == (relation.type == "EntRel")
        assert not set(relation.arg1.tokens) & set(relation.arg2.tokens)
        assert not set(relation.arg1.text + relation.arg2.text) & set("[]{}()|")


def test_train_has_the_awkward_shapes_of_real_corpora():
    def has_gap(span):
        return span.tokens and span.tokens[-1] - span.tokens[0] >= len(span.tokens)

    train = PARTS["train"]
    assert any(relation.arg2.tokens < relation.arg1.tokens for relation in train)
    assert any(has_gap(relation.connective) for relation in train)
    assert any(has_gap(relation.arg2) for relation in train)
    assert any(len(relation.senses) == 2 for relation in train)


def test_markup_gives_texts_tokens_sentences_and_positions():
    source = "# d\n[If] it's cold, | Condition +1\n[then] stay in.\n(so) We, then, stayed. | Result -2 -1\n"
    condition, result = read_markup(source, count(7))
    assert (condition.id, condition.doc, condition.senses) == (7, "sample_d", ("Contingency.Condition",))
    assert (condition.connective.text, condition.connective.tokens) == ("If then", (0, 4))
    assert (condition.arg1.text, condition.arg2.text) == ("stay in", "it's cold")
    assert (result.inserted, result.connective.text) == ("so", "")
    assert result.arg1.text == "it's cold, then stay in"
    assert result.arg2.tokens == (8, 9, 10, 11, 12)
    assert (result.arg2.sentences, result.arg2.positions) == ((1,) * 5, (0, 1, 2, 3, 4))


def test_the_example_input_is_labelled_and_new_to_a_sample_model():
    examples = list(read_relations(Path(__file__).parents[2] / "examples" / "relations.json"))
    assert len(examples) == 12
    assert all(relation.senses[0] in ENGLISH.senses for relation in examples)
    assert not {relation.arg2.text for relation in examples} & {relation.arg2.text for relation in RELATIONS}
