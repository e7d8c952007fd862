"""Reads an article from a text file or from a link. Links reach public addresses only."""

import asyncio
import ipaddress
import re
import socket
from collections.abc import Callable
from typing import TYPE_CHECKING

from providers import documents, heavy
from providers.documents import Document, TooLarge, Unreadable

if TYPE_CHECKING:
    from aiohttp import AddrInfoType
    from aiohttp.abc import AbstractResolver

ARTICLE_BYTES = 2 * 2**20
FETCH_SECONDS = 20
WALL_BYTES = 700  # of text; an article that is about logging in has more
_WALL = re.compile(
    r"\b(?:log|sign)[ -]?(?:in|up)\b|password|captcha|subscribe to|verif(?:y|ying|ication)|(?:not a|are you a) robot"
    r"|(?:enable|turn on) (?:javascript|cookies)|javascript is|checking your browser|just a moment|access denied"
    r"|登[录錄入]|验证|驗證|环境异常|ログイン|로그인|войдите|anmelden|connectez-vous|inicia sesión",
    re.IGNORECASE,
)
_HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; Inkbot)", "Accept": "text/html,text/plain;q=0.9"}
_CARRIES_IPV4 = [ipaddress.ip_network(block) for block in ("::ffff:0:0/96", "64:ff9b::/96", "::/96")]


def is_public(host: str) -> bool:
    address = ipaddress.ip_address(host)
    if isinstance(address, ipaddress.IPv6Address):
        if any(address in block for block in _CARRIES_IPV4):
            address = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF)
        elif address.is_site_local:
            return False
        else:
            address = address.sixtofour or address
    return address.is_global and not address.is_multicast and not address.is_reserved


async def read_link(
    url: str, *, resolver: "AbstractResolver | None" = None, may_reach: Callable[[str], bool] = is_public
) -> Document:
    import aiohttp

    def guarded_socket(target: "AddrInfoType") -> socket.socket:
        # Judging the address being dialled covers literals, redirects and changed DNS answers alike.
        # That is also why no proxy is used: it would do the dialling.
        family, kind, protocol, _, address = target
        if not may_reach(str(address[0])):
            raise PermissionError("not a public address")
        return socket.socket(family, kind, protocol)

    connector = aiohttp.TCPConnector(resolver=resolver, socket_factory=guarded_socket)
    try:
        async with (
            asyncio.timeout(FETCH_SECONDS),
            aiohttp.ClientSession(connector=connector, headers=_HEADERS, raise_for_status=True) as session,
            session.get(url) as response,
        ):
            page = await heavy.collect(response.content.iter_any(), ARTICLE_BYTES, TooLarge())
    except (aiohttp.ClientError, OSError, ValueError) as error:
        raise Unreadable from error
    with page:
        if (is_a_page := "html" in response.content_type) or response.content_type in ("text/plain", "text/markdown"):
            read = await documents.read(page, ".html" if is_a_page else ".txt", str(response.url))
            if read.text and not (is_a_page and _is_wall(read.text)):
                return read
    raise Unreadable


def _is_wall(text: str) -> bool:
    """A page that only asks its reader to log in, or to prove that they are a person."""
    asking = sum(len(line) for line in text.splitlines() if _WALL.search(line))
    return len(text.encode()) < WALL_BYTES and asking > len(text) / 4
