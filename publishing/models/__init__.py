from publishing.models.releases import PublicCopy, Release
from publishing.models.site import PublicSite

__all__ = ["PublicCopy", "PublicSite", "Release"]
