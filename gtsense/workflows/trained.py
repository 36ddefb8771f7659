"""A model that has just been trained: its bundle, its scores, and how it is saved if the store fails."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from tqdm import tqdm

from gtsense.core.errors import FileError, GtsenseError, doing
from gtsense.core.relation import Prediction
from gtsense.core.storage import outside_scratch
from gtsense.corpora.corpus import Corpus
from gtsense.corpora.texts import annotated, with_texts
from gtsense.model.bundle import copy_bundle
from gtsense.model.model import Model
from gtsense.scoring import Scores, score_labels
from gtsense.scoring.lookup import connective_lookup
from gtsense.scoring.parsed import score_documents
from gtsense.scoring.scores import ParseScores
from gtsense.tracking.results import log_scores
from gtsense.tracking.store import store_errors
from gtsense.training.assembly import FitComponent, build_bundle
from gtsense.training.dataset import Dataset


class PartScores(NamedTuple):
    """How a model does on one part of a corpus."""

    labels: list[Prediction]
    scores: Scores
    by_corpus: dict[str, Scores]  # where several corpora were joined
    parsed: ParseScores | None  # where the model has a finder and the part has texts

    @property
    def f1s(self) -> tuple[float, float]:
        """What models are ranked by: the F1 of their senses, and on a tie that of their parsing."""
        return self.scores.all.f1, self.parsed.measures["relations_partial"].f1 if self.parsed else -1.0


def score_part(bundle: Path, corpus: Corpus, part: str) -> PartScores:
    model, gold, parsed = Model(bundle, senses=corpus.scheme.name), corpus.parts[part], None
    labels = [*tqdm(model.predict(gold), f"Labelling {part}", len(gold), leave=False, disable=None)]
    senses = (it.sense for it in labels)
    by_corpus = {
        name: score_labels(own, [*islice(senses, len(own))], corpus.scheme)
        for name, member in corpus.members.items()
        if (own := member.parts.get(part))
    }
    if model.manifest.has_finder and with_texts(corpus, part):
        documents = annotated(corpus, part)
        each = tqdm(documents, f"Parsing {part}", leave=False, disable=None)
        found = (model.parse(it.text, markdown=it.markdown, language=it.language) for it in each)
        parsed = score_documents(documents, found, corpus.scheme)
    return PartScores(
        labels, score_labels(gold, [it.sense for it in labels], corpus.scheme), by_corpus, parsed
    )


class TrainedModel:
    """Making one fits its components, and writes its bundle among the temporary files."""

    def __init__(self, dataset: Dataset, fit: FitComponent, bundle: Path) -> None:
        with doing("write the model among the temporary files (TMPDIR names their folder)"):
            build_bundle(dataset, bundle, fit)
        self.corpus, self.bundle = dataset.corpus, bundle
        self.copy: Path | None = None  # of the bundle, in a lasting place
        self.parts: dict[str, PartScores] = {}

    def score(self, part: str) -> None:
        """Log a part's scores to the active run. They are computed once."""
        corpus, gold = self.corpus, self.corpus.parts[part]
        if part not in self.parts:
            self.parts[part] = score_part(self.bundle, corpus, part)
        _, scores, by_corpus, parsed = self.parts[part]
        lookup = score_labels(gold, connective_lookup(corpus.parts["train"], gold), corpus.scheme)
        log_scores(corpus.name, part, scores, lookup, by_corpus, parsed)

    @property
    def dev_f1s(self) -> tuple[float, float]:
        return self.parts["dev"].f1s if self.parts else (-1.0, -1.0)

    def save(self, name: str) -> Path:
        """Copy the bundle to the working folder or, if that has no room, move it out of its scratch folder."""
        with suppress(GtsenseError):
            copy_bundle(self.bundle, Path(name))
            return Path(name).absolute()
        return self.bundle.rename(Path(mkdtemp(prefix="gtsense-", dir=outside_scratch(self.bundle)), name))


@contextmanager
def saving_on_failure(models: Collection[TrainedModel], run_id: str) -> Iterator[None]:
    """If the block fails, save the best of the models that exist by then, and say where in the error."""
    try:
        with store_errors(), doing("store the model"):
            yield
    except Exception as error:  # a cloud's artifact store raises its own client's errors
        if not models:
            raise
        best = max(models, key=lambda model: model.dev_f1s)
        place = best.copy or best.save(f"bundle-{run_id[:8]}")
        kind = FileError if isinstance(error, OSError) else GtsenseError
        raise kind(f"{error}\nThe trained model is safe. Use it with --model {place}") from error
