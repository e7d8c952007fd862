"""Who may do what, as a table."""

import pytest

from handlers.context.rights import Barrier, Standing, Who, rights_of

DEFAULTS = {"person": 20, "chat": 50, "total": 200}
MEMBER, ADMIN, ALL = {Who.ANYONE_ALLOWED}, {Who.ANYONE_ALLOWED, Who.CHAT_ADMINS}, set(Who)


@pytest.mark.parametrize(
    ("facts", "barrier", "roles"),
    [
        ("", Barrier.NO_ACCESS, MEMBER),
        ("chat_has_access", None, MEMBER),
        ("chat_has_access is_chat_admin", None, ADMIN),
        ("is_chat_admin", Barrier.NO_ACCESS, ADMIN),
        ("chat_has_access is_denied", Barrier.DENIED, MEMBER),
        ("chat_has_access is_denied is_chat_admin", Barrier.DENIED, ADMIN),
        ("chat_has_access is_shut_out", Barrier.SHUT_OUT, MEMBER),
        ("chat_has_access is_shut_out is_denied", Barrier.DENIED, MEMBER),
        ("is_shut_out", Barrier.NO_ACCESS, MEMBER),
        ("is_bot_admin", None, ALL),
        ("is_bot_admin is_denied is_shut_out", None, ALL),
    ],
)
def test_who_is_let_in_and_as_what(facts, barrier, roles):
    rights = rights_of(Standing(**dict.fromkeys(facts.split(), True)), DEFAULTS)
    assert (rights.barrier, rights.roles) == (barrier, roles)


@pytest.mark.parametrize(
    ("standing", "quota"),
    [
        (Standing(), DEFAULTS),
        (Standing(own_limit=0, chats_limit=7), {"person": 0, "chat": 7, "total": 200}),
        (Standing(members_limit=900), DEFAULTS | {"member": 900}),
        (Standing(members_limit=0, is_chat_admin=True), DEFAULTS | {"member": 0}),
        (Standing(is_bot_admin=True, members_limit=1, chats_limit=1), {"total": 200}),
        (Standing(is_bot_admin=True, own_limit=3), {"person": 3, "total": 200}),
    ],
)
def test_a_groups_rule_only_adds_a_limit(standing, quota):
    assert rights_of(standing, DEFAULTS).quota == quota
