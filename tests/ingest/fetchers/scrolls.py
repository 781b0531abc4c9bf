"""Stand-ins for servers that page by a search engine's scroll, which moves on with every request."""

from itertools import count

from tests.fixtures.web import Answer


class Scroll:
    """`faults` has what is sent in place of a page, by the numbers of the list and of the request."""

    def __init__(self, size, per_page=2, faults=None):
        self.records = [f"r{number}" for number in range(size)]
        self.per_page, self.faults = per_page, faults or {}
        self.lists = self.requests = 0

    def take(self, fresh):
        if fresh:
            self.lists, self.requests = self.lists + 1, 0
        self.requests += 1
        return self.records[(self.requests - 1) * self.per_page :][: self.per_page]

    def send(self, answer):
        return self.faults.get((self.lists, self.requests), answer)


class Invenio(Scroll):
    """A token holds the scroll, a random seed and a page number. The end is worked out from that number."""

    announces = True
    seeds = count()

    def __call__(self, request):
        token = request.query.get("resumptionToken")
        number = int(token.partition("-")[0]) if token else 1
        found = self.take(fresh=not token)
        records = "".join(f"<record><header><identifier>{id}</identifier></header></record>" for id in found)
        following = f"{number + 1}-{next(self.seeds)}" if number * self.per_page <= len(self.records) else ""
        size = f'completeListSize="{len(self.records)}"' if self.announces else ""
        listing = f"<ListRecords>{records}<resumptionToken {size}>{following}</resumptionToken></ListRecords>"
        return self.send(Answer(f'<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">{listing}</OAI-PMH>'))


class Crossref(Scroll):
    """The cursor stays the same, and an empty page ends the list. It is offered as a link too."""

    announces = True

    def __call__(self, request):
        items = [{"id": id} for id in self.take(fresh="cursor" not in request.query)]
        message = {"items": items, "next-cursor": "scroll"}
        message["link"] = f"?cursor=scroll&page={self.requests + 1}" if items else None
        total = {"total-results": len(self.records)} if self.announces else {}
        return self.send(Answer({"message": message | total}))
