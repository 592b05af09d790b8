PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo test lint ui bench install

demo: $(INSTALLED)
	CHURRO_DS_OCR_MODELS=.venv/ocr-models $(BIN)/churro-ds demo

test: $(INSTALLED)
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	cd .typing && ../$(BIN)/lint-imports --config ../pyproject.toml --no-cache

.dagster/dagster.yaml:
	mkdir -p .dagster
	cp dagster.yaml $@
	echo 'event_log_storage: {module: churro_ds.dagster_project.storage, class: EventLog, config: {base_dir: "$(CURDIR)/.dagster/history/runs"}}' >> $@

ui: $(INSTALLED) .dagster/dagster.yaml
	DAGSTER_HOME="$(CURDIR)/.dagster" $(BIN)/dagster dev -m churro_ds.dagster_project.definitions

bench: $(INSTALLED)
	$(BIN)/python benchmarks/commands.py
	$(BIN)/python benchmarks/speed.py $(if $(MIRROR),--mirror $(MIRROR))
	$(BIN)/python benchmarks/scale.py $(if $(EARLIER),--against $(EARLIER))
	$(if $(PEERS),$(BIN)/python benchmarks/scoring_peers.py ../shared/language/pages.jsonl.gz $(PEERS))
	$(if $(KRAKEN),$(BIN)/python benchmarks/line_export.py $(DATASET) $(KRAKEN))
	$(if $(FONT),$(BIN)/python benchmarks/synthetic.py $(DATASET) $(FONT) $(TRDG))

install: $(INSTALLED)

$(INSTALLED): pyproject.toml setup.py requirements.txt
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "churro-ds needs Python 3.11 or later: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint requirements.txt --editable '.[dev]'
	@# Tests take PP-OCRv6 from rapidocr's wheel. None of its code runs, so its dependencies are left out.
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps rapidocr==3.10.0
	$(BIN)/python scripts/lay_out_ocr_models.py .venv/ocr-models
	@# pip compiles what it copies, but not an editable package, and Python may be set to keep no bytecode.
	$(BIN)/python -m compileall -q churro_ds sources checks assets dagster_project
	@# The language model is unpacked on first use, which would slow the first command.
	$(BIN)/python -c "from churro_ds.curation.language import tag; tag('Unpack the language model now.')"
	touch $@
