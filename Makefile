# Each target sets up what it needs, in .venv and .tools, with the versions in constraints.txt.

UV_VERSION := 0.14.0
UV := $(or $(shell command -v uv 2>/dev/null),$(CURDIR)/.tools/uv/bin/uv)
BIN := .venv/bin

.PHONY: demo test lint bench pin schemas clis

demo: .venv/.runtime
	@$(BIN)/yard demo

test: .venv/.dev clis
	UV=$(UV) $(BIN)/pytest -n 3 --dist worksteal --maxfail=10

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin
	$(BIN)/lint-imports

bench: .venv/.dev clis
	UV=$(UV) $(BIN)/python -m tests.bench $(ARGS)

# Rewrites constraints.txt from pyproject.toml.
pin: | $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra dev pyproject.toml -o constraints.txt

# Rewrites schemas/json from the models.
schemas: .venv/.dev
	$(BIN)/python -m schemas.export

clis: .venv/.dev
	@$(BIN)/python -m tests.support.agent_clis

$(BIN)/python: | $(UV)
	$(UV) venv --quiet --allow-existing --python '>=3.11' .venv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/python $(UV)
	$(UV) pip install --quiet --python .venv --compile-bytecode -c constraints.txt -e .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python $(UV)
	$(UV) pip install --quiet --python .venv --compile-bytecode -c constraints.txt -e '.[dev]'
	@touch $@ .venv/.runtime

# Debian's Python may have pip but no venv module, and other systems the reverse.
$(CURDIR)/.tools/uv/bin/uv:
	python3 -m pip install --quiet --target .tools/uv uv==$(UV_VERSION) 2>/dev/null || \
		(python3 -m venv .tools/uv && .tools/uv/bin/pip install --quiet uv==$(UV_VERSION))
