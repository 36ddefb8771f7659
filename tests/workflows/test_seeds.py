"""`train --seeds`."""

from statistics import fmean, stdev

import mlflow
import pytest

import gtsense
from gtsense.core.errors import GtsenseError, UsageError
from gtsense.core.settings import load_preset
from gtsense.workflows import trained
from tests.stores import children, new_store

NOISY = {"epochs": 1, "dense1": 8, "learning_rate": 0.05, "prior": 0, "batch_size": 16}


def test_each_seed_is_a_nested_run_and_the_best_on_dev_is_registered(tmp_path):
    client = new_store(tmp_path)
    result = gtsense.train("sample", "fast", set=NOISY, seed=4, seeds=2)
    parent, runs = client.get_run(result.run_id).data, children(client, result.run_id)
    assert [(run.info.run_name, run.info.status) for run in runs] == [
        ("seed 4", "FINISHED"),
        ("seed 5", "FINISHED"),
    ]
    for part in ("dev", "test"):
        values = [run.data.metrics[f"{part}_f1"] for run in runs]
        assert (parent.metrics[f"{part}_f1_mean"], parent.metrics[f"{part}_f1_sd"]) == (
            fmean(values),
            stdev(values),
        )
        assert result.scores[part]["seeds"]["f1"]["values"] == pytest.approx(values, abs=1e-4)
    worst, best = sorted((run.data for run in runs), key=lambda it: it.metrics["dev_f1"])
    assert worst.metrics["dev_f1"] < best.metrics["dev_f1"] == parent.metrics["dev_f1"]
    assert "explicit/dev_loss" in worst.metrics and "winner" in best.tags.keys() - worst.tags.keys()
    preset = load_preset(mlflow.artifacts.download_artifacts(f"runs:/{result.run_id}/settings.yaml"))
    assert result.model.manifest.settings.seed == preset.seed == int(best.params["seed"])
    assert len(client.search_model_versions()) == 1


def test_seeds_that_run_out_of_range_are_refused_before_any_work(tmp_path):
    with pytest.raises(UsageError, match="seed"):
        gtsense.train("sample", "fast", seed=2**31 - 1, seeds=2)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_later_seed_is_the_model_of_that_seed_alone(tmp_path):
    new_store(tmp_path)
    options = {"set": NOISY, "senses": "pdtb3", "no_test": True}  # whose made-up relations go by the seed
    both, alone = (
        gtsense.train("sample", "fast", **options, **it).scores for it in ({"seeds": 2}, {"seed": 1})
    )
    assert (
        both["dev"]["seeds"]["macro_f1"]["values"][1] == alone["dev"]["all"]["macro_f1"]
        and "test" not in both
    )


@pytest.mark.slow
def test_a_later_seed_that_fails_does_not_cost_the_earlier_ones(tmp_path, monkeypatch):
    def build_once(dataset, folder, fit):
        (real if dataset.settings.seed == 0 else lambda *_: (folder / "nowhere").touch())(
            dataset, folder, fit
        )

    new_store(tmp_path)
    real = trained.build_bundle
    monkeypatch.setattr(trained, "build_bundle", build_once)
    with pytest.raises(GtsenseError, match="The trained model is safe") as failure:
        gtsense.train("sample", "fast", set=NOISY, seeds=2)
    assert gtsense.load(str(failure.value).split()[-1]).manifest.settings.seed == 0
