$(BUILD)/tests/run: $(BUILD)/capture/preload/fatbin.o | $(BUILD)/tests/runtime-calls $(BUILD)/tests/script-program \
	$(BUILD)/tests/textures-program $(BUILD)/tests/conditionals-program $(BUILD)/tests/sharing-program
$(BUILD)/tests/run: private LIBS += $(shell pkg-config --libs libzstd liblz4)
-include $(BUILD)/capture/preload/fatbin.d

$(BUILD)/tests/runtime-calls: $(CAPTURE_TEST_DATA)/runtime_calls.c $(CAPTURE_TEST_DATA)/plain.fatbin
	@mkdir -p $(@D)
	$(CAPTURE_TEST_CC) -o $@ $< -ldl

$(BUILD)/tests/script-program: $(CAPTURE_TEST_DATA)/script.c $(CAPTURE_TEST_DATA)/plain.fatbin
	@mkdir -p $(@D)
	$(CAPTURE_TEST_CC) -g -O0 -o $@ $< -ldl -pthread

$(BUILD)/tests/textures-program $(BUILD)/tests/conditionals-program $(BUILD)/tests/sharing-program: \
	$(BUILD)/tests/%-program: $(CAPTURE_TEST_DATA)/%.c $(CAPTURE_TEST_DATA)/%.ptx
	@mkdir -p $(@D)
	$(CAPTURE_TEST_CC) -o $@ $< -ldl

# `make coverage` runs the tests on a build that counts lines, and fails below LEAST_COVERAGE percent. It needs gcovr.
LEAST_COVERAGE := 90
COVERAGE_BUILD := build/coverage
COVERAGE_CFLAGS := -O0 --coverage -fprofile-update=prefer-atomic -include tests/count_at_exit.h

.PHONY: coverage
coverage:
	@mkdir -p $(COVERAGE_BUILD) && find $(COVERAGE_BUILD) -name '*.gcda' -delete
	@GCOV_ERROR_FILE=/dev/null $(MAKE) --no-print-directory run-tests VERIFIERS=$(VERIFIERS) BUILD=$(COVERAGE_BUILD) \
		CFLAGS='$(COVERAGE_CFLAGS)' PRELOAD_CFLAGS='$(COVERAGE_CFLAGS)'
	gcovr --root . --exclude tests/ --txt $(COVERAGE_BUILD)/lines.txt --print-summary \
		--fail-under-line $(LEAST_COVERAGE) $(COVERAGE_BUILD)
