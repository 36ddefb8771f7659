"""A table of the usual senses of English connectives, independent of any one corpus."""

from pathlib import Path

import msgspec
import numpy as np

from gtsense.core.senses import PDTB3
from gtsense.text.english_connectives import phrases


class _Row(msgspec.Struct):
    senses: dict[str, float]
    connectives: str


def usual_senses() -> dict[str, np.ndarray]:
    """Each connective's distribution over pdtb3's senses."""
    columns = [sense.rpartition(".")[2] for sense in PDTB3.senses]
    table: dict[str, np.ndarray] = {}
    for row in msgspec.yaml.decode(Path(__file__).with_suffix(".yaml").read_bytes(), type=list[_Row]):
        shares = np.zeros(len(columns), np.float32)
        shares[[*map(columns.index, row.senses)]] = [*row.senses.values()]
        table |= dict.fromkeys(phrases(row.connectives), shares / shares.sum())
    return table
