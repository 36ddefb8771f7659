"""gtsense convert"""

from pathlib import Path

import click

from gtsense.cli.options import encoding_option
from gtsense.corpora.wsj import SPLITS
from gtsense.errors import GtsenseError, UsageError


@click.command()
@click.argument("source", type=click.Path(path_type=Path))
@click.argument("out_dir", type=click.Path(path_type=Path))
@click.option("--from", "origin", type=click.Choice(["pdtb", "gum"]), required=True, help="What SOURCE is.")
@click.option("--raw", type=click.Path(path_type=Path), help="pdtb: the folder of texts, at any depth.")
@click.option("--split", type=click.Choice(list(SPLITS)), help="pdtb: a split of the WSJ sections.")
@click.option(
    "--senses",
    type=click.Choice(["conll-en", "level-2"]),
    default="conll-en",
    show_default=True,
    help="The shared task's fifteen senses, or PDTB-3's own second level.",
)
@encoding_option
def convert(
    source: Path, out_dir: Path, origin: str, raw: Path | None, split: str | None, senses: str, encoding: str
) -> None:
    """Turn PDTB-3 pipe files, or the GUM repository, into CoNLL folders."""
    try:
        "".encode(encoding)
    except LookupError:
        raise UsageError(f"--encoding {encoding} is unknown. Try utf-8, cp1252 or latin-1.") from None
    if origin == "gum" and (raw or split or encoding != "utf-8"):
        raise UsageError(
            "--raw, --split and --encoding are for --from pdtb. GUM has its own texts and split."
        )
    if origin == "pdtb" and raw is None:
        raise UsageError("--from pdtb needs --raw DIR, the texts that the pipe files point into.")
    for path in (source, raw):
        if path and not path.exists():
            raise GtsenseError(f"{path} doesn't exist. Check the path.")

    from gtsense.corpora import importers
    from gtsense.corpora.converted import RECORD

    level_2 = senses == "level-2"
    conversion = importers.convert(source, out_dir, raw, level_2=level_2, split=split, encoding=encoding)
    click.echo(f"Wrote {out_dir}. Its {RECORD} has the place of each line that was left out.", err=True)
    click.echo(conversion.text())
