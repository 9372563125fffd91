-- A run can arrive as several records: interrupted and resumed, or as shards and their merge.
-- These columns follow from `submissions`, and are filled in when the database is opened.

-- What all records of one run have in common, as a hash.
ALTER TABLE records ADD COLUMN settings TEXT;
-- The submission's `run`.
ALTER TABLE records ADD COLUMN start TEXT;
ALTER TABLE records ADD COLUMN complete INTEGER;
ALTER TABLE records ADD COLUMN shard_index INTEGER;
ALTER TABLE records ADD COLUMN shard_count INTEGER;
-- Less than that of any record which contains this one.
ALTER TABLE records ADD COLUMN extent INTEGER;
-- Parallel to `outcomes`: hashes of each case's id and of its result.
ALTER TABLE records ADD COLUMN prints BLOB;
-- Shared by records that repeat each other. Among them, equal results count once.
ALTER TABLE records ADD COLUMN lineage INTEGER;
-- Shared by records that count as one: a lineage, or the shards of a run that was not merged.
ALTER TABLE records ADD COLUMN tally INTEGER;

CREATE INDEX records_by_start ON records (settings, start);
CREATE INDEX records_by_extent ON records (settings, extent);
CREATE INDEX records_by_lineage ON records (lineage);

DROP INDEX records_by_comparison;
CREATE INDEX records_by_comparison ON records (comparison, received_at, tally);
