"""What `gtsense --version` prints."""

from importlib.metadata import version

from gtsense.batch.journal import JOURNAL_FORMAT
from gtsense.bundle import BUNDLE_FORMAT
from gtsense.corpora import converted
from gtsense.languages.table import TABLE_FORMAT
from gtsense.settings import PRESET_FORMAT
from gtsense.tracking import RECORD_FORMAT

NEWEST_FORMATS = {
    "bundles and registered models": BUNDLE_FORMAT,
    "sweeps": RECORD_FORMAT,
    "presets": PRESET_FORMAT,
    "tables of connectives": TABLE_FORMAT,
    "converted corpora": converted.VERSION,
    "interrupted jobs": JOURNAL_FORMAT,
}


def version_text() -> str:
    formats = (f"  {kind}: {newest}" for kind, newest in NEWEST_FORMATS.items())
    return "\n".join(
        [f"gtsense, version {version('gtsense')}", "It opens these formats, and all earlier ones:", *formats]
    )
