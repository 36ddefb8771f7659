"""Sentence boundaries, and the prose of texts that come from print or are written in Markdown."""

import json
import textwrap
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gtsense
from gtsense.io.spans import SPAN_FIELDS, extents_of
from gtsense.model.finder.spans import PassageSpans
from gtsense.text.connective_tables import ConnectiveTables
from gtsense.text.passages import passages
from gtsense.text.words import SENTENCE, Rules

FAULTS = Path(__file__).parents[1] / "faults"


def fault(name):
    return (FAULTS / "sentences" / f"{name}.txt").read_text("utf-8")


def read(text, markdown=False, language="en"):
    """Each sentence as an argument would show it, once its spans are known to hold the same letters."""
    shown = []
    for passage in passages(text, markdown, Rules(language)):
        spans, own = PassageSpans(passage), range(*passage.own)
        starts = [at for at in own if passage.gaps[at] >= SENTENCE]
        for sentence in map(range, starts, [*starts[1:], own.stop]):
            row = {"arg1": spans.text(sentence), "arg1spans": spans.extents(sentence)}
            extents_of("arg1", row, text, Path("text"), "")
            shown.append(" ".join(row["arg1"].split()))
    return shown


@pytest.fixture(scope="module")
def fast():
    return gtsense.load("builtin:fast")


def relations(model, text, **options):
    found = model.parse(text, **options)
    for row in (it.row() for it in found):
        for field in SPAN_FIELDS:
            extents_of(field, {key.replace("_", ""): it for key, it in row.items()}, text, Path("text"), "")
    return [(it.arg1, it.connective, it.arg2, it.sense) for it in found]


@pytest.mark.parametrize(
    "name, language, count",
    [
        ("line-each", "en", 3),
        ("double-spaced", "en", 3),
        ("chat", "en", 3),
        ("apostrophes", "en", 5),
        ("single-quotes", "en", 4),
        ("bare-cite", "en", 4),
        ("emoji-after", "en", 3),
        ("et-al", "en", 1),
        ("pdf-hyphen", "en", 2),
        ("page-break", "en", 3),
        ("de-ordinal", "de", 3),
        ("de-caps", "de", 4),
        ("fr-title", "fr", 2),
        ("zh-stops", "zh", 5),
    ],
)
def test_each_fault_has_its_number_of_sentences(name, language, count):
    assert len(read(fault(name), language=language)) == count


@pytest.mark.parametrize(
    "language, text",
    [
        ("en", "He left. |(It was late. |Nobody minded.) |We stayed. |[It rained. |We ran.]"),
        ("en", "‘Who is it?’ she asked. |‘It’s me. |Open up!’ |The dogs’ bowls were empty."),
        ("en", "We won! 🎉🎉 |It hurt. :( |She left.👩‍⚕️ |Good."),
        ("en", "Okoro et al. (2019) found it. |Li et al., in turn, did not. |Nor did Roy et al."),
        ("en", "It is in Fig.3 Left. |We use v1.2 Beta. |It costs 3.50 Euros."),
        ("de", "Im 19. Jahrhundert kam Prof. Dr. Kern. |Sie wurde 12. |Danach zog sie um."),
        ("de", "„Stehen wir?“, fragte er. |„Ja.“ |»Ich danke dir. |Karl IV. kommt.«"),
        ("fr", "Mme. Roy voit Me. Blanc et le Pr. Noir. |« Partons. |Vite ! » |« Non. »"),
        ("es", "El Sr. Ruiz y la Dra. Paz ven a Dña. Ana. |¿Se van? |¡Sí!"),
        ("it", "Il Sig. Rossi vede l'Avv. Bini e il prof. Gallo. |Partono."),
        ("nl", "Dhr. Smit en mevr. Bos zien dr. Vos. |Ze gaan."),
        ("pl", "Prof. Nowak mieszka przy ul. Długiej, jak m.in. Jan. |Zajął 3. miejsce."),
        ("pt", "O Sr. Lima e a Dra. Reis moram na Av. Brasil. |Saem."),
        ("ru", "Проф. Иванов живёт в г. Москве на ул. Мира. |Он ушёл."),
        ("tr", "Doç. Dr. Ak geldi. |II. Dünya Savaşı bitti. |O 3. Cadde'de oturuyor."),
        ("zh", "他说：“下雨了。|我们走吧。”|“好的！”|3个人来了？|OK。|《红楼梦》很好。"),
    ],
)
def test_sentences_end_at_the_bars(language, text):
    assert read(text.replace("|", ""), language=language) == [it.strip() for it in text.split("|")]


@pytest.mark.parametrize("cited", ["12", "3,4", "5–7", "¹²", "[3]", " [3, 4]", "[3][14]"])
def test_citation_numbers_are_no_part_of_the_prose(cited):
    assert read(f"It lowered the fever.{cited} However, it hurt.{cited}") == [
        "It lowered the fever.",
        "However, it hurt.",
    ]


@pytest.mark.parametrize(
    "lines, whole",
    [
        ("be-\ncause", "because"),
        ("be-\r\n   cause", "because"),
        ("be\xad\ncause", "because"),
        ("BE-\nCAUSE", "BECAUSE"),
        ("Anglo-\nSaxon", "Anglo-Saxon"),
        ("out-of-\ndate", "out-of-date"),
        ("long-term and long-\nterm", "long-term and long-term"),
        ("state-\nowned", "state-owned"),
        ("twenty-\nfive", "twenty-five"),
        ("de-\nbased", "debased"),
        ("pre-\nand post-war", "pre- and post-war"),
    ],
)
def test_a_word_that_a_line_broke_is_whole(lines, whole):
    sentence = (
        "The first of the lines is long, and has the word {} in it, and the second line is just as long."
    )
    assert read(sentence.format(lines)) == [sentence.format(whole)]


STORY = " ".join(
    f"The team walked along ridge {name} for three days because the Warden had seen nests there. It found none."
    for name in "abcdefghijkl"
)


@pytest.mark.parametrize(
    "margin",
    [
        "\n\n{}\n\nBirds of the Ridge\n\n",
        "\n{}\nBirds of the Ridge\n",
        "\n\n- {} -\n\n",
        "\nPage {} of 20\n",
        "\n\fBirds of the Ridge\n",
        "\nBirds of the Ridge {}\n",
    ],
)
@pytest.mark.parametrize("height", [4, 5, 6])
def test_page_numbers_and_running_heads_are_no_part_of_the_prose(margin, height):
    lines = textwrap.wrap(STORY, 60)
    pages = ["\n".join(lines[at : at + height]) for at in range(0, len(lines), height)]
    printed = pages[0] + "".join(margin.format(number) + page for number, page in enumerate(pages[1:], 8))
    assert read(printed) == read(STORY)


def test_a_sentence_goes_on_with_a_name_on_the_next_page():
    text = (
        "The team walked for three days. They turned back because{}Anna had hurt her foot on the only path."
    )
    assert read(text.format("\n\n12\n\n\fBirds of the North\n\n")) == read(text.format(" "))


def test_a_word_that_a_page_broke_is_whole():
    text = fault("page-break").replace("because", "be-").replace("the snow", "cause the snow")
    assert read(text) == read(fault("page-break"))


@pytest.mark.parametrize(
    "text",
    [
        "how many chairs did you order for the party\n14\nok that should do",
        "The first part of the story ends here, in the snow.\n\n2\n\nThe Thaw\n\nIt came late.",
        "The values lie in the interval [0, 1] and are stored in a[1], as shown in [7].",
    ],
)
def test_numbers_that_belong_to_the_text_stay(text):
    assert " ".join(read(text)).split() == text.split()


@pytest.mark.parametrize(
    "language, text",
    [("de", "Er kam, schließlich regnete es. Nun gut."), ("tr", "Eve gelip hemen uyudu. Işık söndü.")],
)
def test_text_in_capitals_has_the_same_connectives(language, text):
    tables = ConnectiveTables.load()

    def found(text):
        (passage,) = passages(text, rules=tables.rules(language))
        return [(it.at, it.entry) for it in tables.table(language).matches(passage.forms, passage.gaps)]

    assert found((text.replace("i", "İ") if language == "tr" else text).upper()) == found(text) != []


@pytest.mark.parametrize(
    "markdown, prose",
    [
        ('See [the *new* map](https://example.org/a_(b) "Map"), then go.', "See the new map, then go."),
        ("See [the map][m] and [m].\n\n[m]: https://example.org/a", "See the map and m."),
        ("[![Built](b.svg)](https://example.org)\n\nIt ![a *cat*](c.png) ran.", "It ran."),
        ("It is **un**wise, ~~not~~ _so_ `a*b*c` is 2 * 3.", "It is unwise, not so a*b*c is 2 * 3."),
        ("Go <!-- not\nyet --> <b>now</b>,<br>Al &amp; Bo\\!", "Go now, Al & Bo!"),
        ("<!-- one\n\ntwo -->\n<script>\nrun()\n</script>\n<p>It ran.</p>", "It ran."),
        ("---\r\ntitle: A walk\r\n---\r\nWe [went\r\nfar](a.md).", "We went far."),
        ("---\n# Made by hand\ntags:\n- a\n\nabout: >\n  A walk.\n---\nWe went.", "We went."),
        ("---\n\nWe went far\n\n---\n", "We went far"),
        ("> We left because\n> it rained.[^1]", "We left because it rained."),
        ("~~~\ncode\n~~~\n\n- [x] Write to <https://example.org>", "Write to https://example.org"),
    ],
)
def test_markdown_gives_only_its_prose(markdown, prose):
    assert read(markdown, markdown=True) == [prose]


PIECES = [*"ab.[]()*_`<>&\\!#-~ \n\r\f1\xad", "Cd", "](u)", "&amp;", "<!--", "-->", "be-\n", "\n\n", "<p>"]


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.booleans())
def test_the_spans_of_any_text_hold_the_letters_that_are_shown(text, markdown):
    assert all(read(text, markdown))


@pytest.mark.parametrize("first", ["# Chapter one", "Note: we left."])
def test_prose_between_two_rules_is_no_front_matter(first):
    assert read(f"---\n{first}\n\nWe came back.\n\n---\n\nEnd.", markdown=True)[1:] == [
        "We came back.",
        "End.",
    ]


def test_markdown_has_the_relations_of_its_plain_text(fast):
    text, plain = ((FAULTS / "files" / f"library.{it}").read_text("utf-8") for it in ("md", "txt"))
    assert relations(fast, text, markdown=True) == relations(fast, plain) != []
    spans = [span for it in fast.parse(text, markdown=True) for span in it.arg1_spans + it.arg2_spans]
    assert not set("[]*/<") & {mark for begin, end in spans for mark in text[begin:end]}


def test_relations_are_found_across_what_print_adds(fast):
    assert {"because", "However", "although"} <= {it[1] for it in relations(fast, fault("pdf-hyphen"))}
    across_pages = {it[1]: it[2] for it in relations(fast, fault("page-break"))}
    assert across_pages["because"] == "the snow had covered the only path"
    cited = relations(fast, fault("bare-cite"))
    assert cited and not any(map(str.isdigit, json.dumps([it[:3] for it in cited])))


@pytest.mark.slow
def test_a_reason_is_found_across_et_al():
    assert [it[1:] for it in relations(gtsense.load("builtin:accurate"), fault("et-al"))] == [
        ("Because", "Okoro et al. sampled only in winter", "Contingency.Cause.Reason")
    ]


@pytest.mark.slow
def test_german_in_capitals_has_the_relations_of_ordinary_case():
    model, capitals = gtsense.load("builtin:multilingual"), fault("de-caps")
    ordinary = ". ".join(it.capitalize() for it in capitals.split(". "))
    for noun in ("Strasse", "Nacht", "Baum", "Fussweg", "Arbeiter", "Wind", "Autos", "Küste"):
        ordinary = ordinary.replace(noun.lower(), noun)
    found, expected = (
        [
            (it.connective_spans, it.arg1_spans, it.arg2_spans, it.sense)
            for it in model.parse(text, language="de")
        ]
        for text in (capitals, ordinary)
    )
    assert found == expected != []
