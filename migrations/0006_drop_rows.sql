DO $$ BEGIN
    IF EXISTS (SELECT FROM format1_logs) THEN
        RAISE 'some logs have rows that are yet to be converted; run `auditapi migrate`';
    END IF;
END $$;

DROP TABLE events_stray;
DROP TABLE events, words, format1_logs;
DROP FUNCTION lookup_key, lookup_span, seq_block, partition_name;

ALTER TABLE logs DROP words, DROP words_hash;

DELETE FROM jobs WHERE name IN ('tallies', 'partitions');

-- This table was made as dump_again_0, and each purge of a whole month has raised its number. It has no columns.
DO $$
DECLARE
    ours regclass;
BEGIN
    FOR ours IN SELECT oid FROM pg_class WHERE relname ~ '^dump_again_[0-9]+$' AND relkind = 'r' AND relnatts = 0
        AND (relnamespace, relowner) = (SELECT relnamespace, relowner FROM pg_class WHERE oid = 'logs'::regclass)
    LOOP
        EXECUTE format('DROP TABLE %s', ours);
    END LOOP;
END $$;
