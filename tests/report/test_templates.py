from pathlib import Path

import pytest
from support.browser import CHROMIUM, new_page
from support.report_studies import ODD, STUDIES, get_study

import abm

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")
PAGE_WIDTH = "document.documentElement.scrollWidth"
RIGHTMOST_CELL_EDGE = "Math.max(...[...document.querySelectorAll('td')].map(td => td.getBoundingClientRect().right))"


@pytest.mark.parametrize("kind", STUDIES)
def test_a_report_opens_offline_with_its_figures_and_fits_any_window(kind):
    study = get_study(kind)
    address = abm.write_report(study).resolve().as_uri()
    with new_page() as page:
        page.context.set_offline(True)
        page.goto(address)
        assert (page.title(), page.inner_text("h1")) == (ODD, ODD)
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert len(widths) == len(abm.plot.available(study)) and min(widths) > 500

        with page.expect_download() as download:
            page.get_by_role("link", name="scenario.toml").click()
        assert Path(download.value.path()).read_text(encoding="utf-8") == page.text_content("#scenario")

        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = false)")
        page.emulate_media(media="print")
        assert page.evaluate("[...document.querySelectorAll('table, pre')].every(each => each.checkVisibility())")

        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        for media, width in [("screen", 1600), ("screen", 940), ("screen", 380), ("print", 688)]:  # A4 within margins
            page.emulate_media(media=media)
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate(PAGE_WIDTH) <= width, media
            assert page.evaluate(RIGHTMOST_CELL_EDGE) <= width, media
        assert (page.errors, [url for url in page.requests if not url.startswith("data:")]) == ([], [address])
