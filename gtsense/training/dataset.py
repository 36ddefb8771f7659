"""`featurize`: compute the features and frozen encoder states of train and dev, and cache them on disk."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import msgspec

from gtsense.core.cache import cached_folder
from gtsense.core.errors import GtsenseError, UsageError
from gtsense.core.relation import Relation
from gtsense.core.senses import PDTB3, Scheme
from gtsense.core.settings import FINDER, GATE, NETWORKS, ONE_PASS, PASSES, PDTB3_KEYS, QUICK, Settings
from gtsense.core.storage import code_digest, digest_of, file_digest
from gtsense.corpora.corpus import Corpus
from gtsense.corpora.texts import annotated, is_documents, with_texts
from gtsense.io.annotated import Annotated
from gtsense.model.features.encoders import encoder_of
from gtsense.model.features.encoders.base import FROZEN
from gtsense.model.features.examples import SurfaceFeatures
from gtsense.model.features.groups import GROUPS, groups_on, needs
from gtsense.model.features.inquirer import read_inquirer
from gtsense.model.features.resources import Resources
from gtsense.model.features.text import Words, normaliser
from gtsense.model.features.transformer.weights import EncoderFiles, pinned
from gtsense.model.features.vectors import build_vocabulary, vector_file
from gtsense.text.connective_tables import ConnectiveTables
from gtsense.text.language_codes import ENGLISH
from gtsense.training.finder.data import EncodedDocuments, Teacher
from gtsense.training.one_pass import pass_states
from gtsense.training.starting_model import StartingModel, StartingPoint
from gtsense.training.states import cached_states
from gtsense.training.unrelated import unrelated_pairs

FEATURIZE_KEYS = ("features", "encoder", "layers", "word_head", "int8", "trained_layers")
"""The settings of a network that change what `featurize` computes."""

# A change to these files makes the cached features stale.
_FEATURE_CODE = (
    "model/features/**/*.py",
    "model/finder/*.py",
    "text/*.py",
    "training/dataset.py",
    "training/unrelated.py",
    "training/starting_model.py",
)

Fold = tuple[int, int] | None
"""Fold i of k in cross-validation on train, or None to validate on dev."""

log = logging.getLogger(__name__)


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
    teacher: Teacher | None = None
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


def featurize(
    corpus: Corpus,
    settings: Settings,
    text: int | None = None,
    teacher: Teacher | None = None,
    starting_point: StartingPoint | None = None,
) -> Dataset:
    """Extract what training needs. `text` overrides the version of text handling that suits the corpus."""
    starting_point = starting_point or StartingPoint()
    base = starting_point.base
    if ONE_PASS in (settings.network(name).encoder for name in NETWORKS):
        raise UsageError(
            f"{ONE_PASS} is no network's own encoder. Switch it on with --set shortcuts.{ONE_PASS}=on."
        )
    settings, english = (
        _without_unusable_groups(corpus, settings),
        corpus.language == ENGLISH and not settings.multilingual,
    )
    text = text or (base.manifest.text if base else 1 if english else 2)
    connective_tables = (
        _in_use(starting_point.connective_tables, corpus, settings) if text > 1 else ConnectiveTables()
    )
    networks = {name: settings.network(name) for name in NETWORKS}
    normalise = normaliser(text, connective_tables)
    learnt = {
        part: base.as_read(corpus.parts[part], corpus.scheme, starting_point.table)
        if base
        else corpus.parts[part]
        for part in ("train", "dev")
    }
    splits = {name: _split(learnt, corpus.scheme, name, settings) for name in NETWORKS}
    needed, whole = needs_of(settings), _finder_texts(corpus, settings)
    inherited = Resources.load(base.folder) if base else Resources()
    needed -= {"vectors"} if inherited.vocabulary.words else set()
    vectors = vector_file(settings.vectors) if "vectors" in needed else None
    inquirer = inherited.inquirer or (read_inquirer(Path(settings.inquirer)) if "inquirer" in needed else {})
    built = []

    def build_surface(folder: Path) -> None:
        built.append(folder)
        vocabulary, coverage = inherited.vocabulary, {}
        if "vectors" in needed:
            texts = map(normalise, corpus.parts["train"])
            sentences = [argument for words in texts for argument in (words.arg1, words.arg2)]
            vocabulary, covered = build_vocabulary(sentences, vectors, settings.clusters, settings.seed)
            coverage["training words with a vector"] = covered
        resources = Resources(vocabulary, inquirer, connective_tables)
        resources.save(folder)
        for name, split in splits.items():
            log.info(
                "Extracting the features of %d relations for the %s network.", len(split.relations), name
            )
            examples = SurfaceFeatures.extract([*map(normalise, split.relations)], networks[name], resources)
            examples.save(folder / f"{name}.npz")
        (folder / "coverage.json").write_bytes(msgspec.json.encode(coverage))

    inputs = (
        corpus.digest,
        [groups_on(network) for network in networks.values()],
        "vectors" in needed and (vectors and file_digest(vectors), settings.clusters, settings.seed),
        inquirer,
        *([text, corpus.languages, connective_tables.digests()] if text > 1 else []),
        *([(made, settings.seed)] if (made := settings.non_explicit.unrelated) else []),
        *([base.record.digest] if base else []),
    )
    code = code_digest(*_FEATURE_CODE)
    folder = cached_folder(f"features/{digest_of(inputs, code)}", build_surface)

    states, pretrained = {}, base.frozen_encoder() if base else None
    if "transformer" in needed and not pretrained and (whole or not base):
        transformer, pretrained = pinned(settings.transformer)
        settings = settings.changed({"transformer": transformer})
    for name, network in networks.items():
        encoder = encoder_of(network)(network, Resources.load(folder), pretrained=pretrained)
        if encoder.trains_as == FROZEN:
            states[name] = cached_states(
                encoder, encoder.read([*map(normalise, splits[name].relations)]), built.append
            )
    reading = settings.encoding(FINDER)
    encoder = encoder_of(reading)(reading, Resources.load(folder), pretrained=pretrained)
    documents = {
        part: EncodedDocuments.encoded(texts, encoder, built.append) for part, texts in whole.items()
    }
    if settings.shortcuts.settled and encoder.needs == "transformer":
        splits[GATE] = splits[QUICK[GATE]]
    frozen = len(states) == len(NETWORKS)  # the one_pass shortcut would bypass a fine-tuned encoder
    placed = all(map(is_documents, corpus.sources))
    if settings.shortcuts.one_pass and frozen and placed and documents:
        for name, full in PASSES.items():
            split = splits[name] = splits[full]
            parts = split.relations[: split.train_size], split.relations[split.train_size :]
            states[name] = pass_states(parts, [*documents.values()])

    chosen = [[getattr(network, key) for key in FEATURIZE_KEYS] for network in networks.values()]
    coverage = msgspec.json.decode((folder / "coverage.json").read_bytes())
    key = digest_of(
        inputs,
        chosen,
        pretrained.digest if pretrained else "",
        *(it.text for part in whole.values() for it in part),
    )
    return Dataset(
        corpus,
        settings,
        text,
        key,
        not built,
        coverage,
        folder,
        splits,
        states,
        pretrained,
        documents,
        learnt,
        teacher,
        base,
    )


def needs_of(settings: Settings) -> set[str]:
    """The resources that the feature groups and encoders need, such as `vectors` or `parses`."""
    networks = [*map(settings.network, NETWORKS)]
    groups = (group for network in networks for group in groups_on(network))
    return needs(groups) | {encoder_of(network).needs for network in networks}


def for_scheme(settings: Settings, scheme: Scheme) -> Settings:
    """Switch off the settings that only pdtb3 can use, without a notice: the presets serve every scheme."""
    if scheme == PDTB3:
        return settings.changed({"explicit.unrelated": 0})
    idle = {f"features.{name}": None for name, group in GROUPS.items() if group.needs == PDTB3.name}
    return settings.changed(idle | dict.fromkeys(PDTB3_KEYS, 0))


def _without_unusable_groups(corpus: Corpus, settings: Settings) -> Settings:
    """Switch off the groups that need what this run lacks, and say so."""
    settings = for_scheme(settings, corpus.scheme)
    lacking = {}
    if all(relation.parse is None for relation in corpus.parts["train"]):
        lacking["parses"] = "the training data has no parses.json"
    if not settings.inquirer:
        lacking["inquirer"] = "no General Inquirer lexicon was named with --set inquirer=FILE"
    for need, reason in lacking.items():
        off = [
            (name, group)
            for name in NETWORKS
            for group in groups_on(settings.network(name))
            if GROUPS[group].needs == need
        ]
        if off:
            log.info("Leaving out %s: %s.", ", ".join(dict.fromkeys(group for _, group in off)), reason)
            settings = settings.changed({f"{name}.features.{group}": False for name, group in off})
    return settings


def _in_use(connective_tables: ConnectiveTables, corpus: Corpus, settings: Settings) -> ConnectiveTables:
    if settings.multilingual:
        return connective_tables
    return ConnectiveTables(
        {it: file for it, file in connective_tables.files.items() if it in corpus.languages}
    )


def _split(learnt: dict[str, list[Relation]], scheme: Scheme, network: str, settings: Settings) -> Split:
    parts = []
    for part, relations in learnt.items():
        known = [relation for relation in relations if any(map(scheme.expand, relation.senses))]
        routed = [relation for relation in known if relation.explicit == (network == "explicit")]
        if not routed:
            log.warning(
                "The %s part has no relations for the %s network, which takes the others.", part, network
            )
        parts.append(routed or known)
    count = round(settings.network(network).unrelated * len(parts[0]))
    parts[0] += unrelated_pairs(parts[0], count, settings.seed)
    return Split(parts[0] + parts[1], len(parts[0]))


def _finder_texts(corpus: Corpus, settings: Settings) -> dict[str, list[Annotated]]:
    """The documents of train and dev, or nothing if no finder is to be fitted."""
    wanted = settings.finder.fitted
    if not (is_documents(corpus) if wanted is None else wanted):
        return {}
    if lacking := [part for part in ("train", "dev") if not with_texts(corpus, part)]:
        raise GtsenseError(
            f"A finder learns from whole texts, and the {lacking[0]} part of {corpus.name} has none. Give a "
            "documents corpus or CoNLL folders with raw/, or go without a finder: --set finder=off."
        )
    train, dev = annotated(corpus, "train"), annotated(corpus, "dev")
    if {it.text for it in train} & {it.text for it in dev}:
        log.warning(
            "Warning: train and dev share a text, so the finder's scores on dev and its confidences are too high. "
            "Split the text into several documents."
        )
    return {"train": train, "dev": dev}
