import copy
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from schemas.controller import Transient
from schemas.secret import SealedSecret
from state import audit, redact, vault_key
from state.records import Topic, tracking_reads
from state.secrets import MissingSecret, Secret, Vault, seal, unseal
from state.vault_key import VaultError
from tests.support.scratch_keyring import BACKEND, NO_KEYRING
from tests.support.stored import get

VALUE = "correct horse battery"
keys = st.binary(min_size=32, max_size=32)


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    (home := tmp_path / "user").mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", BACKEND)
    monkeypatch.setattr(redact, "_known", frozenset())
    return home


@pytest.fixture
def vault(store):
    made = Vault(store)
    made.set("token", Secret(VALUE), "test")
    return made


@pytest.mark.parametrize(
    "leak",
    [
        str,
        format,
        "%s".__mod__,
        pickle.dumps,
        copy.copy,
        json.dumps,
        hash,
        vars,
        VALUE.join,
        lambda secret: secret == VALUE,
        lambda secret: secret != VALUE,
    ],
)
def test_a_secret_cannot_leak(leak):
    with pytest.raises(TypeError) as refused:
        leak(Secret(VALUE))
    assert VALUE not in str(refused.value) + repr([Secret(VALUE)])


def test_a_revealed_value_is_redacted_from_then_on():
    assert Secret(VALUE).reveal() == VALUE
    assert redact.redact(f"it is {VALUE}") == "it is [redacted]"


@given(keys, keys, st.text(), st.text(), st.text())
def test_a_seal_opens_only_with_its_key_and_name(key, other_key, name, other_name, value):
    assume(key != other_key and name != other_name)
    sealed = seal(key, name, Secret(value))
    assert unseal(key, name, *sealed).reveal() == value
    assert seal(key, name, Secret(value)) != sealed
    for wrong in ((other_key, name), (key, other_name)):
        with pytest.raises(VaultError):
            unseal(*wrong, *sealed)


@given(keys, st.text(), st.integers(min_value=0))
def test_any_changed_bit_is_noticed(key, value, place):
    nonce, ciphertext = seal(key, "name", Secret(value))
    changed = int(ciphertext, 16) ^ 1 << place % (4 * len(ciphertext))
    with pytest.raises(VaultError):
        unseal(key, "name", nonce, f"{changed:0{len(ciphertext)}x}")


def test_a_missing_secret_gives_the_fix_and_wakes_its_reader(store):
    with tracking_reads() as reads, pytest.raises(MissingSecret, match="yard secret set x") as e:
        Vault(store).get("x")
    assert isinstance(e.value, Transient)
    assert Topic("SealedSecret", "x") in reads


def test_the_version_changes_with_every_set_and_needs_no_key(store, vault, user):
    before = vault.version("token")
    vault.set("token", Secret(VALUE), "test")
    (user / "locked").touch()
    assert Vault(store).version("token") not in (before, None)
    assert vault.version("other") is None


def test_a_row_moved_to_another_name_does_not_open(store, vault):
    moved = get(store, SealedSecret, "token").but(name="other")
    store.write(lambda txn: txn.put(moved))
    with pytest.raises(VaultError, match="altered"):
        vault.get("other")


def test_racing_first_sets_share_one_key(store, user):
    vault, names = Vault(store), list("abcdef")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda name: vault.set(name, Secret(name), "test"), names))
    reopened = Vault(store)
    assert [reopened.get(name).reveal() for name in names] == names
    assert len(list(user.iterdir())) == 1


@pytest.mark.parametrize("trouble", ["locked", "out of reach", "gone", "another key"])
def test_a_lost_key_is_never_silently_replaced(store, vault, user, monkeypatch, trouble):
    (entry,) = user.glob("*.entry")
    {
        "locked": (user / "locked").touch,
        "out of reach": lambda: monkeypatch.setenv("PYTHON_KEYRING_BACKEND", NO_KEYRING),
        "gone": entry.unlink,
        "another key": lambda: entry.write_text("00" * 32),
    }[trouble]()
    files, reopened = set(user.rglob("*")), Vault(store)
    with pytest.raises(VaultError, match=trouble):
        reopened.get("token")
    with pytest.raises(VaultError, match=trouble):
        reopened.set("other", Secret("x"), "test")
    assert set(user.rglob("*")) == files


def test_deleting_every_secret_is_the_way_on_from_a_lost_key(store, vault, user):
    next(user.glob("*.entry")).unlink()
    reopened = Vault(store)
    assert reopened.delete("token", "test")
    reopened.set("token", Secret("anew"), "test")
    assert Vault(store).get("token").reveal() == "anew"


def test_a_hung_keyring_is_given_up_on_and_writes_go_on(store, vault, user, monkeypatch):
    (user / "hung").touch()
    monkeypatch.setattr(vault_key, "KEYRING_PATIENCE_SECONDS", 1)
    with ThreadPoolExecutor(1) as pool:
        setting = pool.submit(Vault(store).set, "other", Secret("x"), "test")
        store.write(audit.record, "test", "did", "work/a")
        assert "does not answer" in str(setting.exception())


def test_without_a_keyring_the_key_is_a_private_file_and_stays_one(store, user, monkeypatch):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", NO_KEYRING)
    Vault(store).set("token", Secret(VALUE), "test")
    (key,) = user.rglob("*.key")
    assert key.stat().st_mode & 0o777 == 0o600
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", BACKEND)
    assert Vault(store).get("token").reveal() == VALUE
    key.chmod(0o644)
    with pytest.raises(VaultError, match="chmod 600"):
        Vault(store).get("token")
