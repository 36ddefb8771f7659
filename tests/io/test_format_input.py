"""What holds for every format of one file: pipes, gzip, encodings, limits, and going on after a bad record."""

import gzip
import io
import json
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gtsense.core.errors import GtsenseError, UsageError
from gtsense.core.relation import Prediction
from gtsense.io.formats import RELATION_FORMATS
from gtsense.io.pairs import MAX_WORDS
from gtsense.io.records import MAX_BYTES
from gtsense.io.relations import open_relations, read_relations
from tests.reading import format_of, written


def conll(text):
    texts = {"Arg1": text, "Arg2": "b", "Connective": ""}
    spans = {name: {"RawText": text, "TokenList": []} for name, text in texts.items()}
    return json.dumps({"DocID": "d", "ID": 1} | spans, ensure_ascii=False)


FILES = {
    "conll": ("in.json", "\n", conll),
    "jsonl": ("in.jsonl", "\n", lambda text: json.dumps({"arg1": text, "arg2": "b"}, ensure_ascii=False)),
    "csv": ("in.csv", "arg1,arg2\n", lambda text: f"{text},b"),
    "tsv": ("in.tsv", "arg1\targ2\n", lambda text: f"{text}\tb"),
    "rels": ("in.rels", "unit1_txt\tunit2_txt\tdir\n", lambda text: f"{text}\tb\t1<2"),
}
BINARY = ("parquet", "xlsx", "ods")
every_format = pytest.mark.parametrize("format", [name for name in RELATION_FORMATS if name not in BINARY])


def save(format, texts, encoding="utf-8"):
    """A file whose first relation is on line 2."""
    name, header, row = FILES[format]
    Path(name).write_bytes((header + "".join(row(text) + "\n" for text in texts)).encode(encoding))
    return Path(name)


def outcomes(path, **options):
    """Each record's Arg1, or the message that rejects it."""
    found = []
    with open_relations(path, **options) as source:
        for record in source.records:
            source.reader.quote(record[1]).encode()
            try:
                relation = source.reader.decode(record, source.reader.relation)
            except GtsenseError as error:
                found.append(str(error))
            else:
                written(source.reader, [record], [Prediction("x", 1.0, {"x": 1.0})], True)
                found.append(relation.arg1.text)
    return found


@every_format
def test_standard_input_is_recognised_even_gzipped_and_left_open(format, monkeypatch):
    stdin = io.TextIOWrapper(io.BytesIO(gzip.compress(save(format, ["é", "水"]).read_bytes())))
    monkeypatch.setattr("sys.stdin", stdin)
    with open_relations("-") as source:
        assert source.reader.format == format
        assert [
            source.reader.decode(record, source.reader.relation).arg1.text for record in source.records
        ] == ["é", "水"]
    assert not stdin.closed


@every_format
def test_a_cut_gzip_file_is_refused(format):
    path = save(format, ["a"])
    Path(f"{path}.gz").write_bytes(gzip.compress(path.read_bytes())[:-6])
    with pytest.raises(GtsenseError, match=r"\.gz: the gzip data is cut short"):
        outcomes(f"{path}.gz")


@every_format
def test_an_encoding_is_obeyed_and_never_guessed(format):
    path = save(format, ["café", "plain"], "cp1252")
    assert outcomes(path, encoding="cp1252") == ["café", "plain"]
    message, after = outcomes(path)
    assert "line 2: byte 0xE9" in message and "--encoding" in message and after == "plain"
    path = save(format, ["水"], "utf-16")
    assert outcomes(path, encoding="utf-16") == ["水"]
    with pytest.raises(GtsenseError, match=r"line 1: .*--encoding"):
        list(read_relations(path))


def test_a_missing_file_a_workbook_and_bad_flags_are_named():
    with pytest.raises(GtsenseError, match=r"absent\.csv: no such file"):
        outcomes("absent.csv")
    with pytest.raises(GtsenseError, match=r"Save the table as \.xlsx or CSV"):
        outcomes(save("csv", []).rename("pairs.xls"))
    with pytest.raises(UsageError, match="--encoding: 'klingon'"):
        outcomes(save("csv", []), encoding="klingon")
    with pytest.raises(UsageError, match="Choose from conll"):
        outcomes(save("csv", []), format="xml")


@every_format
def test_an_argument_may_have_as_many_words_as_the_limit_and_no_more(format):
    longest, message = outcomes(save(format, ["a " * MAX_WORDS, "a " * (MAX_WORDS + 1)]))
    assert len(longest.split()) == MAX_WORDS
    assert "line 3: arg1 is over the limit of 10,000 words" in message.lower()


@every_format
def test_a_huge_line_is_refused_unread_and_the_next_is_still_reached(format):
    path = save(format, ["a" * (4 * MAX_BYTES), "after"])
    tracemalloc.start()
    with open_relations(path) as source:
        records = source.records
        with pytest.raises(GtsenseError, match="line 2: the relation is over the limit of 10 MB"):
            source.reader.decode(next(records), source.reader.relation)
        assert source.position() < 2 * MAX_BYTES
        assert [
            (record[0], source.reader.decode(record, source.reader.relation).arg1.text) for record in records
        ] == [(3, "after")]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * MAX_BYTES


@pytest.mark.parametrize("format", ["csv", "tsv"])
def test_a_quoted_cell_may_have_any_number_of_lines(format):
    cell, after = outcomes(save(format, ['"' + "\n" * 60_000 + 'a"', "after"]))
    assert (cell, after) == ("a", "after")


@pytest.mark.parametrize("format", ["csv", "tsv", "rels"])
@pytest.mark.parametrize("layout", ["{long}{between}{header}", "{header}{between}{long}", "{long}\n{header}"])
def test_a_header_over_the_limit_is_refused_for_that_reason(format, layout):
    path = save(format, ["a"])
    header, row = path.read_text().splitlines()
    header = layout.format(long="x" * 2**20, between="," if format == "csv" else "\t", header=header)
    path.write_text(f"{header}\n{row}\n")
    with pytest.raises(GtsenseError, match="line 1: this line is over the limit of 1 MB for a header"):
        outcomes(path)


def test_the_size_limit_counts_bytes():
    assert "over the limit of 10 MB" in outcomes(save("csv", ["水" * (MAX_BYTES // 2)]))[0]


def test_an_array_on_one_line_may_exceed_the_limit_but_none_of_its_relations():
    pair = {"arg1": "a" * 2**20, "arg2": "b"}
    Path("in.json").write_text(json.dumps([pair] * 12))
    assert outcomes("in.json") == [pair["arg1"]] * 12
    Path("in.json").write_text(json.dumps([pair | {"note": "a" * MAX_BYTES}], indent=1))
    with pytest.raises(GtsenseError, match="line 2: the relation is over the limit"):
        outcomes("in.json")


@pytest.mark.parametrize("format", ["conll", "jsonl"])
@pytest.mark.parametrize(("opening", "closing"), ["[]", ('{"a":', "}")])
def test_absurd_nesting_is_refused(format, opening, closing):
    path = save(format, ["a", "after"])
    path.write_text(path.read_text().replace("{", '{"x":' + opening * 10**5 + "1" + closing * 10**5 + ",", 1))
    message, after = outcomes(path)
    assert "line 2: the JSON is nested too deeply" in message and after == "after"


@pytest.mark.parametrize("format", ["conll", "jsonl"])
@pytest.mark.parametrize("first", ["{", '{"Arg', "[1, 2]", "[]", "hello", "{}"])
def test_a_bad_first_line_spoils_no_other(format, first):
    path = save(format, ["a", "b"]).rename("data.json")
    path.write_text(first + path.read_text())
    message, *rest = outcomes(path)
    assert (format_of(path), rest) == (format, ["a", "b"]) and "line 1: " in message


@pytest.mark.parametrize("rest", [["b", "c"], ["b", '"c"']])
def test_a_quote_that_never_closes_spoils_no_other_row(rest):
    message, *after = outcomes(save("csv", ['"open', *rest]))
    assert "line 2: the quote" in message and after == ["b", "c"]


@every_format
@given(st.integers(0, 200), st.integers(0, 3), st.binary(max_size=3) | st.sampled_from([b'"', b"{", b"\r"]))
def test_any_damage_gives_labels_or_a_message_that_names_the_file(format, place, cut, inserted):
    path = save(format, ["one", "twö"])
    content = path.read_bytes()
    place %= len(content)
    path.write_bytes(content[:place] + inserted + content[place + cut :])
    try:
        assert outcomes(path)
    except GtsenseError as error:
        assert str(error).startswith(path.name)
