"""What MLflow runs for `load_model`, `spark_udf` and `models serve`. Stored models name this module."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException

from gtsense.classifier import Classifier
from gtsense.formats.pairs import pair
from gtsense.formats.records import Fault
from gtsense.relation import Relation


class FrameClassifier:
    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier

    def predict(self, frame: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        predictions = self._classifier.predict(_relations(frame))
        rows = [(one.sense, one.confidence, one.probabilities) for one in predictions]
        return pd.DataFrame(rows, index=frame.index, columns=["sense", "confidence", "probabilities"])


def _load_pyfunc(path: str) -> FrameClassifier:
    return FrameClassifier(Classifier(Path(path)))


def _relations(frame: pd.DataFrame) -> Iterator[Relation]:
    for number, row in enumerate(frame.to_dict("records"), 1):
        try:
            connective = None  # without the column, one is looked for at the start of arg2
            if "connective" in row:
                connective = "" if pd.isna(row["connective"]) is True else _text(row, "connective")
            yield pair(_text(row, "arg1"), _text(row, "arg2"), connective)
        except Fault as fault:
            # The server answers this kind with 400.
            raise MlflowException.invalid_parameter_value(f"Row {number}: {fault}") from None


def _text(row: dict[str, Any], field: str) -> str:
    if not isinstance(row[field], str):
        raise Fault(f"{field} is missing, or is not text. Give a string, which may be empty.")
    return row[field]
