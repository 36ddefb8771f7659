"""A released path."""

from gtsense.workflows.plan import Plan  # noqa: F401
