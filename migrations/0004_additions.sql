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
