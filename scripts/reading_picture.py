"""Draw docs/reading.png again: the reading page of examples/essay.txt. It needs Chromium on the PATH."""

import re
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from gtsense.workflows.parse import ParseOptions, parse

ROOT = Path(__file__).parent.parent


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        essay, page = Path(scratch, "essay.txt"), Path(scratch, "essay.html")
        essay.write_text(
            re.sub(r"(?<=.)\n(?=.)", " ", (ROOT / "examples/essay.txt").read_text())
        )  # unwrapped
        parse(ParseOptions(str(essay), f"{scratch}/out.csv", "builtin:fast", no_track=True, html=str(page)))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 960, "height": 620})
        tab.goto(page.as_uri())
        tab.locator("mark", has_text="because").first.hover()
        tab.screenshot(path=ROOT / "docs/reading.png")


if __name__ == "__main__":
    main()
