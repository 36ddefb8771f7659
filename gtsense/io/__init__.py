"""Read relations and texts from users' files, and write rows of results.

A reader gives records (`records.py`), and a writer takes rows (`writing.py`). Each format has one file in
`formats/`, whose `__init__.py` lists them. Start at `relations.py` for pairs, and at `texts.py` for documents.
"""
