PYTHON ?= python3
# An installed uv is used. Otherwise a private copy is put in .tools, through pip.
UV := $(or $(shell command -v uv 2>/dev/null),.tools/bin/uv)
RUN := $(UV) run --locked

.PHONY: demo test lint docs bench bench-scale

demo: | $(UV)
	$(RUN) python examples/demo.py

test: | $(UV)
	$(RUN) pytest -n auto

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

docs: | $(UV)
	$(RUN) python docs/generate.py

# Some systems' Python lacks venv and some lacks pip, so either will do.
.tools/bin/uv:
	$(PYTHON) -m pip install --quiet --target .tools uv \
		|| { $(PYTHON) -m venv .tools && .tools/bin/pip install --quiet uv; }
