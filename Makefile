# The front door. Each target first installs what it lacks; docs/development.md has the details.

CONFIGURE = cmake --no-warn-unused-cli -DPIXLOOM_UNITY=ON $(CMAKE_ARGS) --preset
RUN_PYTHON = PYTHONPATH="$(CURDIR)/build/dev/python" .venv/bin/python

.PHONY: help demo build test sanitize release-check integration bench lint format interface bundle clean
.NOTPARALLEL:

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /  make \1\t/p' Makefile

# The shell, not make, expands IMAGES, so that spaces and quotes in it stay part of the name.
demo: ## Turn a few pictures, or IMAGES=folder, into a model's input
	@scripts/setup.sh demo
	$(CONFIGURE) demo
	cmake --build --preset demo
	@.venv/bin/python scripts/demo.py build/dev/bin/pixloom build/demo "$$IMAGES"

build: ## Build the library, the command, the Python package and the tests in build/dev
	@scripts/setup.sh build
	$(CONFIGURE) dev
	cmake --build --preset dev

test: build ## Run the C++, Python and command-line tests; ARGS go to pytest
	@scripts/setup.sh test
	ctest --preset dev --parallel $$(nproc)
	$(RUN_PYTHON) -m pytest tests/python tests/cli $(ARGS)

sanitize: ## Run the tests under ASan and UBSan, then under TSan; ARGS go to pytest
	@scripts/setup.sh test
	scripts/sanitize.sh address $(ARGS)
	scripts/sanitize.sh thread

release-check: ## Build, install and run Pixloom in every supported way
	@scripts/setup.sh release
	scripts/release/check.sh $(ARGS)

integration: ## Test against transformers, torchvision, a real model and Ray; ARGS go to pytest
	@scripts/setup.sh integration
	$(CONFIGURE) dev
	cmake --build --preset dev --target pixloom_python
	$(RUN_PYTHON) -m pytest tests/integration $(ARGS)

bench: build ## Time the pipelines beside their peers; ARGS go to the benchmark
	@scripts/setup.sh bench
	$(RUN_PYTHON) -m bench $(ARGS)

lint: ## Check formatting, and run clang-tidy, ruff and mypy
	@scripts/setup.sh lint
	$(CONFIGURE) dev
	cmake --build --preset dev --target pixloom_python
	scripts/lint.sh

format: ## Format all C++ and Python
	@scripts/setup.sh lint
	scripts/lint.sh --format

interface: build ## Add new public names to the promised ones, and rewrite the API reference
	.venv/bin/python scripts/interface.py build/dev

bundle: ## Pack tests and benchmarks into bundle/, to run on another machine's GPU
	@scripts/setup.sh bundle
	.venv/bin/python scripts/bundle.py $(ARGS)

clean: ## Remove build/ and bundle/
	rm -rf build bundle
