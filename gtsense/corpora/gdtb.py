"""`--data gdtb`: the needed folders of GUM, fetched once at a pinned commit and converted."""

import logging
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from gtsense.core.cache import cached_folder
from gtsense.core.errors import GtsenseError, UsageError
from gtsense.corpora.converted import VERSION

URL = "https://github.com/amir-zeldes/gum.git"
TAG = "V11.1.0"
COMMIT = "72ce5ac14978a324c2fd18d49484e65292cbe316"
LICENCE = "LICENSE.txt"
CREDIT = (
    "GDTB (Liu et al. 2024) is a layer of the GUM corpus (Zeldes 2017), https://gucorpling.org/gum/. "
    "Its annotations are CC BY 4.0; some of its texts are for non-commercial use only. "
    "The annotators and each text's licence are in %s."
)

log = logging.getLogger(__name__)


def gdtb_folder(to: str = "conll") -> Path:
    """The cached folder of train, dev and test, as `convert --to` writes it."""
    url = os.environ.get("GTSENSE_GDTB_URL") or URL
    commit = (os.environ.get("GTSENSE_GDTB_COMMIT") or COMMIT).strip().lower()
    if not re.fullmatch(r"[0-9a-f]{40}", commit):
        raise UsageError(f"GTSENSE_GDTB_COMMIT is {commit!r}. Give all 40 digits of the commit, or unset it.")
    name = "gdtb" if to == "conll" else f"gdtb-{to}"
    folder = cached_folder(
        f"corpora/{name}-{commit}-v{VERSION}", lambda draft: _build(draft, url, commit, to)
    )
    log.info(CREDIT, folder / LICENCE)
    return folder / "gdtb"


def _build(draft: Path, url: str, commit: str, to: str) -> None:
    from gtsense.corpora.importers import convert, gum

    if not shutil.which("git"):
        raise GtsenseError(
            "--data gdtb needs git. Install it, or use `gtsense convert --from gum` on a copy."
        )
    log.info("Fetching GDTB from GUM %s. This happens once.", TAG)
    clone = draft / "gum"
    # A bare path would make git copy every file; and changed line ends would shift the offsets.
    address = Path(url).resolve().as_uri() if Path(url).is_dir() else url
    options = ["--depth=1", "--filter=blob:none", "--no-checkout", "--config=core.autocrlf=false"]
    _git("clone", *options, f"--branch={TAG}", "--", address, clone)
    if (found := _git("-C", clone, "rev-parse", "HEAD")) != commit:
        raise GtsenseError(
            f"GUM's tag {TAG} is commit {found}, not the expected {commit}, so it was not used. "
            "Check GTSENSE_GDTB_URL, or set GTSENSE_GDTB_COMMIT if you trust that commit."
        )
    needed = (*gum.needs(natural=to == "documents"), LICENCE)
    _git("-C", clone, "sparse-checkout", "set", "--no-cone", *(f"/{path}" for path in needed))
    _git("-C", clone, "checkout", "--detach", commit)
    log.info("%s", convert(clone, draft / "gdtb", to=to).text())
    shutil.copy(clone / LICENCE, draft)
    shutil.rmtree(clone, ignore_errors=True)


def _git(*arguments: str | Path) -> str:
    # Under a git hook, these name the user's own repository, which must not be touched.
    theirs = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
    result = subprocess.run(
        ["git", "-c", "advice.detachedHead=false", *arguments],
        stdout=subprocess.PIPE,
        stderr=None if sys.stderr.isatty() else subprocess.PIPE,  # on a terminal, git shows its progress
        text=True,
        errors="replace",
        env={name: value for name, value in os.environ.items() if name not in theirs},
    )
    if result.returncode:
        said = [line for line in (result.stderr or "").splitlines() if line.startswith(("fatal:", "error:"))]
        raise GtsenseError(
            f"GDTB could not be fetched ({said[0] if said else 'git failed'}). Check the connection and try "
            f"again, or set GTSENSE_GDTB_URL to another copy of GUM that has the tag {TAG}."
        )
    return result.stdout.strip()
