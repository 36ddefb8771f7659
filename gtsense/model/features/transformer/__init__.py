"""A pretrained transformer: its files, its tokenizer, its layers and its inference graph."""
