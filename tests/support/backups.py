"""Facts for the tests of backups, and ways to damage a file."""

import os
from contextlib import closing

import apsw

PHOTOS, LUNCH = "Photos are kept in object storage.", "Lunch is served at noon."


def all_texts(brain):
    """Return the texts of the claims of every status, sorted."""
    return sorted(one.text for one in brain.claims(status=None, limit=None))


def truncate(path):
    """Cut a file to half its length."""
    os.truncate(path, path.stat().st_size // 2)


def write_foreign_database(path):
    """Replace a file with another program's SQLite database."""
    path.unlink()
    with closing(apsw.Connection(str(path))) as connection:
        connection.execute("CREATE TABLE claims (x)")
