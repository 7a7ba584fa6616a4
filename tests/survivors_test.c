/* Mutants that the search lets through must be clean under the oracle too.
 * WARPSPIN_SURVIVORS=DIR judges the skeletons that `warpspin mutate --keep DIR` wrote for another kernel. */
#include "review/review.h"
#include "skeleton/xml.h"
#include "tests/framed.h"
#include "tests/oracle_skeleton.h"
#include <glib.h>

enum { SCHEDULES = 12 };

TEST(of_the_ssd_example) {
    const char *path = temp_path("skeleton.xml");
    REQUIRE(RUN_WARPSPIN("extract", "examples/ssd/fixed.ptx", "--block", "384", "--arg", "2=3", "-o", path).status ==
            0);
    Subject subject = {.skeleton = skeleton_read(arena, diag, path)};
    CheckOptions options = check_default_options();
    MutationRun run;
    REQUIRE(subject.skeleton && review_mutate(arena, diag, &subject, &options, &run));
    ASSERT_TEXT(oracle_judge_skeleton(subject.skeleton, SCHEDULES) ?: "clean", "clean");
    size_t caught = 0, confirmed = 0, survived = 0;
    VEC_EACH (mutant, run.mutation.mutants) {
        const char *flaw = oracle_judge_skeleton(mutant_skeleton(arena, &run, mutant, 0), SCHEDULES);
        if (mutant->outcome == MUTANT_SURVIVED) ASSERT_TEXT(flaw ?: "clean", "clean"), survived++;
        if (mutant->outcome == MUTANT_CAUGHT) caught++, confirmed += flaw != NULL;
    }
    /* The oracle is no rubber stamp: it finds most of the others by itself. */
    CU_ASSERT(survived > 0 && 4 * confirmed >= 3 * caught);
}

static void judge_kept(Arena *arena, Diag *diag) {
    const char *folder = g_getenv("WARPSPIN_SURVIVORS");
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    REQUIRE(listing);
    size_t count = 0;
    for (const char *name; (name = g_dir_read_name(listing)); count++) {
        Arena *own = arena_within(arena);
        const Skeleton *skeleton = skeleton_read(own, diag, arena_printf(own, "%s/%s", folder, name));
        REQUIRE(skeleton);
        const char *flaw = oracle_judge_skeleton(skeleton, SCHEDULES);
        ASSERT_TEXT(flaw ? arena_printf(own, "%s: %s", name, flaw) : "clean", "clean");
        arena_free(own);
    }
    printf("%zu skeletons ", count);
}

__attribute__((constructor)) static void register_kept(void) {
    if (g_getenv("WARPSPIN_SURVIVORS")) test_register(__FILE__, "kept", judge_kept);
}
