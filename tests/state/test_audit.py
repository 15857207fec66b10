import io

import pytest

from state import audit, audit_chain
from state.audit_copy import AuditCopy, copy_out, verify
from state.home import Home


@pytest.fixture
def home(store, tmp_path):
    add_rows(store, 5)
    copy_out(store, made := Home(tmp_path))
    return made


def add_rows(store, count):
    for number in range(count):
        store.write(audit.record, "test", "did", f"work/{number % 2}", f"thing {number}")


def in_store(statements):
    return lambda store, home: store.write(lambda txn: txn.sql.execute(statements).fetchall())


def in_copy(change):
    def tamper(store, home):
        lines = home.audit_log.read_bytes().splitlines(keepends=True)
        home.audit_log.write_bytes(b"".join(change(lines)))

    return tamper


def delete_copy(store, home):
    home.audit_log.unlink()


def anchored(content):
    return lambda store, home: home.audit_anchor.write_bytes(content)


cut_store = in_store("DELETE FROM audit WHERE seq > 3")
cut_copy = in_copy(lambda lines: lines[:3])
swap_rows = in_store(
    "UPDATE audit SET seq = -seq WHERE seq IN (2, 3); UPDATE audit SET seq = 5 + seq WHERE seq < 0"
)
TAMPERINGS = [
    ([in_store("UPDATE audit SET detail = 'other' WHERE seq = 3")], "row 3 in the store"),
    ([in_store("UPDATE audit SET detail = CAST(x'ff' AS TEXT) WHERE seq = 5")], "not text"),
    ([in_store("DELETE FROM audit WHERE seq = 2")], "row 2 is missing"),
    ([in_store("INSERT INTO audit VALUES (0, '', '', '', '', '', '', '')")], "row 1"),
    ([swap_rows], "row 2"),
    ([cut_store], "the store ends at row 3"),
    ([in_copy(lambda lines: [line.replace(b"thing 3", b"thing 9") for line in lines])], "line 4"),
    ([in_copy(lambda lines: lines[:1] + lines[2:])], "line 2"),
    ([in_copy(reversed)], "line 1"),
    ([in_copy(lambda lines: [*lines, b"\xff rubbish\n"])], "goes on"),
    ([in_copy(lambda lines: [*lines[:4], lines[4][:-9]])], "line 5"),
    ([cut_copy], "audit.jsonl has lost row 5"),
    ([delete_copy], "audit.jsonl has lost row 5"),
    ([delete_copy, lambda _, home: home.audit_log.mkdir()], "cannot be read"),
    ([cut_store, cut_copy], "the store has lost row 5"),
    ([cut_store, delete_copy], "the store has lost row 5"),
    ([in_store("DELETE FROM audit"), delete_copy], "the store has lost row 5"),
    ([cut_store, cut_copy, lambda _, home: home.audit_anchor.unlink()], "anchor"),
    ([anchored(b"")], "damaged"),
    ([anchored(b'{"rows": "5"}')], "damaged"),
]


@pytest.mark.parametrize(("steps", "fault"), TAMPERINGS)
def test_tampering_is_found_and_never_papered_over(store, home, caplog, steps, fault):
    for tamper in steps:
        tamper(store, home)
    assert fault in verify(store, home)["fault"]
    copier = AuditCopy(store, home)
    for _ in range(8):
        copier.reconcile(audit.KEY)
        assert verify(store, home)["fault"]
        add_rows(store, 1)
    assert len(caplog.records) <= 2


@pytest.mark.parametrize("unwritten", [b"", b"\0" * 300, b"\0" * 300 + b'"}\n'])
def test_a_crash_at_any_point_of_a_copy_is_no_alarm(store, home, unwritten):
    anchor, before = home.audit_anchor.read_bytes(), home.audit_log.stat().st_size
    add_rows(store, 2)
    copy_out(store, home)
    whole = home.audit_log.read_bytes()
    for size in (*range(before, len(whole), 37), len(whole)):
        home.audit_anchor.write_bytes(anchor)
        home.audit_log.write_bytes(whole[:size] + unwritten)
        assert verify(store, home)["fault"] is None
        copy_out(store, home)
        assert home.audit_log.read_bytes() == whole
        assert home.audit_anchor.read_bytes() != anchor


def test_moving_the_evidence_away_starts_the_copy_anew(store, home):
    cut_store(store, home)
    home.audit_log.unlink()
    home.audit_anchor.unlink()
    copy_out(store, home)
    assert verify(store, home)["fault"] is None
    assert len(home.audit_log.read_bytes().splitlines()) == 3


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda lines: [line.replace(b"thing 3", b"other") for line in lines], "row 4 in it"),
        (lambda lines: lines[1:], "row 1 is missing"),
        (lambda lines: [lines[1], lines[0], *lines[2:]], "out of order"),
        (lambda lines: lines[:-1], "cut short"),
        (lambda lines: [], "cut short"),
        (lambda lines: [lines[0], b"[" * 100_000], "line 2"),
        (lambda lines: [b"\xff\n"], "line 1"),
        (lambda lines: [b"{}\n"], "line 1"),
    ],
)
def test_an_export_is_checked_by_itself(store, home, change, fault):
    with store.read() as db:
        lines = list(audit_chain.export(audit.stored_after(db, 0)))
    assert audit_chain.verify_export(io.BytesIO(b"".join(lines)), "it") == verify(store, home)
    assert fault in audit_chain.verify_export(io.BytesIO(b"".join(change(lines))), "it")["fault"]


def test_rows_are_read_by_subject_from_either_end(store, home):
    with store.read() as db:
        assert [row.seq for row in audit.rows(db, "work/0", None, 2)] == [3, 5]
        assert [row.seq for row in audit.rows(db, "work/0", 0, 2)] == [1, 3]
