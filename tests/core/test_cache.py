"""A damaged cache is rebuilt with a notice, and never changes a result."""

import hashlib
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from gtsense import GtsenseError, load, read_relations
from gtsense.core import cache as caching
from gtsense.core.cache import cached_folder
from gtsense.corpora import load_corpus
from gtsense.model.bundle import bundle_digest
from gtsense.model.features.transformer import hub
from gtsense.training.featurize import featurize
from gtsense.training.progress import Progress, load_checkpoint, save_checkpoint
from gtsense.workflows.loading import BUILTIN
from tests.jobs import register_fast
from tests.stores import mock_server
from tests.test_released import unpack
from tests.tiny import tiny_settings, write_encoder


def zero(path):
    """Its size, its header and its date stay."""
    before, content = path.stat(), path.read_bytes()
    path.write_bytes(content[:128].ljust(len(content), b"\0") if len(content) > 128 else bytes(len(content)))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def cut(path):
    path.write_bytes(path.read_bytes()[:-1])


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GTSENSE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def survives_any_damage(files, result, caplog, damages=(zero, cut, Path.unlink)):
    expected, files = result(), [path for path in files() if path.is_file()]
    assert len(files) > 1 and "made again" not in caplog.text
    for path in files:
        for damage in damages:
            caplog.clear()
            damage(path)
            assert result() == result() == expected and caplog.text.count("made again") == 1, (path, damage)


def test_an_encoders_graph_embeddings_and_tokenizer(cache, caplog):
    def labels():
        return list(load("bundles/frozen").predict(read_relations("pairs.csv")))

    unpack("files.tar.xz", ".")
    survives_any_damage(lambda: cache.glob("encoders/*/*"), labels, caplog)


def test_files_are_read_once_more_only_after_a_change_or_a_reboot(monkeypatch):
    def readings():
        read.clear()
        assert (
            cached_folder("entry", lambda draft: (draft / "file").write_text("whole"))
            .joinpath("file")
            .read_text()
            == "whole"
        )
        return len(read)

    read, checksum = [], caching.fast_digest
    monkeypatch.setattr(caching, "fast_digest", lambda path: read.append(path) or checksum(path))
    assert [readings() for _ in range(3)] == [1, 1, 1]  # too fresh to trust
    monkeypatch.setattr(caching, "SETTLED_SECONDS", 0.05)
    time.sleep(0.06)
    assert [readings() for _ in range(2)] == [1, 0]
    monkeypatch.setattr(time, "monotonic", lambda real=time.monotonic: real() - 60)
    assert [readings() for _ in range(2)] == [1, 0]
    zero(Path("cache/entry/file"))
    time.sleep(0.06)
    assert readings() > 1


def test_a_releases_entry_is_made_again_or_else_used_with_a_warning(cache, caplog):
    def offline(draft):
        raise GtsenseError("no network")

    (cache / "entry").mkdir(parents=True)
    (cache / "entry/file").write_text("old")
    assert (cached_folder("entry", offline) / "file").read_text() == "old" and "used unchecked" in caplog.text
    assert (
        cached_folder("entry", lambda draft: (draft / "file").write_text("new")) / "file"
    ).read_text() == "new"
    zero(cache / "entry/file")
    with pytest.raises(GtsenseError, match="no network"):
        cached_folder("entry", offline)


def test_features_and_states(cache, caplog, tmp_path):
    corpus, settings = load_corpus("sample"), tiny_settings("accurate", write_encoder(tmp_path / "tiny"))

    def features():
        dataset = featurize(corpus, settings)
        return [
            (dataset.examples(name).hashed.hashes.sum(), np.load(path).sum())
            for name, path in dataset.states.items()
        ]

    survives_any_damage(
        lambda: [*cache.glob("features/*/*"), *cache.glob("states/*/*")], features, caplog, [zero]
    )


def test_a_registered_models_bundle(cache, caplog, tmp_path):
    register_fast(tmp_path)
    survives_any_damage(
        lambda: cache.glob("models/*/bundle/explicit/*"), lambda: bundle_digest(load().folder), caplog, [cut]
    )
    assert bundle_digest(load().folder) == bundle_digest(BUILTIN / "fast")


@pytest.mark.parametrize(
    "damage", [zero, cut, lambda path: path.write_bytes(path.read_bytes().replace(b"7" * 8, b"8" * 8))]
)
def test_a_damaged_checkpoint_is_not_resumed_from(caplog, damage):
    save_checkpoint(Path("kept.npz"), Progress(), [np.frombuffer(b"7" * 64, np.float32)])
    assert load_checkpoint(Path("kept.npz"))
    damage(Path("kept.npz"))
    assert load_checkpoint(Path("kept.npz")) is None and "starts over" in caplog.text


FETCH = """
import sys
import time
from gtsense.model.features.transformer.hub import hub_folder
for name in sys.argv[1:]:
    try:
        print((hub_folder(f"example/{name}@main", ["weights"]) / "weights").read_text())
    except Exception as error:
        print(error)
"""


@pytest.mark.parametrize(
    "digest",
    [
        hashlib.sha256(b"whole").hexdigest(),
        hashlib.sha1(b"blob 5\0whole").hexdigest(),
        hashlib.sha256(b"blob 5\0whole").hexdigest(),
    ],
)
def test_a_file_that_the_hubs_cache_links_on_to_its_xet_store_is_judged_by_its_first_link(digest):
    Path("e" * 64).write_bytes(b"whole")
    Path(digest).symlink_to("e" * 64)
    Path("weights").symlink_to(digest)
    assert hub._intact(Path("weights"))
    zero(Path("e" * 64))
    assert not hub._intact(Path("weights"))


def test_the_hubs_damaged_file_is_fetched_again_and_its_refusals_are_told_apart(tmp_path):
    refusals = {"gone": (404, "RepoNotFound"), "gated": (403, "GatedRepo"), "bare": (404, "EntryNotFound")}

    def answer(method, path):
        status, code = refusals.get(path.split("/")[2], (200, ""))
        whole = {"ETag": hashlib.sha256(b"whole").hexdigest(), "X-Repo-Commit": "a" * 40}
        return status, {"X-Error-Code": code} if code else whole, b"whole"

    def fetch(*names):
        settings = {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path / "hub"), "HF_HUB_DISABLE_XET": "1"}
        return subprocess.run(
            [sys.executable, "-c", FETCH, *names], env=os.environ | settings, capture_output=True, text=True
        )

    with mock_server(answer) as address:
        fine, gone, gated, bare = fetch("fine", *refusals).stdout.splitlines()
        zero(next((tmp_path / "hub").rglob("weights")))
        again = fetch("fine")
    assert fine == again.stdout.strip() == "whole" and "is damaged" in again.stderr
    assert "is missing" in gone and "forbidden" in gated and "is missing" in bare
