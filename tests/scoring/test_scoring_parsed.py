import csv
import json
import re
import tracemalloc
from pathlib import Path
from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gtsense.core.found import FoundRelation
from gtsense.core.relation import Prediction, Relation
from gtsense.core.senses import PDTB3
from gtsense.io.annotated import Annotated, read_annotated
from gtsense.scoring import mistakes
from gtsense.scoring.matching import MEASURES, LetterSpans, match
from gtsense.scoring.parsed import score_documents
from gtsense.text.document import DocumentSpan
from tests.answers import CONTRAST, REASON, run, write

RESULT, PURPOSE = "Contingency.Cause.Result", "Contingency.Purpose.Arg2-as-goal"
MARKUP = "<img src=x onerror=alert(1)>"
TEXT = (
    "We stayed in the café because it rained. =The roof leaked, but the floor was dry.\r\n\r\n"
    f"Ann fetched a ladder to mend it. She fell {MARKUP}. Bees hum."
)


def row(arg1, connective, arg2, sense, type=None, doc="walk"):
    """As `parse` writes it."""
    texts = {"arg1": arg1, "connective": connective, "arg2": arg2}
    spans = {
        f"{name}_spans": [[TEXT.index(it), TEXT.index(it) + len(it)]] * bool(it) for name, it in texts.items()
    }
    kind = type or ("Explicit" if connective else "Implicit")
    return {"doc": doc, "type": kind, "predicted_sense": sense, "confidence": 0.75} | texts | spans


RAINED = row("We stayed in the café", "because", "it rained.", REASON)
LEAKED = row("=The roof leaked,", "but", "the floor was dry.", CONTRAST)
MEND = row("Ann fetched a ladder", "", "to mend it.", PURPOSE)
FELL = row("Ann fetched a ladder to mend it.", "", f"She fell {MARKUP}.", RESULT)
BEES = row(f"She fell {MARKUP}.", "", "Bees hum.", "NoRel", "NoRel")
RIGHT = [RAINED, LEAKED, MEND, FELL]
# Inexact, mislabelled, right and spurious; FELL is missed.
FLAWED = [
    row("stayed in the café", "because", "it rained", REASON),
    LEAKED | {"predicted_sense": "Expansion.Conjunction"},
    row("Ann fetched a ladder", "", "to mend it", PURPOSE),
    BEES | {"type": "EntRel", "predicted_sense": "EntRel"},
]


# Too little of Arg1 for a partial match.
SHORT = row("mend it.", "", FELL["arg2"], RESULT, "AltLex")


def gold_row(found):
    kept = {key: value for key, value in found.items() if key not in ("predicted_sense", "confidence")}
    return kept | {"sense": [found["predicted_sense"]]}


def corpus(rows=(*RIGHT, BEES), docs=("walk",)):
    Path("corpus/text").mkdir(parents=True, exist_ok=True)
    for doc in docs:
        Path(f"corpus/text/{doc}.txt").write_bytes(TEXT.encode())
    write("corpus/relations.jsonl", [gold_row(it) | {"doc": doc} for it in rows for doc in docs])
    return "corpus"


def table(name, rows, encoding="utf-8", **dialect):
    with open(name, "w", encoding=encoding, errors="replace", newline="") as file:
        writer = csv.DictWriter(file, rows[0] if rows else RAINED, **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return name


def scores(out, *flags, gold=None):
    out = write("out.jsonl", out) if isinstance(out, list) else out
    return json.loads(run("score", gold or corpus(), out, "--json", *flags).stdout)


def f1(result):
    return [result[measure]["f1"] for measure in MEASURES]


def test_each_measure_forgives_what_it_should():
    result = scores(FLAWED)
    assert f1(result) == [1, 0.5, 0.75, 0.25, 0.5]
    assert (result["scheme"], result["level"], result["calibration_error"]) == ("pdtb3", 2, 0.25)
    assert "Relations, partial  0.5000 0.5000 0.5000" in run("score", "corpus", "out.jsonl").stdout


def test_a_gold_relation_is_taken_once_and_norel_is_left_out():
    result = scores([RAINED, RAINED, BEES])
    assert [result["relations"][key] for key in ("right", "found", "relations")] == [1, 2, 4]


def test_only_explicit_connectives_count():
    result = scores([RAINED, LEAKED | {"type": "AltLex"}])["connectives"]
    assert (result["precision"], result["recall"]) == (1, 0.5)


def test_confidence_is_judged_at_the_level_written():
    reversed_cause = [RAINED | {"predicted_sense": RESULT}]
    assert scores(reversed_cause)["relations"]["right"] == 1
    assert scores(reversed_cause, "--level", 3)["relations"]["right"] == 0
    assert scores(reversed_cause)["calibration_error"] == 0.75
    assert scores([RAINED | {"predicted_sense": "Contingency.Cause"}])["calibration_error"] == 0.25


def test_a_partial_gold_sense_is_met_by_any_below_it():
    gold = corpus([RAINED | {"predicted_sense": "Contingency"}, LEAKED])
    assert f1(scores([RAINED, LEAKED], "--level", 3, gold=gold)) == [1] * 5


def test_a_view_skips_gold_that_it_lacks_with_what_was_found_for_it():
    result = scores(RIGHT, "--senses", "conll-en")
    assert f1(result) == [1] * 5 and result["relations"]["relations"] == 3
    assert "calibration_error" not in result


def test_an_output_coarser_than_the_level_names_the_flag():
    out = write("out.jsonl", [RAINED | {"predicted_sense": "Contingency"}])
    assert "score with --level 1, or parse without" in run("score", corpus(), out, status=1).stderr
    assert scores(out, "--level", 1)["relations"]["right"] == 1


@pytest.mark.parametrize(
    "dialect", [{}, {"delimiter": "\t"}, {"delimiter": ";", "encoding": "cp1252"}, {"encoding": "ascii"}]
)
def test_a_table_scores_alike_after_a_spreadsheet(dialect):
    rows = [it | {"confidence": "0,75", "sense": "the user's"} for it in reversed(FLAWED)]
    rows[2]["arg1"] = "#NAME?" if dialect else "'" + rows[2]["arg1"]
    assert scores(table("out.tsv" if "\t" in dialect.values() else "out.csv", rows, **dialect)) == scores(
        FLAWED
    )


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "header.csv"])
def test_an_empty_output_misses_everything(name):
    Path(name).touch()
    assert f1(scores(table(name, []) if name == "header.csv" else name)) == [0] * 5


def test_the_output_of_predict_is_told_from_that_of_parse():
    labelled = [gold_row(it) | {"predicted_sense": it["predicted_sense"]} for it in (*RIGHT, BEES)]
    assert scores(labelled)["all"]["relations"] == 5
    assert f1(scores(labelled, "--output-of", "parse")) == [1] * 5
    assert f1(scores([it | {"sense": "the user's"} for it in RIGHT])) == [1] * 5
    assert f1(scores([dict(sorted(it.items())) for it in RIGHT])) == [1] * 5
    unlabelled = [{key: value for key, value in it.items() if key != "sense"} for it in labelled]
    assert scores(unlabelled)["all"]["relations"] == 5
    assert scores([it | {"predicted_sense_2": CONTRAST} for it in RIGHT])["relations"]["right"] == 1
    mixed = run("compare", "corpus", write("a.jsonl", labelled), write("b.jsonl", RIGHT), status=1)
    assert "b.jsonl is an output of `parse`, but a.jsonl" in mixed.stderr


def test_an_output_can_come_through_a_pipe(gtsense):
    piped = gtsense("score", corpus(), "-", "--json", input="".join(json.dumps(it) + "\n" for it in RIGHT))
    assert f1(json.loads(piped.stdout)) == [1] * 5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"doc": "ride"},
            "the document is 'ride', and there is no corpus/text/ride.txt. Others have names like 'walk'",
        ),
        ({"arg2_spans": [[30, 9000]]}, "`arg2_spans` has [30, 9000], which is no stretch"),
        ({"arg2_spans": [[32, 42]]}, "`arg2` has 'it rained.' where its spans find ' rained. ='"),
        ({"arg1_spans": "0-21"}, "`arg1_spans` is not a list of spans"),
        ({"arg1_spans": []}, "`arg1_spans` is missing or empty"),
        ({"predicted_sense": [REASON]}, "`predicted_sense` is not a string"),
        ({"type": "review"}, "`type` is 'review'. Choose from Explicit"),
    ],
)
def test_a_bad_row_is_named(change, message):
    out = write("out.jsonl", [LEAKED, RAINED | change])
    assert f"out.jsonl, line 2: {message}" in run("score", corpus(), out, status=1).stderr


def test_parsed_rows_need_the_texts():
    gold = write("gold.jsonl", map(gold_row, RIGHT))
    assert "has no texts for its spans" in run("score", gold, write("out.jsonl", RIGHT), status=1).stderr


def test_documents_that_one_side_lacks_count_and_are_named(caplog):
    gold = corpus(docs=("walk", "ride"))
    Path("corpus/text/bare.txt").write_bytes(TEXT.encode())
    out = write("out.jsonl", [*RIGHT, RAINED | {"doc": "bare", "confidence": None}])
    result = run("score", gold, out, "--json")
    assert json.loads(result.stdout)["relations"].items() >= {"precision": 0.8, "recall": 0.5}.items()
    for notice in ("such as 'ride'", "such as 'bare'", "1 predictions have no confidence"):
        assert notice in result.stderr + caplog.text


places = st.builds(lambda at, n: frozenset(range(at, at + n)), st.integers(50, 70), st.integers(1, 30))


@given(st.lists(st.builds(LetterSpans, places, places, places, st.just(("a",))), max_size=8), st.randoms())
def test_relations_match_themselves_in_any_order(gold, random):
    found = random.sample(gold, len(gold))
    assert all(len(match(gold, found, measure)) == len(gold) for measure in MEASURES)


def test_the_best_overlap_goes_first():
    def placed(begin):
        return LetterSpans(frozenset(range(10)), frozenset(range(begin, 74)), frozenset(), ("a",))

    assert match([placed(63)], [placed(61), placed(64), placed(30)], "arguments_partial") == {1: 0}


def test_a_long_document_is_matched_a_stretch_at_a_time():
    spans = [(((at, at + 150),), ((at + 150, at + 300),)) for at in range(0, 60_000, 300)]
    gold = [Relation(DocumentSpan(extents=a), DocumentSpan(extents=b), senses=(REASON,)) for a, b in spans]
    found = [FoundRelation("Implicit", Prediction(RESULT, 0.5, {}), "", "", "", a, (), b) for a, b in spans]
    tracemalloc.start()
    result = score_documents([Annotated("book", "word " * 12_000, gold)], [found[::2]], PDTB3)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert result.measures["relations"].recall == 0.5 and peak < 2**20


@pytest.mark.parametrize("folder", ["ted-documents/en", "conll16-trial/en", "conll16-trial/zh"])
def test_a_real_corpus_scores_fully_against_itself(shared, folder):
    rows = [
        {"doc": it.doc, "type": it.type, "predicted_sense": it.senses[0]}
        | {f"{name}_spans": getattr(it, name).extents for name in ("arg1", "connective", "arg2")}
        for document in read_annotated(shared / "data" / folder, "utf-8")
        for it in document.relations
    ]
    assert f1(scores(rows, gold=shared / "data" / folder)) == [1] * 5


def compared(docs, better):
    """B is right in the first `better` documents, and otherwise as flawed as A."""
    names = [f"walk{n}" for n in range(docs)]
    a = [it | {"doc": doc} for doc in names for it in FLAWED]
    b = [it | {"doc": doc} for n, doc in enumerate(names) for it in (RIGHT if n < better else FLAWED)]
    arguments = corpus(docs=names), write("a.jsonl", a), write("b.jsonl", b)
    return json.loads(run("compare", *arguments, "--json", "--resamples", 1000).stdout)


def test_compare_draws_documents():
    lucky, better = compared(20, 1), compared(20, 12)
    assert (better["unit"], better["units"]) == ("documents", 20)
    assert better["relations"]["difference"] == pytest.approx(0.45)
    assert better["relations"]["p_value"] < 0.01 < 0.2 < lucky["relations"]["p_value"]
    assert better["connectives"]["p_value"] == 1
    assert "over 20 documents" in run("compare", "corpus", "a.jsonl", "b.jsonl").stdout


def test_compare_draws_smaller_units_from_few_documents():
    result = compared(1, 1)
    low, high = result["relations"]["interval"]
    assert result["unit"] == "relations" and low < high


@pytest.fixture
def page():
    run("report", corpus(), write("out.jsonl", FLAWED), "page.html")
    return Path("page.html").resolve()


def test_the_report_shows_each_kind_of_error_in_its_text(page):
    html = page.read_text()
    kinds = [kind for kind in mistakes.KINDS for _ in range(html.count(f'<article data-kind="{kind}"'))]
    assert kinds == ["missed", "spurious", "mislabelled", "inexact"]
    assert '<mark class="connective">because</mark>' in html and "&lt;img" in html and "<img" not in html


@pytest.mark.parametrize(
    ("rows", "marked"),
    [
        ([RAINED, LEAKED, MEND, SHORT], [FELL["arg1"], "mend it."]),
        ([row("it rained.", "because", RAINED["arg1"], REASON), *RIGHT[1:]], [RAINED["arg1"], "it rained."]),
    ],
)
def test_a_relation_with_a_wrong_span_is_one_error_with_both_spans(rows, marked):
    assert scores(rows)["relations_partial"]["f1"] == 0.75
    run("report", "corpus", "out.jsonl", "page.html")
    _, error = Path("page.html").read_text().split("<article")
    assert 'data-kind="misplaced"' in error
    assert re.findall('<mark class="arg1">(.*?)</mark>', error) == marked


def test_a_long_report_says_what_it_leaves_out(monkeypatch):
    monkeypatch.setattr(mistakes, "MOST_QUOTED", 3)
    run("report", corpus(), write("out.jsonl", FLAWED), "page.html")
    html = Path("page.html").read_text()
    assert html.count("<article") == 3 and "first 3 of 4 errors" in html


@pytest.mark.slow
def test_the_report_filters_in_a_narrow_browser(page, chromium):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium).new_page(
            viewport={"width": 360, "height": 700}
        )
        tab.goto(page.as_uri())
        tab.click("table a[data-kind=missed]")
        assert tab.locator("article:visible mark.arg2").all_inner_texts() == [FELL["arg2"]]
        tab.goto(f"{page.as_uri()}#errors?{urlencode({'type': 'Explicit', 'doc': 'walk'})}")
        assert tab.locator("article:visible").count() == 2
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.slow
def test_the_tables_count_the_errors_that_their_links_show(chromium):
    from playwright.sync_api import sync_playwright

    run("report", corpus(), write("out.jsonl", [*FLAWED, SHORT]), "page.html")
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium).new_page()
        tab.goto(Path("page.html").resolve().as_uri())
        counted = {}
        for link in tab.locator("table a").all():
            link.click()
            assert tab.locator("article:visible").count() == int(link.inner_text())
            counted[link.get_attribute("data-type") or link.get_attribute("data-gold")] = link.inner_text()
        assert counted.items() >= {"AltLex": "1", "Implicit": "1", "Explicit": "2", CONTRAST: "1"}.items()
