"""Lettering belongs to a version. It is set on the clean picture each time that one is sent, and costs nothing."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from prompts.tags import Tagged
from providers import heavy, lettering, pictures, typesetting
from providers.image_apis.base import Reference
from providers.lettering.breaks import signs_of
from providers.lettering.placing import PLACES
from storage.records import Draft, Lettering, Plan, Seat
from storage.renders import Delivery, Lettered, Purchase, Render, SetPage, Sketches
from storage.store import Store
from studio import language, originals, versions
from studio.core import Studio
from studio.refusals import Reason, Refused
from studio.words import says_off

TITLE_LENGTH, INSCRIPTION_LENGTH, SEAL_SIGNS = 120, 200, 4
_SPELLINGS = {"upper": "top", "lower": "bottom", "center": "centre", "middle": "centre"}


@dataclass(frozen=True)
class Letterer:
    """Gives pictures as people are shown them."""

    store: Store
    fonts_dir: Path | None = None

    async def draft_of(self, picture_id: int, chat_id: int) -> Draft | None:
        """The one whose lettering that picture has. None if it has none."""
        render = await self.store.ledger.get(chat_id, picture_id)
        if not render or isinstance(render.kind, Sketches):
            return None
        draft = await self.store.drafts.get(chat_id, render.draft_id)
        if not draft or not draft.request.lettering:
            return None
        return draft if isinstance(render.kind, Lettered) else unmoved(draft)

    async def file(self, picture_id: int, draft: Draft | None, ratio: str | None = None) -> Reference | None:
        """At full size with the draft's lettering, cut first if there is a ratio. The caller closes its file."""
        store = self.store
        clean = await (originals.crop_of(store, picture_id, ratio) if ratio else originals.copy_of(store, picture_id))
        if not clean or not draft or not draft.request.lettering:
            return clean
        with clean.file:
            try:
                data = await lettering.lettered(clean.file, self._words_of(unmoved(draft) if ratio else draft))
            except pictures.FAILURES:
                raise Refused(Reason.TOO_LARGE_TO_LETTER) from None
        return Reference(await heavy.set_aside(data), clean.format)

    async def photo(self, picture_id: int, draft: Draft) -> bytes | None:
        """None if it is no longer kept, or cannot be lettered."""
        if clean := await originals.copy_of(self.store, picture_id):
            with clean.file, suppress(*pictures.FAILURES):
                return await lettering.lettered(clean.file, self._words_of(draft), pictures.PHOTO_EDGE)
        return None

    def _words_of(self, draft: Draft) -> lettering.Words:
        given = draft.request.lettering or Lettering()
        title, inscription, seal = (
            typesetting.passage(each, language.of_words(each, draft.language) or draft.language) if each else None
            for each in (given.title, given.inscription, given.seal)
        )
        places = given.title_place, given.inscription_place
        return lettering.Words(title, inscription, seal, *places, given.moves, str(self.fonts_dir or ""))


def unmoved(draft: Draft) -> Draft:
    """For another picture, on which the best place is another."""
    given = draft.request.lettering
    return replace(draft, request=replace(draft.request, lettering=given and replace(given, moves=0)))


async def photo_of(studio: Studio, render: Render) -> bytes | None:
    """The copy to send. None as for `SmallCopies.of`."""
    letterer = Letterer(studio.store, studio.fonts_dir)
    draft = await letterer.draft_of(render.id, render.chat_id)
    return await (letterer.photo(render.id, draft) if draft else studio.small_copies.of(render.id))


async def file_of(studio: Studio, picture_id: int, chat_id: int, ratio: str | None = None) -> Reference | None:
    """What that picture shows, at full size. The caller closes its file."""
    letterer = Letterer(studio.store, studio.fonts_dir)
    return await letterer.file(picture_id, await letterer.draft_of(picture_id, chat_id), ratio)


def as_tags(words: str) -> Tagged:
    """For /text, whose words are the title."""
    return Tagged(title="", inscription="", seal="") if says_off(words) else Tagged(title=words)


async def changed(studio: Studio, seat: Seat, before: Lettering | None, reply: Tagged) -> Lettering | None:
    """Raises Refused, so that no part of it is set if any cannot be."""
    now, (title, inscription) = before or Lettering(), map(_tidied, (reply.title, reply.inscription))
    seal = None if reply.seal is None else await checked_seal(studio, reply.seal)
    if len(title or "") > TITLE_LENGTH:
        raise Refused(Reason.TITLE_TOO_LONG, count=TITLE_LENGTH)
    if len(inscription or "") > INSCRIPTION_LENGTH:
        raise Refused(Reason.INSCRIPTION_TOO_LONG, count=INSCRIPTION_LENGTH)
    await _require_its_letters(studio, f"{title or ''}{inscription or ''}")
    if inscription is not None and seal is None:  # a person's own seal comes and goes with their inscription
        own = (await studio.store.seals.of_chat(seat.chat_id)).get(seat.person_id, "")
        seal = now.seal or own if inscription else "" if now.seal == own else now.seal
    given = {"title": title, "inscription": inscription, "seal": seal}
    now = replace(now, **{name: each for name, each in given.items() if each is not None})  # type: ignore[arg-type]
    if reply.place is not None:
        is_the_titles = title or (now.title and not reply.inscription and not reply.seal)
        place = _place_named(reply.place)
        now = (
            replace(now, title_place=place, moves=0)
            if is_the_titles
            else replace(now, inscription_place=place, moves=now.moves * bool(now.title))
        )
    return now if now.words else None


async def checked_seal(studio: Studio, words: str) -> str:
    seal = "".join(each for each in words if each not in ' \n\t.·"“”「」')
    if len(signs_of(seal)) > SEAL_SIGNS or len(seal) > 8 * SEAL_SIGNS:
        raise Refused(Reason.SEAL_TOO_LONG, count=SEAL_SIGNS)
    await _require_its_letters(studio, seal)
    return seal if _tidied(seal) else ""


def moved(before: Lettering | None) -> Lettering:
    if not before:
        raise Refused(Reason.GONE)
    return replace(before, moves=before.moves + 1)


def without_its_words(prompt: str, given: Lettering | None) -> str:
    """A model may quote them in the prompt as well, and the image model would then paint them too."""
    if not given:
        return prompt
    lines = "|".join(re.escape(line) for each in given.words for line in each.splitlines() if line)
    sentence = rf"""(?:^|(?<=[.!?] ))[^.!?]*["“「‘'](?:{lines})[.,]?["”」’'](?:(?<=\..)|[^.!?]*[.!?]?) ?"""
    return re.sub(sentence, "", prompt).strip() or prompt


async def show(studio: Studio, draft: Draft, picture: Render, change_id: int, delivery: Delivery) -> Render | None:
    """Gives that picture's render with the draft's lettering, or else has the courier deliver a new one."""
    last = await studio.store.ledger.as_last_shown(picture)
    shown = await Letterer(studio.store).draft_of(last.id, last.chat_id)
    if last.id != change_id and (shown and shown.request.lettering) == draft.request.lettering:
        return last
    await studio.require_kept(picture.id)
    purchase = Purchase(id=change_id, **vars(draft.seat), draft_id=draft.id, once=None, counts_as=0)
    await studio.store.ledger.letter(purchase, picture, delivery)
    studio.painters_bell.set()
    return None


async def latest_picture(studio: Studio, seat: Seat) -> tuple[Draft, Render | None]:
    """What /text is about. A card of a newer idea, which has no picture yet, comes before an older idea's picture."""
    store, current_id = studio.store, (await studio.store.seats.get(seat)).draft_id
    current = await store.drafts.get(seat.chat_id, current_id) if current_id else None
    latest = await store.ledger.latest_at(seat)
    drawn = await studio.draft(seat.chat_id, latest.draft_id) if latest else None
    if current and not isinstance(current.subject, Plan):
        bought = await versions.bought_for(store, current)
        if bought.pictures or bought.of_the_version or not drawn or drawn.root_id != current.root_id:
            return current, bought.to_show
    if not drawn or not latest or isinstance(latest.kind, SetPage):
        raise Refused(Reason.NOTHING_TO_LETTER)
    return drawn, latest


def _tidied(words: str | None) -> str | None:
    """Empty if nothing in it would show."""
    lines = "\n".join(typesetting.passage(words or "", language.ENGLISH)["lines"])
    return words and (re.sub(r"\n{3,}", "\n\n", lines) if any(map(typesetting.is_seen, lines)) else "")


def _place_named(words: str) -> str:
    named = {_SPELLINGS.get(each, each) for each in re.findall(r"\w+", words.lower())} - {"corner", "the"}
    for place in ("", *PLACES):
        if set(place.split()) == (named - {"centre"} or named):
            return place
    raise Refused(Reason.NO_SUCH_PLACE)


async def _require_its_letters(studio: Studio, words: str) -> None:
    if lacking := await typesetting.lacking_letters(words, studio.fonts_dir):
        raise Refused(Reason.LETTERS_LACKING, letters=" ".join(lacking[:40]))
