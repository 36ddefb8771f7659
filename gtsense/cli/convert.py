"""gtsense convert"""

from pathlib import Path

import click

from gtsense.cli.options import encoding_option, force_option
from gtsense.core.errors import GtsenseError, UsageError
from gtsense.corpora.wsj import SPLITS
from gtsense.text.language_codes import code_of


@click.command()
@click.argument("source", type=click.Path(path_type=Path))
@click.argument("out_dir", type=click.Path(path_type=Path))
@click.option("--from", "origin", type=click.Choice(["pdtb", "gum"]), required=True, help="What SOURCE is.")
@click.option(
    "--to",
    type=click.Choice(["conll", "documents"]),
    default="conll",
    show_default=True,
    help="The shared task's folders, or a documents corpus of plain texts and their relations.",
)
@click.option("--raw", type=click.Path(path_type=Path), help="pdtb: the folder of texts, at any depth.")
@click.option("--split", type=click.Choice(list(SPLITS)), help="pdtb: a split of the WSJ sections.")
@click.option(
    "--senses",
    type=click.Choice(["conll-en", "level-2", "pdtb3", "own"]),
    help="For conll: the shared task's fifteen senses, or PDTB-3's second level. For documents: pdtb3, or "
    "every label that SOURCE has.  [default: conll-en; pdtb3 for documents]",
)
@click.option(
    "--language", metavar="CODE", help="pdtb: whose rules split the texts.  [default: each text's own]"
)
@encoding_option
@force_option
def convert(
    source: Path,
    out_dir: Path,
    origin: str,
    to: str,
    raw: Path | None,
    split: str | None,
    senses: str | None,
    language: str | None,
    encoding: str,
    force: bool,
) -> None:
    """Turn PDTB-3 pipe files, or the GUM repository, into CoNLL folders or a documents corpus."""
    try:
        "".encode(encoding)
    except LookupError:
        raise UsageError(f"--encoding {encoding} is unknown. Try utf-8, cp1252 or latin-1.") from None
    language = None if language is None else code_of(language)
    if origin == "gum" and (raw or split or language not in (None, "en") or encoding != "utf-8"):
        raise UsageError(
            "--raw, --split, --language and --encoding are for --from pdtb. GUM has its own texts and split."
        )
    if origin == "pdtb" and raw is None:
        raise UsageError("--from pdtb needs --raw DIR, the texts that the pipe files point into.")
    for path in (source, raw):
        if path and not path.exists():
            raise GtsenseError(f"{path} doesn't exist. Check the path.")

    from gtsense.corpora import importers
    from gtsense.corpora.converted import RECORD

    conversion = importers.convert(
        source,
        out_dir,
        raw,
        to=to,
        senses=senses,
        split=split,
        encoding=encoding,
        language=language,
        force=force,
    )
    click.echo(f"Wrote {out_dir}. Its {RECORD} has the place of each line that was left out.", err=True)
    click.echo(conversion.text())
