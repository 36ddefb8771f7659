"""Join two trained networks, and what they share, into a bundle."""

import shutil
from pathlib import Path

from gtsense.bundle import BUNDLE_FORMAT, ENCODER, EncoderPlace, Manifest, write_manifest
from gtsense.features.resources import Resources
from gtsense.features.transformer.encoder import EncoderFiles
from gtsense.features.transformer.weights import FILES
from gtsense.settings import Settings
from gtsense.training.dataset import Dataset


def write_bundle(dataset: Dataset, settings: Settings, networks: dict[str, Path], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    Resources.load(dataset.folder).save(folder)
    encoders = {}
    for name, trained in networks.items():
        shutil.copytree(trained, folder / name)
        if (trained / ENCODER).is_dir():
            encoders[name] = EncoderPlace(
                EncoderFiles.in_folder(trained / ENCODER).digest, f"{name}/{ENCODER}"
            )
        elif settings.network(name).encoder == "transformer":
            encoders[name] = EncoderPlace(dataset.encoder_digest, _copy_encoder(settings.transformer, folder))
    corpus = dataset.corpus
    manifest = Manifest(
        BUNDLE_FORMAT, corpus.scheme, corpus.name, corpus.digest, settings.portable(), encoders, {}
    )
    write_manifest(folder, manifest)


def _copy_encoder(transformer: str, bundle: Path) -> str:
    """A user's own encoder goes into the bundle; one from the hub is only named."""
    if not Path(transformer).is_dir():
        return ""
    (bundle / ENCODER).mkdir(exist_ok=True)
    for name in FILES:
        shutil.copyfile(Path(transformer, name), bundle / ENCODER / name)
    return ENCODER
