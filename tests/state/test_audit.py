import pytest

from state import audit


@pytest.fixture
def copy(store, tmp_path):
    for number in range(5):
        store.write(audit.record, "test", "did", f"work/{number % 2}", f"thing {number}")
    path = tmp_path / "audit.jsonl"
    copy_out(store, path)
    return path


def copy_out(store, path):
    with store.read() as db:
        audit.copy_out(db, path)


def verify(store, path):
    with store.read() as db:
        return audit.verify(db, path)


def test_copying_is_safe_to_repeat_and_to_crash_in(store, copy):
    whole = copy.read_bytes()
    copy.write_bytes(whole[:-200])
    assert verify(store, copy) == (5, None)
    copy_out(store, copy)
    copy_out(store, copy)
    assert copy.read_bytes() == whole


@pytest.mark.parametrize(
    ("tampering", "fault"),
    [
        ("UPDATE audit SET detail = 'other' WHERE seq = 3", "row 3 in the store"),
        ("DELETE FROM audit WHERE seq = 2", "row 2 is missing"),
        ("DELETE FROM audit WHERE seq > 3", "the store ends at row 3"),
        (
            "UPDATE audit SET seq = -seq WHERE seq IN (2, 3);"
            " UPDATE audit SET seq = 5 + seq WHERE seq < 0",
            "row 2",
        ),
    ],
)
def test_tampering_with_the_store_is_found(store, copy, tampering, fault):
    store.write(lambda txn: txn.sql.execute(tampering).fetchall())
    assert fault in verify(store, copy)[1]


def test_tampering_with_the_copy_is_found(store, copy):
    copy.write_text(copy.read_text().replace("thing 3", "other"))
    assert "line 4" in verify(store, copy)[1]


def test_rows_are_read_by_subject_from_either_end(store, copy):
    with store.read() as db:
        assert [row.seq for row in audit.rows(db, "work/0", None, 2)] == [3, 5]
        assert [row.seq for row in audit.rows(db, "work/0", 0, 2)] == [1, 3]
