"""What default settings must get right: connectives, languages, the choice of model, and users' files."""

import json
from pathlib import Path

import pandas as pd
import pytest

from gtsense import Relation, load, to_frame
from gtsense.io.relations import read_relations
from gtsense.model.bundle import BUILTIN
from gtsense.text.language_detection import language_of
from gtsense.tracking.serving import _load_pyfunc
from gtsense.workflows.loading import Choice
from tests.jobs import EXAMPLES, altered_bundle, json_lines

REASON = "Contingency.Cause.Reason"
ENGLISH = "We stayed in", "because it rained all day"
GERMAN = "Wir blieben den ganzen Tag zu Hause", "weil es ununterbrochen regnete"
WALK = "We stayed in because it rained.\n"


@pytest.fixture(scope="module")
def fast():
    return load("builtin:fast")


@pytest.fixture
def builtins(tmp_path, monkeypatch):
    """Built-in models that need no download. The one for German is `fast` under another manifest."""
    altered_bundle(tmp_path / "builtin/accurate")
    altered_bundle(tmp_path / "builtin/multilingual", language="de")
    monkeypatch.setattr("gtsense.model.model.BUILTIN", tmp_path / "builtin")


def write_pairs(*rows):
    pd.DataFrame(rows, columns=["arg1", "arg2"]).assign(connective="").to_csv("in.csv", index=False)


def test_a_pair_is_searched_for_its_connective_whatever_its_neighbours_hold(fast, here):
    rows = json.loads((EXAMPLES.parent / "tests/faults/served-mixed.json").read_text())["dataframe_records"]
    served, alone = _load_pyfunc(str(BUILTIN / "fast")), next(fast.predict(rows[:1]))
    mixed = [
        next(fast.predict(pd.DataFrame(rows))),
        next(fast.predict([Relation.from_text(rows[0]["arg1"], rows[0]["arg2"], "")])),
        next(served.predict(pd.DataFrame(rows)).itertuples()),
    ]
    assert alone.sense == REASON and all(
        it.probabilities == pytest.approx(alone.probabilities) for it in mixed
    )
    write_pairs(ENGLISH)
    here("predict", "in.csv", "out.csv", "--connectives")
    assert pd.read_csv("out.csv").loc[0, ["predicted_sense", "predicted_connective"]].tolist() == [
        REASON,
        "because",
    ]


def test_given_connectives_are_not_looked_for_in_any_interface(fast, here):
    write_pairs(ENGLISH)
    here("predict", "in.csv", "out.jsonl", "--given-connectives", "--connectives")
    (row,), frame = (
        json_lines(Path("out.jsonl").read_text()),
        pd.DataFrame([ENGLISH], columns=["arg1", "arg2"]),
    )
    others = [
        *fast.predict(frame, given_connectives=True),
        *fast.predict(read_relations("in.csv", given_connectives=True)),
        *fast.predict([Relation.from_text(*ENGLISH, given_connectives=True)]),
        *_load_pyfunc(str(BUILTIN / "fast")).predict(frame, {"given_connectives": True}).itertuples(),
    ]
    assert row["predicted_connective"] == "" and row["confidence"] != round(
        next(fast.predict(frame)).confidence, 4
    )
    assert [round(it.confidence, 4) for it in others] == [row["confidence"]] * 4


def test_a_row_that_the_named_model_cannot_read_gets_no_label_and_is_counted(fast, here):
    write_pairs(*[ENGLISH] * 30, GERMAN, ("Ja", "nein"))
    notices = here("predict", "in.csv", "out.csv").stderr
    assert pd.read_csv("out.csv").predicted_sense.isna().tolist() == [False] * 30 + [True, False]
    assert (
        "Labelled 31 relations" in notices and "no label for 1 relation" in notices and "'de' (1)" in notices
    )
    here("predict", "in.csv", "out.csv", "--language", "en")
    assert pd.read_csv("out.csv").predicted_sense.notna().all()
    frame = pd.DataFrame([GERMAN, ENGLISH], columns=["arg1", "arg2"])
    assert to_frame(fast.predict(frame)).predicted_sense.isna().tolist() == [True, False]
    assert _load_pyfunc(str(BUILTIN / "fast")).predict(frame).sense.isna().tolist() == [True, False]


@pytest.mark.parametrize("times", [1, 400])
def test_a_document_that_the_named_model_cannot_read_gets_no_row_and_is_counted(fast, here, times):
    texts = [WALK, f"{', '.join(GERMAN)}. " * times, WALK]
    pd.DataFrame({"text": texts}).to_csv("in.csv", index=False)
    notices = here("parse", "in.csv", "out.jsonl", "--summary", "counts.csv").stderr
    assert [row["doc"] for row in json_lines(Path("out.jsonl").read_text())] == ["1", "3"]
    assert "no label for 1 document" in notices and pd.read_csv("counts.csv").doc.tolist() == [1, 3]
    assert [(it.language, it.labelled) for it in fast.parse(texts)] == [
        ("en", True),
        ("de", False),
        ("en", True),
    ]
    assert _load_pyfunc(str(BUILTIN / "fast")).predict(pd.DataFrame({"text": texts})).relations[1] is None


def test_with_no_model_named_each_text_goes_to_the_one_that_reads_it(builtins, here, monkeypatch):
    monkeypatch.delenv("GTSENSE_MODEL")
    write_pairs(ENGLISH, GERMAN)
    notices = here("predict", "in.csv", "out.csv", "--connectives").stderr
    assert (
        "builtin:multilingual read 1 relation" in notices
        and pd.read_csv("out.csv").predicted_sense.notna().all()
    )
    model = load()
    routes = [model.route(" ".join(it), parsing=True) for it in (ENGLISH, GERMAN, ("Ja", "nein"))]
    assert [(it.folder.name, language) for it, language in routes] == [
        *(("accurate", "en"), ("multilingual", "de"), ("accurate", "en"))
    ]


def test_a_text_gets_no_label_if_the_model_for_it_cannot_be_had(builtins, tmp_path, caplog):
    (tmp_path / "builtin/multilingual/explicit/tables.npz").unlink()
    first, second = load().predict(Relation.from_text(*it) for it in (ENGLISH, GERMAN))
    assert (first.sense, second.sense) == (REASON, "") and "can't take over" in caplog.text


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Мы остались дома и смотрели The Crown, потому что шёл дождь", "ru"),
        ("Hij had de trein gemist omdat hij te laat was opgestaan", "nl"),
        ("Il a marqué un but mais son équipe a perdu le match", "fr"),
        ("Nous avons vu The Crown parce que nous aimons la reine.", "fr"),
        ("Ich habe The Lord of the Rings gesehen, weil der Film sehr gut ist.", "de"),
        ("The café was shut, so we went to Zoë's.", "en"),
        ("ok lol brb gtg ttyl cya, pt c/o SOB, hx CHF", None),
    ],
)
def test_a_word_of_english_does_not_decide_a_language(text, language):
    assert (language_of(text) or "en") == (language or "en")


def test_a_champion_of_the_sample_corpus_labels_only_conll_input(builtins, here, monkeypatch):
    monkeypatch.delenv("GTSENSE_MODEL")
    champion = Choice(
        Path(altered_bundle("sample", data="sample")), "models:/gtsense/1", "the store's champion"
    )
    monkeypatch.setattr("gtsense.workflows.loading._champion", lambda: champion)
    assert "Model: models:/gtsense/1" in here("predict", EXAMPLES / "relations.json", "out.json").stderr
    assert "Model: builtin:accurate" in here("predict", EXAMPLES / "pairs.csv", "out.csv").stderr
    assert "Model: builtin:accurate" in here("parse", EXAMPLES / "bus.txt", "out.csv").stderr
    assert load().folder.name == "accurate"


def test_a_corpus_is_split_into_sentences_by_its_own_language():
    text = "Wir haben uns am 3. Oktober getroffen, weil das Wetter endlich besser geworden war."
    Path("corpus/text").mkdir(parents=True)
    Path("corpus/text/a.txt").write_text(text)
    row = {
        "doc": "a",
        "arg1": text[:37],
        "arg1_spans": [[0, 37]],
        "arg2": text[44:],
        "arg2_spans": [[44, len(text)]],
    }
    Path("corpus/relations.jsonl").write_text(json.dumps(row))
    (own,), (english,) = read_relations("corpus"), read_relations("corpus", language="en")
    assert own.language == "de" and set(own.arg2.sentences) == {0} and set(english.arg2.sentences) == {1}


@pytest.mark.parametrize("flag", [None, "--summary", "--html"])
def test_a_users_file_is_never_replaced_unasked(here, flag):
    for name in ("a.txt", "b.txt"):
        Path(name).write_text(WALK)
    Path("b.txt").write_text(
        notes := "The columns predicted_sense and relations_per_1000_words of gtsense look odd."
    )
    command = ("parse", "a.txt", *(("out.csv", flag) if flag else ()), "b.txt")
    assert "--force" in here(*command, status=2).stderr and Path("b.txt").read_text() == notes
    here(*command, "--force")
    assert Path("b.txt").read_text() != notes


@pytest.mark.parametrize("name", ["out.csv", "relations.csv", "out.jsonl.gz", "out.parquet"])
def test_output_is_replaced_until_it_is_edited(here, name):
    Path(name).touch()
    for flags in ((), (), ("--level", 1)):
        here("parse", EXAMPLES / "bus.txt", name, *flags)
    Path(name).write_bytes(edited := Path(name).read_bytes() + b"\n")
    assert "has changed" in here("parse", EXAMPLES / "bus.txt", name, status=2).stderr
    assert Path(name).read_bytes() == edited


@pytest.mark.parametrize(
    ("name", "status"), [("out.csv", 0), ("out.jsonl.gz", 0), ("out.parquet", 0), ("relations.csv", 2)]
)
def test_where_no_digest_is_known_only_a_corpus_is_protected(here, monkeypatch, tmp_path, name, status):
    here("parse", EXAMPLES / "bus.txt", name)
    monkeypatch.setenv("GTSENSE_CACHE", str(tmp_path / "another cache"))
    here("parse", EXAMPLES / "bus.txt", name, status=status)


def test_edited_rejects_are_kept_and_a_corpus_can_be_parsed_into_itself_twice(here):
    Path("corpus/text").mkdir(parents=True)
    Path("corpus/text/a.txt").write_text(WALK)
    Path("corpus/text/b.txt").write_text("\0")
    command = "parse", "corpus", "corpus/relations.csv", "--on-error", "skip"
    here(*command)
    here(*command)
    Path("corpus/relations.csv.rejects.jsonl").write_text('{"line":1,"text":"mended"}')
    assert "has changed" in here(*command, status=2).stderr
