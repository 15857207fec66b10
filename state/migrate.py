"""Forward-only, checksummed migrations, with a backup first."""

import hashlib
from pathlib import Path

import apsw

from schemas.errors import refusal

MIGRATIONS = Path(__file__).with_name("migrations")


def migrate(db: apsw.Connection, folder: Path = MIGRATIONS) -> None:
    scripts = {path.name: path.read_text() for path in sorted(folder.glob("*.sql"))}
    db.execute("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY, sha256 TEXT) STRICT")
    applied = {row[0]: row[1] for row in db.execute("SELECT name, sha256 FROM migrations")}
    for name, checksum in applied.items():
        if name not in scripts:
            raise refusal(f"{db.filename} was written by a newer yard ({name})", "upgrade yard")
        if checksum != _checksum(scripts[str(name)]):
            cause = f"migration {name} differs from the one that {db.filename} was made with"
            raise refusal(cause, "reinstall yard")
    due = [name for name in scripts if name not in applied]
    if due and applied:
        backup = Path(f"{db.filename}.before-{Path(due[0]).stem}")
        backup.unlink(missing_ok=True)
        db.execute("VACUUM INTO ?", (str(backup),))
    with db:
        for name in due:
            db.execute(scripts[name]).fetchall()
            db.execute("INSERT INTO migrations VALUES (?, ?)", (name, _checksum(scripts[name])))


def _checksum(script: str) -> str:
    return hashlib.sha256(script.encode()).hexdigest()
