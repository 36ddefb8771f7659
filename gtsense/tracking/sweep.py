"""A released path: `tune` is in `workflows/`."""

from typing import Any

from gtsense.corpora.corpus import Corpus
from gtsense.settings import Settings
from gtsense.workflows import tune as workflow
from gtsense.workflows.tune import Plan, Release, Search, Swept  # noqa: F401


def tune(
    corpus: Corpus, settings: Settings, plan: Plan, how: Release, *,
    resume: str | None = None, reuse: bool = False, options: Any = None,
) -> Swept:  # fmt: skip
    return workflow.tune(corpus, settings, plan, how, resume=resume, reuse=reuse, options=options)
