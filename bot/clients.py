"""Builds the clients of the models, and the studio around them, from the settings, and from nothing else."""

import json
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, aclosing, asynccontextmanager

from bot.image_settings import OPENAI, ImageSettings, is_on_host
from bot.presets import PRESETS
from bot.settings import DEEPSEEK, StudioSettings
from prompts.styles import Styles
from providers.chat import CAPS, ChatModel
from providers.comfyui import ComfyUIServer
from providers.endpoint import Endpoint
from providers.image_apis.base import ImageOptions
from providers.images import ImageModel
from providers.speech import SpeechModel
from providers.workflows import Workflow
from storage.store import Store
from studio.concurrency import Tasks
from studio.core import Owner, Rules, Studio
from studio.painting import OnPainted, Painter, Queue

THINKING_OFF = {"thinking": {"type": "disabled"}}  # other hosts may reject it


@asynccontextmanager
async def studio(
    settings: StudioSettings, store: Store, styles: Styles, owner: Owner, tasks: Tasks
) -> AsyncIterator[Studio]:
    rules = {
        name: Rules(
            name, each.image_model, each.abilities, each.sizes, each.rough_quality, each.price_by(settings.prices)
        )
        for name, each in settings.all_image_models.items()
    }
    models = chat_model(settings), speech_model(settings), vision_model(settings)
    async with AsyncExitStack() as stack:
        for model in filter(None, models):
            stack.push_async_callback(model.aclose)
        prices, budget = settings.price_table, settings.daily_budget
        yield Studio(store, rules, prices, budget, styles, *models, owner, tasks, settings.fonts_dir)


@asynccontextmanager
async def painters(
    models: Mapping[str, ImageSettings], store: Store, on_painted: OnPainted | None = None
) -> AsyncIterator[dict[str, Painter]]:
    async with AsyncExitStack() as stack:
        made = {}
        for name, each in models.items():
            on_its_host = [other for other in models if models[other].image_url == each.image_url]
            model = await stack.enter_async_context(aclosing(image_model(each)))
            made[name] = Painter(store, model, Queue(name, each.image_concurrency, on_its_host), on_painted)
        yield made


def chat_model(settings: StudioSettings) -> ChatModel:
    extra = settings.chat_extra_body
    if extra is None:
        extra = THINKING_OFF if is_on_host(settings.chat_base_url, DEEPSEEK) else {}
    host = settings.chat_base_url, settings.chat_api_key
    caps = CAPS[::-1] if is_on_host(settings.chat_base_url, OPENAI) else CAPS  # its newer models refuse `max_tokens`
    return ChatModel(Endpoint(*host, settings.chat_model, settings.chat_timeout, settings.model_proxy, extra), caps)


def vision_model(settings: StudioSettings) -> ChatModel | None:
    """A preset's extra fields suit only its own chat model."""
    preset, extra = PRESETS.get(settings.provider or ""), settings.chat_extra_body
    presets_own = preset and preset.settings_for("chat", {}).get("chat_extra_body")
    if presets_own and json.loads(presets_own) == extra and settings.vision_model != settings.chat_model:
        extra = None
    own = {"chat_model": settings.vision_model, "chat_extra_body": extra}
    return chat_model(settings.model_copy(update=own)) if settings.vision_model else None


def image_model(settings: ImageSettings) -> ImageModel:
    api, extra = settings.api, settings.image_extra_body or {}
    host = settings.image_url, settings.image_api_key
    painting, editing = settings.comfyui_workflow, settings.comfyui_edit_workflow
    options = ImageOptions(
        sizes=settings.sizes,
        size_field=settings.image_size_field,
        quality=settings.image_quality or None,
        prompt_prefix=settings.image_prompt_prefix,
        workflow=Workflow.read(painting) if painting else None,
        edit_workflow=Workflow.read(editing, is_for_edits=True) if editing else None,
    )
    return (ComfyUIServer if api.has_jobs else ImageModel)(
        Endpoint(*host, settings.image_model, settings.image_timeout, settings.model_proxy, extra), options, api
    )


def speech_model(settings: StudioSettings) -> SpeechModel | None:
    if not settings.speech_model:
        return None
    host = settings.image_url, settings.image_api_key
    return SpeechModel(Endpoint(*host, settings.speech_model, settings.chat_timeout, settings.model_proxy))
