-- The root key under secrets that have been replaced and not yet retired.
ALTER TABLE keyring ADD earlier bytea[] NOT NULL DEFAULT '{}';

ALTER TABLE keys
    ADD number     bigint NOT NULL, -- the seq of the record of its creation
    ADD name       text NOT NULL,
    ADD created_by text NOT NULL,   -- the id of a key, or empty for the operator
    ADD expires_at timestamptz,
    ADD UNIQUE (tenant, number);
