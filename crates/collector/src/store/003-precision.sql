-- Parallel to `outcomes`: how precise each case is, and what was accepted in it.
-- Where it is null, opening the database computes it from `submissions`, and the columns of step 2 too.
ALTER TABLE records ADD COLUMN details BLOB;
