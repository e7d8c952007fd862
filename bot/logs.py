"""Logging that no secret gets through."""

import logging
import re
import warnings
from collections.abc import Iterable

OWN_PACKAGES = ("bot", "handlers", "providers", "storage", "studio")
SHORTEST_SECRET = 4  # blanking anything shorter would garble the log and give the secret away


class Redacting(logging.Formatter):
    def __init__(self, secrets: Iterable[str]) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        longest_first = sorted((each for each in secrets if len(each) >= SHORTEST_SECRET), key=len, reverse=True)
        self._secret = re.compile("|".join(map(re.escape, longest_first)) or "(?!)")

    def format(self, record: logging.LogRecord) -> str:
        return self._secret.sub("[secret]", super().format(record))


def set_up(level: str, secrets: Iterable[str]) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Redacting(secrets))
    # The libraries stay quiet at every level: their debug lines hold people's words.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for package in OWN_PACKAGES:
        logging.getLogger(package).setLevel(level)
    logging.captureWarnings(True)
    warnings.filterwarnings("ignore", "Deprecated since version v22.2")  # seconds as int or timedelta: both are read
    warnings.filterwarnings("ignore", "Please use 'Bot.get")  # for calls whose answers are read unparsed
    warnings.filterwarnings("ignore", module="urllib3")
