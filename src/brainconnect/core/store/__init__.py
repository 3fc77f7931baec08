"""The ledger's database: SQL statements, migrations, and drivers for SQLite and PostgreSQL.

The layers above use three interfaces, which each driver implements: `base.Store` opens
transactions, `transaction.Transaction` runs named statements, and `index.SearchIndex` holds
keywords and vectors.
"""
