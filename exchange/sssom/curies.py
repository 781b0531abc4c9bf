"""Between IRIs and the CURIEs that SSSOM requires."""

import re
from collections.abc import Mapping

from exchange.sssom.terms import BUILT_IN, OWN
from kgportal.files.names import UniqueNames

# sssom-py knows a CURIE only by an ASCII letter, digit or underscore after its colon.
_NAMESPACE = re.compile(r"(.*[/#:][^A-Za-z0-9_/#:]*)[A-Za-z0-9_]")


class Prefixes:
    """Turns IRIs into CURIEs, and declares a prefix for each new namespace."""

    def __init__(self) -> None:
        self.declared = BUILT_IN | OWN
        self._names = {namespace: name for name, namespace in self.declared.items()}

    def compact(self, iri: str, hint: str) -> str:
        namespace = found[1] if (found := _NAMESPACE.match(iri)) else iri[:1]
        if namespace not in self._names:
            name = UniqueNames(self.declared).new(re.sub(r"\W|^(?=\d)", "_", hint, flags=re.ASCII))
            self._names[namespace], self.declared[name] = name, namespace
        return f"{self._names[namespace]}:{iri.removeprefix(namespace)}"


def expand(curie: str, declared: Mapping[str, str]) -> str:
    """A full IRI, or a CURIE whose prefix is not declared, stays as it is."""
    prefix, colon, rest = curie.partition(":")
    return declared[prefix] + rest if colon and prefix in declared else curie
