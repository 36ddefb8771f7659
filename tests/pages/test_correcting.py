"""Correct relations in the reading page, and read the saved table as training does."""

import csv
from pathlib import Path

import pytest

from gtsense.io.annotated import read_annotated
from gtsense.pages.reading import Shown
from tests.pages.test_reading_page import CONDITION, CONTRAST, REASON, found, html_of, is_in_view, walk

pytestmark = pytest.mark.slow

RESULT = "Contingency.Cause.Result"
AS_FOUND = [
    ("Explicit", REASON, "We 😀 stayed in", "because", "it rained"),
    ("Explicit", CONDITION, "we go", "If then", "it clears"),
    ("Implicit", CONTRAST, "we go", "", "Ann won't"),
]


@pytest.fixture
def correct(visit):
    def correct(*documents, width=1200, script="", **options):
        Path("study/text").mkdir(parents=True, exist_ok=True)
        for it in documents:
            Path(f"study/text/{it.name}.txt").write_bytes(it.text.encode())
        tab = visit(html_of(*documents, **options), width, script=script)
        press(tab, "Correct")
        return tab

    return correct


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).click()


def keys(tab, *pressed):
    for key in pressed:
        tab.keyboard.press(key)


def drag(tab, words):
    """Select the last occurrence of these words with the mouse."""
    start, end = tab.evaluate(
        """(words) => {
        const text = [...document.querySelectorAll(".text")].findLast((it) => it.textContent.includes(words));
        const begin = text.textContent.lastIndexOf(words);
        const letter = (offset) => {
            const nodes = document.createTreeWalker(text, NodeFilter.SHOW_TEXT), range = new Range();
            while (nodes.nextNode().length <= offset) offset -= nodes.currentNode.length;
            range.setStart(nodes.currentNode, offset), range.setEnd(nodes.currentNode, offset + 1);
            return range.getBoundingClientRect();
        };
        const [first, last] = [letter(begin), letter(begin + words.length - 1)];
        return [[first.left + 1, first.y + 8], [last.right - 1, last.y + 8]]; }""",
        words,
    )
    tab.mouse.move(*start)
    tab.mouse.down()
    tab.mouse.move(*end, steps=4)
    tab.mouse.up()


def saved(tab):
    """Each document's relations, as read from the table's spans."""
    with tab.expect_download() as download:
        press(tab, "Save table")
    download.value.save_as(f"study/{download.value.suggested_filename}")
    return {
        document.doc: [
            (it.type, *it.senses, it.arg1.text, it.connective.text, it.arg2.text) for it in document.relations
        ]
        for document in read_annotated(Path("study"), "utf-8", senses="pdtb3")
    }


def marks(tab):
    return tab.locator("mark").all_text_contents()


def test_each_kind_of_correction_reaches_the_table_outlives_a_reload_and_is_undone(correct, caplog):
    caplog.set_level("INFO", "gtsense")
    document = walk("𝒜😀\r\n\r\n")
    tab = correct(document)
    tab.get_by_text("because").first.click()
    tab.select_option("#new-sense", RESULT)
    drag(tab, "rained.")
    press(tab, "Set Arg2")
    drag(tab, "If it clears, then")  # across the marks of another relation
    press(tab, "Extend Arg2")
    tab.locator("mark", has_text="then").click()
    press(tab, "Delete relation")
    tab.locator("mark:empty").click()
    drag(tab, " then ")
    press(tab, "Set the connective")
    tab.check("#altlex")
    drag(tab, "it clears")
    press(tab, "Add relation")
    drag(tab, "we go")
    press(tab, "Set Arg2")
    tab.select_option("#new-sense", "EntRel")
    tab.get_by_label("Finished").check()
    expected = [
        ("Explicit", RESULT, "We 😀 stayed in", "because", "rained. If it clears, then"),
        ("AltLex", CONTRAST, "we go", "then", "Ann won't"),
        ("EntRel", "EntRel", "it clears", "", "we go"),
    ]
    assert saved(tab) == {"walk": expected} and "placed by its words" not in caplog.text
    tab.reload()
    assert saved(tab) == {"walk": expected} and marks(tab) == ["because", "then", ""]
    assert tab.text_content(".text") == document.text
    keys(tab, *["Control+z"] * 10, "f")
    assert saved(tab) == {"walk": AS_FOUND} and marks(tab) == ["because", "If", "then", ""]


@pytest.mark.parametrize(
    ("text", "forward", "back"),
    [
        ("We left, because rain fell.", "ArrowRight", "ArrowLeft"),
        ("אני (הלכתי), כי ירד גשם.", "ArrowLeft", "ArrowRight"),
    ],
)
def test_the_keyboard_alone_adds_a_relation(correct, text, forward, back):
    tab = correct(Shown("a", text, []))
    keys(tab, forward, f"Shift+{forward}", "a", forward, "c", forward, forward, f"Shift+{back}", "2", "s")
    tab.keyboard.type("Cause.Reason")
    keys(tab, "Escape", "f")
    words = text.rstrip(".").split()
    arg1 = " ".join(words[:2]).rstrip("),")
    assert saved(tab) == {"a": [("Explicit", REASON, arg1, words[2], " ".join(words[3:]))]}


def test_the_table_holds_the_finished_documents_even_without_relations(correct):
    tab = correct(walk(), Shown("none", "Hello.", []), walk()._replace(name="open"), total=9)
    assert "only the documents of this page that you mark as finished" in tab.inner_text("#said")
    press(tab, "Save table")
    assert "No document is finished" in tab.inner_text("#said")
    tab.locator("mark").last.click()
    keys(tab, "Delete")
    for number in (0, 1):
        tab.get_by_label("Finished").nth(number).check()
    tab.select_option("#sense", REASON)
    assert saved(tab) == {"walk": AS_FOUND, "none": []}
    assert "lacks 1 document that you changed" in tab.inner_text("#said")


def test_neither_half_a_relation_nor_half_a_text_can_be_finished(correct):
    tab = correct(Shown("a", "One two.", []), walk(), total=2, cut_short=True)
    drag(tab, "One")
    keys(tab, "a")
    tab.get_by_label("Finished").click()
    assert (
        "needs Arg2 and a sense" in tab.inner_text("#said") and not tab.get_by_label("Finished").is_checked()
    )
    drag(tab, "stayed")
    keys(tab, "2")
    assert "another document" in tab.inner_text("#said")
    keys(tab, "n", "f")
    assert "cut short" in tab.inner_text("#said") and "0 of 2" in tab.inner_text("#progress")


def test_cells_stay_text_in_a_spreadsheet(correct):
    text = '=1+1, "so" @Ann\r\nsaid;\x1b -2 left'
    tab = correct(
        Shown("=name", text, [found(text, RESULT, '=1+1, "so"', ["@Ann\r\nsaid;"], "\x1b -2 left")])
    )
    keys(tab, "f")
    assert saved(tab) == {"=name": [("Explicit", RESULT, '=1+1, "so"', "@Ann said;", "\x1b -2 left")]}
    with open("study/relations.csv", newline="", encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert [row[it] for it in ("doc", "arg1", "connective")] == ["'=name", '\'=1+1, "so"', "'@Ann said;"]
    assert (row["arg1_role"], row["arg2_role"]) == ("cause", "effect")


def test_edits_reach_another_tab_of_the_page_but_no_other_job(correct, visit):
    tab = correct(walk())
    second = visit(html_of(walk()), context=tab.context)
    keys(tab, "n", "Delete")
    second.wait_for_function("() => document.querySelectorAll('mark').length === 3")
    keys(second, "e", "n", "Delete")
    tab.wait_for_function("() => document.querySelectorAll('mark').length === 1")
    other = walk()._replace(text=walk().text.replace("Ann", "Bob"))
    assert marks(visit(html_of(other), context=tab.context)) == ["because", "If", "then", ""]


def test_the_page_says_if_the_browser_keeps_nothing(correct):
    assert not correct(walk()).is_visible("#unkept")
    tab = correct(
        walk(), script="Object.defineProperty(window, 'localStorage', { get() { throw Error(); } })"
    )
    assert tab.is_visible("#unkept")
    keys(tab, "n", "Delete", "f")
    assert saved(tab) == {"walk": AS_FOUND[1:]}


def test_a_narrow_window_has_room_to_correct(correct):
    tab = correct(walk("Above.\n" * 60), width=360)
    keys(tab, "n")
    assert is_in_view(tab, "mark.current") and tab.evaluate("document.documentElement.scrollWidth") == 360
    drag(tab, "stayed")
    press(tab, "Set Arg1")
    keys(tab, "f")
    assert saved(tab)["walk"][0] == ("Explicit", REASON, "stayed", "because", "it rained")


@pytest.mark.parametrize("lines", [0, 3, 6])
def test_the_card_never_covers_the_mark_that_a_key_went_to(correct, lines):
    tab = correct(walk("Above.\n" * lines), Shown("long", "Below.\n" * 60, []), width=360)
    for _ in range(3):
        keys(tab, "n")
        assert is_in_view(tab, "mark.current")


def test_a_saved_table_is_shown_again_and_saved_without_loss(correct, visit, here):
    correct(Shown("a", "We left. It rained.", []), Shown("b", "Hello.", []), Shown("open", "Hello.", []))
    Path("study/relations.csv").write_text(
        'doc,type,sense,arg1,arg2,arg1_spans\na,,"[""reason"", ""contrast""]",We left,It rained,\nb,NoRel,,,,\n'
    )
    here("show", "study", "again.html")
    tab = visit(Path("again.html").read_text("utf-8"))
    keys(tab, "e")
    assert saved(tab) == {"a": [("Implicit", REASON, CONTRAST, "We left", "", "It rained")], "b": []}
