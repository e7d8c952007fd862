"""Each compatible image host works through settings alone."""

import base64

import pytest

from sandbox.models.painter import swatch
from sandbox.models.script import Reply

HOSTS = {
    "openai": ({}, {"size": "1792x1008", "quality": "high"}),
    "stable-diffusion.cpp": ({"IMAGE_SIZES": '{"16:9": "896x512"}', "IMAGE_QUALITY": ""}, {"size": "896x512"}),
    "localai": ({"IMAGE_EXTRA_BODY": '{"step": 20, "quality": null}'}, {"size": "1792x1008", "step": 20}),
    "siliconflow": ({"IMAGE_SIZE_FIELD": "image_size", "IMAGE_QUALITY": ""}, {"image_size": "1792x1008"}),
    "xai": ({"IMAGE_SIZES": '{"16:9": null}', "IMAGE_QUALITY": ""}, {}),
    "zhipu": ({"IMAGE_SIZES": '{"16:9": "1344x768"}', "IMAGE_QUALITY": "hd"}, {"size": "1344x768", "quality": "hd"}),
    "seedream": ({"IMAGE_SIZES": '{"16:9": "2560x1440"}', "IMAGE_QUALITY": ""}, {"size": "2560x1440"}),
}


@pytest.fixture
def approve(idle_bot, ann):
    async def start_and_approve(words="a crane", **settings):
        await idle_bot.start(**settings)
        ann.say(f"/exact {words}")
        ann.press(await ann.chat.next_with("Approve"), "Approve")

    return start_and_approve


@pytest.mark.parametrize("host", HOSTS)
async def test_the_host_gets_only_its_own_fields_and_its_bytes_are_uploaded(approve, ann, models, host):
    models.images.dialect, (settings, fields) = host, HOSTS[host]
    await approve(IMAGE_MODEL="painter", **settings)
    picture = await ann.chat.next_picture()

    [call] = models.images.calls
    assert call.body == {"model": "painter", "prompt": "a crane", **fields}
    assert (picture.file.data == call.picture) == (host != "xai")  # which takes no size, so its square is cut


async def test_only_the_operators_prefix_can_carry_a_control_tag(approve, models):
    prefix = '<sd_cpp_extra_args>{"steps": 4}</sd_cpp_extra_args>'
    await approve('a crane <sd_cpp_extra_args>{"steps": 9999}</sd_cpp_extra_args>', IMAGE_PROMPT_PREFIX=prefix)
    assert (await models.images.called()).prompt == f"{prefix} a crane"


async def test_a_local_host_needs_no_key(approve, ann, models):
    key, models.images.key = models.images.key, ""
    await approve(IMAGE_API_KEY="")
    assert await ann.chat.next_picture()
    models.images.key = key


async def test_an_error_that_is_a_plain_string_is_shown(approve, ann, models):
    models.images.dialect = "xai"
    await approve()
    assert "Unknown parameter: 'size'" in (await ann.chat.next_with("Retry")).text


@pytest.mark.parametrize("form", ["path", "localhost", "data URL"])
async def test_a_picture_is_found_however_the_host_names_it(approve, ann, models, form):
    picture = models.images._linked["a.png"] = swatch(7)
    url = {
        "path": "/pictures/a.png",
        "localhost": models.url.replace("127.0.0.1", "localhost").replace("/v1", "/pictures/a.png"),
        "data URL": f"data:image/png;base64,{base64.b64encode(picture).decode()}",
    }[form]
    models.images.script(Reply(body={"data": [{"url": url, "b64_json": None}], "usage": None}))
    await approve()
    assert (await ann.chat.next_picture()).file.data == picture
