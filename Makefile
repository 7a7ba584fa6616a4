COMPONENTS := base extract skeleton promela reports check
PACKAGES := glib-2.0 libxml-2.0 jansson libxxhash z3
BUILD ?= build

CFLAGS ?= -O2 -g
ALL_CFLAGS = -std=c11 -D_GNU_SOURCE -Wall -Wextra -Werror -I. \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES))) $(CFLAGS)
LIBS = $(shell pkg-config --libs $(PACKAGES)) -liberty -lm

LIBRARY_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(shell find $(COMPONENTS) -name '*.c'))
CLI_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard cli/*.c))

$(BUILD)/warpspin: $(CLI_OBJECTS) $(LIBRARY_OBJECTS)
	$(CC) $(CFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

-include $(LIBRARY_OBJECTS:.o=.d) $(CLI_OBJECTS:.o=.d)
