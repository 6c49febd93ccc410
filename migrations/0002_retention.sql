-- How long a log keeps the events of one activity group or, where that is empty, of all that have no policy.
CREATE TABLE policies (
    log            integer NOT NULL,
    activity_group bytea NOT NULL,
    keep_seconds   bigint NOT NULL,
    done           bigint NOT NULL DEFAULT 0, -- up to this seq, its events are gone or held
    due_at         bigint NOT NULL DEFAULT 0, -- when a server next applies it
    PRIMARY KEY (log, activity_group)
);

CREATE TABLE holds (
    log         integer NOT NULL,
    id          uuid NOT NULL,
    number      bigint NOT NULL, -- the seq of its record in the system log
    scope       text NOT NULL,   -- as a query string, with absolute times
    reason      bytea NOT NULL,
    placed_at   timestamptz NOT NULL,
    released_at timestamptz,
    PRIMARY KEY (log, id)
);

-- What purges have taken from each log, in a form of bounded size.
CREATE TABLE purge_traces (
    log       integer PRIMARY KEY,
    stamp     bigint NOT NULL, -- random, and new with each change
    events    bigint NOT NULL,
    purged_at timestamptz NOT NULL,
    trace     bytea NOT NULL
);

ALTER TABLE purge_traces ALTER trace SET STORAGE EXTERNAL;

-- A tenant goes in one transaction, and its rows afterwards. This is also the record that it did.
CREATE TABLE deleted_tenants (
    id         integer PRIMARY KEY,
    name       text NOT NULL,
    events     bigint NOT NULL, -- that it had
    deleted_at timestamptz NOT NULL DEFAULT now(),
    swept_at   timestamptz      -- the start of the last sweep that finished
);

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
