"""What a training run holds: its inputs, settings, curves and scores. Each goes to the active run."""

import re
from collections.abc import Mapping, Sequence
from statistics import fmean

import mlflow
import msgspec

from gtsense.core.settings import NETWORKS, QUICK, SHORTCUTS, Settings
from gtsense.model.components import kind_of
from gtsense.scoring.scores import ParseScores, Scores
from gtsense.text.language_codes import MANY
from gtsense.tracking.plots import confusion_plot
from gtsense.tracking.runs import log_metrics, log_params
from gtsense.training.dataset import Dataset
from gtsense.training.featurize import needs_of
from gtsense.training.progress import Fit

_SHARED = {"vectors": ("vectors", "clusters"), "inquirer": ("inquirer",), "transformer": ("transformer",)}


def log_inputs(dataset: Dataset, summary: str, seconds: float) -> None:
    corpus, settings = dataset.corpus, dataset.settings.portable()
    log_params({"data": corpus.name, "data_digest": corpus.digest, "senses": corpus.scheme.name})
    log_params({"language": corpus.language or MANY})
    if dataset.base:
        log_params({"from": dataset.base.record.model, "from_digest": dataset.base.record.digest})
    needed = needs_of(settings)
    shared = ["preset", "seed", *(key for need, keys in _SHARED.items() if need in needed for key in keys)]
    log_params({key: getattr(settings, key) for key in shared})
    mlflow.set_tags({"features_key": dataset.key, "features_reused": dataset.reused})
    log_metrics({"featurize_seconds": round(seconds, 1)})
    mlflow.log_text(summary + "\n", "data.txt")


def with_network_f1(network: str, metrics: Mapping[str, float]) -> dict[str, float]:
    """Rename `dev_f1` after the relations that the network labels, which are not the scorer's subsets."""
    if network not in NETWORKS:
        return dict(metrics)
    name = f"dev_f1_{'with' if network == 'explicit' else 'without'}_connective"
    return {name if key == "dev_f1" else key: value for key, value in metrics.items()}


def values_in_use(settings: Settings, component: str) -> dict[str, object]:
    return kind_of(component).params(settings.component(component))


def log_settings(settings: Settings, components: Sequence[str] = NETWORKS) -> None:
    """Log the components' settings, under the keys that `--set` takes."""
    if QUICK.keys() & components:
        log_params(
            {f"{SHORTCUTS}.{key}": it for key, it in msgspec.structs.asdict(settings.shortcuts).items()}
        )
    for name in (name for name in components if name not in QUICK):
        log_params({f"{name}.{key}": value for key, value in values_in_use(settings, name).items()})


def log_epoch(prefix: str, number: int, metrics: Mapping[str, float], run_id: str | None = None) -> None:
    log_metrics({prefix + name: value for name, value in metrics.items()}, number, run_id)


def log_fits(fits: Sequence[Fit], run_id: str | None = None) -> None:
    """The scores at the best epoch, as means over the folds. The UI shows a curve's last value."""
    names = {"dev_loss": "best_dev_loss", "dev_f1": "best_dev_f1", "best_epoch": "best_epoch"}
    log_metrics(
        {name: fmean(getattr(fit, field) for fit in fits) for field, name in names.items()}, run_id=run_id
    )


def f1_metrics(scores: Scores, parsed: ParseScores | None) -> dict[str, float]:
    """The main scores of a part, under the names of a run's metrics."""
    metrics: dict[str, float] = {}
    for name, subset in scores.subsets().items():
        if subset.gold:  # the official scorer gives a perfect score to an empty subset
            suffix = "" if name == "all" else f"_{name}"
            metrics |= {f"f1{suffix}": subset.f1, f"macro_f1{suffix}": subset.macro_f1}
    return metrics | {f"parse_f1/{name}": it.f1 for name, it in (parsed.measures if parsed else {}).items()}


def log_scores(
    corpus: str,
    part: str,
    scores: Scores,
    lookup: Scores,
    by_corpus: Mapping[str, Scores],
    parsed: ParseScores | None,
) -> None:
    """Log a part's scores as metrics and files. `lookup` has those of the baseline."""
    metrics = f1_metrics(scores, parsed) | {"f1_connective_lookup": lookup.all.f1}
    for sense, counts in scores.all.senses.items():
        if counts.gold or counts.predicted:
            metrics[f"f1_by_sense/{sense}"] = counts.f1
    for member, own in by_corpus.items():
        name = re.sub(r"[^\w-]+", "_", member)
        metrics[f"f1_by_corpus/{name}"] = own.all.f1
        mlflow.log_dict(own.as_dict(), f"scores/{part}-{name}.json")
    if parsed:
        mlflow.log_dict(parsed.as_dict(), f"scores/{part}-parse.json")
        if parsed.calibration_error is not None:
            metrics["parse_calibration_error"] = parsed.calibration_error
    log_metrics({f"{part}_{name}": value for name, value in metrics.items()})
    mlflow.log_dict(scores.as_dict(), f"scores/{part}.json")
    mlflow.log_text(scores.table() + "\n", f"scores/{part}.txt")
    mlflow.log_figure(confusion_plot(scores.all.confusion, f"{corpus}, {part}"), f"confusion/{part}.png")
