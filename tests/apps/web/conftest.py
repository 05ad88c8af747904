import os
import shutil

import pytest
from apps.web.driving import PATIENCE_MS, Server, User
from playwright.sync_api import expect, sync_playwright
from small_files import write_study

# Chromium's own toolbar and address bar take over a second for each window. This list replaces Playwright's, so it
# repeats the ones there that keep clicks steady and the browser off the network.
_FEATURES_OFF = (
    "InitialWebUI,WebUIReloadButton,WebUIOmniboxPopup,WebUIOmniboxAimPopup,"
    "AimEnabled,AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,"
    "HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,"
    "OptimizationHints,PaintHolding,PreconnectToSearch,ThirdPartyStoragePartitioning"
)


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running, so it is let go before other modules need theirs."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium isn't installed.")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[f"--disable-features={_FEATURES_OFF}"])


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    running = Server(write_study(tmp_path_factory.mktemp("study")))
    yield running
    running.kill()


@pytest.fixture
def visit(browser):
    """Opens an address. The page must raise no error, and ask nothing of any other server."""
    context, faults = browser.new_context(viewport={"width": 1440, "height": 900}), []
    context.set_default_timeout(PATIENCE_MS)

    def open_page(address):
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda r: r.url.startswith((address, "blob:")) or faults.append(r.url))
        visitor = User(page)
        page.goto(address)
        page.get_by_role("log").wait_for()
        return visitor

    yield open_page
    context.close()
    assert not faults


@pytest.fixture
def user(visit, server):
    """At an empty page."""
    visitor = visit(server.address)
    if visitor.turns.count():
        visitor.button("New").click()
    expect(visitor.turns).to_have_count(0)
    return visitor
