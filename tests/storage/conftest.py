import shutil
from contextlib import aclosing
from pathlib import Path

import pytest

from storage import copying
from storage.database import Database

FIXTURES = Path(__file__).parent.parent / "fixtures"


@pytest.fixture
def old_store():
    """Makes an empty database hold what a fixture holds, in that fixture's own schema."""

    async def restore(name, url):
        shutil.copyfile(FIXTURES / name, "old.db")
        async with aclosing(Database("sqlite:///old.db")) as old, aclosing(Database(url)) as new:
            if new.file:
                shutil.copyfile("old.db", new.file)
            else:
                await copying.copy(old, new)

    return restore
