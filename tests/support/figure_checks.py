"""Detecting layout errors in a figure: clipped, overlapping or too small text."""

from itertools import combinations

from matplotlib.text import Text

PAGE_INCHES = 9.8


def collect_drawn_texts(figure):
    """Each text that is really drawn, with its box in inches. Ticks outside their axis are kept, but never drawn."""
    boxes, draw = {}, Text.draw

    def record_text(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip():
            boxes[text] = text.get_window_extent(renderer).transformed(figure.dpi_scale_trans.inverted())

    Text.draw = record_text
    try:
        figure.canvas.draw()
    finally:
        Text.draw = draw
    return boxes


def find_layout_errors(figure):
    boxes, (width, height) = collect_drawn_texts(figure), figure.get_size_inches()
    errors = [f"{height:.1f} inches tall"] * bool(height > PAGE_INCHES)
    # A user's axes that were divided into panels are switched off, and are no panel themselves.
    panels = {axes: axes.bbox.transformed(figure.dpi_scale_trans.inverted()) for axes in figure.axes if axes.axison}
    for text, box in boxes.items():
        if min(box.x0, box.y0, width - box.x1, height - box.y1) < -0.005:
            errors.append(f"{text.get_text()!r} is clipped")
        if text.get_fontsize() < 6:
            errors.append(f"{text.get_text()!r} is too small")
        inner_box = box.padded(-0.01)
        if any(inner_box.overlaps(panel) and text not in axes.texts for axes, panel in panels.items()):
            errors.append(f"{text.get_text()!r} lies on a panel")
    inner_boxes = [(text, box.padded(-0.005)) for text, box in boxes.items()]
    for (one, first), (other, second) in combinations(inner_boxes, 2):
        if first.overlaps(second):
            errors.append(f"{one.get_text()!r} overlaps {other.get_text()!r}")
    if any(min(panel.size) < 0.3 for axes, panel in panels.items() if axes.get_label() != "<colorbar>"):
        errors.append("a panel is squashed")
    return errors
