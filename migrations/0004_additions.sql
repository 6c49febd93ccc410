-- How many wrong guesses at restricted values have been answered: for an event, or for a caller on some day.
CREATE TABLE mismatches (
    log     integer NOT NULL,
    counter text NOT NULL,
    n       integer NOT NULL,
    PRIMARY KEY (log, counter)
);

-- After the log, an erasure goes through the archive's files, and then through both for each of its aliases.
ALTER TABLE erasures
    ADD place       jsonb NOT NULL DEFAULT '{}',
    ADD aliases     bytea NOT NULL DEFAULT '[]', -- the other ids of its entity, as JSON
    ADD waiting_for bytea NOT NULL DEFAULT '';   -- why it cannot reach a file

-- Erasures used to finish without the files.
UPDATE erasures SET place = '{"in_files": true}', finished_at = NULL
WHERE finished_at IS NOT NULL AND EXISTS (SELECT FROM archive_files f WHERE f.log = erasures.log);

-- Who made each thing: the id of a key, "operator", or "user:" and a name. It is null in an older row until
-- `migrate` has looked in the system log.
ALTER TABLE webhooks ADD created_by text;
ALTER TABLE holds ADD created_by text;
ALTER TABLE policies ADD created_by text;
ALTER TABLE erasures ADD created_by text;

-- Keys of no tenant, which make and list tenants.
CREATE TABLE operator_keys (
    id         text PRIMARY KEY,
    name       text NOT NULL,
    hash       bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    revoked_at timestamptz
);

-- A file that is lost for good has been written off.
ALTER TABLE archive_files ADD lost boolean NOT NULL DEFAULT false;

-- The history of health: a row for each minute and each hour of the server (log 0), a tenant, or one of its sites.
CREATE TABLE health (
    start       timestamptz NOT NULL,
    measured_at timestamptz NOT NULL,      -- when the last sample was taken, whose gauges it has
    stuck       bigint NOT NULL DEFAULT 0,
    parked      bigint NOT NULL DEFAULT 0,
    ingested    bigint NOT NULL DEFAULT 0, -- this and the next are sums over its samples
    delivered   bigint NOT NULL DEFAULT 0,
    log         integer NOT NULL,
    seconds     integer NOT NULL,          -- 60 or 3600
    site        text NOT NULL,             -- empty but for a site
    backlogs    jsonb NOT NULL,            -- by name: how much is waiting, and the oldest one's time in Unix microseconds
    PRIMARY KEY (log, site, seconds, start)
);

INSERT INTO health (log, site, seconds, start, measured_at, backlogs)
SELECT DISTINCT ON (1, 2, 3, 4) log, site, seconds, date_bin(seconds * interval '1 second', contact_at, 'epoch'), contact_at,
    jsonb_build_object('spool', jsonb_build_object('waiting', backlog, 'oldest', (extract(epoch FROM oldest_waiting_at) * 1e6)::bigint))
FROM site_reports, unnest(ARRAY[60, 3600]) seconds ORDER BY 1, 2, 3, 4, contact_at DESC;

DROP TABLE site_reports;

-- Where each count stood at the last sample: that of a log's events, and of what each webhook has been delivered.
CREATE TABLE health_counters (
    log   integer NOT NULL,
    name  text NOT NULL,
    value bigint NOT NULL,
    PRIMARY KEY (log, name)
);

INSERT INTO health_counters SELECT id, name, head FROM logs WHERE name = 'events';
INSERT INTO health_counters SELECT log, id::text, delivered FROM webhooks;

-- A row of webhooks with a channel is a destination of notices, which follows no log.
ALTER TABLE webhooks
    ADD channel    text NOT NULL DEFAULT '',
    ADD batched    boolean NOT NULL DEFAULT false,
    ADD paused     boolean NOT NULL DEFAULT false,
    ADD expires_at timestamptz,                -- with the key that answers for it
    ADD open       integer NOT NULL DEFAULT 0; -- rows of deliveries that are pending or parked; the other counts are of events
UPDATE webhooks SET open = pending + parked;

ALTER TABLE deliveries
    ADD events integer NOT NULL DEFAULT 1,
    ADD seqs   bytea, -- of a batch's events, as a varint for the step from each to the next
    ADD sender uuid,  -- of a notice
    ADD notice bytea; -- encrypted

-- Where the notices of a sender, such as an alert, go.
CREATE TABLE recipients (
    log         integer NOT NULL,
    sender      uuid NOT NULL,
    destination uuid NOT NULL,
    PRIMARY KEY (log, sender, destination)
);

-- Notices that have no delivery yet. Adding one takes no lock on its destination.
CREATE TABLE notices (
    log         integer NOT NULL,
    destination uuid NOT NULL,
    seq         bigint NOT NULL, -- of its record in the system log
    sender      uuid NOT NULL,
    queued_at   timestamptz NOT NULL DEFAULT now(),
    notice      bytea NOT NULL,  -- encrypted
    PRIMARY KEY (log, destination, seq)
);

-- How much a tenant has lately sent to a mailbox or a phone.
CREATE TABLE allowances (
    log     integer NOT NULL,
    address bytea NOT NULL,       -- a keyed hash
    full_at timestamptz NOT NULL, -- when it will have its whole allowance again
    PRIMARY KEY (log, address)
);

-- A log that has alerts. One server at a time takes all of them through a round. Here and below, log is the tenant's
-- events log, whichever is watched. Whoever changes an alert or a firing holds this row locked.
CREATE TABLE alert_watches (
    log          integer NOT NULL,
    id           uuid NOT NULL,             -- stands for the log that is watched
    as_of        bigint NOT NULL DEFAULT 0, -- the snapshot and the time, in microseconds, that the last round reached
    clock        bigint NOT NULL DEFAULT 0,
    evaluated_at timestamptz,
    due_at       timestamptz DEFAULT now(),
    lease        bigint,
    attempts     integer NOT NULL DEFAULT 0,
    PRIMARY KEY (log, id)
) WITH (fillfactor = 20);

CREATE TABLE alerts (
    log        integer NOT NULL,
    id         uuid NOT NULL,
    number     bigint NOT NULL,          -- the seq of the record of its creation
    watch      uuid NOT NULL,
    definition bytea NOT NULL,           -- JSON, as are its recipients
    recipients bytea NOT NULL,
    as_of      bigint,                   -- null while it keeps step with its watch
    clock      bigint,
    reason     text NOT NULL DEFAULT '', -- why it cannot be evaluated
    created_by text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (log, id)
);

-- The firings that have not resolved. The system log has them all.
CREATE TABLE alert_firings (
    log        integer NOT NULL,
    alert      uuid NOT NULL,
    id         uuid NOT NULL,
    group_name bytea NOT NULL,
    started_at timestamptz NOT NULL,
    shown      bytea NOT NULL, -- JSON
    PRIMARY KEY (log, alert, id)
);

CREATE TABLE report_schedules (
    log        integer NOT NULL,
    id         uuid NOT NULL,
    number     bigint NOT NULL,          -- the seq of the record of its creation
    definition bytea NOT NULL,           -- JSON, as are its recipients and its last run
    recipients bytea NOT NULL,
    last_run   bytea,
    next_from  timestamptz NOT NULL,     -- the start of the first period whose run has not ended
    reason     text NOT NULL DEFAULT '', -- why it is failing or has stopped
    created_by text NOT NULL,            -- the key whose rights it has
    created_at timestamptz NOT NULL DEFAULT now(),
    due_at     timestamptz,              -- null once it has stopped
    lease      bigint,
    attempts   integer NOT NULL DEFAULT 0,
    PRIMARY KEY (log, id)
);
