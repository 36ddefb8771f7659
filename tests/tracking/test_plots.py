import io
from collections import Counter
from itertools import combinations

import pytest
from matplotlib import get_data_path
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.font_manager import fontManager
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from gtsense.core.senses import ENGLISH
from gtsense.core.settings import load_preset
from gtsense.tracking.plots import confusion_plot, convergence_plot, effects_plot
from gtsense.training.search import Trial, search_space

PANE = 700, 500
CHINESE = Counter({("因果", "因果"): 3, ("转折", "因果"): 1, ("$a_b$", "转折"): 1})

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def readable_texts(figure):
    """What the figure says, once each text is known to be legible in the pane, whole, and clear of the others."""
    renderer = FigureCanvasAgg(figure).get_renderer()
    figure.draw(renderer)
    scale = min(pane / size for pane, size in zip(PANE, figure.bbox.size, strict=True))
    unused = {
        label
        for axes in figure.axes
        for axis in (axes.xaxis, axes.yaxis)
        for tick in axis.get_major_ticks()
        for label in (tick.label1, tick.label2)
        if not min(axis.get_view_interval()) <= tick.get_loc() <= max(axis.get_view_interval())
    }
    texts = {text for text in figure.findobj(Text) if text.get_visible() and text.get_text()} - unused
    boxes = {text: text.get_window_extent(renderer).padded(-1) for text in texts}
    for text, box in boxes.items():
        assert text.get_size() * figure.dpi / 72 * scale >= 10, text
        assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max), text
    assert not [(a, b) for a, b in combinations(texts, 2) if boxes[a].overlaps(boxes[b])]
    return {text.get_text() for text in texts}


@pytest.mark.parametrize(
    ("number", "cell", "caption"),
    [(15, "1200", ": counts"), (30, "98", ": % of the row"), (2000, "98", "30 commonest of 2,000")],
)
def test_the_confusion_plot_is_readable_in_mlflows_pane(number, cell, caption):
    senses = [
        *ENGLISH.senses,
        *(f"Contingency.Negative-condition.Arg{n}-as-negCond" for n in range(number - 15)),
    ]
    confusion = Counter({(sense, sense): 1200 for sense in senses})
    confusion.update(dict.fromkeys(zip(senses, senses[1:] + senses[:1], strict=True), 24))
    texts = readable_texts(confusion_plot(confusion, "gdtb, test"))
    assert {cell, "Comparison.Contrast"} <= texts and any(caption in text for text in texts)


def test_the_plots_of_the_papers_search_are_readable_in_mlflows_pane():
    space = search_space(load_preset("paper"), "explicit")
    points = [{axis.name: axis.rvs(1, random_state=n)[0] for axis in space} for n in range(6)]
    trials = [Trial(point, "completed", 1 + n / 10) for n, point in enumerate(points)]
    assert len(space) == 11
    assert {axis.name for axis in space} <= readable_texts(effects_plot(space, trials, "dev_loss", 0))
    assert "best so far" in readable_texts(convergence_plot(trials, "dev_loss", "The explicit network"))


def test_chinese_labels_are_drawn_with_a_font_that_has_them(caplog):
    files = {font.fname for font in fontManager.ttflist if not font.fname.startswith(get_data_path())}
    if not any(FT2Font(file).get_char_index(ord("转")) for file in files):
        pytest.skip("needs a Chinese font")
    assert {"因果", "转折", "$a_b$", "语料, dev"} <= readable_texts(confusion_plot(CHINESE, "语料, dev"))
    assert not caplog.records


def test_labels_that_no_font_has_are_numbered_as_in_the_scores(monkeypatch, caplog):
    bundled = [font for font in fontManager.ttflist if font.fname.startswith(get_data_path())]
    monkeypatch.setattr(fontManager, "ttflist", bundled)
    figure = confusion_plot(CHINESE, "语料, dev")
    assert {"$a_b$", "sense 2 of the scores", "sense 3 of the scores"} <= readable_texts(figure)
    figure.savefig(io.BytesIO())
    assert not caplog.records
