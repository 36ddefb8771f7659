"""Make, check and build the labelled corpus in corpus/."""

from collections import Counter
from pathlib import Path

import click
from labelling.batches import labelled_passage, read_batch, read_sheets, write_batch
from labelling.corpora import SECOND_LABELLING, parts_of, write_corpora
from labelling.figures import agreement, drift, size_tables
from labelling.sheets import write_sheets

from gtsense.core.storage import whole_folder

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW = click.Path(path_type=Path)

labels_option = click.option(
    "--labels",
    type=NEW,
    default=Path(__file__).parents[1] / "corpus",
    help="[default: the project's corpus/]",
)
texts_option = click.option(
    "--texts", type=NEW, default="../shared/data/open-text", show_default=True, help="The open text's folder."
)


@click.group()
def main() -> None:
    """Make, check and build the labelled corpus in corpus/."""


@main.command()
@click.argument("out", type=NEW)
@click.option("--count", default=100, show_default=True, help="How many sheets.")
@click.option("--words", default=4800, show_default=True, help="Words on a sheet.")
@texts_option
def sheets(out: Path, count: int, words: int, texts: Path) -> None:
    """Write passages of open text to OUT, for labellers to read."""
    write_sheets(texts, out, count, words)


@main.command()
@click.argument("batch", type=NEW)
@click.argument("files", type=FILE, nargs=-1, required=True)
@texts_option
def add(batch: Path, files: tuple[Path, ...], texts: Path) -> None:
    """Turn the sentences and lines in FILES into BATCH, and print the lines that are refused.

    A passage of open text without any line is left out.
    """
    passages = []
    for heading, section in read_sheets(list(files)).items():
        if section.lines or "@" not in heading:
            passage, refusals = labelled_passage(heading, section, texts)
            passages.append(passage)
            for refusal in refusals:
                click.echo(refusal)
    write_batch(batch, passages)
    types = Counter(relation.type for passage in passages for relation in passage.relations)
    click.echo(
        f"{batch}: {len(passages)} passages, {sum(it.words for it in passages)} words, "
        f"{types.total() - types['NoRel']} relations without NoRel, "
        f"{sum(it.refused for it in passages)} lines refused. "
        + ", ".join(f"{kind} {count}" for kind, count in types.most_common())
    )


@main.command()
@click.argument("out", type=NEW)
@labels_option
@texts_option
def build(out: Path, labels: Path, texts: Path) -> None:
    """Write a documents corpus for each part to the new folder OUT: OUT/open-text, OUT/de and so on."""

    def check(folder: Path) -> None:
        if folder.exists():
            raise click.ClickException(f"{folder} exists. Name a new folder.")

    with whole_folder(out, check) as draft:
        write_corpora(labels, texts, draft)


@main.command()
@labels_option
def figures(labels: Path) -> None:
    """Print the tables of corpus/README.md, and then each batch's drift."""
    parts = parts_of(labels)
    second = [
        passage
        for batch in sorted(labels.glob(f"{SECOND_LABELLING}/*.jsonl"))
        for passage in read_batch(batch)
    ]
    click.echo(size_tables(parts, by_genre=("open-text", "everyday")) + "\n")
    click.echo(agreement(parts["open-text"], second) + "\n")
    click.echo("\n".join(drift(labels / "open-text")))


if __name__ == "__main__":
    main()
