"""Measuring and wrapping text, and fallback fonts for scripts that the figure's font lacks."""

import re
from functools import cache

from matplotlib.artist import Artist
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.ft2font import LoadFlags
from matplotlib.text import Text

from abm.plot.layout.style import FONT_SIZE
from abm.scenario import WHOLE

LINE_HEIGHT = 0.12  # inches from one line of text to the next


@cache
def _measure_character(character: str, bold: bool) -> float:
    font = get_font(findfont(FontProperties(family=["DejaVu Sans"], weight="bold" if bold else "normal")))
    if not font.get_char_index(ord(character)):
        return FONT_SIZE / 72
    font.set_size(FONT_SIZE, 72)
    return font.load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 72


def measure_width(text: str, bold: bool = False) -> float:
    """In inches, in Matplotlib's own font, which is wider than Arial or Helvetica."""
    return 1.03 * max(sum(_measure_character(character, bold) for character in line) for line in text.split("\n"))


def measure_height(text: str) -> float:
    return LINE_HEIGHT * len(text.splitlines())


def wrap_text(text: str, inches: float, lines: int = 4, bold: bool = False) -> str:
    """Wrapped after spaces, dots or underscores. Overlong text is elided in the middle: endings identify names."""
    rest, wrapped = " ".join(text.split()), list[str]()
    while (end := _count_fitting_characters(rest, inches, bold)) < len(rest):
        if len(wrapped) == lines - 1:
            inches -= measure_width("…", bold)
            head = rest[: _count_fitting_characters(rest, inches / 2, bold)].rstrip() if lines == 1 else ""
            tail = rest[-_count_fitting_characters(rest[::-1], inches - measure_width(head, bold), bold) :].lstrip()
            return "\n".join([*wrapped, f"{head}…{tail}"])
        start = rest[: end + 1]
        if words := re.match(r".+(?= \()", start) or re.match(r".+(?:(?= )|(?<=\w)[_-](?=.)|\.(?=\D))", start):
            end = words.end()
        wrapped.append(rest[:end])
        rest = rest[end:].lstrip()
    return "\n".join([*wrapped, rest])


def _count_fitting_characters(text: str, inches: float, bold: bool) -> int:
    """How many characters fit, but at least one."""
    for count, character in enumerate(text):
        inches -= measure_width(character, bold)
        if inches < -1e-9:
            return max(count, 1)
    return len(text)


def format_number(value: float, digits: int = 7) -> str:
    return f"{round(value, 12) + 0:,.{digits}g}".replace("-", "\N{MINUS SIGN}").replace("inf", "\N{INFINITY}")


def format_group(group: str) -> str:
    return "All agents" if group == WHOLE else group


# As Linux, macOS and Windows name them.
FALLBACK_FONTS = (
    *("WenQuanYi Micro Hei", "WenQuanYi Zen Hei", "Noto Sans CJK SC", "Noto Sans CJK JP"),
    *("Noto Sans Devanagari", "Noto Sans Bengali", "Noto Sans Tamil", "Noto Sans Thai"),
    *("Arial Unicode MS", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Nirmala UI", "Leelawadee UI"),
)


def add_fallback_fonts(artist: Artist) -> None:
    """Extend Matplotlib's fallback list only where glyphs are missing: it logs each listed font that has no bold."""
    for text in artist.findobj(Text):
        if text.get_text().isascii():
            continue
        missing = _find_missing_glyphs(text.get_fontproperties(), set(text.get_text()) - {"\n"})
        for family in FALLBACK_FONTS:
            if missing and family in fontManager.get_font_names():
                font = FontProperties(family=[family], weight=text.get_fontweight())
                if supplied := missing - _find_missing_glyphs(font, missing):
                    text.set_fontfamily([*text.get_fontfamily(), family])
                    missing -= supplied


def _find_missing_glyphs(properties: FontProperties, characters: set[str]) -> set[str]:
    font = get_font(findfont(properties))
    return {character for character in characters if not font.get_char_index(ord(character))}
