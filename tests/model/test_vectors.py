import gzip
import tracemalloc

import numpy as np
import pytest
from gensim import downloader
from gensim.models import KeyedVectors

from gtsense import GtsenseError
from gtsense.model.features.vectors import build_vocabulary, read_vectors, vector_file


def write(path, count=40, width=8, binary=True):
    vectors = KeyedVectors(width)
    vectors.add_vectors([f"w{n}" for n in range(count)], np.random.default_rng(0).normal(size=(count, width)))
    vectors.save_word2vec_format(str(path), binary=binary)
    return vectors


@pytest.mark.parametrize(
    "name, binary", [("v.bin", True), ("v.bin.gz", True), ("v.txt", False), ("v.gz", False)]
)
def test_every_form_gives_the_first_words_and_the_wanted_ones(tmp_path, name, binary):
    vectors = write(tmp_path / name, binary=binary)
    found = read_vectors(tmp_path / name, {"w30", "absent"}, common=2)
    assert list(found) == ["w0", "w1", "w30"]
    assert np.allclose(found["w30"], vectors["w30"])


def test_a_large_file_is_never_held_whole(tmp_path):
    write(tmp_path / "v.bin", count=20_000, width=300)
    tracemalloc.start()
    read_vectors(tmp_path / "v.bin", {"w19999"}, common=10)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (tmp_path / "v.bin").stat().st_size / 10


@pytest.mark.parametrize(
    "name, damage, message",
    [
        ("v.bin", lambda whole: b"", "is empty"),
        ("v.bin", lambda whole: whole[:-30], "truncated"),
        ("v.bin.gz", lambda whole: gzip.compress(whole)[:-200], "truncated"),
        (
            "v.bin",
            lambda whole: b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n",
            "Git LFS pointer",
        ),
        ("v.bin.gz", lambda whole: b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("v.txt", lambda whole: b"the 0.1 0.2\n", "line 1"),
    ],
)
def test_a_bad_file_gets_its_cause(tmp_path, name, damage, message):
    write(tmp_path / "whole.bin")
    (tmp_path / name).write_bytes(damage((tmp_path / "whole.bin").read_bytes()))
    with pytest.raises(GtsenseError, match=message):
        read_vectors(tmp_path / name, set())


def test_google_news_is_not_downloaded_twice(tmp_path, monkeypatch):
    monkeypatch.setattr(downloader, "BASE_DIR", str(tmp_path))
    path = tmp_path / "word2vec-google-news-300" / "word2vec-google-news-300.gz"
    path.parent.mkdir()
    write(path)
    assert vector_file("google-news") == path


@pytest.mark.parametrize("left", [b"", b"version https://git-lfs.github.com/spec/v1\n", None])
def test_a_bad_download_of_google_news_is_fetched_again(tmp_path, monkeypatch, caplog, left):
    path = tmp_path / "word2vec-google-news-300" / "word2vec-google-news-300.gz"

    def download(name, return_path):
        path.parent.mkdir()
        write(path)

    monkeypatch.setattr(downloader, "BASE_DIR", str(tmp_path))
    monkeypatch.setattr(downloader, "load", download)
    download("", True)
    path.write_bytes(path.read_bytes()[:-100] if left is None else left)
    assert len(read_vectors(vector_file("google-news"), set())) == 40 and "fetched again" in caplog.text


def test_clusters_shrink_and_common_words_without_a_vector_get_one(tmp_path):
    write(tmp_path / "v.bin")
    vocabulary, covered = build_vocabulary([["W1", "and", "and", "rare"]], tmp_path / "v.bin", 1000, seed=0)
    assert [row > 0 for row in vocabulary.rows(["W1", "and", "w39", "rare"])] == [True, True, True, False]
    assert (vocabulary.clusters.max(), covered) == (8, 0.25)
