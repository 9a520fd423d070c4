"""The dashboard, in headless Chromium."""

import json
import os
import shutil

import pytest
from harness import SANITIZED, sequence
from kafka_kit import eventually
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from serve_kit import Server

pytestmark = pytest.mark.skipif(SANITIZED, reason="the server's side is tested without a browser")

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-dev-shm-usage --no-proxy-server"""
MARKUP = "<img src=x onerror=\"document.title='run'\"><script>document.title='run'</script>"


def open_browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS.split():
        options.add_argument(flag)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class Page:
    """Reads and clicks inside the page, since it may redraw between two calls of the driver."""

    def __init__(self, browser, server):
        self.browser, self.server = browser, server

    def open(self, place=""):
        address = self.server.url.replace("://", "://me:p%C3%A4ssword%3A1@")
        self.browser.get(f"{address}/#{place}")

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.browser.execute_script(script, selector)

    def wait_for(self, selector, text=""):
        eventually(lambda: any(text in found for found in self.texts(selector)), f"{text!r}")

    def click(self, selector, text=""):
        script = """const all = [...document.querySelectorAll(arguments[0])];
            const found = all.find(e => e.textContent.includes(arguments[1]));
            found?.click();
            return Boolean(found);"""
        eventually(lambda: self.browser.execute_script(script, selector, text), f"{text!r}")

    def type_config(self, text):
        self.wait_for("textarea")
        self.browser.execute_script("document.querySelector('textarea').value = arguments[0]", text)
        self.click("button", "Save")

    def complaints(self):
        return [entry["message"] for entry in self.browser.get_log("browser")]


@pytest.fixture(scope="module")
def browser():
    with open_browser() as browser:
        yield browser


@pytest.fixture
def page(browser, tmp_path):
    with Server(tmp_path) as server:
        page = Page(browser, server)
        yield page
        browser.get("about:blank")
        page.complaints()


def test_a_config_is_added_run_paused_and_cancelled(page):
    page.open()
    page.type_config("a: [1,,]")
    page.wait_for("#trouble", "config:1: error")
    assert "status of 400" in " ".join(page.complaints())

    stored = page.server.store(
        sequence(10**15),
        [
            {"class": "ProbeStage", "name": "quick"},
            {"class": "ProbeStage", "name": "slow", "jitter": 5000},
        ],
    )
    page.type_config(json.dumps(page.server.get(f"/v1/config/{stored}")))
    page.click("button", "Run")
    page.wait_for(".bottleneck strong", "slow")
    assert page.texts(".pipeline strong") == ["source", "quick", "slow", "backend"]
    quick, slow = (int(share.strip("<%")) for share in page.texts(".share"))
    assert slow > quick
    assert page.texts(".queues span") == ["Queue after the source", "Queue before the backend"]
    page.wait_for(".chart polyline")

    for button, status in (("Pause", "paused"), ("Resume", "running"), ("Cancel", "interrupted")):
        page.click("button", button)
        page.wait_for("h1 .badge", status)
    (run,) = page.server.get("/v1/run")
    assert page.texts(".figures dd")[0] == f"{run['succeeded']:,}"
    page.wait_for("#runs .badge", "interrupted")
    assert page.complaints() == []
    loaded = page.browser.execute_script("return performance.getEntries().map(entry => entry.name)")
    assert {name.split("/")[2].split("@")[-1] for name in loaded if "//" in name} == {
        page.server.url.split("/")[2]
    }


def test_documents_stay_text_in_failures_and_previews(page, millrace):
    ids = [f"{MARKUP}{n}" for n in range(7)]
    docs = [{"id": doc_id, MARKUP: f" {MARKUP} ", "big": 2**63 - 1} for doc_id in ids]
    stages = [
        {"class": "TrimWhitespace", "name": "<b>trim</b>", "fields": [MARKUP]},
        {"class": "ProbeStage", "failOn": ids[1:]},
    ]
    page.server.run(millrace.documents(docs), stages)
    page.open()
    page.click(".cause summary", "told to fail")
    assert page.texts(".cause summary b") == ["6"]
    page.click(".cause button", "More")
    eventually(lambda: page.texts(".letter strong") == ids[1:])
    assert '"big": 9223372036854775807' in page.texts(".letter pre")[0]
    assert page.texts("main img, main script, .pipeline b") == []

    page.click("h1 a")
    page.click("button", "Preview")
    page.wait_for(".steps .failed", "told to fail")
    assert page.texts(".document summary b") == ids[:3]
    assert page.texts(".steps .changed th")[0] == MARKUP
    assert page.texts(".steps strong")[1] == "<b>trim</b>"
    assert page.texts("main img, main script, .steps b") == []
    assert (page.browser.title, page.complaints()) == ("millrace", [])


def test_it_says_when_the_server_is_gone(page):
    page.open()
    page.wait_for("textarea")
    page.server.process.terminate()
    page.server.finish()
    page.wait_for("#trouble", "The server does not answer.")
