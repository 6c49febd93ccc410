-- Times are microseconds since 1970, unless said otherwise.

-- The one row that says how the spool stands.
CREATE TABLE spool (
    wrapped_key blob NOT NULL,
    token       text NOT NULL,              -- by which servers know this spool
    tenant      text NOT NULL DEFAULT '',   -- the only one that is sent its events; empty until a server has answered
    head        integer NOT NULL DEFAULT 0, -- the last event's number
    confirmed   integer NOT NULL DEFAULT 0, -- the log of the last server to answer has the events up to here
    expired     integer NOT NULL DEFAULT 0, -- up to here, only refused events are left
    -- The rest is for status alone.
    name        text NOT NULL DEFAULT '',
    max_bytes   integer NOT NULL DEFAULT 0,
    started_at  integer NOT NULL DEFAULT 0,
    overflowing integer NOT NULL DEFAULT 0,
    lost        integer NOT NULL DEFAULT 0,
    site_id     text NOT NULL DEFAULT '',
    server      text NOT NULL DEFAULT '',
    contact_at  integer,
    failure     text NOT NULL DEFAULT ''
) STRICT;

-- sealed is the event's canonical JSON, encrypted whole. A refused event that an operator has taken away
-- keeps its place, with no id and only the nonce of sealed.
CREATE TABLE events (
    n           integer PRIMARY KEY,
    id          blob UNIQUE,
    received_at integer NOT NULL,
    sealed      blob NOT NULL
) STRICT;

-- The events that cannot be stored. They do not expire.
CREATE TABLE refusals (
    n      integer PRIMARY KEY,
    code   text NOT NULL,
    detail text NOT NULL
) STRICT;

CREATE TRIGGER expire_late AFTER DELETE ON refusals BEGIN
    DELETE FROM events WHERE n = old.n AND n <= (SELECT expired FROM spool);
END;

-- How far the spool was confirmed in each second in which that changed.
CREATE TABLE confirmations (
    second integer PRIMARY KEY,
    n      integer NOT NULL
) STRICT;
