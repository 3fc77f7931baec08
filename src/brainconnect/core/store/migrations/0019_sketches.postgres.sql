DROP INDEX IF EXISTS vectors_by_meaning;

-- Each vector's signs, one bit for each dimension, padded to whole 64-bit words.
ALTER TABLE vectors ADD COLUMN bits BYTEA GENERATED ALWAYS AS (
    substring(
        varbit_send(binary_quantize(vector)) || CAST('\x00000000000000' AS BYTEA)
        FROM 5 FOR (vector_dims(vector) + 63) / 64 * 8
    )
) STORED;

-- Lets a process load them all without reading the vectors.
CREATE INDEX vectors_with_bits ON vectors (id) INCLUDE (entry_id, bits);
