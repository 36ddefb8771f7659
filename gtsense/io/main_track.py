"""Found relations as the shared task's output.json, in the tokens of its parses.json."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import Any

import msgspec

from gtsense.core.found import Extents, FoundRelation
from gtsense.io.parses import Parses

IDS_A_DOCUMENT = 10**8  # more than it may have characters


def output_lines(
    relations: Iterable[FoundRelation], doc: str, first_id: int, parses: Parses, probabilities: bool
) -> bytes:
    begins, ends = parses.offsets(doc)

    def tokens(spans: Extents) -> dict[str, list[int]]:
        runs = (range(bisect_right(ends, begin), bisect_left(begins, end)) for begin, end in spans)
        return {"TokenList": sorted({token for run in runs for token in run})}

    lines = []
    for id, relation in enumerate(relations, first_id):
        line: dict[str, Any] = {
            "DocID": doc,
            "ID": id,
            "Type": relation.type,
            "Sense": (relation.sense,),
            "Arg1": tokens(relation.arg1_spans),
            "Arg2": tokens(relation.arg2_spans),
            "Connective": tokens(relation.connective_spans),
        }
        if probabilities:
            line |= {
                "Confidence": relation.row()["confidence"],
                "Probabilities": relation.prediction.written(),
            }
        lines.append(line)
    return msgspec.json.Encoder().encode_lines(lines)
