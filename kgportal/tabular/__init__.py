"""Tables as people save them, for sources, value tables and vocabularies alike."""

from kgportal.tabular.layout import column_key
from kgportal.tabular.rows import Rows, read_rows

__all__ = ["Rows", "column_key", "read_rows"]
