"""Argument encoders. An encoder is one file with a subclass of `Encoder`, and one line here."""

from typing import Any

import msgspec

from gtsense.core.errors import UsageError
from gtsense.core.settings import ONE_PASS, NetworkSettings
from gtsense.model.features.encoders.base import Encoder
from gtsense.model.features.encoders.lstm import StackedLstms
from gtsense.model.features.encoders.one_pass import OnePass
from gtsense.model.features.encoders.transformer import Transformer

ENCODERS: dict[str, type[Encoder]] = {
    "none": Encoder,
    "lstm": StackedLstms,
    "transformer": Transformer,
    ONE_PASS: OnePass,
}


def encoder_of(settings: NetworkSettings) -> type[Encoder]:
    if settings.encoder not in ENCODERS:
        raise UsageError(f"Unknown encoder {settings.encoder!r}. Choose from {', '.join(ENCODERS)}.")
    return ENCODERS[settings.encoder]


def settings_in_use(settings: NetworkSettings) -> dict[str, Any]:
    """A network's settings without those of other encoders, as plain values under the keys of `--set`."""
    idle = {key for kind in ENCODERS.values() for key in kind.keys} - {*encoder_of(settings).keys}
    values = {
        key: value for key, value in msgspec.to_builtins(settings).items() if key not in {*idle, "search"}
    }
    return values | {"features": " ".join(group for group, on in settings.features.items() if on)}
