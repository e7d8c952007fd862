"""Sorts what goes wrong at a provider into causes that a person can act on."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from json import JSONDecodeError

import httpx2
import openai
from pydantic import ValidationError

DETAIL_LENGTH = 200


class Service(StrEnum):
    CHAT = "chat"
    IMAGE = "image"
    SPEECH = "speech"


class Cause(StrEnum):
    BAD_KEY = "bad_key"
    NO_BALANCE = "no_balance"
    FORBIDDEN = "forbidden"
    NO_SUCH_MODEL = "no_such_model"
    MODERATION = "moderation"
    REJECTED = "rejected"
    NO_ROUTE = "no_route"
    NO_EDITS = "no_edits"
    RATE_LIMIT = "rate_limit"
    UNREACHABLE = "unreachable"
    TIMEOUT = "timeout"
    SERVER_ERROR = "server_error"
    CUT_OFF = "cut_off"
    EMPTY = "empty"
    MALFORMED = "malformed"
    TOO_LARGE = "too_large"
    TOO_LONG = "too_long"
    DOWNLOAD_FAILED = "download_failed"
    INTERRUPTED = "interrupted"
    OWN_MISTAKE = "own_mistake"

    @property
    def is_free(self) -> bool:
        """Whether the request was certainly turned away before any work was billed."""
        return self in _TURNED_AWAY


_TURNED_AWAY = {
    Cause.BAD_KEY,
    Cause.NO_BALANCE,
    Cause.FORBIDDEN,
    Cause.NO_SUCH_MODEL,
    Cause.MODERATION,
    Cause.REJECTED,
    Cause.NO_ROUTE,
    Cause.NO_EDITS,
    Cause.RATE_LIMIT,
    Cause.UNREACHABLE,
}
_NEVER_CONNECTED = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.PoolTimeout)
_BAD_KEY = re.compile(
    r"(incorrect|invalid|valid)[_ ]api[_ ]key|api[_ ]key[_ ](invalid|not valid|expired)", re.IGNORECASE
)
_NO_MONEY = (
    r"insufficient[_ ](\w+[_ ])?(quota|balance|credit)|billing_|balance_exhausted",
    r"(spend|usage)_limit_exceeded",  # OpenAI
    r"key limit exceeded",  # OpenRouter
    r"credits are depleted|spending cap|limit: 0\b",  # Gemini; the last for a model that its free tier lacks
    r"balance is insufficient|余额不足|'code': '?1113\b",  # SiliconFlow and Zhipu
    r"have any credits|AccountOverdue|budget_exceeded",  # xAI, Seedream and LiteLLM
)
_MONEY = re.compile("|".join(_NO_MONEY), re.IGNORECASE)
_MODERATION = re.compile(
    r"moderation|content[_ ](policy|filter|exists risk)|safety system|flagged|(?<!case[- ])sensitive", re.IGNORECASE
)
_NO_MODEL = re.compile(
    r"model_not_found|models?\b.{0,80}(not exist|not found|retired)"
    r"|(invalid|not a valid|supported API) model|no endpoints found",
    re.IGNORECASE,
)
_NOT_FOR_PEOPLE = re.compile(r"""[{\[]\s*["'{]|Traceback|<html|<!doctype""", re.IGNORECASE)


class Fault(Exception):
    """A failed call. Its detail is the provider's own sentence, made safe to show."""

    def __init__(self, service: Service, cause: Cause, detail: str = "", retry_after: float | None = None) -> None:
        super().__init__(f"{service}: {cause} {detail}".strip())
        self.service, self.cause, self.detail, self.retry_after = service, cause, detail, retry_after


class Remark(Fault):
    """A failure that came inside a 200. With no status to go by, its cause is a guess."""


def raise_if_error(service: Service, error: object, key: str) -> None:
    if error:
        code = str(error.get("code") or error.get("status")) if isinstance(error, dict) else ""
        status = int(code) if re.fullmatch(r"[45]\d\d", code, re.ASCII) else 200
        raise Remark(service, _refusal_cause(status, error), detail_of(error, key))


@contextmanager
def faults_of(service: Service, key: str) -> Iterator[None]:
    """Turns whatever the client libraries raise into a Fault. A mistake in our own code stays what it is."""
    try:
        yield
    except (openai.APIConnectionError, httpx2.HTTPError, TimeoutError) as error:
        raise Fault(service, _transport_cause(error)) from None
    except openai.APIStatusError as error:
        wait = error.response.headers.get("retry-after", "")
        cause = _refusal_cause(error.status_code, error.body)
        raise Fault(service, cause, detail_of(error.body, key), float(wait) if wait.isdigit() else None) from None
    except (ValidationError, JSONDecodeError, UnicodeDecodeError):  # a reply that is not of the API's shape
        raise Fault(service, Cause.MALFORMED) from None


def _transport_cause(error: Exception) -> Cause:
    if isinstance(error.__cause__, _NEVER_CONNECTED):
        return Cause.UNREACHABLE
    timed_out = isinstance(error, openai.APITimeoutError | httpx2.TimeoutException | TimeoutError)
    return Cause.TIMEOUT if timed_out else Cause.CUT_OFF


def _refusal_cause(status: int, body: object) -> Cause:
    if status == 408:
        return Cause.TIMEOUT
    if status >= 500:
        return Cause.SERVER_ERROR
    if status == 401 or _BAD_KEY.search(str(body)):
        return Cause.BAD_KEY
    if status == 402 or _MONEY.search(str(body)):
        return Cause.NO_BALANCE
    if status == 429:
        return Cause.RATE_LIMIT
    if _MODERATION.search(str(body)):
        return Cause.MODERATION
    if _NO_MODEL.search(str(body)) or (isinstance(body, dict) and body.get("param") == "model"):
        return Cause.NO_SUCH_MODEL
    by_status = {200: Cause.SERVER_ERROR, 403: Cause.FORBIDDEN, 404: Cause.NO_ROUTE, 405: Cause.NO_ROUTE}
    return by_status.get(status, Cause.REJECTED)


def detail_of(body: object, key: str) -> str:
    """The host's own sentence in an error, however deep it is wrapped."""
    message = body
    while message and isinstance(message, list | dict):
        names = ("message", "msg", "errors", "detail", "error")
        message = message[0] if isinstance(message, list) else next(filter(None, map(message.get, names)), None)
    if not isinstance(message, str) or _NOT_FOR_PEOPLE.search(message):
        return ""
    # Hosts also quote keys in part, or quote the key of a service behind them.
    message = re.sub(r"\b(sk-|AIza)\S+|\b\w{1,20}\*{3,}\w*", "[key]", message.replace(key, "[key]"))
    return "".join(filter(str.isprintable, " ".join(message.split())))[:DETAIL_LENGTH]
