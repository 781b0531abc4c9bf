"""A Marketplace on loopback, with the habits of the real one that a client can trip over."""

import json
import re
from copy import deepcopy
from math import ceil
from urllib.parse import unquote, urlsplit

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
        self.allowed = {"keyword": ["sshoc-keyword"], "activity": ["tasks"], "year": []}
        self.sources, self.versions, self.writes = [], [], []
        self.meddle = lambda request, answer: answer
        """Sees each request once it has had its effect, and gives the answer to send."""

    def add(self, vocabulary, code, label, candidate=False, **more):
        uri = self.vocabularies[vocabulary]["namespace"] + code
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
        """As a moderator."""
        item = deepcopy(self.items[id]) | {"id": len(self.versions) + 1, "status": "approved"} | changes
        item["properties"] = [
            p for p in item["properties"] if p.get("concept", {}).get("label") not in without
        ]
        self.versions.append(item)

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
        pending_too = signed_in and request.query.get("approved") == "false"
        visible = [each for each in self.versions if pending_too or each["status"] == "approved"]

        def page(name, rows):
            number, size = int(request.query.get("page", 1)), int(request.query.get("perpage", 20))
            assert size <= 100
            counts = {"hits": len(rows), "count": size, "page": number, "pages": ceil(len(rows) / size)}
            return counts | {name: rows[(number - 1) * size : number * size]}

        match [request.method, *parts]:
            case ["GET", "property-types"]:
                return Answer(page("propertyTypes", [self._type(code) for code in self.allowed]))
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
                own = [each for each in visible if each["source"]["id"] == int(source)]
                found = [each for each in own if not id or id[0] in each["sourceItemId"]]
                brief = [
                    {key: each[key] for key in ("id", "category", "label", "persistentId")} for each in found
                ]
                return Answer(page("items", brief))
            case ["GET", kind, id] if kind in CATEGORIES:
                found = [each for each in visible if each["persistentId"] == id]
                return Answer(found[-1]) if found else Answer(status=404)
            case ["POST", kind] if kind in CATEGORIES:
                return self._store(kind, f"p{len(self.writes)}", body)
            case ["PUT", kind, id] if kind in CATEGORIES:
                return self._store(kind, id, body)
        return Answer(status=404)

    def _type(self, code):
        allowed = [self.vocabularies[each] for each in self.allowed[code]]
        return {"code": code, "type": "concept" if allowed else "int", "allowedVocabularies": allowed}

    def _store(self, kind, id, body):
        if not body["description"].strip() or len(body["label"]) > 40:
            error = {"field": "label", "code": "field.invalid", "message": "Label is too long."}
            return Answer({"status": 400, "errors": [error]}, 400)
        for each in body["properties"]:
            code = each["type"]["code"]
            each["type"] = self._type(code)
            if "concept" in each:
                known = {c["uri"]: c for name in self.allowed[code] for c in self.concepts[name].values()}
                if each["concept"]["uri"] not in known:
                    return refusal("Concept does not exist.")
                each["concept"] = known[each["concept"]["uri"]]
        own = {
            "id": len(self.versions) + 1,
            "persistentId": id,
            "category": CATEGORIES[kind],
            "status": "ingested",
        }
        self.versions.append(body | own | {"description": re.sub("</?b>", "**", body["description"])})
        return Answer(self.versions[-1])
