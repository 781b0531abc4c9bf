"""The whole portal in one zip file, which any database and any later version can take in.

`manifest.json` names the migrations that had been applied. `tables/` has a JSON Lines file for each model:
its field names, then its rows. `files/` is the portal's storage.
"""

from django.dispatch import Signal

FORMAT = 1
MANIFEST = "manifest.json"
TABLES = "tables/"
FILES = "files/"
LEASE = "old files"
"""A backup holds it, and so does retention, which would delete files that the backup's rows still name."""

files_wanted = Signal()
"""Asks, in a backup's snapshot, for the `StoredFile`s without which the graph is not whole."""
files_damaged = Signal()
"""Sent with the `names` of those that the backup lacks, or has altered. The answer is a list of messages."""

restored = Signal()
"""Sent at the end of the transaction that puts a backup in the place of the database.

`files` names those that it holds. An export or public copy that was replaced during the backup has none.
"""
