"""Search for the best settings of each network, and register the winners as one model."""

import logging
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from msgspec import Struct
from skopt.space import Dimension

from gtsense.core.cache import cache_root
from gtsense.core.errors import GtsenseError, UsageError
from gtsense.core.settings import QUICK, Settings
from gtsense.core.spark_session import check_installed
from gtsense.core.storage import scratch_folder
from gtsense.model.components import kind_of
from gtsense.tracking import runs
from gtsense.tracking import trials as records
from gtsense.tracking.results import log_epoch, log_fits
from gtsense.training.dataset import Dataset
from gtsense.training.jobs import TrialJob, value_of
from gtsense.training.pool import Pool, local_pool
from gtsense.training.search import Trial, at_point, search_space, winner
from gtsense.training.spark import spark_pool
from gtsense.workflows.featurize import prepare
from gtsense.workflows.options import Options
from gtsense.workflows.release import Registration, check_destinations, release
from gtsense.workflows.sweep_record import SWEEP_RECORD, SearchPlan, SweepRecord, read_sweep
from gtsense.workflows.trained import TrainedModel
from gtsense.workflows.trials import OBJECTIVES, Trials, run_trials
from gtsense.workflows.verdict import verdict

log = logging.getLogger(__name__)


class Search(Struct, frozen=True):
    """One network's trials, in order: the first has the preset's values."""

    trials: list[Trial]
    best: Trial
    verdict: str = ""

    @property
    def default(self) -> Trial:
        return self.trials[0]

    def text(self, objective: str) -> str:
        default = f"{self.default.objective:.4f}" if self.default.trained else self.default.outcome
        return (
            f"trial {self.trials.index(self.best) + 1} of {len(self.trials)} wins with "
            f"{objective} {self.best.objective:.4f} (the preset's values: {default})"
        )


class SweepResult(Struct, frozen=True):
    released: Registration
    searches: dict[str, Search]  # by network, for those that were searched
    objective: str

    def text(self) -> str:
        lines = []
        for network, found in self.searches.items():
            lines.append(f"{network}: {found.text(self.objective)}")
            lines += [f"  {name}: {value}" for name, value in found.best.point.items()]
        verdicts = (f"{network}: {it.verdict}" for network, it in self.searches.items() if it.verdict)
        return "\n".join([*lines, "", self.released.text(*verdicts)])


def tune(flags: Mapping[str, Any], resume: str | None = None, *, reuse: bool = False) -> SweepResult:
    """Run a sweep, or go on with the one that `resume` names. A flag that is None was not given.

    With `reuse`, return the result of a finished sweep of the same inputs, or go on with an interrupted one.
    """
    given = {key: value for key, value in flags.items() if value is not None}
    earlier = read_sweep(resume) if resume else None
    if earlier:
        options, corpus, settings = earlier.inputs(given)
    else:
        options = Options.of({"objective": kind_of(Options.of(given).networks[0]).objective} | given)
        corpus, settings = options.experiment()
    plan = SearchPlan(options.trials, options.networks, options.objective, options.folds)
    documents = len({relation.doc for relation in corpus.parts["train"]})
    if plan.folds and 1 < documents < plan.folds:
        raise UsageError(f"--folds {plan.folds}: train has only {documents} documents. Use fewer folds.")
    if options.spark:
        check_installed()
    spaces = {network: search_space(settings, network) for network in plan.networks}
    check_destinations(options)

    data = prepare(corpus, settings, options, brief=bool(earlier), text=earlier.text if earlier else None)
    dataset, spaces = data.dataset, {name: spaces[name] for name in data.with_examples(plan.networks)}
    record = SweepRecord.of(plan, dataset, options.with_absolute_paths(settings))
    inputs = runs.fingerprint("tune", data.identity(), plan, options.identity(corpus))
    if reuse and not earlier:
        if result := runs.finished_result(inputs, SweepResult, options.outputs):
            return result
        resume = records.unfinished(inputs)
    if resume:
        run = records.find_sweep(resume)
        resume, earlier = run.info.run_id, earlier or read_sweep(resume)
        earlier.check_same(record, resume)
        records.close_launcher_run(resume)
        if run.info.status == "FINISHED" and plan.trials <= earlier.plan.trials:
            log.info("The sweep %s has finished. A higher --trials would extend it.", resume)
            return runs.read_record(run, runs.RESULT, SweepResult)
        if earlier.code != record.code:
            log.info("The sweep's earlier trials were run by other code of gtsense. They still count.")

    with ExitStack() as stack, scratch_folder() as scratch, ExitStack() as workers:
        if resume:
            stack.enter_context(_lock(resume))
        pool = workers.enter_context(
            spark_pool(dataset, options.spark, options.workers)
            if options.spark
            else local_pool(dataset, options.workers or 1)
        )
        run_id = stack.enter_context(runs.command_run("tune", data.run_name("tune"), run_id=resume))
        runs.log_record(record, SWEEP_RECORD)
        runs.set_tags({records.INPUTS_TAG: inputs})
        if not resume:
            stack.enter_context(_lock(run_id))
            data.log()
            # Not `objective`: the UI's menus would show it beside the trials' metric, under one name.
            runs.log_params({"networks": " ".join(plan.networks), "minimises": OBJECTIVES[plan.objective]})
            runs.log_params({"folds": plan.folds} if plan.folds else {})
        runs.log_metrics({"trials": plan.trials})  # no parameter, as a resumed sweep may raise it
        log.info("Sweep %s. If it is interrupted: gtsense tune --resume %s", run_id, run_id)

        searches = _search(dataset, plan, spaces, pool, run_id)
        model = _join_winners(dataset, searches, set(spaces if plan.folds else ()), pool, scratch / "bundle")
        workers.close()  # scoring needs their memory
        result = SweepResult(
            release(model, options, run_id), {it: searches[it] for it in spaces}, plan.measure
        )
        _describe(result, run_id)
        runs.log_result(result, inputs, options.outputs)
    return result


def _search(
    dataset: Dataset, plan: SearchPlan, spaces: dict[str, list[Dimension]], pool: Pool, run_id: str
) -> dict[str, Search]:
    """Run the trials. A network that is not searched gets one, with the preset's values."""
    networks, searches = [], {}
    for name in (name for name in dataset.components if name not in QUICK):
        space = spaces.get(name, [])
        total, folds = (plan.trials, plan.folds) if space else (1, None)
        past = records.recover_trials(run_id, name, partial(value_of, plan.objective))
        networks.append(Trials(name, dataset.settings, space, total, plan.objective, folds, past))

    def conclude(searched: Trials) -> None:
        network, trials = searched.network, searched.ended
        if (best := winner(trials)) is None:
            reasons = "\n".join(f"  {reason}" for reason in dict.fromkeys(trial.reason for trial in trials))
            raise GtsenseError(
                f"Every trial of the {network} network failed, so nothing is registered:\n{reasons}"
            )
        records.log_winner(best, trials)
        searches[network] = Search(trials, best, _verdict(searched, best))
        if searched.space:
            records.log_search(network, searched.space, trials, plan.measure, dataset.settings.seed)

    run_trials(networks, pool, conclude)
    return searches


def _verdict(searched: Trials, best: Trial) -> str:
    default, *others = searched.ended
    if best is default:
        return "No trial beat the preset's values."
    if not default.trained:
        return f"The preset's values {default.outcome}, so the winner has nothing to be tested against."
    counts = records.read_relation_counts(default), records.read_relation_counts(best)
    if not all(counts):
        return "An earlier gtsense began this sweep, and kept no results by relation to test its winner by."
    return verdict(searched.network, *counts, sum(it.trained for it in others), searched.folds)


def _join_winners(
    dataset: Dataset, searches: dict[str, Search], cross_validated: set[str], pool: Pool, bundle: Path
) -> TrainedModel:
    """Make a model of the winners' weights. Shortcuts and cross-validated winners are trained now."""
    tuned = dataset.settings
    for network, search in searches.items():
        tuned = at_point(tuned, network, search.best.point)
    # Not the portable copy: `train --preset` must find the vectors and the lexicon.
    runs.log_text(tuned.to_yaml(), "best.yaml")

    def fit(network: str, _: Settings, folder: Path) -> Settings:
        if network in searches and network not in cross_validated:
            records.download_weights(searches[network].best, folder)
            return tuned
        log.info("%s: training on all of train, with the winning settings.", network)
        with records.network_run(f"{network} refit" if network in searches else network, network, tuned):
            report = pool.run(TrialJob(network, tuned), folder, lambda _, *epoch: log_epoch("", *epoch))
            if not report.fits:
                raise GtsenseError(report.reason)
            log_fits(report.fits)
        return tuned

    return TrainedModel(dataset, fit, bundle)


def _describe(result: SweepResult, run_id: str) -> None:
    """Write the top of the sweep's page. The UI folds all but its first lines away, so the links come first."""
    links = (f"[{it} trials, best first]({records.trials_link(run_id, it)})" for it in result.searches)
    scores = ", ".join(f"{part} F1 {it['all']['f1']:.4f}" for part, it in result.released.scores.items())
    champion = f"It is {'now' if result.released.promoted else 'not'} the champion."
    paragraphs = [f"{' · '.join(links)} · **{scores}.** {champion}"]
    for network, found in result.searches.items():
        # Tags and not parameters, since an extended sweep may find other winners.
        runs.set_tags({f"{network}.{name}": value for name, value in found.best.point.items()})
        point = ", ".join(f"`{name}={value}`" for name, value in found.best.point.items())
        paragraphs.append(f"{network}: {found.text(result.objective)}, with {point}. {found.verdict}")
    runs.set_tags({runs.DESCRIPTION_TAG: "\n\n".join(paragraphs)[:5000]})


def _lock(run_id: str) -> Any:
    """Keep a second process on this machine from resuming a sweep that still runs."""
    try:
        return FileLock(cache_root() / "sweeps" / f"{run_id}.lock").acquire(blocking=False)
    except Timeout as error:
        raise GtsenseError(f"The sweep {run_id} is still running. Stop it before you resume it.") from error
