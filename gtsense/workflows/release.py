"""The end of `train` and `tune`: score, register and promote the model, and write the files that were asked for."""

import logging
from pathlib import Path
from typing import Any

from msgspec import Struct

from gtsense.core.errors import UsageError
from gtsense.core.outputs import RELATIONS, Kind, check_replaceable, record_output
from gtsense.core.storage import check_file, check_folder, whole_file
from gtsense.io.formats.conll import ConllWriter
from gtsense.io.writing import Layout, Row
from gtsense.model.bundle import check_target, copy_bundle
from gtsense.tracking import registry, runs
from gtsense.tracking.pyfunc import log_model
from gtsense.workflows.before_after import NO_TEST_PART, compare_with_start
from gtsense.workflows.options import Options
from gtsense.workflows.promotion import promote_if_better
from gtsense.workflows.trained import TrainedModel, saving_on_failure

log = logging.getLogger(__name__)

BUNDLE = Kind("bundle", b"")


class Registration(Struct, frozen=True):
    """A registered model. Scores and tables are by part of the corpus; scores are as in `score --json`."""

    run_id: str
    model: str
    promoted: bool
    decision: str
    scores: dict[str, dict[str, Any]]
    tables: dict[str, str]
    before_and_after: str = ""  # where training started from a model

    def text(self, *remarks: str) -> str:
        tables = (f"Scores on {part}\n{table}\n" for part, table in self.tables.items())
        compared = [f"{self.before_and_after}\n"] if self.before_and_after else []
        return "\n".join([*tables, *compared, *remarks, self.decision, f"Run: {self.run_id}"])


def check_destinations(options: Options) -> None:
    """Refuse an --output, --predictions, --name or store that would otherwise fail after the training."""
    if output := options.path("output"):
        check_folder(output, check_target)
        check_replaceable(output, BUNDLE, options.force)
    if predictions := options.path("predictions"):
        data = [Path(it).expanduser().resolve() for it in options.sources]
        if predictions.exists() and any(map(predictions.resolve().is_relative_to, data)):
            raise UsageError("--predictions would overwrite a file of the corpus. Name another.")
        check_file(predictions, "--predictions")
        check_replaceable(predictions, RELATIONS, options.force)
    registry.check_registry(options.name)


def release(model: TrainedModel, options: Options, run_id: str) -> Registration:
    corpus = model.corpus
    with saving_on_failure([model], run_id):
        if output := options.path("output"):
            copy_bundle(model.bundle, output)
            model.copy = output
            record_output(output, BUNDLE)
            log.info("Wrote the bundle to %s.", output)
        model.score("dev")
        uri = registry.register(log_model(model.bundle), options.name, corpus.name)

    decision = promote_if_better(uri, options.promote, corpus, model.dev_f1s)
    runs.set_tags({"model": uri, "promotion": decision.notice(uri)})

    # Held-out parts are first looked at here, when nothing is left to decide.
    for part in () if options.no_test else ("test", "blind"):
        if part in corpus.parts and all(relation.senses for relation in corpus.parts[part]):
            model.score(part)
    if predictions := options.path("predictions"):
        _write_predictions(model, "test" if "test" in model.parts else "dev", predictions)

    figures, tables = {}, {}
    for part, (_, scores, by_corpus, parsed) in model.parts.items():
        figures[part], tables[part] = scores.as_dict(), scores.table()
        for name, own in by_corpus.items():
            figures[part].setdefault("corpora", {})[name] = own.as_dict()
            tables[f"{part} of {name}"] = own.table()
        if parsed:
            figures[part]["parse"], tables[f"{part}, parsed from its texts"] = (
                parsed.as_dict(),
                parsed.table(),
            )
    compared = ""
    if (start := options.starting_point).base and "test" in model.parts:
        comparison = compare_with_start(start.base, model, start.table)
        runs.log_metrics(comparison.metrics())
        figures["test"]["before_and_after"], compared = comparison.as_dict(), comparison.text()
    elif start.base and not options.no_test:
        compared = NO_TEST_PART
    return Registration(run_id, uri, decision.promoted, decision.notice(uri), figures, tables, compared)


def _write_predictions(model: TrainedModel, part: str, path: Path) -> None:
    relations = [it for member in model.corpus.sources for it in member.parts.get(part, ())]
    rows = [
        Row([it.sense], relation=gold) for gold, it in zip(relations, model.parts[part].labels, strict=True)
    ]
    with whole_file(path) as draft:
        draft.write_bytes(ConllWriter(Layout(("predicted_sense",))).chunk(rows))
    record_output(path, RELATIONS)
    log.info("Wrote the labels of %s to %s.", part, path)
