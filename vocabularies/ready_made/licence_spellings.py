"""How people write the common licences. A spelling without a version names none, unless there is but one."""

import re
from collections.abc import Iterator
from itertools import product

_VERSIONED = re.compile(
    r"([AL]?GPL|GFDL|Apache|Artistic|CDDL|ECL|EPL|EUPL|MPL)-(\d\.\d)(?:-only|(-or-later))?"
)
_CREATIVE_COMMONS = re.compile(r"CC-(BY(?:-NC)?(?:-SA|-ND)?)-(\d\.\d)")
_TERMS = {"BY": "Attribution", "NC": "NonCommercial", "SA": "ShareAlike", "ND": "NoDerivatives"}
_OTHERS = {
    "BSD-2-Clause": ["BSD-2", "2-clause BSD", "2-clause BSD License", "BSD 2-Clause License",
                     "Simplified BSD", "Simplified BSD License"],
    "BSD-3-Clause": ["BSD-3", "3-clause BSD", "3-clause BSD License", "BSD 3-Clause License", "New BSD",
                     "New BSD License", "Modified BSD License"],
    "CC0-1.0": ["CC-0", "Creative Commons Zero", "Creative Commons CC0", "CC0 1.0 Universal (CC0 1.0)"],
    "MIT": ["The MIT License", "The MIT License (MIT)", "MIT License (MIT)"],
    "ODbL-1.0": ["ODbL", "Open Database License", "Open Data Commons Open Database License"],
    "ODC-By-1.0": ["ODC-By", "Open Data Commons Attribution License"],
    "PDDL-1.0": ["PDDL"],
}  # fmt: skip


def spellings(id: str, name: str) -> list[str]:
    """For a licence's SPDX id and name."""
    texts = [name, *_OTHERS.get(id, ()), *_with_version(id, name), *_of_creative_commons(id)]
    return texts + [text.replace("License", "Licence") for text in texts]


def _with_version(id: str, name: str) -> Iterator[str]:
    """`GPLv3` is what SPDX called GPL-3.0, and now calls GPL-3.0-only."""
    if not (found := _VERSIONED.fullmatch(id)):
        return
    short, version, later = found.groups()
    shorts = [short, f"GNU {short}"] if name.startswith("GNU") else [short]
    long = re.sub(r" v?\d.*", "", name)
    starts = [
        *map("".join, product(shorts, ("", " ", "v", " v"))),
        *(long + joint for joint in (" ", " v", " version ", ", version ")),
    ]
    for start, number in product(starts, {version, version.removesuffix(".0")}):
        yield from (start + number + end for end in (("+", " or later") if later else ("",)))
    if not later:
        yield f"{short} {version} License"


def _of_creative_commons(id: str) -> Iterator[str]:
    if not (found := _CREATIVE_COMMONS.fullmatch(id)):
        return
    terms, version = found.groups()
    reach = {"4.0": "International", "3.0": "Unported"}.get(version, "Generic")
    words = "-".join(map(_TERMS.__getitem__, terms.split("-")))
    words = words if version == "4.0" else words.replace("NoDerivatives", "NoDerivs")
    yield from (f"CC {terms} {version} {reach}", f"CC {terms} {version} License")
    yield f"Creative Commons {terms} {version}"
    for start, end in product(
        ("", "Creative Commons ", "Creative Commons - "),
        ("", f" {reach}", f" {reach} License", f" {reach} (CC {terms} {version})"),
    ):
        yield f"{start}{words} {version}{end}"
