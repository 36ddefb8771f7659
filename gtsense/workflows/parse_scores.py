"""How well a model parses a part of a corpus."""

from tqdm import tqdm

from gtsense.corpora.corpus import Corpus
from gtsense.corpora.texts import annotated, with_texts
from gtsense.model.model import Model
from gtsense.scoring.parsed import ParseScores, score_documents

DECIDING = "relations_partial"


def parse_scores(classifier: Model, corpus: Corpus, part: str) -> ParseScores | None:
    """None without a finder of its own, or without the part's texts."""
    if not classifier.manifest.has_finder or not with_texts(corpus, part):
        return None
    documents = annotated(corpus, part)
    each = tqdm(documents, f"Parsing {part}", leave=False, disable=None)
    return score_documents(
        documents, (classifier.parse(it.text, language=it.language) for it in each), corpus.scheme
    )


def deciding_f1(scores: ParseScores | None) -> float:
    """Any finder is better than none."""
    return scores.measures[DECIDING].f1 if scores else -1.0
