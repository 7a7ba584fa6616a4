/* Random grids whose global accesses unknown data steers. A blind outline must find what running every cluster finds.
 * tests/seeds.h says how to take other seeds. */
#include "skeleton/shortcuts.h"
#include "tests/framed.h"
#include "tests/seeds.h"
#include <glib.h>

#define PICK(random, array) ((array)[g_rand_int_range(random, 0, LENGTH(array))])
/* `in` has 12 words for each CTA, and `out` 4. */
#define FLAGS "--grid 10 --block 4 --arg 0=buffer:480 --arg 1=buffer:160 --range arg0:u32=0..3"

/* Leaves a word of the input in %r0. */
static const char *random_load(Arena *arena, GRand *random) {
    static const char *const indexes[] = {"mad.lo.u32 %r1, %cta, 12, %t;",
                                          "mad.lo.u32 %r1, %cta, 12, %t;",
                                          "mad.lo.u32 %r1, %cta, 12, 5;",
                                          "shr.u32 %r1, %cta, 1;",
                                          "mov.u32 %r1, %t;",
                                          "add.u32 %r1, %cta, %t;",
                                          "rem.u32 %r1, %cta, 7;",
                                          "mad.lo.u32 %r1, %cta, 12, %r0;"};
    static const char *const afterwards[] = {"", "", "", "st.shared.u32 [%own], %r0;\nld.shared.u32 %r0, [%own];\n",
                                             "xor.b32 %r0, %r0, 1;\n"};
    return arena_printf(arena, "%s\nmad.wide.u32 %%rd0, %%r1, 4, %%in;\nld.global.u32 %%r0, [%%rd0];\n%s",
                        PICK(random, indexes), PICK(random, afterwards));
}

static const char *random_test(GRand *random) {
    static const char *const tests[] = {
        "setp.eq.u32 %p0, %r0, 0;",
        "setp.ne.u32 %p0, %r0, 0;",
        "setp.eq.u32 %p1, %r0, 2;\nand.pred %p0, %p1, %t0;",
        "setp.eq.u32 %p1, %r0, 2;\nor.pred %p0, %t1, %p1;",
        "setp.ne.u32 %p1, %r0, 2;\nsetp.ne.u32 %p2, %cta, 8;\nor.pred %p0, %p1, %p2;",
        "setp.ne.u32 %p1, %r0, 2;\nsetp.eq.u32 %p2, %cta, 6;\nand.pred %p0, %p2, %p1;",
        "add.u32 %r2, %r0, %cta;\nsetp.gt.u32 %p0, %r2, 10;",
        "and.b32 %r2, %cta, 1;\nsetp.eq.u32 %p0, %r0, %r2;",
    };
    return PICK(random, tests);
}

static const char *random_access(Arena *arena, GRand *random, const char *guard) {
    static const char *const indexes[] = {"mad.lo.u32 %r3, %cta, 4, %t;",
                                          "mad.lo.u32 %r3, %cta, 4, %t;",
                                          "mad.lo.u32 %r3, %cta, 4, %t;",
                                          "mad.lo.u32 %r3, %cta, 4, %t;",
                                          "mad.lo.u32 %r3, %cta, 4, %t;\nadd.u32 %r3, %r3, %r9;",
                                          "mad.lo.u32 %r3, %cta, 4, %r0;",
                                          "mov.u32 %r3, %t;",
                                          "mad.lo.u32 %r3, %r0, 4, %t;"};
    static const char *const accesses[] = {"st.global.u32 [%rd1], 1;",      "st.global.u32 [%rd1], 1;",
                                           "st.global.u32 [%rd1], %r0;",    "st.global.u32 [%rd1], %r8;",
                                           "red.global.add.u32 [%rd1], 1;", "ld.global.u32 %r4, [%rd1];",
                                           "ld.global.u32 %r4, [%rd1+4];"};
    return arena_printf(arena, "%s\nmad.wide.u32 %%rd1, %%r3, 4, %%out;\n%s%s\n", PICK(random, indexes), guard,
                        PICK(random, accesses));
}

/* Overwrites some of the input, which this or another CTA may read before or afterwards. */
static const char *random_update(Arena *arena, GRand *random) {
    static const char *const indexes[] = {"mad.lo.u32 %r3, %cta, 12, %t;", "mad.lo.u32 %r3, %cta, 12, %t;",
                                          "mad.lo.u32 %r3, %cta, 12, %t;\nmad.lo.u32 %r3, %r8, 4, %r3;",
                                          "mad.lo.u32 %r3, %cta, 12, %t;\nmad.lo.u32 %r3, %r8, -4, %r3;\n"
                                          "add.u32 %r3, %r3, 4;"};
    static const char *const values[] = {"0", "2", "%r0", "%r8", "%cta"};
    if (g_rand_int_range(random, 0, 4)) return "";
    return arena_printf(arena, "%s\nmad.wide.u32 %%rd1, %%r3, 4, %%in;\nst.global.u32 [%%rd1], %s;\n",
                        PICK(random, indexes), PICK(random, values));
}

static const char *random_part(Arena *arena, GRand *random, unsigned label) {
    const char *load = random_load(arena, random);
    const char *test = random_test(random);
    const char *guard = g_rand_boolean(random) ? "@%p0 " : "@!%p0 ";
    const char *access = random_access(arena, random, "");
    switch (g_rand_int_range(random, 0, 6)) {
    case 0: return arena_printf(arena, "%s%s\n%s", load, test, random_access(arena, random, guard));
    case 1:
        return arena_printf(arena, "%s%s\n%sbra L%u;\nmov.u32 %%r9, 1;\nL%u:\n%s", load, test, guard, label, label,
                            access);
    case 2:
        return arena_printf(
            arena,
            "%smov.u32 %%r9, 0;\nL%u:\n%sadd.u32 %%r9, %%r9, 1;\nsetp.lt.u32 %%p0, %%r9, %%r0;\n@%%p0 bra "
            "L%u;\nmov.u32 %%r9, 0;\n",
            load, label, access, label);
    case 3:
        return arena_printf(arena,
                            "mov.u32 %%r9, 0;\nL%u:\n%s%s\n%sbra END;\n%sadd.u32 %%r9, %%r9, 1;\n"
                            "setp.lt.u32 %%p3, %%r9, 2;\n@%%p3 bra L%u;\nmov.u32 %%r9, 0;\n",
                            label, load, test, guard, access, label);
    default: return arena_printf(arena, "%s%s\n%sbra L%u;\n%sL%u:\n", load, test, guard, label, access, label);
    }
}

/* %r8 is a value in which only late CTAs differ. */
static const char *random_kernel(Arena *arena, GRand *random) {
    const char *body = "mov.u32 %r0, 0;\nmov.u32 %r9, 0;\nshr.u32 %r8, %cta, 3;\n";
    for (unsigned parts = 1 + g_rand_boolean(random); parts; parts--) {
        const char *update = random_update(arena, random);
        body = arena_printf(arena, "%s%s%s", body, update, random_part(arena, random, parts));
    }
    return arena_printf(arena, "%s%sEND:\n", body, random_update(arena, random));
}

/* Leaves a ticket in %r3. All threads together may take 40 or more. */
static const char *random_draw(Arena *arena, GRand *random) {
    static const char *const counters[] = {"mov.u32 %r4, 0;", "mov.u32 %r4, 0;", "mov.u32 %r4, 0;", "mov.u32 %r4, %r8;",
                                           "and.b32 %r4, %r0, 1;"};
    static const char *const amounts[] = {"mov.u32 %r5, 1;", "mov.u32 %r5, 1;",      "mov.u32 %r5, 1;",
                                          "mov.u32 %r5, 1;", "add.u32 %r5, %r8, 1;", "and.b32 %r5, %r0, 1;"};
    const char *counter = PICK(random, counters);
    return arena_printf(arena,
                        "%s\n%s\nmov.u64 %%rd2, counters;\nmad.wide.u32 %%rd2, %%r4, 4, %%rd2;\n"
                        "atom.global.add.u32 %%r3, [%%rd2], %%r5;\n",
                        counter, PICK(random, amounts));
}

static const char *random_compaction(Arena *arena, GRand *random) {
    static const char *const slots[] = {"",
                                        "",
                                        "",
                                        "add.u32 %r3, %r3, 1;\n",
                                        "add.u32 %r3, %r3, %r8;\n",
                                        "min.u32 %r3, %r3, 38;\n",
                                        "rem.u32 %r3, %r3, 36;\n",
                                        "setp.ge.u32 %p1, %r3, 20;\n@%p1 bra END;\nmad.lo.u32 %r3, %r4, 20, %r3;\n"};
    static const char *const extras[] = {"",
                                         "",
                                         "",
                                         "",
                                         "",
                                         "setp.eq.u32 %p1, %cta, 7;\n@%p1 red.global.add.u32 [%rd2], 1;\n",
                                         "setp.eq.u32 %p1, %cta, 7;\n@%p1 st.global.u32 [%out+156], 9;\n"};
    const char *own_word =
        "mad.lo.u32 %r1, %cta, 12, %t;\nmad.wide.u32 %rd0, %r1, 4, %in;\nld.global.u32 %r0, [%rd0];\n";
    const char *load = g_rand_int_range(random, 0, 4) ? own_word : random_load(arena, random);
    const char *test = random_test(random);
    const char *draw = random_draw(arena, random);
    const char *extra = PICK(random, extras);
    return arena_printf(arena,
                        "mov.u32 %%r0, 0;\nshr.u32 %%r8, %%cta, 3;\n%s%s\n@%%p0 bra END;\n%s%s%s"
                        "mad.wide.u32 %%rd1, %%r3, 4, %%out;\nst.global.u32 [%%rd1], %%cta;\nEND:\n",
                        load, test, draw, extra, PICK(random, slots));
}

static const char *ptx_of(Arena *arena, const char *body) {
    return framed_ptx(arena, "sm_90a", FLAGS, ".global .align 4 .u32 counters[2] = {0, 0};\n", body);
}

static void ignore(void *data, Extractor *extractor) {
    (void)data;
    (void)extractor;
}

static bool see_left_out(void *has_left_out, Extractor *extractor, const Extraction *extraction) {
    (void)extractor;
    VEC_EACH (cta, extraction->skeleton->ctas) *(bool *)has_left_out |= !cta->warps[0].ops.count;
    return true;
}

static Verdict verdict_without(Arena *arena, const char *body, unsigned shortcuts, bool *has_left_out) {
    Diag diag = {0};
    Subject subject = ptx_subject(arena, &diag, FLAGS, ptx_of(arena, body));
    subject.observer = &(Observer){ignore, see_left_out, ignore, has_left_out, false};
    CheckOptions options = check_default_options();
    options.without = shortcuts;
    options.jobs = 1;
    options.max_scenarios = 20;
    options.timeout_seconds = 2;
    Report report;
    REQUIRE(check_subject(arena, &diag, &subject, &options, &report));
    return report_verdict(&report);
}

static void compare_kernels(Seeds seeds, const char *(*make)(Arena *, GRand *)) {
    unsigned tally[2] = {0}; /* of the kernels that have clusters left out, by whether they are flawed */
    for (unsigned seed = seeds.first; seed <= seeds.last; seed++) {
        Arena *arena = arena_new();
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        const char *body = make(arena, random);
        bool has_left_out = false;
        Verdict exact = verdict_without(arena, body, SHORTCUT_OUTLINE, &(bool){false});
        Verdict outlined = verdict_without(arena, body, 0, &has_left_out);
        bool is_decided = exact != VERDICT_INCONCLUSIVE && outlined != VERDICT_INCONCLUSIVE;
        bool agrees = outlined == exact || !is_decided;
        if (!agrees) keep_kernel(seed, ptx_of(arena, body), "the outline changes the verdict");
        CU_ASSERT(agrees);
        if (is_decided) tally[exact == VERDICT_VIOLATION] += has_left_out;
        arena_free(arena);
    }
    if (seeds.are_asked_for) printf("\noutlined: %u right, %u flawed\n", tally[false], tally[true]);
    CU_ASSERT(tally[false] >= 4 && tally[true] >= 2);
}

TEST(agrees_with_running_every_cluster) { compare_kernels(seeds_or_first(40), random_kernel); }

TEST(counts_the_tickets_of_clusters_that_do_not_run) { compare_kernels(seeds_or_first(24), random_compaction); }
