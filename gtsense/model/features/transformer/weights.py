"""A RoBERTa-style encoder's files: in a folder, or on the Hugging Face hub."""

import hashlib
import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import msgspec
import numpy as np

from gtsense.core.errors import GtsenseError
from gtsense.core.settings import load_preset, packaged_presets
from gtsense.core.storage import file_digest
from gtsense.model.features.transformer.hub import FOLDER_VARIABLE, hub_folder

CONFIG, TOKENIZER, WEIGHTS = FILES = ("config.json", "tokenizer.json", "model.safetensors")
DOWN, UP = "down", "up"  # an adapter's two matrices: inputs by rank, and rank by outputs
ARCHITECTURES = ("roberta", "xlm-roberta", "camembert")


class Config(msgspec.Struct, frozen=True):
    model_type: str
    num_hidden_layers: int
    num_attention_heads: int
    hidden_size: int
    layer_norm_eps: float = 1e-5
    hidden_act: str = "gelu"
    pad_token_id: int = 1


def read_config(folder: Path) -> Config:
    if missing := [name for name in FILES if not (folder / name).is_file()]:
        raise GtsenseError(
            f"{folder}: no {' or '.join(missing)}. An encoder's folder holds {', '.join(FILES)}."
        )
    try:
        config = msgspec.json.decode((folder / CONFIG).read_bytes(), type=Config)
    except msgspec.MsgspecError as error:
        raise GtsenseError(f"{folder / CONFIG}: {error}. Use an encoder of RoBERTa's kind.") from error
    if config.model_type not in ARCHITECTURES or config.hidden_act != "gelu":
        raise GtsenseError(
            f"{folder / CONFIG}: a {config.model_type} encoder with {config.hidden_act} is not supported. "
            f"Use one of {', '.join(ARCHITECTURES)}, with gelu."
        )
    return config


def read_weights(folder: Path) -> dict[str, np.ndarray]:
    """The weights in float32, under their Hugging Face names without the `roberta.` prefix."""
    import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    try:
        stored = load_file(folder / WEIGHTS)
    except (TypeError, AttributeError) as error:
        raise GtsenseError(
            f"{folder / WEIGHTS} holds numbers of an unknown type ({error}). Save it in float32, float16 or bfloat16."
        ) from error
    except SafetensorError as error:
        raise GtsenseError(f"{folder / WEIGHTS}: unreadable ({error}). Fetch the file again.") from error
    return {
        name.removeprefix("roberta."): array.astype(np.float32, copy=False) for name, array in stored.items()
    }


def with_adapters(weights: dict[str, np.ndarray], adapters: Path) -> dict[str, np.ndarray]:
    """The weights with each adapter's product added to the matrix of its name."""
    from safetensors.numpy import load_file

    stored = {name: array.astype(np.float32) for name, array in load_file(adapters).items()}
    return {
        name: array + (stored[f"{name}.{DOWN}"] @ stored[f"{name}.{UP}"]).T
        if f"{name}.{UP}" in stored
        else array
        for name, array in weights.items()
    }


@dataclass(frozen=True)
class EncoderFiles:
    """An encoder's weights, by the digest that tells them from any others: in a folder, or else on the hub."""

    digest: str
    folder: Path | None = None
    name: str = ""  # on the hub; a folder then only stands in for it
    adapters: Path | None = None

    @cached_property
    def key(self) -> str:
        """Tells it from any other, with its adapters."""
        return self.digest[:20] + (f"-{file_digest(self.adapters)[:20]}" if self.adapters else "")

    def read(self) -> tuple[Config, dict[str, np.ndarray]]:
        config, weights = read_config(folder := self.locate()), read_weights(folder)
        return config, with_adapters(weights, self.adapters) if self.adapters else weights

    @classmethod
    def in_folder(cls, folder: Path) -> Self:
        read_config(folder)
        digests = "".join(file_digest(folder / name) for name in FILES)
        return cls(hashlib.sha256(digests.encode()).hexdigest(), folder)

    def locate(self) -> Path:
        """Asked only if no graph is cached, so the hub is seldom needed."""
        if self.folder and not self.name:
            return self.folder
        folder = self.folder or _stand_in(self.name, self.digest) or hub_folder(self.name, FILES)
        if self.in_folder(folder).digest != self.digest:
            raise GtsenseError(
                f"{folder} does not hold {self.name}, which this model was trained on. Fetch those files again."
            )
        return folder


def _stand_in(encoder: str, digest: str = "") -> Path | None:
    """The variable's folder stands in for a packaged preset's encoder of its kind, or for the very same."""
    if not (named := os.environ.get(FOLDER_VARIABLE)):
        return None
    if any(load_preset(preset).transformer == encoder for preset in packaged_presets()):
        fits = (read_config(Path(named)).model_type == "xlm-roberta") == ("/xlm-roberta" in encoder)
    else:
        fits = bool(digest) and EncoderFiles.in_folder(Path(named)).digest == digest
    return Path(named).absolute() if fits else None


def pinned(encoder: str) -> tuple[str, EncoderFiles]:
    """The `transformer` setting with a hub encoder's branch or tag turned into its commit, and its files."""
    if folder := Path(encoder).absolute() if Path(encoder).is_dir() else _stand_in(encoder):
        return encoder, EncoderFiles.in_folder(folder)
    if not re.fullmatch(r"\w[\w.-]*/[\w.-]+(@.+)?", encoder):
        raise GtsenseError(
            f"The setting transformer is {encoder!r}: neither a folder nor OWNER/NAME@REVISION."
        )
    name, _, revision = encoder.partition("@")
    folder = hub_folder(f"{name}@{revision or 'main'}", FILES)
    return f"{name}@{folder.name}", EncoderFiles.in_folder(folder)
