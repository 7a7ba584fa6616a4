# `warpspin capture`: its side of the work joins the command line, and capture/preload becomes a shared library.
CLI_OBJECTS += $(call objects,$(wildcard capture/*.c))

# The library runs inside other people's programs, so it is never built with the sanitizers of CFLAGS.
PRELOAD_CFLAGS ?= -O2 -g
PRELOAD_PACKAGES := glib-2.0 libxml-2.0 libxxhash libzstd liblz4 libelf
PRELOAD := $(BUILD)/libwarpspin-capture.so
PRELOAD_OBJECTS := $(patsubst %.c,$(BUILD)/pic/%.o,$(sort $(wildcard base/*.c extract/ptx/*.c extract/launch/*.c \
	capture/preload/*.c)))
EXTRA_TARGETS += $(PRELOAD)

$(PRELOAD): $(PRELOAD_OBJECTS) capture/preload/versions.map
	$(CC) $(PRELOAD_CFLAGS) -shared -o $@ $(PRELOAD_OBJECTS) -Wl,--version-script=capture/preload/versions.map \
		-Wl,--exclude-libs,ALL,--no-undefined,-Bsymbolic $(shell pkg-config --libs $(PRELOAD_PACKAGES)) -liberty -ldl -lm

$(BUILD)/pic/%.o: override CFLAGS = $(PRELOAD_CFLAGS) -fPIC -fvisibility=hidden
$(BUILD)/pic/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/pic/extract/launch/read.o: extract/launch/launch.xsd

-include $(PRELOAD_OBJECTS:.o=.d)
