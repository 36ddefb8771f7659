"""Train a model, score it and register it."""

import logging
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import fmean, stdev

from gtsense.core.settings import Settings
from gtsense.core.storage import scratch_folder
from gtsense.tracking import runs
from gtsense.tracking.results import f1_metrics, log_epoch, log_settings, with_network_f1
from gtsense.tracking.store import STORE_FAULTS
from gtsense.training.dataset import Dataset
from gtsense.training.featurize import featurize
from gtsense.training.worker import Worker, tell
from gtsense.workflows.featurize import prepare
from gtsense.workflows.options import Options
from gtsense.workflows.release import Registration, check_destinations, release
from gtsense.workflows.trained import TrainedModel, saving_on_failure

log = logging.getLogger(__name__)


def train(options: Options, *, reuse: bool = False) -> Registration:
    """With `reuse`, return the result of a finished run of the same inputs, if there is one."""
    corpus, settings = options.experiment(needs_test=bool(options.from_) and not options.no_test)
    later_seeds = [settings.changed({"seed": settings.seed + more}) for more in range(1, options.seeds)]
    check_destinations(options)
    data = prepare(corpus, settings, options)
    inputs = runs.fingerprint("train", data.identity(), options.identity(corpus), options.seeds)
    if reuse and (result := runs.finished_result(inputs, Registration, options.outputs)):
        return result

    # A seed also draws the made-up relations and the word vectors, so each has its own dataset.
    datasets = [data.dataset]
    datasets += [featurize(corpus, it, starting_point=options.starting_point) for it in later_seeds]
    with runs.command_run("train", data.run_name("train")) as run_id, scratch_folder() as scratch:
        data.log()
        log_settings(data.dataset.settings, data.dataset.components)
        if later_seeds:
            result = _train_seeds(datasets, options, run_id, scratch)
        else:
            _log_preset(data.dataset)
            model = TrainedModel(data.dataset, partial(_fit, data.dataset, None), scratch / "bundle")
            result = release(model, options, run_id)
        runs.log_result(result, inputs, options.outputs)
    return result


def _train_seeds(datasets: Sequence[Dataset], options: Options, run_id: str, scratch: Path) -> Registration:
    """Train a nested run a seed, and release the best on dev. Only then are they scored on the held-out parts."""
    models: dict[int, TrainedModel] = {}
    run_ids: dict[int, str] = {}
    runs.log_params({"seeds": len(datasets)})
    with saving_on_failure(models.values(), run_id), Worker(datasets[0]) as worker:
        for number, dataset in enumerate(datasets, 1):
            seed = dataset.settings.seed
            log.info("Seed %d, %d of %d.", seed, number, len(datasets))
            worker.use(dataset)
            with runs.nested_run(f"seed {seed}") as run_ids[seed]:
                runs.log_params({"seed": seed})
                models[seed] = TrainedModel(dataset, partial(_fit, dataset, worker), scratch / str(seed))
                models[seed].score("dev")
        best = max(models, key=lambda seed: models[seed].dev_f1s)
        runs.set_tags({"best_seed": best})
        _log_preset(datasets[best - min(models)])

    result = release(models[best], options, run_id)
    for seed, model in models.items():
        with runs.active_run(run_ids[seed]):
            runs.set_tags({"winner": "true"} if seed == best else {})
            for part in [*result.scores][1:]:
                model.score(part)
    _add_seed_statistics(result, models, best)
    return result


def _add_seed_statistics(result: Registration, models: Mapping[int, TrainedModel], best: int) -> None:
    """Add each F1's mean and standard deviation over the seeds to the result, and log them."""
    metrics: dict[str, float] = {}
    rows = {"": "".join(f"{title:>9}" for title in ("mean", "s.d.", "lowest", "highest"))}
    for part, figures in result.scores.items():
        each = [f1_metrics(it.parts[part].scores, it.parts[part].parsed) for it in models.values()]
        for name in each[0]:
            values = [it[name] for it in each]
            mean, sd = fmean(values), stdev(values)
            metrics |= {f"{part}_{name}_mean": mean, f"{part}_{name}_sd": sd}
            rounded = {"mean": round(mean, 4), "sd": round(sd, 4), "values": [round(it, 4) for it in values]}
            figures.setdefault("seeds", {})[name] = rounded
            rows[f"{part}_{name}"] = "".join(f"{it:9.4f}" for it in (mean, sd, min(values), max(values)))
    runs.log_metrics(metrics)
    table = [name.ljust(max(map(len, rows))) + row for name, row in rows.items()]
    table.append(f"Seed {best} is the best on dev: the tables above are its own, and so is the model.")
    result.tables[f"the {len(models)} seeds from {min(models)} to {max(models)}"] = "\n".join(table)


def _log_preset(dataset: Dataset) -> None:
    runs.log_text(dataset.settings.portable().to_yaml(), "settings.yaml")


def _fit(dataset: Dataset, worker: Worker | None, network: str, settings: Settings, folder: Path) -> None:
    """Fit one component, in the worker or else in this process, and log its curves."""

    def on_epoch(number: int, metrics: Mapping[str, float]) -> None:
        with suppress(*STORE_FAULTS):  # a gap in a curve is no reason to lose the model
            log_epoch(f"{network}/", number, with_network_f1(network, metrics))

    start = time.monotonic()
    if worker:
        fit = worker.fit(network, settings, folder, on_epoch)
    else:
        from gtsense.training.fitting import fit_component  # TensorFlow takes seconds to import

        start = time.monotonic()
        fit = fit_component(dataset, network, settings, folder, partial(tell, on_epoch))
    seconds = round(time.monotonic() - start, 1)
    with suppress(*STORE_FAULTS):
        runs.log_metrics({f"{network}/best_epoch": fit.best_epoch, f"{network}/seconds": seconds})
