-- Every object and record is one JSON row, so a new kind needs no migration.
CREATE TABLE records (
    type TEXT NOT NULL,
    key TEXT NOT NULL,
    version INTEGER NOT NULL,
    born INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (type, key)
) STRICT;

CREATE INDEX records_by_version ON records (type, version);

CREATE INDEX work_by_state ON records (body ->> '$.status.state', born) WHERE type = 'Work';

CREATE INDEX work_by_address ON records (
    body ->> '$.spec.repo',
    coalesce('seat/' || (body ->> '$.spec.seat'), body ->> '$.spec.stage'),
    coalesce(body ->> '$.spec.crew', ''),
    coalesce(body ->> '$.spec.pod', ''),
    body ->> '$.spec.priority' DESC,
    born
) WHERE type = 'Work' AND body ->> '$.status.state' = 'Pending';

CREATE INDEX work_returned ON records (body ->> '$.status.seat')
WHERE type = 'Work' AND body ->> '$.status.state' = 'Pending';

CREATE INDEX deleting ON records (type) WHERE body ->> '$.metadata.deletionTimestamp' IS NOT NULL;

CREATE INDEX unobserved ON records (type)
WHERE body ->> '$.metadata.generation' != body ->> '$.status.observedGeneration';

CREATE INDEX leases_by_holder ON records (body ->> '$.holder') WHERE type = 'Lease';

CREATE INDEX leases_by_grant ON records (body ->> '$.grantedAt') WHERE type = 'Lease';

CREATE INDEX turns_by_work ON records (body ->> '$.work') WHERE type = 'Turn';

CREATE INDEX jobs_by_state ON records (body ->> '$.state', body ->> '$.startedAt')
WHERE type = 'Job';

CREATE TABLE counter (version INTEGER NOT NULL) STRICT;

INSERT INTO counter VALUES (0);

CREATE TABLE audit (
    seq INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail TEXT NOT NULL,
    data TEXT NOT NULL,
    hash TEXT NOT NULL
) STRICT;

CREATE INDEX audit_by_subject ON audit (subject, seq);

CREATE INDEX audit_by_actor ON audit (actor, seq);
