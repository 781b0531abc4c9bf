"""Vocabularies that come with the portal, built from the data of maintained packages."""
