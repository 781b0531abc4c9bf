"""docs/architecture.md is a true map of the code."""

import re
import tomllib
from importlib.util import find_spec

from tests.fixtures.portal import ROOT

PAGE = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
NAMES = set(re.findall(r"`([^`\n]+)`", PAGE))
SECTIONS = dict(re.findall(r"(?ms)^### `(\w+)`(.*?)(?=^#)", PAGE))
# Folders that mean the same wherever they are, and that the page explains once.
CONVENTIONAL = {"api", "management", "migrations", "models", "templatetags", "views"}


def test_every_path_and_module_that_it_names_exists():
    paths = {name for name in NAMES if "/" in name and not name.startswith("../")}
    assert sorted(path for path in paths if not (ROOT / path).exists()) == []
    assert [module for module in re.findall(r"python -m ([\w.]+)", PAGE) if not find_spec(module)] == []


def test_a_name_is_defined_in_the_file_given_for_it():
    placed = re.findall(r"`(\w+)`[\w\s]*\(`(\S+\.py)`\)", PAGE)
    assert placed
    for name, path in placed:
        assert re.search(rf"(?m)^(class |def )?{name}\b", (ROOT / path).read_text()), f"{name} in {path}"


def test_every_package_and_sub_package_is_named():
    packages = {file.parent.name for file in ROOT.glob("*/__init__.py")} - {"benchmarks", "tests"}
    assert SECTIONS.keys() == packages
    assert CONVENTIONAL <= NAMES
    folders = [
        file.parent.relative_to(ROOT) for top in packages for file in (ROOT / top).rglob("__init__.py")
    ]
    unnamed = [str(each) for each in folders if str(each) not in NAMES and not CONVENTIONAL & set(each.parts)]
    assert sorted(unnamed) == []


def test_its_order_is_the_one_that_import_linter_holds():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    top, *inner = [each for each in contracts if each["type"] == "layers"]
    assert " < ".join(reversed(top["layers"])) in PAGE
    listed = {name: re.findall(r"(?m)^\| `\w+/(\w+)` \|", text) for name, text in SECTIONS.items()}
    assert listed == {each["containers"][0]: each["layers"][::-1] for each in inner}
