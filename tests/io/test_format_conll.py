import gzip
import json
import pickle
import tracemalloc
from itertools import repeat
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gtsense.core.errors import GtsenseError
from gtsense.core.relation import Prediction
from gtsense.core.senses import ENGLISH
from gtsense.io.folders import relations_file
from gtsense.io.parses import KEPT_DOCUMENTS, Parses
from gtsense.io.relations import open_relations, read_relations
from tests.reading import format_of, read_predictions, written

REASON = "Contingency.Cause.Reason"
WORDS = ["Zoë", "left", "because", "it", "rained"]
TOKENS = [[0, 3, 0, 0, 0], [4, 8, 1, 0, 1], [9, 16, 2, 0, 2], [17, 19, 3, 0, 3], [20, 26, 4, 0, 4]]
INSERTED = {"RawText": "so", "TokenList": []}


def line(**changes):
    return {
        "DocID": "walk",
        "ID": 7,
        "Type": "Explicit",
        "Sense": [REASON],
        "Arg1": {"RawText": "Zoë left", "TokenList": TOKENS[:2]},
        "Arg2": {"RawText": "it rained", "TokenList": TOKENS[3:]},
        "Connective": {"RawText": "because", "TokenList": TOKENS[2:3]},
    } | changes


def as_lines(lines, end="\n", **options):
    return "".join(json.dumps(fields, **options) + end for fields in lines)


def save(content, name="relations.json"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(name)


def read_one(**changes):
    (relation,) = read_relations(save(as_lines([line(**changes)])))
    return relation


def labelled(path, sense=REASON, probabilities=False):
    prediction = Prediction(sense, 0.75, {sense: 0.75, "Other": 0.25})
    with open_relations(path) as source:
        return written(source.reader, source.records, repeat(prediction), probabilities)


def test_a_line_becomes_a_relation():
    relation = read_one()
    assert (relation.doc, relation.id, relation.type, relation.senses) == ("walk", 7, "Explicit", (REASON,))
    arg2 = relation.arg2
    assert (arg2.text, arg2.tokens, arg2.sentences, arg2.positions) == ("it rained", (3, 4), (0, 0), (3, 4))
    assert (relation.connective.text, relation.inserted) == ("because", "")


def test_an_inserted_connective_is_kept_apart_and_arg2_is_never_searched_for_one():
    relation = read_one(Connective=INSERTED, Arg2={"RawText": "because it rained", "TokenList": TOKENS[2:]})
    assert (relation.explicit, relation.connective.text, relation.inserted) == (False, "", "so")
    assert relation.arg2.text == "because it rained"


def test_plain_indices_leave_the_sentences_unknown():
    arg1 = read_one(Arg1={"RawText": "Zoë left", "TokenList": [0, 1]}).arg1
    assert (arg1.tokens, arg1.sentences, arg1.positions) == ((0, 1), (), ())


LINES = [line(), line(ID=8, Type="Implicit", Connective=INSERTED)]
SAVED = {
    "byte-order mark": "\ufeff" + as_lines(LINES),
    "joined files with marks": "".join("\ufeff" + as_lines([fields]) for fields in LINES),
    "CRLF": as_lines(LINES, "\r\n"),
    "blank lines": "\n" + as_lines(LINES, "\n \n"),
    "no final newline": as_lines(LINES).rstrip(),
    "indented array": json.dumps(LINES, indent=2),
    "array on one line": json.dumps(LINES),
    "indented objects": as_lines(LINES, indent=2),
    "gzip": gzip.compress(as_lines(LINES).encode()),
    "unescaped Unicode": as_lines(LINES, ensure_ascii=False),
    "further keys": as_lines(fields | {"Note": {"a": ["}"]}, "Score": float("nan")} for fields in LINES),
    "IDs from a data frame": as_lines(fields | {"ID": float(fields["ID"])} for fields in LINES),
    "sense twice": as_lines(fields | {"Sense": [REASON, REASON]} for fields in LINES),
    "bare sense in another case": as_lines(fields | {"Sense": f" {REASON.upper()} "} for fields in LINES),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_gives_the_result_of_a_clean_one(form):
    clean, saved = save(as_lines(LINES), "clean.json"), save(SAVED[form])
    assert list(read_relations(saved)) == list(read_relations(clean))
    assert labelled(saved) == labelled(clean)


@pytest.mark.parametrize(
    ("given_type", "changes", "sense", "expected"),
    [
        ("AltLex", {}, REASON, "AltLex"),
        ("Implicit", {}, "EntRel", "Implicit"),
        ("", {}, "EntRel", "Explicit"),
        ("", {"Connective": INSERTED}, "EntRel", "EntRel"),
        ("", {"Connective": INSERTED}, REASON, "Implicit"),
        ("NoRel", {"Connective": INSERTED}, REASON, "Implicit"),
        (None, {"Sense": {"odd": 1}}, REASON, "Explicit"),
    ],
)
def test_the_output_repeats_a_valid_type_and_derives_any_other(given_type, changes, sense, expected):
    path = save(as_lines([line(Type=given_type, **changes)]))
    assert json.loads(labelled(path, sense))["Type"] == expected


def test_the_output_has_plain_indices_and_probabilities_only_when_asked():
    path = save(as_lines([line()]))
    plain = line(Arg1={"TokenList": [0, 1]}, Arg2={"TokenList": [3, 4]}, Connective={"TokenList": [2]})
    assert json.loads(labelled(path)) == plain
    added = {"Confidence": 0.75, "Probabilities": {REASON: 0.75, "Other": 0.25}}
    assert json.loads(labelled(path, probabilities=True)) == plain | added


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (json.dumps(line())[:90], "cut short"),
        (json.dumps({key: value for key, value in line().items() if key != "Arg2"}), "field `Arg2`"),
        (json.dumps(line(Arg1={"TokenList": []})), "`RawText` - at `Arg1`"),
        (json.dumps(line(Arg2={"RawText": "", "TokenList": [[1, 2]]})), r"Arg2\.TokenList\[0\]"),
        (json.dumps(line(Connective={"TokenList": [2]})), "Connective has tokens but no RawText"),
    ],
    ids=range(5),
)
def test_a_bad_line_is_named_with_its_field(bad, message):
    with pytest.raises(GtsenseError, match=rf"relations\.json, line 3: .*{message}"):
        list(read_relations(save(as_lines([line()]) + f"\n{bad}\n")))


@pytest.mark.parametrize(
    ("cut", "message"), [(-1, "brackets don't match"), (-40, r"line \d\d: the relation .* never ends")]
)
def test_a_cut_array_is_refused(cut, message):
    with pytest.raises(GtsenseError, match=message):
        list(read_relations(save(json.dumps(LINES, indent=1)[:cut])))


def test_a_folder_stands_for_its_relations_file():
    with pytest.raises(GtsenseError, match=r"without relations\.json"):
        relations_file(".")
    for name in ("relations-no-senses.json", "relations.json"):
        assert save("", name) == relations_file(".")


texts = st.text(max_size=30)
indices = st.lists(st.integers(0, 10**6), max_size=4)
spans = st.fixed_dictionaries({"RawText": texts, "TokenList": indices})
lines = st.fixed_dictionaries(
    {"DocID": texts, "ID": st.integers(0, 10**9) | texts, "Arg1": spans, "Arg2": spans, "Connective": spans}
)


@given(
    st.lists(lines, max_size=4), st.sampled_from([None, 2]), st.booleans(), st.sampled_from(ENGLISH.senses)
)
def test_any_relations_survive_reading_writing_and_reading_back(written, indent, escaped, sense):
    dump = json.dumps if indent else as_lines
    path = save(dump(written, indent=indent, ensure_ascii=escaped))
    read = list(read_relations(path))
    assert [
        (relation.doc, relation.id, relation.arg1.text, list(relation.arg2.tokens)) for relation in read
    ] == [
        (fields["DocID"], fields["ID"], fields["Arg1"]["RawText"], fields["Arg2"]["TokenList"])
        for fields in written
    ]
    back = read_predictions(save(labelled(path, sense), "output.json"))
    assert [(relation.doc, relation.id, relation.arg1.tokens, relation.senses) for relation in back] == [
        (relation.doc, relation.id, relation.arg1.tokens, (sense,)) for relation in read
    ]


def document(words=WORDS, shift=0, tree="( (S (NP Zoë)) )"):
    facts = [
        {"CharacterOffsetBegin": begin + shift, "CharacterOffsetEnd": end + shift, "PartOfSpeech": "X"}
        for begin, end, *_ in TOKENS
    ]
    return {"sentences": [{"words": list(zip(words, facts, strict=False)), "parsetree": tree}]}


def parses_of(documents, **options):
    return Parses(save(json.dumps(documents, **options), "parses.json"))


@given(st.lists(texts, min_size=5, max_size=5), texts, texts, st.sampled_from([None, 1]), st.booleans())
def test_a_document_is_found_whatever_its_text_holds(words, doc, tree, indent, escaped):
    documents = {f"{doc}1": document(words[::-1]), doc: document(words, tree=tree), f"{doc}2": document()}
    parses = pickle.loads(pickle.dumps(parses_of(documents, indent=indent, ensure_ascii=escaped)))
    (sentence,) = parses.attach(read_one(DocID=doc)).parse
    assert (list(sentence.words), sentence.tags, sentence.tree) == (words, ("X",) * 5, tree)


def test_parses_may_be_gzipped_and_marked_and_their_trees_empty():
    content = "\ufeff" + json.dumps({"walk": document(tree="(())")}) + "\r\n"
    parses = save(gzip.compress(content.encode()), "parses.json.gz")
    first, second = read_relations(save(as_lines(LINES)), parses=parses)
    assert first.parse is second.parse and first.parse[0].tree == "(())"


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ({"other": document()}, "no such document"),
        ({"walk": document(WORDS[:4])}, "Arg2 has word 4 of sentence 0"),
        ({"walk": document(shift=2)}, "Arg1 covers characters 0 to 8, but those words lie at 2 to 10"),
        ({"walk": {"words": []}}, "document 'walk': .*`sentences`"),
    ],
)
def test_parses_that_do_not_belong_are_refused(documents, message):
    with pytest.raises(GtsenseError, match=rf"parses\.json.*{message}"):
        parses_of(documents).attach(read_one())


@pytest.mark.parametrize(
    "content", ["", "[]", json.dumps({"walk": document()})[:-9], as_lines(LINES)], ids=len
)
def test_a_cut_or_foreign_parses_file_is_refused_at_once(content):
    with pytest.raises(GtsenseError, match=r"parses\.json, line 1, byte"):
        Parses(save(content, "parses.json"))


def test_plain_indices_get_no_parse():
    relation = read_one(Arg1={"RawText": "Zoë left", "TokenList": [0, 1]})
    assert parses_of({"walk": document()}).attach(relation).parse is None


def test_a_large_parses_file_is_never_held_whole():
    count = 40 * KEPT_DOCUMENTS
    path = save(json.dumps({f"d{n}": document(tree="x" * 100_000) for n in range(count)}), "parses.json")
    relations = save(as_lines(line(DocID=f"d{n}") for n in range(count)))
    tracemalloc.start()
    parsed = sum(len(relation.parse) for relation in read_relations(relations, parses=path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert parsed == count and peak < path.stat().st_size / 4


@pytest.mark.parametrize(("language", "count"), [("en", 29), ("zh", 33)])
def test_the_organisers_trial_sets_are_read_with_their_parses(shared, language, count):
    folder = shared / "data" / "conll16-trial" / language
    relations = list(read_relations(folder, parses=folder / "parses.json"))
    assert (format_of(folder), len(relations)) == ("conll", count)
    assert all(relation.parse and relation.senses for relation in relations)
