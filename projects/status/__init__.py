"""How the portal is doing, as a page for admins and as metrics for Prometheus."""
