#include "check/workload/shadow.h"

#include <string.h>

Shadow shadow_new(Arena *arena, Intervals windows) {
    Shadow shadow = {windows, NEW_ARRAY(arena, uint8_t *, windows.count),
                     NEW_ARRAY(arena, Provenance *, windows.count)};
    for (size_t index = 0; index < windows.count; index++) {
        uint64_t size = windows.at[index].end - windows.at[index].start;
        shadow.values[index] = NEW_ARRAY(arena, uint8_t, size);
        shadow.origins[index] = NEW_ARRAY(arena, Provenance, size);
    }
    return shadow;
}

void shadow_set(Shadow *shadow, Interval bytes, Provenance origin, const uint8_t *values) {
    for (size_t index = 0; index < shadow->windows.count; index++) {
        Interval window = shadow->windows.at[index];
        Interval both = interval_common(window, bytes);
        for (uint64_t address = both.start; address < both.end; address++) {
            shadow->values[index][address - window.start] = values ? values[address - bytes.start] : 0;
            shadow->origins[index][address - window.start] = origin;
        }
    }
}

ShadowRuns shadow_runs(Arena *arena, const Shadow *shadow, Interval bytes) {
    ShadowRuns runs = {0};
    for (size_t index = 0; index < shadow->windows.count; index++) {
        Interval window = shadow->windows.at[index];
        Interval both = interval_common(window, bytes);
        for (uint64_t address = both.start; address < both.end; address++) {
            Provenance origin = shadow->origins[index][address - window.start];
            if (address == both.start || VEC_LAST(runs).origin != origin)
                VEC_PUSH(arena, runs,
                         (ShadowRun){{address, address}, origin, &shadow->values[index][address - window.start]});
            VEC_LAST(runs).bytes.end++;
        }
    }
    return runs;
}
