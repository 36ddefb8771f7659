from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def browser(chromium):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a page, which must raise no error and load nothing else."""
    faults = []

    def visit(html, width=1200, context=None, script="", **options):
        path = Path("page.html").resolve()
        path.write_text(html, encoding="utf-8")
        context = context or browser.new_context(viewport={"width": width, "height": 700}, **options)
        context.set_default_timeout(10_000)
        tab = context.new_page()
        tab.add_init_script(script)
        tab.on("pageerror", lambda fault: faults.append(fault))
        tab.on(
            "request",
            lambda request: request.url.startswith((path.as_uri(), "blob:")) or faults.append(request.url),
        )
        tab.goto(path.as_uri())
        return tab

    yield visit
    for context in browser.contexts:
        context.close()
    assert not faults
