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

-- The roles that `migrate` keeps supplied with privileges.
CREATE TABLE roles (
    duty text PRIMARY KEY,
    name text NOT NULL
);

-- The guard. Its triggers are for whole statements, so they cost an insert nothing, and each partition needs its own.
-- Without the one on events, new partitions get none.
CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF pg_catalog.current_setting('auditapi.destroy', true) IS DISTINCT FROM 'on' THEN
        RAISE insufficient_privilege USING MESSAGE = TG_OP || ' on ' || TG_TABLE_NAME || ' is refused: only a purge or an erasure changes events';
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER guard BEFORE UPDATE OR DELETE OR TRUNCATE ON events EXECUTE FUNCTION refuse_change();
CREATE TRIGGER guard BEFORE UPDATE OR DELETE OR TRUNCATE ON events_stray EXECUTE FUNCTION refuse_change();

-- Only a table's owner may attach or truncate its partitions, so these two run as the owner.
CREATE FUNCTION partition_name(month integer) RETURNS text LANGUAGE sql IMMUTABLE STRICT
    RETURN 'events_y' || (1970 + (month - 1) / 12)::text || 'm' || lpad(((month - 1) % 12 + 1)::text, 2, '0');

CREATE FUNCTION prepare_partition(month integer) RETURNS void LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
    name text := partition_name(month);
BEGIN
    EXECUTE format('CREATE TABLE %I (LIKE events INCLUDING STORAGE)', name);
    EXECUTE format('ALTER TABLE %I ALTER salt SET STATISTICS 0, ALTER session SET STATISTICS 0', name); -- or samples would outlive an erasure
    IF EXISTS (SELECT FROM pg_trigger WHERE tgrelid = 'events'::regclass AND tgname = 'guard') THEN
        EXECUTE format('CREATE TRIGGER guard BEFORE UPDATE OR DELETE OR TRUNCATE ON %I EXECUTE FUNCTION refuse_change()', name);
    END IF;
    EXECUTE format('ALTER TABLE events ATTACH PARTITION %I FOR VALUES FROM (%s) TO (%s)', name, month, month + 1);
END $$;

-- TRUNCATE hides rows even from older snapshots. A vacuum takes a table's last page only when no snapshot can see a row.
CREATE FUNCTION reset_partition(month integer) RETURNS void LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
    name text := partition_name(month);
    vacant boolean;
BEGIN
    EXECUTE format('LOCK TABLE %I', name);
    EXECUTE format('SELECT pg_relation_size(%1$L) = 0 AND NOT EXISTS (SELECT FROM %1$I)', name) INTO vacant; -- on Citus the rows are elsewhere
    IF vacant THEN
        EXECUTE format('TRUNCATE %I', name);
    END IF;
END $$;

REVOKE ALL ON FUNCTION prepare_partition, reset_partition FROM PUBLIC;

DO $$ BEGIN
    EXECUTE format('ALTER FUNCTION prepare_partition SET search_path = %I, pg_temp', current_schema());
    EXECUTE format('ALTER FUNCTION reset_partition SET search_path = %I, pg_temp', current_schema());
END $$;
