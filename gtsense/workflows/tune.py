"""Search the settings of each network, then release the winners as one model."""

import logging
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from msgspec import Struct
from msgspec.structs import replace
from skopt.space import Dimension

from gtsense.core.cache import cache_root
from gtsense.core.errors import GtsenseError
from gtsense.core.settings import QUICK, Settings, Shortcuts, packaged_presets
from gtsense.core.spark_session import check_installed
from gtsense.core.storage import code_digest
from gtsense.corpora.corpus import Corpus
from gtsense.model.components import kind_of
from gtsense.tracking import runs
from gtsense.tracking import trials as records
from gtsense.tracking.results import describe, log_epoch, log_fits
from gtsense.training.dataset import Dataset
from gtsense.training.jobs import TrialJob, value_of
from gtsense.training.pool import Pool, local_pool
from gtsense.training.search import Trial, at_point, search_space, winner
from gtsense.training.spark import spark_pool
from gtsense.training.starting_model import StartingPoint
from gtsense.workflows.featurize import prepare
from gtsense.workflows.options import Options
from gtsense.workflows.plan import Plan, Start
from gtsense.workflows.release import Release, Released, build_and_release
from gtsense.workflows.trials import OBJECTIVES, Trials, run_trials
from gtsense.workflows.verdict import verdict

log = logging.getLogger(__name__)

START, BEST_PRESET = "sweep.json", "best.yaml"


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


class Swept(Struct, frozen=True):
    released: Released
    searches: dict[str, Search]  # by network, for those that were searched
    objective: str

    def text(self) -> str:
        lines = []
        for network, found in self.searches.items():
            lines.append(f"{network}: {found.text(self.objective)}")
            lines += [f"  {name}: {value}" for name, value in found.best.point.items()]
        verdicts = (
            f"{network}: {found.verdict}" for network, found in self.searches.items() if found.verdict
        )
        return "\n".join([*lines, "", self.released.text(*verdicts)])


def tune_as_told(flags: Mapping[str, Any], resume: str | None) -> Swept:
    """From the command's options, in which None means not given."""
    given, base = {key: value for key, value in flags.items() if value is not None}, None
    first = runs.read_record(records.find_sweep(resume), START, Start) if resume else None
    options = Options.of(first.remembered(given) if first else given)
    if not first and "objective" not in given:
        options = replace(options, objective=kind_of(options.networks[0]).objective)
    if first and "preset" not in given and options.preset in packaged_presets():
        base = first.settings  # an upgrade may have changed the preset
    corpus, settings = options.experiment(base)
    if (
        first
        and first.settings.shortcuts == Shortcuts()
        and not any("shortcuts." in it for it in options.set)
    ):
        settings = replace(settings, shortcuts=Shortcuts())  # the preset has gained them since
    plan = Plan(options.trials, options.networks, options.objective, options.folds)
    return tune(
        corpus,
        settings,
        plan,
        Release.of(options),
        resume=resume,
        options=options.anchored(settings),
        starting_point=options.starting_point,
        workers=options.workers,
        spark=options.spark,
    )


def tune(
    corpus: Corpus,
    settings: Settings,
    plan: Plan,
    release: Release,
    *,
    resume: str | None = None,
    reuse: bool = False,
    options: Mapping[str, Any] | None = None,
    starting_point: StartingPoint | None = None,
    workers: int | None = None,
    spark: str | None = None,
) -> Swept:
    """Run a sweep, or go on with the one named by `resume`. Its `options` are kept for `tune_as_told`.

    With `reuse`, a finished sweep of the same inputs stands in, and an interrupted one is resumed.
    """
    plan.check(corpus)
    if spark:
        check_installed()
    spaces = {network: search_space(settings, network) for network in plan.networks}
    text = runs.read_record(records.find_sweep(resume), START, Start).text if resume else None
    release.check()
    prepared = prepare(corpus, settings, brief=bool(resume), text=text, starting_point=starting_point)
    dataset, spaces = prepared.dataset, {name: spaces[name] for name in prepared.learnable(plan.networks)}
    portable = dataset.settings.portable()
    start = Start(
        plan,
        corpus.digest,
        dataset.key,
        portable,
        dict(options or {}),
        dataset.text,
        code_digest(),
        dataset.components,
    )
    inputs = runs.fingerprint("tune", prepared.identity(), plan, release.identity(corpus))
    if reuse and not resume:
        if swept := runs.finished_result(inputs, Swept):
            return swept
        resume = records.unfinished(inputs)
    if resume:
        run = records.find_sweep(resume)
        resume, first = run.info.run_id, runs.read_record(run, START, Start)
        first.check_same(start, resume)
        records.stand_aside(resume)
        if run.info.status == "FINISHED" and plan.trials <= first.plan.trials:
            log.info("The sweep %s has finished. A higher --trials would extend it.", resume)
            return runs.read_record(run, runs.RESULT, Swept)
        if first.code != start.code:
            log.warning("The sweep's earlier trials were run by other code of gtsense. They still count.")

    with ExitStack() as stack:
        if resume:
            stack.enter_context(_alone(resume))
        working = stack.enter_context(ExitStack())
        pool = working.enter_context(
            spark_pool(dataset, spark, workers) if spark else local_pool(dataset, workers or 1)
        )
        name = prepared.run_name("tune")
        run_id = stack.enter_context(runs.command_run("tune", name, create=True, run_id=resume))
        runs.log_record(start, START)
        runs.set_tags({records.INPUTS_TAG: inputs})
        if not resume:
            stack.enter_context(_alone(run_id))
            prepared.log()
            # Not `objective`: the UI's menus would show it beside the trials' metric, under one name.
            runs.log_params({"networks": " ".join(plan.networks), "minimises": OBJECTIVES[plan.objective]})
            runs.log_params({"folds": plan.folds} if plan.folds else {})
        runs.log_metrics({"trials": plan.trials})  # no parameter, as a resumed sweep may raise it
        log.info("Sweep %s. If it is interrupted: gtsense tune --resume %s", run_id, run_id)
        sweep = _Sweep(dataset, pool, working.close, plan)
        sweep.search(spaces, run_id)
        swept = Swept(build_and_release(dataset, sweep.fit, release, run_id), sweep.searches, sweep.objective)
        _lead_with_result(swept, run_id)
        runs.log_result(swept, inputs)
    return swept


def _lead_with_result(swept: Swept, run_id: str) -> None:
    """The winners' settings are tags and not parameters, since an extended sweep may find others."""
    scores = ", ".join(f"{part} F1 {it['all']['f1']:.4f}" for part, it in swept.released.scores.items())
    paragraphs = [f"**{scores}.** It is {'now' if swept.released.promoted else 'not'} the champion."]
    for network, found in swept.searches.items():
        runs.set_tags({f"{network}.{name}": value for name, value in found.best.point.items()})
        point = ", ".join(f"`{name}={value}`" for name, value in found.best.point.items())
        link = f"[{network} trials, best first]({records.trials_link(run_id, network)})"
        paragraphs.append(f"{link}: {found.text(swept.objective)}, with {point}. {found.verdict}")
    describe(*paragraphs)


class _Sweep:
    def __init__(self, dataset: Dataset, pool: Pool, close_pool: Callable[[], None], plan: Plan) -> None:
        self._dataset, self._pool, self._close_pool, self._plan = dataset, pool, close_pool, plan
        self._winners: dict[str, Trial] = {}
        self.searches: dict[str, Search] = {}
        self.objective = OBJECTIVES[plan.objective] + (
            f" over {plan.folds} folds" if plan.folds else " on dev"
        )

    def search(self, spaces: dict[str, list[Dimension]], run_id: str) -> None:
        """A network that is not searched gets one trial: its defaults. A quick one waits for its winner."""
        plan, networks = self._plan, []
        for name in (name for name in self._dataset.components if name not in QUICK):
            space = spaces.get(name, [])
            total, folds = (plan.trials, plan.folds) if space else (1, None)
            past = records.recover_trials(run_id, name, partial(value_of, plan.objective))
            networks.append(Trials(name, self._dataset.settings, space, total, plan.objective, folds, past))
        run_trials(networks, self._pool, self._conclude)
        self.searches = {name: self.searches[name] for name in spaces}

    def _conclude(self, searched: Trials) -> None:
        network, trials = searched.network, searched.ended
        if (best := winner(trials)) is None:
            reasons = "\n".join(f"  {reason}" for reason in dict.fromkeys(trial.reason for trial in trials))
            raise GtsenseError(
                f"Every trial of the {network} network failed, so nothing is registered:\n{reasons}"
            )
        self._winners[network] = best
        records.log_winner(best, trials)
        if searched.space:
            self.searches[network] = Search(trials, best, self._verdict(network, trials, best))
            records.log_search(network, searched.space, trials, self.objective, searched.settings.seed)

    def _verdict(self, network: str, trials: list[Trial], best: Trial) -> str:
        if best is trials[0]:
            return "No trial beat the preset's values."
        if not trials[0].trained:
            return f"The preset's values {trials[0].outcome}, so the winner has nothing to be tested against."
        answers = records.read_answers(trials[0]), records.read_answers(best)
        if not all(answers):
            return "An earlier gtsense began this sweep, and kept no answers to test its winner by."
        return verdict(network, *answers, sum(it.trained for it in trials[1:]), self._plan.folds)

    def fit(self, network: str, tuned: Settings, folder: Path) -> Settings:
        """Put the winner's weights in the folder."""
        if network in QUICK:
            self._fit_once(network, network, tuned, folder)
        else:
            tuned = at_point(tuned, network, self._winners[network].point)
            if self._plan.folds and network in self.searches:
                log.info("%s: training the winner on all of train.", network)
                self._fit_once(f"{network} refit", network, tuned, folder)
            else:
                records.download_weights(self._winners[network], folder)
        if network == self._dataset.components[-1]:
            self._close_pool()  # scoring needs its memory
            # Not the portable copy: `train --preset` must find the vectors and the lexicon.
            runs.log_text(tuned.to_yaml(), BEST_PRESET)
        return tuned

    def _fit_once(self, name: str, network: str, settings: Settings, folder: Path) -> None:
        with records.network_run(name, network, settings):
            report = self._pool.run(
                TrialJob(network, settings), folder, lambda _, *epoch: log_epoch("", *epoch)
            )
            if not report.fits:
                raise GtsenseError(report.reason)
            log_fits(report.fits)


def _alone(run_id: str) -> Any:
    """Keep a second process on this machine from resuming a sweep that still runs."""
    try:
        return FileLock(cache_root() / "sweeps" / f"{run_id}.lock").acquire(blocking=False)
    except Timeout as error:
        raise GtsenseError(f"The sweep {run_id} is still running. Stop it before you resume it.") from error
