"""The end of `train` and `tune`: build the bundle, then score, register and promote the model."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, NamedTuple, Self

from msgspec import Struct
from tqdm import tqdm

from gtsense.core.errors import FileError, GtsenseError, UsageError, doing
from gtsense.core.relation import Prediction, Relation
from gtsense.core.storage import check_file, check_writable, outside_scratch, scratch_folder, whole_file
from gtsense.corpora.corpus import Corpus
from gtsense.io.formats.conll import ConllWriter
from gtsense.io.writing import Layout, Row
from gtsense.model.bundle import check_target, copy_bundle
from gtsense.model.model import Model
from gtsense.scoring import Scores, score_labels
from gtsense.scoring.lookup import connective_lookup
from gtsense.scoring.parsed import ParseScores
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

    def text(self, *remarks: str) -> str:
        tables = (f"Scores on {part}\n{table}\n" for part, table in self.tables.items())
        return "\n".join([*tables, *remarks, self.decision, f"Run: {self.run_id}"])


class Scored(NamedTuple):
    labels: list[Prediction]
    scores: Scores
    parsed: ParseScores | None


class Candidate:
    """A bundle, and how it does on the parts of its corpus."""

    def __init__(self, dataset: Dataset, fit: FitComponent, bundle: Path) -> None:
        with doing("write the model among the temporary files (TMPDIR names their folder)"):
            build_bundle(dataset, bundle, fit)
        self.corpus, self.bundle = dataset.corpus, bundle
        self.parts: dict[str, Scored] = {}

    def score(self, part: str) -> Scored:
        """Log its scores to the active run. They are computed once."""
        corpus, gold = self.corpus, self.corpus.parts[part]
        if part not in self.parts:
            classifier = Model(self.bundle)
            labels = [
                *tqdm(classifier.predict(gold), f"Labelling {part}", len(gold), leave=False, disable=None)
            ]
            scores = score_labels(gold, [it.sense for it in labels], corpus.scheme)
            self.parts[part] = Scored(labels, scores, parse_scores(classifier, corpus, part))
        scored = self.parts[part]
        lookup = score_labels(gold, connective_lookup(corpus.parts["train"], gold), corpus.scheme)
        log_scores(corpus.name, part, scored.scores, lookup)
        if scored.parsed:
            log_parse_scores(part, scored.parsed)
        return scored

    @property
    def merit(self) -> tuple[float, float]:
        """What promotion goes by."""
        return self.parts["dev"].scores.all.f1, deciding_f1(self.parts["dev"].parsed)


@contextmanager
def kept_safe(keep: Callable[[], Path]) -> Iterator[None]:
    """If the block fails, `keep` puts the model out of harm's way."""
    try:
        with one_message(), doing("store the model"):
            yield
    except Exception as error:  # a cloud's artifact store raises its own client's errors
        kind = FileError if isinstance(error, OSError) else GtsenseError
        raise kind(f"{error}\nThe trained model is safe. Use it with --model {keep()}") from error


def build_and_release(dataset: Dataset, fit: FitComponent, release: Release, run_id: str) -> Released:
    """Make a registered model of the active run."""
    with scratch_folder() as scratch:
        return release_candidate(Candidate(dataset, fit, scratch / "bundle"), release, run_id)


def release_candidate(candidate: Candidate, release: Release, run_id: str) -> Released:
    corpus, bundle, copied = candidate.corpus, candidate.bundle, None
    with kept_safe(lambda: copied or rescue(bundle, run_id)):
        if release.output:
            copy_bundle(bundle, release.output)
            log.info("Wrote the bundle to %s.", copied := release.output)
        candidate.score("dev")
        model = registry.register(log_model(bundle), release.name, corpus.name)

    verdict = contend(model, release.promote, corpus, *candidate.merit)
    decision = verdict.notice(model)
    runs.set_tags({"model": model, "promotion": decision})

    # Held-out parts are first looked at here, when nothing is left to decide.
    for part in ("test", "blind") if release.test else ():
        if part in corpus.parts and all(relation.senses for relation in corpus.parts[part]):
            candidate.score(part)
    parts = candidate.parts
    if release.predictions:
        part = "test" if "test" in parts else "dev"
        named = [it for member in corpus.sources for it in member.parts.get(part, ())]
        _write_conll(named, parts[part].labels, release.predictions)
        log.info("Wrote the labels of %s to %s.", part, release.predictions)
    tables = {part: it.scores.table() for part, it in parts.items()}
    figures = {part: it.scores.as_dict() for part, it in parts.items()}
    for part, (labels, _, _) in parts.items():
        for name, scored in _by_member(corpus, part, labels).items():
            log_member_scores(name, part, scored)
            figures[part].setdefault("corpora", {})[name] = scored.as_dict()
            tables[f"{part} of {name}"] = scored.table()
    for part, (_, _, found) in parts.items():
        if found:
            figures[part]["parse"] = found.as_dict()
            tables[f"{part}, parsed from its texts"] = found.table()
    return Released(run_id, model, verdict.promoted, decision, figures, tables)


def rescue(bundle: Path, run_id: str) -> Path:
    """Into the working folder if that has room, or else out of the scratch folder on its own disk."""
    name = f"bundle-{run_id[:8]}"
    with suppress(GtsenseError):
        copy_bundle(bundle, Path(name))
        return Path(name).absolute()
    return bundle.rename(Path(mkdtemp(prefix="gtsense-", dir=outside_scratch(bundle)), name))


def _by_member(corpus: Corpus, part: str, predictions: list[Prediction]) -> dict[str, Scores]:
    """For each of several corpora."""
    senses = (prediction.sense for prediction in predictions)
    return {
        name: score_labels(gold, [*islice(senses, len(gold))], corpus.scheme)
        for name, member in corpus.members.items()
        if (gold := member.parts.get(part))
    }


def _write_conll(relations: list[Relation], predictions: list[Prediction], path: Path) -> None:
    rows = [Row([it.sense], relation=relation) for relation, it in zip(relations, predictions, strict=True)]
    with whole_file(path) as draft:
        draft.write_bytes(ConllWriter(Layout(("predicted_sense",))).chunk(rows))
