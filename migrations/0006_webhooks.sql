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
