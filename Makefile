PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
FLOORS ?= .venv-floors
BIN = $(VENV)/bin

.PHONY: demo test floors lint bench

demo: $(VENV)/.has-core
	$(BIN)/audiosep separate samples/mix.wav -k 4

# TESTS is passed to pytest, to run only some.
test: $(VENV)/.has-test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(TESTS)

# The tests, in an environment of their own with the oldest releases that pyproject.toml allows.
floors: $(FLOORS)/floors.txt
	$(MAKE) test VENV=$(FLOORS) CONSTRAINTS=$<

$(FLOORS)/floors.txt: pyproject.toml
	mkdir -p $(@D)
	grep -oE '"[a-z-]+(\[[a-z]+\])?>=[0-9.]+' $< | sed -E 's/"([a-z-]+).*>=/\1==/' > $@

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# CORPUS is a folder of recordings, laid out as benchmarks/README.md says.
bench: $(VENV)/.has-bench
	$(BIN)/python benchmarks/performance.py
ifdef CORPUS
	$(BIN)/python benchmarks/speed.py solver --corpus "$(CORPUS)"
	$(BIN)/python benchmarks/speed.py command --corpus "$(CORPUS)"
	$(BIN)/python benchmarks/quality.py --peers --corpus "$(CORPUS)"
	$(BIN)/python benchmarks/naming.py --corpus "$(CORPUS)"
	$(BIN)/python benchmarks/marking.py --corpus "$(CORPUS)"
	$(BIN)/python benchmarks/stereo.py --corpus "$(CORPUS)"
	$(BIN)/python benchmarks/rooms.py --corpus "$(CORPUS)"
	$(BIN)/python benchmarks/denoising.py --corpus "$(CORPUS)"
endif

$(VENV)/.has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet $(addprefix --constraint ,$(CONSTRAINTS)) --editable ".$(if $(filter core,$*),,[$*])"
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)
