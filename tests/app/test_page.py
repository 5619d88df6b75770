import signal
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import tomli_w
from playwright.sync_api import expect
from support.browser import CHROMIUM, new_page, running_app
from support.scenarios import load_small_scenario, select_rows
from typer.testing import CliRunner

import abm
from abm.app.simulation import SHOWN_MEASURES
from abm.cli.main import app as command
from abm.scenario.saving import resolve_settings

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")
expect.set_options(timeout=60_000)

ODD = "$5 & <b>up</b>_x {{1+1}}"
# Runs the command, and reports and blocks any outgoing connection.
AUDITED_LAUNCHER = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
def audit_socket(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo") and "127.0.0.1" not in str(arguments):
        print("outgoing connection:", event, arguments, file=sys.stderr)
        raise OSError
sys.addaudithook(audit_socket)
from abm.cli.process import main
main()
"""


def test_a_browser_session_from_start_to_ctrl_c():
    """One test, since starting the app and a browser takes most of the time."""
    table = resolve_settings(
        load_small_scenario(name=ODD, description=f"Is {ODD} so?", steps=5000, **{"network.kind": "small_world"})
    )
    table["arms"] = {ODD: [{"kind": "reassurance", "at": 2}], **table["arms"]}
    Path("mine.toml").write_text(tomli_w.dumps(table), encoding="utf-8")
    app = running_app("mine.toml", launcher=("-c", AUDITED_LAUNCHER), stderr=subprocess.PIPE)
    with app as (process, address), new_page() as page:
        page.goto(address)
        check_names_appear_as_typed(page)
        check_that_rejected_slider_values_revert(page)
        check_download_matches_page(page)
        check_reset_and_menus(page)
        check_figure_fits_viewports(page)
        check_no_errors_or_external_requests(page, address)
        check_server_rejects_files_and_other_origins(address)
        if sys.platform != "win32":  # which cannot send Ctrl-C to one process
            check_interrupt_and_no_outgoing_connection(page, process)


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def select_item(page, menu, item):
    page.locator(".v-select", has_text=menu).click()
    page.get_by_role("option", name=item, exact=True).click()


def get_step(page):
    return int(page.locator(".abm-step").inner_text().split()[1])


def wait_for_step(page, step):
    page.wait_for_function(f"Number(document.querySelector('.abm-step').textContent.split(' ')[1]) >= {step}")


def get_status(address, path, **headers):
    connection = HTTPConnection(urlsplit(address).netloc, timeout=20)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        return response.status


def check_names_appear_as_typed(page):
    expect(page.locator(".abm-question")).to_have_text(f"Is {ODD} so?")
    expect(page.locator(".abm-readings tr").last).to_contain_text(ODD)
    expect(page.locator(".v-select__selection").nth(1)).to_have_text(ODD)
    expect(page.locator(".v-toolbar__title")).to_have_text(f"abm: {ODD}")
    assert page.locator("b").count() == 0


def check_that_rejected_slider_values_revert(page):
    """A small world cannot have homophily 0. The second rejection has the same message as the first."""
    thumb, reading = page.locator(".abm-homophily [role=slider]"), page.locator(".abm-homophily .abm-reading")
    expected = reading.inner_text()
    for _ in range(2):
        page.locator(".abm-homophily .v-slider__thumb").hover()
        page.mouse.down()
        page.mouse.move(0, thumb.bounding_box()["y"], steps=10)
        expect(reading).to_have_text("0")
        page.mouse.up()
        expect(page.get_by_text("The settings stay as they were.")).to_be_visible()
        expect(reading).to_have_text(expected)
        expect(thumb).to_have_attribute("aria-valuenow", expected)


def check_download_matches_page(page):
    image = page.locator(".abm-board")
    before = image.get_attribute("src")
    click_button(page, "▶")
    wait_for_step(page, 3)
    assert image.get_attribute("src") != before
    page.locator(".abm-conformity .v-slider").click(position={"x": 80, "y": 10})  # in mid-run
    wait_for_step(page, get_step(page) + 4)
    click_button(page, "❚❚")
    page.locator(".abm-strength [role=slider]").press("End")
    expect(page.locator(".abm-strength .abm-reading")).to_have_text("\N{MULTIPLICATION SIGN} 3")
    click_button(page, "Step")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download scenario").click()
    download.value.save_as("downloaded.toml")

    scenario = abm.load_scenario("downloaded.toml")
    assert scenario.agents.conformity_utility == float(page.locator(".abm-conformity .abm-reading").inner_text()) != 6
    assert scenario.arms[ODD][0].conformity_reduction == 0.9
    run = ["run", "downloaded.toml", "--set", "replicates=1", "--out", "out", "--jobs", "1", "--no-figures"]
    assert CliRunner().invoke(command, run).exit_code == 0
    series = abm.load_results("out").timeseries
    rows = (
        select_rows(series, step=get_step(page), group="all")
        .set_index("arm")
        .loc[["control", ODD], list(SHOWN_MEASURES)]
    )
    shown = page.locator(".abm-readings tr + tr td + td")
    expect(shown).to_have_text([f"{value:.3f}" for value in rows.to_numpy().flat])


def check_reset_and_menus(page):
    conformity = page.locator(".abm-conformity .abm-reading")
    before = conformity.inner_text()
    click_button(page, "Reset")
    expect(page.locator(".abm-step")).to_have_text("Step 0 of 5,000")
    select_item(page, "Arm", "inoculation")
    expect(page.locator(".abm-readings tr").last).to_contain_text("inoculation")
    expect(conformity).to_have_text(before)
    click_button(page, "▶")
    select_item(page, "Scenario", "causes")
    expect(page.locator(".abm-step")).to_have_text(f"Step 0 of {abm.load_scenario('causes').steps}")
    click_button(page, "Step")
    expect(page.locator(".abm-step")).to_contain_text("Step 1 of")
    select_item(page, "Sweep point", "agents.conformity_utility = 4, agents.myside = none, agents.identity_utility = 0")
    expect(conformity).to_have_text("4")
    expect(page.locator(".abm-step")).to_contain_text("Step 1 of")


def check_figure_fits_viewports(page):
    default_size = page.viewport_size
    for size in ({"width": 1024, "height": 768}, {"width": 400, "height": 800}, default_size):
        page.set_viewport_size(size)
        page.wait_for_function("document.querySelector('.abm-board').getBoundingClientRect().right <= innerWidth")


def check_no_errors_or_external_requests(page, address):
    expect(page.locator(".abm-board")).to_be_visible()
    hosts = {urlsplit(url).netloc for url in page.requests if not url.startswith(("data:", "blob:"))}
    assert (page.errors, hosts) == ([], {urlsplit(address).netloc})
    assert address.startswith("http://127.0.0.1:")


def check_server_rejects_files_and_other_origins(address):
    for path in ("/mine.toml", "/static/mine.toml", "/static/public/mine.toml", "/_solara/cdn/absent@1/absent.js"):
        assert get_status(address, path) == 404
    assert (get_status(address, "/"), get_status(address, "/", Host="other.invalid")) == (200, 400)
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Origin": "http://other.invalid"}
    upgrade |= {"Sec-WebSocket-Version": "13", "Sec-WebSocket-Key": "A" * 22 + "=="}
    assert get_status(address, "/jupyter/api/kernels/1/channels?session_id=1", **upgrade) == 403


def check_interrupt_and_no_outgoing_connection(page, process):
    click_button(page, "▶")
    wait_for_step(page, 3)
    process.send_signal(signal.SIGINT)
    assert (process.wait(timeout=30), process.stderr.read()) == (130, "Stopped.\n")
