"""The bot's life: wire it up, take up what a restart left, serve, and stop without losing a picture."""

import asyncio
import logging
import time
from contextlib import AsyncExitStack, aclosing, suppress
from typing import TYPE_CHECKING

from bot import clients
from bot.courier import Courier
from bot.intake import Intake
from bot.local import LocalPainter
from bot.settings import Settings
from bot.sources import Polling, Webhook, until_answered, webhook_secret
from bot.stopping import until_one_ends, wind_down
from handlers import routes
from handlers.context.app import App, Rules
from handlers.context.job import Jobs
from handlers.conversation import turns
from handlers.conversation.downloads import Downloads
from handlers.entry import links, menus
from handlers.renders import checking
from handlers.renders.originals import Photos
from handlers.renders.queue import RenderQueue
from handlers.ui.live import Screen
from handlers.ui.messenger import Messenger
from handlers.ui.pacer import Pacer, Rates
from handlers.ui.tasks import Tasks
from handlers.ui.window import Window
from prompts.styles import Styles
from storage.database import Database, StoreError
from storage.lease import lease
from storage.store import Store

if TYPE_CHECKING:
    from bot.remote import RemotePainters

log = logging.getLogger(__name__)

TIDY_SECONDS = 600
LAST_WORDS_SECONDS = 2  # at a stop, for turns and answers; what they leave is resumed at the next start


async def serve(settings: Settings, rates: Rates | None = None) -> None:
    """Runs until cancelled. Raises SetupError or StoreError for what the operator has to mend."""
    async with AsyncExitStack() as stack:
        database = await stack.enter_async_context(aclosing(Database(settings.database_url)))
        site = None
        if settings.port:  # bound before the lease is had, so that a host sees a standby as up
            from bot.web import Site

            site = Site(settings, database)
            await stack.enter_async_context(site.serving())
        watch_lease = await stack.enter_async_context(lease(database))
        if site:
            site.starting_since = time.monotonic()
        bot = clients.telegram(settings)
        stack.push_async_callback(bot.shutdown)
        app = await until_one_ends(watch_lease(), _wire(settings, Store(database), bot, rates or Rates(), stack))
        assert app
        courier, intake = Courier(app), Intake(app)
        painter = _painter(settings, app, courier, stack)
        url = settings.webhook_url
        source = Webhook(bot, intake, url, webhook_secret(settings)) if url else Polling(bot, intake)
        rounds = Tasks()
        delivering = rounds.spawn(courier.run())
        speakers, may_speak = (rounds, courier.reports, app.tasks), True
        try:
            await turns.resume(app)
            await checking.resume(app)
            await intake.replay()
            if site:
                site.app, site.source, site.starting_since = app, source, None
            log.info("Serving as @%s", app.username)
            loops = source.run(), painter.run(), _tidy(app, settings), menus.keep_published(app), watch_lease()
            await until_one_ends(asyncio.shield(delivering), *loops)
        except StoreError:
            may_speak = False  # the lease is lost; whoever has it now delivers what is still painted here
            await asyncio.gather(*(tasks.stop() for tasks in speakers))
            raise
        finally:
            if site:
                site.source = None
            last_work = _finish_and_deliver(app, painter.renders, courier) if may_speak else painter.renders.finished()
            await wind_down(last_work, settings.shutdown_grace, painter.renders, *speakers)


async def _wire(settings: Settings, store: Store, bot: clients.Telegram, rates: Rates, stack: AsyncExitStack) -> App:
    await store.open()
    await until_answered(bot.initialize)
    messenger, tasks, speech_model = Messenger(bot, Pacer(rates), store.chats), Tasks(), clients.speech_model(settings)
    vision_model = clients.vision_model(settings)
    app = App(
        store=store,
        messenger=messenger,
        screen=Screen(messenger, tasks),
        tasks=tasks,
        chat_model=await stack.enter_async_context(aclosing(clients.chat_model(settings))),
        speech_model=speech_model and await stack.enter_async_context(aclosing(speech_model)),
        vision_model=vision_model and await stack.enter_async_context(aclosing(vision_model)),
        styles=Styles(settings.styles_dir),
        rules=Rules(
            allowed_users=settings.allowed_users,
            allowed_chats=settings.allowed_chats,
            daily_pictures={
                "person": settings.daily_pictures_per_user,
                "chat": settings.daily_pictures_per_chat,
                "total": settings.daily_pictures_total,
            },
            daily_requests=settings.daily_requests_per_user,
            daily_budget=settings.daily_budget,
            prices=settings.price_table,
            image_model=settings.image_model,
            can=settings.abilities,
            sizes=settings.sizes,
            rough_quality=settings.rough_quality,
            settings_instead=settings.instead,
        ),
        admins=set(settings.admin_ids.listed),
        requests_this_minute=Window(settings.requests_per_minute, 60),
    )
    app.state(Downloads).client = await stack.enter_async_context(clients.telegram_files(settings))
    app.state(Jobs).works = routes.WORKS
    if link := await links.find_admins(app):
        print(
            f"\nThis bot has no admin yet. The first to open this link becomes its admin:\n\n    {link}\n", flush=True
        )
    return app


def _painter(settings: Settings, app: App, courier: Courier, stack: AsyncExitStack) -> "LocalPainter | RemotePainters":
    bell = app.state(RenderQueue).bell
    if settings.painters == "remote":
        from bot.remote import RemotePainters

        return RemotePainters(app.store, settings.image_timeout, bell, courier.bell.set)
    model = clients.image_model(settings)
    stack.push_async_callback(model.aclose)
    painter = LocalPainter(app.store, model, settings.image_concurrency, bell, courier.bell.set)
    painter.on_painted = app.state(Photos).start_on
    return painter


async def _tidy(app: App, settings: Settings) -> None:
    while True:
        app.messenger.pacer.forget_idle_chats()
        app.tasks.spawn(app.store.erasures.finish())
        await app.store.inbox.prune()
        days = settings.keep_originals_days
        while days is not None and await app.store.pictures.drop_older_than(days, at_most=1):
            await app.store.erasures.give_space_back()
        await asyncio.sleep(TIDY_SECONDS)


async def _finish_and_deliver(app: App, renders: Tasks, courier: Courier) -> None:
    await renders.finished()
    if app.store.database.gate.is_open:
        await courier.make_round()
        await courier.reports.finished()
        with suppress(TimeoutError):
            await asyncio.wait_for(app.tasks.finished(), LAST_WORDS_SECONDS)
