-- Remote sites. position is how far the log has a site's spool, in the words of the site's agent. It is kept
-- beside the events so that a restore takes it back with them, and a purge leaves it alone.
CREATE TABLE sites (
    log               integer NOT NULL,
    id                text NOT NULL,
    number            bigint NOT NULL DEFAULT 0, -- the seq of its record in the system log; 0 while it is not listed
    position          text NOT NULL DEFAULT '',
    name              text NOT NULL,
    key_id            text NOT NULL DEFAULT '',
    backlog           bigint NOT NULL DEFAULT 0,
    oldest_waiting_at timestamptz,
    refused           bigint NOT NULL DEFAULT 0,
    lost              bigint NOT NULL DEFAULT 0,
    last_contact_at   timestamptz NOT NULL,
    PRIMARY KEY (log, id)
);

-- A site's history: for each period in which it reported, the report with the greatest backlog.
CREATE TABLE site_reports (
    log               integer NOT NULL,
    site              text NOT NULL,
    period            bigint NOT NULL,
    contact_at        timestamptz NOT NULL,
    backlog           bigint NOT NULL,
    oldest_waiting_at timestamptz,
    PRIMARY KEY (log, site, period)
);
