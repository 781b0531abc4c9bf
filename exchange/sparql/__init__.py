"""Reading the triplestore: the endpoint, the query page, and what an IRI resolves to."""
