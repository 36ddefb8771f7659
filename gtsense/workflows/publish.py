"""Make a model that is already trained ready to serve: in the registry, or as a folder."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from gtsense.core.errors import UsageError, doing
from gtsense.core.outputs import Kind, check_replaceable, record_output
from gtsense.core.storage import check_folder, scratch_folder, whole_folder, without_folder
from gtsense.model.bundle import MANIFEST, ChosenView, Manifest, bundle_digest, hold_encoder, write_manifest
from gtsense.model.features.resources import CONNECTIVES
from gtsense.text.connective_tables import ConnectiveTables, language_for
from gtsense.tracking import registry, runs
from gtsense.tracking.pyfunc import check_model_target, log_model, save_model
from gtsense.workflows.loading import MULTILINGUAL_MODEL, Choice, choose
from gtsense.workflows.options import Promote
from gtsense.workflows.promotion import promote_unscored

log = logging.getLogger(__name__)

EXPORT = Kind("exported model", b"")


@dataclass(frozen=True)
class ServedModel:
    """The options of `register` and `export`: a model, and how it is to answer."""

    model: str
    senses: str | None = None
    level: int | None = None
    language: str | None = None
    connective_table: str | None = None
    with_encoder: bool = False

    @cached_property
    def source(self) -> Choice:
        return choose(self.model)

    @contextmanager
    def bundle(self) -> Iterator[tuple[Path, Manifest]]:
        """A copy that holds the view, the language and the table, so that every way to load it agrees."""
        language = language_for(self.language, self.connective_table)
        # Loading refuses a damaged file, which would get a new checksum, and a view or a table that won't do.
        model = self.source.load(
            senses=self.senses, level=self.level, language=language, connective_table=self.connective_table
        )
        manifest = model.manifest
        if language and not manifest.reads(language):
            raise UsageError(
                f"{self.model} reads only the language {manifest.language}. For {language}, take {MULTILINGUAL_MODEL}."
            )
        manifest = replace(
            manifest, chosen=ChosenView(*manifest.chosen.unless(self.senses, self.level), model.language)
        )
        with scratch_folder() as folder:
            with doing("copy the model among the temporary files (TMPDIR names their folder)"):
                for name in (MANIFEST, *manifest.checksums):  # and not a user's own files beside them
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(self.source.folder / name, folder / name)
                if self.with_encoder:
                    manifest = hold_encoder(folder, manifest)
                if table := model.options.connective_table:
                    ConnectiveTables().with_table(table).save(folder / CONNECTIVES)
                if table or manifest != model.manifest:
                    write_manifest(folder, manifest)
            self._describe(manifest, model.view.scheme.name, len(model.senses))
            yield folder, manifest

    def _describe(self, manifest: Manifest, scheme: str, count: int) -> None:
        log.info("Model: %s. It labels pairs with %d senses of %s.", self.source, count, scheme)
        if manifest.has_finder:
            log.info("It also finds the relations of a `text` column.")
        else:
            log.info("It has no finder, and a served model borrows none, so it takes no `text` column.")
        if manifest.needs_hub:
            log.info("Each machine that serves it downloads its encoder once. --with-encoder includes that.")
        elif self.with_encoder and not any(it.encoder for it in manifest.components.values()):
            log.info("It has no pretrained encoder, so --with-encoder adds nothing.")

    def params(self) -> dict[str, object]:
        folder, name = self.source.folder, self.source.name
        flags = {
            key: it for key in ("senses", "level", "language", "with_encoder") if (it := getattr(self, key))
        }
        return {"model": without_folder(name), "model_digest": bundle_digest(folder), **flags}


def register(served: ServedModel, name: str, promote: Promote) -> str:
    """Return what was decided."""
    with served.bundle() as (bundle, manifest):
        registry.check_registry(name)
        with runs.command_run("register"), doing("store the model"):
            runs.log_params(served.params())
            model = registry.register(log_model(bundle), name, manifest.data)
            decision = promote_unscored(model, promote, manifest.data).notice(model)
            runs.set_tags({"model": model, "promotion": decision})
    return decision


def export(served: ServedModel, target: Path, force: bool = False) -> None:
    check_folder(target, check_model_target)
    check_replaceable(target, EXPORT, force)
    with served.bundle() as (bundle, _), whole_folder(target, check_model_target) as draft:
        save_model(bundle, draft)
    record_output(target, EXPORT)
