"""A program written against release 8d4bb0b: the functions and flags that its user docs name.

It passes on that commit. It runs in a folder with a store and the contents of files.tar.xz, and its arguments
name the parts to run.
"""

import importlib
import sys
from pathlib import Path

from click.testing import CliRunner

import gtsense
from gtsense.cli import main


def command(line):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == 0, f"{line}\n{result.output}"
    return result.stdout


def keras_file():
    import keras

    importlib.import_module("gtsense.training.fitting")
    assert keras.saving.load_model("bundles/lstm/explicit/network.keras").output.shape == (None, 15)


def labelling():
    model = gtsense.load(model="builtin:fast", senses="conll-en")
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


def training():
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
    command("predict relations.json a.json --model models:/flags@champion")


def commands():
    flags = "--probabilities --workers 1 --on-error skip --no-track --encoding utf-8 --format conll --encoder encoder"
    command(f"predict relations.json a.json --model bundles/none {flags} --parses relations.json")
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
    for part in sys.argv[1:]:
        globals()[part]()
