"""What MLflow runs for `load_model`, `spark_udf` and `models serve`. Stored models name this module."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException
from msgspec import json

from gtsense.core.errors import GtsenseError, UsageError
from gtsense.io.columns import ARGUMENTS
from gtsense.io.frames import relations_in, texts_in
from gtsense.model.model import Model
from gtsense.text.language_codes import code_of

# MLflow drops a key that the signature lacks before we see it, so each spelling is declared there.
CONNECTIVE_KEYS = ("connective", "Connective", "CONNECTIVE")
GIVEN_CONNECTIVES, LANGUAGE, TEXT = "given_connectives", "language", "text"

# The `result_type` that spark_udf needs for texts.
RELATIONS_TYPE = (
    "relations array<struct<type string, predicted_sense string, confidence double, "
    "arg1 string, connective string, arg2 string, "
    "arg1_spans array<array<long>>, connective_spans array<array<long>>, arg2_spans array<array<long>>, "
    "arg1_role string, arg2_role string>>"
)


class FrameModel:
    def __init__(self, model: Model) -> None:
        self._model = model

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
            relations = list(relations_in(frame, strict=True))
        given = params.get(GIVEN_CONNECTIVES, False)
        rows = [
            it.values() for it in self._model.predict(relations, language=language, given_connectives=given)
        ]
        return pd.DataFrame(rows, index=frame.index, columns=["sense", "confidence", "probabilities"])

    def _parse(self, frame: pd.DataFrame, language: str | None) -> pd.DataFrame:
        with _as_bad_request():
            texts = list(texts_in(frame))
        parsed = self._model.parse(texts, language=language)
        # Through JSON, so that spans are lists here as they are over HTTP and in a file.
        rows = [
            json.decode(json.encode([relation.row() for relation in it])) if it.labelled else None
            for it in parsed
        ]
        return pd.Series(rows, frame.index, object).to_frame("relations")


def _load_pyfunc(path: str) -> FrameModel:
    return FrameModel(Model(Path(path)))


@contextmanager
def _as_bad_request() -> Iterator[None]:
    try:
        yield
    except GtsenseError as error:
        # The server answers this kind with 400.
        raise MlflowException.invalid_parameter_value(str(error)) from None


def _language(given: str | None) -> str | None:
    try:
        return code_of(given) if given else None
    except UsageError as error:
        raise GtsenseError(f"The parameter {str(error).removeprefix('--')}") from None
