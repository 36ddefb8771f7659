"""A bundle: a trained model as a folder, with a versioned manifest. docs/development.md gives the layout."""

import shutil
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from gtsense.core.errors import GtsenseError
from gtsense.core.senses import Scheme
from gtsense.core.settings import FINDER, NETWORKS, Settings
from gtsense.core.storage import file_digest, whole_folder
from gtsense.model.features.transformer.weights import FILES, EncoderFiles
from gtsense.text.language_codes import MANY, NONE

BUNDLE_FORMAT = 3  # which may have adapters
MANIFEST = "manifest.json"
BUILTIN = Path(__file__).parents[1] / "builtin"
NETWORK_GRAPH, NETWORK_KERAS, TABLES, ENCODER = "network.onnx", "network.keras", "tables.npz", "encoder"
ADAPTER_WEIGHTS = "adapters.safetensors"


class EncoderPlace(msgspec.Struct, frozen=True):
    """A network's transformer: in a folder of the bundle, or else on the hub under the settings' name."""

    digest: str
    folder: str = ""


class Component(msgspec.Struct, frozen=True, omit_defaults=True):
    """A trained part of a model, in the folder of its name."""

    kind: Literal["senses", "finder"]
    encoder: EncoderPlace | None = None
    temperature: float = 1.0  # a gate's is that of its whole cascade


class StartedFrom(msgspec.Struct, frozen=True):
    model: str
    digest: str


class ChosenView(msgspec.Struct, frozen=True, omit_defaults=True):
    """The `--senses`, `--level` and `--language` that a model was registered or exported with."""

    senses: str | None = None
    level: int | None = None
    language: str | None = None

    def unless(self, senses: str | None = None, level: int | None = None) -> tuple[str | None, int | None]:
        """What is asked for now wins. A scheme that is asked for comes at its full depth."""
        return (senses, level) if senses else (self.senses, self.level if level is None else level)


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format: int = BUNDLE_FORMAT
    scheme: Scheme
    chosen: ChosenView = ChosenView()
    language: str | None  # None where it is unknown, and `mul` for several or none
    languages: tuple[str, ...] = ()  # those several
    text: int  # the version of `features/text/`
    data: str
    data_digest: str
    started_from: StartedFrom | None = None
    settings: Settings
    components: dict[str, Component]
    checksums: dict[str, str] = {}

    def reads(self, language: str) -> bool:
        known = self.languages or [NONE if self.language == MANY else self.language]
        return self.settings.multilingual or self.language is None or language in known

    @property
    def has_finder(self) -> bool:
        return FINDER in self.components

    @property
    def needs_hub(self) -> bool:
        return any(it.encoder and not it.encoder.folder for it in self.components.values())


class _Versioned(msgspec.Struct):
    format: int
    encoders: dict[str, Any] = {}  # in format 1, by network


def _damaged(path: Path, fault: object) -> GtsenseError:
    return GtsenseError(f"{path}: the bundle is damaged ({fault}). Copy it again, or train it again.")


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise GtsenseError(
            f"{folder}: not a bundle, as it has no {MANIFEST}. Make one with `train --output`."
        )
    try:
        found = msgspec.json.decode(path.read_bytes(), type=_Versioned)
        if found.format > BUNDLE_FORMAT:
            raise GtsenseError(
                f"{path}: bundle format {found.format} is newer than {BUNDLE_FORMAT}. Upgrade gtsense."
            )
        tree = msgspec.json.decode(path.read_bytes())
        if found.format == 1:
            components = {name: {"kind": "senses", "encoder": found.encoders.get(name)} for name in NETWORKS}
            tree |= {"format": 2, "language": None, "text": 1, "components": components}
        return msgspec.convert(tree, Manifest)
    except msgspec.MsgspecError as error:
        raise _damaged(path, error) from error


def pretrained_of(
    folder: Path, manifest: Manifest, component: str, stand_in: Path | None = None
) -> EncoderFiles | None:
    """A component's transformer. The folder `stand_in` takes the place of one on the hub."""
    place = manifest.components[component].encoder
    adapters = folder / ADAPTER_WEIGHTS if manifest.settings.adapters.rank else None
    if place and place.folder:
        return EncoderFiles(place.digest, folder / place.folder, adapters=adapters)
    return EncoderFiles(place.digest, stand_in, manifest.settings.transformer, adapters) if place else None


def copy_encoder(files: EncoderFiles, bundle: Path) -> EncoderPlace:
    """Copy a frozen transformer into a bundle, where all components share one copy."""
    if not (bundle / ENCODER).exists():
        source = files.locate()
        (bundle / ENCODER).mkdir()
        for file in FILES:
            shutil.copyfile(source / file, bundle / ENCODER / file)
    return EncoderPlace(files.digest, ENCODER)


def hold_encoder(folder: Path, manifest: Manifest) -> Manifest:
    """Copy the transformer from the hub into the bundle, and return the manifest that says so."""
    components = dict(manifest.components)
    for name, component in manifest.components.items():
        if (files := pretrained_of(folder, manifest, name)) and not files.folder:
            components[name] = replace(component, encoder=copy_encoder(files, folder))
    return replace(manifest, components=components)


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Write the manifest, with the checksums of the files that the folder now holds."""
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path != folder / MANIFEST)
    checksums = {path.relative_to(folder).as_posix(): file_digest(path) for path in files}
    text = msgspec.json.encode(replace(manifest, checksums=checksums))
    (folder / MANIFEST).write_bytes(msgspec.json.format(text) + b"\n")


def verify(folder: Path, manifest: Manifest) -> None:
    for name, checksum in manifest.checksums.items():
        if not (folder / name).is_file():
            raise _damaged(folder / name, "this file is missing")
        if file_digest(folder / name) != checksum:
            raise _damaged(folder / name, "this file does not match its checksum")


def bundle_digest(folder: Path) -> str:
    """Tells a bundle from any other, since the manifest holds every file's checksum."""
    return file_digest(folder / MANIFEST)


def check_target(target: Path) -> None:
    """Refuse to write a bundle over anything but an empty folder or a bundle with nothing else in it."""
    if not target.exists():
        return
    try:
        listed = {MANIFEST, *read_manifest(target).checksums}
    except GtsenseError:
        listed = set()
    files = (path.relative_to(target).as_posix() for path in target.rglob("*") if not path.is_dir())
    if not target.is_dir() or any(name not in listed for name in files):
        raise GtsenseError(f"{target} holds something other than a bundle. Choose a new or empty folder.")


def copy_bundle(source: Path, target: Path) -> None:
    with whole_folder(target, check_target) as draft:
        shutil.copytree(source, draft, dirs_exist_ok=True)
