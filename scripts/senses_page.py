"""Write docs/senses.md from the schemes' data."""

from pathlib import Path

from jinja2 import Environment, StrictUndefined

from gtsense.core.senses import ENGLISH, PDTB3, SCHEMES
from gtsense.core.senses.glossary import ROLES, glossary

PAGE = Path(__file__).parent.parent / "docs" / "senses.md"


def page() -> str:
    templates = Environment(undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    template = templates.from_string(Path(__file__).with_name("senses.md.jinja").read_text(encoding="utf-8"))
    schemes = (PDTB3.name, *(name for name in SCHEMES if name != PDTB3.name))
    return template.render(schemes=map(SCHEMES.get, schemes), english=ENGLISH, roles=ROLES, glossary=glossary)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
