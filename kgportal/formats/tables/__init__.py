"""Tables as people save them, for sources, value tables and vocabularies alike."""

from kgportal.formats.tables.layout import Headings, column_key
from kgportal.formats.tables.rows import Rows, read_rows, read_text, scan_rows

__all__ = ["Headings", "Rows", "column_key", "read_rows", "read_text", "scan_rows"]
