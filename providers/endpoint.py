"""An OpenAI-compatible host, and the client that talks to it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import httpx2
from openai import AsyncOpenAI

from providers.faults import Service, faults_of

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


class Provider:
    service: Service

    def __init__(self, endpoint: Endpoint, idle_connections: int = 0) -> None:
        # The SDK would add keys, headers and account ids from these to requests for any host.
        for name in [name for name in os.environ if name.startswith("OPENAI_")]:
            del os.environ[name]
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=idle_connections)
        self.endpoint = endpoint
        self._http = httpx2.AsyncClient(transport=httpx2.AsyncHTTPTransport(proxy=endpoint.proxy, limits=limits))
        self._client = AsyncOpenAI(
            api_key=endpoint.key or NO_KEY,
            base_url=endpoint.base_url,
            http_client=self._http,
            timeout=httpx2.Timeout(endpoint.timeout, connect=min(CONNECT_SECONDS, endpoint.timeout / 2)),
            max_retries=0,  # a repeated request is a repeated bill
        )

    async def model_names(self) -> list[str]:
        with faults_of(self.service, self._client.api_key):
            return [model.id for model in (await self._client.models.list(timeout=CONNECT_SECONDS)).data]

    async def aclose(self) -> None:
        await self._client.close()
