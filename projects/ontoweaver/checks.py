"""`validate_output`, which holds Pandera's checks, as a value's `rules`."""

import re
from typing import Any

from kgportal.errors import PortalError
from mappings.language.scalars import as_list
from projects.ontoweaver.dialect import text_of

_RULES = {
    "one_of": "isin eq equal_to",
    "none_of": "notin ne not_equal_to",
    "min": "ge greater_than_or_equal_to",
    "max": "le less_than_or_equal_to",
    "above": "gt greater_than",
    "below": "lt less_than",
}
_RULE_OF = {check: rule for rule, checks in _RULES.items() for check in checks.split()}


def rules_of(validation: Any) -> dict[str, Any]:
    if not isinstance(validation, dict):
        raise PortalError("Under validate_output, expected checks.")
    rules: dict[str, Any] = {}
    patterns = []
    for check, operand in _checks(validation.get("checks") or {}):
        named = (
            {key: each for key, each in operand.items() if key != "options"}
            if isinstance(operand, dict)
            else {}
        )
        first = next(iter(named.values()), operand)
        if _RULE_OF.get(check) == "one_of":
            allowed = [text_of(each, check) for each in as_list(first)]
            rules["one_of"] = [each for each in rules.get("one_of", allowed) if each in allowed]
        elif _RULE_OF.get(check) == "none_of":
            rules.setdefault("none_of", []).extend(text_of(each, check) for each in as_list(first))
        elif check in _RULE_OF:
            rules[_RULE_OF[check]] = text_of(first, check)
        elif check in ("in_range", "between"):
            for side, without in (("min", "above"), ("max", "below")):
                included = str(named.get(f"include_{side}")).lower() not in ("false", "no")
                rules[side if included else without] = text_of(named.get(f"{side}_value"), f"{side}_value")
        elif check == "str_length":
            least, most = (named.get(f"{side}_value") or named.get("exact_value") for side in ("min", "max"))
            bounds = f"{least or 0},{most or ''}" if least or most else text_of(first, check)
            patterns.append(f"(?s:.{{{bounds}}})\\Z")
        else:
            patterns.append(_pattern(check, text_of(first, check)))
    if patterns:
        rules["pattern"] = "".join(f"(?={each})" for each in patterns) + "(?s:.*)"
    return rules


def _checks(written: Any) -> list[tuple[str, Any]]:
    """Pandera writes a map by name or, lately, a list whose items name themselves in their options."""
    found: list[tuple[str, Any]] = []
    for item in as_list(written):
        if not isinstance(item, dict):
            raise PortalError("Under checks, expected each check's name with its value.")
        options = item.get("options")
        found += [(str(options.get("check_name")), item)] if isinstance(options, dict) else item.items()
    return found


def _pattern(check: str, operand: str) -> str:
    match check:
        case "str_matches":
            return operand
        case "str_contains":
            return f"(?s:.*?)(?:{operand})"
        case "str_startswith":
            return re.escape(operand)
        case "str_endswith":
            return f"(?s:.*){re.escape(operand)}\\Z"
    raise PortalError(f"The check '{check}' under validate_output has no counterpart among rules.")
