# `make fuzz` runs each reader's libFuzzer target in turn for FUZZ_SECONDS; ONLY=ptx takes one. See docs/evidence.md.
FUZZ_SECONDS ?= 60
FUZZ_READERS := ptx launch skeleton fatbin
FUZZ_BUILD := build/fuzz
FUZZ_CFLAGS = $(SANITIZE) -fsanitize=fuzzer-no-link -DARENA_SEPARATE_BLOCKS
FUZZ_LIMITS := -max_len=8192 -timeout=20 -rss_limit_mb=2560

.PHONY: fuzz fuzzers
fuzzers: $(BUILD)/warpspin
	@$(MAKE) --no-print-directory VERIFIERS=$(VERIFIERS) BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='$(FUZZ_CFLAGS)' \
		$(FUZZ_READERS:%=$(FUZZ_BUILD)/fuzz-%)

fuzz: fuzzers
	python3 dev/fuzz/seeds.py $(BUILD)/warpspin $(FUZZ_BUILD)/inputs
	set -e; for reader in $(or $(ONLY),$(FUZZ_READERS)); do \
		G_SLICE=always-malloc $(FUZZ_BUILD)/fuzz-$$reader $(FUZZ_LIMITS) -max_total_time=$(FUZZ_SECONDS) \
			-print_final_stats=1 -artifact_prefix=$(FUZZ_BUILD)/$$reader- $(FUZZ_BUILD)/inputs/$$reader; \
	done

$(FUZZ_READERS:%=$(BUILD)/fuzz-%): $(BUILD)/fuzz-%: $(BUILD)/fuzz/%.o $(BUILD)/fuzz/fuzz.o $(LIBRARY)
	$(CC) $(CFLAGS) -fsanitize=fuzzer -o $@ $(filter %.o,$^) $(LIBRARY) $(LIBS)

$(BUILD)/fuzz-ptx $(BUILD)/fuzz-launch $(BUILD)/fuzz-skeleton: $(BUILD)/fuzz/mutate_text.o
$(BUILD)/fuzz-fatbin: $(BUILD)/capture/preload/fatbin.o
$(BUILD)/fuzz-fatbin: LIBS += $(shell pkg-config --libs libzstd liblz4)

tidy: $(patsubst %.c,$(BUILD)/tidy/%.passed,$(wildcard dev/fuzz/*.c))

-include $(wildcard $(BUILD)/fuzz/*.d)
