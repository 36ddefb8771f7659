"""What `gtsense parse` takes for documents, before any model reads them."""

import gzip
import json
import logging
from decimal import Decimal
from pathlib import Path

import pytest

from gtsense import GtsenseError, load
from gtsense.io.formats import table_writer
from gtsense.io.records import MAX_BYTES, BadRecord, Source
from gtsense.io.texts import MAX_DOCUMENT_BYTES, Text
from gtsense.io.writing import Layout, Row
from gtsense.run.local import files_of
from gtsense.text.passages import passages
from gtsense.workflows.parse import Parse, ParseOptions, parse
from gtsense.workflows.parse_pieces import LONG, Pieces
from tests.jobs import json_lines


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def read(source):
    options = ParseOptions(source, "out.jsonl")
    task = Parse(options)
    with task.open(files_of(options.job(task))) as opened:
        return [text for _, text in opened.records]


def test_a_folder_names_its_texts_by_their_paths_and_counts_the_rest(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("gtsense"), "propagate", True)
    caplog.set_level(logging.INFO, "gtsense")
    names = ["a.txt", "a.md", "b.TXT", "deep/er/c.v2.md", "notes.csv", ".hidden.txt", ".git/x.txt", ".git/y"]
    write({f"in/{name}": name for name in names} | {"in/d.txt.gz": gzip.compress(b"zipped")})
    Path("in/deep/loop").symlink_to("..")
    assert [text[:3] for text in read("in")] == [
        ("a.md", "a.md", True),
        ("a.txt", "a.txt", False),
        ("b", "b.TXT", False),
        ("d", "zipped", False),
        ("deep/er/c.v2", "deep/er/c.v2.md", True),
    ]
    assert "Passed over 4 files in in" in caplog.text


@pytest.mark.parametrize("source", ["in", "in/relations.jsonl"])
def test_a_corpus_stands_for_its_texts(source, here):
    write(
        {
            "in/relations.jsonl": "",
            "in/README.md": "About",
            "in/text/news/walk.txt": "We left because it rained.",
        }
    )
    here("parse", source, "out.jsonl")
    assert [row["doc"] for row in json_lines(Path("out.jsonl").read_text())] == ["news/walk"]


def test_a_text_keeps_its_offsets_without_its_mark_or_pdtbs_first_line():
    write({"wsj_1.txt": "\ufeff.START \r\n\r\nWe left.\r\n"})
    assert read("wsj_1.txt") == [Text("wsj_1", "       \r\n\r\nWe left.\r\n", False, {})]


@pytest.mark.parametrize(
    ("content", "remedy"),
    [
        (b"%PDF-1.4\n1 0 obj", "looks like PDF. Give --format pdf"),
        (b"PK\x03\x04\x14\x00", "a Word file or another archive. Save it as text"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0\0", "binary data. Save it as text"),
        ("We left.".encode("utf-16"), "--encoding"),
        ("We left.".encode("utf-16-be"), "--encoding"),
        ("水".encode("utf-16"), "--encoding"),
        ("One.\nCafé".encode("cp1252"), "line 2: byte 0xE9 is not valid utf-8"),
    ],
)
def test_what_is_no_text_is_refused_with_its_remedy(content, remedy):
    write({"in/bad.txt": content, "in/good.txt": "We left."})
    bad, good = read("in")
    assert "bad.txt" in bad.reason and remedy in bad.reason and good.text == "We left."


@pytest.mark.parametrize(
    ("name", "content", "remedy"),
    [
        ("a.doc", "", "Save it as .docx"),
        ("a.parquet", "", "no whole Parquet file"),
        ("a.xlsx", "", "damaged, or is no workbook"),
        ("a.csv", "id,body\n1,We left.\n", "The columns are 'id', 'body'. .* --columns text=NAME"),
        ("a.csv", "text,Text\n1,2\n", "line 1: `text` is given twice"),
        ("a.csv", "text\nWe left.\n".encode("utf-16"), "--encoding"),
        ("in/a.csv", "", "holds no document"),
    ],
)
def test_an_input_that_has_no_documents_says_what_to_do(name, content, remedy):
    write({name: content})
    with pytest.raises(GtsenseError, match=remedy):
        read(name.partition("/")[0])


def test_a_file_over_the_limit_is_refused_by_its_size():
    write({"in/a.txt": "We left."})
    with Path("in/z.txt").open("wb") as file:
        file.truncate(MAX_DOCUMENT_BYTES + 1)
    with pytest.raises(GtsenseError, match=r"z.txt: the document is over the limit of 64 MB"):
        parse(ParseOptions("in", "-"))
    assert [type(text) for text in read("in")] == [Text, BadRecord]


def test_a_row_may_hold_far_more_than_a_relation_may():
    text = ("word " * 45 + "\n") * 50_000
    assert len(text) > MAX_BYTES
    write({"a.csv": f'text\n"{text}"\n', "a.jsonl": json.dumps({"text": text})})
    assert read("a.csv") == read("a.jsonl") == [Text("1", text, False, {})]


def test_a_row_is_named_by_doc_or_id_or_its_number():
    write({"a.csv": 'Title\nID;Doc;Text;note;note\n7;walk;"We; left";a;b\n8;;x\n;;;c\n'})
    assert [(text.name, text.text, text.copied) for text in read("a.csv")] == [
        ("walk", "We; left", {"ID": "7", "note": "a", "note_2": "b"}),
        ("8", "x", {"ID": "8", "note": "", "note_2": ""}),
        ("row-3", "", {"ID": "", "note": "c", "note_2": ""}),
    ]


def test_empty_rows_keep_their_numbers():
    write({"a.csv": "text,note\nOne,a\n,\n\nFour,b\n"})
    assert [text[:2] for text in read("a.csv")] == [("1", "One"), ("4", "Four")]


def test_two_documents_never_share_a_name():
    write(
        {
            "a.csv": "id,text\n4,a\n7,b\n7,c\n,d\nrow-4,e\n",
            "a.jsonl": '{"text": "a"}\n{"id": 1, "text": "b"}\n',
        }
    )
    assert [text.name for text in read("a.csv")] == ["4", "7", "7-row-3", "row-4", "row-4-row-5"]
    assert [text.name for text in read("a.jsonl")] == ["1", "1-row-2"]


def test_a_single_column_keeps_its_commas_line_breaks_and_empty_cells():
    write({"a.tsv": 'text\nWell, no\n""\n"One\ntwo"\n'})
    assert [text[:2] for text in read("a.tsv")] == [("1", "Well, no"), ("2", ""), ("3", "One\ntwo")]


def test_a_bad_json_row_spoils_no_other(here):
    rows = [
        '{"id": 7, "text": NaN, "price": 1.10}',
        '{"body": "x"}',
        '{"text": ["x"]}',
        '{"text": "\\ud83d"}',
    ]
    write({"a.jsonl": "\n".join([*rows, '{"text": "cut', '{"text": "x", "tags": [1]}'])})
    first, *bad, last = read("a.jsonl")
    assert (first, last.name) == (Text("7", "", False, {"price": Decimal("1.10")}), "row-6")
    reasons = ["line 2: `text` is missing", "Give a string", "surrogate", "line 5: not a whole JSON object"]
    assert all(reason in text.reason for reason, text in zip(reasons, bad, strict=True))
    here("parse", "a.jsonl", "out.csv", "--on-error", "skip")
    assert Path("out.csv").read_text().splitlines()[0].endswith("arg2_spans,arg1_role,arg2_role,price,tags")


def test_copied_columns_lose_nothing_and_stay_text():
    copied = {"Type": "=1+1", "input_Type": Decimal("1.10"), "confidence_2": [None]}
    layout, rows = (
        Layout(("type", "confidence"), tuple(copied), fields_first=True),
        [Row(["Explicit", 0.5], copied)],
    )
    table = table_writer("out.csv.gz", layout)
    assert (table.header() + table.chunk(rows)).decode().splitlines() == [
        "type,confidence,input_input_Type,input_Type,input_confidence_2",
        "Explicit,0.5,'=1+1,1.10,[null]",
    ]
    line = table_writer("-", layout).chunk(rows)
    assert line.endswith(b'"input_input_Type": "=1+1", "input_Type": 1.10, "input_confidence_2": [null]}\n')


def test_a_long_document_is_a_record_a_passage_and_progress_moves_within_it():
    text = "We stayed in because it rained. " * (LONG // 12)
    texts = [(1, Text("book", text, False, {})), (2, Text("blank", " " * 2 * LONG, False, {}))]
    model = load("builtin:fast")
    pieces = Pieces(Source(None, iter(texts), lambda: 1000), model, room=100)
    *book, (blank, _) = [(piece, pieces.position()) for _, piece in pieces]
    assert [piece.content for piece, _ in book] == list(passages(text))
    assert [piece.shown for piece, _ in book] == [text[:100]] + [None] * (len(book) - 1)
    assert 0 < book[0][1] < book[1][1] < book[-1][1] == 1000
    assert blank.first and blank.shown is None and not list(blank.passages(model, "en"))
