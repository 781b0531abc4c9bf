"""Outbound HTTP. Every request that the portal makes goes through `kgportal.outbound.client`."""

from kgportal.errors import PortalError


class OutboundError(PortalError):
    """A request was refused, or gave no whole and successful reply."""


class PrivateHostError(OutboundError):
    """The portal may not reach that address, so nothing was sent."""
