"""Small files that stand for huge ones, and a way to read them under a cap on memory and time."""

import gzip
import io
import multiprocessing
import resource
import zipfile
from pathlib import Path

import openpyxl

from kgportal.errors import PortalError

CPU_SECONDS = 15
MEMORY = 2 << 30

RDF = 'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="https://example.org/"'
DEEP = 100_000


def capped(action):
    """`refused: MESSAGE`, `read: RESULT`, or how the process that ran the action came to grief."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def run():
        size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (size + MEMORY, size + MEMORY))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        try:
            sender.send(f"read: {action()!r:.2000}")
        except PortalError as error:
            sender.send(f"refused: {error!s:.2000}")
        except BaseException as error:
            sender.send(f"fault: {error!r:.2000}")

    process = context.Process(target=run)
    process.start()
    sender.close()
    process.join()
    try:
        return receiver.recv()
    except EOFError:
        return f"killed: signal {-process.exitcode}"


def rdf_xml(body, doctype=""):
    return f'{doctype}<rdf:RDF {RDF}><e:T rdf:about="https://example.org/a">{body}</e:T></rdf:RDF>'.encode()


def laughs():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    return rdf_xml("<e:p>&e10;</e:p>", f'<!DOCTYPE r [<!ENTITY e0 "ha">{entities}]>')


def unused_laughs():
    """A parser that expands entities where they are declared meets these; one that waits does not."""
    return laughs().replace(b"<e:p>&e10;", b"<e:p>ha")


def long_entity():
    return rdf_xml(f"<e:p>{'&e;' * 100_000}</e:p>", f'<!DOCTYPE r [<!ENTITY e "{"a" * 100_000}">]>')


def deep_xml():
    return rdf_xml("<e:p><e:T>" * DEEP + "</e:T></e:p>" * DEEP)


def deep_json():
    return b'{"@id": "https://example.org/a", ' + b'"https://example.org/p": {' * DEEP + b"}" * (DEEP + 1)


def deep_triple_terms():
    return b"@prefix : <https://example.org/> . :a :p " + b"<<( :a :p " * DEEP + b":b" + b" )>>" * DEEP + b"."


def chained_terms():
    """A flat JSON-LD context in which each term is defined by the next."""
    terms = ", ".join(f'"t{n}": "t{n + 1}:a/"' for n in range(DEEP))
    return f'{{"@context": {{{terms}, "t{DEEP}": "https://example.org/"}}, "t0": "a"}}'.encode()


def deep_yaml():
    return b"a: " + b"[" * DEEP + b"]" * DEEP


def many_aliases():
    lines = (f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]" for n in range(10))
    return "\n".join(["a0: &a0 [ha]", *lines]).encode()


def long_aliases():
    return f"a: &a {'a' * 100_000}\nb: &b [{'*a, ' * 200}]\nc: [{'*b, ' * 200}]".encode()


def merged_aliases():
    lines = (f"a{n + 1}: &a{n + 1} {{<<: [{', '.join([f'*a{n}'] * 10)}]}}" for n in range(10))
    return "\n".join(["a0: &a0 {k: v}", *lines]).encode()


def endless_line():
    return gzip.compress(b"id\n") + gzip.compress(b"a" * (1 << 24)) * 5


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def swollen(archive):
    """The archive, with its last member declared to unpack to 3 GiB."""
    at = archive.rindex(b"PK\x01\x02") + 24
    return archive[:at] + (3 << 30).to_bytes(4, "little") + archive[at + 4 :]


def workbook(last_row=""):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["value", "concept"])
    book.save(file)
    with zipfile.ZipFile(file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    members[sheet] = members[sheet].replace(b"</sheetData>", f"{last_row}</sheetData>".encode())
    return zipped(members)


def far_cell(place, quote='"'):
    return workbook(f"<row><c r={quote}{place}{quote}><v>1</v></c></row>")


def repeated_cells():
    names = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table")
    )
    content = f"""<office:document-content {names}><office:body><office:spreadsheet>
        <table:table table:name="a"><table:table-row table:number-rows-repeated="1000000">
        <table:table-cell table:number-columns-repeated="90" office:value-type="float" office:value="1"/>
        </table:table-row></table:table></office:spreadsheet></office:body></office:document-content>"""
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})
