# A thin front for CMake. `make` builds build/bide; see README.md for the rest.
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)

BUILD_PACKAGES := build-essential ninja-build pkg-config libuv1-dev libgmp-dev libicu-dev libnghttp2-dev libssl-dev \
  zlib1g-dev libbrotli-dev libzstd-dev libc-ares-dev node-llhttp libedit2 libcapstone-dev
TEST_PACKAGES := git openssl time tzdata
LINT_PACKAGES := clang-format-22 clang-tidy-22

# $(call build,PRESET,TARGETS) builds the targets, by default those of the preset.
build = cmake --preset $(1) --log-level=WARNING && cmake --build --preset $(1) -j $(JOBS) $(if $(2),--target $(2))
# $(call run_tests,PRESET)
run_tests = ctest --preset $(1) -j $(JOBS) --progress

.PHONY: all run test test-slow fuzz soak package test262 lint format bench bench-embedding install clean packages build-packages
MAKEFLAGS += --no-print-directory

all: build-packages
	@$(call build,release,bide)

build-packages:
	@tools/install-packages.sh $(BUILD_PACKAGES)

packages:
	@tools/install-packages.sh $(BUILD_PACKAGES) $(TEST_PACKAGES)

run: packages
	@$(MAKE) all
	build/bide examples/crawl.js

test: packages
	@$(call build,release)
	@$(call run_tests,release)

test-slow: packages
	@$(call build,sanitize)
	@$(call run_tests,sanitize)
	@tests/thread-sanitizer.sh build-sanitize
	@tests/fetch-content.sh
	@tools/install-packages.sh chromium
	@tests/inspect/browser.sh build-sanitize/bide
	@tools/cross-build.sh
	@$(call run_tests,cross)

# SECONDS is for each target.
SECONDS ?= 900
fuzz: packages
	@tools/install-packages.sh clang-22 libclang-rt-22-dev
	@$(call build,fuzz)
	tests/fuzz/run.sh build-fuzz $(SECONDS)
	@$(MAKE) all
	tests/programs/random-calls.sh build 100
	MODES="jit-eager gc-stress" tests/differential/run.sh build/bide 50000

# SOAK_SECONDS is for each script.
SOAK_SECONDS ?= 300
soak: all
	build/bide tests/soak/http.js $(SOAK_SECONDS)
	build/bide --expose-gc tests/soak/fetch.js $(SOAK_SECONDS)

package: packages
	@tools/install-packages.sh dpkg-dev file
	@$(call build,release,installables)
	cd build && cpack

# TEST262 is a checkout of the suite. FOLDERS narrows the run.
test262: all
	@test -n "$(TEST262)" || { echo "Usage: make test262 TEST262=DIR [FOLDERS=...] [TEST262_OPTIONS=...]"; exit 2; }
	$(CC) -O1 -D_GNU_SOURCE tests/test262/run.c -o build/run-test262
	build/run-test262 -k tests/test262/known-failures.txt $(TEST262_OPTIONS) build/bide $(TEST262) $(FOLDERS)

node_modules: package.json
	npm install --engine-strict --no-package-lock --ignore-scripts --no-audit --no-fund && touch node_modules

lint:
	@tools/install-packages.sh $(BUILD_PACKAGES) $(LINT_PACKAGES)
	@$(MAKE) node_modules
	@tools/lint.sh

format: node_modules
	git ls-files '*.c' '*.h' | xargs clang-format-22 -i
	node_modules/.bin/prettier --log-level warn --write src examples tools

# GROUPS names some of the groups in bench/run.js; by default all run.
bench: all
	@tools/install-packages.sh time wrk
	@build/bide bench/run.js $(GROUPS)

bench-embedding:
	@$(call build,release,bide_static)
	@bench/embedding/run.sh build

install: build-packages build-packages
	@$(call build,release,installables)
	cmake --install build --prefix $(abspath $(PREFIX))

clean:
	rm -rf build build-dev build-sanitize build-lint build-cross build-fuzz
