# Every target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet
OUT ?= out/paper

.PHONY: demo install test lint man bench paper paper-ccl clean
.DELETE_ON_ERROR:
SHELL := bash
.SHELLFLAGS := -o pipefail -c

demo: .venv/core
	mkdir -p out
	$(BIN)/egi induce data/arithmetic.txt -o out/induced.pcfg
	$(BIN)/egi draw out/induced.pcfg
	$(BIN)/egi analyze data/shapes.txt --meanings data/shapes.meanings.csv --out out/study
	$(BIN)/egi parse-ccl data/arithmetic.txt | $(BIN)/egi label-bmm -o out/pipe.pcfg
	$(BIN)/egi evaluate out/induced.pcfg --induction data/arithmetic.txt
	$(BIN)/egi evaluate out/pipe.pcfg --induction data/arithmetic.txt
	@echo "The two grammars are out/induced.pcfg and out/pipe.pcfg; the report is out/study/report.html"

install: .venv/neural

# Kernels are tested with bounds checks, which the cache keeps apart from the usual build.
test: .venv/dev
	NUMBA_BOUNDSCHECK=1 OMP_NUM_THREADS=1 $(BIN)/python -m pytest -q -n auto $(TESTS)

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

man: .venv/dev
	$(BIN)/python -m tools.manpages man

bench: .venv/dev
	$(BIN)/python -m benchmarks $(if $(ONLY),--only '$(ONLY)')

paper: .venv/neural
paper-ccl: .venv/core
paper paper-ccl:
	$(MAKE) -f paper/Makefile EGI=$(BIN)/egi CORPORA='$(CORPORA)' OUT='$(OUT)' $@

clean:
	rm -rf .venv out

.venv/core: pyproject.toml
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	touch $@

.venv/neural: .venv/core
	$(PIP) $$(grep '^torch==' requirements-dev.txt) --editable '.[neural]'
	touch $@

.venv/dev: .venv/neural requirements-dev.txt
	$(PIP) --requirement requirements-dev.txt
	touch $@
