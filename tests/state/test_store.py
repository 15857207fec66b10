import threading

import apsw
import pytest

from schemas.errors import Refusal
from schemas.records import Hold
from state import audit, redact
from state.migrate import migrate
from state.records import Topic, Txn, tracking_reads
from state.store import Store


def hold(subject, message=""):
    return Hold(subject=subject, by="test", reason="Testing", message=message)


def stored(store):
    with store.read() as db:
        return [it.subject for it in db.all(Hold)]


def test_waiting_writes_share_one_commit_and_one_failure_spoils_no_other(store):
    def fail(txn):
        txn.put(hold("undone"))
        audit.record(txn, "test", "undone", "x")
        raise ValueError("no")

    commits, started, go = [], threading.Event(), threading.Event()
    store.listen(commits.append)
    store.submit(lambda txn: (started.set(), go.wait()))
    started.wait()
    first, failed, last = (
        store.submit(Txn.put, hold("a")),
        store.submit(fail),
        store.submit(Txn.put, hold("b")),
    )
    go.set()

    assert first.result() and last.result()
    assert isinstance(failed.exception(), ValueError)
    assert commits == [{Topic("Hold", "a test"), Topic("Hold", "b test")}]
    assert stored(store) == ["a", "b"]
    with store.read() as db:
        assert audit.rows(db, None, None, 10) == []


def test_writes_are_durable_and_come_from_one_thread(store):
    def settings(txn):
        return (
            threading.current_thread(),
            txn.sql.pragma("journal_mode"),
            txn.sql.pragma("synchronous"),
        )

    thread, mode, synchronous = store.write(settings)
    assert (mode, synchronous) == ("wal", 2)
    assert thread is store.write(settings)[0] is not threading.current_thread()


def test_a_reader_cannot_write_and_sees_one_snapshot(store):
    with store.read() as db:
        assert db.all(Hold) == []
        store.write(Txn.put, hold("a"))
        assert db.all(Hold) == []
        with pytest.raises(apsw.ReadOnlyError):
            db.sql.execute("DELETE FROM records")


def test_an_identical_record_is_not_written(store):
    assert store.write(Txn.put, hold("a"))
    assert not store.write(Txn.put, hold("a"))


def test_reads_are_tracked(store):
    with tracking_reads() as reads, store.read() as db:
        db.get(Hold, "a")
        db.all(Hold)
    assert reads == {Topic("Hold", "a"), Topic("Hold")}


@pytest.mark.parametrize("before", ["", "line\n", "\x1b[", '"'])
def test_no_credential_reaches_the_disk(store, tmp_path, before):
    token = "gh" + "p_" + "x9" * 18
    store.write(Txn.put, hold("a", before + token))
    store.write(audit.record, "test", "said", "a", before + token)
    assert not [path for path in tmp_path.iterdir() if token.encode() in path.read_bytes()]
    with store.read() as db:
        assert db.all(Hold)[0].message == before + "[redacted]"


def test_a_known_credential_is_redacted_however_json_spells_it(store):
    redact.add_known(value := 'a "quoted"\\ and\nmulti-line value')
    store.write(Txn.put, hold("a", f"echo {value}"))
    with store.read() as db:
        assert db.all(Hold)[0].message == "echo [redacted]"


def test_a_damaged_store_is_reported_and_left_as_it_is(tmp_path):
    path = tmp_path / "yard.db"
    path.write_bytes(b"not a database" * 100)
    with pytest.raises(Refusal, match="cannot open the store"):
        Store(path)
    assert path.read_bytes() == b"not a database" * 100


class TestMigrations:
    @pytest.fixture
    def db(self, tmp_path):
        (tmp_path / "0001_first.sql").write_text("CREATE TABLE t (a); INSERT INTO t VALUES (1);")
        connection = apsw.Connection(str(tmp_path / "db"))
        migrate(connection, tmp_path)
        return connection

    def test_a_backup_is_taken_first(self, db, tmp_path):
        (tmp_path / "0002_second.sql").write_text("UPDATE t SET a = a + 1;")
        migrate(db, tmp_path)
        migrate(db, tmp_path)
        backup = apsw.Connection(str(tmp_path / "db.before-0002_second"))
        assert [it.execute("SELECT a FROM t").get for it in (backup, db)] == [1, 2]

    def test_one_that_fails_changes_nothing(self, db, tmp_path):
        (tmp_path / "0002_second.sql").write_text("DELETE FROM t; SELECT nothing FROM t;")
        with pytest.raises(apsw.SQLError):
            migrate(db, tmp_path)
        assert db.execute("SELECT a FROM t").get == 1

    def test_an_edited_one_is_refused(self, db, tmp_path):
        (tmp_path / "0001_first.sql").write_text("CREATE TABLE t (b);")
        with pytest.raises(Refusal, match="differs"):
            migrate(db, tmp_path)

    def test_there_is_no_way_back(self, db, tmp_path):
        (tmp_path / "0001_first.sql").unlink()
        with pytest.raises(Refusal, match="newer yard"):
            migrate(db, tmp_path)
