"""The loopback models, as the openai library meets them."""

import asyncio
import base64

import openai
import pytest

from prompts import messages, structures
from sandbox.loopback import picture_header
from sandbox.models import Models, Reply

FLARE = "gpt-image-2.6-flare"


@pytest.fixture
async def models():
    async with Models().running() as models:
        yield models


@pytest.fixture
async def chat(models):
    async with openai.AsyncOpenAI(api_key=models.chat.key, base_url=models.url, max_retries=0) as client:
        yield client


@pytest.fixture
async def images(models, chat):
    return chat.with_options(api_key=models.images.key).images


async def stream(client, said):
    chunks = await client.chat.completions.create(model="deepseek-flash", messages=said, stream=True)
    return [chunk async for chunk in chunks]


async def ask(client, said):
    return "".join(choice.delta.content or "" for chunk in await stream(client, said) for choice in chunk.choices)


async def test_a_stream_has_the_odd_chunks_of_a_real_one(models, chat):
    chunks = await stream(chat, messages.call("writer", current_style="Ink wash.", new_request="a crane"))

    assert chunks[0].choices[0].delta.content is None
    assert chunks[-2].choices[0].finish_reason == "stop"
    assert not chunks[-1].choices and chunks[-1].usage.total_tokens
    (call,) = models.chat.calls_as("writer")
    assert call.parts["new_request"] == "a crane"


async def test_the_stand_in_writer_keeps_peoples_words_in_a_bounded_prompt(chat):
    prompt = ""
    for wish in ["a crane", *(f"wish {number} " * 10 for number in range(12)), "snow"]:
        call = messages.call("writer", current_style="Ink wash. Few strokes.", previous_prompt=prompt, new_request=wish)
        prompt = await ask(chat, call)

    assert "a crane" in prompt and "snow" in prompt and prompt.endswith("Ink wash.")
    assert len(prompt) < 700


async def test_the_stand_ins_give_the_shapes_that_the_bot_asks_for(chat):
    ideas = await ask(chat, messages.suggest_ideas("", [], "", "Simplified Chinese"))
    assert "秋夜月下" in structures.parse(structures.Ideas, ideas).answers
    covers = await ask(chat, messages.call("cover", language="English", article="On queues"))
    assert "On queues" in structures.parse(structures.Covers, covers).concepts[0].why

    notes = structures.Notes.blank()
    for answer in ["A birthday card", "name, age", "none", "warm"]:
        call = messages.call(
            "interviewer", notes=notes.model_dump_json(), asked=", ".join(notes.missing), answer=answer
        )
        notes = structures.parse(structures.Notes, await ask(chat, call))
    written = await ask(chat, messages.call("templater", notes=notes.model_dump_json()))
    assert "{age}" in structures.parse(structures.WrittenTemplate, written, notes.variables).template


async def test_a_scripted_reply_waits_for_its_role(models, chat):
    models.chat.script(Reply("一只鹤", role="translator"))

    assert "a crane" in await ask(chat, messages.call("retoucher", picture="a pond", new_request="a crane"))
    assert await ask(chat, messages.call("translator", language="Chinese", prompt="a crane")) == "一只鹤"


async def test_a_stream_can_be_held_closed_and_cut(models, chat):
    said = [{"role": "user", "content": "hi"}]
    release = models.chat.hold()
    held = asyncio.create_task(ask(chat, said))
    assert (await models.chat.called()).first_word_at is None
    release.set()
    assert await held == "OK"

    models.chat.script(Reply("half a", finish=None), Reply("half a", drop=True, after_words=1))
    assert (await stream(chat, said))[-1].choices[0].finish_reason is None
    with pytest.raises(Exception, match=r"(?i)connection"):
        await stream(chat, said)


async def test_keys_schemas_and_retired_models_are_refused(chat):
    said = [{"role": "user", "content": "hi"}]
    with pytest.raises(openai.AuthenticationError):
        await chat.images.generate(model=FLARE, prompt="a crane")
    with pytest.raises(openai.BadRequestError, match="does not exist"):
        await chat.chat.completions.create(model="deepseek-chat", messages=said)
    with pytest.raises(openai.BadRequestError, match="response_format"):
        await chat.chat.completions.create(model="any", messages=said, response_format={"type": "json_schema"})


@pytest.mark.parametrize(
    "options",
    [{"size": "1792x1000"}, {"size": "512x512"}, {"size": "3840x1024"}, {"quality": "hd"}, {"style": "vivid"}],
)
async def test_gpt_image_rules_are_kept(images, options):
    with pytest.raises(openai.BadRequestError):
        await images.generate(model=FLARE, prompt="a crane", **options)


async def test_a_picture_has_its_size_and_an_edit_state_of_its_own(models, images):
    (image,) = (await images.generate(model=FLARE, prompt="a crane", size="1792x1008")).data
    picture = base64.b64decode(image.b64_json)
    assert picture_header(picture).size == (1792, 1008)

    models.images.tiny = True
    edit = {"model": FLARE, "prompt": "snow", "image": [("crane.png", picture, "image/png")]}
    await images.edit(**edit, encrypted_edit_state=image.encrypted_edit_state)
    assert models.images.calls[-1].uploads[0].data == picture
    with pytest.raises(openai.BadRequestError, match="edit state"):
        await images.edit(**edit, encrypted_edit_state="another")


async def test_other_hosts_have_their_own_ways(models, images):
    models.images.tiny, models.images.dialect = True, "siliconflow"
    answer = await images.generate(model="kolors", prompt="a crane", extra_body={"image_size": "1024x1024"})
    assert answer.data is None and answer.images[0]["url"].startswith("http://127.0.0.1:")

    models.images.dialect = "xai"
    with pytest.raises(openai.BadRequestError) as refusal:
        await images.generate(model="grok", prompt="a crane", size="1024x1024")
    assert isinstance(refusal.value.response.json()["error"], str)


async def test_a_dropped_render_is_still_recorded(models, images):
    models.images.script(Reply(drop=True))
    with pytest.raises(openai.APIConnectionError):
        await images.generate(model=FLARE, prompt="a crane")
    assert [(call.prompt, call.status) for call in models.images.calls] == [("a crane", None)]
