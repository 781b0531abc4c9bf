"""Outbound HTTP. Every request that the portal makes goes through `kgportal.outbound.client`."""
