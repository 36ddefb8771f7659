import re
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from gtsense.core.found import FoundRelation
from gtsense.core.relation import Prediction
from gtsense.core.senses import OWN, PDTB3, Scheme
from gtsense.pages import marks
from gtsense.pages import reading as page
from gtsense.pages.reading import Shown, notebook_html, reading_page

REASON, CONTRAST, CONDITION = "Contingency.Cause.Reason", "Comparison.Contrast", "Contingency.Condition"
MARKUP = "</script><img src=x onerror=\"document['title']='run'\">{{ 7 * 7 }}<!--&amp;"


def found(text, sense, arg1, connectives, arg2, confidence=0.9):
    def spans(*parts):
        return tuple((text.rindex(part), text.rindex(part) + len(part)) for part in parts)

    kind = "Explicit" if connectives else "Implicit"
    prediction = Prediction(sense, confidence, {})
    return FoundRelation(kind, prediction, "", "", "", spans(arg1), spans(*connectives), spans(arg2))


def walk(before=""):
    text = f"{before}We 😀 stayed in because it rained.\r\nIf it clears, then we go.  Ann won't."
    relations = [
        found(text, REASON, "We 😀 stayed in", ["because"], "it rained", 0.98),
        found(text, CONDITION, "we go", ["If", "then"], "it clears", 0.57),
        found(text, CONTRAST, "we go", [], "Ann won't", 0.4),
    ]
    return Shown("walk", text, relations)


def html_of(*documents, scheme=PDTB3, model="builtin:fast", **options):
    return "".join(reading_page(iter(documents), scheme, model, **options))


def marks_of(html):
    """Each mark's relation, whether the keyboard stops there, and its text."""
    tags = re.findall(r'<mark [^>]*data-relation="(\d+)"( tabindex)?[^>]*>(.*?)</mark>', html)
    return [(int(relation), bool(stop), text) for relation, stop, text in tags]


def test_a_relation_has_one_stop_however_many_parts_its_connective_has():
    assert marks_of(html_of(walk())) == [
        (0, True, "because"),
        (1, True, "If"),
        (1, False, "then"),
        (2, True, ""),
    ]


def test_relations_that_share_a_place_each_have_a_mark():
    text = "We left as soon as it rained."
    relations = [found(text, REASON, "We left", [words], "it rained") for words in ("as soon as", "soon")]
    html = html_of(Shown("shared", text, [*relations, relations[0]]))
    assert marks_of(html) == [(0, True, "as soon as"), (2, True, ""), (1, True, "")]


@given(st.text("ab <&.\n\r\f😀", min_size=1, max_size=60), st.data())
def test_blocks_hold_the_whole_text_and_every_relation(text, data):
    span = st.tuples(st.integers(0, len(text) - 1), st.integers(1, 9)).map(lambda it: (it[0], sum(it)))
    places = data.draw(st.lists(st.tuples(st.lists(span, max_size=2), span), max_size=6))
    relations = [
        FoundRelation("", Prediction(REASON, 1, {}), "", "", "", (), tuple(sorted(connective)), (arg2,))
        for connective, arg2 in places
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(marks, "BLOCK", 8)
        blocks = marks.marked_blocks(text, relations, [""] * len(relations))
    written = [unescape(re.sub("<[^>]*>", "", block.html)) for block in blocks]
    assert "".join(written) == text
    assert written == [text[block.start : block.start + block.length] for block in blocks]
    assert sum(block.html.count("tabindex") for block in blocks) == len(relations)


@pytest.mark.parametrize("unit", ["One. Two\r\n", "One two. ", "word ", "字"])
def test_a_long_text_is_cut_at_its_best_breaks(unit):
    blocks = marks.marked_blocks(unit * 20_000, [], [])
    assert all(block.length <= marks.BLOCK and block.start % len(unit) == 0 for block in blocks)


def test_text_names_and_labels_stay_text():
    text = f"{MARKUP} so \ud800"
    document = Shown(MARKUP + "\udcff", text, [found(text, MARKUP, MARKUP, ["so"], "\ud800")])
    options = {"scheme": Scheme(OWN, (MARKUP,)), "model": MARKUP}
    for html in (html_of(document, **options), html_of(document, document, **options)):
        assert b"<img" not in html.encode() and html.count("</script>") == 2 and "{{ 7 * 7 }}" in html


def test_senses_of_every_level_have_plain_words_and_their_top_class():
    senses = ["Contingency", "Contingency.Cause", REASON]
    html = html_of(Shown("a", "a b", [found("a b", sense, "a", [], "b") for sense in senses]))
    assert all(words in html for words in ("cause, condition or purpose", "cause and effect", "a reason"))
    assert re.findall(r'<mark class="(\w+)"', html) == ["look1"] * 3


def test_own_labels_keep_their_looks_from_page_to_page():
    def looks(*labels):
        document = Shown("a", "a b", [found("a b", label, "a", [], "b") for label in labels])
        html = html_of(document, scheme=Scheme(OWN, ("attack", "support", "Temporal")))
        return re.findall(r'<mark class="(\w+)"', html)

    every = looks("attack", "support", "Temporal")
    assert len(set(every)) == 3 and looks("support") == every[1:2]


def test_the_page_says_what_it_leaves_out():
    assert "This page holds" not in html_of(walk(), total=1)
    assert "the first 2 of 1,200 documents." in html_of(walk(), walk(), total=1200)
    assert "only the beginning of the text" in html_of(walk(), total=1, cut_short=True)
    assert "of 3 documents, and only the beginning" in html_of(walk(), walk(), total=3, cut_short=True)


def test_a_page_with_nothing_to_mark_says_so():
    html = html_of(Shown("blank", "", []), Shown("short", "Hello.", []))
    assert "This document is empty" in html and "No relations were found" in html
    assert "There were no documents" in html_of()


def test_a_notebook_cuts_a_long_text_itself(monkeypatch):
    monkeypatch.setattr(page, "MOST_CHARACTERS", 30)
    html = unescape(notebook_html(walk(), PDTB3))
    assert marks_of(html) == [(0, True, "because")] and "only the beginning" in html and "Ann" not in html


def test_an_untrusted_notebook_is_left_with_a_hint():
    assert re.sub("<[^>]*>", "", notebook_html(walk(), PDTB3)).strip().startswith("Relations found: 3. Trust")


def lit(tab):
    return tab.evaluate("[...CSS.highlights.values()].map((ranges) => [...ranges].join('|'))")


def copied(tab):
    return tab.evaluate(
        "getSelection().selectAllChildren(document.querySelector('.text')), `${getSelection()}`"
    )


@pytest.mark.slow
@pytest.mark.parametrize("before", ["", "\n𝒜\0\x1b\x85\r\f\ud800 <b>\r\n" * 900], ids=["plain", "odd"])
def test_pointing_shows_the_arguments_the_sense_and_the_confidence(visit, before):
    tab = visit(html_of(walk(), walk(before)))
    tab.locator("article").last.get_by_text("because").hover()
    assert lit(tab) == ["We 😀 stayed in", "because", "it rained"]
    assert all(it in tab.inner_text("#card") for it in ("A reason", "98%", "We 😀 stayed in", "it rained"))
    tab.locator("article").last.get_by_text("then").hover()
    assert lit(tab) == ["we go", "If|then", "it clears"] and "57%" in tab.inner_text("#card")


@pytest.mark.slow
def test_a_copy_is_the_text_as_it_was_written(visit):
    document = walk(f"\n  {MARKUP}\tשלום\r\n\r\n" + "No line ends here. " * 1000)
    tab = visit(html_of(document))
    assert tab.text_content(".text") == copied(tab) == document.text


@pytest.mark.slow
def test_each_kind_of_line_end_ends_one_line(visit):
    tab = visit(
        html_of(*(Shown("", f"a{end}b{end}{end}c", []) for end in ("\n", "\r\n", "\r", "\f", "\u2028")))
    )
    assert len({round(text.bounding_box()["height"]) for text in tab.locator(".text").all()}) == 1


@pytest.mark.slow
def test_the_keyboard_reaches_each_relation_that_is_not_hidden(visit):
    def stops():
        tab.focus("#clear" if tab.is_visible("#clear") else "#filters [data-action=next]")
        for _ in range(tab.locator("mark[tabindex]").count()):
            tab.keyboard.press("Tab")
            yield lit(tab)[-1]

    tab = visit(html_of(*[Shown("", "Above.\n" * 200, [])] * 45, walk("Far below.\n" * 2000)))
    assert list(stops()) == ["it rained", "it clears", "Ann won't"]
    tab.keyboard.press("Escape")
    assert lit(tab) == []
    tab.get_by_label("Contingency").uncheck()
    assert list(stops()) == ["Ann won't"]


@pytest.mark.slow
def test_filters_combine_and_count(visit):
    def shown():
        return tab.locator("mark:not(.off)").all_text_contents()

    tab = visit(html_of(walk()))
    tab.locator("mark").last.hover()
    tab.fill("#confidence", "55")
    assert shown() == ["because", "If", "then"] and lit(tab) == []
    assert tab.locator("#type option").all_text_contents() == [
        "Any type",
        "Explicit: with a connective (2)",
        "Implicit: only implied (0)",
    ]
    tab.select_option("#sense", label="Cause.Reason: a reason (1)")
    assert shown() == ["because"] and tab.inner_text("#shown") == "1 of 3 shown"
    assert tab.locator(".chip small").all_text_contents() == ["1", "0"]
    tab.get_by_text("then").hover()
    assert lit(tab) == []
    tab.click("#clear")
    tab.select_option("#type", "Implicit")
    assert shown() == [""]


@pytest.mark.slow
@pytest.mark.parametrize("edge", ["start", "end"])
def test_a_tap_in_a_narrow_window_shows_a_card_that_leaves_the_mark_in_view(visit, edge):
    document = walk("x" * 300 + "\n" * 40)
    document = document._replace(name="n" * 200, text=document.text + "\n" * 40)
    tab = visit(html_of(document), width=360, has_touch=True)
    mark = tab.locator("mark").last
    mark.evaluate(f"(mark) => (mark.scrollIntoView(), scrollBy(0, {-640 if edge == 'end' else 0}))")
    mark.tap()
    place, card = mark.bounding_box(), tab.locator("#card").bounding_box()
    assert lit(tab)[-1] == "Ann won't" and 0 <= card["y"] <= 700 - card["height"]
    assert not card["y"] - place["height"] < place["y"] < card["y"] + card["height"]
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    tab.tap("#close")
    assert lit(tab) == []


@pytest.mark.slow
def test_an_own_label_is_shown_as_it_is(visit):
    document = Shown("a", "a so b", [found("a so b", MARKUP, "a", ["so"], "b")])
    tab = visit(html_of(document, scheme=Scheme(OWN, (MARKUP,))))
    tab.hover("mark")
    assert (
        tab.inner_text("#meaning") == tab.inner_text(".chip span") == MARKUP and tab.title() == "a: gtsense"
    )


@pytest.mark.slow
def test_outputs_in_a_notebook_keep_apart_and_fit_their_text(visit):
    cells = [notebook_html(document, PDTB3) for document in (walk(), walk("Line.\n" * 200))]
    tab = visit(f"<meta charset=utf-8><style>mark {{ display: none }}</style>{''.join(cells)}")
    short, long = tab.frames[1:]
    short.get_by_text("because").hover()
    assert lit(short)[-1] == "it rained" and lit(long) == lit(tab) == []
    short.wait_for_function("() => Math.abs(document.body.offsetHeight - innerHeight) <= 1")
    long.wait_for_function("() => innerHeight === 600")


def many(count=400):
    plain = Shown("", "Nothing to see.\n" * 5, [])
    return [(walk() if number % 100 == 99 else plain)._replace(name=f"d{number}") for number in range(count)]


def is_in_view(tab, selector):
    """In the window, and under nothing else."""
    return tab.locator(selector).first.evaluate(
        """(it) => { const { x, y, width, height } = it.getBoundingClientRect();
        return it.contains(document.elementFromPoint(x + width / 2, y + height / 2)); }"""
    )


@pytest.mark.slow
def test_a_document_is_found_by_its_name_or_text_and_counted_under_the_filters(visit):
    tab = visit(html_of(*many()))
    tab.keyboard.press("/")
    assert "400 documents. The first 300" in tab.inner_text("#listed")
    tab.keyboard.type("ann WON")
    assert tab.locator("#list bdi").all_inner_texts() == ["d99", "d199", "d299", "d399"]
    tab.fill("#search", "d299")
    tab.keyboard.press("Enter")
    assert tab.inner_text("h2:focus") == "d299 3 relations" and is_in_view(tab, "h2:focus")
    tab.select_option("#sense", REASON)
    assert tab.locator("h2").nth(299).text_content() == "d299 1 of 3 relations"
    tab.get_by_role("button", name="Documents").click()
    tab.fill("#search", "")
    assert tab.locator("#list small").all_inner_texts() == ["1 of 3 relations"] * 4


@pytest.mark.slow
@pytest.mark.parametrize("width", [1200, 360])
def test_next_and_previous_go_round_the_matches(visit, width):
    def place():
        assert is_in_view(tab, "mark.current")
        return tab.locator("article:has(mark.current) h2 bdi").inner_text()

    tab = visit(html_of(*many()), width)
    tab.select_option("#sense", REASON)
    assert tab.inner_text("#chosen") == "Contingency › Cause › Reason: a reason"
    assert tab.evaluate("document.documentElement.scrollWidth") == width
    tab.locator("#filters").get_by_label("Next relation").click()
    assert [place(), *(tab.keyboard.press(key) or place() for key in "nppp")] == [
        "d99",
        "d199",
        "d99",
        "d399",
        "d299",
    ]


@pytest.mark.slow
def test_the_filter_bar_scrolls_nothing_and_outlives_a_reload(visit):
    tab = visit(html_of(*many()))
    tab.evaluate("scrollTo(0, 3000)")
    tab.get_by_label("Contingency").evaluate("(it) => it.focus({ preventScroll: true })")
    before = tab.evaluate("scrollY")
    for _ in range(6):
        tab.keyboard.press("Tab")
    assert tab.evaluate("[scrollY, document.activeElement.id]") == [before, "confidence"]
    tab.get_by_label("Comparison").uncheck()
    tab.select_option("#type", "Explicit")
    tab.fill("#confidence", "60")
    tab.reload()
    assert tab.inner_text("#shown") == "4 of 12 shown" and tab.input_value("#type") == "Explicit"
    assert not tab.get_by_label("Comparison").is_checked()


@pytest.mark.slow
def test_a_long_card_stays_in_the_window_and_the_next_opens_at_its_top(visit):
    first, second = "One two three. " * 99, "Four five six. " * 99
    text = f"{first} because {second} so"
    relations = [found(text, REASON, first, [word], second) for word in ("because", "so")]
    tab = visit(html_of(Shown("long", text, relations)))
    tab.keyboard.press("n")
    tab.evaluate("scrollTo(0, 200)")
    card = tab.locator("#card")
    assert card.evaluate("(it) => (it.scrollTop = 99, it.scrollTop > 0)")
    assert card.bounding_box()["y"] + card.bounding_box()["height"] <= 700
    tab.keyboard.press("n")
    assert card.evaluate("(it) => it.scrollTop") == 0


@pytest.mark.slow
def test_the_card_names_the_roles_and_the_type_in_plain_words(visit):
    document = Shown("a", "a b", [found("a b", "EntRel", "a", [], "b")])
    document.relations[0] = replace(document.relations[0], type="EntRel")
    tab = visit(html_of(walk(), document))
    tab.keyboard.press("n")
    assert tab.locator("dt").all_inner_texts() == ["Arg1: effect", "Connective", "Arg2: cause"]
    tab.keyboard.press("p")
    assert tab.inner_text("#kind") == "EntRel: about the same entity" and "effect" not in tab.inner_text("dl")


def test_each_line_has_the_direction_of_its_first_letter():
    text = "1.\n(שלום) world\r\n\n2.\nعالم\nHello (שלום)\n" + "שלום world. " * 600
    blocks = marks.marked_blocks(text, [], [])
    assert [it.direction for it in blocks] == ["rtl", "ltr", "rtl", "rtl"]
    assert [it.start for it in blocks[:3]] == [0, text.index("Hello"), text.index("שלום world")]


@pytest.mark.slow
def test_right_to_left_lines_with_brackets_are_laid_out_as_in_an_editor(visit):
    lines = ["English (שלום) first.", "נשארנו בבית (at home) כי ירד גשם (הרבה).", "(אבל) זה [1] נגמר (OK)."]
    text = "\n".join(lines)
    tab = visit(html_of(Shown("a", text, [found(text, REASON, "נשארנו בבית", ["כי"], "ירד גשם")])))
    order = """(it) => { const boxes = [], nodes = document.createTreeWalker(it, NodeFilter.SHOW_TEXT);
        while (nodes.nextNode()) for (const [at, letter] of [...nodes.currentNode.data].entries()) {
            const range = new Range();
            range.setStart(nodes.currentNode, at), range.setEnd(nodes.currentNode, at + 1);
            if (letter.trim()) boxes.push([range.getBoundingClientRect(), letter]);
        }
        boxes.sort(([a], [b]) => Math.abs(a.y - b.y) > 12 ? a.y - b.y : a.x - b.x);
        return boxes.map(([, it]) => it).join(""); }"""
    ours = tab.locator(".text").evaluate(order)
    tab.set_content("<main>" + "".join(f"<p dir=auto>{line}</p>" for line in lines))
    assert ours == tab.locator("main").evaluate(order)
