"""The history of a fit, and the checkpoint from which a killed fit resumes."""

import logging
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np
from tqdm import tqdm

from gtsense.core.cache import cache_root
from gtsense.core.errors import GtsenseError
from gtsense.core.storage import whole_file

CHECKPOINT_FORMAT = 2  # part of a checkpoint's name, so another format's is never opened

log = logging.getLogger(__name__)


class Diverged(GtsenseError):
    """Training reached numbers that are not finite."""


@dataclass(frozen=True)
class Epoch:
    number: int
    metrics: dict[str, float]
    temperature: float


@dataclass(frozen=True)
class Fit:
    """A finished fit, with dev's scores at its best epoch."""

    dev_loss: float
    dev_f1: float
    epochs: int
    best_epoch: int


@dataclass
class Progress:
    history: list[Epoch] = field(default_factory=list)
    best_weights: list[np.ndarray] = field(default_factory=list)


def report_epoch(network: str, epoch: Epoch, epochs: int, seconds: float) -> None:
    if seconds > 5:
        left = tqdm.format_interval(seconds * (epochs - epoch.number))
        scores = "dev loss {dev_loss:.3f}, dev F1 {dev_f1:.3f}".format(**epoch.metrics)
        log.info("%s epoch %d: %s; at most %s left.", network, epoch.number, scores, left)


def checkpoint_path(job: str) -> Path:
    """`job` is a digest of all that decides the fit."""
    return cache_root() / "checkpoints" / f"v{CHECKPOINT_FORMAT}-{job}.npz"


def save_checkpoint(path: Path, progress: Progress, state: list[np.ndarray]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    history = np.frombuffer(msgspec.json.encode(progress.history), np.uint8)
    with whole_file(path) as draft, draft.open("wb") as file:
        np.savez(file, history, np.array(len(state)), *state, *progress.best_weights)


def load_checkpoint(path: Path) -> tuple[Progress, list[np.ndarray]] | None:
    try:
        with path.open("rb") as file, np.load(file) as stored:  # a zip file, so each array has a checksum
            history, size, *arrays = stored.values()
        progress = Progress(msgspec.json.decode(history.tobytes(), type=list[Epoch]), arrays[size:])
    except FileNotFoundError:
        return None
    except (zipfile.BadZipFile, ValueError, EOFError, OSError, NotImplementedError) as error:
        log.warning("The checkpoint %s is damaged (%s), so this network starts over.", path.name, error)
        return None
    log.info("Going on from the checkpoint after epoch %d.", len(progress.history))
    return progress, arrays[:size]
