"""A corpus's whole documents, for training and scoring a finder."""

from collections import defaultdict

from msgspec.structs import replace

from gtsense.corpora.corpus import Corpus
from gtsense.corpora.joining import within
from gtsense.io.annotated import Annotated, has_texts, read_annotated
from gtsense.io.columns import ColumnNames
from gtsense.text.document import DocumentSpan


def is_documents(corpus: Corpus) -> bool:
    """Whether it is a documents corpus, or joins one with others."""
    return any(isinstance(it.parts["train"][0].arg1, DocumentSpan) for it in corpus.sources)


def with_texts(corpus: Corpus, part: str) -> bool:
    return any(part in it.files and has_texts(it.files[part]) for it in corpus.sources)


def annotated(corpus: Corpus, part: str) -> list[Annotated]:
    """The part's documents in the order of their names. A text without relations is left out as unlabelled."""
    if corpus.members:
        return [
            it._replace(
                doc=within(name, it.doc), relations=[replace(one, corpus=name) for one in it.relations]
            )
            for name, member in corpus.members.items()
            for it in (annotated(member, part) if with_texts(member, part) else ())
        ]
    wanted, relations = {relation.doc for relation in corpus.parts[part]}, defaultdict(list)
    for other, file in corpus.files.items():
        # The only document of a file has relations in train and in dev.
        for relation in corpus.parts[other] if file == corpus.files[part] else ():
            relations[relation.doc].append(relation)
    documents = []
    names = ColumnNames(sheet=corpus.sheet)
    for doc, text, placed, _, markdown in read_annotated(
        corpus.files[part], corpus.encoding, names, corpus.language
    ):
        kept = relations[doc]
        if kept and not isinstance(kept[0].arg1, DocumentSpan):
            senses = {relation.id: relation.senses for relation in kept}
            kept = [replace(it, senses=senses[it.id]) for it in placed if it.id in senses]
        if doc in wanted:
            documents.append(Annotated(doc, text, kept, relations[doc][0].language, markdown))
    return sorted(documents, key=lambda document: document.doc)
