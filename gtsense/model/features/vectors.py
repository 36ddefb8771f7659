"""Word vectors through gensim, and the vocabulary that a model keeps of them."""

import logging
import shutil
import sys
import zlib
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

from gtsense.core.cache import cached_folder
from gtsense.core.errors import FileError, GtsenseError
from gtsense.core.settings import CORPUS, GOOGLE_NEWS
from gtsense.core.storage import file_digest
from gtsense.model.features.vocabulary import Vocabulary

COMMON_WORDS = 50_000  # the head of a vector file is kept too, so that unseen words keep their vectors
WORDS_A_CLUSTER = 5

log = logging.getLogger(__name__)


def vector_file(vectors: str) -> Path | None:
    """The file that the `vectors` setting names, downloaded if need be; None for `corpus`."""
    if vectors == CORPUS:
        return None
    if vectors == GOOGLE_NEWS:
        return _google_news()
    if not Path(vectors).is_file():
        raise GtsenseError(
            f"{vectors}: no such file. --vectors takes a word2vec file, {GOOGLE_NEWS} or {CORPUS}."
        )
    return Path(vectors).absolute()


def _google_news() -> Path:
    from gensim import downloader

    name = "word2vec-google-news-300"
    path = Path(downloader.BASE_DIR, name, f"{name}.gz")
    if path.is_file():
        try:  # read through once; the cache remembers that
            cached_folder(f"vectors/{file_digest(path)}", lambda _: read_vectors(path, (), common=1))
            return path
        except FileError:
            raise
        except GtsenseError:
            log.warning("%s is damaged, so it is fetched again.", path)
    log.info("Downloading the GoogleNews vectors (1.7 GB) to %s, once.", path.parent)
    shutil.rmtree(path.parent, ignore_errors=True)  # gensim takes any such folder for a whole download
    try:
        with redirect_stdout(sys.stderr):
            downloader.load(name, return_path=True)
    except Exception as error:  # gensim raises a bare Exception for a bad checksum
        raise GtsenseError(
            f"Could not download the GoogleNews vectors ({error}). Give --vectors a file, or {CORPUS}."
        ) from error
    return path


def read_vectors(path: Path, wanted: Collection[str], common: int = COMMON_WORDS) -> dict[str, np.ndarray]:
    """The vectors of the file's first `common` words and of the wanted ones. The rest only stream past."""
    from gensim.models import KeyedVectors

    kept: dict[str, np.ndarray] = {}

    class Sieve(KeyedVectors):
        def __init__(self, vector_size: int, count: int = 0, dtype: Any = np.float32) -> None:
            super().__init__(vector_size, 0, dtype)

        def add_vector(self, key: str, vector: np.ndarray) -> int:
            if len(vector) != self.vector_size or not np.isfinite(vector).all():
                raise ValueError(f"the vector of {key!r} is not {self.vector_size} numbers")
            if len(kept) < common or key in wanted:
                kept.setdefault(key.strip(), vector.copy())
            return 0

        def set_vecattr(self, key: str, attr: str, val: Any) -> None:
            pass

    try:
        Sieve.load_word2vec_format(str(path), binary=_is_binary(path), unicode_errors="replace")
    except (EOFError, ValueError, OSError, zlib.error) as error:
        raise GtsenseError(
            f"{path}: the vector file is truncated or damaged ({error}). Fetch it again."
        ) from error
    if not kept:
        raise GtsenseError(f"{path}: the vector file is empty. Fetch it again.")
    return kept


def _is_binary(path: Path) -> bool:
    from gensim import utils

    with path.open("rb") as stored:  # as it lies, since a pointer keeps the name of a gzipped file
        if stored.read(23) == b"version https://git-lfs":
            raise GtsenseError(
                f"{path}: a Git LFS pointer, not the vectors. Run `git lfs pull` where it came from."
            )
    with utils.open(str(path), "rb") as file:
        header, first = file.readline(200), file.readline(100_000)
    if not header.strip():
        raise GtsenseError(f"{path}: the vector file is empty. Fetch it again.")
    if [part.isdigit() for part in header.split()] != [True, True]:
        raise GtsenseError(
            f"{path}, line 1: a word2vec file starts with its number of words and of dimensions, and nothing "
            "else. Add that line, or end the name in .gz if the file is gzipped."
        )
    numbers = first.partition(b" ")[2]
    return bool(numbers.translate(None, b"0123456789+-.eE \r\n")) or len(numbers.split()) != int(
        header.split()[1]
    )


def train_vectors(sentences: Sequence[list[str]], seed: int) -> dict[str, np.ndarray]:
    from gensim.models import Word2Vec

    # One worker, so that the same seed gives the same vectors.
    model = Word2Vec(sentences, vector_size=100, sg=1, min_count=1, epochs=10, workers=1, seed=seed)
    return {word: model.wv[word] for word in sorted(model.wv.key_to_index)}


def build_vocabulary(
    sentences: Sequence[list[str]], path: Path | None, clusters: int, seed: int
) -> tuple[Vocabulary, float]:
    """The vocabulary for these training sentences, and the share of their words that had a vector."""
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    counts = Counter(word for sentence in sentences for word in sentence)
    if not counts:
        raise GtsenseError("The training relations hold no words. Check that their arguments have text.")
    found = read_vectors(path, {*counts, *map(str.lower, counts)}) if path else train_vectors(sentences, seed)
    missing = Counter(
        word.lower() for word in counts.elements() if word not in found and word.lower() not in found
    )
    # GoogleNews lacks `and`, `to`, `of` and all punctuation. A random vector at least tells them apart.
    extra = sorted(word for word, count in missing.items() if count > 1)
    vectors = np.stack(list(found.values()))
    vectors -= vectors.mean(axis=0)
    vectors = np.vstack([vectors, np.random.default_rng(seed).normal(size=(len(extra), vectors.shape[1]))])
    vectors = (vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-8)).astype(np.float32)

    clusters = max(1, min(clusters, len(vectors) // WORDS_A_CLUSTER))
    log.info("Clustering %d word vectors into %d clusters.", len(vectors), clusters)
    with threadpool_limits(1):  # threads would sum in a varying order
        labels = KMeans(clusters, init="random", n_init=1, max_iter=12, random_state=seed).fit_predict(
            vectors
        )
    # Values of about unit size, whatever the file's scale, carry through three LSTMs.
    scaled = np.pad(vectors * np.sqrt(vectors.shape[1]), ((1, 0), (0, 0))).astype(np.float16)
    vocabulary = Vocabulary([*found, *extra], scaled, np.pad(labels + 1, (1, 0)).astype(np.int32))
    lacking, total = (sum(tally[word] for word in tally if word[0].isalnum()) for tally in (missing, counts))
    return vocabulary, 1 - lacking / total
