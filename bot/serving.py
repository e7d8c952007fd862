"""The bot's life: wire it up, take up what a restart left, serve, and stop without losing a picture."""

import asyncio
import json
import logging
import time
from contextlib import AsyncExitStack, aclosing, suppress
from typing import TYPE_CHECKING

from bot import bot_api, clients, hosting
from bot.intake import Intake
from bot.settings import Settings, SetupError
from bot.sources import Polling, Webhook, until_answered, webhook_secret
from handlers import routes
from handlers.context.admins import Admins
from handlers.context.app import App
from handlers.context.permissions import Permissions
from handlers.conversation import turns
from handlers.delivery.courier import Courier
from handlers.entry import menus
from handlers.entry.dispatch import Dispatcher
from handlers.entry.guard import Guard
from handlers.entry.inline import InlineQueries
from handlers.entry.screening import FloodCap, Screening
from handlers.features.access import links
from handlers.ui.answers import Answers
from handlers.ui.catalogue import in_every_language, load_catalogues
from handlers.ui.downloads import Downloads
from handlers.ui.live import Screen
from handlers.ui.messenger import Messenger
from handlers.ui.pacer import Pacer, Rates
from prompts.styles import Styles
from storage.database import Database, StoreError
from storage.facts import BUDGET
from storage.lease import lease
from storage.store import Store
from storage.usage import RequestLimits
from studio.concurrency import Tasks, Window, until_one_ends, wind_down
from studio.queues import LocalPainting

if TYPE_CHECKING:
    from bot.remote import RemotePainters

log = logging.getLogger(__name__)

TIDY_SECONDS = 600
LAST_WORDS_SECONDS = 2  # at a stop, for turns and answers; what they leave is resumed at the next start


async def serve(settings: Settings, rates: Rates | None = None) -> None:
    """Runs until cancelled. Raises SetupError or StoreError for what the operator has to mend."""
    async with AsyncExitStack() as stack:
        database = await stack.enter_async_context(aclosing(Database(settings.database_url)))
        if not settings.allow_unmounted_database and (why := hosting.why_it_would_be_lost(database.file)):
            raise SetupError(why)
        if database.file and not database.file.exists():
            log.info("Making a new database at %s", database.file)
        site = None
        if settings.port:  # bound before the lease is had, so that a host sees a standby as up
            from bot.web import Site

            site = Site(settings, database)
            await stack.enter_async_context(site.serving())
        watch_lease = await stack.enter_async_context(lease(database))
        if site:
            site.starting_since = time.monotonic()
        bot = bot_api.telegram(settings)
        stack.push_async_callback(bot.shutdown)
        app = await until_one_ends(watch_lease(), _wire(settings, Store(database), bot, rates or Rates(), stack))
        assert app
        courier, cap = Courier(app), FloodCap(settings.requests_per_minute)
        intake = Intake(app, Screening(app), cap, Dispatcher(app, Guard(app)), InlineQueries(app))
        painter = await _painter(settings, app, courier, stack)
        url = settings.webhook_url
        source = Webhook(bot, intake, url, webhook_secret(settings)) if url else Polling(bot, intake)
        rounds = Tasks()
        delivering = rounds.spawn(courier.run())
        speakers, may_speak = (rounds, courier.reports, app.tasks), True
        try:
            await app.answers.resume()
            await turns.resume(app)
            await courier.resume_checks()
            await intake.replay()
            if site:
                site.app, site.courier, site.source, site.starting_since = app, courier, source, None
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


async def _wire(settings: Settings, store: Store, bot: bot_api.Telegram, rates: Rates, stack: AsyncExitStack) -> App:
    await store.open()
    await store.ledger.stop_restored(store.restored_up_to)
    await store.ledger.stop_all_but(settings.all_image_models.keys())
    if settings.painters == "remote":
        await store.facts.set(BUDGET, json.dumps(settings.daily_budget))
    await until_answered(bot.initialize)
    messenger, tasks = Messenger(bot, Pacer(rates), store.chats), Tasks()
    admins = Admins(settings.admin_ids.listed, store, messenger, tasks, settings.as_set_for)
    load_catalogues()
    styles = Styles(settings.styles_dir, in_every_language)
    app = App(
        studio=await stack.enter_async_context(clients.studio(settings, store, styles, admins, tasks)),
        messenger=messenger,
        screen=Screen(messenger, tasks),
        answers=Answers(messenger, store, tasks),
        downloads=Downloads(bot, await stack.enter_async_context(bot_api.telegram_files(settings))),
        admins=admins,
        permissions=Permissions(
            store,
            admins,
            allowed_users=settings.allowed_users,
            allowed_chats=settings.allowed_chats,
            daily_pictures={
                "person": settings.daily_pictures_per_user,
                "chat": settings.daily_pictures_per_chat,
                "total": settings.daily_pictures_total,
            },
            daily_requests=RequestLimits(settings.daily_requests_per_user, settings.daily_requests_total),
            requests_this_minute=Window(settings.requests_per_minute, 60),
        ),
        works=routes.WORKS,
    )
    await menus.learn_usernames(app)
    if link := await links.find_admins(app):
        print(
            f"\nThis bot has no admin yet. The first to open this link becomes its admin:\n\n    {link}\n", flush=True
        )
    return app


async def _painter(
    settings: Settings, app: App, courier: Courier, stack: AsyncExitStack
) -> "LocalPainting | RemotePainters":
    models, bells = settings.all_image_models, (app.studio.painters_bell, courier.bell.set)
    if settings.painters == "remote":
        from bot.remote import RemotePainters

        return RemotePainters(app.store, {name: each.image_timeout for name, each in models.items()}, *bells)
    painters = await stack.enter_async_context(clients.painters(models, app.store, app.studio.small_copies.start_on))
    return LocalPainting(app.store, painters, settings.daily_budget, *bells)


async def _tidy(app: App, settings: Settings) -> None:
    while True:
        app.messenger.pacer.forget_idle_chats()
        app.tasks.spawn(app.store.erasures.finish())
        app.tasks.spawn(app.store.gallery.index.catch_up())
        await app.store.inbox.prune()
        await app.store.drop_originals_older_than(settings.keep_originals_days)
        await asyncio.sleep(TIDY_SECONDS)
        await menus.learn_usernames(app)


async def _finish_and_deliver(app: App, renders: Tasks, courier: Courier) -> None:
    await renders.finished()
    if app.store.database.gate.is_open:
        await courier.make_round()
        await courier.reports.finished()
        with suppress(TimeoutError):
            await asyncio.wait_for(app.tasks.finished(), LAST_WORDS_SECONDS)
