import pytest

from kgportal import environment


@pytest.mark.parametrize(("query", "seconds"), [("", 600), ("?conn_max_age=0", 0)])
def test_postgresql_connections_are_kept_unless_the_address_says_not(monkeypatch, tmp_path, query, seconds):
    monkeypatch.setenv("DATABASE_URL", f"postgresql://ann@127.0.0.1/portal{query}")
    config = environment.database(tmp_path / "unused")
    assert (config["CONN_MAX_AGE"], config["CONN_HEALTH_CHECKS"]) == (seconds, True)


def test_a_setting_with_a_default_can_be_turned_off(monkeypatch):
    name = "KGPORTAL_EMBEDDING_MODEL"
    for value, meant in {"off": "", "None": "", "0": "", "": "", "a/b": "a/b"}.items():
        monkeypatch.setenv(name, value)
        assert environment.unless_off(name, "default") == meant
    monkeypatch.delenv(name)
    assert environment.unless_off(name, "default") == "default"
