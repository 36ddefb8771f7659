import json
import subprocess
import sys
from pathlib import Path
from unicodedata import normalize

import pytest
from msgspec.structs import replace

import gtsense as api
from gtsense.core.errors import GtsenseError
from gtsense.corpora import load_corpus
from gtsense.io.files import InputPath
from gtsense.io.relations import read_relations
from tests.jobs import predict_job
from tests.reading import format_of

TEXT = "A walk\n\nWe stayed in because it\nrained. Dr. Núñez didn't. That is why we sulked.\n"
REASON, RESULT = "Contingency.Cause.Reason", "Contingency.Cause.Result"


def row(text, type, sense, arg1, connective, arg2, **more):
    line = {"doc": "days/walk", "type": type, "sense": sense, **more}
    for field, words in (("arg1", arg1), ("connective", connective), ("arg2", arg2)):
        spans = [[text.index(words), text.index(words) + len(words)]] if words else []
        line |= {field: words, f"{field}_spans": spans}
    return line


def corpus(folder="corpus", text=TEXT, change=lambda row: row):
    rained = text[text.index("it") : text.index(". Dr")]
    rows = [
        row(text, "Explicit", [REASON], "We stayed in", "because", rained),
        row(
            text, "Implicit", ["Comparison.Contrast"], "We stayed in", "", "Dr. Núñez didn't", inserted="but"
        ),
        row(text, "AltLex", [RESULT], "Dr. Núñez didn't", "That is why", "we sulked"),
        row(text, "Implicit", [RESULT], "Dr. Núñez didn't", "", "we sulked", inserted="so"),
    ]
    Path(folder, "text/days").mkdir(parents=True, exist_ok=True)
    Path(folder, "text/days/walk.txt").write_bytes(text.encode())
    Path(folder, "relations.jsonl").write_text("".join(json.dumps(change(it)) + "\n" for it in rows))
    return folder


def test_spans_get_their_words_and_sentences_from_the_text():
    explicit, implicit, altlex, _ = read_relations(corpus())
    assert (explicit.doc, explicit.type, explicit.senses) == ("days/walk", "Explicit", (REASON,))
    assert (explicit.arg2.text, explicit.arg2.tokens, explicit.arg2.positions) == (
        "it rained",
        (6, 7),
        (4, 5),
    )
    assert (explicit.arg1.sentences, implicit.arg2.sentences) == ((1,) * 3, (2,) * 5)
    assert (implicit.explicit, implicit.inserted) == (False, "but")
    assert (altlex.explicit, altlex.connective.positions) == (True, (0, 1, 2))


def test_crlf_counts_in_offsets_and_a_mark_does_not():
    def read(folder):
        return [replace(it.arg2, extents=()) for it in read_relations(folder)]

    text = Path(corpus("windows", TEXT.replace("\n", "\r\n")), "text/days/walk.txt")
    text.write_bytes(b"\xef\xbb\xbf" + text.read_bytes())
    assert read("windows") == read(corpus()) == read(corpus("mac", TEXT.replace("\n", "\r")))
    text.write_bytes(TEXT.encode())
    with pytest.raises(GtsenseError, match=r"line 1: `arg1` has 'We stayed in' where .* find ' stayed in b'"):
        read("windows")


def test_a_row_may_spell_an_accent_in_another_normal_form():
    corpus(change=lambda row: row | {"arg2": normalize("NFD", row["arg2"])})
    assert list(read_relations("corpus"))[1].arg2.text == "Dr. Núñez didn't"


def test_the_file_stands_for_its_folder_and_is_text_pairs_away_from_it():
    assert format_of(corpus()) == format_of("corpus/relations.jsonl") == "documents"
    Path("corpus/text").rename("gone")
    assert format_of("corpus/relations.jsonl") == "jsonl"
    with pytest.raises(GtsenseError, match="needs text/"):
        format_of("corpus")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"doc": "run"}, r"run\.txt.* Put the text there"),
        ({"doc": "../text/days/walk"}, "Name a file in"),
        ({"doc": None}, "Name a file in"),
        ({"arg2_spans": [[70, 900]]}, r"\[70, 900\], which is no stretch of the 81 characters"),
        ({"arg2_spans": [[-5, 2]]}, "no stretch"),
        ({"arg2_spans": [3, 9]}, "not a list of spans"),
        ({"connective_spans": []}, "goes in `inserted`"),
    ],
)
def test_a_row_that_does_not_fit_its_text_is_named(change, message):
    with pytest.raises(GtsenseError, match=rf"relations\.jsonl, line 1: .*{message}"):
        list(read_relations(corpus(change=lambda row: row | change)))


def test_senses_that_pdtb3_lacks_are_named_once_and_kept_under_own(caplog):
    senses = {
        "Explicit": ["Contingency.Cause+Belief.Reason+Belief", "Joke"],
        "AltLex": ["Joke"],
        "Implicit": ["contingency.cause"],
    }
    for part in ("train", "dev"):
        corpus(f"data/{part}", change=lambda row: row | {"sense": senses[row["type"]]})
    data = load_corpus("data")
    assert data.scheme.name == "pdtb3"
    assert [it.senses for it in data.parts["dev"]] == [(REASON,), *[("Contingency.Cause",)] * 2]
    (notice,) = caplog.messages
    assert "'Joke' (4)" in notice and "no other: 2" in notice
    assert set(senses["Explicit"]) < set(load_corpus("data", senses="own").scheme.senses)


def test_predict_keeps_the_rows_and_never_reads_their_gold(gtsense):
    def labelled(folder):
        gtsense("predict", folder, f"{folder}.jsonl", "--model", "builtin:fast")
        return list(map(json.loads, Path(f"{folder}.jsonl").read_text().splitlines()))

    gold = {"type": {"odd": 1}, "sense": ["EntRel"], "inserted": "for example"}
    first, second = labelled(corpus()), labelled(corpus("other", change=lambda row: row | gold))
    assert [row | gold for row in first] == second
    given = map(json.loads, Path("corpus/relations.jsonl").read_text().splitlines())
    assert [[*row, "predicted_sense", "confidence"] for row in given] == list(map(list, first))
    assert "would destroy" in gtsense("predict", "corpus", "corpus/text/days/walk.txt", status=2).stderr


def test_a_restart_notices_a_changed_text():
    task, files = predict_job("corpus", "out.jsonl").task, [InputPath("corpus")]

    def fingerprint():
        with task.open(files) as source:
            model = task.load_model(source.reader)
            return task.fingerprint(model, task.begin(model, source, files).plan, files, False)

    corpus()
    first = fingerprint()
    assert fingerprint() == first
    Path("corpus/text/days/walk.txt").write_bytes(TEXT.replace("walk", "wa. K").encode())
    assert fingerprint() != first


def test_gold_rows_count_each_by_itself_and_are_split_by_type(gtsense):
    answers = corpus("answers", change=lambda row: row | {"predicted_sense": RESULT})
    Path("out.jsonl").write_bytes(Path(answers, "relations.jsonl").read_bytes())
    for predicted in ("out.jsonl", answers):
        scores = json.loads(gtsense("score", corpus(), predicted, "--json").stdout)
        assert (scores["explicit"]["f1"], scores["all"]["f1"]) == (0, 0.5)
    gold = list(read_relations("corpus"))
    scores = api.score(gold, [replace(it, senses=(RESULT,)) for it in reversed(gold)])
    assert scores.non_explicit.f1 == pytest.approx(2 / 3)
    gtsense("compare", "corpus", "out.jsonl", "out.jsonl")
    gtsense("report", "corpus", "out.jsonl", "report.html")
    assert "We stayed in" in Path("report.html").read_text()


def test_other_formats_do_not_import_the_sentence_splitter():
    Path("pairs.jsonl").write_text('{"arg1": "It rained", "arg2": "we left"}')
    script = "import sys, gtsense; list(gtsense.read_relations('pairs.jsonl')); print(*sys.modules)"
    assert b"sentencex" not in subprocess.check_output([sys.executable, "-c", script])


@pytest.mark.parametrize("language", ["en", "de", "pl", "pt", "tr"])
def test_another_teams_corpus_loads_whole(shared, language):
    folder = shared / "data/ted-documents" / language
    rows = (folder / "relations.jsonl").read_bytes().splitlines()
    assert sum(map(len, load_corpus(str(folder)).parts.values())) == len(rows)
