import gzip
import json
import logging
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gtsense.core.errors import GtsenseError
from gtsense.core.relation import Relation, Span
from gtsense.core.senses import CHINESE, ENGLISH
from gtsense.corpora import load_corpus
from gtsense.corpora.splitting import hold_out
from gtsense.corpora.summary import summarise

REASON, CONTRAST = "Contingency.Cause.Reason", "Comparison.Contrast"


@pytest.fixture
def notices(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("gtsense"), "handlers", [caplog.handler])
    caplog.set_level(logging.INFO, "gtsense")
    return caplog


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return str(path)


def pairs(path, *senses):
    rows = [f"Rain fell {n} times in {path},we stayed in,{sense}\n" for n, sense in enumerate(senses)]
    return write(path, "arg1,arg2,sense\n" + "".join(rows))


def conll(folder, *senses, docs=None, tag=None):
    docs = docs or [Path(folder).name] * len(senses)
    lines = [
        {
            "DocID": doc,
            "ID": 100 + number,
            "Type": "Implicit",
            "Sense": [sense] if sense else [],
            "Arg1": {"RawText": f"Rain{number}-{Path(folder).name}", "TokenList": [[0, 4, 0, 0, 0]]},
            "Arg2": {"RawText": "fell", "TokenList": [[5, 9, 1, 0, 1]]},
            "Connective": {"RawText": "", "TokenList": []},
        }
        for number, (sense, doc) in enumerate(zip(senses, docs, strict=True))
    ]
    write(f"{folder}/relations.json", "".join(json.dumps(line) + "\n" for line in lines))
    if tag:
        words = [["Rain", {"PartOfSpeech": tag}], ["fell", {"PartOfSpeech": "VBD"}]]
        parses = {doc: {"sentences": [{"words": words, "parsetree": "(())"}]} for doc in docs}
        write(f"{folder}/parses.json", json.dumps(parses))
    return folder


def sizes(corpus):
    return {part: len(relations) for part, relations in corpus.parts.items()}


def senses_of(corpus, part):
    return [sense for relation in corpus.parts[part] for sense in relation.senses]


@pytest.mark.parametrize(
    "names",
    [
        "train dev test blind",
        "en.train en.dev en.test en.blind-test",
        "conll16st-en-03-29-16-train conll16st-en-03-29-16-dev conll16st-en-test conll15st-en-blind-test",
        "Training Validation Testing Blind",
    ],
)
def test_parts_are_found_by_name(names):
    for size, name in enumerate(names.split(), 1):
        conll(f"my data/{name}", *[REASON] * size)
    conll("my data/latest-trainees", CONTRAST)
    write("my data/eng_train.conllu", "# not relations")
    write("my data/._train.json", "resource fork")
    corpus = load_corpus("my data")
    assert sizes(corpus) == {"train": 1, "dev": 2, "test": 3, "blind": 4}
    assert corpus.name == "my data"


def test_two_candidates_for_a_part_are_both_named():
    conll("data/en.train", REASON)
    conll("data/zh.train", "Purpose")
    with pytest.raises(GtsenseError, match=r"en\.train and zh\.train could each be the train part"):
        load_corpus("data")


def test_missing_data_and_missing_train_say_what_is_there():
    with pytest.raises(GtsenseError, match="'nowhere' doesn't exist"):
        load_corpus("nowhere")
    conll("data/dev", REASON)
    with pytest.raises(GtsenseError, match=r"no train part .* it holds dev"):
        load_corpus("data")


def test_a_users_folder_named_sample_is_not_the_demonstration():
    conll("sample", REASON, CONTRAST)
    assert load_corpus("./sample").name != "sample"
    packaged = load_corpus("sample")
    assert (packaged.name, packaged.scheme, list(packaged.parts)) == (
        "sample",
        ENGLISH,
        ["train", "dev", "test"],
    )


def test_a_train_without_dev_is_split_by_document(notices):
    conll("data/train", *[REASON] * 30, docs=[f"d{number % 10}" for number in range(30)])
    conll("data/test", REASON)
    corpus = load_corpus("data")
    assert sizes(corpus) == {"train": 24, "dev": 6, "test": 1}
    assert not summarise(corpus).warnings
    assert "split by document: 24 relations for train and 6 for dev" in notices.text


def test_one_document_is_split_by_relation_and_keeps_rare_senses_for_train(notices):
    corpus = load_corpus(conll("one", *[REASON] * 10, CONTRAST))
    assert senses_of(corpus, "dev") == [REASON] * 2
    assert "split by relation" in notices.text
    with pytest.raises(GtsenseError, match="too few"):
        load_corpus(conll("tiny", REASON))


@given(
    st.lists(st.tuples(st.sampled_from(["", "a", "b", "c"]), st.sampled_from("xy")), min_size=2), st.randoms()
)
def test_a_split_loses_nothing_and_ignores_the_order_of_the_file(rows, random):
    relations = [Relation(Span(str(n)), Span("b"), doc=doc, senses=(s,)) for n, (doc, s) in enumerate(rows)]
    train, dev = hold_out(relations, "file")
    assert train and dev
    assert sorted(train + dev, key=lambda relation: int(relation.arg1.text)) == relations
    assert set(hold_out(random.sample(relations, len(relations)), "file")[1]) == set(dev)


def test_conll_files_get_the_scheme_that_fits_and_keep_partial_senses():
    assert load_corpus(conll("zh", "Purpose", "causation", "Temporal")).scheme == CHINESE
    conll("en/train", REASON, "Comparison", " contingency.cause")
    conll("en/dev", CONTRAST)
    corpus = load_corpus("en")
    assert corpus.scheme == ENGLISH
    assert senses_of(corpus, "train") == [REASON, "Comparison", "Contingency.Cause"]


def test_an_unknown_sense_names_its_place_and_the_remedy():
    conll("data", REASON, CONTRAST, "Expansion.Manner")
    with pytest.raises(GtsenseError, match=r"relations\.json, line 3 \(ID 102\).*Manner.*--senses own"):
        load_corpus("data")
    assert load_corpus("data", senses="own").scheme.senses == (CONTRAST, REASON, "Expansion.Manner")


@pytest.mark.parametrize(
    ("labels", "scheme"),
    [
        ((REASON.upper(), CONTRAST, "Contingency.Cause"), "conll-en"),
        ((REASON, "sarcasm"), "own"),
        (("Temporal", "Comparison", "Expansion"), "own"),
    ],
)
def test_text_pairs_get_the_english_senses_only_if_those_are_their_labels(labels, scheme):
    assert load_corpus(pairs("pairs.csv", *labels)).scheme.name == scheme


def test_own_labels_ignore_case_and_spaces_and_come_from_train_and_dev_only():
    pairs("data/train.csv", "Cause", " cause ", "Cause", "因果")
    pairs("data/dev.csv", "CAUSE", "aside")
    pairs("data/test.csv", *["cause"] * 5, "novel")
    corpus = load_corpus("data")
    assert corpus.scheme.senses == ("Cause", "aside", "因果")
    assert senses_of(corpus, "test") == ["Cause"] * 5 + ["novel"]


def test_only_test_and_blind_may_lack_senses(notices):
    for part, senses in {"train": [REASON], "dev": [REASON], "test": [REASON, ""], "blind": [""]}.items():
        conll(f"data/{part}", *senses)
    Path("data/blind/relations.json").rename("data/blind/relations-no-senses.json")
    assert sizes(load_corpus("data")) == {"train": 1, "dev": 1, "test": 1}
    assert "blind part has no senses" in notices.text
    conll("data/dev", REASON, "")
    with pytest.raises(GtsenseError, match=r"dev/relations\.json, line 2.*`Sense` is missing"):
        load_corpus("data")


def test_the_digest_follows_train_dev_parses_and_scheme_but_not_test_or_packaging():
    for part in ("train", "dev", "test"):
        conll(f"data/{part}", REASON, CONTRAST, tag="NN")
    first = load_corpus("data")
    conll("data/test", CONTRAST, tag="NN")
    for plain in (Path("data/dev/relations.json"), Path("data/dev/parses.json")):
        Path(f"{plain}.gz").write_bytes(gzip.compress(plain.read_bytes()))
        plain.unlink()
    second = load_corpus("data")
    assert second.digest == first.digest
    assert second.digests["test"] != first.digests["test"]
    digests = {first.digest, load_corpus("data", senses="own").digest}
    conll("data/train", REASON, CONTRAST, tag="NNP")
    digests.add(load_corpus("data").digest)
    conll("data/dev", REASON, REASON, tag="NN")
    digests.add(load_corpus("data").digest)
    assert len(digests) == 4


def test_relations_of_a_document_share_one_parse_in_any_order():
    corpus = load_corpus(conll("data", *[REASON] * 40, docs=[f"d{n % 20}" for n in range(40)], tag="NN"))
    relations = corpus.parts["train"] + corpus.parts["dev"]
    assert len({id(relation.parse) for relation in relations}) == 20
    assert relations[0].parse[0].tags == ("NN", "VBD")


def test_the_summary_counts_and_warns_without_quoting_the_text():
    conll("a/train", REASON, REASON, docs=["d1", "d2"], tag="NN")
    conll("b/train", CONTRAST, docs=["d2"])
    Path("b/train").rename("a/dev")
    summary = summarise(load_corpus("a"))
    metrics = summary.metrics()
    assert metrics[f"data.train.sense.{REASON}"] == metrics["data.train.type.Implicit"] == 2
    assert (metrics["data.train.coverage.percent parsed"], metrics["data.dev.coverage.percent parsed"]) == (
        100,
        0,
    )
    lacking, documents, repeats = summary.warnings
    assert CONTRAST in lacking and "1 document (d2)" in documents and "1 relation of train" in repeats
    assert documents in summary.text() and "Rain" not in summary.text()


def test_any_label_gives_a_metric_name_of_its_own_that_mlflow_accepts():
    from mlflow.utils.validation import _validate_metric_name

    labels = ["a+b", "a/b", "../c", "é (1)", "x" * 300]
    pairs("data/train.csv", *labels)
    pairs("data/dev.csv", *labels)
    names = [name for name in summarise(load_corpus("data")).metrics() if ".train.sense." in name]
    assert len(names) == len(labels)
    for name in names:
        _validate_metric_name(name)


@pytest.mark.parametrize(("language", "scheme", "size"), [("en", ENGLISH, 29), ("zh", CHINESE, 33)])
def test_the_trial_sets_load_with_their_parses(shared, language, scheme, size):
    corpus = load_corpus(str(shared / "data/conll16-trial" / language))
    assert (corpus.scheme, sum(sizes(corpus).values())) == (scheme, size)
    assert all(relation.parse for relation in corpus.parts["dev"])


def test_disrpt_has_its_own_labels(shared):
    corpus = load_corpus(str(shared / "data/disrpt"))
    assert list(corpus.parts) == ["train", "dev", "test"]
    assert corpus.scheme.name == "own" and "contingency.purpose" in corpus.scheme.senses
