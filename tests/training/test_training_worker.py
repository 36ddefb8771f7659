"""Fits in a child process."""

import pytest

from gtsense.corpora import load_corpus
from gtsense.training.featurize import featurize
from gtsense.training.worker import FitFailed, Worker
from tests.children import children_named
from tests.stores import quick_settings


@pytest.fixture(scope="module")
def worker():
    with Worker(featurize(load_corpus("sample"), quick_settings())) as worker:
        yield worker
    assert not children_named("gtsense-training")


def fit(worker, on_epoch=lambda *_: True, **changes):
    return worker.fit("explicit", quick_settings(**changes), None, on_epoch)


def test_epochs_are_reported_as_they_end_and_can_end_the_fit(worker):
    seen = []

    def on_epoch(number, metrics):
        seen.append((number, sorted(metrics)))
        return number == 2

    assert fit(worker, on_epoch, epochs=5, patience=5).epochs == 2
    assert seen == [(number, ["dev_f1", "dev_loss", "train_loss"]) for number in (1, 2)]


def test_a_fit_that_diverges_keeps_the_child_and_one_that_grows_ends_it(worker, monkeypatch):
    fit(worker)
    [child] = children_named("gtsense-training")
    with pytest.raises(FitFailed, match="diverged") as failure:
        fit(worker, lambda *_: False, optimizer="sgd", learning_rate=1e38, dense1=8)
    assert failure.value.diverged and child.is_running()
    monkeypatch.setattr("gtsense.training.worker.GROWTH_LIMIT", -(2**40))
    assert fit(worker).epochs == 1 and not child.is_running()


@pytest.mark.slow
def test_a_killed_training_process_fails_one_fit_only(worker):
    def kill(*_):
        [child] = children_named("gtsense-training")
        child.kill()

    with pytest.raises(FitFailed, match="process died with status -9"):
        fit(worker, kill)
    assert fit(worker).epochs == 1


@pytest.mark.slow
def test_a_callback_that_raises_leaves_no_fit_half_done(worker):
    with pytest.raises(ZeroDivisionError):
        fit(worker, lambda *_: 1 / 0)
    assert not children_named("gtsense-training")
