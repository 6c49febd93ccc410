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
