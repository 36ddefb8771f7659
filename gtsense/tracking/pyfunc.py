"""Store a bundle as an MLflow pyfunc model that loads where gtsense is not installed."""

import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlflow.pyfunc
from mlflow.models import ModelSignature
from mlflow.types.schema import ColSpec, DataType, Map, ParamSchema, ParamSpec, Schema

from gtsense.core.errors import GtsenseError
from gtsense.core.storage import scratch_folder
from gtsense.model.bundle import MANIFEST, Manifest, check_target, read_manifest
from gtsense.model.features.groups import groups_on
from gtsense.tracking import BUNDLE_IN_MODEL
from gtsense.tracking.serving import CONNECTIVE_KEYS, GIVEN_CONNECTIVES, LANGUAGE, RELATIONS_TYPE, TEXT

PACKAGE = Path(__file__).parent.parent
LOADER = "gtsense.tracking.serving"  # every stored model names it: never rename that module

# spark_udf wants every declared column in every answer, so `relations` is declared in the metadata instead.
_OUTPUTS = Schema(
    [
        ColSpec(DataType.string, "sense"),
        ColSpec(DataType.double, "confidence"),
        ColSpec(Map(DataType.double), "probabilities"),
    ]
)
_PARAMS = ParamSchema(
    [ParamSpec(GIVEN_CONNECTIVES, DataType.boolean, False), ParamSpec(LANGUAGE, DataType.string, "")]
)

_LIBRARIES = (
    "mlflow-skinny",
    "pandas",
    "numpy",
    "onnxruntime",
    "msgspec",
    "pyyaml",
    "loky",
    "icu4py",
    "langcodes",
    "py3langid",
)
_FOR_A_TRANSFORMER = ("tokenizers", "safetensors", "ml-dtypes", "onnx", "filelock", "platformdirs", "xxhash")
_FOR_A_GROUP = {"rule_pairs": "nltk", "sentiment": "vaderSentiment"}

_MODEL_FILES = {
    "MLmodel",
    "conda.yaml",
    "python_env.yaml",
    "requirements.txt",
    "code",
    "code/gtsense",
    "data",
    BUNDLE_IN_MODEL,
}


def log_model(bundle: Path) -> str:
    """Log the model in the active run, and return its URI."""
    with _model_arguments(bundle) as arguments:
        return mlflow.pyfunc.log_model(name="model", **arguments).model_uri


def save_model(bundle: Path, empty_folder: Path) -> None:
    with _model_arguments(bundle) as arguments:
        mlflow.pyfunc.save_model(str(empty_folder), **arguments)


def check_model_target(target: Path) -> None:
    """Refuse to write a model over anything but an empty folder or one of our models with nothing added."""
    paths = (*target.glob("*"), *target.glob("code/*"), *target.glob("data/*"))
    found = {path.relative_to(target).as_posix() for path in paths}
    ours = found == _MODEL_FILES and (target / BUNDLE_IN_MODEL / MANIFEST).is_file()
    if target.is_file() or (found and not ours):
        raise GtsenseError(
            f"{target} holds something other than an exported model. Choose a new or empty folder."
        )
    check_target(target / BUNDLE_IN_MODEL)


@contextmanager
def _model_arguments(bundle: Path) -> Iterator[dict[str, Any]]:
    manifest = read_manifest(bundle)
    parses = manifest.has_finder
    with scratch_folder() as draft, warnings.catch_warnings():
        # An example would be run through the model, which may download an encoder.
        warnings.filterwarnings("ignore", ".*input example")
        shutil.copytree(bundle, draft / "bundle")  # MLflow keeps the name, by which the bundle is found
        # The code goes along because no package index has it, and a stranger could take the name there.
        shutil.copytree(
            PACKAGE, draft / PACKAGE.name, ignore=shutil.ignore_patterns("builtin", "__pycache__")
        )
        yield {
            "loader_module": LOADER,
            "data_path": str(draft / "bundle"),
            "code_paths": [str(draft / PACKAGE.name)],
            "signature": _signature(parses),
            "pip_requirements": [f"{name}=={version(name)}" for name in _libraries(manifest)],
            "metadata": {"relations_type": RELATIONS_TYPE} if parses else None,
            "uv_project_path": draft,  # or the uv.lock of the working folder would replace our requirements
        }


def _signature(parses: bool) -> ModelSignature:
    arguments = (ColSpec(DataType.string, key, required=not parses) for key in ("arg1", "arg2"))
    others = (ColSpec(DataType.string, key, required=False) for key in (*CONNECTIVE_KEYS, *[TEXT] * parses))
    return ModelSignature(Schema([*arguments, *others]), _OUTPUTS, _PARAMS)


def _libraries(manifest: Manifest) -> list[str]:
    """The libraries that this model's predictions import."""
    networks = map(manifest.settings.encoding, manifest.components)
    groups = {group for network in networks for group in groups_on(network)}
    return [
        *_LIBRARIES,
        *["sentencex", "yasbd-lib"] * manifest.has_finder,
        *_FOR_A_TRANSFORMER * any(it.encoder for it in manifest.components.values()),
        *["huggingface-hub"] * manifest.needs_hub,
        *(library for group, library in _FOR_A_GROUP.items() if group in groups),
    ]
