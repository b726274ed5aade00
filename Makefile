PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
AUDIO ?= examples/audio/song.wav

.PHONY: demo test lint bench quality train

demo: $(VENV)/installed-base
	$(BIN)/plca separate examples/audio/song.wav -k 8 --report --force

test: $(VENV)/installed-dev
	$(BIN)/pytest -rs --numprocesses=auto --maxprocesses=4

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/installed-bench
	$(BIN)/python -m benchmarks.speed "$(AUDIO)"
	$(BIN)/python -m benchmarks.table "$(AUDIO)"

quality: $(VENV)/installed-bench
	$(BIN)/python -m benchmarks.quality "$(or $(CORPUS),$(error give a folder, as in make quality CORPUS=corpus))"

train: $(VENV)/installed-train
	$(BIN)/python -m training.train "$(or $(CORPUS),$(error give a folder, as in make train CORPUS=audio))" denoise
	$(BIN)/python -m training.train "$(CORPUS)" refine

$(VENV)/installed-%: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable ".$(if $(filter base,$*),,[$*])"
	touch $@
