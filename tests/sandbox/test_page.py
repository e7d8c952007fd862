"""The page in a real browser, with the real bot behind it."""

import asyncio
import os
import re
import shutil
import signal
import sys

import pytest
from playwright.async_api import async_playwright, expect

from sandbox.process import CHECKOUT

BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not BROWSER and not os.environ.get("CI"), reason="Chromium is not on PATH"),
]
expect.set_options(timeout=30_000)


@pytest.fixture
async def address(tmp_path):
    sandbox = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "sandbox", "--port", "0"),
        cwd=tmp_path,
        env={"PATH": os.environ["PATH"], "PYTHONPATH": str(CHECKOUT)},
        stdout=asyncio.subprocess.PIPE,
    )
    greeting = await sandbox.stdout.readline()
    assert greeting, "The sandbox did not start"
    yield re.search(r"http://\S+", greeting.decode())[0]
    sandbox.send_signal(signal.SIGINT)
    assert await sandbox.wait() == 0
    assert not list(tmp_path.iterdir())


@pytest.fixture
async def page():
    assert BROWSER, "CI needs Chromium on PATH"
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=BROWSER, args=QUIET)
        yield await browser.new_page(locale="en-GB", viewport={"width": 390, "height": 844})
        await browser.close()


async def test_a_request_is_refined_and_painted(address, page):
    errors, requested = [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requested.append(request.url))
    await page.goto(address)
    await expect(page.locator("#models")).to_contain_text("Pictures are stand-ins")
    box, from_bot = page.get_by_role("textbox"), page.locator(".message.bot")

    request = "a <b>crane</b> & <img src=x>"
    await box.fill(request)
    await box.press("Enter")
    await from_bot.get_by_role("button", name="Refine").click()
    await expect(page.locator(".message.mine .text")).to_have_text(request)
    await expect(from_bot.locator("pre")).to_contain_text(request)
    await expect(page.locator(".text img")).to_have_count(0)

    await expect(page.locator("#replying")).to_be_visible()
    await box.fill("under falling snow")
    await box.press("Enter")
    refined = from_bot.filter(has=page.locator("pre", has_text="under falling snow"))
    await refined.get_by_role("button", name="Approve").click()

    await expect(from_bot.get_by_role("img")).to_have_js_property("naturalWidth", 1792)
    assert not errors
    assert all(url.startswith(address) for url in requested)
