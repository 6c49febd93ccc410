-- The growing edge of each log's Merkle tree.
ALTER TABLE logs
    ADD frontier bytea NOT NULL DEFAULT '', -- the hashes of the largest whole subtrees
    ADD marks    bytea NOT NULL DEFAULT '', -- of the leaves after the last full block
    ADD seal     bytea NOT NULL DEFAULT ''; -- of head and frontier, under the tenant's key

-- A row for each full block of 256 leaves, counted from 0.
CREATE TABLE blocks (
    block  bigint NOT NULL,
    log    integer NOT NULL,
    hashes bytea NOT NULL, -- of the block, and of each larger subtree that ends with it
    marks  bytea NOT NULL, -- two keyed bytes of each leaf
    PRIMARY KEY (log, block)
);

-- The hashes of the purged subtrees that end in a block.
CREATE TABLE stumps (
    block bigint NOT NULL,
    log   integer NOT NULL,
    nodes bytea NOT NULL,
    PRIMARY KEY (log, block)
);

-- The sizes at which checkpoints have been signed. No stump reaches across one.
CREATE TABLE checkpoints (
    size bigint NOT NULL,
    log  integer NOT NULL,
    PRIMARY KEY (log, size)
);

-- The ids and names of the tenants, encrypted under the root key.
ALTER TABLE keyring ADD roster bytea NOT NULL DEFAULT '';
