"""Every server here is the test's own, on loopback, and so is the resolver. 127.0.0.2 stands for a public address."""

import asyncio
import gzip
import io
import socket

import pytest
from aiohttp import web
from aiohttp.abc import AbstractResolver

from providers import articles, documents
from providers.articles import is_public, read_link
from providers.documents import TooLarge, Unreadable

PRIVATE, PUBLIC = "127.0.0.1", "127.0.0.2"
ENGLISH = "Caches trade freshness for speed — and that’s a “bet” on the past.\nMost of the time, the bet pays off."
CHINESE = "缓存用新鲜度换取速度，这是对过去的一场赌博。\n大多数时候，我们都能赌赢。"
TEXTS = {
    "a word": "Caching",
    "english": ENGLISH,
    "long english": "\n".join([ENGLISH] * 300),
    "a title": "缓存之道",
    "a verse": "孤舟蓑笠翁，独钓寒江雪。",
    "chinese": CHINESE,
    "long chinese": "\n".join([CHINESE] * 300),
    "markdown": f"# 缓存 Cache\n\n| a | b |\n|---|---|\n\n```python\ncache[key] = f(x)\n```\n\n{CHINESE}",
    "chinese at the end": "Plain words on caching, again and again.\n" * 200 + CHINESE,
}


ELSEWHERE = {
    "euc-kr": "캐시는 신선함을 속도와 맞바꾼다. 대부분의 경우 그 내기는 이긴다.",
    "cp1250": "Pamięć podręczna zamienia świeżość na szybkość. Zwykle się to opłaca.",
    "cp1251": "Кэш меняет свежесть на скорость. Обычно это окупается.",
    "shift_jis": "キャッシュは鮮度と引き換えに速度を得る。",
    "big5": "快取用新鮮度換取速度，這是對過去的一場賭博。",
}
TOO_LITTLE_CHINESE = ("english", "long english", "chinese at the end")  # to tell GB18030 by


async def read_file(data):
    read = await documents.read(io.BytesIO(data), ".txt")
    assert read.markdown.encode(read.encoding, "surrogateescape") == data
    return read.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-le", "utf-16-be", "gb18030"])
@pytest.mark.parametrize("name", TEXTS)
async def test_a_file_is_read_as_people_save_it(name, encoding, request):
    if encoding == "gb18030" and name in TOO_LITTLE_CHINESE:
        request.applymarker(pytest.mark.xfail(reason="a limit that the guide states", strict=True))
    mark = "\ufeff" if "16" in encoding else ""
    for newline in ("\n", "\r\n"):
        assert await read_file(f"{mark}{TEXTS[name]}\n".replace("\n", newline).encode(encoding)) == TEXTS[name]


@pytest.mark.parametrize("encoding", ELSEWHERE)
async def test_a_file_or_page_in_its_countrys_own_encoding_is_read(site, encoding):
    assert await read_file(ELSEWHERE[encoding].encode(encoding)) == ELSEWHERE[encoding]
    assert ELSEWHERE[encoding] in await site.read(page(ELSEWHERE[encoding], encoding))


@pytest.mark.parametrize("text", [ENGLISH, "Un café à Zürich, s’il vous plaît."])
async def test_a_file_from_a_western_windows_is_read(text):
    assert await read_file(text.encode("cp1252")) == text


@pytest.mark.parametrize("text", ["🎨🎨 ★★★ → ✓", "Кэш меняет свежесть на скорость.", "|---|---|\n" * 50 + "é", ""])
async def test_any_utf_8_is_taken_at_its_word(text):
    assert await read_file(text.encode()) == text


@pytest.mark.parametrize(
    "data", [bytes(range(256)) * 8, gzip.compress("".join(TEXTS.values()).encode(), mtime=0)], ids=["bytes", "zip"]
)
async def test_a_file_that_is_not_text_is_unreadable(data):
    with pytest.raises(Unreadable):
        await read_file(data)


@pytest.mark.parametrize(
    "address", ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34", "64:ff9b::5db8:d822"]
)
def test_an_address_on_the_internet_is_public(address):
    assert is_public(address)


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.0.0.1", "172.16.0.1", "192.168.1.1", "169.254.0.1", "100.64.0.1"),
        *("224.0.0.1", "240.0.0.1", "255.255.255.255", "198.18.0.1"),
        *("::", "::1", "fe80::1", "fe80::1%eth0", "fc00::1", "fec0::1", "ff02::1", "64:ff9b:1::1"),
        *("::ffff:127.0.0.1", "::10.0.0.1", "64:ff9b::10.0.0.1", "2002:7f00:1::", "2001::1"),
    ],
)
def test_any_other_address_is_not(address):
    assert not is_public(address)


class Resolver(AbstractResolver):
    """Gives each name its answers in turn, and then the last again."""

    def __init__(self):
        self.answers = {"blog.test": [[PUBLIC]], "intranet.test": [[PRIVATE]]}

    async def resolve(self, host, port=0, family=socket.AF_INET):
        if not (answers := self.answers.get(host)):
            raise OSError("no such name")
        entry = {"hostname": host, "port": port, "family": socket.AF_INET, "proto": 0, "flags": 0}
        return [entry | {"host": address} for address in (answers.pop(0) if len(answers) > 1 else answers[0])]

    async def close(self):
        pass


class Site:
    """Answers on both addresses at one port, with the responses given, and notes where it was reached."""

    def __init__(self):
        self.resolver, self.responses, self.reached, self.port = Resolver(), [], [], None

    async def answer(self, request):
        self.reached.append(request.transport.get_extra_info("sockname")[0])
        return self.responses.pop(0) if self.responses else await asyncio.Event().wait()

    def url(self, host):
        return f"http://{host}:{self.port}/post"

    def redirect(self, host):
        return web.Response(status=302, headers={"Location": self.url(host), "Connection": "close"})

    async def read(self, *responses, host="blog.test"):
        self.responses += responses
        return (await read_link(self.url(host), resolver=self.resolver, may_reach=PUBLIC.__eq__)).text


@pytest.fixture
async def site():
    site = Site()
    runner = web.ServerRunner(web.Server(site.answer, handler_cancellation=True), shutdown_timeout=0.05)
    await runner.setup()
    try:
        await web.TCPSite(runner, PUBLIC, 0).start()
        site.port = runner.addresses[0][1]
        await web.TCPSite(runner, PRIVATE, site.port).start()
    except OSError:
        await runner.cleanup()
        pytest.skip("no port on both loopback addresses")
    yield site
    await runner.cleanup()


def page(text, encoding="utf-8"):
    body = "".join(f"<p>{line}</p>" for line in text.splitlines() * 4)
    html = f"<html><body><nav>Sign in</nav><script>track()</script><article>{body}</article></body></html>"
    return web.Response(text=html, content_type="text/html", charset=encoding)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(ENGLISH, "utf-8"), (ENGLISH, "cp1252"), (CHINESE, "utf-8"), (CHINESE, "gbk")],
    ids=["english", "cp1252", "chinese", "gbk"],
)
async def test_a_page_gives_its_main_text(site, text, encoding):
    assert set((await site.read(page(text, encoding))).splitlines()) == set(text.splitlines())


async def test_a_text_file_is_read_through_a_redirect(site):
    assert await site.read(site.redirect(PUBLIC), web.Response(text=CHINESE)) == CHINESE


async def test_by_default_loopback_is_out_of_reach(site):
    with pytest.raises(Unreadable):
        await read_link(site.url(PRIVATE), resolver=site.resolver)
    assert not site.reached


@pytest.mark.parametrize("redirected", [False, True])
@pytest.mark.parametrize("host", [PRIVATE, "intranet.test", f"blog.test@{PRIVATE}"])
async def test_a_private_address_is_never_reached(site, host, redirected):
    with pytest.raises(Unreadable):
        await (site.read(site.redirect(host), page(ENGLISH)) if redirected else site.read(page(ENGLISH), host=host))
    assert site.reached == [PUBLIC] * redirected


async def test_a_name_that_turns_private_is_not_followed_there(site):
    site.resolver.answers["blog.test"] = [[PUBLIC], [PRIVATE]]
    assert await site.read(web.Response(text=ENGLISH)) == ENGLISH
    with pytest.raises(Unreadable):
        await site.read(web.Response(text="internal"))
    assert site.reached == [PUBLIC]


async def test_of_a_names_addresses_only_the_public_one_is_dialled(site):
    site.resolver.answers["blog.test"] = [[PRIVATE, PUBLIC]]

    assert await site.read(web.Response(text=ENGLISH)) == ENGLISH
    assert site.reached == [PUBLIC]


async def test_a_proxy_in_the_environment_is_not_used(site, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://{PUBLIC}:{site.port}")
    with pytest.raises(Unreadable):
        await site.read(page(ENGLISH), host="intranet.test")
    assert not site.reached


@pytest.mark.parametrize(
    "response",
    [
        {"status": 404, "text": ENGLISH},
        {"body": b"%PDF-1.7", "content_type": "application/pdf"},
        {"text": "<html><script>app()</script></html>", "content_type": "text/html"},
        {"text": "<html><body><p>Please log in to read this post.</p></body></html>", "content_type": "text/html"},
        {
            "text": "<html><body><p>当前环境异常，完成验证后即可继续访问。</p></body></html>",
            "content_type": "text/html",
        },
        {"text": " "},
        {"status": 302, "headers": {"Location": "ftp://blog.test/post"}},
        {"text": "not gzip", "headers": {"Content-Encoding": "gzip"}},
    ],
    ids=["missing", "pdf", "no text", "log-in wall", "verification wall", "blank", "other scheme", "broken"],
)
async def test_what_is_no_article_is_unreadable(site, response):
    with pytest.raises(Unreadable):
        await site.read(web.Response(**response))


@pytest.mark.parametrize("host", ["unknown.test", "[", ""])
async def test_a_link_to_nowhere_is_unreadable(site, host):
    with pytest.raises(Unreadable):
        await site.read(host=host)


async def test_endless_redirects_end(site):
    with pytest.raises(Unreadable):
        await site.read(*(site.redirect("blog.test") for _ in range(30)))
    assert site.responses


async def test_a_server_that_never_answers_is_given_up(site, monkeypatch):
    monkeypatch.setattr(articles, "FETCH_SECONDS", 0.05)
    with pytest.raises(Unreadable):
        await site.read()


@pytest.mark.parametrize("compressed", [False, True])
async def test_a_page_may_have_2_mb_once_unpacked(site, compressed):
    response = web.Response(text="a" * (2 * 2**20 + 1))
    if compressed:
        response.enable_compression()
    with pytest.raises(TooLarge):
        await site.read(response)


async def test_a_curly_apostrophe_saved_on_windows_is_read():
    assert await read_file("It’s a fine day. ".encode("cp1252") * 20) == ("It’s a fine day. " * 20).strip()
