"""Build a bundle: fit each component, then add the shared resources and the manifest."""

import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np

from gtsense.core.settings import GATE, QUICK, Settings
from gtsense.model.bundle import (
    ADAPTER_WEIGHTS,
    ENCODER,
    Component,
    EncoderPlace,
    Manifest,
    copy_encoder,
    write_manifest,
)
from gtsense.model.components import kind_of
from gtsense.model.features.encoders import encoder_of
from gtsense.model.features.encoders.base import Encoder
from gtsense.model.features.transformer.weights import EncoderFiles
from gtsense.model.networks import Cascade, Network
from gtsense.text.language_codes import MANY
from gtsense.training.calibration import allowed_senses, calibrate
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
    temperature = _cascade_temperature(dataset, settings, bundle) if name == GATE else 1.0
    return Component(kind_of(name).name, _place_encoder(dataset, name, bundle), temperature)


def _place_encoder(dataset: Dataset, name: str, bundle: Path) -> EncoderPlace | None:
    """Record where a component's transformer is. A local one is copied in; one from the hub is only named."""
    files = dataset.pretrained_for(name)
    if not files or encoder_of(dataset.settings.encoding(name)).needs != "transformer":
        return None
    if files.adapters:
        shutil.copyfile(files.adapters, bundle / ADAPTER_WEIGHTS)
    own = bundle / name / ENCODER  # a stored model or trial may have fine-tuned a copy
    if dataset.base and files.folder and dataset.base.has_own_encoder(name):
        shutil.copytree(files.folder, own)
    if own.is_dir():
        return EncoderPlace(EncoderFiles.in_folder(own).digest, f"{name}/{ENCODER}")
    inherited = dataset.base and files.folder and files.folder.is_relative_to(dataset.base.folder)
    is_local = inherited or Path(dataset.settings.transformer).is_dir()
    return copy_encoder(files, bundle) if is_local else EncoderPlace(files.digest)


def _cascade_temperature(dataset: Dataset, settings: Settings, bundle: Path) -> float:
    """Calibrate the cascade as a whole: each of its networks was calibrated on all of dev, but labels a part."""
    name, scheme = QUICK[GATE], dataset.corpus.scheme
    split, resources = dataset.splits[name], dataset.resources()
    dev = split.relations[split.train_size :]
    texts, states = dataset.words(dev), np.load(dataset.states[name])[split.train_size :]
    gate, full = (
        Network(bundle / it, settings.network(it), Encoder(settings.network(it), resources))
        for it in (GATE, name)
    )
    probabilities = gate(texts)
    rows = Cascade(gate, full, settings.shortcuts.settled, 1.0).doubtful(probabilities)
    probabilities[rows] = full.given(texts, states)[rows]
    weights = dataset.marks.weights([it.corpus for it in dev])
    return round(calibrate(np.log(probabilities + 1e-30), allowed_senses(dev, scheme), weights)[0], 3)
