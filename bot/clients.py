"""Builds the clients of the models, and the studio around them, from the settings, and from nothing else."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from urllib.parse import urlsplit

from bot.settings import DEEPSEEK, OPENAI, PainterSettings, StudioSettings, is_on_host
from prompts.styles import Styles
from providers.chat import CAPS, ChatModel
from providers.endpoint import Endpoint
from providers.image_apis.base import ImageOptions
from providers.images import ImageModel
from providers.speech import SpeechModel
from storage.store import Store
from studio.concurrency import Tasks
from studio.core import Owner, Rules, Studio

THINKING_OFF = {"thinking": {"type": "disabled"}}  # other hosts may reject it


@asynccontextmanager
async def studio(
    settings: StudioSettings, store: Store, styles: Styles, owner: Owner, tasks: Tasks
) -> AsyncIterator[Studio]:
    rules = Rules(
        image_model=settings.image_model,
        can=settings.abilities,
        sizes=settings.sizes,
        rough_quality=settings.rough_quality,
        prices=settings.price_table,
        daily_budget=settings.daily_budget,
    )
    models = chat_model(settings), speech_model(settings), vision_model(settings)
    async with AsyncExitStack() as stack:
        for model in filter(None, models):
            stack.push_async_callback(model.aclose)
        yield Studio(store, rules, styles, *models, owner, tasks, settings.fonts_dir)


def chat_model(settings: StudioSettings) -> ChatModel:
    extra = settings.chat_extra_body
    if extra is None:
        extra = THINKING_OFF if is_on_host(settings.chat_base_url, DEEPSEEK) else {}
    host = settings.chat_base_url, settings.chat_api_key
    caps = CAPS[::-1] if is_on_host(settings.chat_base_url, OPENAI) else CAPS  # its newer models refuse `max_tokens`
    return ChatModel(Endpoint(*host, settings.chat_model, settings.chat_timeout, settings.model_proxy, extra), caps)


def vision_model(settings: StudioSettings) -> ChatModel | None:
    """A preset's extra fields suit only its own chat model."""
    is_another = settings.provider and settings.vision_model != settings.chat_model
    own = {"chat_model": settings.vision_model, "chat_extra_body": None if is_another else settings.chat_extra_body}
    return chat_model(settings.model_copy(update=own)) if settings.vision_model else None


def image_model(settings: PainterSettings) -> ImageModel:
    api, url, extra = settings.api, settings.image_base_url, settings.image_extra_body or {}
    host = url if urlsplit(url).path else url + api.root, settings.image_api_key
    options = ImageOptions(
        sizes=settings.sizes,
        size_field=settings.image_size_field,
        quality=settings.image_quality or None,
        prompt_prefix=settings.image_prompt_prefix,
    )
    return ImageModel(
        Endpoint(*host, settings.image_model, settings.image_timeout, settings.model_proxy, extra), options, api
    )


def speech_model(settings: StudioSettings) -> SpeechModel | None:
    if not settings.speech_model:
        return None
    host = settings.image_base_url, settings.image_api_key
    return SpeechModel(Endpoint(*host, settings.speech_model, settings.chat_timeout, settings.model_proxy))
