"""Score parsed documents: their connectives, their arguments and whole relations."""

from collections.abc import Iterable, Mapping, Sequence

from gtsense.core.found import FoundRelation
from gtsense.core.relation import Relation
from gtsense.core.senses import Scheme, at_level, depth, fold
from gtsense.io.annotated import Annotated
from gtsense.io.parsed_rows import ParsedRow
from gtsense.scoring.alignment import LocatedRelation, align
from gtsense.scoring.compact import is_explicit
from gtsense.scoring.evaluation import PARSE, Evaluation, Judgement, Measure
from gtsense.scoring.gold import SenseView
from gtsense.scoring.matching import MEASURES
from gtsense.scoring.mistakes import Mistakes
from gtsense.scoring.scores import NOTHING, ParseScores

DEFAULT_LEVEL = 2


def is_relation(kind: str, senses: Sequence[str]) -> bool:
    return "norel" not in map(fold, [kind, *senses[:1]])


class ParseScorer:
    """Adds one document after another to an evaluation.

    `labels` are the senses that the parser gave, and `counterparts` their names in the view, if those differ.
    """

    def __init__(
        self, view: SenseView, labels: Iterable[str], counterparts: Mapping[str, str | None], quoted: bool
    ) -> None:
        self._view, self._finest, self._counterparts = view, depth(labels), counterparts
        measures, mistakes = {name: Measure() for name in MEASURES}, Mistakes() if quoted else None
        self.evaluation = Evaluation(view.scheme, view.level, PARSE, measures, quoted=mistakes)

    def add(self, document: Annotated, relations: Sequence[FoundRelation | ParsedRow]) -> None:
        evaluation, level = self.evaluation, self._view.level
        all_gold = [self._gold(it) for it in document.relations if is_relation(it.type, it.senses)]
        all_found = [self._found(it) for it in relations if is_relation(it.type, [it.sense])]
        for it in align(document.text, all_gold, all_found, self._view, self._finest):
            first, predicted = (at_level(x.senses[0], level) if x else NOTHING for x in (it.gold, it.found))
            sense = predicted if it.same_sense else first
            for name, measure in evaluation.measures.items():
                counted = _counts(it.found, name), _counts(it.gold, name)
                judgement = Judgement(sense, predicted, name in it.right, *counted, sense)
                measure.add(judgement, evaluation.documents, it.start)
            if it.found:
                evaluation.add_confidence(it.found.confidence, it.right_as_written)
            if evaluation.quoted:
                evaluation.quoted.add(document, it, sense, predicted)
        evaluation.documents += 1

    def _gold(self, relation: Relation) -> LocatedRelation:
        senses = self._view.gold_senses(relation.senses, None)
        spans = tuple(
            getattr(it, "extents", ()) for it in (relation.arg1, relation.connective, relation.arg2)
        )
        kind = relation.type or ("Explicit" if is_explicit(relation) else "Implicit")
        return LocatedRelation(kind, senses if senses and self._view.knows(senses[0]) else (), spans)

    def _found(self, found: FoundRelation | ParsedRow) -> LocatedRelation:
        sense = self._view.spell(self._counterparts.get(found.sense) or found.sense)
        spans = found.arg1_spans, found.connective_spans, found.arg2_spans
        # A confidence is the chance of the sense that was given, and says little of its counterpart.
        return LocatedRelation(found.type, (sense,), spans, None if self._counterparts else found.confidence)


def _counts(relation: LocatedRelation | None, measure: str) -> bool:
    return relation is not None and (measure != "connectives" or relation.type == "Explicit")


def score_documents(
    gold: Iterable[Annotated],
    found: Iterable[Sequence[FoundRelation]],
    scheme: Scheme,
    level: int | None = DEFAULT_LEVEL,
) -> ParseScores:
    """Score each document's found relations, in order, without checks or notices: for use in training."""
    scorer = ParseScorer(SenseView(scheme, level), (), {}, quoted=False)
    for document, relations in zip(gold, found, strict=True):
        scorer.add(document, relations)
    return ParseScores(scorer.evaluation.by_measure(), scorer.evaluation.calibration_error)
