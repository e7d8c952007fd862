"""`inkbot illustrate`: it only adds lines, and a second run buys only what is missing."""

import asyncio
import json
import re
import signal
import stat
from pathlib import Path
from unittest.mock import AsyncMock

import docx
import pytest

from providers.faults import Cause, Fault, Service
from sandbox.models import Reply
from sandbox.models.painter import swatch
from sandbox.process import BotProcess
from sandbox.waiting import until

POST = "---\ntitle: Caches  # kept\n---\n\nA cache is a promise.\n\nIt goes stale.\n\nLast words.\n"
AFTER = "is a promise", "goes stale", "Last words"
PLAN = {
    "title": "Caches",
    "pages": [{"caption": f"On {each}", "prompt": f"Scene {each}", "after": each} for each in AFTER],
}


@pytest.fixture
def post(models):
    def write(name="blog/caches.md", text=POST, plans=1):
        (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        models.chat.script(*[Reply(json.dumps(PLAN), role="planner")] * plans)
        return path

    return write


@pytest.fixture
def illustrate(inkbot):
    return lambda *given, **more: inkbot(
        "illustrate", *map(str, given), *([] if "typing" in more else ["--yes"]), **more
    )


@pytest.fixture
def process(environment, tmp_path):
    return lambda *given, **more: BotProcess(tmp_path, environment | more, "illustrate", *map(str, given), "--yes")


def links(path):
    return re.findall(r"(?m)^!\[.*\]\((.*)\)\r?$", path.read_text())


def without_pictures(text):
    return re.sub(r"\r?\n!\[.*\n", "", text)


async def test_posts_are_illustrated_in_place_and_once(post, illustrate, models, tmp_path):
    paths = post(), post("blog/Second thoughts.md")
    ran = await illustrate(*paths, paths[0].resolve(), "--json")
    report = json.loads(ran.out)
    assert ran.status == 0 and "6 pictures to paint" in ran.err and report["dollars"] > 0
    for path, each in zip(paths, report["posts"], strict=True):
        assert [f"blog/{link}" for link in links(path)] == each["pictures"] and all(
            map(Path.exists, map(Path, each["pictures"]))
        )
        assert without_pictures(path.read_text()) == POST
    assert "stale.\n\n![On goes stale](images/caches-02.webp)\n\nLast" in paths[0].read_text()
    for home in ("home", "a new clone's"):
        ran = await illustrate(*paths, HOME=str(tmp_path / home))
        assert (ran.status, ran.out, ran.err.count("is finished")) == (0, "", 2)
    assert (len(models.images.calls), len(models.chat.calls)) == (6, 2)


async def test_with_no_terminal_and_no_yes_nothing_changes(post, inkbot, models):
    ran = await inkbot("illustrate", str(path := post()))
    assert ran.status and "2. On goes stale" in ran.err and "add --yes" in ran.err
    assert not models.images.calls and list(path.parent.iterdir()) == [path] and path.read_text() == POST


async def test_words_refine_one_plan_and_pick_a_cover(post, illustrate, models):
    paths = post(), post("blog/other.md")
    models.chat.script(Reply('{"pages": [{"keep": 1}, {"keep": 3}]}', role="planner"))
    ran = await illustrate(*paths, "--cover", typing=["2: drop the second", "1: cover 2", "y"])
    assert "7 pictures to paint" in ran.err and [len(links(each)) for each in paths] == [3, 2]
    assert sum("climbs stone steps" in call.prompt for call in models.images.calls) == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
async def test_a_post_keeps_its_bytes_its_mode_and_its_link(post, illustrate, encoding):
    text = (POST + "\n缓存是对昨天的承诺，没有人看的时候它就会过期。\n" * 9).replace("\n", "\r\n")
    (path := post(text=text.encode(encoding))).chmod(0o640)
    (link := Path("link.md")).symlink_to(path)
    (path.parent / "images").mkdir()
    (theirs := path.parent / "images/caches-01.webp").write_bytes(b"theirs")
    assert (await illustrate(link)).status == 0
    after = path.read_bytes().decode(encoding)
    assert without_pictures(after) == text and "(images/caches-2-01.webp)" in after and theirs.read_bytes() == b"theirs"
    assert link.is_symlink() and stat.S_IMODE(path.stat().st_mode) == 0o640
    assert sorted(each.name for each in path.parent.iterdir()) == ["caches.md", "images"]


async def test_a_cover_comes_first_is_lettered_and_is_bought_once(post, illustrate, models):
    models.images.usual = Reply(picture=swatch(0xFFFFF0, (640, 360)))
    bare, covered = (
        post("a/bare.md", POST.partition("\n\n")[2], plans=0),
        post("a/set.md", POST.replace("kept", "\ncover: a.png"), 0),
    )
    flags = "--cover", "--title", "--cover-key", "cover.image", "--pages", "2"
    await illustrate(path := post(), *flags)
    assert 'kept\ncover:\n  image: "images/caches-cover.webp"\n---' in path.read_text() and len(links(path)) == 2
    assert [len(call.uploads) for call in models.images.calls] == [0, 1, 1]
    assert (path.parent / "images/caches-cover.webp").read_bytes() != (path.parent / links(path)[0]).read_bytes()
    path.write_text(re.sub(r"cover:\n.*\n", "", path.read_text()))
    await illustrate(path, bare, covered, *flags)
    assert len(models.images.calls) == 3 + 3 + 2 and "cover" not in path.read_text()
    assert bare.read_text().startswith("![A cache is a promise.](images/bare-cover.webp)\n\nA cache")


async def test_a_failure_stops_no_other_post_and_a_deleted_line_stays_deleted(post, illustrate, models):
    path, missing = post(), Path("gone.md")
    models.images.script(Reply(), Reply.error(500))
    ran = await illustrate(missing, path, IMAGE_CONCURRENCY="1")
    assert ran.status and "gone.md: No such file" in ran.err and "Picture 2: " in ran.err and len(links(path)) == 2
    path.write_text(re.sub(r"!\[On is.*\n\n", "", path.read_text()))
    (path.parent / "images/caches-03.webp").unlink()
    ran = await illustrate(path)
    assert ran.status == 0 and "may have been billed" in ran.err and len(models.images.calls) == 4
    assert (
        links(path) == ["images/caches-02.webp", "images/caches-03.webp"]
        and len(list(path.parent.glob("images/*"))) == 3
    )


async def test_a_refused_first_picture_holds_up_no_other_and_is_not_sent_again(post, illustrate, models):
    models.images.script(Reply.error(400, code="moderation_blocked"))
    path = post()
    for _twice in range(2):
        assert (await illustrate(path)).status
    assert len(links(path)) == 2 and len(models.images.calls) == 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"", "It is empty"),
        (b"---\ntitle: A\n---\n", "but for its front matter"),
        (b"word " * 9000, "over the limit of 40,000"),
        (swatch(1, (8, 8)), "not text"),
    ],
    ids=["empty", "front matter", "long", "a picture"],
)
async def test_a_bad_file_is_named_with_its_cause(post, illustrate, models, text, cause):
    ran = await illustrate(post(text=text), "blog")
    assert ran.status and re.search(f"caches.md: .*{cause}", ran.err) and "blog: It is a folder" in ran.err
    assert not models.chat.calls


@pytest.mark.parametrize(
    ("config", "name", "flags"),
    [
        ("hugo.toml", "content/posts/a.md", "--images site/static/images --url-prefix /ink/images/"),
        ("_config.yml", "_posts/2026-01-02-a.md", "--images site/assets/images --url-prefix /ink/assets/images/"),
    ],
)
async def test_a_site_that_would_lose_the_pictures_is_told_the_flags(post, illustrate, models, config, name, flags):
    path = post(f"site/{name}")
    Path("site", config).write_text("baseURL = 'https://example.org/ink/'" if "toml" in config else "baseurl: /ink")
    ran = await illustrate(path)
    assert ran.status and flags in ran.err and not models.chat.calls
    await illustrate(path, *flags.split()[:2])
    assert (
        links(path)[0] == f"{flags.split()[-1]}{path.stem}-01.webp"
        and Path(flags.split()[1], f"{path.stem}-01.webp").exists()
    )


async def test_a_bundle_needs_no_flags_and_an_authors_own_numbers_mean_nothing(post, illustrate):
    path = post("content/posts/trip/index.md", POST + "\n![](images/day-01.webp)\n")
    Path("hugo.toml").touch()
    await illustrate(path)
    assert links(path)[0] == "images/trip-01.webp"


async def test_another_document_gets_a_folder(illustrate, models):
    (document := docx.Document()).add_paragraph("A cache is a promise.")
    document.save("Report.docx")
    for _twice in range(2):
        assert (await illustrate("Report.docx")).status == 0
    assert len(links(Path("Report-docx/index.md"))) == len(list(Path("Report-docx/originals").iterdir())) == 3
    assert len(models.images.calls) == 3


async def test_a_look_is_shown_to_the_first_picture_and_the_budget_holds(post, illustrate, models):
    Path("look.png").write_bytes(swatch(1, (8, 8)))
    ran = await illustrate(post(), post("blog/b.md"), "--look", "look.png", DAILY_BUDGET="0.25")
    assert ran.status and "some posts must wait" in ran.err
    assert [len(call.uploads) for call in models.images.calls] == [1, 1, 1]


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
async def test_a_stopped_run_keeps_others_out_and_is_taken_up(post, process, illustrate, models, stop):
    path, held = post(), asyncio.Event()
    models.images.script(Reply(), Reply(hold=held))
    async with process(path, IMAGE_CONCURRENCY="1") as first:
        await models.images.called(2, timeout=60)
        assert "Another run is at work" in (await illustrate(path)).err
        first.send_signal(stop)
        await until(lambda: first.exit_code or "seconds to come" in first.log)
        held.set()
        assert await first.exited()
    path.write_text(edited := POST.replace("A cache", "A new opening.\n\nA cache"))
    ran = await illustrate(path)
    assert ran.status == 0 and "inkbot save" not in ran.err + first.log and "Traceback" not in first.log
    assert len(links(path)) == 3 and without_pictures(path.read_text()) == edited
    assert len(models.images.calls) == 3 + (stop == signal.SIGKILL)


async def test_what_is_written_meanwhile_is_kept(post, illustrate, models):
    path, release = post(), models.images.hold()
    running = asyncio.ensure_future(illustrate(path))
    await models.images.called()
    path.write_text(edited := POST.replace("It goes", "Alas.\n\nIt goes"))
    release.set()
    assert (await running).status == 0 and without_pictures(path.read_text()) == edited and len(links(path)) == 3


@pytest.mark.parametrize("name", ["content/posts/a/index.md", "content/posts/_index.md", "../elsewhere.md"])
async def test_a_sites_own_folder_is_linked_from_any_post(post, illustrate, name):
    Path("site/content").mkdir(parents=True)
    Path("site/hugo.toml").touch()
    await illustrate(path := post(f"site/{name}"), "--images", "site/static/img")
    assert [link.rpartition("/")[0] for link in links(path)] == ["/img"] * 3


async def test_a_later_run_keeps_the_flags_and_follows_a_moved_post(post, illustrate, models):
    path = post("_posts/a.md")
    Path("_config.yml").write_text("baseurl: /ink")
    models.images.script(Reply.error(402))
    assert (await illustrate(path, "--images", "assets", "--cover", "--cover-key", "image")).status
    assert (await illustrate(path := path.rename("_posts/b.md"))).status == 0
    assert 'image: "/assets/b-cover.webp"' in path.read_text() and links(path)[0] == "/ink/assets/b-01.webp"
    assert sum(call.role == "planner" for call in models.chat.calls) == 1


async def test_a_refused_picture_is_reworded_and_those_in_the_post_stay(post, illustrate, models):
    models.images.script(Reply(), Reply(), *[Reply.error(400, code="moderation_blocked")] * 2)  # also with no anchor
    await illustrate(path := post(), IMAGE_CONCURRENCY="1")
    gentler = {"pages": [{"keep": 1}, {"keep": 2}, PLAN["pages"][2] | {"prompt": "Gentler"}]}
    models.chat.script(*(Reply(json.dumps(each), role="planner") for each in ({"ratio": "1:1"}, gentler)))
    ran = await illustrate(path, typing=["make them square", "reword the third", "y"])
    assert ran.status == 0 and "must stay" in ran.err and (len(links(path)), len(models.images.calls)) == (3, 5)


async def test_again_is_taken_up_where_it_failed(post, illustrate, models):
    await illustrate(path := post(plans=2))
    models.images.script(Reply(), Reply.error(402))
    assert [(await illustrate(path, "--again")).status for _twice in range(2)] == [1, 0]
    assert (len(links(path)), len(models.images.calls)) == (6, 7)


async def test_a_cover_whose_link_is_late_is_not_bought_again(post, illustrate, models, monkeypatch):
    async def fail(*_given):
        raise Fault(Service.IMAGE, Cause.DOWNLOAD_FAILED)

    monkeypatch.setattr("bot.terminal.sitting.PATIENCE_SECONDS", 0)
    models.images.script(Reply(body={"data": [{"url": f"{models.url}/late.png"}]}))
    monkeypatch.setattr("providers.images.ImageModel._download", fail)
    path = post()
    assert [(await illustrate(path, "--cover")).status for _twice in range(2)] == [1, 1]
    assert len(models.images.calls) == 1


async def test_a_post_can_be_left_out_at_the_question(post, illustrate, models):
    paths = post(), post("blog/other.md"), post("blog/_index.md", "---\ntitle: All\n---\n", plans=0)
    assert (await illustrate(*paths, typing=["1 skip", "y"])).status == 0
    assert [len(links(each)) for each in paths] == [0, 3, 0]


async def test_a_document_waits_for_its_refused_picture(post, illustrate, models):
    models.images.script(Reply.error(400, code="moderation_blocked"))
    assert (await illustrate(post("story.txt"))).status
    assert not Path("story-txt").exists()


@pytest.mark.parametrize("flags", [[], ["--images", "blog/caches/static", "--url-prefix", "/"]])
async def test_a_post_that_is_moved_with_its_pictures_stays_finished(post, illustrate, flags):
    await illustrate(post("blog/caches/index.md"), *flags)
    Path("blog/caches").rename("blog/renamed")
    assert "It is finished" in (await illustrate("blog/renamed/index.md")).err

    (lost := min(Path("blog").rglob("*.webp"))).unlink()
    await illustrate("blog/renamed/index.md")
    assert lost.exists() and not Path("blog/caches").exists()


async def test_no_undo_brings_back_pictures_past_the_number_asked_for(post, illustrate, models):
    path = post(plans=0)
    models.chat.script(Reply(json.dumps(PLAN | {"ratio": "1:1"}), role="planner"))
    models.chat.script(Reply('{"undo": true}', role="planner"))
    ran = await illustrate(path, "--pages", "2", "--ratio", "3:2", typing=["undo", ""])
    assert "1:1" not in ran.err
    assert re.findall(r"(\d+) pictures to paint", ran.err) == ["2", "2"]


async def test_a_cover_that_could_not_be_lettered_is_added_by_the_next_run(post, illustrate, models, monkeypatch):
    path = post()
    with monkeypatch.context() as patch:
        patch.setattr("providers.lettering.lettered", AsyncMock(side_effect=TimeoutError))
        assert (await illustrate(path, "--cover", "--title")).status == 1
    assert "cover:" not in path.read_text() and len(links(path)) == 3

    assert (await illustrate(path)).status == 0
    assert "cover:" in path.read_text() and len(models.images.calls) == 4


async def test_a_post_that_is_moved_alone_gets_its_pictures_beside_it_and_is_still_known(post, illustrate, models):
    await illustrate(path := post(), "--cover")
    Path("blog/2026").mkdir()
    await illustrate(path := path.rename("blog/2026/caches.md"))
    assert [(path.parent / each).exists() for each in links(path)] == [True] * 3

    await illustrate(path := path.rename("blog/2026/renamed.md"))
    path.write_text(re.sub(r"cover: .*\n", "", path.read_text()))
    await illustrate(path, "--cover")
    assert len(models.images.calls) == 4


async def test_the_sites_own_folder_stays_where_it_is_when_a_post_is_moved(post, illustrate, models):
    models.images.script(Reply.error(402))
    await illustrate(path := post(), "--images", "static/images", "--url-prefix", "/images/")
    Path("blog/2026").mkdir()
    await illustrate(path.rename("blog/2026/caches.md"))
    assert len(list(Path("static/images").iterdir())) == 3 and not list(Path("blog").rglob("*.webp"))


@pytest.mark.parametrize("name", ["caches.md", "caches.txt"])
async def test_a_picture_that_cannot_be_shrunk_can_be_saved_and_the_next_run_adds_it(
    post, illustrate, inkbot, models, monkeypatch, name
):
    with monkeypatch.context() as patch:
        patch.setattr("providers.pictures.shrink", AsyncMock(side_effect=TimeoutError))
        ran = await illustrate(path := post(name))
    assert ran.status == 1 and "--again" not in ran.err
    assert (await inkbot("save", re.search(r"inkbot save (\d+)", ran.err)[1])).status == 0

    assert (await illustrate(path)).status == 0
    text = path if name.endswith(".md") else next(Path().rglob("caches-txt/index.md"))
    assert [(text.parent / each).exists() for each in links(text)] == [True] * 3
    assert len(models.images.calls) == 3 and not list(Path().rglob(".*.inkbot"))


async def test_a_run_with_nothing_to_do_does_not_change_where_pictures_go(post, illustrate):
    await illustrate(path := post(), "--images", "static/images", "--url-prefix", "/images/")
    await illustrate(path, "--images", "typo")
    await illustrate(path, "--cover")
    assert "/images/caches-cover.webp" in path.read_text() and not Path("typo").exists()
