"""SQL, migrations and database drivers."""
