"""A Marketplace on loopback, with the habits of the real one that a client can trip over.

The rules for items follow these classes of SSHOC/sshoc-marketplace-backend: ItemCrudService,
ItemVersionService, ItemVisibilityService, ItemRelatedItemService, ItemsConflictComparator, ItemFactory,
PropertyValueValidator and ConceptFactory.
"""

import json
import re
from copy import deepcopy
from math import ceil
from urllib.parse import quote, unquote, urlsplit

from tests.fixtures.catalogue import ACT
from tests.fixtures.web import Answer, Handler

PASSWORD = "stand-in secret"
TOKEN = "Bearer stand-in-token"
KEYWORDS = "https://market.example/keywords/"
CATEGORIES = {
    "tools-services": "tool-or-service",
    "training-materials": "training-material",
    "datasets": "dataset",
}
INVERSES = {"mentions": "is-mentioned-in", "is-mentioned-in": "mentions"}
FLAG = "conflict-at-source"
# What java.net.URL and URI accept: RFC 2396, with brackets outside the path and letters outside ASCII.
_URIC = r"(?:[\w\-.!~*'();/:@&=+$,]|%[0-9A-Fa-f]{2})"
JAVA_URL = rf"(https?|ftp|file|jar|mailto):{_URIC}+(\?({_URIC}|[?\[\]])*)?(#({_URIC}|[?\[\]])*)?"
VALUES = {
    "string": r"(?s).+",
    "url": JAVA_URL,
    "int": r"[+-]?\d+",
    "boolean": "TRUE|FALSE|NULL",
    "date": r"\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d[+-]\d{4})?",
}


class WithPut(Handler):
    def do_PUT(self):
        self.do_GET()


def refusal(message):
    return Answer({"timestamp": "2024-11-06 10:00:00", "status": 400, "error": message}, 400)


class StandIn:
    def __init__(self, server):
        server.RequestHandlerClass, server.answer = WithPut, self.answer
        self.url = server.url("")
        self.vocabularies = {
            "sshoc-keyword": {"code": "sshoc-keyword", "namespace": KEYWORDS, "label": "", "closed": False},
            "tasks": {"code": "tasks", "namespace": ACT, "label": "Tasks", "closed": True},
        }
        self.concepts = {"sshoc-keyword": {}, "tasks": {}}
        self.add("tasks", "analysing", "Analysing")
        self.add("tasks", "ner", "Named entity recognition")
        self.add("sshoc-keyword", "Python", "PYTHON")
        self.allowed = {"keyword": ["sshoc-keyword"], "activity": ["tasks"]}
        self.value_types = {"year": "int", FLAG: "boolean"}
        self.role = "system-contributor"
        self.sources, self.versions, self.writes = [], [], []
        self.relations = []
        """Each is a version's id, a relation's code and another version's id."""
        self.deleted = set()
        self.compares_with_source = True
        """As the branch `master` does. Later versions do so only for a PATCH."""
        self.meddle = lambda request, answer: answer
        """Sees each request once it has had its effect, and gives the answer to send."""

    def add(self, vocabulary, code, label, candidate=False, **more):
        is_encoded = quote(unquote(code), safe="") == code
        uri = self.vocabularies[vocabulary]["namespace"] + (code if is_encoded else quote(code, safe=""))
        concept = {"code": code, "label": label, "notation": "", "uri": uri, "candidate": candidate, **more}
        self.concepts[vocabulary][code] = concept
        return concept

    @property
    def items(self):
        """The latest versions, by the id in their source."""
        latest = {each["persistentId"]: each for each in self.versions}
        items = {each["sourceItemId"]: each for each in latest.values()}
        assert len(items) == len(latest), "An item is there twice."
        return items

    def labels(self, id):
        return {each["concept"]["label"] for each in self.items[id]["properties"] if "concept" in each}

    def edit(self, id, without=(), **changes):
        """As a moderator, which approves the item too."""
        item = self._copy(self.items[id], status="approved", by="a moderator", role="moderator", **changes)
        item["properties"] = [
            p for p in item["properties"] if p.get("concept", {}).get("label") not in without
        ]

    def delete(self, id):
        """As a moderator. A version that awaits moderation is only turned down, and its item stays."""
        if self.items[id]["status"] in ("ingested", "suggested"):
            self.items[id]["status"] = "disapproved"
        else:
            self.deleted.add(self.items[id]["persistentId"])

    def merge_away(self, id):
        self.items[id]["status"] = "deprecated"

    def relate(self, id, code, other):
        self.relations.append((self.items[id]["id"], code, self.items[other]["id"]))

    def related(self, id):
        """What a moderator sees of an item's latest version."""
        found = self._related("moderator", self.items[id])
        return {
            (each["relation"]["code"], self._latest(each["persistentId"])["sourceItemId"]) for each in found
        }

    def answer(self, request):
        return self.meddle(request, self._route(request))

    def _route(self, request):
        path = urlsplit(request.target).path
        if "%2F" in path.upper():
            return Answer(status=400)
        body = json.loads(request.body or "null")
        parts = [unquote(part) for part in path.split("/")[2:]]
        if parts == ["auth", "sign-in"]:
            good = body == {"username": "importer", "password": PASSWORD}
            return Answer(headers={"Authorization": TOKEN}) if good else Answer(status=401)
        signed_in = request.headers.get("Authorization") == TOKEN
        if request.method != "GET":
            if not signed_in:
                return Answer({"status": 403, "error": "Forbidden", "path": path}, 403)
            self.writes.append((request.method, path))
        role = self.role if signed_in else None

        def page(name, rows):
            number, size = int(request.query.get("page", 1)), int(request.query.get("perpage", 20))
            assert size <= 100
            counts = {"hits": len(rows), "count": size, "page": number, "pages": ceil(len(rows) / size)}
            return counts | {name: rows[(number - 1) * size : number * size]}

        match [request.method, *parts]:
            case ["GET", "auth", "me"] if signed_in:
                return Answer({"username": "importer", "role": role})
            case ["GET", "property-types"]:
                types = [self._type(code) for code in (*self.allowed, *self.value_types)]
                return Answer(page("propertyTypes", types))
            case ["GET", "vocabularies"]:
                return Answer(page("vocabularies", list(self.vocabularies.values())))
            case ["GET", "vocabularies", code] if code in self.vocabularies:
                concepts = page("concepts", list(self.concepts[code].values()))
                return Answer(self.vocabularies[code] | {"conceptResults": concepts})
            case ["GET", "vocabularies", vocabulary, "concepts", code] if code in self.concepts[vocabulary]:
                return Answer(self.concepts[vocabulary][code])
            case ["POST", "vocabularies", vocabulary, "concepts"]:
                assert not self.vocabularies[vocabulary]["closed"]
                if body["code"] in self.concepts[vocabulary]:
                    return refusal(f"Concept with code = '{body['code']}' already exists in vocabulary")
                return Answer(self.add(vocabulary, **body, candidate=request.query["candidate"] == "true"))
            case ["GET", "sources"]:
                return Answer(page("sources", self.sources))
            case ["POST", "sources"]:
                assert "{source-item-id}" in body["urlTemplate"]
                self.sources.append(body | {"id": len(self.sources) + 1})
                return Answer(self.sources[-1])
            case ["GET", "sources", source, "items", *id] if int(source) <= len(self.sources):
                visible = [each for each in self.versions if self._may_read(role, each)]
                own = [each for each in visible if each["source"]["id"] == int(source)]
                found = [each for each in own if not id or id[0] in each["sourceItemId"]]
                brief = [
                    {key: each[key] for key in ("id", "category", "label", "persistentId")} for each in found
                ]
                return Answer(page("items", brief))
            case ["GET", kind, id] if kind in CATEGORIES:
                found = self._read(role, id, approved=request.query.get("approved") != "false")
                return Answer(self._shown(role, found)) if found else Answer(status=404)
            case ["POST", kind] if kind in CATEGORIES:
                return self._store(kind, f"p{len(self.writes)}", body, approved=True)
            case ["PUT", kind, id] if kind in CATEGORIES and id not in self.deleted:
                return self._store(kind, id, body, approved=request.query.get("approved") != "false")
        return Answer(status=404)

    def _type(self, code):
        allowed = [self.vocabularies[each] for each in self.allowed.get(code, ())]
        return {"code": code, "type": self.value_types.get(code, "concept"), "allowedVocabularies": allowed}

    def _history(self, persistent_id):
        return [each for each in reversed(self.versions) if each["persistentId"] == persistent_id]

    def _latest(self, persistent_id):
        return next(iter(self._history(persistent_id)), None)

    def _may_read(self, role, version):
        own = role and version["by"] == "importer" and version["status"] != "deprecated"
        return version["status"] == "approved" or role == "moderator" or own

    def _read(self, role, persistent_id, approved):
        for version in [] if persistent_id in self.deleted else self._history(persistent_id):
            if version["status"] == "approved" if approved else self._may_read(role, version):
                return version
            if version["status"] == "deprecated":
                break
        return None

    def _shown(self, role, version):
        shown = {name: value for name, value in version.items() if name not in ("by", "role")}
        return shown | {"relatedItems": self._related(role, version)}

    def _related(self, role, version):
        ends = [(code, b) for a, code, b in self.relations if a == version["id"]]
        ends += [(INVERSES[code], a) for a, code, b in self.relations if b == version["id"]]
        by_id = {each["id"]: each for each in self.versions}
        return [
            {key: by_id[id][key] for key in ("id", "persistentId", "category", "label")}
            | {"relation": {"code": code, "inverseOf": INVERSES[code]}}
            for code, id in ends
            if self._shows_as_related(role, by_id[id])
        ]

    def _shows_as_related(self, role, version):
        if version["status"] == "deprecated" or version["persistentId"] in self.deleted:
            return False
        latest, approved = version is self._latest(version["persistentId"]), version["status"] == "approved"
        return {
            None: latest and approved,
            "contributor": latest if version["by"] == "importer" else approved,
            "system-contributor": False,
            "moderator": latest,
        }[role]

    def _append(self, version):
        version["id"] = max((each["id"] for each in self.versions), default=0) + 1
        for earlier in self._history(version["persistentId"]) if version["status"] == "approved" else ():
            if earlier["status"] == "approved":
                earlier["status"] = "deprecated"
        self.versions.append(version)
        return version

    def _copy(self, version, **changes):
        new = self._append(deepcopy(version) | changes)
        self.relations += [(new["id"], code, b) for a, code, b in self.relations if a == version["id"]]
        self.relations += [(a, code, new["id"]) for a, code, b in self.relations if b == version["id"]]
        return new

    def _refusal(self, body):
        problems = [(name, "field.required") for name in ("label", "description") if not body[name].strip()]
        if not all(re.fullmatch(JAVA_URL, each) for each in body["accessibleAt"]):
            problems.append(("accessibleAt", "field.invalid"))
        for number, each in enumerate(body["properties"]):
            code = each["type"]["code"]
            each["type"] = self._type(code)
            if "concept" in each:
                known = {c["uri"]: c for name in self.allowed[code] for c in self.concepts[name].values()}
                if not (concept := known.get(each["concept"]["uri"])):
                    problems.append((f"properties[{number}].concept.uri", "field.notExist"))
                each["concept"] = concept
            elif not re.fullmatch(VALUES[each["type"]["type"]], each["value"]):
                problems.append((f"properties[{number}].value", "field.invalid"))
        if problems:
            errors = [
                {"field": field, "code": code, "message": "It is not valid."} for field, code in problems
            ]
            return Answer({"status": 400, "errors": errors}, 400)
        # No validator checks lengths, so the database does.
        sizes = [(body["label"], 1024), (body["description"], 4096), (body["sourceItemId"], 255)]
        values = [*body["accessibleAt"], *(each.get("value", "") for each in body["properties"])]
        if any(len(text) > size for text, size in [*sizes, *((each, 2048) for each in values)]):
            return Answer({"status": 500, "error": "could not execute statement"}, 500)
        return None

    def _is_conflict(self, persistent_id, body):
        """Whether an update differs in two ways from the latest version and from its source's last."""
        history = self._history(persistent_id)
        from_source = next((each for each in history if each["role"] == "system-contributor"), None)
        if not (self.compares_with_source and from_source):
            return False
        one, other = history[0], from_source
        texts = any(len({body[name], one[name], other[name]}) == 3 for name in ("label", "description"))
        return texts or len(one["properties"]) != len(other["properties"])

    def _store(self, kind, id, body, approved):
        body["description"] = re.sub("</?b>", "**", body["description"])
        if refused := self._refusal(body):
            return refused
        if self._is_conflict(id, body):
            body["properties"].append({"type": self._type(FLAG), "value": "TRUE"})
        status = {"system-contributor": "ingested", "moderator": "approved" if approved else "suggested"}
        own = {"persistentId": id, "category": CATEGORIES[kind], "by": "importer", "role": self.role}
        before = self._latest(id)
        seen = {each["persistentId"] for each in self._related(self.role, before)} if before else set()
        related = body.pop("relatedItems", [])
        new = self._append(body | own | {"status": status.get(self.role, "suggested")})
        for each in related:
            other = self._latest(each["persistentId"])
            # A relation that the account could not see counts as new, and gives its other end a version.
            other = (
                other if each["persistentId"] in seen else self._copy(other, by="importer", role=self.role)
            )
            self.relations.append((new["id"], each["relation"]["code"], other["id"]))
        return Answer(self._shown(self.role, new))
