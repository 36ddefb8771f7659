"""Turn a model's name, folder or URI into a classifier. MLflow is imported only if a store must be asked."""

import logging
import os
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gtsense.bundle import BUILTIN, MANIFEST, read_manifest
from gtsense.classifier import Classifier
from gtsense.corpora.corpus import SAMPLE
from gtsense.errors import GtsenseError
from gtsense.settings import FINDER
from gtsense.tracking import BUNDLE_IN_MODEL, store_exists

log = logging.getLogger(__name__)

BUILTIN_MODELS = ("builtin:fast", "builtin:accurate")
DEFAULT_MODEL = "builtin:accurate"
MODEL_VARIABLE = "GTSENSE_MODEL"
CHAMPION = "the store's champion"


class Choice(NamedTuple):
    """A model's bundle, its name with any alias resolved, and why it was taken if it wasn't asked for."""

    folder: Path
    name: str
    reason: str = ""

    def __str__(self) -> str:
        return f"{self.name} ({self.reason})" if self.reason else self.name

    def load(
        self,
        threads: int | None = None,
        encoder: Path | None = None,
        senses: str | None = None,
        level: int | None = None,
    ) -> Classifier:
        classifier = Classifier(self.folder, threads, encoder=encoder, senses=senses, level=level)
        if classifier.manifest.data == SAMPLE:
            log.warning(
                "Warning: %s was trained on the sample corpus, and is only a demonstration. "
                "For real labels use --model %s.",
                self.name,
                DEFAULT_MODEL,
            )
        return classifier


def load(
    model: str | os.PathLike[str] | None = None, senses: str | None = None, level: int | None = None
) -> Classifier:
    """Load a bundle folder, an MLflow URI, `builtin:fast` or `builtin:accurate`.

    Without a name: $GTSENSE_MODEL, else the tracking store's champion, else `builtin:accurate`.
    `senses` and `level` pick the scheme and depth of its predictions, as `--senses` and `--level` do.
    """
    choice = choose(model)
    classifier = choice.load(senses=senses, level=level)
    if choice.reason == CHAMPION and FINDER not in classifier.manifest.components:
        classifier.stand_in = partial(_stand_in, choice, senses, level)
    return classifier


def _stand_in(champion: Choice, senses: str | None, level: int | None) -> Classifier:
    return _for_parsing(champion).load(senses=senses, level=level)


def _for_parsing(champion: Choice) -> Choice:
    if FINDER in read_manifest(champion.folder).components:
        return champion
    log.info(
        "The champion %s has no finder, so %s parses. To have its senses with a built-in finder, name it.",
        champion.name,
        DEFAULT_MODEL,
    )
    return Choice(*_find(DEFAULT_MODEL), "the default")


def choose(model: str | os.PathLike[str] | None = None, parsing: bool = False) -> Choice:
    if model is not None:
        return Choice(*_find(os.fspath(model)))
    if named := os.environ.get(MODEL_VARIABLE):
        try:
            return Choice(*_find(named), f"from {MODEL_VARIABLE}")
        except GtsenseError as error:
            raise GtsenseError(f"{MODEL_VARIABLE}: {error}") from error
    if store_exists():
        from gtsense.tracking.registry import champion_uri

        try:
            champion = champion_uri()
        except GtsenseError as error:
            raise GtsenseError(f"{error}\nOr name a model: --model {DEFAULT_MODEL}.") from error
        if champion:
            choice = Choice(*_find(champion), CHAMPION)
            return _for_parsing(choice) if parsing else choice
    return Choice(*_find(DEFAULT_MODEL), "the default")


def _find(name: str) -> tuple[Path, str]:
    if name in BUILTIN_MODELS:
        return BUILTIN / name.removeprefix("builtin:"), name
    if name.startswith(("models:/", "runs:/")):
        from gtsense.tracking.registry import download_bundle

        return download_bundle(name)
    folder = Path(name).expanduser()
    if not name or not folder.is_dir():
        raise GtsenseError(
            f"Unknown model {name!r}. Give {', '.join(BUILTIN_MODELS)}, a bundle's folder, "
            "or an MLflow URI such as models:/gtsense@champion."
        )
    downloaded = folder / BUNDLE_IN_MODEL
    return (downloaded if (downloaded / MANIFEST).is_file() else folder).absolute(), name
