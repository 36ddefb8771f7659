"""Turn the guide's lines (`E | 3 … night bus | because | 3 too few … | reason`) into character spans."""

import re
from dataclasses import dataclass
from itertools import pairwise, product

Span = tuple[int, int]

TYPES = {"E": "Explicit", "A": "AltLex", "I": "Implicit"}
SENSES = {
    "conj": "Expansion.Conjunction",
    "det": "Expansion.Level-of-detail.Arg2-as-detail",
    "sum": "Expansion.Level-of-detail.Arg1-as-detail",
    "inst": "Expansion.Instantiation.Arg2-as-instance",
    "inst1": "Expansion.Instantiation.Arg1-as-instance",
    "equiv": "Expansion.Equivalence",
    "subst": "Expansion.Substitution.Arg2-as-subst",
    "subst1": "Expansion.Substitution.Arg1-as-subst",
    "except": "Expansion.Exception.Arg2-as-excpt",
    "except1": "Expansion.Exception.Arg1-as-excpt",
    "alt": "Expansion.Disjunction",
    "manner": "Expansion.Manner.Arg2-as-manner",
    "manner1": "Expansion.Manner.Arg1-as-manner",
    "reason": "Contingency.Cause.Reason",
    "result": "Contingency.Cause.Result",
    "purp": "Contingency.Purpose.Arg2-as-goal",
    "purp1": "Contingency.Purpose.Arg1-as-goal",
    "cond": "Contingency.Condition.Arg2-as-cond",
    "cond1": "Contingency.Condition.Arg1-as-cond",
    "unless": "Contingency.Negative-condition.Arg2-as-negcond",
    "otherwise": "Contingency.Negative-condition.Arg1-as-negcond",
    "contrast": "Comparison.Contrast",
    "conc": "Comparison.Concession.Arg2-as-denier",
    "conc1": "Comparison.Concession.Arg1-as-denier",
    "sim": "Comparison.Similarity",
    "then": "Temporal.Asynchronous.Precedence",
    "before": "Temporal.Asynchronous.Succession",
    "sync": "Temporal.Synchronous",
    "ent": "EntRel",
    "hyp": "Hypophora",
}

_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")
_EDGE_MARKS = " \t\r\n\xa0.,;:!?…—–-\"'‘’“”„«»¿¡。，、；：！？「」"
_LETTER = r"[^\W\u3400-\u9fff]"  # Chinese has no spaces, so any of its characters may begin a word
_PART = re.compile(r"(\d+)(?:-(\d+)|\s+(.+))?")


class Refused(ValueError):
    """A line that doesn't follow the guide, or whose words don't match the text."""


@dataclass(frozen=True)
class Relation:
    type: str
    sense: list[str]
    arg1: list[Span]
    connective: list[Span]
    arg2: list[Span]


def overlap(first: list[Span], second: list[Span]) -> bool:
    return any(a < d and c < b for (a, b), (c, d) in product(first, second))


class NumberedText:
    """A text, with the span of each sentence that the labeller saw."""

    def __init__(self, text: str, sentences: dict[int, Span]) -> None:
        self.text, self.sentences = text.translate(_PLAIN_QUOTES), sentences

    def relation(self, line: str) -> Relation:
        fields = [field.strip() for field in line.translate(_PLAIN_QUOTES).split("|")]
        if len(fields) != 5 or fields[0] not in TYPES:
            raise Refused("write TYPE | Arg1 | connective | Arg2 | codes")
        letter, first, words, second, codes = fields
        if not codes or not SENSES.keys() >= set(codes.split()):
            raise Refused(f"the codes are {', '.join(SENSES)}")
        if (letter == "I") == bool(words):
            raise Refused("E and A need a connective, and I has none")
        senses = list(dict.fromkeys(SENSES[code] for code in codes.split()))
        own_type = senses[0] in ("EntRel", "Hypophora")
        if own_type and words:
            raise Refused("ent and hyp go with I")
        readings = [it for it in product(self._argument(first), self._argument(second)) if not overlap(*it)]
        if len(readings) != 1:
            raise Refused("the words occur twice: give more" if readings else "the arguments overlap")
        arg1, arg2 = readings[0]
        if not words and arg2 < arg1 and not self._in_one_sentence(arg1 + arg2):
            raise Refused("without a connective, Arg2 is the later sentence")
        connective = self._connective(words, arg1, arg2) if words else []
        if letter == "E":
            arg1, arg2 = _without(arg1, connective), _without(arg2, connective)
        elif (
            len(connective) == 1 and self._just_before(connective[0], arg2) and not overlap(connective, arg1)
        ):
            arg2 = [(connective[0][0], arg2[0][1]), *arg2[1:]]
        arg1, arg2 = self._trimmed(arg1), self._trimmed(arg2)
        if not (arg1 and arg2):
            raise Refused("an argument has no words")
        return Relation(senses[0] if own_type else TYPES[letter], senses, arg1, connective, arg2)

    def unlinked(self, relations: list[Relation]) -> list[Relation]:
        """A NoRel for each two neighbouring sentences of a paragraph that no relation links."""
        found = []
        for first, second in pairwise([span] for span in self.sentences.values()):
            linked = any(
                overlap(first, one) and overlap(second, other)
                for it in relations
                for one, other in ((it.arg1, it.arg2), (it.arg2, it.arg1))
            )
            arg1, arg2 = self._trimmed(first), self._trimmed(second)
            if arg1 and arg2 and not linked and self.text.count("\n", first[0][1], second[0][0]) < 2:
                found.append(Relation("NoRel", ["NoRel"], arg1, [], arg2))
        return found

    def _sentence(self, number: str) -> Span:
        if int(number) not in self.sentences:
            raise Refused(f"there is no sentence {number}")
        return self.sentences[int(number)]

    def _in_one_sentence(self, spans: list[Span]) -> bool:
        return sum(overlap([sentence], spans) for sentence in self.sentences.values()) == 1

    def _find(self, words: str, within: Span) -> list[Span]:
        """Whole words only, but `-ip` is the end of a word."""
        suffix = bool(re.match(r"-\w", words))
        pattern = r"\s+".join(map(re.escape, words[suffix:].split()))
        left = rf"(?<!{_LETTER})" if re.match(_LETTER, words) else ""
        right = rf"(?!{_LETTER})" if re.match(_LETTER, words[-1]) else ""
        found = [it.span() for it in re.compile(left + pattern + right).finditer(self.text, *within)]
        if not found:
            raise Refused(f"{words!r} is not in the text there")
        return found

    def _argument(self, field: str) -> list[list[Span]]:
        """Every way to read the field."""
        readings = [sorted(parts) for parts in product(*map(self._part, re.split(r" \+ (?=\d)", field)))]
        return [parts for parts in readings if all(a[1] <= b[0] for a, b in pairwise(parts))]

    def _part(self, part: str) -> list[Span]:
        if not (match := _PART.fullmatch(part)):
            raise Refused(f"{part!r} must begin with a sentence's number")
        number, last, words = match.groups()
        begin, end = self._sentence(number)[0], self._sentence(last or number)[1]
        if begin >= end:
            raise Refused(f"{part!r} runs backwards")
        head, dots, tail = (piece.strip() for piece in (words or "…").partition("…"))
        heads = self._find(head, (begin, end)) if head else [(begin, begin)]
        if not dots:
            return heads
        tails = self._find(tail, (begin, end)) if tail else [(end, end)]
        if found := [(a, d) for (a, b), (c, d) in product(heads, tails) if b <= c]:
            return found
        raise Refused(f"{tail!r} doesn't come after {head!r}")

    def _just_before(self, span: Span, argument: list[Span]) -> bool:
        start = argument[0][0]
        return span[1] <= start and not re.search(r"\w", self.text[span[1] : start])

    def _connective(self, words: str, arg1: list[Span], arg2: list[Span]) -> list[Span]:
        """Where the words occur more than once, those at the edge of an argument are meant."""
        near = [it for it in self.sentences.values() if overlap([it], arg1 + arg2)]
        parts = [
            self._find(part.strip(), (near[0][0], near[-1][1])) for part in words.split("…") if part.strip()
        ]
        readings = [list(it) for it in product(*parts) if all(a[1] <= b[0] for a, b in pairwise(it))]
        if not readings:
            raise Refused("the connective's parts are in another order")

        def distance(span: Span, argument: list[Span]) -> int:
            begin, end = self._trimmed(argument)[0][0], argument[-1][1]
            if span[0] == begin or self._just_before(span, argument):
                return 0
            if begin < span[0] < end:
                return 1 + overlap([span], argument)  # a gap between its parts comes first
            return 3 + min(abs(begin - span[1]), abs(span[0] - end))

        def cost(reading: list[Span]) -> tuple[int, int]:
            to_either = sum(min(distance(it, arg1), distance(it, arg2)) for it in reading)
            return min(distance(it, arg2) for it in reading), to_either

        if not (self._trimmed(arg1) and self._trimmed(arg2)):
            raise Refused("an argument has no words")
        best, *others = sorted(readings, key=cost)
        if others and cost(others[0]) == cost(best):
            raise Refused(
                "the connective occurs twice in Arg2: leave the one meant out, as in `3 She + 3 left …`"
            )
        return best

    def _trimmed(self, spans: list[Span]) -> list[Span]:
        """Without punctuation at the edges."""
        trimmed = []
        for begin, end in spans:
            words = self.text[begin:end]
            if re.search(r"\w", words):
                start = end - len(words.lstrip(_EDGE_MARKS))
                trimmed.append((start, begin + len(words.rstrip(_EDGE_MARKS))))
        return trimmed


def _without(spans: list[Span], holes: list[Span]) -> list[Span]:
    for first, last in holes:
        pieces = [piece for a, b in spans for piece in ((a, min(b, first)), (max(a, last), b))]
        spans = [(a, b) for a, b in pieces if a < b]
    return spans
