"""Languages: their codes, their tables of connectives, and which one a model reads a text in."""
