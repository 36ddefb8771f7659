"""The spaCy component. spaCy finds this file through an entry point, so it imports the models only when it is used.

nlp.add_pipe("gtsense")
for relation in nlp("We stayed in because it rained.")._.relations:
    print(relation.sense, relation.arg2_role, relation.arg2)
"""

import os
from typing import NamedTuple, cast

from spacy.language import Language
from spacy.tokens import Doc, Span

from gtsense.core.errors import GtsenseError, UsageError

KEY = "gtsense"  # in a Doc's user_data, which holds plain values, as a DocBin and other processes need
FORMAT = 1
ANY_LANGUAGE = ("xx", "mul")


class SpanRelation(NamedTuple):
    """A relation in a Doc. An argument or a connective may have several parts, as `if … then` has."""

    type: str
    sense: str
    confidence: float
    probabilities: dict[str, float]
    arg1_role: str
    arg2_role: str
    arg1_spans: tuple[Span, ...]
    connective_spans: tuple[Span, ...]
    arg2_spans: tuple[Span, ...]

    @property
    def arg1(self) -> Span:
        """From the start of its first part to the end of its last."""
        return _whole(self.arg1_spans)

    @property
    def arg2(self) -> Span:
        return _whole(self.arg2_spans)

    @property
    def connective(self) -> Span | None:
        return _whole(self.connective_spans) if self.connective_spans else None


def _whole(parts: tuple[Span, ...]) -> Span:
    return parts[0].doc[parts[0].start : parts[-1].end]


def _relations(doc: Doc) -> list[SpanRelation] | None:
    """None for a Doc that wasn't parsed, or is in a language that the model can't read."""
    if not (stored := doc.user_data.get(KEY)):
        return None
    if stored["format"] > FORMAT:
        raise GtsenseError(
            f"This Doc's relations have format {stored['format']}, newer than {FORMAT}. Upgrade gtsense."
        )
    if stored["characters"] != len(doc.text):  # Span.as_doc has copied the data of a longer one
        return None

    def spans(extents: list[tuple[int, int]]) -> tuple[Span, ...]:
        return tuple(cast(Span, doc.char_span(*it, alignment_mode="expand")) for it in extents)

    return [
        SpanRelation(**it | {field: spans(it[field]) for field in it if field.endswith("_spans")})
        for it in stored["relations"]
    ]


Doc.set_extension("relations", getter=_relations, force=True)


class RelationParser:
    """Parses a Doc's text with gtsense's own sentences and words, so it needs no other component."""

    def __init__(
        self,
        model: str | None,
        language: str | None,
        senses: str | None,
        level: int | None,
        min_confidence: float,
    ) -> None:
        from gtsense.text.connective_tables import language_for
        from gtsense.workflows.loading import choose

        if not 0 <= min_confidence <= 1:
            raise UsageError(f"min_confidence is {min_confidence}. Give a number from 0 to 1.")
        language = language_for(language, None)
        choice = choose(model, parsing=True, language=language)
        self.model = choice.load(senses=senses, level=level, language=language)
        self.min_confidence, self._process = min_confidence, os.getpid()

    def __call__(self, doc: Doc) -> Doc:
        from gtsense.model.model import load_once

        # A forked process has none of the threads that the parent's networks wait for.
        model = self.model if os.getpid() == self._process else load_once(self.model.options)
        parsed = model.parse(doc.text, min_confidence=self.min_confidence)
        relations = [
            {
                field: getattr(it.prediction if field == "probabilities" else it, field)
                for field in SpanRelation._fields
            }
            for it in parsed
        ]
        stored = {"format": FORMAT, "characters": len(parsed.text), "relations": relations}
        doc.user_data[KEY] = stored if parsed.labelled else None
        return doc


@Language.factory(
    "gtsense",
    assigns=["doc._.relations"],
    default_config={"model": None, "language": None, "senses": None, "level": None, "min_confidence": 0.0},
)
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    language: str | None,
    senses: str | None,
    level: int | None,
    min_confidence: float,
) -> RelationParser:
    """The settings are `gtsense parse`'s flags of those names. The language is by default the pipeline's."""
    own = None if nlp.lang in ANY_LANGUAGE else nlp.lang
    return RelationParser(model, language or own, senses, level, min_confidence)
