"""How the Bot API says no."""

from http import HTTPStatus

from sandbox.loopback import Json


class Refusal(Exception):
    def __init__(self, reason: str = "", code: int = 400, **parameters: int) -> None:
        self.code = code
        self.description = ": ".join(filter(None, [HTTPStatus(code).phrase, reason]))
        self.parameters = parameters
        super().__init__(self.description)

    def as_json(self) -> Json:
        answer = {"ok": False, "error_code": self.code, "description": self.description}
        return answer | {"parameters": self.parameters} if self.parameters else answer
