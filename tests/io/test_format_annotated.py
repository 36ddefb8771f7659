from pathlib import Path

import pytest

from gtsense.core.errors import GtsenseError
from gtsense.io.annotated import has_texts, read_annotated
from tests.answers import REASON, write

TEXT = "We left.\r\nIt rained."


def conll_folder(mark="", text=TEXT, **changes):
    def span(words, tokens):
        begin = len(mark) + TEXT.index(words)
        return {"RawText": words, "CharacterSpanList": [[begin, begin + len(words)]], "TokenList": tokens}

    Path("conll/raw").mkdir(parents=True)
    Path("conll/raw/walk.1").write_bytes((mark + text).encode())
    line = {"DocID": "walk.1", "ID": 7, "Type": "Implicit", "Sense": [REASON]}
    line |= {"Arg1": span("We left", [0, 1]), "Arg2": span("It rained", [3, 4])}
    line["Connective"] = span("It", []) | {"RawText": "because"}
    write("conll/relations.json", [line | changes])
    return Path("conll")


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_a_conll_folder_is_read_with_its_texts(mark):
    ((doc, text, (relation,), *_),) = read_annotated(conll_folder(mark) / "relations.json", "utf-8")
    assert (doc, text, relation.id, relation.type, relation.senses) == (
        "walk.1",
        TEXT,
        7,
        "Implicit",
        (REASON,),
    )
    assert (relation.arg1.extents, relation.arg2.extents) == (((0, 7),), ((10, 19),))
    assert (relation.explicit, relation.connective.extents, relation.inserted) == (False, (), "because")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"text": "So we left. It rained."}, "`Arg1.RawText` has 'We left' where its spans find 'So we l'"),
        ({"text": "We left."}, "`Arg2.CharacterSpanList` has [10, 19], which is no stretch"),
        ({"DocID": "ride"}, "there is no conll/raw/ride"),
        ({"Arg1": {"RawText": "We left", "TokenList": [0, 1]}}, "Arg1 has no place in the text"),
    ],
)
def test_a_relation_that_does_not_fit_its_text_is_named(changes, message):
    with pytest.raises(GtsenseError, match=r"relations\.json, line 1") as error:
        list(read_annotated(conll_folder(**changes), "utf-8"))
    assert message in str(error.value)


def test_each_document_comes_once_whatever_the_order_of_the_rows():
    Path("text/sub").mkdir(parents=True)
    for doc in ("a", "sub/b", "bare"):
        Path(f"text/{doc}.txt").write_bytes(TEXT.encode())
    row = {"arg1": "We left", "arg1_spans": [[0, 7]], "arg2": "It rained", "arg2_spans": [[10, 19]]}
    write("relations.jsonl", [row | {"doc": doc, "id": n} for n, doc in enumerate(["a", "sub/b", "a"])])
    read = [(it.doc, [relation.id for relation in it.relations]) for it in read_annotated(Path(), "utf-8")]
    assert sorted(read) == [("a", [0, 2]), ("bare", []), ("sub/b", [1])]


def test_only_a_corpus_with_texts_has_them():
    folder = conll_folder()
    assert has_texts(folder) and has_texts(folder / "relations.json")
    assert not has_texts(folder / "pairs.csv") and not has_texts(Path())
    (folder / "raw").rename("elsewhere")
    with pytest.raises(GtsenseError, match="has no texts"):
        list(read_annotated(folder, "utf-8"))
