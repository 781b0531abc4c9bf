from exchange.models import exports, marketplace, rdf  # noqa: F401
