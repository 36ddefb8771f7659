"""The shipped models."""

import pytest

from gtsense import Relation, load, read_relations, score
from gtsense.core.senses import PDTB3
from gtsense.workflows.loading import BUILTIN

MODELS = ["builtin:fast", pytest.param("builtin:accurate", marks=pytest.mark.slow)]


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return load(request.param, "conll-en")


@pytest.mark.parametrize("name", ["fast", "accurate", "multilingual"])
def test_they_are_small_and_each_has_the_card_of_its_data(name):
    assert sum(path.stat().st_size for path in BUILTIN.rglob("*") if path.is_file()) < 40_000_000
    assert load(f"builtin:{name}").manifest.data_digest[:12] in (BUILTIN / f"{name}.md").read_text()
    assert load(f"builtin:{name}").senses == PDTB3.senses


@pytest.mark.parametrize(
    "name, expected, tolerance",
    [
        (
            "builtin:fast",
            [
                ("Expansion.Conjunction", 0.2814),
                ("Temporal.Synchrony", 0.5623),
                ("Expansion.Conjunction", 0.3066),
            ],
            1e-4,
        ),
        pytest.param(
            "builtin:accurate",
            [
                ("Contingency.Cause.Result", 0.844),
                ("Comparison.Contrast", 0.914),
                ("Expansion.Instantiation", 0.614),
            ],
            0.03,  # processors round the 8-bit activations differently
            marks=pytest.mark.slow,
        ),
    ],
)
def test_probabilities_are_those_of_the_release_that_built_the_model(name, expected, tolerance):
    relations = [
        Relation.from_text("The pitch had frozen overnight.", "The match was called off."),
        Relation.from_text("Nadia likes the coast", "her brother prefers the hills", "while"),
        Relation.from_text("The kit has several tools.", "There is a small saw, for one."),
    ]
    predictions = load(name, "conll-en").predict(relations, given_connectives=True)
    for prediction, (sense, probability) in zip(predictions, expected, strict=True):
        assert prediction.probabilities[sense] == pytest.approx(probability, abs=tolerance)


@pytest.mark.parametrize(
    "arg1, connective, arg2, sense",
    [
        ("We turned back", "only because", "the pass was closed", "Contingency.Cause.Reason"),
        ("The shop reopened", "two days after", "the flood went down", "Temporal.Asynchronous.Succession"),
        ("we will walk", "If ... then", "the bus is late", "Contingency.Condition"),
        ("you pay now", "either or", "you pay double later", "Expansion.Alternative"),
    ],
)
def test_modified_and_two_part_connectives_keep_their_sense(model, arg1, connective, arg2, sense):
    assert next(model.predict([Relation.from_text(arg1, arg2, connective)])).sense == sense


def test_an_unknown_connective_gets_an_explicit_sense_with_less_confidence(model):
    known, unknown = model.predict(
        Relation.from_text("He rang", "we left", word) for word in ("so", "whereinto")
    )
    assert unknown.sense != "EntRel" and unknown.confidence < known.confidence


def test_tokenised_text_gets_the_same_prediction(model):
    natural = Relation.from_text("She didn't like Tom's \"plan\"", "It wasn't well-made")
    tokenised = Relation.from_text("She did n’t like Tom ’s “ plan ” .", "It was n’t well - made !")
    assert next(model.predict([natural])) == next(model.predict([tokenised]))


def test_it_beats_the_connective_lookup_on_dev(model, shared):
    dev = list(read_relations(shared / "data" / "gdtb-conll" / "dev"))
    assert score(dev, model.predict(dev)).all.f1 > 0.60  # the lookup scores 0.58


@pytest.mark.parametrize(
    "arg1, connective, arg2, sense",
    [
        ("The flight was cancelled", "due to", "heavy snow", "Contingency.Cause"),
        ("He rang the bell", "whereupon", "the door opened", "Temporal.Asynchronous"),
        ("We land at noon", "barring", "a delay at the border", "Contingency.Negative-condition"),
        ("The dam broke", "as a consequence", "the valley flooded", "Contingency.Cause"),
        ("He whispered", "so that", "the baby would not wake", "Contingency.Purpose"),
        ("Why do leaves turn red?", "", "The tree stops making chlorophyll.", "Hypophora"),
    ],
)
def test_rare_connectives_and_senses_outside_the_fifteen(model, arg1, connective, arg2, sense):
    finer = load(model.folder, senses="pdtb3", level=2)
    assert next(finer.predict([Relation.from_text(arg1, arg2, connective)])).sense == sense
