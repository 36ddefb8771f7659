import json
import shutil

import pytest

from gtsense import GtsenseError, Relation, load
from gtsense.model.bundle import bundle_digest, copy_bundle
from gtsense.model.features import text
from gtsense.workflows.loading import BUILTIN
from tests.jobs import altered_bundle


@pytest.fixture
def bundle(tmp_path):
    return shutil.copytree(BUILTIN / "fast", tmp_path / "bundle")


@pytest.mark.parametrize("name", ["manifest.json", "explicit/network.onnx", "non_explicit/tables.npz"])
def test_a_damaged_file_is_named(bundle, name):
    (bundle / name).write_bytes((bundle / name).read_bytes()[:-20])
    with pytest.raises(GtsenseError, match=f"{name}: the bundle is damaged"):
        load(bundle)


def test_a_newer_format_is_refused_whatever_it_holds(bundle):
    (bundle / "manifest.json").write_text(json.dumps({"format": 99, "settings": "new"}))
    with pytest.raises(GtsenseError, match="format 99 is newer"):
        load(bundle)


def test_a_bundle_replaces_a_bundle_but_never_a_users_files(bundle):
    copy_bundle(BUILTIN / "accurate", bundle)
    assert bundle_digest(bundle) == bundle_digest(BUILTIN / "accurate")
    (bundle / "notes.txt").write_text("mine")
    with pytest.raises(GtsenseError, match="something other than a bundle"):
        copy_bundle(BUILTIN / "fast", bundle)
    assert (bundle / "notes.txt").read_text() == "mine"


def test_a_bundle_reads_text_as_it_was_trained_to_whatever_the_latest_handling():
    def confidence(folder):
        relation = Relation.from_text("We left", "we did n't like it", "because")
        return next(load(folder, language="en").predict([relation])).confidence

    assert load("builtin:fast").manifest.text == 1 < max(text.VERSIONS)
    assert confidence(altered_bundle("same", text=1)) == confidence("builtin:fast")
    assert confidence(altered_bundle("later", text=2)) != confidence("builtin:fast")


def test_a_newer_text_handling_is_refused():
    with pytest.raises(GtsenseError, match=r"Text handling 99 .* Upgrade"):
        load(altered_bundle("model", text=99))
