"""Store a bundle as an MLflow pyfunc model that loads where gtsense is not installed."""

import re
import shutil
import warnings
from importlib.metadata import requires
from pathlib import Path

import mlflow.pyfunc
from mlflow.models import ModelSignature
from mlflow.types.schema import ColSpec, DataType, Map, ParamSchema, ParamSpec, Schema

from gtsense.storage import scratch_folder
from gtsense.tracking.serving import CONNECTIVE_KEYS, FIND_CONNECTIVES

PACKAGE = Path(__file__).parent.parent
LOADER = "gtsense.tracking.serving"  # every stored model names it: never rename that module

SIGNATURE = ModelSignature(
    Schema(
        [
            ColSpec(DataType.string, "arg1"),
            ColSpec(DataType.string, "arg2"),
            *(ColSpec(DataType.string, key, required=False) for key in CONNECTIVE_KEYS),
        ]
    ),
    Schema(
        [
            ColSpec(DataType.string, "sense"),
            ColSpec(DataType.double, "confidence"),
            ColSpec(Map(DataType.double), "probabilities"),
        ]
    ),
    ParamSchema([ParamSpec(FIND_CONNECTIVES, DataType.boolean, False)]),
)

_ONLY_FOR_TRAINING = {"gensim", "keras", "scikit-optimize", "tensorflow"}


def log_model(bundle: Path) -> str:
    """Log the model in the active run, and return its URI."""
    with scratch_folder() as draft, warnings.catch_warnings():
        # An example would be run through the model, which may download an encoder.
        warnings.filterwarnings("ignore", ".*input example")
        data = shutil.copytree(bundle, Path(draft, "bundle"))
        # The code goes along because no package index has it, and a stranger could take the name there.
        code = shutil.copytree(
            PACKAGE, Path(draft, PACKAGE.name), ignore=shutil.ignore_patterns("builtin", "__pycache__")
        )
        return mlflow.pyfunc.log_model(
            name="model",
            loader_module=LOADER,
            data_path=str(data),
            code_paths=[str(code)],
            signature=SIGNATURE,
            pip_requirements=_requirements(),
        ).model_uri


def _requirements() -> list[str]:
    always = (line for line in requires("gtsense") or () if "extra ==" not in line)
    return [line for line in always if re.split(r"[^\w-]", line)[0].lower() not in _ONLY_FOR_TRAINING]
