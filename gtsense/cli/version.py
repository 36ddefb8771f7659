"""What `gtsense --version` prints."""

from importlib.metadata import version

from gtsense.core.settings import PRESET_FORMAT
from gtsense.corpora import converted
from gtsense.model.bundle import BUNDLE_FORMAT
from gtsense.run.journal import JOURNAL_FORMAT
from gtsense.text.connective_table import TABLE_FORMAT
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
