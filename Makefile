COMPONENTS := base launch extract skeleton analysis promela reports check review sketch
PACKAGES := glib-2.0 libxml-2.0 jansson libxxhash z3
BUILD ?= build

CFLAGS ?= -O2 -g
# CI sets -Werror. A newer compiler's new warning must not stop a user's build.
WERROR ?=
# Asks pkg-config once, and only when something is compiled: `make test` may have to install it first.
PACKAGE_CFLAGS = $(eval PACKAGE_CFLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES))))$(PACKAGE_CFLAGS)
ALL_CFLAGS = -std=c11 -D_GNU_SOURCE -Wall -Wextra $(WERROR) -I. $(PACKAGE_CFLAGS) $(CPPFLAGS) $(CFLAGS)
LIBS = $(shell pkg-config --libs $(PACKAGES)) -liberty -lm

objects = $(patsubst %.c,$(BUILD)/%.o,$(sort $(1)))
LIBRARY_OBJECTS := $(call objects,$(shell find $(wildcard $(COMPONENTS)) -name '*.c'))
CLI_OBJECTS := $(call objects,$(wildcard cli/*.c))
TEST_OBJECTS := $(call objects,$(wildcard tests/*.c))
LIBRARY := $(BUILD)/libwarpspin-stages.a

SANITIZE := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: all setup demo test run-tests test-integration test-cases test-triton lint tidy format corpus clean
.DELETE_ON_ERROR:
.DEFAULT_GOAL := all

-include capture/rules.mk
include promela/rules.mk
-include cli/rules.mk
include dev/bench/rules.mk
include examples/rules.mk
include packaging/rules.mk
include dev/mutation/rules.mk
-include dev/fuzz/rules.mk tests/rules.mk

all: $(if $(CLI_OBJECTS),$(BUILD)/warpspin,$(LIBRARY)) $(EXTRA_TARGETS)

$(BUILD)/warpspin: $(CLI_OBJECTS) $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/tests/run: $(TEST_OBJECTS) $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) -lcunit

# `q` keeps objects of the same name from different folders.
$(LIBRARY): $(LIBRARY_OBJECTS)
	@rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/tests/%.o $(BUILD)/tidy/tests/%.passed: ALL_CFLAGS += -DBUILD_FOLDER='"$(BUILD)"'

# The compiler's dependency files do not list what EMBED reads.
$(BUILD)/launch/read.o: launch/launch.xsd
$(BUILD)/launch/workload_read.o: launch/workload.xsd
$(filter $(BUILD)/skeleton/%,$(LIBRARY_OBJECTS)): $(wildcard skeleton/*.xsd)
$(BUILD)/promela/library.o: $(wildcard models/*.pml models/*.h models/*.inc)
$(BUILD)/reports/help.o: docs/findings.md
$(BUILD)/reports/html.o: $(wildcard reports/page.*)

# `make run-tests ONLY=ptx/` runs the tests whose suite/name contains that.
run-tests: all $(BUILD)/tests/run
	$(BUILD)/tests/run $(ONLY)

setup:
	@scripts/setup

demo: setup
	@$(MAKE) --no-print-directory -s all
	@scripts/demo $(BUILD)/warpspin

test: setup
	@$(MAKE) --no-print-directory run-tests
	@$(MAKE) --no-print-directory run-tests VERIFIERS=$(VERIFIERS) BUILD=$(BUILD)/sanitize CFLAGS='$(SANITIZE)'

# These two take ONLY too, as pytest's -k.
test-integration:
	@scripts/setup --integration
	@$(MAKE) --no-print-directory -s all
	tools=$$(scripts/conda-env pytest python=3.12 pytest pyyaml selenium) && \
	BUILD='$(BUILD)' scripts/with-nvcc "$$tools/bin/pytest" -q -k '$(ONLY)' tests/integration

test-cases: all
	scripts/with-nvcc tests/cases/run.py --warpspin $(BUILD)/warpspin --models
	scripts/with-nvcc tests/cases/run.py --warpspin $(BUILD)/warpspin --models --cases tests/cases/trust
	scripts/with-nvcc tests/cases/run.py --warpspin $(BUILD)/warpspin --cases tests/cases/programs
	scripts/with-nvcc tests/cases/run.py --warpspin $(BUILD)/warpspin --cases tests/cases/data
	scripts/with-nvcc tests/cases/run.py --warpspin $(BUILD)/warpspin --cases tests/cases/sizes

test-triton: all
	tools=$$(scripts/conda-env triton-torch triton=3.6 python=3.12 'pytorch=*=cpu*' pytest numpy \
		cupy-core numba-cuda 'numba<0.62' cuda-version=13.0 cuda-nvrtc cuda-nvvm-impl cuda-cudart-dev) && \
	CONDA_PREFIX="$$tools" WARPSPIN='$(abspath $(BUILD))/warpspin' "$$tools/bin/pytest" -q -k '$(ONLY)' tests/triton examples/triton

lint:
	@scripts/setup --lint
	@scripts/lint

# clang-tidy is slow, so a stamp records each file that passed.
TIDY_STAMPS := $(patsubst %.c,$(BUILD)/tidy/%.passed,$(shell find $(wildcard $(COMPONENTS) cli capture tests) -name '*.c'))
tidy: $(TIDY_STAMPS)

# Without carets, clang does not count aloud the warnings that it suppressed in system headers.
# At its default of 225,000 nodes for each function, the analyzer takes half an hour over the tree.
$(BUILD)/tidy/%.passed: %.c .clang-tidy
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MM -MP -MT $@ -MF $(@:.passed=.d) $<
	clang-tidy --quiet $< -- -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=40000 $(ALL_CFLAGS)
	@touch $@

format:
	@scripts/setup --lint
	@scripts/lint --fix

# `make corpus ONLY=sm90` takes the kernels whose name contains that.
corpus: all
	scripts/with-nvcc python3 dev/corpus/run.py --warpspin $(BUILD)/warpspin --folder $(BUILD)/corpus $(ONLY)

clean:
	rm -rf build

-include $(LIBRARY_OBJECTS:.o=.d) $(CLI_OBJECTS:.o=.d) $(TEST_OBJECTS:.o=.d) $(TIDY_STAMPS:.passed=.d)
