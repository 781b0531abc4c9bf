"""Applying a mapping to a batch of rows, column by column. Free of Django.

An entry of the mapping is evaluated once for each *slot*: a row, or an item that `for_each` finds in a row.
"""
