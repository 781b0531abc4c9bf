"""Keeping `load` from overwriting what was edited in the portal."""

import json
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any

from kgportal.errors import ConflictError


@dataclass
class EditGuard:
    """Compares each part of a project three ways: in the folder, in the portal, and as last loaded."""

    loaded: dict[str, str]
    force: bool
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    """Edited in the portal, and unchanged in the folder."""
    clashes: list[str] = field(default_factory=list)

    def admits(self, part: str, in_folder: Any, in_portal: Any) -> bool:
        """Whether to write the folder's version. `in_portal` is None for a part that is new."""
        folder, portal, last = _digest(in_folder), _digest(in_portal), self.loaded.get(part)
        if in_portal is None:
            self.added.append(part)
        elif folder == portal:
            self.loaded[part] = folder
            return False
        elif self.force or portal == last:
            self.updated.append(part)
        else:
            (self.kept if folder == last else self.clashes).append(part)
            return False
        self.loaded[part] = folder
        return True

    def was_edited(self, part: str, in_portal: Any) -> bool:
        return _digest(in_portal) != self.loaded[part]

    def require_no_clash(self) -> None:
        if self.clashes:
            raise ConflictError(
                f"Loading would overwrite edits made in the portal to: {', '.join(self.clashes)}. "
                "`kgportal dump` saves them; --force overwrites them."
            )


def _digest(data: Any) -> str:
    return blake2b(json.dumps(data, sort_keys=True).encode(), digest_size=16).hexdigest()
