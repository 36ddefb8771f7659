"""Time the paper network's training beside the same network padded to 80 words in plain Keras `fit`."""

import argparse
import time

import baselines
import numpy as np

from gtsense.corpora import load_corpus
from gtsense.settings import load_preset
from gtsense.training.backend import keras
from gtsense.training.dataset import featurize
from gtsense.training.fitting import Training


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="sample")
    parser.add_argument("--vectors", default="corpus")
    parser.add_argument(
        "--batches", type=int, default=16, help="of the baseline, whose batches all cost alike"
    )
    options = parser.parse_args()

    dataset = featurize(load_corpus(options.data), load_preset("paper").changed({"vectors": options.vectors}))
    # The non-explicit network has the longer arguments, and so the less to gain from not padding them.
    training = Training(dataset, "non_explicit", dataset.settings)
    ours = {}
    for epoch, name in enumerate(("first epoch, with its tracing", "second epoch"), 1):
        start = time.perf_counter()
        training.learn(epoch)
        ours[name] = len(training.train) / (time.perf_counter() - start)

    rows = np.random.default_rng(0).permutation(training.train)[: options.batches * baselines.BATCH]
    inputs, senses = baselines.padded(training.inputs(rows)), training.allowed[rows].argmax(axis=1)
    plain = baselines.plain_keras(training.network)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    plain.compile(keras.optimizers.SGD(training.settings.learning_rate), loss)
    ends: list[float] = []
    clock = keras.callbacks.LambdaCallback(
        on_train_batch_end=lambda batch, logs: ends.append(time.perf_counter())
    )
    plain.fit(inputs, senses, baselines.BATCH, verbose=0, callbacks=[clock])
    theirs = baselines.BATCH / np.median(np.diff(ends))  # leaves out its tracing

    print(f"plain Keras: {theirs:.0f} relations a second")
    for name, rate in ours.items():
        print(f"gtsense, {name}: {rate:.0f}, {rate / theirs:.2f} times as fast")


if __name__ == "__main__":
    main()
