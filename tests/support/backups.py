"""What the tests of backups put in a ledger, and read back."""

import os
from contextlib import closing

import apsw

PHOTOS, LUNCH = "Photos are kept in object storage.", "Lunch is served at noon."


def all_texts(brain):
    return sorted(one.text for one in brain.claims(status=None, limit=None))


def truncate(path):
    os.truncate(path, path.stat().st_size // 2)


def write_foreign_database(path):
    path.unlink()
    with closing(apsw.Connection(str(path))) as connection:
        connection.execute("CREATE TABLE claims (x)")
