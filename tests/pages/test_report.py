from pathlib import Path
from urllib.parse import urlencode

import pytest

from gtsense.core.senses import ENGLISH
from tests.answers import CONTRAST, REASON, gold_lines, labelled, output_lines, pairs_file, run, write

MARKUP = '<script>document.title = "run"</script><img src=x> & "co"'


@pytest.fixture
def page():
    gold = gold_lines()
    gold[0]["Arg1"]["RawText"] = gold[0]["Connective"]["RawText"] = MARKUP
    output = output_lines({1: CONTRAST, 2: CONTRAST, 3: REASON})
    run("report", write("gold.json", gold), write("out.json", output), "page.html")
    return Path("page.html").resolve()


def test_the_report_holds_the_errors_as_text_and_is_not_tracked(page):
    html = page.read_text()
    assert html.count("<article") == 3
    assert "&lt;script&gt;" in html and "<img" not in html
    assert "he gave his hens" in html and "The winters were brutal" not in html
    assert sorted(path.name for path in Path().iterdir()) == ["gold.json", "out.json", "page.html"]


def test_a_failed_report_loses_neither_an_input_nor_an_earlier_page(page):
    earlier, output = page.read_text(), Path("out.json").read_text()
    run("report", "gold.json", "out.json", "./out.json", status=2)
    run("report", "gold.json", "absent.json", page, status=1)
    assert (page.read_text(), Path("out.json").read_text()) == (earlier, output)


def test_only_force_lets_a_report_replace_an_edited_page_or_a_file_of_the_users(page):
    written = page.read_text()
    run("report", "gold.json", "out.json", page)
    for path, text in ((page, written + "<p>My notes"), (Path("notes.html"), "<p>My notes")):
        path.write_text(text)
        assert "--force" in run("report", "gold.json", "out.json", path, status=2).stderr
        assert path.read_text() == text
        run("report", "gold.json", "out.json", path, "--force")
        assert path.read_text() == written


@pytest.mark.slow
def test_the_report_goes_to_the_store_on_request(page, gtsense, monkeypatch):
    from mlflow import MlflowClient

    store = f"sqlite:///{page.parent}/store.db"
    MlflowClient(store).search_experiments()  # creates it
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store)
    gtsense("report", "gold.json", "out.json", page, "--track")
    assert [copy.read_text() for copy in Path().glob("**/artifacts/page.html")] == [page.read_text()]


def report_of(labels, predicted):
    gold = pairs_file("jsonl", [(f"row {n}", "b", label) for n, label in enumerate(labels)])
    run("report", gold, labelled(gold, predicted), "page.html")
    return Path("page.html").resolve()


def test_a_report_grows_with_its_errors_and_not_with_the_square_of_its_labels():
    labels = [f"label {n}" for n in range(2000)]
    html = report_of(labels, labels[1:] + labels[:1]).read_text()
    assert html.count("<article") == 2000 and len(html) < 2000 * 1000
    assert "50 commonest of 2,000 labels" in html and '<option value="label 999">' in html


@pytest.fixture
def tab(chromium):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium).new_page()
        faults = []
        tab.on("pageerror", lambda fault: faults.append(fault))
        yield tab
        assert not faults


@pytest.fixture
def long_page():
    """300 errors, 20 for each gold label. One label is markup, and another has an address's punctuation."""
    labels = [*ENGLISH.senses[:13], MARKUP, "a&b=c#d?e+f %20 因果"]
    return report_of(labels * 20, (labels[1:] + labels[:1]) * 20)


def shown(tab):
    return tab.locator("article:not([hidden])")


def starts_the_list(tab):
    filters, first = tab.locator("#filters").bounding_box(), shown(tab).first.bounding_box()
    return filters["y"] + filters["height"] - 1 <= first["y"] < 300


@pytest.mark.slow
def test_a_reader_filters_the_errors_in_a_browser(tab, page):
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(page.as_uri())
    assert shown(tab).count() == 3
    tab.select_option("#predicted", CONTRAST)
    assert shown(tab).count() == 2
    tab.select_option("#gold", REASON)
    assert (tab.inner_text("#shown"), shown(tab).locator("dd").first.inner_text()) == ("1", MARKUP)
    tab.click('.matrix a[data-gold="Expansion.Conjunction"]')
    assert "he gave his hens" in shown(tab).inner_text() and tab.locator("article").first.is_hidden()
    assert tab.title() != "run" and requests == [page.as_uri()]


@pytest.mark.slow
@pytest.mark.parametrize("width", [1400, 380])
def test_changing_or_clearing_the_filters_shows_the_start_of_the_list(tab, long_page, width):
    tab.set_viewport_size({"width": width, "height": 700})
    tab.goto(long_page.as_uri())
    tab.locator("article").nth(250).scroll_into_view_if_needed()
    tab.select_option("#gold", REASON)
    assert shown(tab).count() == 20 and starts_the_list(tab)
    tab.select_option("#subset", "non-explicit")
    shown(tab).last.scroll_into_view_if_needed()
    tab.click("#clear")
    assert shown(tab).count() == 300 and starts_the_list(tab)
    assert tab.input_value("#gold") == tab.input_value("#subset") == "" and tab.is_disabled("#clear")


@pytest.mark.slow
def test_the_filters_outlast_a_reload_a_step_back_and_a_copied_link(tab, long_page):
    odd = "a&b=c#d?e+f %20 因果"
    tab.goto(long_page.as_uri())
    tab.click(f'.matrix a[data-gold="{odd}"]')
    link = tab.url
    tab.select_option("#gold", REASON)
    tab.go_back()
    tab.click("nav a >> text=By sense")
    tab.reload()
    assert (tab.input_value("#gold"), shown(tab).count()) == (odd, 20)
    tab.go_back()
    tab.go_back()
    tab.wait_for_function("() => Math.abs(document.querySelector('.matrix').getBoundingClientRect().y) < 700")
    assert shown(tab).count() == 300
    for other in (tab, tab.context.browser.new_page()):
        other.goto(link)
        assert (other.input_value("#gold"), shown(other).count()) == (odd, 20) and starts_the_list(other)


@pytest.mark.slow
def test_text_from_the_address_stays_text(tab, long_page):
    tab.goto(f"{long_page.as_uri()}#errors?{urlencode({'connective': MARKUP})}&other=%E0%")
    assert (tab.input_value("#connective"), shown(tab).count()) == (MARKUP, 0)
    assert tab.title() != "run" and not tab.locator("img").count()


@pytest.mark.slow
def test_the_filters_work_in_a_sandboxed_frame_as_in_mlflow(tab, long_page):
    tab.set_content('<iframe sandbox="allow-scripts" width="700" height="500"></iframe>')
    show = "(frame, html) => frame.src = URL.createObjectURL(new Blob([html], {type: 'text/html'}))"
    tab.locator("iframe").evaluate(show, long_page.read_text())
    frame = tab.frame_locator("iframe")
    frame.locator(f'.matrix a[data-gold="{REASON}"]').click()
    assert shown(frame).count() == 20


@pytest.mark.slow
def test_row_labels_stay_in_view_while_a_narrow_table_scrolls(tab, long_page):
    tab.set_viewport_size({"width": 380, "height": 700})
    tab.goto(long_page.as_uri())
    assert tab.evaluate("document.documentElement.scrollWidth") <= 380
    for table in tab.locator(".wide").all():
        assert table.evaluate("table => { table.scrollLeft = 9999; return table.scrollLeft }") > 0
        label = table.locator("tbody th").last.bounding_box()
        assert 0 <= label["x"] < label["x"] + label["width"] < 190
