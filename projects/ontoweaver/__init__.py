"""Turning an OntoWeaver mapping into a project that gives the same graph."""
