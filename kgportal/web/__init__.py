"""What every page shares: middleware, error pages, the sidebar, pagination and downloads."""
