"""Callback data, and pages of choices."""

from hypothesis import given
from hypothesis import strategies as st

from handlers.ui.buttons import Action, Press, button, page_of
from handlers.ui.catalogue import speaking
from studio.ratios import RATIOS

BIG_INTEGER = range(-(2**63), 2**63)
ids = st.integers(-(10**17), 10**17)
actions = st.sampled_from(Action)


@given(actions, ids, ids.map(str) | st.sampled_from([*RATIOS, "", "blue-green", "zh_Hans"]))
def test_a_press_means_what_its_button_meant_and_fits_64_bytes(action, target, choice):
    with speaking("zh_Hant"):
        data = button("label", action, target, choice).callback_data
    assert Press.parse(data) in (Press(action, target, choice), Press(action, target, choice, "zh_Hant"))
    assert len(data.encode()) <= 64


@given(
    st.text()
    | st.tuples(actions, st.integers() | st.text(), st.integers() | st.text()).map("{0[0]}:{0[1]}:{0[2]}".format)
)
def test_any_data_is_either_refused_or_safe_to_look_up(data):
    press = Press.parse(data)
    assert press is None or (press.id in BIG_INTEGER and press.number in BIG_INTEGER)


@given(st.integers(1, 50), st.integers(-5, 1000))
def test_turning_pages_from_anywhere_reaches_every_choice(count, first_page):
    choices = [button(str(number), Action.STYLE, 1, number) for number in range(count)]
    pages = [page_of(choices, page, Action.STYLES, 1) for page in range(first_page, first_page + 8)]
    assert all(len(page) <= 8 for page in pages)
    assert set(choices) <= {choice for page in pages for choice in page}
