"""Turn a model's name, folder or URI into a classifier. MLflow is imported only if a store must be asked."""

import logging
import os
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from gtsense.core.errors import GtsenseError
from gtsense.corpora.corpus import SAMPLE
from gtsense.model.bundle import BUILTIN, MANIFEST, read_manifest
from gtsense.model.classifier import Classifier
from gtsense.text.connective_tables import language_for
from gtsense.text.language_codes import ENGLISH, MANY
from gtsense.tracking import BUNDLE_IN_MODEL, store_exists, store_named

log = logging.getLogger(__name__)

BUILTIN_MODELS = ("builtin:fast", "builtin:accurate", "builtin:multilingual")
DEFAULT_MODEL = "builtin:accurate"
MULTILINGUAL_MODEL = "builtin:multilingual"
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
        language: str | None = None,
        connective_table: str | os.PathLike[str] | None = None,
    ) -> Classifier:
        table = None if connective_table is None else Path(connective_table).expanduser().absolute()
        senses, level = read_manifest(self.folder).chosen.unless(senses, level)
        classifier = Classifier(
            self.folder,
            threads,
            encoder=encoder,
            senses=senses,
            level=level,
            language=language,
            connective_table=table,
        )
        if classifier.manifest.data == SAMPLE:
            log.warning(
                "Warning: %s was trained on the sample corpus, and is only a demonstration. "
                "For real labels use --model %s.",
                self.name,
                DEFAULT_MODEL,
            )
        return classifier


def load(
    model: str | os.PathLike[str] | None = None,
    senses: str | None = None,
    level: int | None = None,
    *,
    language: str | None = None,
    connective_table: str | os.PathLike[str] | None = None,
) -> Classifier:
    """Load a bundle folder, an MLflow URI, `builtin:fast`, `builtin:accurate` or `builtin:multilingual`.

    Without a name: $GTSENSE_MODEL, else the tracking store's champion, else the built-in model for the language.
    The other arguments are the flags of `gtsense predict` with those names.
    """
    language = language_for(language, connective_table)
    choice = choose(model, language=language)
    load_one = partial(
        Choice.load, senses=senses, level=level, language=language, connective_table=connective_table
    )
    classifier = load_one(choice)

    @cache
    def stand_in(asked: str | None) -> Classifier:
        parser = _for_parsing(choice, language if asked is None else asked)
        return classifier if parser == choice else load_one(parser)

    if choice.reason not in ("", f"from {MODEL_VARIABLE}"):
        classifier.stand_in = stand_in
    return classifier


def _default(language: str | None) -> Choice:
    if language in (None, ENGLISH):
        return Choice(*_find(DEFAULT_MODEL), "the default")
    return Choice(*_find(MULTILINGUAL_MODEL), f"the default for the language {language or 'und'}")


def _for_parsing(choice: Choice, language: str | None) -> Choice:
    """A model that the user didn't name is passed over if it can't parse the language."""
    manifest = read_manifest(choice.folder)
    own = None if manifest.language == MANY else manifest.language
    default = _default(own if language is None else language)
    if not manifest.has_finder:
        log.info(
            "The champion %s has no finder, so %s parses. To have its senses with a built-in finder, name it.",
            choice.name,
            default.name,
        )
    elif language is not None and not manifest.reads(language):
        log.info(
            "%s has not learnt the language %s, so %s parses.", choice.name, language or "und", default.name
        )
    else:
        return choice
    return default


def choose(
    model: str | os.PathLike[str] | None = None, parsing: bool = False, language: str | None = None
) -> Choice:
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
            return _for_parsing(choice, language) if parsing else choice
    elif store_named():
        log.warning(
            "Warning: this install has no MLflow, so the tracking store is not asked for its champion."
        )
    return _default(language)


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
