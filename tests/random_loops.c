/* Each role has loops of its own over tiles and their steps, and keeps its place in the ring in its own way. Half of
 * the kernels are then damaged, often in one round only. */
#include "tests/random_loops.h"

#include "base/vec.h"
#include <glib.h>

enum { STAGE_BYTES = 2048, MOST_ROLES = 2 };

typedef enum { POSITION_DIVIDED, POSITION_CARRIED, POSITION_NARROW } PositionForm;
typedef enum { COUNT_UP, COUNT_UP_AT_BOTTOM, COUNT_TO_EQUAL, COUNT_DOWN } CountForm;

typedef struct {
    const char *test; /* sets %p0 in its lanes */
    unsigned lanes;
    Strings round; /* the statements of one round */
    const char *ending;
    PositionForm position;
    CountForm count;
    bool restarts;       /* its ring starts afresh with each tile */
    unsigned extra_from; /* from this size on it takes a tile more; 0 for never */
} LoopRole;

typedef struct {
    Arena *arena;
    GRand *random;
    LoopProtocol protocol;
    unsigned stages, clusters, cluster_size, threads, full_count, empty_count;
    bool is_strided;   /* the size is the tiles of the grid, and not those of each cluster */
    const char *steps; /* computes %steps, or is NULL for one step */
    const char *start, *end;
    unsigned delay;
    LoopRole roles[MOST_ROLES];
    unsigned role_count;
    GString *text;
} Writer;

const char *loop_family_name(LoopFamily family) {
    static const char *const names[] = {"stores", "cp.async", "bulk",        "multicast",
                                        "wgmma",  "tcgen05",  "syncthreads", "named barriers"};
    return names[family];
}

static unsigned below(Writer *w, unsigned end) { return (unsigned)g_rand_int_range(w->random, 0, (int)end); }
#define SAY(w, ...) g_string_append_printf((w)->text, __VA_ARGS__)

static void add_statements(Writer *w, LoopRole *role, const char *const *statements) {
    while (*statements) VEC_PUSH(w->arena, role->round, *statements++);
}
#define ROUND(w, role, ...) add_statements(w, role, (const char *const[]){__VA_ARGS__, NULL})

static LoopRole *add_role(Writer *w, const char *test, unsigned lanes) {
    LoopRole *role = &w->roles[w->role_count++];
    *role = (LoopRole){test, lanes, .ending = "", .position = below(w, POSITION_NARROW)};
    role->count = below(w, w->is_strided ? COUNT_TO_EQUAL : COUNT_DOWN + 1);
    return role;
}

/* ---- Families ---- */

#define WAIT_EMPTY " wait [%empty], %other_phase;"
#define WAIT_FULL " wait [%full], %phase;"
#define RELEASE "mbarrier.arrive.shared.b64 _, [%empty];"
#define EXPECT "mbarrier.arrive.expect_tx.shared.b64 _, [%full], 256;"
#define BULK_LOAD "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
#define READ "ld.shared.u32 %r0, [%word];"
#define WRITE_OUT "st.global.u32 [%result], %r0;"
#define DESCRIBE "bfe.u32 %r1, %buffer, 4, 14; cvt.u64.u32 %rd6, %r1; or.b64 %rd6, %rd6, "

static LoopRole *add_readers(Writer *w) {
    w->empty_count = 32 * w->cluster_size;
    LoopRole *role = add_role(w, "setp.eq.u32 %p0, %warp, 0;", 32);
    ROUND(w, role, WAIT_FULL, READ, WRITE_OUT);
    return role;
}

static void add_bulk_loader(Writer *w) {
    w->full_count = 1;
    LoopRole *role = add_role(w, arena_printf(w->arena, "setp.eq.u32 %%p0, %%t, %u;", w->threads - 32), 1);
    ROUND(w, role, WAIT_EMPTY, EXPECT,
          w->cluster_size == 1 ? BULK_LOAD " [%buffer], [%in], 256, [%full];"
                               : "@%leads " BULK_LOAD ".multicast::cluster [%buffer], [%in], 256, [%full], %ranks;");
}

static void draft_stores(Writer *w) {
    ROUND(w, add_readers(w), RELEASE);
    ROUND(w, add_role(w, "setp.eq.u32 %p0, %warp, 1;", 32), WAIT_EMPTY, "st.shared.u32 [%word], %round;",
          "mbarrier.arrive.shared.b64 _, [%full];");
}

static void draft_cp_async(Writer *w) {
    ROUND(w, add_readers(w), RELEASE);
    LoopRole *loader = add_role(w, "setp.eq.u32 %p0, %warp, 1;", 32);
    ROUND(w, loader, WAIT_EMPTY, "cp.async.ca.shared.global [%word], [%in], 4;");
    if (below(w, 2))
        ROUND(w, loader, "cp.async.mbarrier.arrive.noinc.shared.b64 [%full];");
    else
        ROUND(w, loader, "cp.async.commit_group;", "cp.async.wait_group 0;", "mbarrier.arrive.shared.b64 _, [%full];");
}

static void draft_bulk(Writer *w) {
    ROUND(w, add_readers(w), "fence.proxy.async;", RELEASE);
    add_bulk_loader(w);
}

static void draft_multicast(Writer *w) {
    w->cluster_size = 2;
    /* The first CTA fills both, and so waits for both. The second counts its own readers twice. */
    ROUND(w, add_readers(w), "fence.proxy.async;", "@!%leads mbarrier.arrive.shared.b64 _, [%empty], 2;",
          "mapa.shared::cluster.u32 %r1, %empty, 0; mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%r1];");
    add_bulk_loader(w);
    w->start = w->end = "barrier.cluster.arrive; barrier.cluster.wait;";
}

static void draft_wgmma(Writer *w) {
    w->threads = 160;
    w->empty_count = 128;
    LoopRole *role = add_role(w, "setp.lt.u32 %p0, %warp, 4;", 128);
    const char *mma = DESCRIBE "0x1000080000; wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f0, %f1, %f2, %f3}, "
                               "%rd6, %rd6, 1, 1, 1, 0, 0;";
    ROUND(w, role, WAIT_FULL, "wgmma.fence.sync.aligned;", mma, "wgmma.commit_group.sync.aligned;");
    if (w->stages > 1 && below(w, 2))
        ROUND(w, role, "wgmma.wait_group.sync.aligned 1;",
              "setp.ne.u32 %p1, %round, 0; @%p1 mbarrier.arrive.shared.b64 _, [%last_empty];");
    else
        ROUND(w, role, "wgmma.wait_group.sync.aligned 0;", RELEASE);
    role->ending = "wgmma.wait_group.sync.aligned 0;";
    add_bulk_loader(w);
}

#define COMMIT "tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64"

static void draft_tcgen05(Writer *w) {
    w->empty_count = 1;
    w->start = "@%t0 mbarrier.init.shared.b64 [done], 1;\n"
               "@%w0 tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [columns], 64;\n"
               "bar.sync 0; ld.shared.u32 %r8, [columns];";
    LoopRole *role = add_role(w, "setp.eq.u32 %p0, %t, 0;", 1);
    ROUND(w, role, WAIT_FULL, "tcgen05.fence::after_thread_sync;",
          DESCRIBE "0x401000080000; tcgen05.mma.cta_group::1.kind::f16 [%r8], [%r8+32], %rd6, 0x08020010, 1;",
          COMMIT " [%empty];");
    role->ending = COMMIT " [done]; wait [done], 0; tcgen05.fence::before_thread_sync;";
    add_bulk_loader(w);
    w->end =
        "bar.sync 0; tcgen05.fence::after_thread_sync; @%w0 tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r8, 64;";
}

static void draft_syncthreads(Writer *w) {
    LoopRole *role = add_role(w, "setp.lt.u32 %p0, %warp, 2;", 64);
    ROUND(w, role, "mad.lo.u32 %r1, %t, 4, %buffer; st.shared.u32 [%r1], %round;", "bar.sync 1, 64;",
          "mad.lo.u32 %r1, %t, 4, %buffer; xor.b32 %r1, %r1, 128; ld.shared.u32 %r0, [%r1];", WRITE_OUT);
    if (w->stages == 1 || below(w, 3) == 0) ROUND(w, role, "bar.sync 1, 64;");
}

static void draft_named_barriers(Writer *w) {
    ROUND(w, add_role(w, "setp.eq.u32 %p0, %warp, 0;", 32), "bar.sync 1, 64;", READ, WRITE_OUT, "bar.arrive 2, 64;");
    ROUND(w, add_role(w, "setp.eq.u32 %p0, %warp, 1;", 32), "st.shared.u32 [%word], %round;", "bar.arrive 1, 64;",
          "bar.sync 2, 64;");
}

/* ---- Damage ---- */

/* Sets %p2 in the rounds or at the sizes that the damage strikes. */
static const char *occasion(Writer *w) {
    unsigned lap = 2 * w->stages;
    switch (below(w, w->protocol.has_launch_control ? 3 : 4)) {
    case 0: return arena_printf(w->arena, "setp.ge.u32 %%p2, %%round, %u;", w->delay);
    case 1: return arena_printf(w->arena, "setp.eq.u32 %%p2, %%round, %u;", w->delay + below(w, 3 * lap));
    case 2:
        return arena_printf(w->arena, "max.u32 %%r2, %%round, %u; rem.u32 %%r2, %%r2, %u; setp.eq.u32 %%p2, %%r2, %u;",
                            w->delay, lap, below(w, lap));
    default: return arena_printf(w->arena, "setp.eq.u32 %%p2, %%n, %u;", w->delay + 1 + below(w, 3 * lap));
    }
}

static void damage_statement(Writer *w, LoopRole *role, bool swaps) {
    size_t place = below(w, (unsigned)role->round.count - swaps);
    const char **first = &role->round.at[place];
    const char *second = swaps ? first[1] : "";
    *first = arena_printf(w->arena, "%s\n@%%p2 bra DAMAGED;\n%s\n%s\nbra WHOLE;\nDAMAGED:\n%s\n%s\nWHOLE:", occasion(w),
                          *first, second, second, swaps ? *first : "");
    if (swaps) first[1] = "";
}

static void damage(Writer *w) {
    LoopRole *role = &w->roles[below(w, w->role_count)];
    switch (below(w, 10)) {
    case 0: role->position = POSITION_NARROW; break;
    case 1: role->restarts = true; break;
    case 2: role->extra_from = w->delay + 1 + below(w, 6 * w->stages); break;
    case 3:
        w->protocol.has_stray_store = true;
        VEC_PUSH(
            w->arena, role->round,
            arena_printf(w->arena, "%s @%%p2 st.global.u32 [%%result+%u], %%round;", occasion(w), 4 << below(w, 8)));
        break;
    default: damage_statement(w, role, below(w, 2));
    }
}

/* ---- Text ---- */

static void write_round(Writer *w, const LoopRole *role) {
    if (role->position == POSITION_NARROW) SAY(w, "and.b32 %%use, %%use, 7;\n");
    if (role->position != POSITION_CARRIED)
        SAY(w, "rem.u32 %%stage, %%use, %u; div.u32 %%phase, %%use, %u; and.b32 %%phase, %%phase, 1;\n", w->stages,
            w->stages);
    SAY(w, "xor.b32 %%other_phase, %%phase, 1; mov.u32 %%last_empty, %%empty;\n"
           "mov.u32 %%full, ring; mad.lo.u32 %%full, %%stage, 16, %%full; add.u32 %%empty, %%full, 8;\n");
    SAY(w, "mad.lo.u32 %%buffer, %%stage, %u, %%data; mad.lo.u32 %%word, %%lane, 4, %%buffer;\n", STAGE_BYTES);
    VEC_EACH (statement, role->round) SAY(w, "%s\n", *statement);
    SAY(w, "add.u32 %%use, %%use, 1; add.u32 %%round, %%round, 1;\n");
    if (role->position == POSITION_CARRIED)
        SAY(w,
            "add.u32 %%stage, %%stage, 1; setp.eq.u32 %%p1, %%stage, %u; selp.u32 %%stage, 0, %%stage, %%p1;\n"
            "@%%p1 xor.b32 %%phase, %%phase, 1;\n",
            w->stages);
}

static void write_tile(Writer *w, const LoopRole *role) {
    if (role->restarts) SAY(w, "mov.u32 %%use, 0; mov.u32 %%stage, 0; mov.u32 %%phase, 0;\n");
    SAY(w,
        "mad.lo.u32 %%r1, %%tile, %u, %%rank; mad.lo.u32 %%r1, %%r1, 64, %%t; mad.wide.u32 %%result, %%r1, 4, %%out;\n",
        w->cluster_size);
    if (w->steps) SAY(w, "%s\nSTEP: setp.eq.u32 %%p1, %%steps, 0; @%%p1 bra STEPS_DONE;\n", w->steps);
    write_round(w, role);
    if (w->steps) SAY(w, "sub.u32 %%steps, %%steps, 1; bra STEP;\nSTEPS_DONE:\n");
}

static void write_counted_loop(Writer *w, const LoopRole *role) {
    static const char *const tests[] = {"setp.ge.u32 %p1, %tile, %limit;", "setp.ge.u32 %p1, %tile, %limit;",
                                        "setp.eq.u32 %p1, %tile, %limit;", "setp.le.s32 %p1, %left, 0;"};
    SAY(w, "mov.u32 %%left, %%n;\n");
    if (role->extra_from) SAY(w, "setp.ge.u32 %%p1, %%n, %u; @%%p1 add.u32 %%left, %%n, 1;\n", role->extra_from);
    if (w->is_strided)
        SAY(w, "mov.u32 %%limit, %%left;\n");
    else
        SAY(w, "mad.lo.u32 %%limit, %%left, %u, %%tile;\n", w->clusters);
    bool is_at_bottom = role->count == COUNT_UP_AT_BOTTOM;
    SAY(w, "%s %s @%%p1 bra DONE;\n%s\n", is_at_bottom ? "" : "TILE:", tests[role->count], is_at_bottom ? "TILE:" : "");
    write_tile(w, role);
    SAY(w, "add.u32 %%tile, %%tile, %u; sub.u32 %%left, %%left, 1;\n", w->clusters);
    SAY(w, "%s bra TILE;\nDONE:\n", is_at_bottom ? "setp.lt.u32 %p1, %tile, %limit; @%p1" : "");
}

#define READ_ANSWER                                                                                                    \
    " wait [full], %turn; ld.shared.b128 %answer, [slot];\n"                                                           \
    "clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 %p3, %answer;\n"                                          \
    "@%p3 clusterlaunchcontrol.query_cancel.get_first_ctaid::x.b32.b128 %tile, %answer;\n"                             \
    "fence.proxy.async; mbarrier.arrive.shared.b64 _, [empty]; xor.b32 %turn, %turn, 1; @%p3 bra TILE;\n"

/* A further warp asks for each next tile, and all the roles read the answer. */
static void write_scheduler(Writer *w) {
    SAY(w, "{ setp.ne.u32 %%p0, %%t, %u; @%%p0 bra SKIP;\n%s%s%sSKIP: }\n", w->threads,
        "TILE: xor.b32 %r1, %turn, 1; wait [empty], %r1; mbarrier.arrive.expect_tx.shared.b64 _, [full], 16;\n",
        "clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128 [slot], [full];\n",
        READ_ANSWER);
}

static void write_role(Writer *w, const LoopRole *role) {
    SAY(w, "{ %s @!%%p0 bra SKIP;\n", role->test);
    if (w->protocol.has_launch_control) {
        SAY(w, "TILE:\n");
        write_tile(w, role);
        SAY(w, "%s", READ_ANSWER);
    } else {
        write_counted_loop(w, role);
    }
    SAY(w, "%s\nbra JOIN;\nSKIP: }\n", role->ending);
}

static void write_kernel(Writer *w) {
    SAY(w, "%s",
        ".shared .align 8 .b64 ring[8], done;\n.shared .align 4 .b32 columns;\n"
        ".reg .b32 %tile, %limit, %left, %steps, %use, %round, %stage, %phase, %other_phase, %rank, %turn;\n"
        ".reg .b32 %full, %empty, %last_empty, %buffer, %word;\n"
        ".reg .b16 %ranks;\n.reg .b64 %result;\n.reg .b128 %answer;\n.reg .pred %leads;\n"
        "mov.u32 %tile, %clusterid.x; mov.u32 %rank, %cluster_ctarank; setp.eq.u32 %leads, %rank, 0; mov.b16 %ranks, "
        "3;\n"
        "mov.u32 %use, 0; mov.u32 %round, 0; mov.u32 %stage, 0; mov.u32 %phase, 0; mov.u32 %turn, 0;\n"
        "mov.u32 %empty, 0; mov.u32 %r0, 0;\n");
    for (unsigned stage = 0; stage < w->stages; stage++)
        SAY(w, "@%%t0 mbarrier.init.shared.b64 [ring+%u], %u; @%%t0 mbarrier.init.shared.b64 [ring+%u], %u;\n",
            16 * stage, w->full_count, 16 * stage + 8, w->empty_count);
    unsigned readers = 1;
    for (unsigned index = 0; index < w->role_count; index++) readers += w->roles[index].lanes;
    SAY(w, "@%%t0 mbarrier.init.shared.b64 [full], 1; @%%t0 mbarrier.init.shared.b64 [empty], %u;\n%s\n", readers,
        w->start);
    for (unsigned index = 0; index < w->role_count; index++) write_role(w, &w->roles[index]);
    if (w->protocol.has_launch_control) write_scheduler(w);
    SAY(w, "JOIN: bar.warp.sync -1;\n%s\n", w->end);
}

static const char *random_steps(Writer *w) {
    static const char *const steps[] = {"mov.u32 %steps, 2;", "and.b32 %steps, %tile, 1; add.u32 %steps, %steps, 1;",
                                        "rem.u32 %steps, %tile, 3;", "min.u32 %steps, %n, 3;", "mov.u32 %steps, %n;"};
    unsigned choice = below(w, 3 * LENGTH(steps));
    return choice < LENGTH(steps) ? steps[choice] : NULL;
}

LoopProtocol random_loop_protocol(Arena *arena, unsigned seed, unsigned delay) {
    static void (*const drafts[])(Writer *) = {draft_stores, draft_cp_async, draft_bulk,        draft_multicast,
                                               draft_wgmma,  draft_tcgen05,  draft_syncthreads, draft_named_barriers};
    static const unsigned stages[] = {1, 1, 1, 2, 2, 2, 2, 3};
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) text = g_string_new(NULL);
    Writer w = {arena,
                random,
                .cluster_size = 1,
                .threads = 64,
                .full_count = 32,
                .empty_count = 32,
                .start = "bar.sync 0;",
                .end = "",
                .delay = delay,
                .text = text};
    LoopProtocol *protocol = &w.protocol;
    protocol->family = below(&w, LOOP_FAMILIES);
    protocol->has_launch_control = protocol->family != LOOP_MULTICAST && below(&w, 8) == 0;
    protocol->is_damaged = below(&w, 3);
    w.stages = stages[below(&w, LENGTH(stages))];
    w.clusters = 1 + (below(&w, 3) == 0) + (below(&w, 8) == 0);
    w.is_strided = w.clusters <= 2 && below(&w, 3) == 0;
    w.steps = random_steps(&w);
    drafts[protocol->family](&w);
    if (protocol->is_damaged) damage(&w);
    write_kernel(&w);
    protocol->body = arena_strdup(arena, text->str);
    protocol->period = 2 * w.stages * (w.is_strided && !protocol->has_launch_control ? w.clusters : 1);
    protocol->flags =
        protocol->has_launch_control
            ? arena_printf(arena, "--block %u --sms 1 --regs 32 --shared 200000 --arg 2=2", w.threads + 32)
            : arena_printf(arena, "--block %u --regs 32 --cluster %u --grid %u", w.threads, w.cluster_size,
                           w.clusters * w.cluster_size);
    return *protocol;
}
