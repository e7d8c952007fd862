"""Writes a stored picture to a file, and never over one that is there."""

import itertools
import shutil
import tempfile
from pathlib import Path

from bot.settings import SetupError
from bot.terminal import console, owning, runs
from providers.image_apis.base import Reference
from storage.renders import PAINTED, Render
from storage.store import Store
from studio import originals
from studio.lettered import Letterer
from studio.refusals import Refused
from studio.words import as_file_name


def require_a_place(output: Path | None) -> None:
    """By trying, since permissions do not tell of a missing folder, a name that is too long or a read-only disk."""
    try:
        if output:
            output.touch(exist_ok=False)
            output.unlink()
        else:
            tempfile.TemporaryFile(dir=".").close()
    except FileExistsError:
        raise SetupError(f"--output {output}: it already exists, and is never overwritten. Name a new file.") from None
    except OSError as error:
        where = f"--output {output}: it" if output else "This folder"
        raise SetupError(f"{where} cannot be written: {error.strerror}.") from None


async def save(store: Store, render: Render, output: Path | None, fonts_dir: Path | None) -> Path:
    """With no output, it is named after the idea's first words, in the working directory. Raises OSError."""
    try:
        original = await Letterer(store, fonts_dir).file_of(render.id, render.chat_id)
    except Refused:
        console.show("The picture is too large to set words on, so it is saved without them.")
        original = await originals.copy_of(store, render.id)
    if not original:
        raise SetupError(f"Picture {render.id} is no longer kept.")
    with original.file:
        if output:
            _write(original, output)
            if output.suffix.lower().replace("jpg", "jpeg") != f".{original.format}":
                console.show(f"The picture is saved as the host gave it, which is as {original.format.upper()}.", "dim")
            return output
        name = as_file_name((await store.drafts.history(render.draft_id))[0].lower())
        for number in itertools.count(1):
            try:
                _write(original, path := Path(f"{name}{f'-{number}' if number > 1 else ''}.{original.format}"))
                break
            except FileExistsError:
                continue
        return path


async def save_again(number: int, output: Path | None, fonts_dir: Path | None) -> None:
    """`inkbot save`."""
    require_a_place(output)
    async with owning.own_run() as run:
        render = await run.store.renders.get(runs.OWNER, number) if abs(number) < 2**63 else None
        if not render or render.state not in PAINTED:
            raise SetupError(f"There is no picture {number} in the terminal's store.")
        try:
            console.give(str(await save(run.store, render, output, fonts_dir)))
        except OSError as error:
            raise SetupError(f"The picture could not be written: {error.strerror}.") from None
        await run.settle(render)


def _write(original: Reference, path: Path) -> None:
    file = path.open("xb")
    try:
        with file:
            shutil.copyfileobj(original.file, file)
    except BaseException:
        path.unlink()  # half a picture would pass for the whole
        raise
