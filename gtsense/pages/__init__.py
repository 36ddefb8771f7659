"""Self-contained HTML pages over one base template: the reading page, and the reports of `gtsense report`."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from gtsense.pages.marks import as_written

TEMPLATES = Environment(
    loader=PackageLoader("gtsense.pages"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters["label"] = lambda name: as_written(" ".join(name.split()))
TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
