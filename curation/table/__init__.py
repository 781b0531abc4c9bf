"""Records as a table: filters, facets, sorting, saved views and downloads."""
