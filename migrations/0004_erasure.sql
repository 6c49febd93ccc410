-- Without its salt nothing opens an event's restricted values, so the planner must keep no sample of salts.
ALTER TABLE events ALTER salt SET STATISTICS 0, ALTER session SET STATISTICS 0;

-- An erasure is of the events up to as_of that have its actor, or else its entity. It stays for good, since
-- it also masks the archive.
CREATE TABLE erasures (
    log               integer NOT NULL,
    id                uuid NOT NULL,
    number            bigint NOT NULL, -- the seq of its record in the system log
    actor_id          bytea,
    entity_type       bytea,
    entity_id         bytea,
    as_of             bigint NOT NULL,
    last_ts           bigint,          -- of the last event that it has dealt with
    last_id           uuid,
    erased            bigint NOT NULL DEFAULT 0,
    already_erased    bigint NOT NULL DEFAULT 0,
    held              bigint NOT NULL DEFAULT 0,
    held_by           jsonb NOT NULL DEFAULT '{}',
    created_at        timestamptz NOT NULL DEFAULT now(),
    finished_at       timestamptz,
    PRIMARY KEY (log, id),
    UNIQUE (log, number)
);
CREATE INDEX erasures_running ON erasures (log, number) WHERE finished_at IS NULL;

-- A log has a row once it has been archived or purged. Its lock orders the writers of files.
CREATE TABLE archives (
    log        integer PRIMARY KEY,
    dir        bytea,                     -- the first that a process was given; null until one is
    -- The events that were purged without being archived, and bounds on them.
    unarchived bigint NOT NULL DEFAULT 0,
    first_seq  bigint,
    last_seq   bigint,
    oldest     bigint,
    newest     bigint
);

-- A file has its row before its first byte, so that what a crash leaves can be found and removed.
CREATE TABLE archive_files (
    log        integer NOT NULL,
    name       text NOT NULL,
    state      text NOT NULL DEFAULT 'writing' CHECK (state IN ('writing', 'kept', 'abandoned')),
    touched_at timestamptz NOT NULL DEFAULT now(), -- by its writer
    events     bigint,
    first_seq  bigint,
    last_seq   bigint,
    oldest     bigint,
    newest     bigint,
    sha256     bytea,
    unpurged   bytea, -- the seqs of its events that the log still has, as a Roaring bitmap; null for none
    PRIMARY KEY (log, name)
);
CREATE INDEX archive_files_open ON archive_files (log) WHERE state <> 'kept' OR unpurged IS NOT NULL;
CREATE INDEX archive_files_by_age ON archive_files (log, touched_at);
