"""Train an encoder's adapters, together with a finder and with linear heads for the senses.

Batches of running text alternate with batches of cut-out pairs, so that the same adapters serve `parse` and
`predict`. Only the adapters are kept. The model's own components are then fitted on the graph that prediction runs.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import msgspec
import numpy as np
from safetensors.numpy import save_file

from gtsense.core.processes import threaded_map
from gtsense.core.relation import Relation
from gtsense.core.settings import FINDER, NETWORKS, AdapterSettings, FinderSettings, Settings
from gtsense.model.bundle import ADAPTER_WEIGHTS
from gtsense.model.features.encoders.transformer import Transformer
from gtsense.model.features.graphs import pad
from gtsense.model.features.transformer.roberta import Roberta
from gtsense.model.features.transformer.tokenizer import Slotted
from gtsense.model.features.transformer.windows import Window, word_subwords
from gtsense.training.adam import FusedAdam
from gtsense.training.backend import keras, tf
from gtsense.training.calibration import sense_targets
from gtsense.training.dataset import Dataset, Fold
from gtsense.training.finder.examples import Crop, batch_inputs, crops, gold_examples, relations_in
from gtsense.training.finder.network import FinderNetworks
from gtsense.training.learner import Learner, WarmUpAndDecay, sense_loss, signature_of
from gtsense.training.progress import checkpoint_path
from gtsense.training.roberta import AdaptedLayers
from gtsense.training.trainer import Trainer
from gtsense.training.unrelated import UNRELATED

LONGEST = 512  # subwords that the encoder takes
SUBWORDS_A_RELATION = 16  # scales the losses to about 1
SPANS_WEIGHT = 0.5  # of the finder's loss, beside that of the senses
DEV_BATCHES = 12  # of each task
SMALL_FINDER = FinderSettings(embedding=1, depth=2, dropout=0.1, encoder_dropout=0.1)

Inputs = dict[str, Any]
Tasks = dict[str, list[Any]]
"""The finder's examples, and each sense network's pairs, by that component's name."""


class Batch(NamedTuple):
    task: str
    examples: list[Any]


class SenseHead(keras.layers.Layer):
    """Linear, with one kernel that the corpora share and a difference for each mark."""

    def __init__(self, width: int, outputs: int, marks: int) -> None:
        super().__init__()
        self._shape, self._scale = (-1, 1 + marks, outputs), 8 * width**-0.5
        self.dropout = keras.layers.Dropout(0.1)
        self.dense = keras.layers.Dense((1 + marks) * outputs, kernel_initializer="zeros")
        self.built = True

    def call(self, states: Any, marks: Any, training: bool = False) -> Any:
        logits = tf.reshape(self.dense(self.dropout(states, training=training) * self._scale), self._shape)
        return logits[:, 0] + tf.reduce_sum(logits[:, 1:] * marks[..., None], 1) / 2


class AdapterTrainer(Trainer):
    settings: AdapterSettings

    def __init__(self, dataset: Dataset, name: str, settings: Settings, fold: Fold = None) -> None:
        assert dataset.pretrained
        self.name, self.seed, self.settings = name, settings.seed, settings.adapters
        self.checkpoint = checkpoint_path(dataset.key)
        self._scheme, self._marks, self._reading = (
            dataset.corpus.scheme,
            dataset.marks,
            settings.encoding,
        )
        config, weights = dataset.pretrained.read()
        readers = [Roberta(config, weights, settings.network(it)) for it in NETWORKS]
        frozen = min(self.settings.frozen_layers, *(layer for it in readers for layer in it.settings.layers))
        self._encoder = AdaptedLayers(max(readers, key=lambda it: it.depth), frozen, self.settings.rank)
        lower = msgspec.structs.replace(settings.explicit, layers=(frozen,), word_head=False)
        self._lower = Transformer(lower, dataset.resources(), pretrained=dataset.pretrained)
        self._train, dev = (self._tasks(dataset, part) for part in ("train", "dev"))

        random = np.random.default_rng(self.seed)
        self._dev = self._batched(dev, random, DEV_BATCHES)
        self._compile({it.task: self.inputs(it, random) for it in self._batched(self._train, random, 1)})

    def _tasks(self, dataset: Dataset, part: str) -> Tasks:
        tokenizer, tasks = self._lower.tokenizer, Tasks()
        for name in NETWORKS:
            split = dataset.splits[name]
            relations = (
                split.relations[: split.train_size]
                if part == "train"
                else split.relations[split.train_size :]
            )
            texts = dataset.words(it for it in relations if it.type != UNRELATED)
            tasks[name] = [(it.relation, it.slotted(tokenizer)) for it in texts]
        if dataset.documents:
            examples = gold_examples(
                dataset.documents[part].passages(),
                lambda it: np.zeros((len(it.forms), 1), np.int32),
                self._marks,
            )
            tasks[FINDER] = [it._replace(subwords=word_subwords(it.passage, tokenizer)) for it in examples]
        return tasks

    def _compile(self, examples: dict[str, Inputs]) -> None:
        """`examples` has a batch of each task."""
        senses, marks, heads = len(self._scheme.senses), len(self._marks), keras.layers.Layer()
        self._standard = {task: self._mean_and_scale(task, it) for task, it in examples.items()}
        heads.senses = self._heads = {
            name: SenseHead(len(self._standard[name][0]), senses, marks) for name in NETWORKS
        }
        if FINDER in examples:
            mean, scale = self._standard[FINDER]
            heads.spans = self._finder = FinderNetworks(SMALL_FINDER, 1, mean, scale, [0.0] * marks)
            heads.links = self._link_head = SenseHead(4 * len(mean), 2 * senses, marks)

        signatures = {task: [signature_of(it)] for task, it in examples.items()}
        self._scores = {
            task: tf.function(partial(self._sums, task), input_signature=it, autograph=False)
            for task, it in signatures.items()
        }
        for task, example in examples.items():
            self._scores[task](example)  # builds the layers
        random = np.random.default_rng(0)
        steps = sum(len(self.batches(epoch + 1, random)) for epoch in range(self.settings.epochs))
        groups = (self.settings.learning_rate, self._encoder), (self.settings.head_rate, heads)
        optimizers = [
            (FusedAdam(WarmUpAndDecay(rate, steps), beta_2=0.98), layer.trainable_weights)
            for rate, layer in groups
        ]
        self.learner = Learner(heads, optimizers)
        self._steps = {
            task: self.learner.stepper(partial(self._loss, task), it) for task, it in signatures.items()
        }

    def _mean_and_scale(self, task: str, inputs: Inputs) -> tuple[np.ndarray, np.ndarray]:
        """A variance from one batch is rough, so a part of the channels' median is added to it."""
        states = self.encode(task, inputs).numpy()[inputs["places"] > 0]
        variance = states.var(axis=0)
        return states.mean(axis=0), (variance + np.median(variance) / 4 + 1e-4) ** -0.5

    def batches(self, epoch: int, random: np.random.Generator) -> list[Batch]:
        """The next share of the running text and of each network's pairs. Without running text, all the pairs."""
        tasks, settings = dict(self._train), self.settings
        shares = settings.text_share, settings.explicit_share, settings.non_explicit_share
        for name, share in zip((FINDER, *NETWORKS), shares, strict=True) if FINDER in tasks else ():
            order = np.random.default_rng(self.seed).permutation(len(tasks[name]))
            count = int(np.ceil(len(order) * share))
            tasks[name] = [
                tasks[name][at] for at in order.take(range((epoch - 1) * count, epoch * count), mode="wrap")
            ]
        return self._batched(tasks, random)

    def _batched(self, tasks: Tasks, random: np.random.Generator, most: int | None = None) -> list[Batch]:
        """Batches of like length, in a random order: at `most` so many of each task."""
        batches = []
        for task, examples in tasks.items():
            if task == FINDER:
                examples = [*crops(examples, random)]
                lengths = [2 + sum(map(len, it.example.subwords[it.words])) for it in examples]
            else:
                lengths = [len(subwords) for _, (subwords, _) in examples]
            groups = [*_by_length(np.array(lengths), self.settings.batch_subwords, random)]
            batches += [
                Batch(task, [examples[row] for row in groups[at]])
                for at in random.permutation(len(groups))[:most]
            ]
        return [batches[at] for at in random.permutation(len(batches))]

    def inputs(self, batch: Batch, random: np.random.Generator) -> Inputs:
        return (
            self._text_inputs(batch.examples, random)
            if batch.task == FINDER
            else self._pair_inputs(batch.examples)
        )

    def _pair_inputs(self, pairs: Sequence[tuple[Relation, Slotted]]) -> Inputs:
        relations = [relation for relation, _ in pairs]
        return self._lower_states([(subwords, [slot]) for _, (subwords, slot) in pairs]) | {
            "senses": sense_targets(relations, self._scheme),
            "corpora": np.stack([*map(self._marks.of, relations)]),
        }

    def _text_inputs(self, group: Sequence[Crop], random: np.random.Generator) -> Inputs:
        tokenizer, windows, inputs = self._lower.tokenizer, [], batch_inputs(group, random)
        for row, (example, words) in enumerate(group):
            inputs["known"][row, 0] &= words.start == 0  # the encoder has not seen what comes before
            subwords = [tokenizer.start, *(it for word in example.subwords[words] for it in word)][
                : LONGEST - 1
            ]
            sizes = np.array([*map(len, example.subwords[words])])
            places = np.minimum(np.cumsum(sizes) - sizes + (sizes > 0), len(subwords))
            windows.append(([*subwords, tokenizer.end], places.tolist()))
        return (
            inputs
            | self._lower_states(windows)
            | {"senses": sense_targets(relations_in(group), self._scheme)}
        )

    def _lower_states(self, windows: Sequence[Window]) -> Inputs:
        """The frozen layers run in a graph like prediction's, which is several times as fast as Keras."""
        lengths = np.array([len(subwords) for subwords, _ in windows], np.int32)
        with threaded_map() as parallel_map:
            rows = self._lower.encode_words([(it, [*range(len(it))]) for it, _ in windows], parallel_map)
        states = np.zeros((len(windows), lengths.max(), rows.shape[1]), np.float32)
        states[np.arange(lengths.max()) < lengths[:, None]] = rows
        return {"states": states, "subwords": lengths, "places": pad([places for _, places in windows])[0]}

    def encode(self, task: str, inputs: Inputs) -> Any:
        given = (tf.convert_to_tensor(inputs[name]) for name in ("states", "subwords", "places"))
        return self._encoder.read(self._reading(task), *given)

    def _sums(self, task: str, inputs: Inputs, training: bool = False) -> tuple[Any, Any]:
        """A batch's summed loss, and how many of its senses are right."""
        encoded, (mean, scale) = self.encode(task, inputs), self._standard[task]
        states, marks, loss = tf.reshape((encoded - mean) * scale, (-1, len(mean))), inputs["corpora"], 0.0
        if task == FINDER:
            links = inputs["links"]
            marks = tf.gather(marks, links[:, 0] // tf.shape(encoded)[1])
            explicit, others = tf.split(
                self._link_head(_pooled(states, links), marks, training=training), 2, 1
            )
            # A connective's state says the same in running text as in a pair, so the two share a head.
            explicit += self._heads["explicit"](tf.gather(states, links[:, 0]), marks, training=training)
            logits = tf.where(links[:, 1:2] > 0, explicit, others)
            loss = SPANS_WEIGHT * self._finder.cross_entropy(inputs | {"encoded": encoded}, training)[0]
        else:
            logits = self._heads[task](states, marks, training=training)
        right = tf.gather(tf.reduce_any(inputs["senses"], 1), tf.argmax(logits, 1), batch_dims=1)
        return loss + tf.reduce_sum(sense_loss(logits, inputs["senses"])), tf.math.count_nonzero(right)

    def _loss(self, task: str, inputs: Inputs) -> tuple[Any, Any]:
        total = self._sums(task, inputs, training=True)[0]
        return total * SUBWORDS_A_RELATION / self.settings.batch_subwords, total

    def step(self, batch: Batch, random: np.random.Generator) -> tuple[float, int]:
        inputs = self.inputs(batch, random)
        return float(self._steps[batch.task](inputs)), len(inputs["senses"])

    def validate(self) -> tuple[dict[str, float], float]:
        """On a fixed sample of dev: the loss a relation, and the accuracy of the senses in each task."""
        random, sums = np.random.default_rng(0), {task: np.zeros(3) for task in self._train}
        for batch in self._dev:
            inputs = self.inputs(batch, random)
            sums[batch.task] += (*map(float, self._scores[batch.task](inputs)), len(inputs["senses"]))
        losses = [float(loss / max(count, 1)) for loss, _, count in sums.values()]
        scores = {f"dev_f1_{task}": float(right / max(count, 1)) for task, (_, right, count) in sums.items()}
        return {"dev_loss": fmean(losses), "dev_f1": fmean(scores.values())} | scores, 1.0

    def export(self, folder: Path, temperature: float) -> None:
        save_file(self._encoder.adapters(), folder / ADAPTER_WEIGHTS)


def _by_length(lengths: np.ndarray, room: int, random: np.random.Generator) -> Iterator[list[int]]:
    """Groups of rows that fill about `room` places once they are padded."""
    group: list[int] = []
    for row in np.argsort(lengths * random.uniform(0.95, 1.05, len(lengths))):
        group.append(row)
        if (len(group) + 0.5) * lengths[row] >= room:
            yield group
            group = []
    if group:
        yield group


def _pooled(states: Any, links: Any) -> Any:
    """Each link's anchor, the word before it, and the mean of each argument's run."""
    words, anchors = tf.range(tf.shape(states)[0]), links[:, :1]
    runs = (
        (anchors, anchors),
        (anchors - 1, anchors - 1),
        (links[:, 2:3], links[:, 3:4]),
        (links[:, 4:5], links[:, 5:6]),
    )
    inside = [tf.cast((first <= words) & (words <= last), tf.float32) for first, last in runs]
    return tf.concat([it / tf.maximum(tf.reduce_sum(it, 1, keepdims=True), 1) @ states for it in inside], 1)
