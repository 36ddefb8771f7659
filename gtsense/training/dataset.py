"""`featurize`: everything about train and dev that can be computed before training, cached on disk."""

import hashlib
import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec
import numpy as np
from tqdm import tqdm

from gtsense import connectives, features
from gtsense.classifier import threaded_map
from gtsense.corpora.corpus import Corpus
from gtsense.features.examples import Examples
from gtsense.features.groups import GROUPS, groups_on, needs
from gtsense.features.inquirer import read_inquirer
from gtsense.features.resources import Resources
from gtsense.features.text import normalise
from gtsense.features.transformer.encoder import EncoderFiles, Transformer
from gtsense.features.transformer.graph import Readout
from gtsense.features.transformer.weights import pinned
from gtsense.features.vectors import build_vocabulary, vector_file
from gtsense.features.vocabulary import Vocabulary
from gtsense.relation import Relation
from gtsense.settings import NETWORKS, Settings
from gtsense.storage import cached_folder, file_digest

FEATURIZE_KEYS = ("features", "encoder", "layers", "word_head", "int8", "trained_layers")
"""The settings of a network that change what `featurize` computes."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Share:
    """One network's share of the corpus: its training relations, then its dev relations."""

    relations: list[Relation]
    train_size: int


@dataclass(frozen=True)
class Dataset:
    corpus: Corpus
    settings: Settings  # without the groups that this corpus can't serve
    key: str
    reused: bool
    coverage: dict[str, float]
    folder: Path
    shares: dict[str, Share]
    states: dict[str, Path]  # a frozen transformer's output for each relation of a share
    encoder_folder: Path | None
    encoder_digest: str

    def examples(self, network: str) -> Examples:
        return Examples.load(self.folder / f"{network}.npz")


def featurize(corpus: Corpus, settings: Settings) -> Dataset:
    settings = _servable(corpus, settings)
    networks = {name: settings.network(name) for name in NETWORKS}
    shares = {name: _share(corpus, name) for name in NETWORKS}
    needed = needs(group for network in networks.values() for group in groups_on(network))
    wants_vectors = "vectors" in needed or any(network.encoder == "lstm" for network in networks.values())
    vectors = vector_file(settings.vectors) if wants_vectors else None
    inquirer = read_inquirer(Path(settings.inquirer)) if "inquirer" in needed else {}
    built = []

    def build_surface(folder: Path) -> None:
        built.append(folder)
        vocabulary, coverage = Vocabulary.empty(), {}
        if wants_vectors:
            texts = map(normalise, corpus.parts["train"])
            sentences = [words for text in texts for words in (text.arg1, text.arg2)]
            vocabulary, covered = build_vocabulary(sentences, vectors, settings.clusters, settings.seed)
            coverage["training words with a vector"] = covered
        resources = Resources(vocabulary, inquirer)
        resources.save(folder)
        for name, share in shares.items():
            log.info(
                "Extracting the features of %d relations for the %s network.", len(share.relations), name
            )
            examples = Examples.extract([*map(normalise, share.relations)], networks[name], resources)
            examples.save(folder / f"{name}.npz")
        (folder / "coverage.json").write_bytes(msgspec.json.encode(coverage))

    inputs = (
        corpus.digest,
        [groups_on(network) for network in networks.values()],
        wants_vectors and (vectors and file_digest(vectors), settings.clusters, settings.seed),
        inquirer,
    )
    folder = cached_folder(f"features/{_digest(inputs, _code_digest())}", build_surface)

    states, encoder_folder, encoder_digest = {}, None, ""
    if any(network.encoder == "transformer" for network in networks.values()):
        transformer, encoder_folder = pinned(settings.transformer)
        settings = settings.changed({"transformer": transformer})
        files = EncoderFiles.in_folder(encoder_folder)
        encoder_digest = files.digest
        for name, network in networks.items():
            if network.encoder == "transformer" and not network.trained_layers:
                states[name] = _states(Transformer(files, Readout.of(network)), shares[name], built.append)

    chosen = [[getattr(network, key) for key in FEATURIZE_KEYS] for network in networks.values()]
    coverage = msgspec.json.decode((folder / "coverage.json").read_bytes())
    key = _digest(inputs, chosen, encoder_digest)
    return Dataset(
        corpus, settings, key, not built, coverage, folder, shares, states, encoder_folder, encoder_digest
    )


def _servable(corpus: Corpus, settings: Settings) -> Settings:
    """Switch off the groups that need what this run lacks, and say so."""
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


def _share(corpus: Corpus, network: str) -> Share:
    train, dev = (
        [relation for relation in corpus.parts[part] if any(map(corpus.scheme.expand, relation.senses))]
        for part in ("train", "dev")
    )
    own_train, own_dev = (
        [relation for relation in part if relation.explicit == (network == "explicit")]
        for part in (train, dev)
    )
    for part, own in (("train", own_train), ("dev", own_dev)):
        if not own:
            log.warning(
                "The %s part has no relations for the %s network, which takes the others.", part, network
            )
    return Share((own_train or train) + (own_dev or dev), len(own_train or train))


def _states(transformer: Transformer, share: Share, on_build: Callable[[Path], None]) -> Path:
    """Keyed by the subwords themselves, so that no other change of settings runs the encoder again."""
    slotted = [transformer.tokenizer(normalise(relation)) for relation in share.relations]

    def build(folder: Path) -> None:
        on_build(folder)
        log.info("Running the encoder over %d relations.", len(slotted))
        with threaded_map() as each:
            states = transformer.states(
                slotted,
                lambda run, inputs: tqdm(each(run, inputs), total=len(inputs), leave=False, disable=None),
            )
        np.save(folder / "states.npy", states)

    return cached_folder(f"states/{_digest(transformer.key, slotted)}", build) / "states.npy"


def _digest(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values)).hexdigest()[:32]


@cache
def _code_digest() -> str:
    """Changed feature code must not meet an old cache either."""
    sources = [
        Path(connectives.__file__),
        *sorted(Path(features.__file__).parent.rglob("*.py")),
        Path(__file__),
    ]
    return _digest([file_digest(source) for source in sources])
