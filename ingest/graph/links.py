from urllib.parse import urlencode


def record_url(id: str) -> str:
    """Ids hold slashes, dots and much else that a path would not carry unchanged."""
    return f"/records/record/?{urlencode({'id': id})}"
