/* Writes a random protocol as a kernel: as straight code for each warp, or as one loop over a table of steps. */
#include "tests/random_protocol.h"

#include <glib.h>

#define SAY(...) g_string_append_printf(ptx, __VA_ARGS__)

static const char head[] = ".visible .entry protocol(.param .u64 source, .param .u64 target, .param .u64 flags) {\n"
                           ".reg .pred %leads, %p;\n"
                           ".reg .b32 %warp, %lane, %handler, %object, %amount, %serial, %at, %to, %r;\n"
                           ".reg .b64 %source, %target, %flags, %row, %far;\n"
                           ".shared .align 128 .b8 tiles[384];\n.shared .align 8 .b64 bars[4];\n"
                           "ld.param.u64 %source, [source];\nld.param.u64 %target, [target];\n"
                           "ld.param.u64 %flags, [flags];\n"
                           "mov.u32 %r, %tid.x;\nshr.u32 %warp, %r, 5;\nand.b32 %lane, %r, 31;\n"
                           "setp.eq.u32 %leads, %lane, 0;\n";

/* Sets %at or %far, and whatever else the instruction takes, from %object, %amount and %serial. */
static void write_operands(GString *ptx, ActKind kind) {
    if (kind <= ACT_CP_ASYNC || kind == ACT_BULK_LOAD || kind == ACT_BULK_STORE)
        SAY("mov.u32 %%at, tiles; mad.lo.u32 %%at, %%object, %d, %%at;\n", TILE_BYTES);
    else if (kind >= ACT_FLAG_ADD)
        SAY("mad.wide.u32 %%far, %%object, 4, %%flags;\n");
    else if (kind >= ACT_INIT || kind == ACT_CP_ARRIVE)
        SAY("mov.u32 %%at, bars; mad.lo.u32 %%at, %%object, 8, %%at;\n");
    if (kind == ACT_READ || kind == ACT_WRITE || kind == ACT_CP_ASYNC) SAY("mad.lo.u32 %%at, %%lane, 4, %%at;\n");
    if (kind == ACT_BULK_LOAD) SAY("mov.u32 %%to, bars; mad.lo.u32 %%to, %%amount, 8, %%to;\n");
    if (kind == ACT_BULK_STORE) SAY("mad.wide.u32 %%far, %%serial, %d, %%target;\n", TILE_BYTES);
    if (kind == ACT_BAR_SYNC || kind == ACT_BAR_ARRIVE) SAY("shl.b32 %%amount, %%amount, 5;\n");
}

static bool spins(ActKind kind) { return kind == ACT_WAIT || kind == ACT_FLAG_REACH || kind == ACT_FLAG_MATCH; }

static void write_instruction(GString *ptx, Act act, int label) {
    const char *order = act.relaxed ? "relaxed" : spins(act.kind) ? "acquire" : "release";
    if (spins(act.kind)) SAY("SPIN%d: ", label);
    switch (act.kind) {
    case ACT_READ:
    case ACT_READ_FIRST: SAY("ld.shared.u32 %%r, [%%at]"); break;
    case ACT_READ_SECOND: SAY("ld.shared.u32 %%r, [%%at+4]"); break;
    case ACT_WRITE: SAY("st.shared.u32 [%%at], %%serial"); break;
    case ACT_CP_ASYNC: SAY("cp.async.ca.shared.global [%%at], [%%source], 4"); break;
    case ACT_CP_WAIT: SAY("cp.async.wait_all"); break;
    case ACT_CP_ARRIVE: SAY("cp.async.mbarrier.arrive.noinc.shared.b64 [%%at]"); break;
    case ACT_BULK_LOAD:
        SAY("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%%at], [%%source], %d, [%%to]",
            TILE_BYTES);
        break;
    case ACT_BULK_STORE:
        SAY("cp.async.bulk.global.shared::cta.bulk_group [%%far], [%%at], %d;\n@%%leads cp.async.bulk.commit_group",
            TILE_BYTES);
        break;
    case ACT_BULK_WAIT: SAY("cp.async.bulk.wait_group.read %d", act.amount); break;
    case ACT_PROXY_FENCE: SAY("fence.proxy.async"); break;
    case ACT_FENCE: SAY("fence.acq_rel.cta"); break;
    case ACT_SYNC_WARP: SAY("bar.warp.sync -1"); break;
    case ACT_BAR_SYNC: SAY("barrier.sync %%object%s", act.amount ? ", %amount" : ""); break;
    case ACT_BAR_ARRIVE: SAY("barrier.arrive %%object, %%amount"); break;
    case ACT_INIT: SAY("mbarrier.init.shared.b64 [%%at], %%amount"); break;
    case ACT_ARRIVE: SAY("mbarrier.arrive.%s.cta.shared.b64 _, [%%at], %%amount", order); break;
    case ACT_ARRIVE_EXPECT: SAY("mbarrier.arrive.expect_tx.%s.cta.shared.b64 _, [%%at], %%amount", order); break;
    case ACT_EXPECT: SAY("mbarrier.expect_tx.shared.b64 [%%at], %%amount"); break;
    case ACT_WAIT: SAY("mbarrier.try_wait.parity.%s.cta.shared.b64 %%p, [%%at], %%amount", order); break;
    case ACT_FLAG_ADD: SAY("red.%s.gpu.global.add.u32 [%%far], 1", order); break;
    case ACT_FLAG_SET: SAY("st.%s.gpu.global.u32 [%%far], %%amount", order); break;
    case ACT_FLAG_REACH:
    case ACT_FLAG_MATCH:
        SAY("ld.%s.gpu.global.u32 %%to, [%%far];\nsetp.%s.u32 %%p, %%to, %%amount", order,
            act.kind == ACT_FLAG_REACH ? "ge" : "eq");
        break;
    case ACT_KINDS: g_assert_not_reached();
    }
    SAY(";\n");
    if (spins(act.kind)) SAY("@!%%p bra SPIN%d;\n", label);
}

/* One side of a warp takes a step under a predicate, or the other side branches round it. */
static void write_act(GString *ptx, Act act, int label) {
    bool branches = act.sides != WHOLE_WARP && (spins(act.kind) || label % 3 == 0);
    write_operands(ptx, act.kind);
    if (act.sides != WHOLE_WARP) SAY("@%s%%leads ", (act.sides == LEADER) == branches ? "!" : "");
    if (branches) SAY("bra SKIP%d;\n", label);
    write_instruction(ptx, act, label);
    if (branches) SAY("SKIP%d:\n", label);
}

/* It makes labels, stored values and the targets of bulk stores differ. */
static int serial_of(int warp, int place) { return 1 + warp * MOST_ACTS + place; }

static void write_straight(GString *ptx, const Protocol *protocol) {
    SAY("%s", head);
    for (int warp = 0; warp < protocol->warps; warp++)
        SAY("setp.eq.u32 %%p, %%warp, %d;\n@%%p bra WARP%d;\n", warp, warp);
    for (int warp = 0; warp < protocol->warps; warp++) {
        SAY("ret;\n\nWARP%d:\n", warp);
        for (int place = 0; place < protocol->length[warp]; place++) {
            Act act = protocol->acts[warp][place];
            SAY("mov.u32 %%object, %d; mov.u32 %%amount, %d; mov.u32 %%serial, %d;\n", act.object, act.amount,
                serial_of(warp, place));
            write_act(ptx, act, serial_of(warp, place));
        }
    }
}

static bool share_instruction(Act a, Act b) {
    return a.kind == b.kind && a.sides == b.sides && a.relaxed == b.relaxed &&
           ((a.kind != ACT_BULK_WAIT && a.kind != ACT_BAR_SYNC) || !a.amount == !b.amount);
}

static void write_table_driven(GString *ptx, const Protocol *protocol) {
    Act handlers[MOST_WARPS * MOST_ACTS];
    int count = 0, rows = MOST_ACTS + 1;
    SAY(".const .align 16 .u32 table[%d] = {", protocol->warps * rows * 4);
    for (int warp = 0; warp < protocol->warps; warp++)
        for (int place = 0; place < rows; place++) {
            if (warp || place) SAY(",");
            if (place >= protocol->length[warp]) {
                SAY("0,0,0,0");
                continue;
            }
            Act act = protocol->acts[warp][place];
            int handler = 0;
            while (handler < count && !share_instruction(handlers[handler], act)) handler++;
            if (handler == count) handlers[count++] = act;
            SAY("\n%d, %d, %d, %d", handler + 1, act.object, act.amount, serial_of(warp, place));
        }
    SAY("};\n%smov.u64 %%row, table;\nmad.wide.u32 %%row, %%warp, %d, %%row;\n", head, rows * 16);
    SAY("NEXT:\nld.const.v4.u32 {%%handler, %%object, %%amount, %%serial}, [%%row];\nadd.u64 %%row, %%row, 16;\n");
    for (int label = 1; label <= count; label++) {
        SAY("setp.ne.u32 %%p, %%handler, %d;\n@%%p bra NOT%d;\n", label, label);
        write_act(ptx, handlers[label - 1], label);
        SAY("NOT%d:\n", label);
    }
    SAY("setp.ne.u32 %%p, %%handler, 0;\n@%%p bra NEXT;\n");
}

char *protocol_ptx(const Protocol *protocol) {
    GString *ptx = g_string_new(".version 8.8\n.target sm_90\n.address_size 64\n");
    (protocol->is_table_driven ? write_table_driven : write_straight)(ptx, protocol);
    SAY("ret;\n}\n");
    return g_string_free(ptx, false);
}
