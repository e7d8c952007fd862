"""The store: the queries on each subject."""

from storage import schema
from storage.access import Access
from storage.cards import Cards
from storage.chats import Chats
from storage.database import Database
from storage.drafts import Drafts
from storage.erasures import Erasures
from storage.facts import BACKUP, HOLDER, Facts
from storage.gallery import Gallery
from storage.group_rules import GroupRules
from storage.inbox import Inbox, OwedAnswers
from storage.ledger import Ledger
from storage.pictures import Pictures
from storage.render_lookup import Renders
from storage.render_queue import RenderQueue
from storage.saved import Characters, Seals, Templates
from storage.seats import Seats
from storage.sets import Sets
from storage.turns import Turns
from storage.usage import Charges, Usage


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.restored_up_to = 0  # updates and purchases up to this id came from a backup, and may have been dealt with
        self.access = Access(database)
        self.answers = OwedAnswers(database)
        self.cards = Cards(database)
        self.characters = Characters(database)
        self.charges = Charges(database)
        self.chats = Chats(database)
        self.drafts = Drafts(database)
        self.erasures = Erasures(database)
        self.facts = Facts(database)
        self.gallery = Gallery(database)
        self.group_rules = GroupRules(database, self.chats)
        self.inbox = Inbox(database)
        self.ledger = Ledger(database)
        self.pictures = Pictures(database)
        self.render_queue = RenderQueue(database)
        self.renders = Renders(database)
        self.seals = Seals(database)
        self.seats = Seats(database)
        self.sets = Sets(database)
        self.templates = Templates(database)
        self.turns = Turns(database)
        self.usage = Usage(database)

    async def open(self) -> None:
        """Call this while holding the lease."""
        await schema.migrate(self.database)
        if not self.database.file:
            await self.facts.set(HOLDER, self.database.committer.name)
            self.database.committer.signs_commits = True
        await self.access.load()
        await self.characters.load()
        await self.chats.load()
        await self.group_rules.load()
        await self.inbox.load()
        self.restored_up_to = int(await self.facts.get(BACKUP) or 0)

    async def drop_originals_older_than(self, days: float | None) -> None:
        while days is not None and await self.pictures.drop_older_than(days, at_most=1):
            await self.erasures.give_space_back()
