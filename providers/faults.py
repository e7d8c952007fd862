"""Sorts what goes wrong at a provider into causes that a person can act on."""

import asyncio
import json
import re
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from enum import StrEnum
from json import JSONDecodeError
from typing import TypeVar

import httpx2
import openai
from pydantic import ValidationError

from providers.prices import Used

Result = TypeVar("Result")

DETAIL_LENGTH = 200
LONGEST_WAIT = 120  # seconds, that a rate limit is waited out for


class Service(StrEnum):
    CHAT = "chat"
    IMAGE = "image"
    SPEECH = "speech"


class Cause(StrEnum):
    BAD_KEY = "bad_key"
    NO_BALANCE = "no_balance"
    FORBIDDEN = "forbidden"
    NO_SUCH_MODEL = "no_such_model"
    DATA_POLICY = "data_policy"
    MODERATION = "moderation"
    DECLINED = "declined"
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
    WORKFLOW = "workflow"
    FORGOTTEN = "forgotten"
    # The ledger gives these to a render that was never sent.
    OVER_BUDGET = "over_budget"
    RESTORED = "restored"
    MODEL_REMOVED = "model_removed"

    @property
    def is_free(self) -> bool:
        """Whether the request was certainly turned away before any work was billed."""
        return self in _TURNED_AWAY


_TURNED_AWAY = {
    Cause.BAD_KEY,
    Cause.NO_BALANCE,
    Cause.FORBIDDEN,
    Cause.NO_SUCH_MODEL,
    Cause.DATA_POLICY,
    Cause.MODERATION,
    Cause.DECLINED,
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
    r"have any credits|AccountOverdue|budget(_| has been )exceeded",  # xAI, Seedream and LiteLLM
)
_MONEY = re.compile("|".join(_NO_MONEY), re.IGNORECASE)
_MODERATION = re.compile(
    r"moderation|content[_ ](policy|filter|exists risk)|safety system|flagged|(?<!case[- ])sensitive", re.IGNORECASE
)
_NO_MODEL = re.compile(
    r"model_not_found|models?\b.{0,80}(not exist|not found|retired)"
    r"|(invalid|not a valid|supported API) model|no endpoints found(?! that)",
    re.IGNORECASE,
)
_DATA_POLICY = re.compile(r"(endpoints|providers).{0,80}(data polic|data retention)", re.IGNORECASE)
_WAIT = re.compile(
    r"(?:retry|try again|wait)(?:[ _-]?delay|[ _-]after| in| for)?\W{0,4}(\d[\w. ]{0,40})", re.IGNORECASE
)
_DURATION = re.compile(r" ?(\d+(?:\.\d+)?) ?(ms|milli[a-z]*|[hms][a-z]*)")
# Hosts quote keys in part, or the key or the login of a service behind them.
_CREDENTIAL = re.compile(
    r"""\b(?:sk-|AIza|eyJ)\S+ | \b\w{1,20}\*{3,}\w* | (?<=://)\S+(?=@) | \b[A-Za-z][\w.-]{0,64}:[^\s/]\S*(?=@\w)
    | \b(?!req_)(?=[\w-]*[A-Z])(?=[\w-]*[a-z])(?=[\w-]*\d)[\w-]{20,} | \b(?:gsk_|hf_|xai-|r8_)\S+
    | (?P<name> \b(?:Bearer|Basic)\ (?=[\w+/=.~-]{12}) | (?i:key|token|secret|passw(?:or)?d|pwd|sig(?:nature)?)
    (?:=|["']?:\ ?(?=\S*[\d"'])) | (?i:password|authorization):\ ?(?:Bearer\ |Basic\ )? ) [^\s&,;]+""",
    re.VERBOSE,
)
_OF_THE_ACCOUNT = re.compile(r"\w+://\S+|\b(?:org|proj|projects|user|acct)[-_/]\S*\d\S*|\S+@\S+|\d+(?:\.\d+){3}\S*")
_OF_THE_REQUEST = re.compile(r"prompt|image|picture|photo|reference|ratio\b|size|length|too long", re.IGNORECASE)
_OF_THE_BOT = re.compile(
    r"\[key]|\w\.\w+:\d|api.?(key|base)|auth[oe]|passw|login|credential|account|project|organi[sz]ation|team\W?=|budget|billing"
    r"|upstream|proxy|deployment",
    re.IGNORECASE,
)
_NOT_FOR_PEOPLE = re.compile(r"""[{\[]\s*["'{]|Traceback|<html|<!doctype""", re.IGNORECASE)


class Fault(Exception):
    """A failed call. Its detail is the host's own sentence, less any credential, and `used` what the host counted."""

    is_answered = False  # by an error of the host's own
    retry_after: float | None = None

    def __init__(self, service: Service, cause: Cause, detail: str = "", *, used: Used | None = None) -> None:
        super().__init__(f"{service}: {cause} {detail}".strip())
        self.service, self.cause, self.detail, self.used = service, cause, detail, used or Used()


def for_anyone(cause: Cause, detail: str) -> str:
    """As much of a host's words as others than the bot's admins may read: why it declined what they asked for."""
    # Any 4xx with no other cause is a rejection, also one that is about the bot's account or the host's own machines.
    is_about_them = _OF_THE_REQUEST.search(detail) and not (
        _OF_THE_BOT.search(detail) or _OF_THE_ACCOUNT.search(detail)
    )
    is_declined = cause in (Cause.MODERATION, Cause.DECLINED) or (cause == Cause.REJECTED and is_about_them)
    return _OF_THE_ACCOUNT.sub("…", detail) if is_declined else ""


def raise_if_error(service: Service, error: object, key: str, used: Used | None = None) -> None:
    """For an error that came inside a 200."""
    if error:
        raise _answered(service, _status_in(error) or 200, error, key, {}, used)


def fault_for(service: Service, response: httpx2.Response, key: str) -> Fault:
    """For an error that came past the SDK."""
    return _answered(service, response.status_code, response.text, key, response.headers)


async def after_any_wait(call: Callable[[], Awaitable[Result]]) -> Result:
    """Makes the call again, twice at most, after a rate limit that says how long it lasts."""
    for _try in range(2):
        try:
            return await call()
        except Fault as fault:
            if fault.retry_after is None or fault.retry_after > LONGEST_WAIT:
                raise
            await asyncio.sleep(fault.retry_after)
    return await call()


@contextmanager
def faults_of(service: Service, key: str) -> Iterator[None]:
    """Turns whatever the client libraries raise into a Fault. A mistake in our own code stays what it is."""
    try:
        yield
    except (openai.APIConnectionError, httpx2.HTTPError, TimeoutError) as error:
        raise Fault(service, _transport_cause(error)) from None
    except openai.APIStatusError as error:
        raise _answered(service, error.status_code, error.body, key, error.response.headers) from None
    except (ValidationError, JSONDecodeError, UnicodeDecodeError):  # a reply that is not of the API's shape
        raise Fault(service, Cause.MALFORMED) from None


def _answered(
    service: Service, status: int, error: object, key: str, headers: Mapping[str, str], used: Used | None = None
) -> Fault:
    cause, detail = _refusal_cause(status, error), detail_of(error, key)
    if wrapped := _providers_own(error):
        detail = detail_of(wrapped, key) or detail
        if cause == Cause.SERVER_ERROR:  # the gateway's word for whatever its provider said
            cause = _refusal_cause(_status_in(wrapped) or 200, wrapped)
    fault = Fault(service, cause, detail, used=used)
    fault.is_answered = True
    if cause == Cause.RATE_LIMIT:
        fault.retry_after = _wait_in(headers, str(error))
    return fault


def _providers_own(error: object) -> object:
    """The error that OpenRouter wraps in its own."""
    match error:
        case {"metadata": {"raw": raw}}:
            with suppress(ValueError, TypeError, RecursionError):
                raw = json.loads(raw)
            return raw.get("error", raw) if isinstance(raw, dict) else raw
    return None


def _status_in(error: object) -> int | None:
    code = str(error.get("code") or error.get("status")) if isinstance(error, dict) else ""
    return int(code) if re.fullmatch(r"[45]\d\d", code, re.ASCII) else None


def _wait_in(headers: Mapping[str, str], said: str) -> float | None:
    """In seconds, from a header, or from words such as "try again in 1m30s"."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, ""), re.ASCII):
            return float(headers[name]) * unit
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    for named in _WAIT.findall(said):
        seconds, place = 0.0, 0
        while part := _DURATION.match(named.lower(), place):
            unit = 0.001 if part[2].startswith(("ms", "milli")) else {"h": 3600, "m": 60, "s": 1}[part[2][0]]
            seconds, place = seconds + float(part[1]) * unit, part.end()
        if place:
            return seconds
    return None


def _transport_cause(error: Exception) -> Cause:
    if isinstance(error, _NEVER_CONNECTED) or isinstance(error.__cause__, _NEVER_CONNECTED):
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
    if _DATA_POLICY.search(str(body)):
        return Cause.DATA_POLICY
    if _MODERATION.search(str(body)):
        return Cause.MODERATION
    if _NO_MODEL.search(str(body)) or (isinstance(body, dict) and body.get("param") == "model"):
        return Cause.NO_SUCH_MODEL
    if "no endpoints found" in str(body).lower():  # that take what was sent
        return Cause.REJECTED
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
    message = _CREDENTIAL.sub(r"\g<name>[key]", message.replace(key, "[key]")[: 10 * DETAIL_LENGTH])
    return "".join(filter(str.isprintable, " ".join(message.split())))[:DETAIL_LENGTH]
