"""Turn a model's name, folder or URI into a model. MLflow is imported only if a store must be asked."""

import logging
import os
from pathlib import Path
from typing import Any, NamedTuple

from gtsense.core.errors import GtsenseError
from gtsense.corpora.corpus import SAMPLE
from gtsense.model.bundle import BUILTIN, MANIFEST, read_manifest
from gtsense.model.model import Model, builtin_for
from gtsense.text.connective_tables import language_for
from gtsense.text.language_codes import ENGLISH, MANY
from gtsense.tracking import BUNDLE_IN_MODEL, store_exists, store_named

log = logging.getLogger(__name__)

BUILTIN_MODELS = ("builtin:fast", "builtin:accurate", "builtin:multilingual")
DEFAULT_MODEL = "builtin:accurate"
MULTILINGUAL_MODEL = "builtin:multilingual"
MODEL_VARIABLE = "GTSENSE_MODEL"
FROM_VARIABLE, CHAMPION = f"from {MODEL_VARIABLE}", "the store's champion"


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
        connective_table: str | os.PathLike[str] | None = None,
        **options: Any,
    ) -> Model:
        """The other options are those of `ModelOptions`."""
        table = None if connective_table is None else Path(connective_table).expanduser().absolute()
        is_default = self.reason not in ("", FROM_VARIABLE)
        model = Model(
            self.folder, threads, name=self.name, connective_table=table, is_default=is_default, **options
        )
        if model.manifest.data == SAMPLE:
            log.warning(
                "Warning: %s was trained on the sample corpus, and is only a demonstration. "
                "For real labels use --model %s.",
                *(self.name, DEFAULT_MODEL),
            )
        return model


def load(
    model: str | os.PathLike[str] | None = None,
    senses: str | None = None,
    level: int | None = None,
    *,
    language: str | None = None,
    connective_table: str | os.PathLike[str] | None = None,
) -> Model:
    """Load a bundle folder, an MLflow URI, `builtin:fast`, `builtin:accurate` or `builtin:multilingual`.

    Without a name: $GTSENSE_MODEL, else the tracking store's champion, else the built-in model for the language.
    The other arguments are the flags of `gtsense predict` with those names.
    """
    language = language_for(language, connective_table)
    return choose(model, language=language).load(
        None, connective_table, senses=senses, level=level, language=language
    )


def choose(
    model: str | os.PathLike[str] | None = None,
    parsing: bool = False,
    language: str | None = None,
    conll: bool = False,
) -> Choice:
    """The model that the user named, or else the best default for the job. `conll` says that its input is CoNLL."""
    if model is not None:
        return Choice(*_find(os.fspath(model)))
    if named := os.environ.get(MODEL_VARIABLE):
        try:
            return Choice(*_find(named), FROM_VARIABLE)
        except GtsenseError as error:
            raise GtsenseError(f"{MODEL_VARIABLE}: {error}") from error
    if champion := _champion():
        manifest = read_manifest(champion.folder)
        if manifest.data == SAMPLE and not conll:
            reason = "is a demonstration, trained on the sample corpus"
        elif language is not None and not manifest.reads(language):
            reason = f"has not learnt the language {language or 'und'}"
        elif parsing and not manifest.has_finder:
            reason = "has no finder"
            language = manifest.language if language is None and manifest.language != MANY else language
        else:
            return champion
        log.info(
            "The champion %s %s, so it is passed over. To use it all the same, name it.",
            champion.name,
            reason,
        )
    reason = (
        "the default" if language in (None, ENGLISH) else f"the default for the language {language or 'und'}"
    )
    return Choice(builtin_for(language), f"builtin:{builtin_for(language).name}", reason)


def _champion() -> Choice | None:
    if not store_exists():
        if store_named():
            log.warning(
                "Warning: this install has no MLflow, so the tracking store is not asked for its champion."
            )
        return None
    from gtsense.tracking.registry import champion_uri

    try:
        uri = champion_uri()
    except GtsenseError as error:
        raise GtsenseError(f"{error}\nOr name a model: --model {DEFAULT_MODEL}.") from error
    return Choice(*_find(uri), CHAMPION) if uri else None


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
