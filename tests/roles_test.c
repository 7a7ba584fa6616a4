/* Folding skeletons into programs. tests/kernels_test.c also folds each of its kernels. */
#include "skeleton/warps.h"
#include "tests/folded.h"
#include "tests/framed.h"
#include "tests/random_protocol.h"
#include <glib.h>

static const char *const names[MOST_VARIABLES] = {"cta", "warp", "i", "j", "k", "l", "m", "n"};

/* An op is a dot: "if (i >= 2) . for (8) { . . }". */
static void outline(Arena *arena, Statements body, GString *text) {
    VEC_EACH (statement, body) {
        if (statement->guard)
            g_string_append_printf(text, "if (%s) ", formula_text(arena, statement->guard, names, NULL));
        if (!statement->rounds) {
            g_string_append(text, ". ");
            continue;
        }
        g_string_append_printf(text, "for (%s) { ", formula_text(arena, statement->rounds, names, NULL));
        outline(arena, statement->body, text);
        g_string_append(text, "} ");
    }
}

/* Roles are separated by '|'. */
static const char *outline_of(Arena *arena, const Skeleton *skeleton) {
    RolePrograms roles = folded_exactly(arena, skeleton);
    g_autoptr(GString) text = g_string_new(NULL);
    VEC_EACH (role, roles) {
        if (text->len) g_string_append(text, "| ");
        outline(arena, role->body, text);
    }
    return arena_strdup(arena, g_strchomp(text->str));
}

#define FENCE "fence.proxy.async; "
#define SYNC "bar.sync 0; "
#define LOOP(counter, rounds, body)                                                                                    \
    "{ .reg .u32 " #counter "; .reg .pred more; mov.u32 " #counter ", 0; top_" #counter ": " body "add.u32 " #counter  \
    ", " #counter ", 1; setp.lt.u32 more, " #counter ", " #rounds "; @more bra top_" #counter "; } "
#define IF(comparison, a, b, instruction)                                                                              \
    "{ .reg .pred holds; setp." #comparison ".u32 holds, " #a ", " #b "; @holds " instruction "} "
#define WITH_INDEXES(body) "{ .reg .u32 thread; mov.u32 thread, %tid.x; " body "}"

#define ASSERT_OUTLINE(flags, body, expected)                                                                          \
    ASSERT_TEXT(outline_of(arena, framed_skeleton(arena, diag, flags, WITH_INDEXES(body))), expected)

TEST(the_loops_are_those_of_the_kernel) {
    ASSERT_OUTLINE("--block 64", FENCE LOOP(a, 5, FENCE LOOP(b, 3, SYNC FENCE) FENCE),
                   ". for (5) { . for (3) { . . . } . }");
}

TEST(a_loop_that_runs_once_or_has_no_op_is_none) {
    ASSERT_OUTLINE("--block 64", LOOP(a, 1, FENCE SYNC) LOOP(b, 9, "") FENCE, ". . . .");
}

TEST(a_first_statement_may_be_skipped) {
    ASSERT_OUTLINE("--block 64", LOOP(a, 9, IF(ge, a, 2, FENCE) SYNC), "for (9) { if (i >= 2) . . . }");
}

TEST(rounds_start_where_a_loop_is_entered) {
    ASSERT_OUTLINE("--block 64", LOOP(a, 9, IF(ge, a, 1, FENCE) IF(lt, a, 8, SYNC)), "for (8) { . . . }");
}

TEST(a_loop_of_one_instruction_is_a_loop) { ASSERT_OUTLINE("--block 64", LOOP(a, 3, SYNC), "for (3) { . . }"); }

TEST(neighbours_share_a_guard) {
    const char *body = WITH_INDEXES(SYNC FENCE FENCE FENCE IF(lt, thread, 32, FENCE) IF(lt, thread, 32, FENCE));
    RolePrograms roles = folded_exactly(arena, framed_skeleton(arena, diag, "--block 96", body));
    REQUIRE(roles.count == 1 && roles.at->body.count == 7);
    const Statement *last = &VEC_LAST(roles.at->body);
    ASSERT_TEXT(formula_text(arena, last->guard, names, NULL), "warp == 0");
    CU_ASSERT_PTR_EQUAL(last->guard, last[-1].guard);
}

TEST(an_idle_warp_has_its_own_role) {
    ASSERT_OUTLINE("--block 64", FENCE FENCE FENCE IF(ge, thread, 32, "ret; ") LOOP(a, 4, FENCE FENCE),
                   ". . . for (4) { . . } | . . .");
}

TEST(warps_that_the_user_named_apart_stay_apart) {
    Skeleton skeleton = *framed_skeleton(arena, diag, "--block 96", FENCE);
    ASSERT_TEXT(outline_of(arena, &skeleton), ".");
    VEC_PUSH(arena, skeleton.roles, (NamedRole){"producer", 1});
    ASSERT_TEXT(outline_of(arena, &skeleton), ". | .");
}

TEST(lanes_that_go_one_by_one_are_a_loop) {
    ASSERT_OUTLINE("--block 32 --shared 256",
                   "{ .shared .align 8 .b64 each[32]; .reg .u32 at; mov.u32 at, each; mad.lo.u32 at, thread, 8, at; "
                   "mbarrier.init.shared.b64 [at], 1; }",
                   "for (32) { . }");
}

TEST(loops_too_deep_for_the_counters_are_laid_out) {
#define TWICE(counter, body) LOOP(counter, 2, FENCE body)
    ASSERT_OUTLINE("--block 32", TWICE(a, TWICE(b, TWICE(c, TWICE(d, TWICE(e, TWICE(f, TWICE(g, FENCE))))))),
                   "for (2) { . for (2) { . for (2) { . for (2) { . for (2) { . for (2) { . . . . . } } } } } }");
}

static const Skeleton *ssd(Arena *arena, Diag *diag, const char *name, int chunks) {
    const char *ptx = read_text(arena_printf(arena, "examples/ssd/%s.ptx", name));
    const Skeleton *skeleton = extracted(arena, diag, arena_printf(arena, "--block 384 --arg 2=%d", chunks), ptx);
    REQUIRE(skeleton);
    return skeleton;
}

TEST(a_program_does_not_grow_with_its_trip_count) {
    const char *const examples[] = {"early_free", "fixed", "four_frees"};
    for (size_t index = 0; index < LENGTH(examples); index++) {
        RolePrograms few = folded_exactly(arena, ssd(arena, diag, examples[index], 3));
        ASSERT_NUMBER(few.count, 5);
        for (int chunks = 30; chunks <= 300; chunks *= 10)
            ASSERT_NUMBER(statement_count(folded_exactly(arena, ssd(arena, diag, examples[index], chunks))),
                          statement_count(few));
    }
}

TEST(loops_are_guessed_where_none_are_recorded) {
    Skeleton skeleton = *framed_skeleton(arena, diag, "--block 64",
                                         FENCE LOOP(a, 5, IF(ge, a, 2, FENCE) FENCE LOOP(b, 3, SYNC FENCE) FENCE));
    const char *recorded = outline_of(arena, &skeleton);
    skeleton.flow = (Flow){0};
    ASSERT_TEXT(outline_of(arena, &skeleton), recorded);
}

TEST(a_wrong_flow_still_gives_an_exact_program) {
    Skeleton skeleton = *ssd(arena, diag, "fixed", 5);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    EACH_WARP (cta, warp, &skeleton)
        VEC_EACH (op, warp->ops)
            if (!g_rand_int_range(random, 0, 3)) op->site = g_rand_int_range(random, 0, (int)skeleton.sites.count);
    folded_exactly(arena, &skeleton);
    skeleton.flow = (Flow){0};
    folded_exactly(arena, &skeleton);
}

TEST(random_protocols_fold_exactly) {
    for (uint32_t seed = 0; seed < 100; seed++) {
        Protocol protocol = random_protocol(seed);
        g_autofree char *ptx = protocol_ptx(&protocol);
        const char *flags = strstr(ptx, "--");
        const Skeleton *skeleton = extracted(arena, diag, arena_strndup(arena, flags, strcspn(flags, "\n")), ptx);
        REQUIRE(skeleton);
        folded_exactly(arena, skeleton);
        assert_survives_writing(arena, skeleton);
    }
}
