"""What the handlers share with the painter, beside the ledger."""

import asyncio
from collections import Counter


class RenderQueue:
    def __init__(self) -> None:
        self.bell = asyncio.Event()  # rung for the painter when the queue changes
        self.outcomes = Counter[str]()
