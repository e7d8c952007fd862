"""An OpenAI-compatible host, and the client that talks to it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import httpx2
from openai import AsyncOpenAI, Omit

from providers.faults import Service, faults_of
from providers.shapes import Models

CONNECT_SECONDS = 10
NO_KEY = "no-key-needed"  # the SDK insists on one, and local servers ignore it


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


class Provider:
    service: Service

    def __init__(self, endpoint: Endpoint, idle_connections: int = 0) -> None:
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=idle_connections)
        self.endpoint = endpoint
        self._http = httpx2.AsyncClient(transport=httpx2.AsyncHTTPTransport(proxy=endpoint.proxy, limits=limits))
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
            reply = await self._client.get("/models", cast_to=bytes, options={"timeout": CONNECT_SECONDS})
            return [model.id for model in Models.model_validate_json(reply).data]

    async def aclose(self) -> None:
        await self._client.close()
