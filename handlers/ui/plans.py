"""The plan of a set, as its draft stores it."""

from prompts.structures import Page, Plan
from storage.records import Draft


class StoredPlan(Plan):
    text: str = ""  # the article or the story

    @property
    def by_number(self) -> dict[int, Page]:
        return dict(enumerate(self.pages, 1))


def plan_of(draft: Draft) -> StoredPlan:
    return StoredPlan.model_validate(draft.plan)
