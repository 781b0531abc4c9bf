"""The whole portal in one zip file, which any database and any later version can take in.

`manifest.json` names the migrations that had been applied. `tables/` has a JSON Lines file for each model:
its field names, then its rows. `files/` is the portal's storage.
"""

from django.dispatch import Signal

FORMAT = 1
MANIFEST = "manifest.json"
TABLES = "tables/"
FILES = "files/"

restored = Signal()
"""Sent at the end of the transaction that puts a backup in the place of the database."""
