-- This runs once every log's rows have been converted to segments.
DROP TABLE events, words, hour_tallies, day_tallies, hours, subjects, subject_counts, subject_sets;
DROP FUNCTION lookup_key, lookup_span, seq_block, partition_name, prepare_partition, reset_partition;

ALTER TABLE logs DROP words, DROP words_hash;

-- Each purge of a whole month has renamed this table.
DO $$ BEGIN
    EXECUTE (SELECT format('ALTER TABLE %s RENAME TO dump_again', oid::regclass) FROM pg_class
        WHERE relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'logs'::regclass) AND relname ~ '^dump_again_[0-9]+$');
    ALTER TABLE dump_again RENAME TO dump_again_0;
END $$;

DROP TABLE dump_again_0;
