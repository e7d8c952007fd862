"""An OpenAI-compatible host, and the client that talks to it."""

import socket
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any, cast

import httpx2
from openai import AsyncOpenAI, Omit, RequestOptions

from providers.faults import Cause, Fault, Service, faults_of
from providers.shapes import Models

Headers = Mapping[str, str | Omit]

CONNECT_SECONDS = 10
NO_KEY = "no-key-needed"  # the SDK insists on one, and local servers ignore it
WARM_SECONDS = 120  # an idle connection is kept for longer than people take to think
# Probes keep a router from forgetting it, and show when one has.
KEEP_ALIVE = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)] + [
    (socket.IPPROTO_TCP, getattr(socket, name), value)
    for name, value in {"TCP_KEEPIDLE": 15, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 2}.items()
    if hasattr(socket, name)
]
HELD_BYTES = 2 * 2**20  # of a reply that is read whole, or of one event of a stream
HELD_AT_MOST = "held_at_most"  # the extension by which a request sets another limit


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    key: str | None = field(repr=False)
    model: str
    timeout: float
    proxy: str | None = field(default=None, repr=False)
    extra_body: Mapping[str, Any] = field(default_factory=dict)

    def body(self, **fields: object) -> dict[str, Any]:
        """A request's fields under the operator's extras. Null takes a field out."""
        merged = {"model": self.model, **fields, **self.extra_body}
        return {name: value for name, value in merged.items() if value is not None}


class _Client(AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, str | Omit]:
        """The SDK's own hold account ids and headers from `OPENAI_*` variables, which are not meant for this host."""
        return {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": self.user_agent}


class _BoundedBody(httpx2.AsyncByteStream):
    """The SDK would hold a reply, or an event, of any size."""

    def __init__(self, response: httpx2.Response, service: Service, limit: int) -> None:
        self._response, self._service, self._limit = response, service, limit

    async def __aiter__(self) -> AsyncIterator[bytes]:
        is_stream = self._response.is_success and "event-stream" in self._response.headers.get("content-type", "")
        held = 0
        async with aclosing(self._response.aiter_bytes()) as chunks:
            async for chunk in chunks:
                ends_an_event = is_stream and (b"\n\n" in chunk or b"\n\r\n" in chunk)
                if (held := len(chunk) + (0 if ends_an_event else held)) > self._limit:
                    raise Fault(self._service, Cause.TOO_LONG)
                yield chunk

    async def aclose(self) -> None:
        await self._response.aclose()


class Provider:
    service: Service
    streams_its_replies = False  # so it sets its own limits on those that hold pictures

    def __init__(self, endpoint: Endpoint, idle_connections: int = 0) -> None:
        limits = httpx2.Limits(
            max_connections=None, max_keepalive_connections=idle_connections, keepalive_expiry=WARM_SECONDS
        )
        self.endpoint = endpoint
        transport = httpx2.AsyncHTTPTransport(proxy=endpoint.proxy, limits=limits, socket_options=KEEP_ALIVE)
        self._http = httpx2.AsyncClient(transport=transport, event_hooks={"response": [self._bound]})
        self._client = _Client(
            api_key=endpoint.key or NO_KEY,
            admin_api_key="",  # or it is taken from the environment
            base_url=endpoint.base_url,
            http_client=self._http,
            timeout=httpx2.Timeout(endpoint.timeout, connect=min(CONNECT_SECONDS, endpoint.timeout / 2)),
            max_retries=0,  # a repeated request is a repeated bill
        )

    async def model_names(self) -> list[str]:
        with faults_of(self.service, self._client.api_key):
            return [model.id for model in Models.model_validate_json(await self._get("/models")).data]

    async def aclose(self) -> None:
        await self._client.close()

    async def _get(self, path: str, headers: Headers | None = None) -> bytes:
        options: RequestOptions = {"timeout": CONNECT_SECONDS, "headers": headers or {}}
        return await self._client.get(path, cast_to=bytes, options=options)

    async def _post(self, path: str, headers: Headers | None = None, **payload: Any) -> httpx2.Response:
        """Raises Fault. The caller reads the response, at a fraction of what the SDK would take, and closes it."""
        options: RequestOptions = {"headers": headers or {}}
        with faults_of(self.service, self._client.api_key):
            response = await self._client.post(path, cast_to=httpx2.Response, stream=True, options=options, **payload)
        return cast(httpx2.Response, response)

    async def _bound(self, response: httpx2.Response) -> None:
        own_limit = response.request.extensions.get(HELD_AT_MOST)
        if own_limit or not (self.streams_its_replies and response.is_success):
            as_sent = httpx2.Response(response.status_code, headers=response.headers, stream=response.stream)
            response.headers.pop("content-encoding", None)  # the body is counted once it is unpacked
            response.stream = _BoundedBody(as_sent, self.service, own_limit or HELD_BYTES)
