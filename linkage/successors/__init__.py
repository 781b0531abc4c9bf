"""The records that dropped ids have become, so that the decisions on those ids go on applying."""
