/* The verdict on a test program that does what its argument spells out. A suite defines SCRIPTED_PROGRAM. */
#ifndef WARPSPIN_TESTS_SCRIPTED_H
#define WARPSPIN_TESTS_SCRIPTED_H
#include "tests/harness.h"
#include <string.h>

/* The check must exit with `status`, and its JSON report must contain `words`. */
static inline void expect_verdict(Arena *arena, const char *program, const char *script, int status,
                                  const char *words) {
    Ran ran = RUN_WARPSPIN("check", "--no-cache", "--format", "json", "--", built_path(program), script);
    const char *outcome = ran.status == status && strstr(ran.out, words) ? "as expected" : ran.out;
    ASSERT_TEXT(arena_printf(arena, "%s: %s", script, *outcome ? outcome : ran.err),
                arena_printf(arena, "%s: as expected", script));
}

#define VERIFIED(script) expect_verdict(arena, SCRIPTED_PROGRAM, script, 0, "\"verified\"")
#define FAILS(script, words) expect_verdict(arena, SCRIPTED_PROGRAM, script, 1, words)
#define RACES(script) FAILS(script, "global_race")
#define INCONCLUSIVE(script, words) expect_verdict(arena, SCRIPTED_PROGRAM, script, 3, words)

#endif
