PYTHON ?= python3
# An installed uv is used. Otherwise a private copy is put in .tools, through pip.
UV := $(or $(shell command -v uv 2>/dev/null),.tools/bin/uv)
RUN := $(UV) run --locked

.PHONY: demo test lint docs bench bench-scale bench-server postgres typescript

demo: | $(UV)
	$(RUN) python examples/demo.py

test: | $(UV)
	$(RUN) pytest -n auto

# Without these two, `make test` skips the tests that need them.
postgres:
	$(PYTHON) -m devtools.postgres

typescript:
	npm ci --prefix tests/typescript --no-audit --no-fund

lint: | $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports --no-logo

# SUITE is one or more suite folders; by default, those in benchmarks/suites.
bench: | $(UV)
	$(RUN) --group bench python -m benchmarks.run $(SUITE)

bench-scale: | $(UV)
	$(RUN) python -m benchmarks.scale $(SIZES)

bench-server: | $(UV)
	$(RUN) python -m benchmarks.load $(OPTIONS)

docs: | $(UV)
	$(RUN) python docs/generate.py

# Some systems' Python lacks venv and some lacks pip, so either will do.
.tools/bin/uv:
	$(PYTHON) -m pip install --quiet --target .tools uv \
		|| { $(PYTHON) -m venv .tools && .tools/bin/pip install --quiet uv; }
