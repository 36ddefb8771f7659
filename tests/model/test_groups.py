import numpy as np
import pytest
from msgspec.structs import replace

from gtsense import GtsenseError, Relation
from gtsense.core.relation import Sentence, Span
from gtsense.model.features.groups import GROUPS, extractor
from gtsense.model.features.inquirer import read_inquirer
from gtsense.model.features.pairs import MAX_ITEMS, pairs
from gtsense.model.features.prior import Prior, hash_connectives
from gtsense.model.features.resources import Resources
from gtsense.model.features.surface import SparseRows, hash_features, select
from gtsense.model.features.text.v1 import normalise
from gtsense.model.features.vocabulary import Vocabulary

TREE = "( (S (S (NP (NNS Dogs)) (VP (VBD won) (ADVP (RB happily)))) (CC but) (S (NP (NNS cats)) (VP (VBD lost)))) )"
WORDS, TAGS = ("Dogs", "won", "happily", "but", "cats", "lost"), ("NNS", "VBD", "RB", "CC", "NNS", "VBD")
RESOURCES = Resources(
    Vocabulary(["dogs", "cats", "won"], np.zeros((4, 2)), np.array([0, 7, 7, 8])),
    {"dog": ["animal"], "lost": ["fail", "negativ"]},
)


def span(*places):
    return Span(" ".join(WORDS[at] for at in places), places, (0,) * len(places), places)


RELATION = Relation(span(0, 1, 2), span(4, 5), span(3), parse=[Sentence(WORDS, TAGS, TREE)])


def names(group, relation=RELATION):
    return set(extractor(group)(normalise(relation), RESOURCES))


@pytest.mark.parametrize(
    "group, expected",
    [
        ("connective", {"text=but", "head=but"}),
        ("sentiment", {"different"}),
        ("arg1_trigram", {"1=happily", "2=won happily", "3=dogs won happily"}),
        ("arg2_trigram", {"capital=False", "1=cats", "2=cats lost", "3=cats lost"}),
        ("word_pairs", {"7|7", "7|0", "8|7", "8|0", "0|7", "0|0"}),
        ("tag_pairs", {f"{one}|{other}" for one in ("NNS", "VBD", "RB") for other in ("NNS", "VBD")}),
        ("adverb_pairs", {"happily|"}),
        ("inquirer_pairs", {"animal|fail", "animal|negativ"}),
    ],
)
def test_the_papers_groups(group, expected):
    assert names(group) == expected


def test_rules_come_from_each_arguments_own_part_of_the_tree():
    left, right = map(set, zip(*(name.split("|") for name in names("rule_pairs")), strict=True))
    assert left == {"S>NP VP", "NP>NNS", "VP>VBD ADVP", "ADVP>RB"}
    assert right == {"S>NP VP", "NP>NNS", "VP>VBD"}


@pytest.mark.parametrize("tree", ["(())", "", "( (S (NN one", "( (S (NN one)) )", "(S " * 2000 + ")" * 2000])
def test_a_faulty_tree_gives_no_rules(tree):
    assert names("rule_pairs", replace(RELATION, parse=[Sentence(WORDS, TAGS, tree)])) == set()


@pytest.mark.parametrize("group", [name for name in GROUPS if GROUPS[name].needs in ("parses", "positions")])
def test_bare_text_gives_none_of_the_features_that_need_more(group):
    assert names(group) and not names(group, Relation.from_text("Dogs won happily", "cats lost", "but"))


def test_pairs_of_long_arguments_are_capped():
    assert len(pairs(range(10_000), range(10_000))) == MAX_ITEMS**2


def test_features_are_selected_on_the_given_rows_and_can_be_withheld():
    texts = [
        normalise(Relation.from_text(word, "", "so")) for word in ("rain", "rain", "snow", "hail", "hail")
    ]
    hashed = hash_features(texts, ["words", "connective"], RESOURCES)
    sparse = SparseRows(hashed, select(hashed, np.arange(3), hashed.groups, min_count=2, most=9), 1, 1)
    assert sparse.padded(np.arange(5))["values"].sum(axis=1).tolist() == [3, 3, 2, 2, 2]
    assert sparse.padded(np.arange(2), np.array([[True, False], [False, True]]))["values"].sum(
        1
    ).tolist() == [2, 1]


def test_the_prior_backs_off_from_a_connective_to_its_head_to_all():
    def keys(*connectives):
        return hash_connectives([normalise(Relation.from_text("a", "b", word)) for word in connectives])

    prior = Prior.fit(keys(*["and"] * 9, *["because"] * 3), np.eye(2, dtype=np.float32)[[0] * 9 + [1] * 3])
    assert prior.log_probabilities(keys("because", "only because", "whereupon")).argmax(1).tolist() == [
        1,
        1,
        0,
    ]


@pytest.mark.parametrize("delimiter, start", [(",", ""), (";", "\ufeff"), ("\t", "General Inquirer\r\n\r\n")])
def test_the_inquirer_sheet_reads_as_people_save_it(tmp_path, delimiter, start):
    rows = [
        "Entry,Source,Positiv,Strong,Defined",
        "ABLE#1,H4,Positiv,,fit",
        "ABLE#2,H4,,Strong,",
        ",,,,",
        "A,H4,,,",
    ]
    (tmp_path / "gi.csv").write_text(start + "\r\n".join(rows).replace(",", delimiter))
    assert read_inquirer(tmp_path / "gi.csv") == {"able": ["positiv", "strong"]}


def test_another_file_is_no_inquirer_sheet(tmp_path):
    (tmp_path / "gi.csv").write_text("word,score\nable,1\n")
    with pytest.raises(GtsenseError, match="no Entry column"):
        read_inquirer(tmp_path / "gi.csv")
