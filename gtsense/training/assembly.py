"""The one way from features to a bundle: fit each component, and join them with what they share."""

import shutil
from collections.abc import Callable
from pathlib import Path

from gtsense.core.settings import GATE, Settings
from gtsense.model.bundle import ENCODER, Component, EncoderPlace, Manifest, copy_encoder, write_manifest
from gtsense.model.components import kind_of
from gtsense.model.features.encoders import encoder_of
from gtsense.model.features.transformer.weights import EncoderFiles
from gtsense.text.language_codes import MANY
from gtsense.training.cascade import cascade_temperature
from gtsense.training.dataset import Dataset

FitComponent = Callable[[str, Settings, Path], Settings | None]
"""Writes the named component to the folder. A search returns the settings with its winner's in them."""


def build_bundle(dataset: Dataset, folder: Path, fit: FitComponent) -> None:
    folder.mkdir(parents=True)
    corpus, settings = dataset.corpus, dataset.settings
    for name in dataset.components:
        settings = fit(name, settings, folder / name) or settings
    components = [*dataset.components]
    if dataset.base:
        for name in dataset.base.kept_components(settings, components):
            shutil.copytree(dataset.base.folder / name, folder / name)
            components.append(name)
    dataset.resources().save(folder)
    manifest = Manifest(
        scheme=corpus.scheme,
        language=corpus.language or MANY,
        languages=tuple(sorted({*corpus.languages})) if corpus.language == MANY else (),
        text=dataset.text,
        data=corpus.name,
        data_digest=corpus.digest,
        started_from=dataset.base.record if dataset.base else None,
        settings=settings.portable(),
        components={name: _component(dataset, settings, name, folder) for name in components},
    )
    write_manifest(folder, manifest)


def _component(dataset: Dataset, settings: Settings, name: str, bundle: Path) -> Component:
    temperature = cascade_temperature(dataset, settings, bundle) if name == GATE else 1.0
    return Component(kind_of(name).name, _place_encoder(dataset, name, bundle), temperature)


def _place_encoder(dataset: Dataset, name: str, bundle: Path) -> EncoderPlace | None:
    """A trained transformer is in the bundle already, a user's own is copied in, and the hub's is only named."""
    if (trained := bundle / name / ENCODER).is_dir():
        return EncoderPlace(EncoderFiles.in_folder(trained).digest, f"{name}/{ENCODER}")
    files = dataset.pretrained_for(name)
    if not files or encoder_of(dataset.settings.encoding(name)).needs != "transformer":
        return None
    inherited = dataset.base and files.folder and files.folder.is_relative_to(dataset.base.folder)
    is_local = inherited or Path(dataset.settings.transformer).is_dir()
    return copy_encoder(files, bundle) if is_local else EncoderPlace(files.digest)
