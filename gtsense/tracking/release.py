"""The end of `train` and `tune`: bundle two networks, score, register and promote the model."""

import io
import logging
from contextlib import redirect_stderr
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mlflow
from mlflow import MlflowClient
from msgspec import Struct
from tqdm import tqdm

from gtsense.bundle import check_target, copy_bundle
from gtsense.classifier import Classifier
from gtsense.corpora.corpus import Corpus
from gtsense.errors import UsageError
from gtsense.formats.conll import Conll
from gtsense.relation import Prediction, Relation
from gtsense.scoring import score_labels
from gtsense.scoring.lookup import connective_lookup
from gtsense.scoring.scores import Scores
from gtsense.settings import Settings
from gtsense.storage import whole_file
from gtsense.tracking import DEFAULT_NAME
from gtsense.tracking.plots import confusion_plot
from gtsense.tracking.promotion import Promote, decide
from gtsense.tracking.pyfunc import log_model
from gtsense.tracking.registry import CHAMPION
from gtsense.tracking.runs import log_metrics
from gtsense.training.assembly import write_bundle
from gtsense.training.dataset import Dataset

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Release:
    """What to do with a trained model."""

    name: str = DEFAULT_NAME
    promote: Promote = "auto"
    output: Path | None = None  # a folder that gets a copy of the bundle
    test: bool = True  # whether to score the test and blind parts
    predictions: Path | None = None  # a file for the labels of test, or else of dev, as CoNLL output

    def check(self) -> None:
        """Refuse now what would otherwise fail after the training."""
        if not self.name.strip() or set(self.name) & set("/:@"):
            raise UsageError(f"--name {self.name!r}: a model's name may not be empty or hold /, : or @.")
        if self.output:
            check_target(self.output)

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


def release(
    dataset: Dataset, settings: Settings, networks: dict[str, Path], scratch: Path, how: Release, run_id: str
) -> Released:
    """Turn the networks into a registered model of the active run."""
    corpus, bundle = dataset.corpus, scratch / "bundle"
    write_bundle(dataset, settings, networks, bundle)
    classifier = Classifier(bundle)
    labels = {"dev": _predict(classifier, corpus, "dev")}
    scores = {"dev": _score(corpus, "dev", labels["dev"])}

    version = _register(log_model(bundle), how.name, corpus)
    model = f"models:/{how.name}/{version}"
    promoted, reason = decide(how.name, how.promote, corpus, scores["dev"].all.f1)
    if promoted:
        MlflowClient().set_registered_model_alias(how.name, CHAMPION, version)
    decision = f"Registered {model}. It is {'now' if promoted else 'not'} the champion: {reason}."
    mlflow.set_tags({"model": model, "promotion": decision})
    if how.output:
        copy_bundle(bundle, how.output)
        log.info("Wrote the bundle to %s.", how.output)

    # Held-out parts are first looked at here, when nothing is left to decide.
    for part in ("test", "blind") if how.test else ():
        if part in corpus.parts and all(relation.senses for relation in corpus.parts[part]):
            labels[part] = _predict(classifier, corpus, part)
            scores[part] = _score(corpus, part, labels[part])
    if how.predictions:
        part = "test" if "test" in labels else "dev"
        _write_conll(corpus.parts[part], labels[part], how.predictions)
        log.info("Wrote the labels of %s to %s.", part, how.predictions)
    return Released(
        run_id,
        model,
        promoted,
        decision,
        {part: own.as_dict() for part, own in scores.items()},
        {part: own.table() for part, own in scores.items()},
    )


def _register(model_uri: str, name: str, corpus: Corpus) -> str:
    with redirect_stderr(io.StringIO()):  # MLflow prints what the decision says again
        return mlflow.register_model(model_uri, name, tags={"data": corpus.name}).version


def _predict(classifier: Classifier, corpus: Corpus, part: str) -> list[Prediction]:
    gold = corpus.parts[part]
    return list(tqdm(classifier.predict(gold), f"Labelling {part}", len(gold), leave=False, disable=None))


def _write_conll(relations: list[Relation], predictions: list[Prediction], path: Path) -> None:
    encode = Conll(path.name, "utf-8").encode
    with whole_file(path) as draft, draft.open("wb") as file:
        for line, pair in enumerate(zip(relations, predictions, strict=True), 1):
            file.write(encode((line, None), *pair, False))


def _score(corpus: Corpus, part: str, predictions: list[Prediction]) -> Scores:
    gold = corpus.parts[part]
    scores = score_labels(gold, [prediction.sense for prediction in predictions], corpus.scheme)
    lookup = score_labels(gold, connective_lookup(corpus.parts["train"], gold), corpus.scheme)
    metrics = {f"{part}_f1_connective_lookup": lookup.all.f1}
    for name, subset in scores.subsets().items():
        if not subset.gold:
            continue  # the official scorer gives a perfect score to an empty subset
        metrics[f"{part}_f1" if name == "all" else f"{part}_f1_{name}"] = subset.f1
    for sense, counts in scores.all.senses.items():
        if counts.gold or counts.predicted:
            metrics[f"{part}_f1_by_sense/{sense}"] = counts.f1
    log_metrics(metrics)
    mlflow.log_dict(scores.as_dict(), f"scores/{part}.json")
    mlflow.log_text(scores.table() + "\n", f"scores/{part}.txt")
    mlflow.log_figure(confusion_plot(scores.all.confusion, f"{corpus.name}, {part}"), f"confusion/{part}.png")
    return scores
