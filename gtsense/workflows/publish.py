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
from gtsense.core.storage import check_writable, scratch_folder, whole_folder
from gtsense.model.bundle import MANIFEST, ChosenView, Manifest, bundle_digest, hold_encoder, write_manifest
from gtsense.text.language_codes import MANY
from gtsense.tracking import registry, runs
from gtsense.tracking.pyfunc import check_model_target, log_model, save_model
from gtsense.workflows.loading import MULTILINGUAL_MODEL, Choice, choose
from gtsense.workflows.options import Promote
from gtsense.workflows.promotion import contend_unscored

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Edition:
    """A model as it is to be served. A field a flag."""

    model: str
    senses: str | None = None
    level: int | None = None
    language: str | None = None
    with_encoder: bool = False

    @cached_property
    def source(self) -> Choice:
        return choose(self.model)

    @contextmanager
    def bundle(self) -> Iterator[tuple[Path, Manifest]]:
        """A copy whose manifest holds the view and the language, so that every way to load it agrees."""
        # Loading refuses a damaged file, which would get a new checksum, and a view that the model lacks.
        model = self.source.load(senses=self.senses, level=self.level)
        manifest = model.manifest
        if self.language and not manifest.reads(self.language):
            raise UsageError(
                f"{self.model} reads only the language {manifest.language}. "
                f"For --language {self.language}, take {MULTILINGUAL_MODEL}."
            )
        manifest = replace(
            manifest,
            chosen=ChosenView(*manifest.chosen.unless(self.senses, self.level)),
            language=manifest.language if self.language is None else self.language or MANY,
        )
        with scratch_folder() as folder:
            with doing("copy the model among the temporary files (TMPDIR names their folder)"):
                for name in (MANIFEST, *manifest.checksums):  # and not a user's own files beside them
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(self.source.folder / name, folder / name)
                if self.with_encoder:
                    manifest = hold_encoder(folder, manifest)
                if manifest != model.manifest:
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
        """A folder's place may say more than its owner wants to share."""
        folder, name, _ = self.source
        flags = {
            key: it for key in ("senses", "level", "language", "with_encoder") if (it := getattr(self, key))
        }
        shown = Path(name).name if Path(name).expanduser().is_dir() else name
        return {"model": shown, "model_digest": bundle_digest(folder), **flags}


def register(edition: Edition, name: str, promote: Promote) -> str:
    """Return what was decided."""
    with edition.bundle() as (bundle, manifest):
        registry.check_registry(name)
        with runs.command_run("register", create=True), doing("store the model"):
            runs.log_params(edition.params())
            model = registry.register(log_model(bundle), name, manifest.data)
            decision = contend_unscored(model, promote, manifest.data).notice(model)
            runs.set_tags({"model": model, "promotion": decision})
    return decision


def export(edition: Edition, target: Path) -> None:
    if target.is_mount() or Path.cwd().is_relative_to(target.resolve()):
        raise UsageError(f"{target} is in use, and can't be replaced. Name a folder inside it.")
    check_model_target(target)
    check_writable(target)
    with edition.bundle() as (bundle, _), whole_folder(target, check_model_target) as draft:
        save_model(bundle, draft)
