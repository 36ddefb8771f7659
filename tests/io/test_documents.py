"""Word files, PDFs, web pages, subtitles and treebanks as `gtsense parse` reads them.

The files in saved/ were written by LibreOffice.
"""

import gzip
import shutil
import zipfile
import zlib
from pathlib import Path

import pytest

from gtsense import GtsenseError
from gtsense.io.formats.packed import MAX_XML_BYTES
from gtsense.io.formats.pdf import MAX_STREAM_BYTES
from gtsense.text.paragraphs import stretches
from tests.conftest import ROOT
from tests.io.test_parse_input import read, write
from tests.jobs import json_lines

FILES, SAVED = ROOT / "tests/faults/files", ROOT / "tests/io/saved"
LIBRARY = (FILES / "library.txt").read_text()
BREAKS = [("snow-", "packed"), ("wind-", "up"), ("two-", "week"), ("10-", "20")]


def text_of(path):
    (document,) = read(str(path))
    return document.text


def with_part(source, name, content):
    """A copy of an office file with one part changed."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(source.name, "w", zipfile.ZIP_DEFLATED) as new:
        for part in old.namelist():
            new.writestr(part, content if part == name else old.read(part))
    return source.name


def word_file(body, before=""):
    return with_part(
        SAVED / "changes.docx", "word/document.xml", f"{before}<document><body>{body}</body></document>"
    )


def pdf_file(*pages):
    """Each page is a stream of drawing commands."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 600 800]>>".encode(),
        b"<</Type/Font/Subtype/Type1/BaseFont/Courier>>",
    ]
    for packed in (zlib.compress(page.encode(), 1) for page in pages):
        page = b"<</Type/Page/Parent 2 0 R/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>"
        stream = b"<</Length %d/Filter/FlateDecode>>stream\n%b\nendstream" % (len(packed), packed)
        objects += [page % (len(objects) + 2), stream]
    body = b"".join(b"%d 0 obj\n%b\nendobj\n" % it for it in enumerate(objects, 1))
    write({"a.pdf": b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>\n%%EOF"})
    return "a.pdf"


def printed(*lines, top=700):
    return "".join(f"BT/F 10 Tf 50 {top - 12 * at} Td({line})Tj ET\n" for at, line in enumerate(lines))


def test_the_seven_library_files_give_the_same_relations(here):
    fields, found = ("type", "predicted_sense", "confidence", "arg1", "connective", "arg2"), {}
    for file in FILES.glob("library.*"):
        here("parse", file, "out.jsonl")
        found[file.suffix] = [[row[it] for it in fields] for row in json_lines(Path("out.jsonl").read_text())]
    assert len(found) == 7 and {"because", "However", "although"} < {row[4] for row in found[".txt"]}
    assert found == dict.fromkeys(found, found[".txt"])


@pytest.mark.parametrize("suffix", ["docx", "odt", "pdf", "html"])
def test_a_document_gives_its_paragraphs_even_through_gzip(suffix):
    write({f"a.{suffix}.gz": gzip.compress((FILES / f"library.{suffix}").read_bytes())})
    assert text_of(f"a.{suffix}.gz") == LIBRARY


@pytest.mark.parametrize("name", ["changes.docx", "changes.odt"])
def test_changes_are_accepted_and_comments_and_footnotes_left_out(name):
    assert text_of(SAVED / name) == (
        "We stayed in because it rained. The road was shut, so\nnobody came.\n\nLeft cell\n\nRight cell\n\nAn item.\n"
    )


def test_word_text_that_was_moved_or_hidden_or_is_a_fields_code_is_left_out():
    body = (
        "<p><pPr><rPr><del/></rPr></pPr><r><t>We left </t></r><moveFrom><r><t>early </t></r></moveFrom></p>"
        "<p><r><rPr><vanish/></rPr><t>secretly </t></r><r><instrText>PAGE</instrText></r>"
        "<moveTo><r><t>early.</t></r></moveTo></p>"
    )
    assert text_of(word_file(body)) == "We left early.\n"


def test_text_boxes_follow_their_paragraph_and_raised_digits_stay_raised():
    box = "<txbxContent><p><r><t>A box.</t></r></p></txbxContent>"
    body = (
        '<sdt><docPartGallery val="Table of Contents"/><sdtContent><p><r><t>Costs 1</t></r></p></sdtContent></sdt>'
        f"<p><r><t>It has </t></r><r><Choice><drawing>{box}</drawing></Choice><Fallback>{box}</Fallback></r>"
        '<r><t>10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>5</t></r><r><t> tiles.</t></r></p>'
    )
    content = (
        '<d><style name="up"><text-properties text-position="super 58%"/></style>'
        '<style name="off"><text-properties display="none"/></style>'
        "<p>It has <frame><text-box><p>A box.</p></text-box><title>Box 1</title></frame>"
        '<span style-name="off">just </span>10<span style-name="up">5</span> tiles.</p></d>'
    )
    write({"a.html": "<p>It has 10<sup>5</sup> tiles.</p><pre><code>x = 1</code></pre><p>A box.</p>"})
    files = word_file(body), with_part(SAVED / "changes.odt", "content.xml", content), "a.html"
    assert [*map(text_of, files)] == ["It has 10⁵ tiles.\n\nA box.\n"] * 3


def test_a_pdf_in_two_columns_has_whole_paragraphs_and_its_footnotes_apart():
    found = text_of(SAVED / "two.pdf").strip().split("\n\n")
    assert [it for it in found if "FOOT" not in it] == (SAVED / "two.txt").read_text().strip().split("\n\n")
    assert "".join(found).count("FOOT see the minutes") == 10


def test_a_word_that_a_page_broke_is_whole_and_heads_that_count_the_pages_go():
    first = printed("Roads 17", top=770) + printed(
        "The pass had been shut for a week", "and so we all turned back, be-"
    )
    second = printed("18 The winter", top=770) + printed("cause the snow had covered the", "only path.")
    assert text_of(pdf_file(first, second)) == (
        "The pass had been shut for a week and so we all turned back, because the snow had covered the only path.\n"
    )


def test_a_head_in_large_type_goes_but_footnotes_that_count_the_pages_stay():
    head = "BT/F 14 Tf 50 730 Td(Town Studies)Tj ET\n"
    body = printed("The pass had been shut for a week", "and so we all turned back.", top=690)
    notes = {1: "May", 2: "June", 3: "July"}
    pages = (
        head + body + printed(f"{at} See our long notes of", f"{it}.", top=90) for at, it in notes.items()
    )
    found = text_of(pdf_file(*pages))
    assert "Town" not in found and all(
        f"{at} See our long notes of {it}." in found for at, it in notes.items()
    )


def test_a_pdf_without_hyphenation_keeps_the_hyphens_of_its_compounds():
    plain = ["and so we all turned back again"] * 40
    pages = (printed(*plain, f"and so we turned to the {a}", f"{b} road.") for a, b in BREAKS)
    found = text_of(pdf_file(*pages))
    assert all(f" {a}{b} " in found for a, b in BREAKS)


def test_a_scan_is_refused_and_a_blank_pdf_is_empty():
    with pytest.raises(GtsenseError, match=r"is a scan.* Run OCR"):
        text_of(pdf_file("600 0 0 800 0 0 cm BI/W 1/H 1/BPC 8/CS/G ID x EI", printed("2")))
    assert text_of(pdf_file("")) == ""


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: word_file(" " * MAX_XML_BYTES), "unpacks to over the limit of 64 MB"),
        (lambda: pdf_file(" " * (MAX_STREAM_BYTES + 1)), "unpacks to over the limit of 32 MB"),
        (lambda: word_file("<t>&a;</t>", '<!DOCTYPE d [<!ENTITY a "b">]>'), "damaged"),
        (lambda: word_file("<p>" * 2000), "nested too deeply"),
        (lambda: word_file("<p>"), "damaged"),
        (lambda: SAVED / "locked.pdf", "encrypted"),
        (
            lambda: with_part(SAVED / "changes.odt", "META-INF/manifest.xml", "<encryption-data/>"),
            "encrypted",
        ),
    ],
)
def test_a_file_that_cannot_be_read_says_why(make, reason):
    with pytest.raises(GtsenseError, match=reason):
        text_of(make())


def test_a_damaged_file_is_one_bad_document(here):
    write({f"in/{it}.{it}": (FILES / f"library.{it}").read_bytes()[:3000] for it in ("docx", "odt", "pdf")})
    shutil.copy(FILES / "library.pdf", "in")
    assert "parsed 1, rejected 3" in here("parse", "in", "out.csv", "--on-error", "skip").output
    assert all("damaged" in it["reason"] for it in json_lines(Path("out.csv.rejects.jsonl").read_text()))


def test_a_short_page_keeps_its_paragraphs_and_its_declared_encoding():
    page = (
        '<html><head><meta charset="iso-8859-1"></head><body><nav>Home</nav><p>We left the café.<sup><a href="#n">1'
        "</a></sup></p><p>However, <em>no</em>body’s cross.</p><footer>Cookies</footer></body></html>"
    )
    write({"a.html": page.encode("cp1252"), "resaved.html": page})
    assert text_of("a.html") == text_of("resaved.html") == "We left the café.\n\nHowever, nobody’s cross.\n"


@pytest.mark.parametrize("block", ["{}", "<div class=content>{}</div>"])
def test_a_page_without_an_article_element_keeps_its_lists_and_each_word(block):
    bus = "Our town stopped its night bus because too few people rode it. It saved some money on fuel and wages."
    first = f"<p>{bus}</p><h2>Reasons</h2><ul><li>The fuel cost more.</li><li>The drivers left.</li></ul>"
    second = "<p>On <time>3 May</time> <span class=share-price>the share price</span> fell, because it was late.</p>"
    write({"a.html": f"<html><body>{block.format(first)}{block.format(second)}</body></html>"})
    assert text_of("a.html").strip().split("\n\n") == [
        bus,
        "Reasons",
        "The fuel cost more.",
        "The drivers left.",
        "On 3 May the share price fell, because it was late.",
    ]


def test_paragraphs_in_lower_case_are_no_double_spaced_text():
    answers = ["What did you like about the course", "the teacher explained things clearly", "nothing much"]
    text = text_of(word_file("".join(f"<p><r><t>{it}</t></r></p>" for it in answers)))
    assert [text[it.begin : it.end] for it in stretches(text)] == answers


def test_subtitles_with_odd_times_are_refused_and_a_minus_stays():
    write(
        {
            "a.vtt": "WEBVTT\n\n00:00:01 --> 00:00:03\nHi.",
            "b.vtt": "WEBVTT\n\n00:01.000 --> 00:03.000\n-5 today.",
        }
    )
    assert text_of("b.vtt") == "-5 today.\n"
    with pytest.raises(GtsenseError, match="no time codes"):
        text_of("a.vtt")


def test_subtitles_are_running_speech():
    assert text_of(FILES / "cues.srt") == (
        "We missed the last ferry because the taxi never came. We slept on a bench. However, the night was warm.\n"
    )
    cues = [
        "WEBVTT",
        "intro\n00:01.000 --> 00:03.000 align:start\n<v Anna>We missed the <i>last</i> ferry...",
        "NOTE cut this",
        "second\n00:03.200 --> 00:05.500\n...because Tom &amp; I were late. [door slams]",
        "00:15.000 --> 00:16.000\n- Why?\n- It was",
        "00:16.000 --> 00:17.000\nIt was\ndark.",
    ]
    write({"a.vtt": "\n\n".join(cues).replace("\n", "\r\n")})
    assert text_of("a.vtt") == "We missed the last ferry because Tom & I were late.\n\nWhy? It was dark.\n"


@pytest.mark.parametrize(
    "cues",
    [
        ["We missed", "We missed\nthe ferry.", "We missed\nthe ferry.\nNo.", "the ferry.\nNo.\nNo."],
        ["We", "We&nbsp;missed", "We missed\nthe", "the ferry.\nNo. No."],
        ["JOHN: We missed", "(SIGHS) the ferry.", "No.", "No."],
        ["Anna Smith: We missed", "Anna Smith: the ferry.", "Ben: No.", "Zoë: No."],
    ],
)
def test_rolling_captions_and_speakers_names_add_no_words(cues):
    timed = (f"{at + 1}\n00:00:0{at},000 --> 00:00:0{at + 1},000\n{it}\n" for at, it in enumerate(cues))
    write({"a.srt": "\n".join(timed)})
    assert text_of("a.srt") == "We missed the ferry. No. No.\n"


def test_a_treebank_keeps_its_documents_and_its_sentences(here):
    def sentence(words):
        return "".join(f"{at}\t{word}" + "\t_" * 8 + "\n" for at, word in enumerate(words.split(), 1)) + "\n"

    first = sentence("we left") + sentence("it rained") + sentence("Stop . Now .")
    write({"a.conllu": f"# newdoc id = walk\n{first}# newdoc id = walk\n{sentence('Go on')}"})
    here("parse", "a.conllu", "out.jsonl", "--summary", "counts.jsonl")
    counts = json_lines(Path("counts.jsonl").read_text())
    assert [(it["doc"], it["sentences"]) for it in counts] == [("walk", 3), ("walk-2", 1)]


@pytest.mark.parametrize("name", ["tokens.conllu", "tokens.tok"])
def test_tokens_are_a_named_document(name, here):
    rows = json_lines(here("parse", FILES / name, "out.jsonl") and Path("out.jsonl").read_text())
    assert ("walk", "because") in [(row["doc"], row["connective"]) for row in rows]


@pytest.mark.parametrize(
    ("name", "content", "remedy"),
    [
        ("a.xml", "<a>We left.</a>", "hold markup"),
        ("a.tex", "We left.", "hold markup"),
        ("a.rels", "We left.", "gtsense predict"),
        ("a.json", '{"settings": {"note": "We left."}}', "no table, give --format text"),
        ("a.txt", "{\\rtf1 We left.}", "holds markup"),
        ("page", "<!DOCTYPE html><p>We left.", "--format html"),
        ("page", "<!-- saved from a site -->\n<html><p>We left.", "--format html"),
        ("rows", "id,text\n1,We left.", "looks like a table"),
        ("rows.txt", '{"id": 1, "text": "We left."}', "looks like a table"),
    ],
)
def test_markup_or_a_table_is_refused_as_prose_unless_it_is_forced(name, content, remedy, here):
    write({name: content})
    assert remedy in here("parse", name, "out.jsonl", status=1).output
    assert "Parsed 1 document" in here("parse", name, "out.jsonl", "--format", "text").output


def test_a_folder_gives_its_documents_but_no_tables_and_nothing_of_our_own(here):
    shutil.copytree(FILES, "in")
    write({"in/~$library.docx": "lock", "in/library_files/advert.html": "<p>Buy it because it is cheap.</p>"})
    flags = "--html", "in/page.html", "--texts", "in/texts", "--summary", "counts.jsonl"
    notices = here("parse", "in", "out.csv", *flags).output
    assert "8 files differ from another only in their suffixes" in notices
    names = [it["doc"] for it in json_lines(Path("counts.jsonl").read_text())]
    library = [f"library.{it}" for it in ("docx", "html", "md", "odt", "pdf", "txt")]
    assert names == ["cues", *library, "tokens.conllu/walk", "tokens.tok/walk"]
    here("parse", "in", "out.csv", *flags)
    assert [it.name for it in read("in")] == names
