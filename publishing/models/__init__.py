from publishing.models.releases import PublicCopy, Release

__all__ = ["PublicCopy", "Release"]
