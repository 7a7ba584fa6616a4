# `warpspin capture`: its side of the work joins the command line, and capture/preload becomes a shared library.
CLI_OBJECTS += $(call objects,$(wildcard capture/*.c))

# The library runs inside other people's programs, so it is never built with the sanitizers of CFLAGS.
PRELOAD_CFLAGS ?= -O2 -g
PRELOAD_PACKAGES := glib-2.0 libxml-2.0 libxxhash libzstd liblz4 libelf
PRELOAD := $(BUILD)/libwarpspin-capture.so
PRELOAD_OBJECTS := $(patsubst %.c,$(BUILD)/pic/%.o,$(sort $(wildcard base/*.c extract/ptx/*.c launch/*.c \
	capture/preload/*.c)))
EXTRA_TARGETS += $(PRELOAD)

$(PRELOAD): $(PRELOAD_OBJECTS) $(wildcard capture/preload/*_twins.ld) capture/preload/versions.map
	$(CC) $(PRELOAD_CFLAGS) -shared -o $@ $(filter %.o %.ld,$^) -Wl,--version-script=capture/preload/versions.map \
		-Wl,--exclude-libs,ALL,--no-undefined,-Bsymbolic $(shell pkg-config --libs $(PRELOAD_PACKAGES)) -liberty -lbacktrace \
		-ldl -lm

# The stack tells which call is running, so each must keep its frame.
$(BUILD)/pic/%.o: override CFLAGS = $(PRELOAD_CFLAGS) -fPIC -fvisibility=hidden -fno-optimize-sibling-calls
$(BUILD)/pic/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/pic/launch/read.o: launch/launch.xsd
$(BUILD)/pic/launch/workload_read.o: launch/workload.xsd

# libbacktrace comes with gcc, whose headers clang does not search.
$(BUILD)/pic/capture/preload/host_site.o $(BUILD)/tidy/capture/preload/host_site.passed: \
	ALL_CFLAGS += -idirafter $(shell gcc -print-file-name=include)

-include $(PRELOAD_OBJECTS:.o=.d)

# The program looks for the Python module beside itself.
all: $(BUILD)/python
$(BUILD)/python:
	@mkdir -p $(@D)
	ln -sfnr python $@

# The tests' CUDA program, with a runtime that only fails: linked in, and as a library that the loader cannot find.
CAPTURE_TEST_DATA := tests/data/capture
CAPTURE_TEST_CC = $(CC) -std=c11 -D_GNU_SOURCE -Wall -Wextra $(WERROR) -I. $(PRELOAD_CFLAGS)
CAPTURE_TEST_SOURCES := $(addprefix $(CAPTURE_TEST_DATA)/,program.c runtime.h kernels.ptx)

$(BUILD)/tests/run: | $(BUILD)/tests/static-program $(BUILD)/tests/shared-program

$(BUILD)/tests/static-program: $(CAPTURE_TEST_SOURCES) $(CAPTURE_TEST_DATA)/runtime.c
$(BUILD)/tests/shared-program: $(CAPTURE_TEST_SOURCES) $(BUILD)/tests/failing-runtime.so
$(BUILD)/tests/static-program $(BUILD)/tests/shared-program:
	@mkdir -p $(@D)
	$(CAPTURE_TEST_CC) -o $@ $(filter %.c %.so,$^) $(shell pkg-config --libs libzstd liblz4)

$(BUILD)/tests/failing-runtime.so: $(CAPTURE_TEST_DATA)/runtime.c
	@mkdir -p $(@D)
	$(CAPTURE_TEST_CC) -shared -fPIC -Wl,-soname,libcudart.so.12,--default-symver -o $@ $<

# The toolkit's occupancy calculator, which the tests compare with where it is installed.
CUDA_HOME ?= $(dir $(shell command -v nvcc))..
$(BUILD)/tests/occupancy_test.o: ALL_CFLAGS += -idirafter $(CUDA_HOME)/include \
	$(addprefix -idirafter ,$(wildcard $(CUDA_HOME)/targets/*/include))
