"""Train a finder, and keep the epoch that finds most on dev."""

import gc
import time
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from statistics import fmean

import msgspec
import numpy as np
from msgspec.structs import replace
from tqdm import tqdm

from gtsense.core.errors import GtsenseError
from gtsense.core.settings import FINDER, Settings
from gtsense.model.features.surface import find
from gtsense.model.features.table_features import LISTED
from gtsense.model.features.usual_senses import usual_senses
from gtsense.model.finder.finder import CARD, Card, Finder, read_card
from gtsense.text.language_codes import ENGLISH
from gtsense.text.scripts import scripts_of
from gtsense.training.backend import keras
from gtsense.training.finder.choice import learn_choice
from gtsense.training.finder.data import EncodedDocuments, Teacher
from gtsense.training.finder.evaluation import judge
from gtsense.training.finder.examples import Crop, Lesson, batch, crops, lesson, taught_lesson
from gtsense.training.finder.learner import Learner
from gtsense.training.finder.network import Networks, stored_standard
from gtsense.training.learner import assign, values_of
from gtsense.training.progress import Diverged, Epoch, Fit, report_epoch

MIN_COUNT, MOST_FEATURES = 2, 50_000
RARE = 1.0  # a word seen this often is hidden half of the time, so that unknown words are learnt too


class Training:
    """A finder with its data, ready to learn."""

    def __init__(
        self,
        train: EncodedDocuments,
        dev: EncodedDocuments,
        settings: Settings,
        fold: tuple[int, int] | None = None,
        teacher: Teacher | None = None,
        start: Path | None = None,
    ) -> None:
        """`start` is the folder of a finder to go on from."""
        keras.utils.clear_session()
        gc.collect()
        keras.utils.set_random_seed(settings.seed)
        self.settings, self._seed = settings.finder, settings.seed
        self.connective_tables = train.connective_tables
        learnt, held = list(train.passages()), list(dev.passages())
        if fold:
            out = {document.doc for document in train.annotated[fold[0] :: fold[1]]}
            learnt, held = ([it for it in learnt if (it[0].doc in out) == side] for side in (False, True))
        if not (learnt and held):
            raise GtsenseError(
                "The finder needs documents with words to learn from, and others to be judged by."
            )

        unlabelled = list(teacher.texts.passages()) if teacher else []
        first = read_card(start) if start else _blank_card(train, settings)
        lexicon = Finder(first, list, list, self.connective_tables).lexicon
        hashes, counts = np.unique(
            np.vstack([lexicon.hashes(it[1]) for it in learnt + unlabelled]), return_counts=True
        )
        kept = np.argsort(-counts, kind="stable")[: min(MOST_FEATURES, (counts >= MIN_COUNT).sum())]
        inherited = np.array(first.features, np.uint32)
        features = np.union1d(inherited, hashes[kept])
        places, seen = find(hashes, features)
        rows, known = find(inherited, features)
        self._hidden = np.maximum(RARE / (RARE + counts[places] * seen) * ~known, self.settings.word_dropout)
        ends = Counter(it.arg2.text[-1:].isalnum() for document, *_ in learnt for it in document.relations)
        scripts = scripts_of(form for _, passage, _ in learnt for form in passage.forms)
        self.card = replace(
            first,
            features=features.tolist(),
            scripts=[] if settings.multilingual else list(dict.fromkeys(first.scripts + scripts)),
            punctuation=ends[False] > ends[True],
        )

        reader = Finder(self.card, list, list, self.connective_tables)
        self.lessons, held_lessons = (
            [
                lesson(document, passage, reader.features(passage), states)
                for document, passage, states in part
            ]
            for part in (learnt, held)
        )
        self._taught = []
        if teacher:
            better = Finder.load(teacher.finder, teacher.texts.connective_tables)
            for _, passage, states in unlabelled:
                tagged = better.tag(passage, None if states is None else states.astype(np.float32))
                self._taught.append(taught_lesson(better, tagged, reader.features(passage)))
        by_document = groupby(zip(held, held_lessons, strict=True), lambda it: it[0][0])
        self._dev = [(document, [one for _, one in group]) for document, group in by_document]
        standard = stored_standard(start) if start and train.states else _standard(self.lessons)
        self.networks = Networks(self.settings, len(self.card.features), *standard)
        random = np.random.default_rng(0)
        epochs = [self._groups(self._lessons_of(epoch + 1), random) for epoch in range(self.settings.epochs)]
        self.learner = Learner(
            self.networks, self.settings, batch(epochs[0][0], random), sum(map(len, epochs))
        )
        if start:
            self.networks.restore(start, rows * known)

    def _lessons_of(self, epoch: int) -> list[Lesson]:
        """Half of what was taught at a time, and at the end the corpus alone."""
        return self.lessons + self._taught[epoch % 2 :: 2] * (epoch < self.settings.epochs)

    def _groups(self, lessons: Sequence[Lesson], random: np.random.Generator) -> list[list[Crop]]:
        size, found = self.settings.batch_size, list(crops(lessons, random))
        found.sort(key=lambda it: (it.words.stop - it.words.start) * random.uniform(0.85, 1.15))
        return [found[at : at + size] for at in random.permutation(range(0, len(found), size))]

    def learn(self, epoch: int) -> float:
        """One pass over train; returns its cross-entropy a word."""
        random, total = np.random.default_rng([self._seed, epoch]), 0.0
        groups = self._groups(lessons := self._lessons_of(epoch), random)
        for group in tqdm(groups, f"finder epoch {epoch}", unit="batch", leave=False, delay=1, disable=None):
            inputs = batch(group, random)
            features = inputs["features"]
            features[random.random(features.shape) < self._hidden[features]] = 0
            if self.settings.withhold and self.card.reads != "english":  # as in a language without a table
                features[random.random(len(features)) < self.settings.withhold, :, -LISTED:] = 0
            loss, edges = self.learner.step(inputs)
            for crop, row, length in zip(group, edges.numpy(), inputs["words"], strict=True):
                crop.lesson.edges[crop.words] = row[:length]
            if not np.isfinite(total := total + float(loss)):
                raise Diverged(
                    f"The finder diverged at learning rate {self.settings.learning_rate:g}. "
                    "Lower it with --set finder.learning_rate=…"
                )
        return total / _words(lessons)

    def validate(self) -> tuple[dict[str, float], Card]:
        scores, finder = judge(self.learner.finder(self.card, self.connective_tables), self._dev)
        lessons, random = [one for _, group in self._dev for one in group], np.random.default_rng(0)
        loss = sum(float(self.learner.losses(batch(it, random))[0]) for it in self._groups(lessons, random))
        metrics = {"dev_loss": loss / _words(lessons), "dev_f1": fmean(scores.values())}
        return metrics | {f"dev_f1_{measure}": f1 for measure, f1 in scores.items()}, finder.card


def _blank_card(train: EncodedDocuments, settings: Settings) -> Card:
    if settings.multilingual:
        return Card([0], [], [], False, reads="tables" if train.states else "tables and letters")
    if any(document.language != ENGLISH for document in train.annotated):
        return Card([0], [], [], False, reads="tables and letters")
    return Card([0], sorted(usual_senses()), [], False)


def _words(lessons: Sequence[Lesson]) -> int:
    return sum(len(range(*one.passage.own)) for one in lessons)


def _standard(lessons: Sequence[Lesson]) -> tuple[np.ndarray | None, np.ndarray | None]:
    if not (states := [one.encoded[::7] for one in lessons if one.encoded is not None]):
        return None, None
    sample = np.concatenate(states, dtype=np.float32)
    return sample.mean(axis=0), 1 / np.sqrt(sample.var(axis=0) + 1e-4)


def fit_finder(
    train: EncodedDocuments,
    dev: EncodedDocuments,
    settings: Settings,
    folder: Path | None,
    on_epoch: Callable[[Epoch], bool | None] | None = None,
    fold: tuple[int, int] | None = None,
    teacher: Teacher | None = None,
    start: Path | None = None,
) -> Fit:
    """As `fit_component`, but the best epoch goes by F1, which keeps rising after the loss has turned."""
    training = Training(train, dev, settings, fold, teacher, start)
    epochs, weights = settings.finder.epochs, training.learner.weights
    best = None
    if start:  # it stays as it was, unless an epoch does better
        metrics, best_card = training.validate()
        best, best_weights = Epoch(0, metrics, 1.0), values_of(weights)
    for number in range(1, epochs + 1):
        began, train_loss = time.monotonic(), training.learn(number)
        metrics, card = training.validate()
        epoch = Epoch(number, {"train_loss": train_loss, **metrics}, 1.0)
        if best is None or metrics["dev_f1"] >= best.metrics["dev_f1"]:
            best, best_card, best_weights = epoch, card, values_of(weights)
        report_epoch(FINDER, epoch, epochs, time.monotonic() - began)
        if (on_epoch and on_epoch(epoch)) or number - best.number >= settings.finder.patience:
            break
    assert best is not None
    if folder is not None:
        folder.mkdir(parents=True, exist_ok=True)
        assign(weights, best_weights)
        training.networks.export(folder)
        choice = learn_choice(Finder.load(folder, training.connective_tables, best_card), training.lessons)
        (folder / CARD).write_bytes(msgspec.json.encode(replace(best_card, choice=choice)))
    return Fit(best.metrics["dev_loss"], best.metrics["dev_f1"], number, best.number)
