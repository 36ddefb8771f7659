"""Codes, words in any script, tables of connectives, and which language a model reads."""

import json
import logging
import shutil
from pathlib import Path
from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from gtsense import GtsenseError, Relation, load, read_relations
from gtsense.corpora import load_corpus
from gtsense.model.features.text import normaliser
from gtsense.model.features.transformer.tokenizer import Tokenizer
from gtsense.model.features.transformer.windows import windows
from gtsense.text.connective_table import ConnectiveTable
from gtsense.text.connective_tables import ConnectiveTables
from gtsense.text.language_codes import code_in_name, code_of
from gtsense.text.passages import passages
from gtsense.text.sentences import sentences
from gtsense.workflows.loading import choose
from gtsense.workflows.options import Options
from tests.conftest import ROOT

PORTUGUESE = ROOT / "tests" / "faults" / "portuguese.rels"
CONNECTIVE_TABLES = ConnectiveTables.load()
GERMAN = (
    "Der Zug fiel aus, weil ein Baum auf den Schienen lag. Wir nahmen deshalb den Bus. "
    "Er war voll, aber wir kamen noch pünktlich an."
)


@pytest.fixture
def notices(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("gtsense"), "propagate", True)
    caplog.set_level(logging.INFO, "gtsense")
    return caplog


def forms(text, language):
    return [[word.form for word in one] for one in sentences(text, rules=CONNECTIVE_TABLES.rules(language))]


def found(text, language):
    (passage,) = passages(text, rules=CONNECTIVE_TABLES.rules(language))
    matches = CONNECTIVE_TABLES.table(language).matches(passage.forms, passage.gaps)
    return [(text[passage.begins[it.at] : passage.ends[it.at + it.length - 1]], it.part) for it in matches]


def read(arg1, arg2, connective, language, connective_tables=CONNECTIVE_TABLES):
    relation = Relation.from_text(arg1, arg2, connective)
    return normaliser(2, connective_tables)(
        Relation(relation.arg1, relation.arg2, relation.connective, language=language)
    )


@pytest.mark.parametrize(
    "typed, code",
    [
        ("de", "de"),
        ("deu", "de"),
        (" GER ", "de"),
        ("pt_BR", "pt"),
        ("cmn", "zh"),
        ("gsw", "gsw"),
        ("und", ""),
    ],
)
def test_any_iso_639_code_works(typed, code):
    assert code_of(typed) == code


@pytest.mark.parametrize("typed", ["german", "xx", "d", "x-de", "12", "de de"])
def test_what_is_no_code_is_refused(typed):
    with pytest.raises(GtsenseError, match="no ISO 639 code"):
        code_of(typed)


def test_only_a_name_in_disrpts_pattern_gives_a_language():
    names = ["a/deu.pdtb.pcc_dev.rels", "zho.rst.gcdt_train.rels.gz", "dev.new.set.rels", "deu.pdtb.pcc.csv"]
    assert [*map(code_in_name, names)] == ["de", "zh", "", ""]


@pytest.mark.parametrize(
    "language, text, expected",
    [
        ("hi", "बारिश हुई। हम नहीं गए।", [["बारिश", "हुई", "।"], ["हम", "नहीं", "गए", "।"]]),
        (
            "zh",
            "因为下雨，所以取消。我们回家。",
            [["因为", "下雨", ",", "所以", "取消", "。"], ["我们", "回家", "。"]],
        ),
        ("zh", "今天😀我𠀀因为天气", [["今天", "😀", "我", "𠀀", "因为", "天气"]]),
        ("th", "ผมชอบข้าว" * 8, [["ผม", "ชอบ", "ข้าว"] * 8]),
        ("th", "ผมชอบข้าว", [["ผม", "ชอบ", "ข้าว"]]),
        ("ar", "تأخرنا، لماذا؟ لا أعرف.", [["تأخرنا", "،", "لماذا", "؟"], ["لا", "أعرف", "."]]),
        ("fr", "Parce qu’il pleut.", [["Parce", "qu'", "il", "pleut", "."]]),
        ("tr", "Eve gelip uyudu.", [["Eve", "gel", "ip", "uyudu", "."]]),
        (
            "de",
            "Sie kam am 3. Mai an. Gut.",
            [["Sie", "kam", "am", "3", ".", "Mai", "an", "."], ["Gut", "."]],
        ),
    ],
)
def test_words_and_sentences_in_any_script(language, text, expected):
    assert forms(text, language) == expected


@given(
    st.text("因为雨了𠀀ผมชอบ्िहש \n.。'ipgelü\u0308\ud800", max_size=200),
    st.sampled_from(["zh", "tr", "fr", ""]),
)
def test_words_are_in_order_and_lose_no_letter(text, language):
    words = [word for one in sentences(text, rules=CONNECTIVE_TABLES.rules(language)) for word in one]
    edges = [at for word in words for at in (word.begin, word.end)]
    assert edges == sorted(edges)
    assert [it for word in words for it in text[word.begin : word.end] if it.isalpha()] == [
        *filter(str.isalpha, text)
    ]


def test_words_without_spaces_are_counted():
    assert next(passages("因为下雨，所以取消。")).word_count() == 4


def test_each_packaged_table_is_whole():
    assert CONNECTIVE_TABLES.files.keys() >= {"de", "es", "fr", "it", "nl", "pl", "pt", "ru", "tr", "zh"}
    for language, path in CONNECTIVE_TABLES.files.items():
        table = CONNECTIVE_TABLES.table(language)
        assert (
            table.language == language and len(table.entries) >= 100 and "model-labelled" in path.read_text()
        )
        assert all(table.entry(spelling) for spelling in table.entries)
        assert language == "en" or all(it.english and it.senses for it in table.entries.values())


def test_a_table_finds_phrases_parts_and_suffixes():
    assert found("Er lief, um den Bus zu kriegen.", "de") == [("um", 1), ("zu", 2)]
    assert found("Er lief um den Block. Die Tür war zu.", "de") == [("um", 0)]
    assert found("Il reste parce qu’il pleut.", "fr")[0] == ("parce qu’", 0)
    assert found(normalize("NFD", "Onu görünce durdu."), "tr") == [(normalize("NFD", "ünce"), 0)]
    assert found("火车停运了，因为下雨。", "zh") == [("因为", 0)]


def test_a_connectives_head_is_its_english_counterpart_and_never_a_lookalike():
    heads = [
        read("a", "b", *it).head
        for it in [
            ("Weil", "de"),
            ("nur weil", "de"),
            ("ÇÜNKÜ", "tr"),
            ("因 为", "zh"),
            ("also", "sv"),
            ("also", ""),
        ]
    ]
    assert heads == ["because", "because", "because", "because", "sv:also", ":also"]


def test_tokenised_and_natural_text_read_alike():
    natural = read("他说“好”，然后走了。", "Ela disse: «fica na praia».", "", "pt")
    tokenised = read("他 说 “ 好 ” ， 然后 走 了", "Ela disse : « fica na praia » .", "", "pt")
    assert (natural.text1, natural.text2) == (tokenised.text1, tokenised.text2)
    assert natural.text2 == "Ela disse: fica na praia"


def test_words_inside_one_run_keep_their_subwords(tmp_path):
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "▁", "▁gelip", "因为", "下雨", "."]
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"},
        "model": {"type": "Unigram", "unk_id": 3, "vocab": [[piece, -1.0] for piece in pieces]},
    }
    (tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer))
    (passage,) = passages("gelip 因为下雨.", rules=CONNECTIVE_TABLES.rules("tr"))
    ((ids, places),) = windows(passage, Tokenizer(tmp_path / "tokenizer.json"))
    assert [pieces[ids[place]] for place in places] == ["▁gelip", "▁gelip", "因为", "下雨", "."]

    (passage,) = passages("🥺🥺🥺因为下雨.", rules=CONNECTIVE_TABLES.rules("zh"))  # one <unk> for the three
    ((ids, places),) = windows(passage, Tokenizer(tmp_path / "tokenizer.json"))
    assert [pieces[ids[place]] for place in places][-4:] == ["<unk>", "因为", "下雨", "."]


def test_no_english_rule_touches_portuguese(tmp_path):
    named = shutil.copy(PORTUGUESE, tmp_path / "por.pdtb.own_dev.rels")
    for relations in ([*read_relations(PORTUGUESE, language="pt")], [*read_relations(named)]):
        assert [(it.connective.text, it.arg2.text) for it in relations] == [
            ("", "As pessoas gostam dela ."),
            ("porque", "chovia ."),
            ("mas", "continuámos ."),
        ]
    assert normaliser(2, CONNECTIVE_TABLES)(relations[0]).arg1 == ["A", "casa", "fica", "na", "praia"]
    assert load_corpus(str(named)).language == "pt"


def test_predict_and_score_read_portuguese_alike(gtsense):
    labelled = gtsense("predict", PORTUGUESE, "out.rels", "--language", "por", "--model", "builtin:fast")
    assert labelled.stderr.count("learnt the language en, and the text is in pt") == 1
    scores = json.loads(gtsense("score", PORTUGUESE, "out.rels", "--language", "pt", "--json").stdout)
    assert (scores["explicit"]["relations"], scores["non_explicit"]["relations"]) == (2, 1)


@pytest.mark.parametrize(
    "content, fault",
    [
        (
            'language = "sv"\n[connectives]\n"men" = { senses = { Contrst = 1 } }',
            "at 'men': 'Contrst' is no sense",
        ),
        ('language = "sv"\n[connectives]\n"men" = { links = 11 }', "at 'men': Expected `float` <= 10"),
        ('language = "swedish"\n[connectives]', "'swedish' is no ISO 639 code"),
        ('format = 2\nlanguage = "sv"\n[words]', "format 2 is newer than 1"),
        ('language = ""\n[connectives]', "must name one language"),
        ("men;but", "line 1"),
    ],
)
def test_a_bad_table_gets_its_place_and_cause(content, fault):
    Path("own.toml").write_text(content)
    with pytest.raises(GtsenseError, match=r"own\.toml") as error:
        ConnectiveTable.read(Path("own.toml"))
    assert fault in str(error.value)


def test_an_own_table_serves_a_language_without_one():
    Path("own.toml").write_text(
        'language = "swe"\r\n[connectives]\r\n"därför att" = { english = "because" }\r\n', "utf-8-sig"
    )
    assert (
        read("a", "b", "Därför att", "sv", CONNECTIVE_TABLES.with_table(Path("own.toml"))).head == "because"
    )


def test_an_own_table_names_the_language_and_never_lies_unused():
    Path("sv.toml").write_text('language = "sv"\n[connectives]')
    assert load(connective_table="sv.toml").language == "sv"
    with pytest.raises(GtsenseError, match="for the language sv, but --language is de"):
        load(language="deu", connective_table="sv.toml")
    with pytest.raises(GtsenseError, match="only a multilingual model reads a table"):
        load("builtin:fast", connective_table=CONNECTIVE_TABLES.files["en"])


def test_among_several_corpora_the_flag_is_for_those_that_name_no_language():
    named = shutil.copy(PORTUGUESE, "por.pdtb.own_dev.rels")
    rows = "".join(f"Eins {n},weil zwei,Grund\n" for n in range(5))
    Path("mine.csv").write_text(f"arg1,arg2,sense\n{rows}")
    corpus, _ = Options.of(
        {"data": ["sample", named, "mine.csv"], "language": "de", "senses": "own"}
    ).experiment()
    assert corpus.languages == ["en", "pt", "de"] and corpus.parts["train"][-1].connective.text == "weil"


def test_among_several_corpora_the_flag_switches_detection_off():
    row = "Wir sind am Abend zu Hause geblieben,weil es den ganzen Tag geregnet hat,Grund\n"
    Path("mine.csv").write_text("arg1,arg2,sense\n" + "".join(f"{n} {row}" for n in range(9)))
    for language, expected in ((None, "de"), ("nl", "nl")):
        flags = {"data": ["sample", "mine.csv"], "language": language, "senses": "own"}
        assert Options.of(flags).experiment()[0].languages == ["en", expected]


def test_a_model_of_several_languages_reads_no_others():
    manifest = replace(load("builtin:fast").manifest, language="mul", languages=("de", "pt"))
    assert [*map(manifest.reads, ["de", "pt", "zh"])] == [True, True, False]
    assert load("builtin:multilingual").manifest.reads("sw")


def test_a_language_picks_the_model_that_reads_it():
    assert [choose(language=it).name for it in (None, "en", "de")] == [
        "builtin:accurate",
        "builtin:accurate",
        "builtin:multilingual",
    ]


def test_text_in_another_language_gets_one_warning(notices):
    model = load("builtin:fast")
    model.parse((ROOT / "examples" / "essay.txt").read_text())
    assert not notices.messages
    [*model.parse(GERMAN.split(","))]
    assert len(notices.messages) == 1
    [*model.predict([Relation.from_text(GERMAN, GERMAN)])]
    (warning,) = notices.messages
    assert "can't read: 'de' (1). builtin:multilingual reads any language" in warning


@pytest.mark.slow
@pytest.mark.parametrize(
    "language, text, connective, sense",
    [
        ("de", GERMAN, "weil", "Contingency.Cause"),
        ("zh", "火车停运了，因为一棵树倒在了铁轨上。我们只好坐公交车。", "因为", "Contingency.Cause"),
        ("ru", "Мы пойдём в парк, если завтра не будет дождя.", "если", "Contingency.Condition"),
        ("tr", "Eve gelince hemen uyudu. Sabah erkenden kalktı.", "ince", "Temporal.Asynchronous"),
        ("sv", "Tåget ställdes in eftersom ett träd låg på spåret.", "eftersom", "Contingency.Cause"),
        ("he", "רצינו לצאת לטיול, אבל ירד גשם כל היום.", "אבל", "Comparison.Concession"),
    ],
)
def test_the_built_in_model_parses_with_exact_spans(language, text, connective, sense):
    relations = load("builtin:multilingual", level=2, senses="pdtb3").parse(text, language=language)
    assert (connective, sense) in [(it.connective, it.sense) for it in relations]
    assert all(" ".join(text[a:b] for a, b in it.arg2_spans) == it.arg2 for it in relations)


@pytest.mark.slow
def test_a_bare_parse_picks_the_multilingual_model_and_takes_an_own_table(gtsense):
    Path("in.txt").write_text("Tåget ställdes in eftersom ett träd låg på spåret.")
    bare = gtsense("parse", "in.txt", "-", "--language", "swe")
    assert "builtin:multilingual (the default for the language sv)" in bare.stderr
    assert "no table of connectives for sv" in bare.stderr
    Path("sv.toml").write_text('language = "sv"\n[connectives]\n"eftersom" = { senses = { Reason = 1 } }')
    own = gtsense("parse", "in.txt", "-", "--language", "sv", "--connective-table", "sv.toml")
    assert "no table" not in own.stderr
    assert json.loads(own.stdout)["confidence"] > json.loads(bare.stdout)["confidence"]
