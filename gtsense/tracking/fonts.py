"""Users' text in a figure: a font that has its glyphs, and a length that fits."""

from typing import Any
from unicodedata import east_asian_width

from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font

DEFAULT_FONT = "DejaVu Sans"  # comes with Matplotlib


def text_properties(text: str, width: int, fallback: str) -> dict[str, Any]:
    """Matplotlib's arguments to draw `text` at most `width` letters wide, or `fallback` if no font can."""
    text = _shortened(" ".join(text.split()), width)
    lacking = "".join(letter for letter in text if not _has_glyphs(DEFAULT_FONT, letter))
    font = _font_with(lacking) if lacking else DEFAULT_FONT
    # A label such as `$a_b$` is text, not a formula.
    return {
        "text": text if font else fallback,
        "family": [DEFAULT_FONT, font or DEFAULT_FONT],
        "parse_math": False,
    }


def _shortened(text: str, width: int) -> str:
    """A long sense loses its top class first, and then its middle."""
    if any(east_asian_width(letter) in "WF" for letter in text):
        width = width * 5 // 9
    if len(text) > width and (lower := text.partition(".")[2]):
        text = f"…{lower}"
    return text if len(text) <= width else f"{text[: width // 2 - 2]}…{text[-(width // 2) - 1 :]}"


def _font_with(letters: str) -> str | None:
    regular = {font.name for font in fontManager.ttflist if (font.weight, font.style) == (400, "normal")}
    # Last Resort has a box for every character.
    names = sorted(
        (name for name in regular if "Last Resort" not in name), key=lambda name: ("Sans" not in name, name)
    )
    return next((name for name in names if _has_glyphs(name, letters)), None)


def _has_glyphs(name: str, letters: str) -> bool:
    try:
        font = get_font(findfont(FontProperties(family=[name]), fallback_to_default=False))
    except (OSError, RuntimeError, ValueError):  # Matplotlib still lists a removed or damaged font
        return False
    return all(font.get_char_index(ord(letter)) for letter in letters)
