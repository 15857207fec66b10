import pytest

from controllers.seats.holder.draft import DRAFT_SECONDS, KEY_SECONDS, Draft


@pytest.mark.parametrize(
    ("keys", "seconds"),
    [
        (["h"], DRAFT_SECONDS),
        (["é", "\x7f", "\x1b[A"], DRAFT_SECONDS),
        (["sent\rmore"], DRAFT_SECONDS),
        (["line", "\x1b\r"], DRAFT_SECONDS),
        (["line\\", "\r"], DRAFT_SECONDS),
        (["\x1b[200~pasted", "\r\x1b[201~"], DRAFT_SECONDS),
        (["\x1b[200~pasted\x1b[201~", "\r"], KEY_SECONDS),
        (["hi", "\r"], KEY_SECONDS),
        (["hi\x03"], KEY_SECONDS),
        (["hi\x15"], KEY_SECONDS),
        (["\x1b[B", "\x1bOA", "\x1b", "\x1b[<0;10;10M"], KEY_SECONDS),
    ],
)
def test_how_long_keys_hold_messages_back(keys, seconds):
    draft = Draft()
    for now, each in enumerate(keys):
        draft.note(each.encode(), now)
    assert draft.typing_until == now + seconds


def test_a_lapsed_draft_is_not_revived_by_an_arrow():
    draft = Draft()
    draft.note(b"hi", 0)
    draft.note(b"\x1b[A", DRAFT_SECONDS)
    assert draft.typing_until == DRAFT_SECONDS + KEY_SECONDS
