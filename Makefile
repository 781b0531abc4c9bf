PYTHON ?= python3
PORT ?= 8000
# Options for pytest, such as ARGS="tests/ingest -x".
ARGS ?= --numprocesses=auto --maxprocesses=4 --maxschedchunk=10

BIN := .venv/bin

.PHONY: install dev demo quick test bench lint constraints

# What running needs; and with it, the tools for tests and checks.
install: .venv/installed
dev: .venv/installed-dev

.venv/installed-dev: EXTRAS = [dev]
.venv/installed .venv/installed-dev: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("kgportal needs Python 3.11 or later. Name one with: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@echo 'Installing the pinned dependencies. The first time takes a minute or two.'
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.$(EXTRAS)'
	touch .venv/installed $@

demo: install
	exec $(BIN)/kgportal serve --demo --port $(PORT)

quick: dev
	$(BIN)/pytest -m 'not slow' $(ARGS)

test: dev
	$(BIN)/pytest $(ARGS)

# NAMES="ingestion review" runs only those.
bench: dev
	$(BIN)/python -m compileall -q kgportal vocabularies mappings ingest curation exchange linkage publishing projects
	$(BIN)/python -m benchmarks $(NAMES)

# A scratch home keeps the checks away from any real portal.
lint: dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	export KGPORTAL_HOME="$$(mktemp -d)" DATABASE_URL= && trap 'rm -r "$$KGPORTAL_HOME"' EXIT && \
	$(BIN)/mypy && \
	$(BIN)/python manage.py makemigrations --check --dry-run && \
	$(BIN)/python manage.py spectacular --validate --fail-on-warn --file /dev/null

# Pins what pyproject.toml names, for every platform. Needs uv; ARGS=--upgrade moves the pins forward.
constraints: ARGS =
constraints:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --no-annotate --no-header \
		--quiet --output-file constraints.txt $(ARGS)
