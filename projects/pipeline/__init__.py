"""The steps from landing to exports, and running a selection of them."""
