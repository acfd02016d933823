# Every target sets up .venv first if need be. Only Python 3.11 or newer, make and git must be installed.
PYTHON ?= python3
VENV ?= .venv
JOBS ?= auto

BIN := $(VENV)/bin
RUNNABLE := $(VENV)/.runnable
DEVELOPABLE := $(VENV)/.developable
WITH_TORCH := $(VENV)/.with-torch
TORCH_TESTS := tests/compiler/frontends/test_pytorch.py
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
PIPELINE := build/mlir-pipeline

.PHONY: help setup demo demo-network demo-soc docker-demo test test-torch test-all test-page test-course lint format generate bench formal budget coverage onnx-table clean

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1\t\2/p' Makefile | expand -t 14

setup: $(DEVELOPABLE) ## Make .venv, with the tools for tests and lint

demo: $(RUNNABLE) ## Run a matmul on the RTL, from a C driver through cocotb, and leave each stage's IR
	$(BIN)/systolab compile examples/demo/matmul.mlir --driver examples/demo/main.c --backend cocotb -o $(PIPELINE)
	$(BIN)/systolab run $(PIPELINE) --check
	@echo "Each stage's IR is in $(PIPELINE)/"

demo-network: $(DEVELOPABLE) ## Run an int8 ResNet-18 with random weights on the npu's RTL, with no download
	$(BIN)/python -m examples.networks.quantize resnet18 build/resnet18.onnx
	$(BIN)/systolab run build/resnet18.onnx --target npu --check

demo-soc: $(DEVELOPABLE) ## Run a small MobileNetV2 as firmware on the whole chip; this fetches a RISC-V core and a cross compiler
	$(BIN)/python -m examples.networks.quantize mobilenet_v2 build/mobilenet_v2_96.onnx --size 96
	$(BIN)/systolab run build/mobilenet_v2_96.onnx --target soc --byte-io --check

docker-demo: ## The same demo in a container
	sh docker/demo.sh

test: $(DEVELOPABLE) ## The tests
	$(BIN)/python -m pytest -n $(JOBS) --dist worksteal -m "not slow" --ignore $(TORCH_TESTS)

test-torch: $(WITH_TORCH) ## The PyTorch frontend's tests; this installs PyTorch
	$(BIN)/python -m pytest $(TORCH_TESTS)

test-all: $(WITH_TORCH) ## The slow tests and PyTorch's too
	$(BIN)/python -m pytest -n $(JOBS) --dist worksteal

test-page: $(DEVELOPABLE) ## The report's page in headless Chromium, which must be installed
	$(BIN)/python -m pytest tests/report -m browser

test-course: $(DEVELOPABLE) ## Run the course's notebooks
	$(BIN)/python -m pytest -n $(JOBS) tests/test_course.py

lint: $(DEVELOPABLE) ## Check the Python, the RTL and the C
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python -m tests.lint_types
	$(BIN)/lint-imports
	$(BIN)/python -m tests.lint_native

format: $(DEVELOPABLE) ## Format the Python
	$(BIN)/ruff check --fix --select I .
	$(BIN)/ruff format .

generate: $(DEVELOPABLE) ## Rewrite the RTL, C and tables that follow from systolab/isa and from the register map
	$(BIN)/python -m systolab.isa.generate

bench: $(DEVELOPABLE) ## Measure the figures of docs/performance.md; ONLY="tile npu" picks some
	$(PIP) -e ".[bench,examples]"
	$(BIN)/python -m benchmarks $(ONLY)

formal: $(DEVELOPABLE) ## Prove the npu's FIFOs and its burst splitter
	$(BIN)/python -m pytest -n $(JOBS) -v tests/rtl/npu/test_formal.py

budget: $(DEVELOPABLE) ## Check that the npu's buffers, beside its SRAMs and its array, hold at most 8 KiB
	$(BIN)/python -m pytest tests/rtl/npu/test_budget.py

coverage: $(DEVELOPABLE) ## Measure the line coverage of the npu's RTL
	$(BIN)/python -m tests.rtl.npu.line_coverage

onnx-table: $(DEVELOPABLE) ## Run ONNX's node tests, pin their verdicts and rewrite docs/onnx-operators.md
	$(BIN)/python -m tests.compiler.frontends.onnx.node_cases --pin --table docs/onnx-operators.md

clean: ## Remove build/
	rm -rf build

$(RUNNABLE): pyproject.toml
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 14) or sys.exit("systolab needs Python 3.11 to 3.13: make PYTHON=...")'
	@echo "Installing systolab and its dependencies into $(VENV)"
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(PIP) -e .
	touch $@

$(DEVELOPABLE): $(RUNNABLE)
	$(PIP) -e ".[dev]"
	touch $@

$(WITH_TORCH): $(DEVELOPABLE)
	$(PIP) -e ".[torch]"
	touch $@
