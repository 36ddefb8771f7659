"""Train each network once, as one run; or once for each of several seeds, as nested runs."""

import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path

from gtsense.core.settings import NETWORKS, Settings
from gtsense.core.storage import scratch_folder
from gtsense.corpora.corpus import Corpus
from gtsense.tracking import runs
from gtsense.tracking.results import log_epoch, log_settings, name_f1
from gtsense.tracking.store import STORE_FAULTS
from gtsense.training.dataset import Dataset, featurize
from gtsense.training.progress import checkpoint_path
from gtsense.training.starting_model import StartingPoint
from gtsense.training.worker import Worker, tell
from gtsense.workflows.featurize import prepare
from gtsense.workflows.release import (
    Candidate,
    Release,
    Released,
    build_and_release,
    kept_safe,
    release_candidate,
    rescue,
)
from gtsense.workflows.seeds import with_spread

log = logging.getLogger(__name__)


def train(
    corpus: Corpus,
    settings: Settings,
    release: Release,
    *,
    reuse: bool = False,
    starting_point: StartingPoint | None = None,
    seeds: int = 1,
) -> Released:
    """Featurize, fit, score and register. With `reuse`, a finished run of the same inputs stands in."""
    settings.changed({"seed": settings.seed + seeds - 1})  # the last must be allowed too
    release.check()
    prepared = prepare(corpus, settings, starting_point=starting_point)
    dataset, settings = prepared.dataset, prepared.dataset.settings
    inputs = runs.fingerprint("train", prepared.identity(), release.identity(corpus), seeds)
    if reuse and (released := runs.finished_result(inputs, Released)):
        return released

    # A seed also draws the made-up relations and the word vectors.
    others = (settings.changed({"seed": settings.seed + more}) for more in range(1, seeds))
    with _unsaid(featurize.__module__):
        datasets = [dataset, *(featurize(corpus, it, starting_point=starting_point) for it in others)]
    with runs.command_run("train", prepared.run_name("train"), create=True) as run_id:
        prepared.log()
        log_settings(settings, dataset.components)
        if seeds == 1:
            _log_preset(dataset)
            released = build_and_release(dataset, partial(_fit, dataset, None), release, run_id)
        else:
            released = _best_of(datasets, release, run_id)
        runs.log_result(released, inputs)
    # Only now: a kill while the other network trains, or a failing store, must not cost a finished one.
    for dataset in datasets:
        for network in NETWORKS:
            checkpoint_path(dataset, network, dataset.settings).unlink(missing_ok=True)
    return released


@contextmanager
def _unsaid(module: str) -> Iterator[None]:
    """Without a module's notices, which the first seed has had."""
    logger = logging.getLogger(module)
    logger.disabled = True
    try:
        yield
    finally:
        logger.disabled = False


def _best_of(datasets: Sequence[Dataset], release: Release, run_id: str) -> Released:
    """Release the seed that is best on dev. Only then are the others scored on the held-out parts."""
    candidates: dict[int, Candidate] = {}
    run_ids: dict[int, str] = {}

    def best() -> int:
        return max(candidates, key=lambda seed: candidates[seed].merit if candidates[seed].parts else ())

    def keep() -> Path:
        return rescue(candidates[best()].bundle, run_id)

    runs.log_params({"seeds": len(datasets)})
    with scratch_folder() as scratch:
        with Worker(datasets[0]) as worker:
            for number, dataset in enumerate(datasets, 1):
                seed, fit = dataset.settings.seed, partial(_fit, dataset, worker)
                log.info("Seed %d, %d of %d.", seed, number, len(datasets))
                worker.use(dataset)
                with ExitStack() as stack:
                    with kept_safe(keep) if candidates else nullcontext():
                        run_ids[seed] = stack.enter_context(runs.nested_run(f"seed {seed}"))
                        runs.log_params({"seed": seed})
                        candidates[seed] = Candidate(dataset, fit, scratch / str(seed))
                    with kept_safe(keep):
                        candidates[seed].score("dev")
        winner = best()
        with kept_safe(keep):
            runs.set_tags({"best_seed": winner})
            _log_preset(datasets[[*candidates].index(winner)])
        released = release_candidate(candidates[winner], release, run_id)
        for seed, candidate in candidates.items():
            with runs.reopened(run_ids[seed]):
                runs.set_tags({"winner": "true"} if seed == winner else {})
                for part in [*released.scores][1:]:
                    candidate.score(part)
    return with_spread(released, {seed: it.parts for seed, it in candidates.items()}, winner)


def _log_preset(dataset: Dataset) -> None:
    runs.log_text(dataset.settings.portable().to_yaml(), "settings.yaml")


def _fit(dataset: Dataset, worker: Worker | None, network: str, settings: Settings, folder: Path) -> None:
    def on_epoch(number: int, metrics: Mapping[str, float]) -> None:
        with suppress(*STORE_FAULTS):  # a gap in a curve is no reason to lose the model
            log_epoch(f"{network}/", number, name_f1(network, metrics))

    start = time.monotonic()
    if worker:
        fit = worker.fit(network, settings, folder, on_epoch, keep_checkpoint=True)
    else:
        from gtsense.training.fitting import fit_component  # TensorFlow takes seconds to import

        start = time.monotonic()
        fit = fit_component(dataset, network, settings, folder, partial(tell, on_epoch), keep_checkpoint=True)
    seconds = round(time.monotonic() - start, 1)
    with suppress(*STORE_FAULTS):
        runs.log_metrics({f"{network}/best_epoch": fit.best_epoch, f"{network}/seconds": seconds})
