PYTHON ?= python3

# Every path is relative, so the checkout's own path may hold spaces.
VENV_PYTHON := .venv/bin/python
INSTALLED := .venv/.installed
# Two processes of one thread each: more threads would spin while they wait for a core.
PYTEST := PATH="$$PWD/.venv/bin:$$PATH" OMP_NUM_THREADS=1 $(VENV_PYTHON) -m pytest -n 2 --dist loadfile --no-loadscope-reorder

# Compiling only what gets imported, and once, saves minutes: the tests start hundreds of processes.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-integration test-all lint pins

demo: $(INSTALLED)
	.venv/bin/boxscribe demo

test: $(INSTALLED)
	$(PYTEST) -m 'not integration and not slow'

test-integration: $(INSTALLED)
	$(PYTEST) -m 'integration and not slow'

test-all: $(INSTALLED)
	$(PYTEST)

lint: $(INSTALLED)
	$(VENV_PYTHON) -m ruff check .
	$(VENV_PYTHON) -m ruff format --check .
	$(VENV_PYTHON) -m mypy
	.venv/bin/lint-imports

# Pin what is installed in .venv. A local version (torch's +cpu) is left off, as it differs between machines.
pins: $(INSTALLED)
	$(VENV_PYTHON) -m pip freeze --all --exclude-editable --exclude pip > .venv/frozen.txt
	{ echo '# Written by `make pins`.'; sed 's/+.*//' .venv/frozen.txt; } > constraints.txt
	touch $(INSTALLED)

# The marker is written last, and an environment without one is made afresh.
$(INSTALLED): pyproject.toml constraints.txt
	@"$(PYTHON)" -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
		echo "boxscribe needs Python 3.11 or newer, and '$(PYTHON)' isn't that. Name one: make PYTHON=python3.11" >&2; \
		exit 2; }
	test -f $@ || "$(PYTHON)" -m venv --clear .venv
	rm -f $@
	$(VENV_PYTHON) -m pip install --no-compile --constraint constraints.txt --editable '.[dev]'
	touch $@
