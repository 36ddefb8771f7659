"""Find models in the registry and bring their bundles here."""

import io
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stderr
from pathlib import Path

from gtsense.core.cache import cached_folder
from gtsense.core.errors import GtsenseError, UsageError
from gtsense.core.libraries import naming_missing_libraries
from gtsense.tracking import BUNDLE_IN_MODEL, DEFAULT_NAME, store_exists

with naming_missing_libraries():  # `gtsense.load`, `train` and `tune` first meet MLflow here
    import mlflow
    from mlflow import MlflowClient
    from mlflow.exceptions import MlflowException

    from gtsense.tracking.sqlite import database_file, lock
    from gtsense.tracking.store import cause, check_store, store, without_password

CHAMPION = "champion"
CLAIM_TAG, CLAIM_SECONDS = "gtsense.claim", 3600
UNSUPPORTED = {"azureml": "Azure ML", "databricks-uc": "Unity Catalog", "uc": "Unity Catalog"}


def check_registry(name: str) -> None:
    """Refuse, before the training, a name or a store that could not take the model."""
    # The registry refuses some of these, and takes the others but can't find them again by a URI.
    if not name.strip(" .") or len(name) > 256 or re.search(r"[/:@?#%\\]", name) or not name.isprintable():
        raise UsageError(f"--name {name!r}: give 1 to 256 characters, without / \\ : @ ? # or %.")
    remedy = "Use a SQLite file, a database or an MLflow 3 server."
    for uri in (mlflow.get_tracking_uri(), mlflow.get_registry_uri()):
        if kind := UNSUPPORTED.get(uri.partition(":")[0]):
            raise GtsenseError(f"{without_password(uri)}: gtsense can't register models in {kind}. {remedy}")
    check_store(create=True)
    if database_file(mlflow.get_tracking_uri()) and database_file(mlflow.get_registry_uri()):
        return  # MLflow's own code serves such a file, which need not exist yet
    with store(create=True) as client:
        try:
            client.search_logged_models(
                [it.experiment_id for it in client.search_experiments()[:1]], max_results=1
            )
            client.search_registered_models(max_results=1)
        except MlflowException as error:
            raise GtsenseError(
                f"The store {without_password(mlflow.get_tracking_uri())} can't keep models as MLflow 3 does, "
                f"or refuses us ({cause(error)[:200]}). {remedy}"
            ) from error


def register(model_uri: str, name: str, corpus: str) -> str:
    """Register a logged model, and return the new version's URI."""
    with redirect_stderr(io.StringIO()):  # MLflow prints what our own notice says again
        return f"models:/{name}/{mlflow.register_model(model_uri, name, tags={'data': corpus}).version}"


def set_champion(uri: str) -> None:
    _, name, version = uri.split("/")
    MlflowClient().set_registered_model_alias(name, CHAMPION, version)


@contextmanager
def promotion_lock() -> Iterator[bool]:
    """Lock the registry if it is a local file, and yield whether it is."""
    file = database_file(mlflow.get_registry_uri())
    with lock(file) if file else nullcontext():
        yield bool(file)


def set_claim(uri: str, state: str) -> None:
    """Mark a version as one that takes the alias: `open` until it has looked for rivals, then `settled`."""
    _, name, version = uri.split("/")
    MlflowClient().set_model_version_tag(name, version, CLAIM_TAG, state)


def claims(name: str) -> dict[str, str]:
    """The state of each recent claim, by version. Older ones are left out, as a kill may have left them open."""
    versions = MlflowClient().search_model_versions(f"tags.`{CLAIM_TAG}` LIKE '%'")
    recent = (
        it
        for it in versions
        if it.name == name and time.time() - it.creation_timestamp / 1000 < CLAIM_SECONDS
    )
    return {f"models:/{name}/{it.version}": it.tags[CLAIM_TAG] for it in recent}


def champion_uri(name: str = DEFAULT_NAME) -> str | None:
    """The champion's URI by its version, or None where there is no store or no champion."""
    if not store_exists():
        return None
    with store() as client:
        try:
            version = client.get_registered_model(name).aliases.get(CHAMPION)
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            return None
    return None if version is None else f"models:/{name}/{version}"


def download_bundle(uri: str) -> tuple[Path, str]:
    """A model's bundle in the cache, and the model's name with any alias resolved to a version."""
    if not store_exists():
        raise GtsenseError(
            f"{uri} needs a tracking store, and this folder has no mlflow.db. "
            "Run from the folder that you trained in, or set MLFLOW_TRACKING_URI."
        )
    with store() as client:
        try:
            resolved = _resolve(client, uri)
            model = mlflow.models.get_model_info(resolved)
        except (MlflowException, OSError) as error:
            raise GtsenseError(f"No model {uri}: {error}\n{_registered(client)}") from error

        def download(draft: Path) -> None:
            whole = Path(mlflow.artifacts.download_artifacts(resolved, dst_path=str(draft / "model")))
            if not (whole / BUNDLE_IN_MODEL).is_dir():
                raise GtsenseError(f"{uri} holds no gtsense bundle. {_registered(client)}")
            (whole / BUNDLE_IN_MODEL).rename(draft / "bundle")
            shutil.rmtree(draft / "model")

        # A version's number may be used again in another store; the model's own id never is.
        identity = re.sub(r"\W", "", model.model_uuid)
        return cached_folder(f"models/{identity}", download) / "bundle", resolved


def _resolve(client: MlflowClient, uri: str) -> str:
    uri = uri.rstrip("/")
    if aliased := re.fullmatch(r"models:/([^/]+)@([^/@]+)", uri):
        version = client.get_model_version_by_alias(*aliased.groups())
        return f"models:/{version.name}/{version.version}"
    return f"{uri}/model" if re.fullmatch(r"runs:/[^/]+", uri) else uri


def _registered(client: MlflowClient) -> str:
    uris = [
        f"models:/{model.name}{suffix}"
        for model in client.search_registered_models(max_results=10)
        for suffix in [f"@{alias}" for alias in model.aliases]
        + [f"/{version.version}" for version in model.latest_versions]
    ]
    if not uris:
        return "The store has no model: run `gtsense train` or `gtsense register`."
    return f"The store has {', '.join(uris)}."
