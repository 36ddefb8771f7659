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

# MLflow drops a key that the signature lacks before we see it, so each spelling is declared there.
CONNECTIVE_KEYS = ("connective", "Connective", "CONNECTIVE")
FIND_CONNECTIVES = "find_connectives"


class FrameClassifier:
    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier

    def predict(self, frame: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        predictions = self._classifier.predict(_relations(frame, (params or {}).get(FIND_CONNECTIVES, False)))
        rows = [(one.sense, one.confidence, one.probabilities) for one in predictions]
        return pd.DataFrame(rows, index=frame.index, columns=["sense", "confidence", "probabilities"])


def _load_pyfunc(path: str) -> FrameClassifier:
    return FrameClassifier(Classifier(Path(path)))


def _relations(frame: pd.DataFrame, find: bool) -> Iterator[Relation]:
    for number, row in enumerate(frame.to_dict("records"), 1):
        try:
            keys = [key for key in CONNECTIVE_KEYS if key in row]
            given = {_text(row, key).strip() for key in keys if not _is_null(row[key])} - {""}
            if len(given) > 1:
                raise Fault(f"{' and '.join(keys)} differ. Give only `connective`.")
            # A key that only other rows have arrives as a null. With None, one is looked for in arg2.
            connective = given.pop() if given else "" if keys and not find else None
            yield pair(_text(row, "arg1"), _text(row, "arg2"), connective)
        except Fault as fault:
            # The server answers this kind with 400.
            raise MlflowException.invalid_parameter_value(f"Row {number}: {fault}") from None


def _is_null(value: Any) -> bool:
    return pd.api.types.is_scalar(value) and pd.isna(value)


def _text(row: dict[str, Any], field: str) -> str:
    if not isinstance(row[field], str):
        raise Fault(f"{field} is missing, or is not text. Give a string, which may be empty.")
    return row[field]
