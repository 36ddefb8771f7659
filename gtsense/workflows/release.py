"""The end of `train` and `tune`: build the bundle, then score, register and promote the model."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, Self

from msgspec import Struct
from tqdm import tqdm

from gtsense.bundle import check_target, copy_bundle
from gtsense.classifier import Classifier
from gtsense.corpora.corpus import Corpus
from gtsense.errors import FileError, GtsenseError, UsageError, doing
from gtsense.formats.conll import Conll
from gtsense.relation import Prediction, Relation
from gtsense.scoring import Scores, score_labels
from gtsense.scoring.lookup import connective_lookup
from gtsense.scoring.parsed import ParseScores
from gtsense.storage import check_file, check_writable, outside_scratch, scratch_folder, whole_file
from gtsense.tracking import DEFAULT_NAME, registry, runs
from gtsense.tracking.pyfunc import log_model
from gtsense.tracking.results import log_member_scores, log_parse_scores, log_scores
from gtsense.tracking.store import one_message
from gtsense.training.assembly import FitComponent, build_bundle
from gtsense.training.dataset import Dataset
from gtsense.workflows.options import Options, Promote
from gtsense.workflows.parse_scores import deciding_f1, parse_scores
from gtsense.workflows.promotion import contend

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Release:
    """What to do with a trained model."""

    name: str = DEFAULT_NAME
    promote: Promote = "auto"
    output: Path | None = None  # a folder that gets a copy of the bundle
    test: bool = True  # whether to score the test and blind parts
    predictions: Path | None = None  # a file for the labels of test, or else of dev, as CoNLL output

    @classmethod
    def of(cls, options: Options) -> Self:
        output, predictions = (
            Path(name).expanduser() if name else None for name in (options.output, options.predictions)
        )
        data = [Path(it).expanduser().resolve() for it in options.sources]
        if predictions and predictions.exists() and any(map(predictions.resolve().is_relative_to, data)):
            raise UsageError("--predictions would overwrite a file of the corpus. Name another.")
        return cls(options.name, options.promote, output, not options.no_test, predictions)

    def check(self) -> None:
        """Refuse now what would otherwise fail after the training."""
        if self.output:
            if self.output.is_mount() or Path.cwd().is_relative_to(self.output.resolve()):
                raise UsageError(
                    f"--output {self.output} is in use, and can't be replaced. Name a folder inside it."
                )
            check_target(self.output)
            check_writable(self.output)
        if self.predictions:
            check_file(self.predictions, "--predictions")
        registry.check_registry(self.name)

    def identity(self, corpus: Corpus) -> tuple[object, ...]:
        """What a run's fingerprint takes from here: which parts it scored, and the model's name."""
        return self.name, corpus.digests if self.test else None


class Released(Struct, frozen=True):
    """A registered model. Scores and tables are by part of the corpus; scores are as in `score --json`."""

    run_id: str
    model: str
    promoted: bool
    decision: str
    scores: dict[str, dict[str, Any]]
    tables: dict[str, str]

    def text(self) -> str:
        tables = (f"Scores on {part}\n{table}\n" for part, table in self.tables.items())
        return "\n".join([*tables, self.decision, f"Run: {self.run_id}"])


def build_and_release(dataset: Dataset, fit: FitComponent, release: Release, run_id: str) -> Released:
    """Make a registered model of the active run."""
    corpus, labels, scores = dataset.corpus, {}, {}
    with scratch_folder() as scratch:
        bundle, copied = scratch / "bundle", None
        with doing("write the model among the temporary files (TMPDIR names their folder)"):
            build_bundle(dataset, bundle, fit)
        try:
            if release.output:
                copy_bundle(bundle, release.output)
                log.info("Wrote the bundle to %s.", copied := release.output)
            with one_message(), doing("store the model"):
                classifier = Classifier(bundle)
                labels["dev"], scores["dev"] = _score(classifier, corpus, "dev")
                parsed = {"dev": _parse(classifier, corpus, "dev")}
                model = registry.register(log_model(bundle), release.name, corpus.name)
        except Exception as error:  # a cloud's artifact store raises its own client's errors
            kept = copied or _rescue(bundle, run_id)
            kind = FileError if isinstance(error, OSError) else GtsenseError
            raise kind(f"{error}\nThe trained model is safe. Use it with --model {kept}") from error

        promoted, reason, _ = contend(
            model, release.promote, corpus, scores["dev"].all.f1, deciding_f1(parsed["dev"])
        )
        decision = f"Registered {model}. It is {'now' if promoted else 'not'} the champion: {reason}."
        runs.set_tags({"model": model, "promotion": decision})

        # Held-out parts are first looked at here, when nothing is left to decide.
        for part in ("test", "blind") if release.test else ():
            if part in corpus.parts and all(relation.senses for relation in corpus.parts[part]):
                labels[part], scores[part] = _score(classifier, corpus, part)
                parsed[part] = _parse(classifier, corpus, part)
    if release.predictions:
        part = "test" if "test" in labels else "dev"
        named = [it for member in corpus.members.values() or [corpus] for it in member.parts.get(part, ())]
        _write_conll(named, labels[part], release.predictions)
        log.info("Wrote the labels of %s to %s.", part, release.predictions)
    tables = {part: scored.table() for part, scored in scores.items()}
    figures = {part: scored.as_dict() for part, scored in scores.items()}
    for part, predictions in labels.items():
        for name, scored in _by_member(corpus, part, predictions).items():
            log_member_scores(name, part, scored)
            figures[part].setdefault("corpora", {})[name] = scored.as_dict()
            tables[f"{part} of {name}"] = scored.table()
    for part, found in parsed.items():
        if found:
            figures[part]["parse"] = found.as_dict()
            tables[f"{part}, parsed from its texts"] = found.table()
    return Released(run_id, model, promoted, decision, figures, tables)


def _rescue(bundle: Path, run_id: str) -> Path:
    """Into the working folder if that has room, or else out of the scratch folder on its own disk."""
    name = f"bundle-{run_id[:8]}"
    with suppress(GtsenseError):
        copy_bundle(bundle, Path(name))
        return Path(name).absolute()
    return bundle.rename(Path(mkdtemp(prefix="gtsense-", dir=outside_scratch(bundle)), name))


def _score(classifier: Classifier, corpus: Corpus, part: str) -> tuple[list[Prediction], Scores]:
    gold = corpus.parts[part]
    predictions = list(
        tqdm(classifier.predict(gold), f"Labelling {part}", len(gold), leave=False, disable=None)
    )
    scores = score_labels(gold, [prediction.sense for prediction in predictions], corpus.scheme)
    lookup = score_labels(gold, connective_lookup(corpus.parts["train"], gold), corpus.scheme)
    log_scores(corpus.name, part, scores, lookup)
    return predictions, scores


def _by_member(corpus: Corpus, part: str, predictions: list[Prediction]) -> dict[str, Scores]:
    """For each of several corpora."""
    senses = (prediction.sense for prediction in predictions)
    return {
        name: score_labels(gold, [*islice(senses, len(gold))], corpus.scheme)
        for name, member in corpus.members.items()
        if (gold := member.parts.get(part))
    }


def _parse(classifier: Classifier, corpus: Corpus, part: str) -> ParseScores | None:
    if scores := parse_scores(classifier, corpus, part):
        log_parse_scores(part, scores)
    return scores


def _write_conll(relations: list[Relation], predictions: list[Prediction], path: Path) -> None:
    encode = Conll(path.name, "utf-8").encode
    with whole_file(path) as draft, draft.open("wb") as file:
        for line, pair in enumerate(zip(relations, predictions, strict=True), 1):
            file.write(encode((line, None), *pair, False))
