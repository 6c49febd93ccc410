-- A server of the first release checks the schema only when it starts. It names the column tallied whenever it reads,
-- appends or purges, month when it moves rows, and last_ts when it erases. All three go here, so none can go on.
ALTER TABLE logs RENAME tallied TO merged; -- up to this seq, merging has nothing to do
ALTER TABLE events RENAME month TO partition_month;

-- Converting the rows needs none of these, and can use their room. Citus drops indexes only one at a time.
DROP TABLE hour_tallies, day_tallies, hours, subjects, subject_counts, subject_sets;
DROP INDEX events_by_time;
DROP INDEX events_by_id;
DROP INDEX events_by_entity;
DROP INDEX events_by_actor;
DROP INDEX events_by_parent_flow;
DROP INDEX events_by_target_flow;
DROP INDEX events_by_session;
DROP FUNCTION prepare_partition, reset_partition;

-- A log is listed here until its rows have been converted to segments, and checked.
CREATE TABLE format1_logs (
    id        integer PRIMARY KEY,
    n         bigint NOT NULL DEFAULT 0, -- of its rows, and bounds on them
    first_seq bigint NOT NULL DEFAULT 1,
    last_seq  bigint NOT NULL DEFAULT 0,
    rejected  int8multirange NOT NULL DEFAULT '{}' -- each seq that has a row which is in no segment
);

INSERT INTO format1_logs (id, n, first_seq, last_seq) SELECT log, count(*), min(seq), max(seq) FROM events GROUP BY log;
INSERT INTO format1_logs (id) SELECT id FROM logs ON CONFLICT DO NOTHING;

-- What the conversion found changed or could not convert, for the operator to look at. Nothing reads it.
CREATE TABLE format1_rejects (
    log    integer NOT NULL,
    source text NOT NULL, -- the table that had the row
    data   jsonb NOT NULL
);

ALTER TABLE format1_rejects ALTER data SET STATISTICS 0;

ALTER TABLE logs
    ADD version bigint NOT NULL DEFAULT 0, -- rises with each change of the log's segments
    ADD layout  bigint NOT NULL DEFAULT 0, -- the exclusive or of the first halves of their ids
    ADD indexed bigint NOT NULL DEFAULT 0, -- random, and new with each change of the log's indexes
    ADD erasures  integer NOT NULL DEFAULT 0, -- how many of those changes have erased values
    ADD erased_at bigint NOT NULL DEFAULT 0;  -- the head at the last of them

-- A log's segments cover every seq up to its head, each once. A new one replaces those that it overlaps.
CREATE TABLE segments (
    version   bigint NOT NULL, -- of the log, when the segment was added
    first_seq bigint NOT NULL,
    last_seq  bigint NOT NULL,
    id        uuid NOT NULL,
    log       integer NOT NULL,
    summary   bytea NOT NULL,
    PRIMARY KEY (log, version, first_seq)
);

CREATE TABLE indexes (
    id      uuid NOT NULL,
    log     integer NOT NULL,
    summary bytea NOT NULL,
    PRIMARY KEY (log, id)
);

-- The bytes of each segment and index, in pieces that fill a page each. A read takes slices of them.
CREATE TABLE chunks (
    log    integer NOT NULL,
    number integer NOT NULL,
    blob   uuid NOT NULL,
    data   bytea NOT NULL,
    PRIMARY KEY (log, blob, number)
) WITH (
    autovacuum_vacuum_scale_factor = 0.02,
    vacuum_index_cleanup = on -- or a vacuum leaves a few dead rows be, and one of them keeps the file from shrinking
);

-- A sample in the planner's statistics would outlive an erasure.
ALTER TABLE chunks ALTER data SET STORAGE PLAIN, ALTER data SET STATISTICS 0;

-- Keyed hashes of the flows from which a purge has taken events.
CREATE TABLE purged_flows (
    head       bigint NOT NULL, -- of the log, at the purge
    expires_at timestamptz NOT NULL,
    log        integer NOT NULL,
    purge      integer NOT NULL,
    hashes     bytea NOT NULL,
    PRIMARY KEY (log, purge)
);

ALTER TABLE purged_flows ALTER hashes SET STORAGE EXTERNAL;

CREATE OR REPLACE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF pg_catalog.current_setting('auditapi.destroy', true) IS DISTINCT FROM 'on' THEN
        RAISE insufficient_privilege USING MESSAGE = TG_OP || ' on ' || TG_TABLE_NAME || ' is refused: only a merge, a purge or an erasure replaces events';
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER guard BEFORE UPDATE OR DELETE OR TRUNCATE ON segments EXECUTE FUNCTION refuse_change();
CREATE TRIGGER guard BEFORE UPDATE OR DELETE OR TRUNCATE ON chunks EXECUTE FUNCTION refuse_change();

-- An erasure goes through the log in order of seq. One that was on its way in order of time starts again.
ALTER TABLE erasures ADD last_seq bigint NOT NULL DEFAULT 0;
UPDATE erasures SET erased = 0, already_erased = 0, held = 0, held_by = '{}' WHERE finished_at IS NULL AND place = '{}';
ALTER TABLE erasures DROP last_ts, DROP last_id;

ALTER TABLE purge_traces DROP stamp;
