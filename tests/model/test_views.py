"""A model that learnt pdtb3, seen in other schemes and at other levels."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gtsense import GtsenseError, Relation, load
from gtsense.core.senses import CHINESE, ENGLISH, PDTB3, own_scheme
from gtsense.core.senses.view import View
from gtsense.corpora import load_corpus
from gtsense.run import local
from gtsense.run.journal import PartialOutput
from tests.answers import REASON, run
from tests.jobs import json_lines, predict_job, write_conll
from tests.tiny import tiny_settings, train_bundle

GOAL = "Contingency.Purpose.Arg2-as-goal"
SENSES = {"because": REASON, "but": "Comparison.Concession.Arg2-as-denier", "if": GOAL, "": "NoRel"}
SENSES["after"] = "Temporal.Asynchronous"
PAIRS = [Relation.from_text("we left", "it rained", connective) for connective in SENSES]


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    folder = tmp_path_factory.mktemp("views")
    rows = [f"we left at {n},{word},it rained,{sense}\n" for n in range(20) for word, sense in SENSES.items()]
    (folder / "pairs.csv").write_text("arg1,connective,arg2,sense\n" + "".join(rows))
    return train_bundle(load_corpus(str(folder / "pairs.csv"), senses="pdtb3"), tiny_settings("fast"), folder)


@pytest.fixture(scope="module")
def fifteen(learnt):
    """With the view that release b17760b wrote into its built-in models, which no user chose."""
    folder = shutil.copytree(learnt, learnt.with_name("fifteen"))
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"view": "conll-en"}))
    return folder


def test_a_view_adds_up_and_renormalises():
    given = {
        GOAL: 0.4,
        "Expansion.Equivalence": 0.15,
        "Expansion.Level-of-detail.Arg1-as-detail": 0.21,
        REASON: 0.24,
    }
    rows = np.array(
        [[it.get(sense, 0) for sense in PDTB3.senses] for it in (given, {"NoRel": 1})], np.float32
    )

    def seen(view):
        assert view.add_up(rows).sum(axis=1) == pytest.approx(1)
        return {
            sense: round(p, 4)
            for sense, p in zip(view.senses, view.add_up(rows)[0].tolist(), strict=True)
            if p > 1e-9
        }

    assert seen(View(PDTB3, "conll-en")) == {"Expansion.Restatement": 0.6, REASON: 0.4}
    assert seen(View(PDTB3, "conll-en", 1)) == {"Expansion": 0.6, "Contingency": 0.4}
    assert seen(View(PDTB3, level=1)) == {"Expansion": 0.36, "Contingency": 0.64}
    assert View(PDTB3, level=3).add_up(rows) is rows


@pytest.mark.parametrize(
    ("scheme", "senses", "level", "message"),
    [
        (PDTB3, "conll-zh", None, "gives --senses pdtb3 .* or --senses conll-en"),
        (ENGLISH, "pdtb3", None, r"gives --senses conll-en \(up to --level 3\)\."),
        (CHINESE, None, 2, "up to --level 1"),
        (own_scheme(["a.b", "c"]), "conll-en", None, r"--senses own \(up to --level 2\)"),
        (PDTB3, None, 0, "choose from 1, 2, 3"),
        (PDTB3, None, "2", "choose from 1, 2, 3"),
    ],
)
def test_a_view_that_a_model_cannot_give_is_refused_with_those_that_it_can(scheme, senses, level, message):
    with pytest.raises(GtsenseError, match=message):
        View(scheme, senses, level)


def test_a_model_gives_its_own_senses_but_in_conll_output(learnt, fifteen, here):
    from gtsense.tracking.serving import _load_pyfunc

    assert load(learnt).senses == load(fifteen).senses == PDTB3.senses
    assert load(learnt, senses="conll-en").senses == ENGLISH.senses
    assert [it.sense for it in load(learnt, "conll-en").predict(PAIRS[:2])] == [
        REASON,
        "Comparison.Concession",
    ]
    here("predict", learnt.parent / "pairs.csv", "out.csv", "--model", fifteen)
    assert all(it.predicted_sense in PDTB3.expand(it.sense) for it in pd.read_csv("out.csv").itertuples())
    top = load(fifteen, senses="pdtb3", level=1).predict(PAIRS)
    assert [it.sense for it in top] == [sense.partition(".")[0] for sense in SENSES.values()]
    served = _load_pyfunc(str(fifteen)).predict(pd.DataFrame({"arg1": ["we left"], "arg2": ["it rained"]}))
    assert tuple(served.probabilities[0]) == PDTB3.senses


def test_a_bare_predict_is_valid_and_ends_by_counting_what_the_fifteen_lack(gtsense, fifteen):
    write_conll("in.json", 12)
    notices = gtsense("predict", "in.json", "out.json", "--model", fifteen, "--probabilities").stderr
    assert notices.count("--senses pdtb3") == 1 and notices.splitlines()[-1].startswith(
        "For 6 of 12 relations"
    )
    run("validate", "out.json")
    for line in json_lines(Path("out.json").read_text()):
        assert sum(line["Probabilities"].values()) == pytest.approx(1, abs=15 * 0.00005)  # each is rounded
    whole = gtsense("predict", "in.json", "-", "--model", fifteen, "--senses", "pdtb3")
    types = {line["Sense"][0]: line["Type"] for line in json_lines(whole.stdout)}
    assert (types[GOAL], types["NoRel"]) == ("Explicit", "NoRel") and "outside" not in whole.stderr
    gtsense("predict", "in.json", "-", "--model", fifteen, "--senses", "conll-zh", status=2)


def interrupt(job, monkeypatch):
    write = PartialOutput.write

    def write_once(self, result):
        write(self, result)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(PartialOutput, "write", write_once)
        local.run(job, 1)


def test_workers_and_a_restart_keep_the_view_and_the_count(fifteen, monkeypatch):
    write_conll("in.json", 2400)
    job = predict_job("in.json", "out.json", fifteen, level=1)
    interrupt(job, monkeypatch)
    monkeypatch.setattr(local, "POOL_SECONDS", 0)
    outcome = local.run(job, 2)
    assert (outcome.resumed, outcome.tally.outside) == (2000, 1200)
    assert set(outcome.tally.counts) <= set(outcome.model.senses)


def test_another_view_starts_over(fifteen, monkeypatch):
    write_conll("in.json", 2001)
    interrupt(predict_job("in.json", "out.json", fifteen), monkeypatch)
    assert not local.run(predict_job("in.json", "out.json", fifteen, senses="pdtb3"), 1).resumed


def test_a_table_of_top_classes_scores_a_bare_prediction(gtsense, fifteen):
    gold = Path(__file__).parents[1] / "faults" / "top-classes.csv"
    gtsense("predict", gold, "out.csv", "--model", fifteen)
    scores = json.loads(run("score", gold, "out.csv", "--json").stdout)
    assert scores["level"] == 1 and scores["all"]["senses"]["Comparison"]["recall"] == 1
