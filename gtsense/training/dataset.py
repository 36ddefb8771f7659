"""What `featurize` gives to training: a corpus with its features and its encoder's states."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from gtsense.core.relation import Relation
from gtsense.core.senses import PDTB3, Scheme
from gtsense.core.settings import FINDER, NETWORKS, PDTB3_KEYS, QUICK, Settings
from gtsense.corpora.corpus import Corpus
from gtsense.model.features.examples import SurfaceFeatures
from gtsense.model.features.groups import GROUPS
from gtsense.model.features.resources import Resources
from gtsense.model.features.text import Words, normaliser
from gtsense.model.features.transformer.weights import EncoderFiles
from gtsense.training.finder.data import EncodedDocuments
from gtsense.training.marks import Marks
from gtsense.training.starting_model import StartingModel

Fold = tuple[int, int] | None
"""Fold i of k in cross-validation on train, or None to validate on dev."""


@dataclass(frozen=True)
class Split:
    """The relations of one network: those of train, then those of dev."""

    relations: list[Relation]
    train_size: int


@dataclass(frozen=True)
class Dataset:
    corpus: Corpus
    settings: Settings  # without the feature groups that this corpus lacks the input for
    text: int  # the version of text handling
    key: str  # sweeps and checkpoints resume by it, so what it covers stays as released
    reused: bool
    coverage: dict[str, float]
    folder: Path
    splits: dict[str, Split]
    states: dict[str, Path]  # a frozen encoder's output for each relation of a split
    pretrained: EncoderFiles | None
    documents: dict[str, EncodedDocuments]  # train and dev, where a finder is fitted
    parts: dict[str, list[Relation]]  # train and dev, as the model reads them
    marks: Marks
    base: StartingModel | None = None

    def pretrained_for(self, component: str) -> EncoderFiles | None:
        """The transformer that a component starts from: the starting model's, or else the settings'."""
        return (self.base and self.base.pretrained(component)) or self.pretrained

    @property
    def components(self) -> tuple[str, ...]:
        return (*self.splits, *[FINDER] * bool(self.documents))

    def has_examples(self, component: str) -> bool:
        """Whether train and dev both have relations of the type that this component labels."""
        explicit = component == "explicit"
        return component not in NETWORKS or all(
            any(it.explicit == explicit for it in part) for part in self.parts.values()
        )

    def resources(self) -> Resources:
        return Resources.load(self.folder)

    def words(self, relations: Iterable[Relation]) -> list[Words]:
        """The relations tokenised, as features and encoders read them."""
        return [*map(normaliser(self.text, self.resources().connective_tables), relations)]

    def examples(self, network: str) -> SurfaceFeatures:
        return SurfaceFeatures.load(self.folder / f"{QUICK.get(network, network)}.npz")


def for_scheme(settings: Settings, scheme: Scheme) -> Settings:
    """Switch off the settings that only pdtb3 can use, without a notice: the presets serve every scheme."""
    if scheme == PDTB3:
        return settings.changed({"explicit.unrelated": 0})
    idle = {f"features.{name}": None for name, group in GROUPS.items() if group.needs == PDTB3.name}
    return settings.changed(idle | dict.fromkeys(PDTB3_KEYS, 0))
