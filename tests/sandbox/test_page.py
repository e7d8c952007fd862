"""The page in a real browser, with the real bot behind it."""

import asyncio
import os
import re
import shutil
import signal
import sys
from dataclasses import dataclass

import pytest
import pytest_asyncio
from playwright.async_api import Page, async_playwright, expect

from sandbox.__main__ import chatting
from sandbox.model_settings import ModelSettings
from sandbox.models.painter import swatch
from sandbox.process import CHECKOUT
from sandbox.stage import Stage

BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]

# Targets smaller than a finger, labels that are cut, and anything wider than the screen.
MISFITS = """() => [...document.querySelectorAll("button, .file, .bubble")].filter((node) => {
    const { width, height, left, right } = node.getBoundingClientRect();
    const isSmall = !node.matches(".bubble") && Math.min(width, height) < 44;
    const isCut = !node.matches(".quote") && node.scrollWidth > node.clientWidth + 1;
    return node.checkVisibility() && (isSmall || isCut || left < 0 || right > innerWidth);
}).map((node) => node.outerHTML)"""
TEXT_AND_GROUND = (
    """(node) => ["color", "backgroundColor"].map((name) => +getComputedStyle(node)[name].match(/\\d+/))"""
)

pytestmark = [
    pytest.mark.slow,
    pytest.mark.asyncio(loop_scope="module"),  # for one browser
    pytest.mark.skipif(not BROWSER and not os.environ.get("CI"), reason="Chromium is not on PATH"),
]
expect.set_options(timeout=30_000)


@pytest_asyncio.fixture(loop_scope="module")
async def address(request, tmp_path):
    """One test runs the command, with its waits and its full-size pictures. The rest need neither."""
    if getattr(request, "param", None) != "the command":
        async with (
            Stage(tiny_pictures=True) as stage,
            chatting(stage, ModelSettings(frozenset(), {}), 0, tmp_path) as (address, _bot),
        ):
            yield address
        return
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


@dataclass
class Phone:
    page: Page

    @property
    def box(self):
        return self.page.get_by_role("textbox")

    @property
    def from_bot(self):
        return self.page.locator(".message.bot")

    async def say(self, text):
        await self.box.fill(text)
        await self.box.press("Enter")

    async def tap(self, label):
        await self.page.get_by_role("button", name=label).last.click()

    async def attach(self, kind, *files):
        await self.tap("Attach")
        async with self.page.expect_file_chooser() as chooser:
            await self.tap(kind)
        await (await chooser.value).set_files([{"name": name, "mimeType": "", "buffer": data} for name, data in files])

    async def download(self, ending):
        async with self.page.expect_download() as download:
            await self.page.locator(".file", has_text=ending).click()
        return (await (await download.value).path()).read_bytes()

    async def fits(self):
        assert await self.page.evaluate(MISFITS) == []


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    assert BROWSER, "CI needs Chromium on PATH"
    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(executable_path=BROWSER, args=QUIET) as browser,
    ):
        yield browser


@pytest_asyncio.fixture(loop_scope="module")
async def phone(browser, address):
    errors, requested = [], []
    async with await browser.new_page(locale="en-GB", viewport={"width": 360, "height": 640}) as page:
        page.on("pageerror", lambda error: errors.append(error))
        page.context.on("request", lambda request: requested.append(request.url))
        await page.goto(address)
        await expect(page.locator("#models")).to_contain_text("Pictures are stand-ins")
        yield Phone(page)
    assert not errors
    assert all(url.removeprefix("blob:").startswith(address) for url in requested)


@pytest.mark.parametrize("address", ["the command"], indirect=True)
async def test_a_request_is_refined_and_painted(phone):
    page, request = phone.page, "a <b>crane</b> & <img src=x>"
    await phone.say(request)
    await phone.tap("Refine")
    await expect(page.locator(".message.mine .text")).to_have_text(request)
    await expect(phone.from_bot.locator("pre")).to_contain_text(request)
    await expect(page.locator(".text img")).to_have_count(0)

    await expect(page.locator("#replying")).to_be_visible()
    await phone.say("under falling snow")
    refined = phone.from_bot.filter(has=page.locator("pre", has_text="under falling snow"))
    await refined.get_by_role("button", name="Approve").click()
    await expect(phone.from_bot.get_by_role("img")).to_have_js_property("naturalWidth", 1792)
    await phone.fits()

    await phone.tap("More")
    await phone.tap("Share")
    await page.locator("#results button").click()
    await expect(page.locator(".message.mine img")).to_be_visible()


async def test_a_reload_keeps_the_seat_the_language_and_unsent_words(phone):
    for label in ("Ben", "Group"):
        await phone.page.get_by_role("button", name=label, exact=True).click()
    await phone.page.select_option("#language", "zh")
    await phone.box.fill("还没发")
    await phone.page.reload()
    await expect(phone.page.locator('[data-seat][aria-pressed="true"]')).to_have_text(["群组", "Ben"])
    await expect(phone.box).to_have_value("还没发")

    await phone.tap("/draw 雪中的一只鹤")
    await expect(phone.from_bot.get_by_role("button", name="确认作画")).to_be_visible()
    await expect(phone.page.locator("#suggestions")).to_be_hidden()
    await phone.fits()


async def test_a_send_that_fails_gives_back_its_words_and_its_file(phone):
    await phone.page.route("**/send?*", lambda route: route.abort(), times=1)
    await phone.say("a heron")
    await expect(phone.page.locator("#toast")).to_contain_text("did not go through")
    await expect(phone.box).to_have_value("a heron")

    await phone.attach("Photos", ("heron.png", b"no picture"))
    await phone.tap("Send")
    await expect(phone.page.locator("#toast")).to_contain_text("not a PNG, JPEG or WebP")
    await expect(phone.page.locator("#attached")).to_contain_text("heron.png")

    await phone.attach("Photos", ("heron.png", swatch(1)))
    await phone.tap("Send")
    await expect(phone.from_bot.locator("pre")).to_contain_text("a heron")
    await expect(phone.page.locator(".message.mine")).to_have_count(1)


async def test_failed_sends_come_back_in_order_and_a_reload_keeps_what_they_reply_to(phone):
    await phone.say("a crane")
    await expect(phone.from_bot.get_by_role("button", name="Approve")).to_be_visible()
    await phone.from_bot.locator(".reply").click()
    held = asyncio.Queue()
    await phone.page.route("**/send?*", lambda route: held.put_nowait(route))
    for words in ("first", "second"):
        await phone.say(words)
    for _ in range(2):
        await (await held.get()).abort()
    await expect(phone.box).to_have_value("first\nsecond")

    await phone.page.reload()
    await expect(phone.page.locator("#replying")).to_contain_text("a crane")


async def test_a_group_votes_on_a_sheet_and_paints_one(phone):
    await phone.tap("Group")
    await phone.tap("/draw a crane")
    await phone.tap("Sketches")
    await phone.tap("Vote")
    option = phone.page.locator(".poll button").nth(1)
    await option.click()
    await expect(option).to_have_attribute("aria-pressed", "true")
    await phone.tap("Paint 2")
    await expect(phone.from_bot.get_by_role("img")).to_have_count(2)
    await phone.fits()


async def test_a_book_comes_as_an_album_with_its_files(phone):
    await phone.tap("Make a six-page book")
    await phone.tap("Approve 6 pictures")
    await expect(phone.page.locator(".album img")).to_have_count(6)
    await phone.tap("PDF")
    assert (await phone.download(".pdf")).startswith(b"%PDF")
    await phone.tap("Files")
    assert (await phone.download(".zip")).startswith(b"PK")
    await phone.fits()

    await phone.page.locator("#hint").scroll_into_view_if_needed()
    await expect(phone.page.locator("#below")).to_have_text("")
    await phone.page.request.post(
        phone.page.url + "send?person=ann&chat=private&language=en", multipart={"text": "/usage"}
    )
    await expect(phone.page.locator("#below")).to_have_text("2 new")
    await phone.page.locator("#below").click()
    await expect(phone.from_bot.last).to_be_in_viewport()
    await expect(phone.page.locator("#below")).to_be_hidden()


async def test_an_invitation_is_opened_here_by_the_stranger(phone):
    await phone.tap("Invite Ben")
    await phone.from_bot.get_by_role("link").click()
    await expect(phone.page.get_by_role("button", name="Ben", exact=True)).to_have_attribute("aria-pressed", "true")
    await expect(phone.from_bot).to_contain_text("20 pictures left today")


@pytest.mark.parametrize("language", ["en", "zh"])
async def test_help_fits_one_screen_in_light_and_dark(phone, language):
    await phone.page.set_viewport_size({"width": 360, "height": 740})
    await phone.page.select_option("#language", language)
    await phone.say("/help")
    await expect(phone.from_bot).to_contain_text("/illustrate")
    room, needed = [await each.bounding_box() for each in (phone.page.locator("#scroller"), phone.from_bot)]
    assert needed["height"] <= room["height"]

    lightness = {}
    for scheme in ("light", "dark"):
        await phone.page.emulate_media(color_scheme=scheme)
        lightness[scheme] = await phone.from_bot.locator(".bubble").evaluate(TEXT_AND_GROUND)
    assert lightness["light"][0] < 80 < 200 < lightness["light"][1]
    assert lightness["dark"][1] < 80 < 200 < lightness["dark"][0]


async def test_persian_runs_from_right_to_left(phone):
    await phone.page.select_option("#language", "fa")
    await phone.say("/usage")
    await expect(phone.from_bot.locator(".text")).to_have_css("direction", "rtl")


async def test_a_dismissed_question_stays_dismissed(phone):
    await phone.say("/new")
    await phone.page.locator("#replying > button").click()
    await phone.page.reload()
    await expect(phone.from_bot).to_contain_text("What shall I draw?")
    await expect(phone.page.locator("#replying")).to_be_hidden()


async def test_what_to_try_stays_within_reach(phone):
    await phone.tap("a crane in the snow")
    for label, shown in (("make it vertical", "9:16"), ("A scroll with a poem", "plum blossom")):
        await expect(phone.from_bot.last.get_by_role("button", name="Approve")).to_be_visible()
        await phone.page.get_by_text("Things to try").click()
        await expect(phone.page.locator("#suggestions button").last).to_be_in_viewport()
        await phone.fits()
        await phone.tap(label)
        await expect(phone.from_bot.last).to_contain_text(shown)
    await expect(phone.from_bot.last).not_to_contain_text("crane")
