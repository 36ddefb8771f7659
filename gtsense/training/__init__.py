"""Keras networks, their fitting and export, and the search over their settings."""
