"""The model that users load. The command line, Python, Spark and a server all label and parse through it, so its
rules about languages, connectives and views exist once."""

import gc
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, overload

from gtsense.core.errors import GtsenseError, UsageError, counted
from gtsense.core.relation import NO_LABEL, Connected, Prediction, Relation, Unmarked
from gtsense.core.senses import ENGLISH as CONLL_ENGLISH
from gtsense.core.senses import listing
from gtsense.core.senses.view import View
from gtsense.io.columns import ColumnSpec
from gtsense.io.frames import relations_in, texts_in
from gtsense.model.bundle import BUILTIN
from gtsense.model.classifier import Classifier
from gtsense.model.finder.parser import Parser
from gtsense.model.parsed import ParsedDocument
from gtsense.text.language_codes import ENGLISH, MANY, NONE, code_of
from gtsense.text.language_detection import language_of
from gtsense.text.opening_connective import in_language
from gtsense.text.passages import passages
from gtsense.text.words import Rules

_CHUNK = 1024  # relations read ahead: enough to find arguments of like length

log = logging.getLogger(__name__)


class ModelOptions(NamedTuple):
    """All that it takes to load a model again, in another process."""

    folder: Path
    name: str = ""  # for messages
    encoder: Path | None = None  # stands in for a transformer on the hub
    cache: Path | None = None
    senses: str | None = None
    level: int | None = None
    language: str | None = None  # of all its texts; None has each one's detected
    connective_table: Path | None = None  # takes the place of its own table for one language
    for_conll_scorer: bool = False  # by default it gives the shared task's senses, if it can
    is_default: bool = (
        False  # the user didn't name it, so a built-in model takes the texts that it can't read
    )


class Labels(NamedTuple):
    predictions: list[Prediction]
    outside_view: int  # relations whose best sense the view lacks
    unlabelled: Counter[str]  # relations that no model could read, by language
    passed_on: Counter[str]  # and those that a built-in model read in this one's place


class Model:
    """A loaded model. `gtsense.load` makes one. The `options` are those of `ModelOptions`."""

    def __init__(self, folder: Path, threads: int | None = None, **options: Any) -> None:
        self.folder, self._threads = folder, threads
        self.options = given = ModelOptions(folder, **options)
        self.classifier = Classifier(folder, threads, given.encoder, given.cache, given.connective_table)
        self.manifest = manifest = self.classifier.manifest
        senses, level = manifest.chosen.unless(given.senses, given.level)
        if given.for_conll_scorer and not senses and manifest.scheme.maps_to(CONLL_ENGLISH):
            senses = CONLL_ENGLISH.name
        self.view = View(manifest.scheme, senses, level)
        self.senses = self.view.senses
        self.language = manifest.chosen.language if given.language is None else code_of(given.language)
        self._builtins: dict[str, Model | None] = {}
        self._told: set[str] = set()

    def __reduce__(self) -> tuple[Any, ...]:
        return load_once, (self.options,)

    def predict(
        self,
        relations: Iterable[Any],
        *,
        language: str | None = None,
        columns: ColumnSpec = None,
        given_connectives: bool = False,
    ) -> Iterator[Prediction]:
        """Yield a prediction for each `Relation`, mapping or row of a DataFrame, in order.

        They may be a stream of any length. `columns` names a table's fields: `{"arg1": "sentence1"}`. A pair
        without a connective is searched for one, unless `given_connectives` says that it has none.
        """
        stream, language = relations_in(relations, columns), self.named_language(language)
        while chunk := list(islice(stream, _CHUNK)):
            labels = self.label(chunk, language, given_connectives)
            self._tell(labels.unlabelled, labels.passed_on, "relation")
            yield from labels.predictions

    def label(
        self,
        relations: Sequence[Relation],
        language: str | None = None,
        given_connectives: bool = False,
        known: str = NONE,
    ) -> Labels:
        """Each relation goes to the model that reads its language, which their file may have made `known`."""
        predictions, outside = [NO_LABEL] * len(relations), 0
        groups: defaultdict[tuple[Model | None, str], list[int]] = defaultdict(list)
        for row, it in enumerate(relations):
            groups[
                self.route(
                    f"{it.arg1.text} {it.connective.text} {it.arg2.text}", language, it.language or known
                )
            ].append(row)
        for (model, found), rows in groups.items():
            for start in range(0, len(rows) * bool(model), _CHUNK):
                assert model
                chunk = [relations[row] for row in rows[start : start + _CHUNK]]
                labelled, count = model._label(
                    [it.as_given() for it in chunk] if given_connectives else chunk, found
                )
                outside += count
                for row, prediction in zip(rows[start : start + _CHUNK], labelled, strict=True):
                    predictions[row] = prediction
        unlabelled = Counter({found: len(rows) for (model, found), rows in groups.items() if not model})
        passed_on = Counter(
            {found: len(it) for (model, found), it in groups.items() if model not in (None, self)}
        )
        return Labels(predictions, outside, unlabelled, passed_on)

    def _label(self, relations: list[Relation], language: str) -> tuple[list[Prediction], int]:
        tables, senses = self.classifier.connective_tables, self.senses
        learnt, connectives = self.classifier.probabilities(
            [in_language(it, language, tables) for it in relations]
        )
        shown = self.view.add_up(learnt)
        predictions = [
            Prediction(senses[best], row[best], dict(zip(senses, row, strict=True)))
            for best, row in zip(shown.argmax(axis=1).tolist(), shown.tolist(), strict=True)
        ]
        for row, relation in enumerate(relations):
            if type(relation) is Unmarked:  # its connective was looked for
                found = connectives[row] if connectives else None
                found = in_language(relation, language, tables).connective.text if found is None else found
                it = predictions[row]
                predictions[row] = Connected(it.sense, it.confidence, it.probabilities, found)
        return predictions, int(self.view.outside(learnt).sum())

    @overload
    def parse(  # type: ignore[overload-overlap]
        self, text: str, *, min_confidence: float = 0.0, markdown: bool = False, language: str | None = None
    ) -> ParsedDocument: ...

    @overload
    def parse(
        self,
        text: Iterable[Any],
        *,
        min_confidence: float = 0.0,
        markdown: bool = False,
        language: str | None = None,
        columns: ColumnSpec = None,
    ) -> Iterator[ParsedDocument]: ...

    def parse(
        self,
        text: Any,
        *,
        min_confidence: float = 0.0,
        markdown: bool = False,
        language: str | None = None,
        columns: ColumnSpec = None,
    ) -> Any:
        """A text's relations, in order. For several texts, or rows with `text`, it yields those of each.

        With `markdown`, indented blocks are code, and are passed over as fenced ones always are.
        """
        language = self.named_language(language)

        def parse(one: str) -> ParsedDocument:
            model, found = self.route(one, language, parsing=True)
            self._tell(Counter([found] * (not model)), Counter([found] * (model not in (None, self))), "text")
            if not model:
                return ParsedDocument(one, (), self.view.scheme, found, labelled=False)
            parser = model.parser(found)
            each = (parser.parse(it, min_confidence) for it in passages(one, markdown, model.rules(found)))
            return ParsedDocument(
                one, tuple(it for parsed in each for it in parsed.relations), model.view.scheme, found
            )

        if isinstance(text, str):
            return parse(text)
        if isinstance(text, bytes) or not isinstance(text, Iterable):
            raise GtsenseError(
                f"parse takes a text as str, or several of them, but got {type(text).__name__}."
            )
        return map(parse, texts_in(text, columns))

    def parser(self, language: str | None = None) -> Parser:
        """For texts in that language, or by default in the model's own."""
        return self.classifier.parser(self.route("")[1] if language is None else language, self.view)

    def rules(self, language: str) -> Rules:
        """How its finder needs a text in that language to be split."""
        return self.parser(language).stored.rules(language)

    def named_language(self, language: str | None = None) -> str | None:
        """The code of the language that the user named, in a call or on loading. It gets its notice once."""
        code = self.language if language is None else code_of(language)
        if code and code not in self._told:
            self._told.add(code)
            if not self.manifest.reads(code) and not self.options.is_default:
                log.warning(
                    "Warning: this model learnt the language %s, and the text is in %s, so its labels mean little. "
                    "builtin:multilingual reads any language.",
                    *(self.manifest.language, code),
                )
            elif code != ENGLISH and code not in self.classifier.connective_tables.files:
                log.info(
                    "There is no table of connectives for %s, so the model goes without. --connective-table names one.",
                    code,
                )
        return code

    def route(
        self, text: str, language: str | None = None, known: str = NONE, parsing: bool = False
    ) -> tuple["Model | None", str]:
        """The model that reads a text, if any does, and the text's language.

        A `language` that the user named wins. Next comes what the input has made `known`, and then the detector.
        """
        manifest, named = self.manifest, self.language if language is None else language
        if named is not None:
            found, reads = named, manifest.reads(named) or not self.options.is_default
        elif manifest.language is None:  # a bundle of format 1 doesn't say, and has English rules
            found, reads = ENGLISH, True
        elif manifest.language != MANY:
            found = known or language_of(text, manifest.language) or manifest.language
            reads = found == manifest.language or manifest.reads(found)
        elif manifest.settings.multilingual or manifest.languages:
            found = known or language_of(text) or NONE
            reads = not found or manifest.reads(found)
        else:  # it learnt without any language's rules
            found, reads = known, True
        if parsing and self.options.is_default and not manifest.has_finder:
            return self._builtin(found, self.options.senses, self.options.level), found
        if reads or not self.options.is_default:
            return self if reads else None, found
        return self._builtin(found, self.view.scheme.name, self.view.level), found

    def _builtin(self, language: str, senses: str | None, level: int | None) -> "Model | None":
        """The built-in model for a language, if it can give those senses, and its encoder can be had."""
        folder = builtin_for(language)
        if (key := f"{folder} {senses} {level}") not in self._builtins:
            self._builtins[key], table = None, self.options.connective_table
            try:
                model = Model(folder, self._threads, senses=senses, level=level, connective_table=table)
                model.classifier.prepare()
                self._builtins[key] = model
            except UsageError:
                pass
            except GtsenseError as error:  # a stray text must not end the job
                log.warning(
                    "Warning: builtin:%s can't take over for the language %s. %s",
                    folder.name,
                    language,
                    error,
                )
        return self._builtins[key]

    def _tell(self, unlabelled: Counter[str], passed_on: Counter[str], noun: str) -> None:
        """In Python and on a server, each language is told of once."""
        if new := {it for it in unlabelled + passed_on if f"route {it}" not in self._told}:
            self._told.update(f"route {it}" for it in new)
            tell_of_languages(unlabelled, passed_on, noun)


def builtin_for(language: str | None) -> Path:
    return BUILTIN / ("accurate" if language in (None, ENGLISH) else "multilingual")


def tell_of_languages(unlabelled: Counter[str], passed_on: Counter[str], noun: str) -> None:
    """Say how many texts, by language, got no label or went to a built-in model."""
    if count := passed_on.total():
        names = " and ".join(sorted({f"builtin:{builtin_for(it).name}" for it in passed_on}))
        log.info("%s read %s in this model's place: %s.", names, counted(count, noun), listing(passed_on))
    if count := unlabelled.total():
        log.warning(
            "Warning: no label for %s in a language that this model can't read: %s. builtin:multilingual reads "
            "any language, and --language switches detection off.",
            *(counted(count, noun), listing(unlabelled)),
        )


@cache
def load_once(options: ModelOptions) -> Model:
    """For a worker or a Spark executor, whose process is kept from chunk to chunk and has one thread."""
    gc.set_threshold(50_000)  # a chunk makes many objects and no cycles: looking for them took 4% of the time
    return Model(threads=1, **options._asdict())
