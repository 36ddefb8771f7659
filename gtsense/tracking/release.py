"""A released path."""

from gtsense.workflows.release import Release, Released  # noqa: F401
