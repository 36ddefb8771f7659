"""A pretrained transformer as the argument encoder."""
