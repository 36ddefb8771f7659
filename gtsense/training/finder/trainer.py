"""Train a finder: the network that tags connectives and argument edges, and the one that picks arguments."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from gtsense.core.errors import GtsenseError
from gtsense.core.settings import FinderSettings, Settings
from gtsense.model.features.surface import find
from gtsense.model.features.table_features import LISTED
from gtsense.model.features.usual_senses import usual_senses
from gtsense.model.finder.finder import CARD, Card, Finder, read_card
from gtsense.text.language_codes import ENGLISH
from gtsense.training.adam import FusedAdam
from gtsense.training.backend import tf
from gtsense.training.dataset import Dataset, Fold
from gtsense.training.finder.choice import learn_choice
from gtsense.training.finder.data import EncodedDocuments, EncodedPassage, split_passages
from gtsense.training.finder.evaluation import calibrate_and_score
from gtsense.training.finder.examples import (
    Crop,
    Example,
    batch_inputs,
    crops,
    gold_examples,
)
from gtsense.training.finder.network import FinderNetworks, stored_standard, tag_probabilities
from gtsense.training.learner import Learner, WarmUpAndDecay, signature_of
from gtsense.training.progress import Epoch
from gtsense.training.trainer import Trainer

MIN_COUNT, MOST_FEATURES = 2, 50_000
RARE = 1.0  # a word seen this often is dropped half of the time, so that unknown words are learnt too
WORDS_A_LINK = 15  # scales the losses to about 1


class FinderTrainer(Trainer):
    settings: FinderSettings

    def __init__(self, dataset: Dataset, name: str, settings: Settings, fold: Fold = None) -> None:
        self.name, self.seed, self.settings = name, settings.seed, settings.finder
        documents = dataset.documents["train"]
        self._tables = documents.connective_tables
        train, dev = split_passages(dataset.documents, fold)
        self._marks = marks = dataset.marks
        # A partial corpus can't tell a wrong link from one that it leaves unmarked.
        self._dev = [it for it in dev if it.document.relations[0].corpus not in marks.partial]
        if not (train and self._dev):
            raise GtsenseError(
                "The finder needs documents with words to learn from, and others to be judged by."
            )
        start = dataset.base.folder / name if dataset.base and dataset.base.has(name) else None
        self.may_stay_unchanged = bool(start)

        ends = Counter(it.arg2.text[-1:].isalnum() for one in train for it in one.document.relations)
        self.card = replace(
            read_card(start) if start else _blank_card(documents, settings),
            punctuation=ends[False] > ends[True],
        )
        old_rows = self._select_features(train)
        features = self.finder().features
        self._examples, self._dev_examples = (
            gold_examples(part, features, marks) for part in (train, self._dev)
        )

        mean, scale = stored_standard(start) if start and documents.states else _standard(train)
        self.networks = FinderNetworks(
            self.settings, len(self.card.features), mean, scale, marks.mixed.tolist()
        )
        self._compile()
        if start:
            self.networks.restore(start, old_rows)

    def _select_features(self, passages: Sequence[EncodedPassage]) -> np.ndarray:
        """Add the commonest word features to the card. Return each one's row in the card as it was, or 0."""
        word_features, old = self.finder().word_features, np.array(self.card.features, np.uint32)
        hashes, counts = np.unique(
            np.vstack([word_features.hashes(it.passage) for it in passages]), return_counts=True
        )
        kept = np.argsort(-counts, kind="stable")[: min(MOST_FEATURES, (counts >= MIN_COUNT).sum())]
        features = np.union1d(old, hashes[kept])
        places, seen = find(hashes, features)
        rows, known = find(old, features)
        self._dropout = np.maximum(RARE / (RARE + counts[places] * seen) * ~known, self.settings.word_dropout)
        self.card = replace(self.card, features=features.tolist())
        return rows * known

    def _compile(self) -> None:
        random, networks, settings = np.random.default_rng(0), self.networks, self.settings
        epochs = [self.batches(epoch + 1, random) for epoch in range(settings.epochs)]
        example = batch_inputs(epochs[0][0], random)
        signature = signature_of(example)
        self._dev_loss = tf.function(networks.cross_entropy, input_signature=[signature], autograph=False)
        self._dev_loss(example)  # builds the layers
        rate = WarmUpAndDecay(settings.learning_rate, sum(map(len, epochs)))
        optimizer = FusedAdam(rate, beta_2=0.98, weight_decay=settings.decay or None)
        self.learner = Learner(networks, [(optimizer, networks.trainable_weights)])
        self._step = self.learner.stepper(self._loss, [signature])
        self._tag = tf.function(networks.tag, reduce_retracing=True, autograph=False)
        self._link = tf.function(networks.link, reduce_retracing=True, autograph=False)

    def _loss(self, batch: dict[str, Any]) -> tuple[Any, Any]:
        total, edges = self.networks.cross_entropy(batch, training=True)
        return total * WORDS_A_LINK / tf.cast(tf.reduce_sum(batch["words"]), tf.float32), (total, edges)

    def finder(self) -> Finder:
        """A finder that runs the Keras networks with their current weights."""

        def tag(inputs: dict[str, np.ndarray]) -> tuple[Any, Any]:
            lengths = np.array([len(inputs["features"])], np.int32)
            logits, states = self._tag(lengths=lengths, **{name: it[None] for name, it in inputs.items()})
            return tag_probabilities(logits[0]), states[0]

        return Finder(self.card, tag, lambda inputs: [self._link(inputs.pop("states"), inputs)], self._tables)

    def batches(self, epoch: int, random: np.random.Generator) -> list[list[Crop]]:
        return self._by_length(self._examples, random)

    def _by_length(self, examples: Sequence[Example], random: np.random.Generator) -> list[list[Crop]]:
        size, found = self.settings.batch_size, list(crops(examples, random))
        found.sort(key=lambda it: (it.words.stop - it.words.start) * random.uniform(0.85, 1.15))
        return [found[at : at + size] for at in random.permutation(range(0, len(found), size))]

    def step(self, batch: Sequence[Crop], random: np.random.Generator) -> tuple[float, int]:
        inputs = batch_inputs(batch, random)
        features = inputs["features"]
        features[random.random(features.shape) < self._dropout[features]] = 0
        if self.settings.withhold and self.card.reads != "english":  # as in a language without a table
            features[random.random(len(features)) < self.settings.withhold, :, -LISTED:] = 0
        loss, edges = self._step(inputs)
        for crop, row, length in zip(batch, edges.numpy(), inputs["words"], strict=True):
            crop.example.edges[crop.words] = row[:length]
        return float(loss), int(inputs["words"].sum())

    def validate(self) -> tuple[dict[str, float], float]:
        scores, random = (
            calibrate_and_score(self.finder(), self._dev, self._marks)[1],
            np.random.default_rng(0),
        )
        batches = self._by_length(self._dev_examples, random)
        loss = sum(float(self._dev_loss(batch_inputs(it, random))[0]) for it in batches)
        words = sum(len(range(*it.passage.own)) for it in self._dev)
        metrics = {"dev_loss": loss / words, "dev_f1": fmean(scores.values())}
        return metrics | {f"dev_f1_{measure}": f1 for measure, f1 in scores.items()}, 1.0

    def rank(self, epoch: Epoch) -> tuple[float, int]:
        """The highest F1, which keeps rising after the dev loss has begun to rise. A later epoch wins a tie."""
        return -epoch.metrics["dev_f1"], -epoch.number

    def export(self, folder: Path, temperature: float) -> None:
        self.networks.export(folder)
        card = calibrate_and_score(self.finder(), self._dev, self._marks)[0]
        choice = learn_choice(Finder.load(folder, self._tables, card), self._examples)
        (folder / CARD).write_bytes(msgspec.json.encode(replace(card, choice=choice)))


def _blank_card(train: EncodedDocuments, settings: Settings) -> Card:
    if settings.multilingual and train.states:
        return Card([0], [], False, reads="tables")
    if settings.multilingual or any(document.language != ENGLISH for document in train.annotated):
        return Card([0], [], False, reads="tables and letters")
    return Card([0], sorted(usual_senses()), False)


def _standard(passages: Sequence[EncodedPassage]) -> tuple[np.ndarray | None, np.ndarray | None]:
    """The mean and scale that standardise the encoder's states, from a sample of the words."""
    if not (states := [it.states[::7] for it in passages if it.states is not None]):
        return None, None
    sample = np.concatenate(states, dtype=np.float32)
    return sample.mean(axis=0), 1 / np.sqrt(sample.var(axis=0) + 1e-4)
