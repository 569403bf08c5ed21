# Each target sets up what it needs in .venv. ARGS is passed on: make run ARGS="--port 8600".

PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal
# Or each of the many Pythons that tests start would compile every module again.
export PYTHONDONTWRITEBYTECODE =

.PHONY: run test quick benchmark lint chromium

run: .venv/installed
	$(BIN)/rsfeas $(ARGS)

# Tests and benchmarks already use every core, so threads inside NumPy only get in their way.
test quick benchmark: export OPENBLAS_NUM_THREADS = 1

test: chromium
	$(PYTEST) $(ARGS)

# About a minute: no browser, and no test that is marked slow.
quick: .venv/installed-dev
	$(PYTEST) --ignore tests/browser -m "not slow" $(ARGS)

benchmark: chromium
	$(BIN)/python -m benchmarks $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

chromium: .venv/installed-dev
	@command -v chromium-headless-shell || command -v chromium \
		|| command -v chromium-browser || command -v google-chrome \
		|| $(BIN)/python -m playwright install chromium \
		|| { echo "Install Chromium (on Debian: apt install chromium) and try again."; exit 1; }

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --requirement requirements.txt
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --no-compile --editable ".[dev]"
	touch .venv/installed $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "rsfeas needs Python 3.11 or later. Name one with: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
