"""What is served on PORT: /healthz, /metrics and the webhook."""

import asyncio
import hmac
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from bot.settings import Settings, SetupError
from bot.sources import Polling, Webhook, is_overdue, webhook_secret
from handlers.context.app import App
from handlers.delivery.courier import Courier
from storage.database import Database
from storage.usage import Item, today

SECRET_HEADER = "X-Telegram-Bot-Api-Secret-Token"


class Site(Collector):
    """Until `app` and `source` are set, the process is starting or standing by."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self.app: App | None = None
        self.courier: Courier | None = None
        self.source: Polling | Webhook | None = None
        self.starting_since: float | None = None  # from having the lease to having a source
        self._settings, self._database = settings, database
        self._bill: list[Item] = []
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        site = web.Application()
        site.add_routes([web.get("/healthz", self._health), web.get("/metrics", self._metrics)])
        if self._settings.webhook_url:  # on any path, since a proxy in front may rewrite it
            site.add_routes([web.post("/{path:.*}", self._webhook)])
        runner = web.AppRunner(site, access_log=None, shutdown_timeout=1)
        await runner.setup()
        try:
            try:
                await web.TCPSite(runner, "0.0.0.0", self._settings.port).start()
            except OSError as error:
                raise SetupError(f"PORT: cannot listen on it: {error.strerror}") from None
            yield
        finally:
            await runner.cleanup()

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily("inkbot_active", "1 while this process is the one that serves", bool(self.source))
        if not self.app or not self.courier or not self.source:
            return
        yield CounterMetricFamily("inkbot_updates", "Updates committed to the inbox", self.source.intake.taken)
        yield GaugeMetricFamily("inkbot_turns_running", "Turns being worked on", len(self.app.jobs))
        yield _by_outcome("inkbot_telegram_messages", "Sends and edits", self.app.messenger.pacer.outcomes)
        yield _by_outcome("inkbot_renders", "Renders reported", self.courier.outcomes)
        yield _by_outcome("inkbot_model_faults", "Failed model calls", self.app.admins.faults)
        yield from self._money()

    def _money(self) -> Iterator[Metric]:
        kinds = ["service", "model"]
        spent = GaugeMetricFamily("inkbot_dollars_today", "Dollars spent or reserved in this UTC day", labels=kinds)
        unpriced = GaugeMetricFamily("inkbot_unpriced_calls_today", "Model calls of unknown price", labels=kinds)
        for item in self._bill:
            spent.add_metric([item.service, item.model], item.dollars)
            unpriced.add_metric([item.service, item.model], item.unpriced)
        yield from (spent, unpriced)
        if (budget := self._settings.daily_budget) is not None:
            yield GaugeMetricFamily("inkbot_daily_budget_dollars", "DAILY_BUDGET", budget)

    async def _health(self, _request: web.Request) -> web.Response:
        if (self.source and not self._database.gate.is_open) or not await self._database.is_up():
            return web.Response(status=503, text="the store is down\n")
        if is_overdue(self.starting_since) or (self.source and self.source.is_stuck):
            return web.Response(status=503, text="intake is stuck\n")
        return web.Response(text="ok\n" if self.source else "standing by\n")

    async def _metrics(self, request: web.Request) -> web.Response:
        scheme, _space, offered = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not _is_right(offered.strip(), self._settings.metrics_token):
            raise web.HTTPUnauthorized(headers={"WWW-Authenticate": "Bearer"}, text="this needs METRICS_TOKEN\n")
        if self.app:
            with suppress(TimeoutError):  # in an outage, the last figures stand
                self._bill = await asyncio.wait_for(self.app.store.charges.by_model(today()), 2)
        return web.Response(body=generate_latest(self._registry), headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def _webhook(self, request: web.Request) -> web.Response:
        if not _is_right(request.headers.get(SECRET_HEADER, ""), webhook_secret(self._settings)):
            raise web.HTTPForbidden
        if not self.source:
            raise web.HTTPServiceUnavailable  # Telegram will try again
        try:
            update = await request.json()
        except ValueError:
            raise web.HTTPBadRequest from None
        await self.source.intake.take([update])
        return web.Response()


def _is_right(offered: str, secret: str | None) -> bool:
    return secret is not None and hmac.compare_digest(offered.encode(errors="replace"), secret.encode())


def _by_outcome(name: str, meaning: str, counts: Counter[str]) -> Metric:
    metric = CounterMetricFamily(name, meaning, labels=["outcome"])
    for outcome, count in counts.items():
        metric.add_metric([outcome], count)
    return metric
