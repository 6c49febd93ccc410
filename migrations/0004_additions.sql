-- How many wrong guesses at restricted values have been answered: for an event, or for a caller on some day.
CREATE TABLE mismatches (
    log     integer NOT NULL,
    counter text NOT NULL,
    n       integer NOT NULL,
    PRIMARY KEY (log, counter)
);
