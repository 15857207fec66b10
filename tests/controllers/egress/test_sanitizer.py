import copy
import os
import pickle
import string
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from controllers.egress import webhook
from controllers.egress.deny_list import Closed
from controllers.egress.folding import fold, without_terms
from controllers.egress.sanitizer import Sanitized, sanitize, unwrap
from schemas.host import Host
from tests.support.webhook import Webhook

TOKEN = "ghp_" + "a1" * 18
FILLERS = ["", " ", "-", "_", ".", "\n", "\u200b", "\u200d", "\u00ad", "\u0301", "\u3164"]


@pytest.fixture
def listed(tmp_path):
    return tmp_path / "deny.txt"


def leaving(text, listed):
    host = {"metadata": {"name": "local"}, "spec": {"egress": {"denyList": str(listed)}}}
    return unwrap(sanitize(text, Host.model_validate(host)))


@st.composite
def disguised(draw):
    term = draw(st.text(string.ascii_lowercase, min_size=1, max_size=12))
    wide, bold = 0xFF41 - ord("a"), 0x1D41A - ord("a")
    forms = [(c, c.upper(), chr(ord(c) + wide), chr(ord(c) + bold)) for c in term]
    return term, "".join(draw(st.sampled_from(f)) + draw(st.sampled_from(FILLERS)) for f in forms)


@given(disguised(), st.text(), st.text())
def test_no_disguise_hides_a_term(case, before, after):
    term, disguise = case
    parts = without_terms(before + disguise + after, [term])
    assert len(parts) > 1
    assert not any(term in fold(part) for part in parts)


@given(st.text())
def test_text_without_the_term_is_untouched(text):
    assert without_terms(text, [fold(text) + "x"]) == [text]


def test_folding_any_character_is_final_and_ignores_case():
    for character in map(chr, range(min(sys.maxunicode, 0x20000))):
        folded = fold(character)
        assert fold(folded) == folded == fold(character.upper()) == fold(character.lower())


def test_terms_and_credentials_are_replaced_and_counted(listed):
    listed.write_bytes("\ufeff# ours\r\n\r\nProject Falcon  # why\r\n Straße\r\nact\r\n".encode())
    text, tally = leaving(f"PRØJECT_fálcon\u0303, {TOKEN} in STRASSE — ours… why", listed)
    assert text == "[redacted], [redacted] in [redacted] — ours… why"
    assert (tally.credentials, tally.terms) == (1, 2)


def test_overlapping_terms_leave_nothing_of_either():
    assert without_terms("a blue jay walk!", ["bluejay", "jaywalk"]) == ["a ", "!"]


@pytest.mark.parametrize("written", [TOKEN, TOKEN.replace("_", "\u200b_")])
def test_credentials_need_no_list(written):
    assert unwrap(sanitize(f"use {written}", None))[0] == "use [redacted]"


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda path: None, "DenyListMissing"),
        (os.mkdir, "DenyListMissing"),
        (os.mkfifo, "DenyListMissing"),
        (lambda path: path.touch(), "DenyListEmpty"),
        (lambda path: path.write_text("\ufeff# nothing\n \n"), "DenyListEmpty"),
        (lambda path: path.write_text("falcon", encoding="utf-16"), "DenyListUnreadable"),
        (lambda path: path.write_text("falcon\n---\n"), "DenyListUnreadable"),
        (lambda path: path.write_text("falcon\n" * 200_000), "DenyListUnreadable"),
    ],
)
def test_a_doubtful_list_lets_nothing_leave(listed, make, reason):
    make(listed)
    with pytest.raises(Closed) as closed:
        leaving("hello", listed)
    assert closed.value.reason == reason


@pytest.mark.parametrize(
    "forge",
    [
        lambda: "text",
        lambda: Sanitized("text"),
        lambda: object.__new__(Sanitized),
        lambda: type("Heir", (Sanitized,), {})(),
        lambda: copy.copy(sanitize("text", None)),
        lambda: pickle.loads(pickle.dumps(sanitize("text", None))),
    ],
)
def test_the_transport_takes_nothing_but_the_sanitizer_s_word(forge):
    with Webhook() as server, pytest.raises(TypeError):
        webhook.post(server.url, forge())
    assert not server.bodies
