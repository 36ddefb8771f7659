"""Split text into paragraphs, sentences and words. Know its language, and that language's connectives."""
