"""Tools for the project's own labelled corpus. corpus/README.md describes it."""
