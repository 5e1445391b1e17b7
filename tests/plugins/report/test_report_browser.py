import shutil

import pytest

FLAGS = "gpu quic background-networking component-update sync"
CLIPPED = """() => {
    const right = document.documentElement.clientWidth + 1;
    const out = [...document.querySelectorAll('body *:not(.scroll *)')]
        .filter(each => each.getBoundingClientRect().right > right);
    const spilt = [...document.querySelectorAll('td, th, p, .scroll:has(.interval)')]
        .filter(each => each.scrollWidth > each.clientWidth + 1);
    const broken = [...document.images].filter(image => !image.naturalWidth);
    return [...out, ...spilt, ...broken].map(each => each.outerHTML.slice(0, 120));
}"""
COLLIDING = """figures => figures.flatMap(svg => {
    const frame = svg.getBoundingClientRect(), found = [];
    const texts = [...svg.querySelectorAll('text')].map(text => [text, text.getBoundingClientRect()]);
    for (const [text, a] of texts)
        if (Math.max(frame.x - a.x, frame.y - a.y, a.right - frame.right, a.bottom - frame.bottom) > 1)
            found.push(text.textContent);
    const level = texts.filter(([text]) => Math.abs(text.getCTM().b) < 0.01);
    level.forEach(([text, a], n) => level.slice(0, n).forEach(([other, b]) => {
        if (a.left + 1 < b.right && b.left + 1 < a.right && a.top + 1 < b.bottom && b.top + 1 < a.bottom)
            found.push(`${text.textContent} on ${other.textContent}`);
    }));
    return found;
})"""


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (
        found := next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), "")
    ):
        pytest.skip("No Chromium is on PATH, so the report is not opened in a browser")
    with playwright.sync_playwright() as driver:
        flags = ["--no-first-run", *(f"--disable-{flag}" for flag in FLAGS.split())]
        yield driver.chromium.launch(executable_path=found, args=flags)


@pytest.mark.parametrize("width", [1366, 360])
def test_the_page_alone_needs_no_network_and_fits_the_screen(browser, crowded, tmp_path, width):
    address = (tmp_path / shutil.copy(crowded, tmp_path)).as_uri()
    page, requests, messages = browser.new_page(viewport={"width": width, "height": 800}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", messages.append)
    page.goto(address)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.locator("img").count() > 10
    assert page.evaluate(CLIPPED) == []
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert messages == []


def test_no_text_in_a_figure_is_cut_off_or_covers_another(browser, crowded):
    page = browser.new_page()
    page.set_content("".join(file.read_text("utf-8") for file in (crowded.parent / "figures").glob("*.svg")))
    assert page.locator("svg text").count() > 200
    assert page.locator("svg").evaluate_all(COLLIDING) == []
