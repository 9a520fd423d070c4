# Each target installs the Debian packages that it lacks (see packages.txt).
BUILD ?= build
CMAKE_FLAGS ?=
PREFIX ?= /usr/local
PYTHON = /usr/bin/python3
PYTEST = MILLRACE_BUILD=$(BUILD) $(PYTHON) -m pytest -q -p no:cacheprovider $(PYTEST_FLAGS)
CONFIGURE = cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING $(CMAKE_FLAGS)
C_FILES = $(shell find examples include modules src tests bench -name '*.c' -o -name '*.h' -o -name '*.cpp')
LINTERS = $(BUILD)/linters
BIOME = $(BUILD)/biome/bin/biome

.PHONY: all models parquet library install deb demo rag test-programs test test-services fuzzers fuzz test-fuzz bench bench-scripts bench-stages bench-workloads bench-wide bench-peers bench-kafka soak docs lint format clean

all:
	@scripts/install-packages build
	@test -f $(BUILD)/build.ninja || $(CONFIGURE) >/dev/null
	@cmake --build $(BUILD) --target millrace

# LocalEmbed and RecognizeEntities need this.
models:
	@scripts/install-packages build
	@scripts/install-runtime $(BUILD) onnx 'onnxruntime-cpp=*=*cpu'
	@$(CONFIGURE) >/dev/null
	@cmake --build $(BUILD) --target millrace

# ParquetConnector needs this.
parquet:
	@scripts/install-packages build
	@scripts/install-runtime $(BUILD) duckdb 'libduckdb-devel>=0.10.3'
	@$(CONFIGURE) >/dev/null
	@cmake --build $(BUILD) --target millrace

library: all
	@cmake --build $(BUILD) --target libmillrace

# After `sudo make install`, a manifest of root's would stop the next installation, and the tests.
install: library
	DESTDIR="$(DESTDIR)" cmake --install $(BUILD) --prefix "$(PREFIX)"
	@chown --reference=$(BUILD) $(BUILD)/install_manifest.txt

deb: library
	@scripts/install-packages deb
	@packaging/debian/build $(BUILD)

demo: all
	$(BUILD)/millrace run examples/demo/demo.conf -Dsqlite.path=$(BUILD)/demo.db
	$(BUILD)/millrace search $(BUILD)/demo.db "river crossing" --limit 3

# make rag DOCS=folder QUERY="a question"
rag: export DOCS ?= docs
rag: export QUERY ?= what happens to a record that cannot be stored
rag: models
	@rm -f $(BUILD)/rag.db $(BUILD)/rag.db-*
	$(BUILD)/millrace run examples/rag/rag.conf -Dsqlite.path=$(BUILD)/rag.db || [ $$? -eq 3 ]
	$(BUILD)/millrace search $(BUILD)/rag.db "$$QUERY" --limit 3

test-programs:
	@scripts/install-packages build test
	@$(CONFIGURE) -DMR_TESTS=ON >/dev/null
	@cmake --build $(BUILD)

test: test-programs
	ctest --test-dir $(BUILD) --output-on-failure --parallel 2
	$(PYTEST) --numprocesses auto --maxprocesses 4 tests/system

test-services: models parquet test-programs
	@scripts/install-packages services
	$(PYTEST) tests/services

fuzzers:
	@scripts/install-packages build fuzz
	@CC=clang-14 CXX=clang++-14 cmake -S . -B $(BUILD)/fuzz -G Ninja --log-level=WARNING \
		-DMR_FUZZ=ON -DMR_SANITIZE=address,undefined >/dev/null
	@cmake --build $(BUILD)/fuzz --target fuzzers

# make fuzz FUZZ_SECONDS=600 FUZZ_TARGETS="json csv"
fuzz: FUZZ_SECONDS ?= 60
fuzz: fuzzers
	$(PYTHON) tests/fuzz/run.py $(BUILD)/fuzz $(FUZZ_TARGETS) --seconds $(FUZZ_SECONDS)

test-fuzz: fuzzers
	$(PYTHON) tests/fuzz/run.py $(BUILD)/fuzz

bench: bench-workloads bench-wide bench-stages bench-scripts

bench-scripts: all
	@scripts/install-packages bench
	$(PYTHON) bench/scripts.py --millrace $(BUILD)/millrace --data $(BUILD)/bench $(BENCH_FLAGS)

bench-stages: all
	@scripts/install-packages bench
	$(PYTHON) bench/stages.py --millrace $(BUILD)/millrace --data $(BUILD)/bench $(BENCH_FLAGS)

bench-workloads: all
	@scripts/install-packages bench
	@cmake --build $(BUILD) --target bulk_sink
	$(PYTHON) bench/run.py --millrace $(BUILD)/millrace --data $(BUILD)/bench $(BENCH_FLAGS)

bench-wide: all
	@scripts/install-packages bench
	@cmake --build $(BUILD) --target bulk_sink embedder
	$(PYTHON) bench/wide.py --millrace $(BUILD)/millrace --data $(BUILD)/bench $(BENCH_FLAGS)

bench-peers: all
	@scripts/install-packages bench peers
	@cmake --build $(BUILD) --target bulk_sink
	@$(PYTHON) -m venv $(BUILD)/peers
	@$(BUILD)/peers/bin/pip install --quiet --requirement bench/requirements.txt
	$(PYTHON) bench/peers.py --millrace $(BUILD)/millrace --data $(BUILD)/bench \
		--python $(BUILD)/peers/bin/python $(BENCH_FLAGS)

bench-kafka: all
	@scripts/install-packages bench test services
	@cmake --build $(BUILD) --target bulk_sink
	$(PYTHON) bench/kafka_modes.py --millrace $(BUILD)/millrace $(BENCH_FLAGS)

soak: all
	@scripts/install-packages test services
	$(PYTHON) bench/soak.py --millrace $(BUILD)/millrace $(BENCH_FLAGS)

docs: all
	$(BUILD)/millrace describe --markdown > docs/reference.md

$(BIOME):
	micromamba create --quiet --yes --prefix $(abspath $(BUILD))/biome --override-channels \
		--channel conda-forge biome=2.4.10

$(LINTERS)/installed: lint-requirements.txt
	@scripts/install-packages lint
	$(PYTHON) -m venv $(LINTERS)
	$(LINTERS)/bin/pip install --quiet --requirement $<
	@touch $@

lint: models parquet test-programs $(LINTERS)/installed $(BIOME)
	@scripts/install-packages lint
	@clang-format --dry-run --Werror $(C_FILES)
	$(LINTERS)/bin/ruff format --check .
	$(LINTERS)/bin/ruff check .
	$(LINTERS)/bin/mypy
	$(BIOME) check --error-on-warnings
	tsc --project .
	@printf '%s\n' $(filter %.c %.cpp,$(C_FILES)) | xargs -n 8 -P "$$(nproc)" scripts/tidy $(BUILD)

format: $(LINTERS)/installed $(BIOME)
	@clang-format -i $(C_FILES)
	$(LINTERS)/bin/ruff format .
	$(BIOME) check --write

clean:
	rm -rf $(BUILD)
