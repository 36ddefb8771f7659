"""Keras on TensorFlow, imported without the start-up noise. The rest of `training` takes them from here."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def _silenced() -> Iterator[None]:
    """TensorFlow's first lines come from C++ before any log level applies, so mute the descriptor."""
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ["KERAS_BACKEND"] = "tensorflow"

with _silenced():
    import keras
    import tensorflow as tf

    HAS_GPU = bool(tf.config.list_physical_devices("GPU"))
    tf.get_logger().setLevel("ERROR")
    tf.config.experimental.enable_op_determinism()

__all__ = ["HAS_GPU", "keras", "tf"]
