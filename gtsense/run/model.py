"""A loaded model as what another process needs to load it again."""

import gc
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

from gtsense.core.cache import cache_root
from gtsense.core.storage import file_digest
from gtsense.model.classifier import Classifier

TABLE = "connectives.toml"


class Model(NamedTuple):
    folder: Path
    encoder: Path | None
    cache: Path | None
    senses: str | None = None
    level: int | None = None
    finder: Path | None = None  # the bundle that has it
    language: str | None = None
    connective_table: Path | None = None

    @classmethod
    def of(cls, classifier: Classifier, senses: str | None = None, level: int | None = None) -> Self:
        return cls(
            classifier.folder,
            classifier.encoder,
            classifier.cache,
            senses,
            level,
            None,
            classifier.languages.asked,
            classifier.connective_table,
        )

    def load(self) -> Classifier:
        return _load(self)

    def fingerprint(self) -> dict[str, str]:
        """Only where it is named, so that work from before these flags goes on."""
        table = file_digest(self.connective_table) if self.connective_table else ""
        return {"the language": repr((self.language, table))} if self.language is not None or table else {}

    def shipment(self, built: list[Path]) -> dict[str, Path]:
        """The bundles, with the encoder's built graph laid out as a cache, so that no executor downloads it."""
        root = self.cache or cache_root()
        borrowed = {"finder": self.finder} if self.finder and self.finder != self.folder else {}
        table = {TABLE: self.connective_table} if self.connective_table else {}
        return {"bundle": self.folder, **borrowed, **table} | {
            f"cache/{it.relative_to(root)}": it for it in built
        }

    def received(self, shipment: Path) -> Self:
        finder = self.finder and shipment / ("bundle" if self.finder == self.folder else "finder")
        return self._replace(
            folder=shipment / "bundle",
            encoder=None,
            cache=shipment / "cache",
            finder=finder,
            connective_table=self.connective_table and shipment / TABLE,
        )


@cache  # a worker or an executor's process is kept from chunk to chunk
def _load(model: Model) -> Classifier:
    gc.set_threshold(50_000)  # a chunk makes many objects and no cycles: looking for them took 4% of the time
    return Classifier(threads=1, **{name: it for name, it in model._asdict().items() if it is not None})
