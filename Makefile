PYTHON ?= python3
# An installed uv is used. Otherwise a private copy is put in .tools, through pip.
UV := $(or $(shell command -v uv 2>/dev/null),.tools/bin/uv)
RUN := $(UV) run --locked
# The tests start hundreds of processes, so compile once, whatever the environment says.
unexport PYTHONDONTWRITEBYTECODE
# A new environment gets the system's Python if that will do. One from pyenv is a fifth slower.
ifeq ($(wildcard .venv)$(shell /usr/bin/python3 -c 'import sys; print((3, 11) <= sys.version_info < (3, 15))' 2>/dev/null),True)
export UV_PYTHON ?= /usr/bin/python3
endif
# Thousands of short-lived ledgers are quicker in memory. They take up to 1 GB, and include scripts.
IN_MEMORY = $(shell { [ "$$(df --output=avail /dev/shm | tail -1)" -gt 4000000 ] \
	&& ! findmnt -O noexec /dev/shm >/dev/null && echo TMPDIR=/dev/shm; } 2>/dev/null)

.PHONY: demo test test-thorough test-firefox test-frameworks test-llm test-clients coverage format lint generate bench bench-speed bench-scale bench-server bench-failover bench-page bench-files bench-everything bench-hooks bench-fortnight bench-startup bench-code bench-rivals bench-anchors judge encoder-graphs screenshots postgres vendor

demo: | $(UV)
	$(RUN) python examples/demo.py

# The quick tests, on SQLite. FULL=1 adds the slow ones and other ledgers. ONLY names some tests.
test: | $(UV)
	$(IN_MEMORY) $(RUN) pytest -n auto $(ONLY)

test-thorough: | $(UV)
	THOROUGH=1 FULL=1 $(RUN) pytest -n auto $(ONLY)

# The page in Debian's firefox-esr, which lacks a command that later Playwrights send.
test-firefox: | $(UV)
	FIREFOX=/usr/bin/firefox-esr FULL=1 $(RUN) --with 'playwright==1.60.*' \
		python -m pytest $(or $(ONLY),tests/server/test_page_hosting.py)

# The four agent frameworks with scripted models, in an environment of their own.
test-frameworks: | $(UV)
	UV_PROJECT_ENVIRONMENT=.tools/frameworks OTEL_SDK_DISABLED=true LANGSMITH_TRACING=false \
		$(IN_MEMORY) $(RUN) --group frameworks pytest -q tests/integrations/check_*.py

# Measuring writes files and loads modules, which the two tests that are left out forbid.
coverage: export COVERAGE_FILE = $(CURDIR)/.tools/coverage/data
coverage: | $(UV)
	$(RUN) coverage erase
	$(IN_MEMORY) FULL=1 $(RUN) coverage run -m pytest -n auto $(ONLY) \
		-k "not full_disk_is_never and not statusline_counts_and_loads"
	$(RUN) coverage combine --quiet
	$(RUN) coverage report

# Fetches llama.cpp and a small model, about 2 GB in all, and takes a few minutes.
test-llm: | $(UV)
	$(RUN) --with gguf --with ml-dtypes --with safetensors python -m devtools.llama
	$(RUN) pytest tests/llm/check_llama.py -rA

# Runs five real coding agents against a scripted model on loopback. They take 1.5 GB.
test-clients: .tools/clients/node_modules | $(UV)
	$(RUN) pytest tests/clients/check_clients.py $(OPTIONS)

# Two of them link their program into place with a script. No other package's script is run.
.tools/clients/node_modules: tests/clients/package.json
	mkdir -p .tools/clients && cp $< .tools/clients/
	npm install --prefix .tools/clients --no-audit --no-fund --ignore-scripts
	node $@/@anthropic-ai/claude-code/install.cjs
	HOME=$(CURDIR)/.tools/clients node $@/opencode-ai/postinstall.mjs
	touch $@

# Without these two, or Chromium, `make test` skips the tests that need them.
postgres:
	$(PYTHON) -m devtools.postgres

node_modules: package-lock.json
	npm ci --no-audit --no-fund --ignore-scripts
	touch node_modules

vendor: node_modules
	node web/vendor.js src/brainconnect/server/static/vendor

format: | $(UV)
	$(RUN) ruff check --fix-only --quiet .
	$(RUN) ruff format .

lint: node_modules | $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports --no-logo
	npx biome ci --error-on-warnings
	mkdir -p .tools && $(RUN) python web/openapi.py > .tools/openapi.json
	npx openapi-typescript .tools/openapi.json --default-non-nullable false -o .tools/api.d.ts
	npx tsc

# SUITE is one or more suite folders; by default, those in benchmarks/suites. A folder of git
# repositories will do too.
bench: | $(UV)
	$(RUN) --group bench python -m benchmarks.run $(SUITE)

bench-speed: | $(UV)
	$(RUN) --group bench python -m benchmarks.speed $(SUITE) $(OPTIONS)

bench-scale: | $(UV)
	$(RUN) python -m benchmarks.scale $(SIZES)

bench-server: | $(UV)
	$(RUN) python -m benchmarks.load $(OPTIONS)

# Needs root, nginx and PgBouncer.
bench-failover: | $(UV)
	$(RUN) python -m benchmarks.failover $(OPTIONS)

bench-page: | $(UV)
	$(RUN) python -m benchmarks.page $(OPTIONS)

bench-files: | $(UV)
	$(RUN) python -m benchmarks.files $(SIZES)

bench-everything: | $(UV)
	$(RUN) python -m benchmarks.everything $(SIZES)

bench-hooks: | $(UV)
	$(RUN) python -m benchmarks.hooks $(OPTIONS)

bench-fortnight: | $(UV)
	$(RUN) python -m benchmarks.fortnight $(OPTIONS)

bench-startup: | $(UV)
	$(RUN) python -m benchmarks.startup

bench-code: | $(UV)
	$(RUN) python -m benchmarks.learning $(OPTIONS)

bench-rivals: | $(UV)
	$(RUN) python -m benchmarks.rivals $(OPTIONS)

bench-anchors: | $(UV)
	$(RUN) python -m benchmarks.anchors $(OPTIONS)

# Trains the judge's layer again, which takes about 10 minutes on two cores.
judge: | $(UV)
	$(RUN) --with 'torch==2.13.*' --with onnx python -m devtools.judge

# Writes the weightless ONNX graphs that the embedding models run on.
encoder-graphs: | $(UV)
	$(RUN) --with onnx python -m devtools.encoder_graphs

# Every page, in both themes and at a phone's width, into .tools/screenshots; and the README's.
screenshots: | $(UV)
	$(RUN) python -m devtools.screenshots

# Brain's table, the exports and the reference, from the operations and commands.
generate: | $(UV)
	$(RUN) python -m devtools.generate
	$(RUN) python docs/generate.py

# Some systems' Python lacks venv and some lacks pip, so either will do.
.tools/bin/uv:
	$(PYTHON) -m pip install --quiet --target .tools uv \
		|| { $(PYTHON) -m venv .tools && .tools/bin/pip install --quiet uv; }
