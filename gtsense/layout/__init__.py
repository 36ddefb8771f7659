"""Plain text as paragraphs, sentences and words, in passages of a bounded size."""
