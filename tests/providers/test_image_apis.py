"""One suite for every image API, each against the sandbox's imitation of its host."""

import base64
import io
import json
import random
import re
import zipfile
from functools import cache

import pytest
from PIL import Image

from providers.image_apis import APIS
from providers.image_apis.base import proportion
from sandbox.models import Reply
from sandbox.models.painter import swatch
from sandbox.waiting import until

WITHOUT_JOBS = [name for name, api in APIS.items() if not api.has_jobs]  # test_comfyui.py has the other
EDITING = [name for name in WITHOUT_JOBS if APIS[name].usually_can.edits]
REFUSED = "It cost nothing"


@pytest.fixture
def start(idle_bot, stage):
    async def start_with(api, **settings):
        stage.models.images.dialect = "stable-diffusion.cpp" if api == "sdcpp" else "openai"
        await idle_bot.start(**({} if api == "compatible" else stage.preset(api)) | {"IMAGE_EDITS": "on"} | settings)

    return start_with


@pytest.fixture
def approve(ann):
    async def ask_and_approve(words="/exact a crane", **manner):
        if words:
            ann.say(words, **manner)
        await ann.press(await ann.chat.next_with("Approve"), "Approve")

    return ask_and_approve


def size_of(data):
    return Image.open(io.BytesIO(data)).size


@cache
def noise(edge):
    out = io.BytesIO()
    Image.frombytes("RGB", (edge, edge), random.Random(1).randbytes(3 * edge * edge)).save(out, "PNG", compress_level=0)
    return out.getvalue()


@pytest.mark.parametrize("api", WITHOUT_JOBS)
async def test_it_paints_and_offers_retouch_only_if_it_edits(start, approve, ann, models, api):
    await start(api)
    await approve()
    picture = await ann.chat.next_picture()

    [call] = models.images.calls
    assert call.prompt.startswith("a crane")
    assert picture.file.data == call.picture
    ann.press(picture, "More")
    await until(lambda: picture.now.button("Back"))
    assert bool(picture.now.button("Retouch")) == (api in EDITING)


@pytest.mark.parametrize(("api", "has_extra"), [*((api, False) for api in EDITING), ("openai", True)])
async def test_a_retouch_sends_the_original_and_only_openai_hears_of_store(start, approve, ann, models, api, has_extra):
    await start(api, IMAGE_EXTRA_BODY='{"store": false}' if api == "openai" and has_extra else "")
    await approve()
    await ann.tap(await ann.chat.next_picture(), "Retouch")
    await approve("make the moon red", reply_to=await ann.chat.next_question())
    await ann.chat.next_picture()

    first, edit = models.images.calls
    assert [upload.data for upload in edit.uploads] == [first.picture]
    assert edit.body.get("store") is (False if api == "openai" else None)
    assert ("encrypted_edit_state" in edit.body) == (api in ("openai", "compatible"))


@pytest.mark.parametrize("api", WITHOUT_JOBS)
async def test_a_photo_is_a_reference(start, approve, ann, models, api):
    await start(api)
    ann.send_document("cat.png", photo := noise(20), caption="as a scholar")
    await approve(None)
    await ann.chat.next_picture()
    assert [upload.data for upload in models.images.calls[0].uploads] == [photo]


@pytest.mark.parametrize("api", ["openai", "openrouter", "gemini"])
async def test_a_reference_too_long_for_json_is_shrunk(start, approve, ann, models, api):
    await start(api)
    ann.send_document("cat.png", noise(2400), caption="as a scholar")
    await approve(None)
    await ann.chat.next_picture()
    assert [size_of(upload.data) for upload in models.images.calls[0].uploads] == [(2048, 2048)]


@pytest.mark.parametrize("api", WITHOUT_JOBS)
@pytest.mark.parametrize("ratio", ["1.91:1", "1:3", "3:1"])
async def test_the_original_has_the_ratio_even_if_the_host_lacks_it(start, approve, ann, models, api, ratio):
    models.images.tiny = False
    await start(api)
    await ann.chat.answer_to(ann.say(f"/ratio {ratio}"))
    await approve()
    ann.press(await ann.chat.next_picture(), "File")

    width, height = size_of((await ann.chat.next_document()).file.data)
    assert width / height == pytest.approx(proportion(ratio), 0.005)
    assert {width, height} & {*size_of(models.images.calls[0].picture)}, "it is cut, and not shrunk"


@pytest.mark.parametrize("api", WITHOUT_JOBS)
@pytest.mark.parametrize(
    ("reply", "is_free"),
    [
        (Reply.error(400, code="moderation_blocked"), True),
        (Reply.error(402), True),
        (Reply(body={"error": {"code": 403, "message": "Flagged by moderation."}}), True),
        (Reply(body={"error": {"message": "The upstream went away."}}), False),
        (Reply.error(500), False),
        (Reply(drop=True), False),
        (Reply(body="<html>"), False),
    ],
    ids=["moderation", "balance", "refusal in a 200", "error in a 200", "500", "cut off", "no JSON"],
)
async def test_a_failure_is_sent_once_and_sorted(start, approve, ann, models, api, reply, is_free):
    await start(api, DAILY_PICTURES_PER_USER="1")
    models.images.script(reply)
    await approve()
    notice = await ann.chat.next_with("Retry")

    is_an_error = "error" in (reply.body or "")
    is_free |= not APIS[api].is_billed or (api == "openrouter" and is_an_error)
    assert (REFUSED in notice.text) == is_free
    assert len(models.images.calls) == 1
    assert ("daily limit" in await ann.press(notice, "Retry")) != is_free


@pytest.mark.parametrize("api", WITHOUT_JOBS)
async def test_a_picture_in_another_shape_is_cut_and_crop_has_all_of_it(start, approve, ann, models, api):
    await start(api)
    models.images.script(Reply(picture=(square := noise(160))))
    await approve()
    picture = await ann.chat.next_picture()
    assert size_of(picture.file.data) == (160, 90)

    for label in ("More", "Crop", "1:1"):
        await until(lambda label=label: picture.now.button(label))
        await ann.press(picture, label)
    assert size_of((await ann.chat.next_document()).file.data) == (160, 160)
    ann.say("/export")
    export = zipfile.ZipFile(io.BytesIO((await ann.chat.next_document()).file.data))
    assert [export.read(name) for name in export.namelist() if "-uncut" in name] == [square]


@pytest.mark.parametrize("api", ["a1111", "sdcpp"])
async def test_a_server_of_ones_own_gets_one_render_at_a_time_and_no_edits(start, approve, ann, models, api):
    await start(api, IMAGE_EDITS="")
    models.images.paint_seconds = 1
    await approve()
    await approve()
    pictures = [await ann.chat.next_picture() for _each in range(2)]
    assert models.images.most_at_once == 1 and not pictures[0].now.button("Retouch")


def inline(data, **more):
    return {"inlineData": {"data": base64.b64encode(data).decode()}, **more}


@pytest.mark.parametrize(
    "parts",
    [
        [{"text": f"Here: ![image](data:image/png;base64,{base64.b64encode(swatch(1)).decode()}) Enjoy!"}],
        [inline(swatch(2)), inline(swatch(1)), inline(swatch(3), thought=True), {"text": None}],
        [inline(swatch(2), thought=True), inline(swatch(1), thought=True)],
    ],
    ids=["in Markdown", "the last that is no thought", "else the last"],
)
async def test_geminis_picture_is_found_wherever_it_is(start, approve, ann, models, parts):
    await start("gemini")
    models.images.script(Reply(body={"candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}]}))
    await approve()
    assert (await ann.chat.next_picture()).file.data == swatch(1)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"candidates": [{"finishReason": "NO_IMAGE", "content": {"parts": None}}]}, "declined"),
        ({"candidates": [{"finishReason": "IMAGE_OTHER", "finishMessage": "Try other words."}]}, "Try other words."),
        ({"candidates": [{"finishReason": "IMAGE_SAFETY"}]}, "safety rules"),
        ({"candidates": [{"finishReason": "NO_IMAGE", "content": {}}]}, "declined"),
        ({"promptFeedback": {"blockReason": "OTHER"}}, "safety rules"),
        ({"candidates": [{"finishReason": "STOP", "content": {"parts": [{"text": "I <won't>."}]}}]}, "I <won't>."),
    ],
)
async def test_geminis_refusals_come_inside_a_200(start, approve, ann, models, body, words):
    await start("gemini")
    models.images.script(Reply(body=body))
    await approve()
    notice = await ann.chat.next_with("Retry")
    assert words in notice.text and REFUSED in notice.text


async def test_an_extra_option_for_gemini_leaves_those_beside_it(start, approve, models):
    await start("gemini", IMAGE_EXTRA_BODY='{"generationConfig": {"imageConfig": {"imageSize": "2K"}}}')
    await approve()
    config = (await models.images.called()).body["generationConfig"]
    assert config == {"responseModalities": ["IMAGE"], "imageConfig": {"aspectRatio": "16:9", "imageSize": "2K"}}


async def test_again_gives_stable_diffusion_cpp_another_seed_beside_the_operators_settings(start, approve, ann, models):
    await start("sdcpp", IMAGE_PROMPT_PREFIX='<sd_cpp_extra_args>{"steps": 4}</sd_cpp_extra_args>')
    await approve()
    ann.press(await ann.chat.next_picture(), "Again")
    await ann.chat.next_picture()

    first, second = (
        json.loads(re.fullmatch(r"a crane <\w+>(.*)</\w+>", call.prompt)[1]) for call in models.images.calls
    )
    assert first["steps"] == second["steps"] == 4
    assert first["seed"] != second["seed"]


async def test_an_edit_state_goes_back_only_to_the_host_that_gave_it(start, idle_bot, approve, ann, models):
    await start("compatible")
    await approve()
    picture = await ann.chat.next_picture()
    await idle_bot.restart(IMAGE_BASE_URL=models.url.replace("127.0.0.1", "localhost"))
    await ann.tap(picture, "Retouch")
    await approve("make the moon red", reply_to=await ann.chat.next_question())
    assert "encrypted_edit_state" not in (await models.images.called(2)).body


async def test_another_host_is_not_sent_the_presets_key(start, approve, models):
    models.images.script(Reply.error(400))
    await start("openrouter", IMAGE_BASE_URL=models.url)
    await approve()
    assert models.chat.key not in str((await models.images.called()).headers)


@pytest.mark.parametrize("api", WITHOUT_JOBS)
async def test_four_sketches_take_as_few_requests_as_it_allows(start, ann, models, api):
    await start(api)
    ann.say("/exact a crane")
    ann.press(await ann.chat.next_with("Sketches"), "Sketches")
    sheet = await ann.chat.next_picture()

    assert [call.count for call in models.images.calls] == ([1] * 4 if api == "gemini" else [4])
    assert sheet.now.button("Paint 4" if api in ("compatible", "openai", "openrouter") else "Take 4")
