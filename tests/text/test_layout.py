"""Plain text as paragraphs, sentences and passages."""

import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gtsense.text.paragraphs import stretches
from gtsense.text.passages import OWN_WORDS, WORDS_AFTER, WORDS_BEFORE, passages
from gtsense.text.sentences import LONGEST_SENTENCE, sentences
from gtsense.text.words import PARAGRAPH, SENTENCE

PARAGRAPHS = [
    "A note on the ferry",
    'The ferry didn\'t sail on Monday, because the wind had risen to a gale overnight. "We will try at noon," Dr. '
    "Holt told the forty people on the quay - most of whom had been there since 6. Some of them went home.",
    "It left at dusk.",
    "Passengers can claim a refund if they have kept their tickets. Otherwise they can travel free on another day.",
]
CLEAN = "\n\n".join(PARAGRAPHS)


def words(text):
    return [(word.form, word.gap) for sentence in sentences(text) for word in sentence]


def split(text, markdown=False):
    return [text[it[0].begin : it[-1].end] for it in sentences(text, markdown)]


@pytest.mark.parametrize("width", range(40, 101, 3))
def test_hard_wrapping_changes_nothing(width):
    assert words("\n\n".join(textwrap.fill(it, width) for it in PARAGRAPHS)) == words(CLEAN)


@pytest.mark.parametrize(
    "saved",
    [
        "\n".join(PARAGRAPHS),
        "\r".join(PARAGRAPHS),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("'", "’").replace('"We', "“We").replace('"', "”"),
        CLEAN.replace(" ", "\xa0").replace("\n\n", " \n\t\n\n"),
        "\n\n".join(textwrap.fill(it, 50) for it in PARAGRAPHS).replace("\n", "\n\n"),
        CLEAN.replace("because", "**because**"),
        CLEAN.replace("Some of", "\nSome of").replace("Otherwise", "\nOtherwise").replace('. "We', '.\n"We'),
    ],
    ids=[
        "a paragraph a line",
        "CR",
        "CRLF",
        "curly",
        "odd spaces",
        "double-spaced",
        "emphasis",
        "a sentence a line",
    ],
)
def test_the_way_of_saving_changes_nothing(saved):
    assert words(saved) == words(CLEAN)


def gaps(text):
    return [sentence[0].gap for sentence in sentences(text)]


def test_a_sentence_a_line_without_blank_lines_is_one_paragraph():
    lines = ["The road over the pass was closed.", "A landslide had buried both lanes.", "We took the train."]
    assert words("\n".join(lines)) == words(" ".join(lines))
    assert gaps("\n".join(lines * 1000)).count(PARAGRAPH) == 1


def test_double_spaced_text_without_wider_gaps_keeps_its_sentences_together():
    wrapped = textwrap.fill(PARAGRAPHS[1], 50)
    assert words(wrapped.replace("\n", "\n\n")) == words(PARAGRAPHS[1])


@pytest.mark.parametrize(
    "lines",
    [
        [
            "i wanted the blue one but they only had red",
            "server is down cuz someone pushed to prod",
            "ok ill wait",
        ],
        [
            "Anna: are you there",
            "Ben: yes why",
            "Anna: the printer on the second floor has jammed again",
            "ok?",
        ],
        [
            "Are you coming tonight?",
            "no i have to work because my boss is ill",
            "ok see you tomorrow.",
            "sure thing",
            "bring the keys.",
        ],
        [
            "I wanted the blue one but they only had the red one in my size",
            "The server is down again because someone pushed to production",
            "We should really write down who is allowed to do that and when",
            "Nobody reads what we write down so I would rather lock it all",
            "That is fine with me as long as I get a key for the weekends",
        ],
        [
            "i missed the bus this morning",
            "so i had to walk all the way",
            "my boss was not happy at all",
            "she made me stay until seven",
            "now i am too tired to go out",
        ],
        [
            "Are you there",
            "The server is down again because someone pushed to production",
            "Not me.",
            "I know",
            "Restart it.",
        ],
    ],
)
def test_chat_lines_are_the_sentences_of_one_paragraph(lines):
    assert split("\n".join(lines)) == lines
    assert gaps("\n".join(lines)) == [PARAGRAPH] + [SENTENCE] * (len(lines) - 1)


@pytest.mark.parametrize("sent_at", ["[12/03/2024, 10:15:02] ", "3/12/24, 9:15 PM - ", "[10:15] "])
def test_an_exported_chat_gives_its_messages_without_their_times(sent_at):
    lines = ["Anna: are you coming", "Ben: no I have to work", "Anna: ok see you then", "Ben: sure, see you"]
    assert split("\n".join(sent_at + it for it in lines * 2)) == lines * 2


def test_wrapped_speech_without_punctuation_is_no_chat():
    speech = "so we went down to the harbour and there was nobody there because the ferry had left " * 4
    assert words(textwrap.fill(speech, 60)) == words(speech)


def test_lines_broken_by_clause_are_no_chat():
    text = "We went down to the harbour\nbecause the ferry was due\nat noon.\nNobody was there\nwhen we came."
    assert "\n".join(split(text)) == text and len(split(text)) == 2


def test_quoted_sentences_are_split_and_keep_their_marks():
    assert split('She said, "It is late. We must go." "Why?" he asked.') == [
        'She said, "It is late.',
        'We must go."',
        '"Why?" he asked.',
    ]


def test_a_heading_or_an_item_is_never_joined_to_the_next_sentence():
    text = "# Tools\nyou need these:\n- a saw\n- a long ruler\n  made of steel\n2. glue\nSummary\n=======\nIt is cheap."
    assert split(text) == [
        "Tools",
        "you need these:",
        "a saw",
        "a long ruler\n  made of steel",
        "glue",
        "Summary",
        "It is cheap.",
    ]


@pytest.mark.parametrize(
    "lines",
    [
        [
            "Things that you should consider first",
            "- The cost of the whole project",
            "- The time that it will all take",
            "Overall, it is worth it.",
        ],
        ["**Why the first plan did not work out**", "The team had too little time for it."],
        ["Why the first plan did not work out", "The team had too little time for it."],
        ["✅ The cost of the whole project", "✅ The time that it will all take"],
        ["a) the cost of the whole project", "b) the time that it will all take"],
    ],
)
def test_short_lines_of_like_length_are_no_wrapped_sentence(lines):
    assert len(split("\n".join(lines))) == len(lines)


@pytest.mark.parametrize(
    "text",
    [
        "She left.\n\n~~~\n\nHe stayed.\n\n~~~\n",
        "She left.\n```\nHe stayed. ```",
        "1. ```sh\n   make\n   ```\n2. She left.\n\nHe stayed.\n```\nmake\n```",
    ],
)
def test_what_only_looks_like_a_fence_hides_no_prose(text):
    assert split(text) == ["She left.", "He stayed."]


def test_code_is_passed_over():
    text = "Run it.\n\n```py\nif a and b:\n\n    go()\n```\nThen wait.\n\n    while True: pass\n\n- Stop.\n\n    Now."
    assert split(text, markdown=True) == ["Run it.", "Then wait.", "Stop.", "Now."]
    assert "while True: pass" in split(text)
    assert split("~~~~~~\nA rule is no fence.") == ["A rule is no fence."]


@pytest.mark.parametrize("text", ["It rained and we left. " * 1500, "word " * 9000, "雨" * 300_000], ids=len)
def test_passages_are_bounded_and_own_each_word_once(text):
    found = list(passages(text))
    assert [at for it in found for at in it.begins[slice(*it.own)]] == [
        w.begin for s in sentences(text) for w in s
    ]
    assert len(found) > 2 and all(it.own[0] >= WORDS_BEFORE for it in found[1:])
    assert max(len(it.forms) for it in found) < OWN_WORDS + WORDS_BEFORE + WORDS_AFTER + 3 * LONGEST_SENTENCE


def test_words_and_sentences_are_counted_as_people_count_them():
    (passage,) = passages("She didn't pay $3.50 - it was half-price. Good!")
    assert (passage.word_count(), passage.sentence_count()) == (8, 2)


@given(
    st.lists(st.sampled_from([*"ab.!\"'*#-|>`~\n\r\t \0\ud800\u2028\x1c\xad¨", "Cd", "1. ", "```"])).map(
        "".join
    )
)
def test_any_text_has_paragraphs_and_words_in_order(text):
    for extents in (
        [it[:2] for it in stretches(text)],
        [(w.begin, w.end) for s in sentences(text) for w in s],
    ):
        places = [at for extent in extents for at in extent]
        assert places == sorted(places) and all(0 <= begin < end <= len(text) for begin, end in extents)
