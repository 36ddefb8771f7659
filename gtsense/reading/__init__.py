"""The reading page: a text with its relations marked."""
