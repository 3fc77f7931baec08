-- Text is now found by more terms. These rows say up to which id the stored terms may lack them;
-- `ledger/outdated_terms.py` works through them when the ledger is opened.
INSERT INTO meta (name, value)
SELECT 'outdated_entry_terms', CAST(max(id) AS TEXT) FROM entries HAVING count(*) > 0;
INSERT INTO meta (name, value)
SELECT 'outdated_passage_terms', CAST(max(id) AS TEXT) FROM passages HAVING count(*) > 0;

-- A successor that started in the year 9000 or later left this in place of a date.
UPDATE entries SET valid_until = '9999-01-01T00:00:00Z' WHERE valid_until = '9';
