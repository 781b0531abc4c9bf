"""The block-level elements of HTML and of common XML formats, which separate words."""

_BLOCK_NAMES = (
    # HTML
    "address article aside blockquote body br caption center dd details dialog div dl dt fieldset figcaption",
    "figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr html legend li main menu nav ol option p pre",
    "section summary table tbody td tfoot th thead title tr ul",
    # JATS, in which Crossref and PubMed Central write abstracts
    "abstract abstracttext boxed-text break def def-item def-list disp-formula disp-quote fig fn kwd label",
    "list list-item sec subtitle table-wrap trans-abstract verse-line",
    # TEI and EAD
    "ab addrline cb cell chronitem div1 div2 div3 entry item l lb lg note pb row sp speaker stage",
    # DocBook, Elsevier and OpenDocument
    "itemizedlist line-break listitem orderedlist para paragraph section-title simpara simple-para",
)
_BLOCKS = frozenset(" ".join(_BLOCK_NAMES).split())


def is_block(name: str) -> bool:
    """Whether an element is a paragraph, a line break or the like. Its prefix or namespace is ignored."""
    return name.rpartition("}")[2].rpartition(":")[2].lower() in _BLOCKS
