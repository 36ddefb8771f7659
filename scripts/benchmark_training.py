"""Time the paper network's training beside the same network padded to 80 words in plain Keras `fit`.

With --workers N, time a sweep of the preset `fast` with N workers beside the same command with one.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time

import numpy as np

from gtsense.core.settings import load_preset
from gtsense.corpora import load_corpus


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="sample")
    parser.add_argument("--vectors", default="corpus")
    parser.add_argument(
        "--batches", type=int, default=16, help="of the baseline, whose batches all cost alike"
    )
    parser.add_argument("--workers", type=int)
    parser.add_argument("--trials", default="12", help="as in `tune`: for each network")
    parser.add_argument("--network", default="both")
    options = parser.parse_args()
    (time_sweeps if options.workers else time_training)(options)


def time_sweeps(options: argparse.Namespace) -> None:
    from mlflow import MlflowClient

    with tempfile.TemporaryDirectory() as folder:
        store, times = f"sqlite:///{folder}/mlflow.db", []

        def gtsense(*arguments: str) -> str:
            data = os.path.abspath(options.data) if os.path.exists(options.data) else options.data
            command = [sys.executable, "-m", "gtsense", *arguments, "--data", data, "--preset", "fast"]
            env = os.environ | {"MLFLOW_TRACKING_URI": store}
            done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
            return done.stdout if done.returncode == 0 else sys.exit(done.stderr)

        gtsense("featurize")  # so that both find the features and the store
        for workers in (1, options.workers):
            flags = ("--trials", options.trials, "--network", options.network, "--name", f"with-{workers}")
            start = time.perf_counter()
            sweep = gtsense("tune", *flags, "--workers", str(workers)).split()[-1]
            whole = time.perf_counter() - start
            runs = MlflowClient(store).search_runs(["0"], f"tags.mlflow.parentRunId = '{sweep}'")
            span = (max(it.info.end_time for it in runs) - min(it.info.start_time for it in runs)) / 1000
            early = sum(it.data.tags.get("outcome") == "ended early" for it in runs)
            times.append((span, whole))
            print(
                f"--workers {workers}: {len(runs)} trials ({early} ended early) in {span:.1f} s, with the "
                f"workers' start; the whole command in {whole:.1f} s"
            )
    print("ratio: {:.2f} for the trials, {:.2f} for the whole command".format(*np.divide(times[1], times[0])))


def time_training(options: argparse.Namespace) -> None:
    import baselines

    from gtsense.training.backend import keras
    from gtsense.training.featurize import featurize
    from gtsense.training.fitting import build_trainer
    from gtsense.training.senses import SenseTrainer

    dataset = featurize(load_corpus(options.data), load_preset("paper").changed({"vectors": options.vectors}))
    # The non-explicit network has the longer arguments, and so the less to gain from not padding them.
    training = build_trainer(dataset, "non_explicit", dataset.settings)
    assert isinstance(training, SenseTrainer)
    ours = {}
    for epoch, name in enumerate(("first epoch, with its tracing", "second epoch"), 1):
        start = time.perf_counter()
        training.train_epoch(epoch)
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
