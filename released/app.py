"""`handlers.app` of release 1, whose App held the state of every part."""

import asyncio
from collections import Counter
from collections.abc import Mapping
from typing import Any

from handlers.context import admins as told
from handlers.context import app
from handlers.context.app import Rules
from handlers.context.job import Job, Jobs, Work
from handlers.conversation.downloads import Downloads
from handlers.conversation.hearing import Sequels
from handlers.entry.guard import Refusals
from handlers.renders.queue import RenderQueue
from handlers.ui.live import Screen
from handlers.ui.messenger import Messenger
from handlers.ui.tasks import Tasks
from handlers.ui.window import Window
from prompts.styles import Styles
from providers.chat import ChatModel
from providers.faults import Service
from providers.speech import SpeechModel
from storage.store import Store

__all__ = ["App", "Rules", "Work"]


def _kept_by(owner: type[Any], name: str) -> property:
    return property(
        lambda self: getattr(self.state(owner), name), lambda self, value: setattr(self.state(owner), name, value)
    )


class App(app.App):
    works = _kept_by(Jobs, "works")
    jobs = _kept_by(Jobs, "running")
    painter_bell = _kept_by(RenderQueue, "bell")
    render_outcomes = _kept_by(RenderQueue, "outcomes")
    admins_changed = _kept_by(told.Roster, "changed")
    sound_services = _kept_by(told.Health, "sound_services")
    faults = _kept_by(told.Health, "faults")
    downloads = _kept_by(Downloads, "slots")
    strangers_told = _kept_by(Refusals, "to_strangers")
    warnings_given = _kept_by(Refusals, "warnings")
    pastes = _kept_by(Sequels, "pastes")
    albums = _kept_by(Sequels, "albums")

    def __init__(
        self,
        store: Store,
        messenger: Messenger,
        screen: Screen,
        tasks: Tasks,
        chat_model: ChatModel,
        speech_model: SpeechModel | None,
        styles: Styles,
        rules: Rules,
        works: Mapping[str, Work],
        admins: set[int],
        requests_this_minute: Window,
        painter_bell: asyncio.Event | None = None,
        admins_changed: asyncio.Event | None = None,
        downloads: asyncio.Semaphore | None = None,
        jobs: dict[int, Job] | None = None,
        sound_services: set[Service] | None = None,
        faults: Counter[str] | None = None,
        render_outcomes: Counter[str] | None = None,
        strangers_told: Window | None = None,
        warnings_given: Window | None = None,
        pastes: Window | None = None,
        albums: Window | None = None,
    ) -> None:
        given = dict(locals())
        super().__init__(
            store, messenger, screen, tasks, chat_model, speech_model, styles, rules, admins, requests_this_minute
        )
        for name, value in given.items():
            if isinstance(vars(App).get(name), property) and value is not None:
                setattr(self, name, value)
