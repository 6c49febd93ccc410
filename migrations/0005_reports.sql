-- A run is a row of a work queue until it ends. log is the tenant's events log, whichever log the run reads.
CREATE TABLE report_runs (
    log         integer NOT NULL,
    id          uuid NOT NULL,
    number      bigint,            -- the seq of its record in the system log
    idempotency bytea,             -- a hash of the caller and its Idempotency-Key
    maker       bytea NOT NULL,    -- as the system log names it
    pin         bytea NOT NULL,    -- a hash of the maker's pin, or empty
    needs       text[] NOT NULL,   -- permissions
    summary     bytea NOT NULL,    -- the JSON of what never changes, with no restricted value
    state       bytea,             -- the request and how far it is, encrypted; null once the result is gone
    keep        interval NOT NULL,
    status      text NOT NULL DEFAULT 'queued',
    rows_done   bigint NOT NULL DEFAULT 0,
    bytes       bigint,
    sha256      text,
    failure     bytea,             -- JSON
    created_at  timestamptz NOT NULL,
    finished_at timestamptz,
    expires_at  timestamptz,
    due_at      timestamptz,
    lease       bigint,
    attempts    integer NOT NULL DEFAULT 0, -- since it last made progress
    PRIMARY KEY (log, id),
    UNIQUE (log, number),
    UNIQUE (log, idempotency)
) WITH (fillfactor = 70);

CREATE INDEX report_runs_due ON report_runs (log, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX report_runs_kept ON report_runs (log, expires_at) WHERE state IS NOT NULL;

-- A run's result is its pieces, in the order of the offsets at which they start.
CREATE TABLE report_pieces (
    log   integer NOT NULL,
    run   uuid NOT NULL,
    start bigint NOT NULL,
    entry bytea,          -- of a row group, for the footer of a Parquet file
    data  bytea NOT NULL, -- compressed, then encrypted
    PRIMARY KEY (log, run, start)
);

ALTER TABLE report_pieces ALTER data SET STORAGE EXTERNAL;

-- Runs that are being counted, and so have no row yet. Purges wait for them too.
CREATE TABLE report_starts (
    log   integer NOT NULL,
    run   uuid NOT NULL,
    until timestamptz NOT NULL,
    PRIMARY KEY (log, run)
);
