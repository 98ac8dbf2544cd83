"""The report and the App in real Chromium. Each test leaves a screenshot in its temporary folder."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import anyio
import pytest
from mcp import Client
from playwright.sync_api import expect, sync_playwright

import fest_engine as fest
from fest_mcp import build_server
from support.apps import app_client
from support.shapes import MARKUP

HOST = Path(__file__).parent / "host"
OFFLINE = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"
PAPER = {"light": "rgb(255, 255, 255)", "dark": "rgb(21, 24, 30)"}
OVERFLOW = "body => document.documentElement.scrollWidth - innerWidth"
SETTLED = """async body => {
    while (body.innerText.includes("Drawing the model") || innerHeight < body.offsetHeight)
        await new Promise(requestAnimationFrame);
}"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH; .ci/browser installs it")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE.split())


@pytest.fixture(scope="module")
def host_script():
    if not (npm := shutil.which("npm")):
        pytest.skip("npm is not on PATH, and the App's host bridge is an npm package")
    if not (HOST / "node_modules").exists():
        subprocess.run([npm, "install"], cwd=HOST, check=True)
    subprocess.run([npm, "run", "build"], cwd=HOST, check=True)
    return HOST / "dist" / "host.js"


@pytest.fixture
def page(browser, tmp_path):
    """Fails its test on any error in the page, and on any request for something but a local file."""
    page, faults = browser.new_page(viewport={"width": 760, "height": 700}), []
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    yield page
    page.screenshot(path=tmp_path / "page.png", full_page=True)
    page.close()
    assert not faults


@pytest.fixture
def open_report(page, tmp_path):
    def open_(bank):
        page.goto(Path(fest.export(bank, "report", tmp_path / "report.html").finished().out).as_uri())
        return page

    return open_


@pytest.fixture
def open_app(page, host_script):
    async def served(client, arguments):
        async with client() as connected:
            tool = next(tool for tool in (await connected.list_tools()).tools if tool.name == "export")
            (resource,) = (await connected.read_resource(tool.meta["ui"]["resourceUri"])).contents
            result = await connected.call_tool("export", arguments)
        return {"html": resource.text, "result": result.model_dump(mode="json", by_alias=True, exclude_none=True)}

    def open_(bank, client=app_client, **arguments):
        # Playwright keeps an event loop running on this thread.
        with ThreadPoolExecutor() as threads:
            app = threads.submit(anyio.run, served, client, {"bank": bank, **arguments}).result()
        page.set_content("<!doctype html><body style='margin: 0'>")
        page.add_script_tag(path=host_script)
        page.evaluate("app => showApp(app)", app | {"theme": "light"})
        view = page.frame_locator("iframe")
        # The host grows the frame once the result is drawn, and a click aimed before that lands elsewhere.
        view.locator("body").evaluate(SETTLED)
        return view

    return open_


@pytest.fixture(params=["open_report", "open_app"])
def show(request):
    return request.getfixturevalue(request.param)


def test_sixteen_leaves_with_long_names_fit_even_a_phone(show, bank, page):
    view = show(bank("big-tree"))
    expect(view.locator(".rule")).to_have_count(16)
    view.locator("#r16 summary").click()
    for width in (360, 760):
        page.set_viewport_size({"width": width, "height": 700})
        assert view.locator("body").evaluate(OVERFLOW) <= 0


def test_a_click_on_a_scorecards_band_shows_samples_whose_html_stays_text(show, bank):
    view = show(bank("text-scorecard"))
    rule = view.locator(".rule").last
    expect(rule.locator(".sample").first).to_be_hidden()
    rule.locator("summary").click()
    expect(rule.locator(".sample").first).to_be_visible()
    expect(rule.locator(".samples")).to_contain_text(MARKUP)
    expect(view.locator("h1")).to_contain_text(MARKUP)
    expect(view.locator("section img, section script, header img, header script")).to_have_count(0)
    assert view.locator("body").evaluate("() => document.title") != "ran"


def test_evidence_is_highlighted(show, judged_bank):
    view = show(judged_bank)
    view.locator("#r2 summary").press("Enter")
    expect(view.locator("#r2 mark").first).to_be_visible()
    expect(view.locator("#r2 mark").first).to_have_text("A fine garden")


def test_image_samples_show_thumbnails(show, image_bank):
    view = show(image_bank)
    view.locator("#r1 summary").click()
    expect(view.locator("#r1 img").first).to_have_js_property("naturalWidth", 96)


def test_the_report_follows_the_systems_theme(open_report, bank):
    page = open_report(bank("multiclass-tree"))
    for theme, paper in PAPER.items():
        page.emulate_media(color_scheme=theme)
        expect(page.locator("body")).to_have_css("background-color", paper)


def test_the_app_follows_its_hosts_theme_and_asks_for_the_room_it_needs(open_app, bank, page):
    view = open_app(bank("binary-scorecard"), out="rules.md")
    expect(view.locator("#status")).to_contain_text("rules.md")
    for theme, paper in PAPER.items():
        page.evaluate("theme => bridge.setHostContext({ theme })", theme)
        expect(view.locator("body")).to_have_css("background-color", paper)
    view.locator("#r1 summary").click()
    height = view.locator("body").evaluate("body => Math.ceil(body.getBoundingClientRect().height)")
    expect(page.locator("iframe")).to_have_css("height", f"{height}px")
    assert page.evaluate("bridge.teardownResource({})") == {}


def test_the_app_shows_the_picture_when_its_host_did_not_announce_apps(open_app, bank):
    view = open_app(bank("binary-tree"), lambda: Client(build_server()))
    expect(view.locator("#view > img")).not_to_have_js_property("naturalWidth", 0)


def test_the_app_shows_why_a_call_failed(open_app):
    expect(open_app("absent").locator("#status")).to_contain_text("no bank named 'absent'")
