"""The project's vocabulary, and the files, cache and processes that every other part uses."""
