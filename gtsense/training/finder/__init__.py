"""Train a finder of connectives and arguments."""
