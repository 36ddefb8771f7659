"""What MLflow runs for `load_model`, `spark_udf` and `models serve`. Stored models name this module."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException
from msgspec import json

from gtsense.bundle import read_manifest
from gtsense.classifier import Classifier
from gtsense.errors import GtsenseError, UsageError
from gtsense.formats.pairs import ARGUMENTS, pair
from gtsense.formats.records import Fault
from gtsense.languages.codes import code_of
from gtsense.relation import Relation

# MLflow drops a key that the signature lacks before we see it, so each spelling is declared there.
CONNECTIVE_KEYS = ("connective", "Connective", "CONNECTIVE")
FIND_CONNECTIVES, LANGUAGE, TEXT = "find_connectives", "language", "text"

# The `result_type` that spark_udf needs for texts.
RELATIONS_TYPE = (
    "relations array<struct<type string, predicted_sense string, confidence double, "
    "arg1 string, connective string, arg2 string, "
    "arg1_spans array<array<long>>, connective_spans array<array<long>>, arg2_spans array<array<long>>>>"
)


class FrameClassifier:
    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier

    def predict(self, frame: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        """A frame with an argument holds pairs, whatever else it has."""
        params = params or {}
        with _as_bad_request():
            language = _language(params.get(LANGUAGE))
        if TEXT in frame and frame.columns.intersection(ARGUMENTS).empty:
            return self._parse(frame, language)
        with _as_bad_request():
            if missing := [key for key in ARGUMENTS if key not in frame]:
                raise GtsenseError(f"Model is missing inputs {missing}. Give arg1 and arg2, or else {TEXT}.")
            relations = list(_relations(frame, params.get(FIND_CONNECTIVES, False)))
        predictions = self._classifier.predict(relations, language=language)
        rows = [(one.sense, one.confidence, one.probabilities) for one in predictions]
        return pd.DataFrame(rows, index=frame.index, columns=["sense", "confidence", "probabilities"])

    def _parse(self, frame: pd.DataFrame, language: str | None) -> pd.DataFrame:
        with _as_bad_request():
            texts = [_document(number, text) for number, text in enumerate(frame[TEXT], 1)]
        parsed = self._classifier.parse(texts, language=language)
        # Through JSON, so that spans are lists here as they are over HTTP and in a file.
        rows = [json.decode(json.encode([relation.row() for relation in found])) for found in parsed]
        return pd.Series(rows, frame.index, object).to_frame("relations")


def _load_pyfunc(path: str) -> FrameClassifier:
    senses, level = read_manifest(Path(path)).chosen.unless()
    return FrameClassifier(Classifier(Path(path), senses=senses, level=level))


@contextmanager
def _as_bad_request() -> Iterator[None]:
    try:
        yield
    except GtsenseError as error:
        raise MlflowException.invalid_parameter_value(
            str(error)
        ) from None  # which the server answers with 400


def _language(given: str | None) -> str | None:
    try:
        return code_of(given) if given else None
    except UsageError as error:
        raise GtsenseError(f"The parameter {str(error).removeprefix('--')}") from None


def _document(number: int, text: Any) -> str:
    """A null is an empty text, as in a file."""
    if _is_null(text):
        return ""
    if not isinstance(text, str):
        raise GtsenseError(f"Row {number}: {TEXT} is not text. Give a string.")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise GtsenseError(
            f"Row {number}: {TEXT} holds half of a \\u surrogate pair. Complete or remove it."
        ) from None
    return text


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
            raise GtsenseError(f"Row {number}: {fault}") from None


def _is_null(value: Any) -> bool:
    return pd.api.types.is_scalar(value) and pd.isna(value)


def _text(row: dict[str, Any], field: str) -> str:
    if not isinstance(row[field], str):
        raise Fault(f"{field} is missing, or is not text. Give a string, which may be empty.")
    return row[field]
