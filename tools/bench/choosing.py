"""How soon a sheet of sketches shows, and whether the check holds a picture up."""

import asyncio
from statistics import median

from sandbox.models.script import Reply
from sandbox.stage import Stage
from tools.bench import samples
from tools.bench.rig import Figure, running

SAMPLES, RENDER_SECONDS = 7, 3


async def sketches(stage: Stage) -> list[Figure]:
    """OpenAI is asked for JPEGs. The others send PNGs, Gemini's of a million pixels."""
    hosts = {
        "one request, JPEG": (samples.painting("JPEG"), {"IMAGE_API": "openai"}),
        "one request, PNG": (samples.painting(), {}),
        "four requests, PNG": (samples.painting(size=(1376, 768)), stage.preset("gemini")),
    }
    return [
        Figure(f"Sheet shown / the model's render ({name})", await _ratio(stage, "Sketches", picture, settings), 1.10)
        for name, (picture, settings) in hosts.items()
    ]


async def check(stage: Stage) -> list[Figure]:
    """Each look takes 2 s, so it is still going on while the next picture is painted."""
    picture = samples.painting()
    without = await _ratio(stage, "Approve", picture, {})
    stage.models.chat.first_word_seconds = 2
    with_it = await _ratio(stage, "Approve", picture, {"VISION_MODEL": "looker"})
    assert len(stage.models.chat.calls_as("checker")) >= SAMPLES - 1
    return [Figure("A picture's time with the check / without it", with_it / without, 1.01)]


async def _ratio(stage: Stage, button: str, picture: bytes, settings: dict[str, str]) -> float:
    images, ratios = stage.models.images, []
    images.paint_seconds, images.usual = RENDER_SECONDS, Reply(picture=picture)
    async with running(stage, **settings):
        for _ in range(SAMPLES):
            person = stage.telegram.person(5000 + len(stage.telegram.users), "Sam")
            person.say("/exact a heron in the reeds")
            card, earlier = await person.chat.next_with("Approve"), len(images.calls)
            await asyncio.sleep(1)
            pressed = person.press(card, button).at
            shown = (await person.chat.next_picture()).now.at
            ratios.append(
                (shown - pressed) / max((call.ended_at or 0) - call.arrived_at for call in images.calls[earlier:])
            )
    return median(ratios)
