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

-- log is the log that a webhook follows. Whoever changes its deliveries holds its row locked.
CREATE TABLE webhooks (
    log        integer NOT NULL,
    id         uuid NOT NULL,
    number     bigint NOT NULL, -- the seq of the record of its creation
    target     bytea NOT NULL,  -- the URL and the signing secret, encrypted
    selection  bytea NOT NULL,  -- filters and fields, as JSON
    created_at timestamptz NOT NULL DEFAULT now(),
    after_seq  bigint NOT NULL, -- every event up to here has a delivery, is outside the scope, or is counted as missed

    -- How many deliveries are in each state. The counts outlive the rows.
    pending    bigint NOT NULL DEFAULT 0,
    parked     bigint NOT NULL DEFAULT 0,
    delivered  bigint NOT NULL DEFAULT 0,
    discarded  bigint NOT NULL DEFAULT 0,
    purged     bigint NOT NULL DEFAULT 0,
    missed     bigint NOT NULL DEFAULT 0,

    failures   integer NOT NULL DEFAULT 0, -- turns in a row in which the receiver was down
    slow       boolean NOT NULL DEFAULT false,
    last_error text NOT NULL DEFAULT '',
    send_at    timestamptz,                -- when the first pending delivery is due
    clear_at   timestamptz NOT NULL DEFAULT now(),

    due_at     timestamptz DEFAULT now(),
    lease      bigint,
    attempts   integer NOT NULL DEFAULT 0,
    PRIMARY KEY (log, id)
) WITH (fillfactor = 50);

-- A delivery holds nothing of its event but the id, so a purge or an erasure has nothing to do here.
CREATE TABLE deliveries (
    seq         bigint NOT NULL,
    queued_at   timestamptz NOT NULL DEFAULT now(),
    due_at      timestamptz DEFAULT now(), -- null unless it is pending
    finished_at timestamptz,               -- null while it is pending or parked
    webhook     uuid NOT NULL,
    event       uuid NOT NULL,
    log         integer NOT NULL,
    attempts    integer NOT NULL DEFAULT 0,
    state       text NOT NULL DEFAULT 'pending',
    last_error  text NOT NULL DEFAULT '',
    PRIMARY KEY (log, webhook, seq)
);

CREATE INDEX deliveries_open ON deliveries (log, webhook, due_at, seq) WHERE finished_at IS NULL;

-- Remote sites. position is how far the log has a site's spool, in the words of the site's agent. It is kept
-- beside the events so that a restore takes it back with them, and a purge leaves it alone.
CREATE TABLE sites (
    log               integer NOT NULL,
    id                text NOT NULL,
    number            bigint NOT NULL DEFAULT 0, -- the seq of its record in the system log; 0 while it is not listed
    position          text NOT NULL DEFAULT '',
    name              text NOT NULL,
    key_id            text NOT NULL DEFAULT '',
    backlog           bigint NOT NULL DEFAULT 0,
    oldest_waiting_at timestamptz,
    refused           bigint NOT NULL DEFAULT 0,
    lost              bigint NOT NULL DEFAULT 0,
    last_contact_at   timestamptz NOT NULL,
    PRIMARY KEY (log, id)
);

-- A site's history: for each period in which it reported, the report with the greatest backlog.
CREATE TABLE site_reports (
    log               integer NOT NULL,
    site              text NOT NULL,
    period            bigint NOT NULL,
    contact_at        timestamptz NOT NULL,
    backlog           bigint NOT NULL,
    oldest_waiting_at timestamptz,
    PRIMARY KEY (log, site, period)
);
