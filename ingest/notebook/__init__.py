"""kgportal from a notebook or a script, with no Django to set up. See docs/python.md."""

from ingest.notebook.mapping import LossWarning, map_frame
from ingest.notebook.portal import Frames, Portal
from kgportal.errors import PortalError

__all__ = ["Frames", "LossWarning", "Portal", "PortalError", "map_frame"]
