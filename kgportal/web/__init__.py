"""What every page shares: middleware, error pages, forms, pagination and downloads."""
