PYTHON ?= python3
VENV ?= .venv
# seeded, or thorough: twenty times the examples, drawn afresh each run.
PROFILE ?= seeded

BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
READY := $(VENV)/.ready
TORCH := $(shell grep '^torch==' constraints.txt)
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal --hypothesis-profile $(PROFILE)
DATA := $(or $(EXPRESSIVITY_DATA),../shared/data/paper)

UNSERVED = $(shell $(PYTHON) .ci/check_python.py 2>/dev/null || echo "cannot be run")
CHECK_PYTHON = $(if $(UNSERVED),$(error $(PYTHON) $(UNSERVED). Name another: make PYTHON=python3.13))

.PHONY: demo docs test test-slow lint wheel-check torch

demo: $(READY)
	$(BIN)/expressivity verify
	@if $(BIN)/python -c 'import sys, wl; sys.exit(not wl.datasets.find("MUTAG", sys.argv[1]))' \
			"$(DATA)" 2>/dev/null; then \
		set -x; $(BIN)/expressivity train MUTAG --data-dir "$(DATA)" --epochs 50; \
	else \
		echo "MUTAG is not at hand (\`expressivity train MUTAG\` downloads it)."; \
		echo "Training on a generated set instead, which sum can learn and mean cannot."; \
		set -x; $(BIN)/expressivity train HUBS --model gin-0 --model mean-mlp --epochs 50; \
	fi

test: $(READY)
	$(PYTEST) -m "not slow"

test-slow: $(READY)
	$(PYTEST) -m slow

docs: $(READY)
	rm -rf docs/_build
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs . docs/_build/html
	@echo "Open docs/_build/html/index.html"

wheel-check:
	PYTHON=$(PYTHON) .ci/check-install

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	npx --yes @biomejs/biome@2.6.11 ci --error-on-warnings

$(READY): pyproject.toml constraints.txt
	@$(CHECK_PYTHON)
	@$(MAKE) --no-print-directory torch
	$(PIP) --editable ".[dev]"
	@touch $@

# On Linux, PyPI's torch brings gigabytes of CUDA libraries. Without a GPU, take the CPU build:
# from pip's own sources if they have it, or else from PyTorch's.
torch:
	@$(CHECK_PYTHON)
	$(PYTHON) -m venv $(VENV)
	@if [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then \
		echo "No GPU: installing the CPU build of torch."; \
		$(PIP) --no-deps "$(TORCH)+cpu" 2>/dev/null || \
		$(PIP) --no-deps --index-url https://download.pytorch.org/whl/cpu "$(TORCH)+cpu"; \
	fi
