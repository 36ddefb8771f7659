"""`featurize`: compute the features and frozen encoder states of train and dev, and cache them on disk."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import msgspec

from gtsense.core.cache import cached_folder
from gtsense.core.errors import GtsenseError, UsageError
from gtsense.core.relation import Relation
from gtsense.core.senses import Scheme
from gtsense.core.settings import FINDER, GATE, NETWORKS, ONE_PASS, PASSES, QUICK, Settings
from gtsense.core.storage import code_digest, digest_of, file_digest
from gtsense.corpora.corpus import Corpus
from gtsense.corpora.texts import annotated, is_documents, with_texts
from gtsense.io.annotated import Annotated
from gtsense.model.features.encoders import encoder_of
from gtsense.model.features.encoders.base import FROZEN, Encoder
from gtsense.model.features.examples import SurfaceFeatures
from gtsense.model.features.groups import GROUPS, groups_on, needs
from gtsense.model.features.inquirer import read_inquirer
from gtsense.model.features.resources import Resources
from gtsense.model.features.text import normaliser
from gtsense.model.features.transformer.weights import pinned
from gtsense.model.features.vectors import build_vocabulary, vector_file
from gtsense.text.connective_tables import ConnectiveTables
from gtsense.text.language_codes import ENGLISH
from gtsense.training.adaptation import with_adapters
from gtsense.training.dataset import Dataset, Split, for_scheme
from gtsense.training.finder.data import EncodedDocuments
from gtsense.training.marks import Marks
from gtsense.training.one_pass import pass_states
from gtsense.training.starting_model import StartingPoint
from gtsense.training.states import cached_states
from gtsense.training.unrelated import unrelated_pairs

FEATURIZE_KEYS = ("features", "encoder", "layers", "word_head", "int8", "trained_layers")
"""The settings of a network that change what `featurize` computes."""

# A change to these files makes the cached features stale.
_FEATURE_CODE = (
    "model/features/**/*.py",
    "model/finder/*.py",
    "text/*.py",
    "training/featurize.py",
    "training/unrelated.py",
    "training/starting_model.py",
)


log = logging.getLogger(__name__)


def featurize(
    corpus: Corpus,
    settings: Settings,
    text: int | None = None,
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
    marks = Marks.of_corpus(corpus, settings)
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

    pretrained = base.frozen_encoder() if base else None
    if "transformer" in needed and not pretrained and (whole or not base):
        transformer, pretrained = pinned(settings.transformer)
        settings = settings.changed({"transformer": transformer})
    chosen = [[getattr(network, key) for key in FEATURIZE_KEYS] for network in networks.values()]
    texts = (it.text for part in whole.values() for it in part)
    dataset = Dataset(
        corpus=corpus,
        settings=settings,
        text=text,
        key=digest_of(inputs, chosen, pretrained.digest if pretrained else "", *texts),
        reused=False,
        coverage=msgspec.json.decode((folder / "coverage.json").read_bytes()),
        folder=folder,
        splits=splits,
        states={},
        pretrained=pretrained,
        documents={part: EncodedDocuments(it, None, connective_tables) for part, it in whole.items()},
        parts=learnt,
        marks=marks,
        base=base,
    )
    if not base:  # whose encoder stays as it is, with any adapters
        dataset = with_adapters(dataset, built.append)
    return replace(_with_states(dataset, built.append), reused=not built)


def _with_states(dataset: Dataset, on_build: Callable[[Path], None]) -> Dataset:
    """Run the transformer over the pairs and the documents, and add the networks of its shortcuts."""
    settings, splits, states = dataset.settings, dict(dataset.splits), {}

    def encoder_for(name: str) -> Encoder:
        reading = settings.encoding(name)
        return encoder_of(reading)(reading, dataset.resources(), pretrained=dataset.pretrained_for(name))

    for name in NETWORKS:
        if (encoder := encoder_for(name)).trains_as == FROZEN:
            states[name] = cached_states(
                encoder, encoder.read(dataset.words(splits[name].relations)), on_build
            )
    encoder = encoder_for(FINDER)
    documents = {
        part: EncodedDocuments.encoded(it.annotated, encoder, on_build)
        for part, it in dataset.documents.items()
    }
    if settings.shortcuts.settled and encoder.needs == "transformer":
        splits[GATE] = splits[QUICK[GATE]]
    # The one_pass shortcut would bypass a network's own encoder.
    shared = all(name in states and dataset.pretrained_for(name) == encoder.pretrained for name in NETWORKS)
    if (
        settings.shortcuts.one_pass
        and shared
        and documents
        and all(map(is_documents, dataset.corpus.sources))
    ):
        for name, full in PASSES.items():
            split = splits[name] = splits[full]
            parts = split.relations[: split.train_size], split.relations[split.train_size :]
            states[name] = pass_states(parts, [*documents.values()])
    return replace(dataset, splits=splits, states=states, documents=documents)


def needs_of(settings: Settings) -> set[str]:
    """The resources that the feature groups and encoders need, such as `vectors` or `parses`."""
    networks = [*map(settings.network, NETWORKS)]
    groups = (group for network in networks for group in groups_on(network))
    return needs(groups) | {encoder_of(network).needs for network in networks}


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
