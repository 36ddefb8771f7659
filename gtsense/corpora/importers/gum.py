"""GDTB as the GUM corpus holds it: pipe files, tokenised texts, trees and a list of the splits."""

import re
from pathlib import Path

from nltk import Tree
from tqdm import tqdm

from gtsense.core.errors import GtsenseError
from gtsense.core.relation import Sentence
from gtsense.corpora.converted import Conversion
from gtsense.corpora.importers.annotations import AnnotatedText
from gtsense.corpora.importers.gum_text import in_natural_text
from gtsense.corpora.importers.pdtb import pipe_lines, read_annotations, read_text
from gtsense.text.document import Extent

GOLD, RAW, TREES, SPLITS = "rst/gdtb/pdtb/gold", "rst/gdtb/pdtb/raw", "const", "splits.md"
DEPENDENCIES = "dep"
PARTS = ("train", "dev", "test")


def needs(natural: bool) -> tuple[str, ...]:
    return SPLITS, GOLD, RAW, DEPENDENCIES if natural else TREES


def read_parts(
    source: Path, conversion: Conversion, scheme: str, natural: bool
) -> dict[str, list[AnnotatedText]]:
    """The documents with their `natural` text, or else with the tokenised one and its trees."""
    for needed in needs(natural):
        if not (source / needed).exists():
            raise GtsenseError(f"{source} has no {needed}. Give the top folder of the GUM repository.")
    part_of = _splits(source / SPLITS)
    pipes = {pipe.stem: pipe for pipe in sorted((source / GOLD).glob("*/[!.]*"))}
    parts: dict[str, list[AnnotatedText]] = {part: [] for part in PARTS}
    for name, pipe in tqdm(pipes.items(), unit=" documents", disable=None):
        if part_of.get(name) not in PARTS:
            places = [place for place, _ in pipe_lines(pipe, "utf-8")]
            conversion.lines_left_out["document in none of train, dev and test"] += places
            continue
        raw = source / RAW / pipe.parent.name / name
        text, annotations = read_annotations(pipe, raw, conversion, scheme)
        if annotations and natural:
            words = source / DEPENDENCIES / f"{name}.conllu"
            parts[part_of[name]].append(in_natural_text(AnnotatedText(name, text, annotations), words))
        elif annotations:
            trees = source / TREES / f"{name}.ptb"
            parse = _sentences(trees)
            parts[part_of[name]].append(
                AnnotatedText(name, text, annotations, _align(parse, text, trees), parse)
            )
    for name, part in part_of.items():
        if part in PARTS and name not in pipes:
            conversion.files_left_out[f"listed in {SPLITS} but absent"].append(name)
    return parts


def _splits(path: Path) -> dict[str, str]:
    part, part_of = "", {}
    for line in read_text(path).splitlines():
        match line.split():
            case ["##", heading]:
                part = heading
            case ["*", name]:
                part_of[name] = part
    return part_of


def _sentences(path: Path) -> list[Sentence]:
    try:
        trees = Tree.fromstring("(FILE " + read_text(path).lstrip("\ufeff") + ")")
    except ValueError:
        trees = [None]
    if not all(isinstance(tree, Tree) and tree.leaves() for tree in trees):
        raise GtsenseError(f"{path} is not a list of bracketed trees. Fetch the file again.")
    sentences = []
    for tree in trees:
        leaves, tags = zip(*tree.pos(), strict=True)
        words = tuple(leaf.replace("-LRB-", "(").replace("-RRB-", ")") for leaf in leaves)
        sentences.append(Sentence(words, tags, f"( {' '.join(map(_brackets, tree))} )\n"))
    return sentences


def _brackets(tree: Tree | str) -> str:
    """On one line and without function tags, as the shared task's parser wrote trees."""
    if isinstance(tree, str):
        return tree
    label = re.sub(r"(?<=[A-Z])[-=].+", "", tree.label())
    return f"({label} {' '.join(map(_brackets, tree))})"


def _align(parse: list[Sentence], text: str, trees: Path) -> list[list[Extent]]:
    """The text is the trees' words with spaces between them."""
    tokens = re.finditer(r"[^\s\ufeff]+", text)
    sentences = []
    for number, sentence in enumerate(parse, 1):
        matches = [match for _, match in zip(sentence.words, tokens, strict=False)]
        if tuple(match[0] for match in matches) != sentence.words:
            raise GtsenseError(f"{trees}: tree {number} differs from the raw text. Use one release of GUM.")
        sentences.append([match.span() for match in matches])
    if next(tokens, None):
        raise GtsenseError(f"{trees} ends before the raw text does. Fetch the file again.")
    return sentences
