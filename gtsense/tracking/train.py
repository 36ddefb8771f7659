"""A released path: `train` is in `workflows/`."""

from gtsense.corpora.corpus import Corpus
from gtsense.settings import Settings
from gtsense.workflows import train as workflow
from gtsense.workflows.release import Release, Released


def train(corpus: Corpus, settings: Settings, how: Release, *, reuse: bool = False) -> Released:
    return workflow.train(corpus, settings, how, reuse=reuse)
