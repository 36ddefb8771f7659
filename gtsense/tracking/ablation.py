"""A released path."""

from gtsense.workflows.ablate import Ablation, Row, ablate  # noqa: F401
