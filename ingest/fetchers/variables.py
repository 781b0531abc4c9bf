"""Replaces `_env` keys by the values of environment variables, where the operator allows that."""

import os
from dataclasses import dataclass, field
from typing import Any

from django.conf import settings

from ingest.fetchers.spec import ENV
from kgportal.outbound.addresses import is_listed

SETTING = "KGPORTAL_SOURCE_VARIABLES"


@dataclass
class Variables:
    """The variables of one source. A trusted source may use those that the operator has not listed."""

    trusted: bool
    values: dict[str, str] = field(default_factory=dict, repr=False)
    problems: list[str] = field(default_factory=list)

    def substitute(self, data: Any) -> Any:
        if isinstance(data, list):
            return [self.substitute(item) for item in data]
        if not isinstance(data, dict):
            return data
        result = {}
        for key, value in data.items():
            if str(key).endswith(ENV):
                result[key.removesuffix(ENV)] = self._read(key, str(value))
            else:
                result[key] = self.substitute(value)
        return result

    def check_destination(self, address: str | None) -> None:
        for name in self.values:
            hosts = settings.KGPORTAL_SOURCE_VARIABLES.get(name)
            if hosts is None or "*" in hosts or (address and is_listed(address, hosts)):
                continue
            self.problems.append(
                f"The variable {name} may be used only for {' and '.join(hosts)}, according to {SETTING}."
            )

    def _read(self, key: str, name: str) -> str:
        # Asked first, so that the answer does not tell which variables the server has.
        if not self.trusted and name not in settings.KGPORTAL_SOURCE_VARIABLES:
            self.problems.append(
                f"Sources may not use the variable {name} ('{key}'). "
                f"The operator can add it, with its host, to {SETTING}."
            )
        elif value := os.environ.get(name, "").strip():
            self.values[name] = value
        else:
            self.problems.append(
                f"The variable {name} ('{key}') is not set. "
                "Set it in the environment or in the portal's .env file."
            )
        return self.values.get(name, "")
