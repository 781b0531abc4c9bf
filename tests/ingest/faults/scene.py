"""A portal with one source whose every edition gives another graph, and a decision that must last."""

from contextlib import contextmanager

from tests.fixtures.catalogue import ACT, KEYWORDS, Catalogue, Exported
from tests.fixtures.portal import wait_for

HEADER = "id,title,year,activities,topics,teams,after\n"
DECIDE = f"""
from tests.fixtures.decisions import map_to
map_to(None, ["{KEYWORDS}python"], ["{ACT}ner"])
"""


class Scene:
    def __init__(self, portal, folder):
        self.portal, self.folder, self.edition = portal, folder, 0
        self.catalogue = Catalogue(folder / "project")
        self.next_edition()
        portal.run("load", self.catalogue.folder)
        portal.run("ingest")
        portal.python(DECIDE)

    def next_edition(self, more=0):
        """It keeps one record, withdraws one and adds one. Gives the numbers of the old and the new."""
        self.edition += 1
        rows = ["kept,Kept,,,python,,\n", f"c{self.edition},New,,,python|topic{self.edition},,\n"]
        # Their parts are smaller than their file, but the notes on their years are larger.
        rows += [f"more{n},More of the same,soon,,python,,\n" for n in range(more)]
        self.catalogue.write("courses.csv", HEADER + "".join(rows))
        return self.edition - 1, self.edition

    def graph(self):
        self.portal.run("export", "csv", self.folder / "graph", "--force")
        return Exported.read(self.folder / "graph")

    def assert_shows(self, edition, more=0):
        graph, ids = self.graph(), {"kept", f"c{edition}", *(f"more{n}" for n in range(more))}
        assert graph.records() == ids
        decided = {(id, "activity", f"{ACT}ner") for id in ids}
        assert set(graph.edges) == {*decided, (f"c{edition}", "keyword", f"{KEYWORDS}topic{edition}")}


class ServedScene(Scene):
    def __init__(self, portal, folder, broker=""):
        super().__init__(portal, folder)
        self.token, self.broker = portal.token("curator"), broker
        portal.env["KGPORTAL_SETTINGS"] = "tests.ingest.faults.gated_settings"
        self.serve()

    def serve(self):
        self.server = self.portal.serve(self.broker)

    def api(self, method, path, json=None):
        status, body = self.server.request(method, f"/api/v1/{path}", self.token, json)
        assert status < 300, body
        return body

    def start(self):
        return self.api("POST", "sources/courses/runs/")["id"]

    def run(self, id):
        return self.api("GET", f"runs/{id}/")

    def wait_for(self, condition, what):
        try:
            return wait_for(condition, what)
        except AssertionError as error:
            error.add_note(f"The server's last words:\n{self.server.output[-3000:]}")
            raise

    def end_of(self, id):
        self.wait_for(lambda: self.run(id)["status"] not in ("queued", "running"), f"the end of run {id}")
        return self.run(id)

    def awaiting(self):
        return {each["label"]: each["occurrences"] for each in self.api("GET", "candidates/")["results"]}

    def assert_succeeds(self, id, edition):
        assert (run := self.end_of(id))["status"] == "succeeded", run["error"]
        self.assert_shows(edition)
        assert self.awaiting() == {f"topic{edition}": 1}
        assert sum(field["values"] for field in run["coverage"]) == 3

    @contextmanager
    def gate(self, stage):
        """Gives a function that waits for a worker to get there, and tells its process id."""
        gate, arrival = (self.portal.home / f"{name}-{stage}" for name in ("gate", "at"))
        arrival.unlink(missing_ok=True)
        gate.touch()
        try:
            yield lambda: int(
                self.wait_for(lambda: arrival.exists() and arrival.read_text(), f"the stage {stage}")
            )
        finally:
            gate.unlink()
