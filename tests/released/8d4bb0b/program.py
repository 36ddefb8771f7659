"""A program written against release 8d4bb0b: every function, flag and module path that its docs name.

It passes on that commit, and is never changed. It runs in a folder with a store, pairs.csv and relations.json.
"""

import importlib
import sys
from pathlib import Path

from click.testing import CliRunner
from gtsense.settings import load_preset
from gtsense.tracking.ablation import ablate
from gtsense.tracking.release import Release
from gtsense.tracking.resuming import Plan
from gtsense.tracking.sweep import tune
from gtsense.tracking.train import train

import gtsense
from gtsense.cli import main
from gtsense.corpora import load_corpus

GROUPS = "connective sentiment arg1_trigram arg2_trigram word_pairs tag_pairs rule_pairs adverb_pairs inquirer_pairs"
PATHS = [
    *"relation senses connectives errors settings storage bundle classifier loading corpora scoring batch".split(),
    *"formats.protocol:Codec formats.rels:recognises formats.rels:read formats:FORMATS".split(),
    *"features.text features.vectors features.inquirer features.groups:GROUPS".split(),
    *(f"features.groups.{group}:extract" for group in GROUPS.split()),
    *"training.encoders:Encoder training.encoders:LstmEncoder training.network training.lstm".split(),
    *"training.learner training.search training.fitting tracking.serving:_load_pyfunc".split(),
]  # fmt: skip


def command(line):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == 0, f"{line}\n{result.output}"
    return result.stdout


def paths(lstm_bundle):
    import keras

    importlib.import_module("gtsense.training.fitting")
    assert keras.saving.load_model(Path(lstm_bundle, "explicit", "network.keras")).output.shape == (None, 15)
    for path in PATHS:
        module, _, name = path.partition(":")
        assert hasattr(importlib.import_module(f"gtsense.{module}"), name or "__name__"), path


def labelling():
    model = gtsense.load(model="builtin:fast")
    relation = gtsense.Relation.from_text(arg1="We left", arg2="it rained", connective="because")
    [prediction] = model.predict(relations=iter([relation]))
    assert isinstance(prediction, gtsense.Prediction) and prediction.sense == "Contingency.Cause.Reason"
    assert prediction.confidence == prediction.probabilities[prediction.sense] and len(model.senses) == 15
    gold = list(gtsense.read_relations(path="relations.json", encoding="utf-8", parses=None))
    assert gtsense.score(gold=gold, predicted=model.predict(gold), mode="supplementary").all.f1 > 0.3
    try:
        gtsense.load("nothing")
    except gtsense.GtsenseError:
        return
    raise AssertionError


def functions():
    corpus, one = load_corpus("sample"), ("explicit",)
    settings = load_preset("fast").changed({"epochs": 1, "explicit.features": {"connective": True}})
    how = Release(
        name="python", promote="always", output=Path("bundle"), test=False, predictions=Path("dev.json")
    )
    released = train(corpus=corpus, settings=settings, how=how, reuse=True)
    assert released.model == "models:/python/1" and released.promoted and released.scores["dev"]["all"]["f1"]
    assert train(corpus, settings, how, reuse=True) == released and released.run_id in released.text()
    plan = Plan(trials=1, networks=one, objective="loss", folds=None)
    swept = tune(corpus=corpus, settings=settings, plan=plan, how=how, resume=None, reuse=True, options={})
    assert (
        swept.searches["explicit"].best == swept.searches["explicit"].default and swept.released.tables["dev"]
    )
    ablation = ablate(corpus=corpus, settings=settings, networks=one, reuse=True)
    assert [row.label for row in ablation.rows] == ["no features", "+ connective"] and ablation.table()
    assert gtsense.load(f"runs:/{released.run_id}").senses == gtsense.load(Path("bundle")).senses


def commands():
    Path("mine.yaml").write_text("format: 1\nextends: fast\nepochs: 1\nexplicit: {features: {words: off}}\n")
    shared = "--data sample --preset mine.yaml --vectors corpus --seed 1 --senses conll-en --encoding utf-8"
    shared += " --set explicit.features={}"
    release = "--name flags --promote auto --output bundle --no-test"
    assert "Corpus sample" in command(f"featurize {shared}")
    assert "models:/flags/1" in command(f"train {shared} {release} --predictions dev.json")
    sweep = command(
        f"tune {shared} {release} --trials 1 --network explicit --objective f1 --folds 2"
    ).split()[-1]
    assert sweep in command(f"tune --resume {sweep}")
    assert command(f"ablate {shared} --network explicit --output table.md") == Path("table.md").read_text()

    flags = "--probabilities --workers 1 --on-error skip --no-track --encoding utf-8 --format conll --encoder encoder"
    command(f"predict relations.json a.json --model models:/flags@champion {flags} --parses relations.json")
    command("predict relations.json b.json --model builtin:fast")
    scoring = "--mode scorer --senses conll-en --encoding utf-8"
    assert "calibration_error" in command(f"score relations.json a.json --json {scoring}")
    assert "valid" in command("validate a.json --senses conll-en --encoding utf-8")
    assert "p_value" in command(
        f"compare relations.json a.json b.json --json --seed 1 --resamples 100 {scoring}"
    )
    command(f"report relations.json a.json page.html --track {scoring}")
    assert "kept: 8" in command(
        "convert gold out --from pdtb --raw raw --split conll --senses level-2 --encoding utf-8"
    )
    assert "--spark MASTER" in command("predict --help") and "gum" in command("convert --help")


if __name__ == "__main__":
    paths(sys.argv[1])
    labelling()
    functions()
    commands()
