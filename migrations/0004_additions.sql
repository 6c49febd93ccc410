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
