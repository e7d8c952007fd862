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
    Cause.RATE_LIMIT,
    Cause.UNREACHABLE,
}
_NEVER_CONNECTED = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.PoolTimeout)
_BAD_KEY = re.compile(r"(incorrect|invalid)[_ ]api[_ ]key", re.IGNORECASE)
_MONEY = re.compile(r"insufficient[_ ](quota|balance)|balance_exhausted|spend_limit_exceeded|billing_", re.IGNORECASE)
_MODERATION = re.compile(
    r"moderation|content[_ ](policy|filter|exists risk)|safety system|(?<!case[- ])sensitive", re.IGNORECASE
)
_NO_MODEL = re.compile(r"model_not_found|model\b.{0,80}(not exist|not found|retired)", re.IGNORECASE)
_NOT_FOR_PEOPLE = re.compile(r"""[{\[]\s*["'{]|Traceback|<html|<!doctype""", re.IGNORECASE)


class Fault(Exception):
    """A failed call. Its detail is the provider's own sentence, made safe to show."""

    def __init__(self, service: Service, cause: Cause, detail: str = "", retry_after: float | None = None) -> None:
        super().__init__(f"{service}: {cause} {detail}".strip())
        self.service, self.cause, self.detail, self.retry_after = service, cause, detail, retry_after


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
        raise Fault(service, cause, _detail(error.body, key), float(wait) if wait.isdigit() else None) from None
    except openai.APIError as error:  # an error event inside a stream
        raise Fault(service, Cause.SERVER_ERROR, _detail(error.body, key)) from None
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
    return Cause.FORBIDDEN if status == 403 else Cause.REJECTED


def _detail(body: object, key: str) -> str:
    message = body.get("message") if isinstance(body, dict) else body
    if not isinstance(message, str) or _NOT_FOR_PEOPLE.search(message):
        return ""
    # Hosts also quote keys in part, or quote the key of a service behind them.
    message = re.sub(r"\bsk-\S+", "[key]", message.replace(key, "[key]"))
    return "".join(filter(str.isprintable, " ".join(message.split())))[:DETAIL_LENGTH]
