"""The scripts of the project's own corpus, and the labels that they wrote."""

import json
import re
import runpy
from pathlib import Path

import pytest
from click.testing import CliRunner

from gtsense.core.senses import PDTB3
from gtsense.corpora import load_corpus
from tests.conftest import ROOT

TEXT = "Notes\n\nThe bus and the tram stopped because it snowed, and\nwe walked. "
TEXT += "It was, however, too dark to see. Owls hunt."
SHEET = """# news/snow@7
1 The bus and the tram stopped because it snowed, and we walked.
2 It was, however, too dark to see.
3 Owls hunt.
E | 1 … stopped | because | 1 it snowed | reason
E | 1 … snowed | and | 1 we … | result then
E | 1 we walked | however | 2 | conc
A | 2 … dark | too … to | 2 see | result
"""


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    main = runpy.run_path(str(ROOT / "scripts/corpus.py"))["main"]
    Path("texts/news").mkdir(parents=True)
    Path("texts/news/snow.txt").write_text(TEXT)

    def run(*words, status=0):
        result = CliRunner().invoke(main, [*words, "--texts", "texts"], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run


def add(script, sheet):
    Path("sheet.txt").write_text(sheet)
    return script("add", "labels/open-text/1.jsonl", "sheet.txt")


def test_lines_become_a_corpus_and_the_labels_hold_no_word_of_open_text(script):
    assert "0 lines refused" in add(script, SHEET)
    assert not re.search("tram|because|however", Path("labels/open-text/1.jsonl").read_text())
    script("build", "out", "--labels", "labels")
    rows = map(json.loads, Path("out/open-text/train/relations.jsonl").read_text().splitlines())
    assert [(it["type"], it["arg1"], it["connective"], it["arg2"]) for it in rows] == [
        ("Explicit", "The bus and the tram stopped", "because", "it snowed"),
        ("Explicit", "The bus and the tram stopped because it snowed", "and", "we walked"),
        ("Explicit", "we walked", "however", "It was too dark to see"),
        ("AltLex", "It was, however, too dark", "too to", "see"),
        ("NoRel", "It was, however, too dark to see", "", "Owls hunt"),
    ]


@pytest.mark.parametrize(
    "line",
    [
        "I | 2 | | 3 Owls sleep | conj",
        "I | 2 | | 4 | conj",
        "I | 2 | | 3 | cause",
        "E | 2 | | 3 | conj",
        "I | 2 | | 2 too dark | det",
        "E | 1 … stopped | because | 1 it snowed | reason",
    ],
)
def test_a_line_that_does_not_fit_is_refused_and_counted(script, line):
    output = add(script, SHEET + line)
    assert line in output and "4 relations without NoRel, 1 lines refused" in output


def test_a_text_with_another_digest_is_named(script):
    add(script, SHEET)
    Path("texts/news/snow.txt").write_text(TEXT.replace("Owls", "Bats"))
    assert "snow.txt is not the text" in script("build", "out", "--labels", "labels", status=1)
    assert not Path("out").exists()


def test_a_written_part_builds_with_a_tenth_as_dev_and_known_senses(script):
    Path("labels").mkdir()
    Path("labels/de").symlink_to(ROOT / "corpus/de")
    script("build", "out", "--labels", "labels")
    corpus = load_corpus("out/de")
    assert [len({it.doc for it in corpus.parts[part]}) for part in ("train", "dev")] == [31, 3]
    assert corpus.scheme == PDTB3 and sum(map(len, corpus.parts.values())) == 960
