/* Writes a random protocol as a kernel: as straight code, or as one loop over a table of acts.
 * All that an act does stands on one line, so that a line of a finding names an act. */
#include "tests/random_protocol.h"

#include <glib.h>

#define SAY(...) g_string_append_printf(ptx, __VA_ARGS__)

static const char head[] =
    ".visible .entry protocol(.param .u64 source, .param .u64 target, .param .u64 flags, .param .u64 data)\n"
    ".reqnctapercluster %d {\n"
    ".reg .pred %%leads, %%passed, %%p;\n"
    ".reg .b16 %%ranks;\n"
    ".reg .b32 %%cta, %%peer, %%warp, %%lane, %%input, %%tmem, %%at, %%to, %%r, %%value, %%loaded;\n"
    ".reg .b32 %%handler, %%object, %%amount, %%serial, %%ctas, %%warps;\n"
    ".reg .b64 %%source, %%target, %%flags, %%data, %%row, %%far;\n"
    ".reg .f32 %%f<4>;\n"
    ".shared .align 128 .b8 tiles[384];\n.shared .align 8 .b64 bars[4];\n.shared .align 4 .b32 slot;\n"
    "ld.param.u64 %%source, [source]; ld.param.u64 %%target, [target];\n"
    "ld.param.u64 %%flags, [flags]; ld.param.u64 %%data, [data];\n"
    "mov.u32 %%r, %%tid.x; shr.u32 %%warp, %%r, 5; and.b32 %%lane, %%r, 31; setp.eq.u32 %%leads, %%lane, 0;\n"
    "mov.u32 %%cta, %%ctaid.x; mov.u32 %%peer, %%cluster_ctarank; xor.b32 %%peer, %%peer, 1; mov.b16 %%ranks, 3;\n"
    "setp.ne.u32 %%passed, 0, 0;\n";

static const char *const scopes[] = {"cta", "cluster", "gpu"};

/* ---- Operands, from %object, %amount and %serial ---- */

static void write_global_address(GString *ptx, const Act *act, const char *buffer, int size) {
    const Spread *spread = &act->spread;
    if (spread->stride)
        SAY("div.u32 %%r, %%cta, %d; rem.u32 %%r, %%r, %d; mad.lo.u32 %%object, %%r, %d, %%object; ", spread->divisor,
            spread->modulus, spread->stride);
    SAY("mad.wide.u32 %%far, %%object, %d, %%%s; ", size, buffer);
}

static void write_shared_address(GString *ptx, const Act *act, const char *to, const char *array, const char *index,
                                 int size) {
    SAY("mov.u32 %%%s, %s; mad.lo.u32 %%%s, %%%s, %d, %%%s; ", to, array, to, index, size, to);
    if (act->where == AT_PEER) SAY("mapa.shared::cluster.u32 %%%s, %%%s, %%peer; ", to, to);
}

/* With both strides 0, every core matrix of an operand is the one tile at %at. */
static void write_descriptor(GString *ptx, bool is_tcgen05) {
    SAY("bfe.u32 %%r, %%at, 4, 14; cvt.u64.u32 %%far, %%r; ");
    if (is_tcgen05) SAY("or.b64 %%far, %%far, 0x400000000000; ");
}

/* A number that no other act, CTA or warp has. */
static void write_unique_value(GString *ptx) {
    SAY("mad.lo.u32 %%value, %%serial, %d, %%cta; mad.lo.u32 %%value, %%value, %d, %%warp; ", MOST_CTAS, MOST_WARPS);
}

static void write_data_operands(GString *ptx, const Act *act) {
    bool is_global = act->where == AT_GLOBAL;
    if (is_global)
        write_global_address(ptx, act, "data", TILE_BYTES);
    else
        write_shared_address(ptx, act, "at", "tiles", "object", TILE_BYTES);
    if (act->kind != ACT_READ_FIRST && act->kind != ACT_READ_SECOND)
        SAY(is_global ? "mad.wide.u32 %%far, %%lane, 4, %%far; " : "mad.lo.u32 %%at, %%lane, 4, %%at; ");
    if (act->kind == ACT_WRITE && act->amount)
        SAY("mov.u32 %%value, 1; ");
    else if (act->kind == ACT_WRITE || act->kind == ACT_ATOMIC)
        write_unique_value(ptx);
}

/* Each copy has global bytes of its own, so that no two of them store one value or meet there. */
static void write_copy_operands(GString *ptx, const Act *act) {
    write_shared_address(ptx, act, "at", "tiles", "object", TILE_BYTES);
    write_unique_value(ptx);
    SAY("mad.wide.u32 %%far, %%value, %d, %%%s; ", TILE_BYTES, act->kind == ACT_BULK_STORE ? "target" : "source");
    if (act->kind == ACT_CP_ASYNC) SAY("mad.lo.u32 %%at, %%lane, 4, %%at; ");
    if (act->kind == ACT_BULK_LOAD) write_shared_address(ptx, act, "to", "bars", "amount", 8);
}

static void write_operands(GString *ptx, const Act *act) {
    if (is_data_act(act->kind)) return write_data_operands(ptx, act);
    if (is_flag_act(act->kind)) return write_global_address(ptx, act, "flags", 4);
    if (is_mbarrier_act(act->kind) || act->kind == ACT_CP_ARRIVE || act->kind == ACT_COMMIT)
        return write_shared_address(ptx, act, "at", "bars", "object", 8);
    switch (act->kind) {
    case ACT_CP_ASYNC:
    case ACT_BULK_LOAD:
    case ACT_BULK_STORE: return write_copy_operands(ptx, act);
    case ACT_BAR_SYNC:
    case ACT_BAR_ARRIVE: SAY("shl.b32 %%amount, %%amount, 5; "); return;
    case ACT_WGMMA:
        write_shared_address(ptx, act, "at", "tiles", "object", TILE_BYTES);
        return write_descriptor(ptx, false);
    case ACT_MMA:
        write_shared_address(ptx, act, "at", "tiles", "amount", TILE_BYTES);
        SAY("mad.lo.u32 %%to, %%object, 16, %%tmem; ");
        return write_descriptor(ptx, true);
    case ACT_TMEM_LOAD:
    case ACT_TMEM_STORE:
        SAY("and.b32 %%r, %%warp, 3; mad.lo.u32 %%to, %%r, 0x200000, %%tmem; mad.lo.u32 %%to, %%object, 16, %%to; ");
        return;
    default: return;
    }
}

/* ---- Instructions ---- */

static const char *space_of(const Act *act) {
    return (const char *const[]){"shared", "shared::cluster", "shared::cluster", "global"}[act->where];
}

static void write_data_access(GString *ptx, const Act *act) {
    const char *address = act->where == AT_GLOBAL ? "%far" : "%at";
    if (act->kind == ACT_ATOMIC) {
        SAY("%s.relaxed.%s.%s.%s [%s], %%value", act->amount == BY_EXCHANGE ? "atom" : "red", scopes[act->scope],
            space_of(act), (const char *const[]){"add.u32", "max.u32", "exch.b32 %loaded,"}[act->amount], address);
        return;
    }
    SAY(act->kind == ACT_WRITE ? "st" : "ld");
    if (act->strength == DATA_VOLATILE) SAY(".volatile");
    if (act->strength == DATA_RELAXED) SAY(".relaxed.%s", scopes[act->scope]);
    SAY(".%s%s.u32 ", space_of(act), act->strength == DATA_PAST_L1 ? ".cg" : "");
    if (act->kind == ACT_WRITE)
        SAY("[%s], %%value", address);
    else
        SAY("%%loaded, [%s%s]", address, act->kind == ACT_READ_SECOND ? "+4" : "");
}

/* As `if (!ready) while (!(ready = try_wait()))`. What follows looks at `ready` again, and leaves if it is not set. */
static void write_peeking_wait(GString *ptx, const char *test, int label) {
    SAY("%s; selp.u32 %%to, 1, 0, %%p; @%%p bra READY%d; ", test, label);
    SAY("SPIN%d: %s; mov.u32 %%to, 1; @!%%p bra SPIN%d; ", label, test, label);
    SAY("READY%d: setp.eq.u32 %%p, %%to, 0; @%%p ret", label);
}

static void write_wait(GString *ptx, const Act *act, int label) {
    g_autofree char *test = g_strdup_printf("mbarrier.try_wait.parity.%s.%s.shared.b64 %%p, [%%at], %%amount",
                                            act->relaxed ? "relaxed" : "acquire", scopes[act->scope]);
    if (act->peeks)
        write_peeking_wait(ptx, test, label);
    else
        SAY("SPIN%d: %s; @!%%p bra SPIN%d", label, test, label);
}

static void write_mbarrier_act(GString *ptx, const Act *act, int label) {
    const char *scope = scopes[act->scope], *release = act->relaxed ? "relaxed" : "release";
    switch (act->kind) {
    case ACT_INIT: SAY("mbarrier.init.shared.b64 [%%at], %%amount"); break;
    case ACT_EXPECT: SAY("mbarrier.expect_tx.shared.b64 [%%at], %%amount"); break;
    case ACT_WAIT: write_wait(ptx, act, label); break;
    default:
        SAY("mbarrier.arrive%s.%s.%s.%s.b64 _, [%%at], %%amount", act->kind == ACT_ARRIVE ? "" : ".expect_tx", release,
            scope, space_of(act));
    }
}

static void write_flag_opcode(GString *ptx, const Act *act, const char *opcode, const char *order) {
    if (act->strength == DATA_VOLATILE)
        SAY("%s.volatile.global", opcode);
    else
        SAY("%s.%s.%s.global", opcode, act->relaxed ? "relaxed" : order, scopes[act->scope]);
}

static void write_flag_act(GString *ptx, const Act *act, int label) {
    switch (act->kind) {
    case ACT_FLAG_ADD:
        write_flag_opcode(ptx, act, "red", "release");
        SAY(".add.u32 [%%far], 1");
        break;
    case ACT_FLAG_SET:
        write_flag_opcode(ptx, act, "st", "release");
        SAY(".u32 [%%far], %%amount");
        break;
    case ACT_FLAG_TEST:
        write_flag_opcode(ptx, act, "ld", "acquire");
        SAY(".u32 %%to, [%%far]; setp.ge.u32 %%passed, %%to, %%amount");
        break;
    case ACT_FLAG_TICKET:
        write_flag_opcode(ptx, act, "atom", "acq_rel");
        SAY(".add.u32 %%to, [%%far], 1; setp.eq.u32 %%passed, %%to, %%amount");
        break;
    default:
        SAY("SPIN%d: ", label);
        write_flag_opcode(ptx, act, "ld", "acquire");
        SAY(".u32 %%to, [%%far]; setp.%s.u32 %%p, %%to, %%amount; @!%%p bra SPIN%d",
            act->kind == ACT_FLAG_REACH ? "ge" : "eq", label);
    }
}

static void write_tcgen05_act(GString *ptx, const Act *act) {
    bool is_pair = act->where == AT_BOTH;
    int group = is_pair ? 2 : 1;
    switch (act->kind) {
    case ACT_TMEM_ALLOC: SAY("tcgen05.alloc.cta_group::%d.sync.aligned.shared::cta.b32 [slot], 32", group); break;
    case ACT_TMEM_ADDRESS: SAY("ld.shared.u32 %%tmem, [slot]"); break;
    case ACT_TMEM_FREE: SAY("tcgen05.dealloc.cta_group::%d.sync.aligned.b32 %%tmem, 32", group); break;
    case ACT_MMA: /* f16, with 128 rows in each CTA and 16 columns */
        SAY("tcgen05.mma.cta_group::%d.kind::f16 [%%to], %%far, %%far, %s, 1", group,
            is_pair ? "0x10040010" : "0x08040010");
        break;
    case ACT_COMMIT:
        SAY("tcgen05.commit.cta_group::%d.mbarrier::arrive::one.shared::cluster%s", group,
            is_pair ? ".multicast::cluster.b64 [%at], %ranks" : ".b64 [%at]");
        break;
    case ACT_TMEM_LOAD: SAY("tcgen05.ld.sync.aligned.32x32b.x1.b32 {%%loaded}, [%%to]"); break;
    case ACT_TMEM_STORE: SAY("tcgen05.st.sync.aligned.32x32b.x1.b32 [%%to], {%%serial}"); break;
    case ACT_TMEM_LOAD_WAIT: SAY("tcgen05.wait::ld.sync.aligned"); break;
    case ACT_TMEM_STORE_WAIT: SAY("tcgen05.wait::st.sync.aligned"); break;
    default: g_assert_not_reached();
    }
}

static void write_instruction(GString *ptx, const Act *act, int label) {
    if (is_data_act(act->kind)) return write_data_access(ptx, act);
    if (is_mbarrier_act(act->kind)) return write_mbarrier_act(ptx, act, label);
    if (is_flag_act(act->kind)) return write_flag_act(ptx, act, label);
    if (is_tcgen05_act(act->kind)) return write_tcgen05_act(ptx, act);
    switch (act->kind) {
    case ACT_CP_ASYNC: SAY("cp.async.ca.shared.global [%%at], [%%far], 4"); break;
    case ACT_CP_WAIT: SAY("cp.async.wait_all"); break;
    case ACT_CP_ARRIVE: SAY("cp.async.mbarrier.arrive.noinc.shared.b64 [%%at]"); break;
    case ACT_BULK_LOAD:
        SAY("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes%s [%%at], [%%far], %d, [%%to]%s",
            act->where == AT_BOTH ? ".multicast::cluster" : "", TILE_BYTES, act->where == AT_BOTH ? ", %ranks" : "");
        break;
    case ACT_BULK_STORE:
        SAY("cp.async.bulk.global.shared::cta.bulk_group [%%far], [%%at], %d; @%%leads cp.async.bulk.commit_group",
            TILE_BYTES);
        break;
    case ACT_BULK_WAIT: SAY("cp.async.bulk.wait_group.read %d", act->amount); break;
    case ACT_PROXY_FENCE: SAY("fence.proxy.async"); break;
    case ACT_FENCE: SAY("fence.acq_rel.%s", scopes[act->scope]); break;
    case ACT_FENCE_SC: SAY("fence.sc.gpu"); break;
    case ACT_SYNC_WARP: SAY("bar.warp.sync -1"); break;
    case ACT_BAR_SYNC: SAY("barrier.sync %%object%s", act->amount ? ", %amount" : ""); break;
    case ACT_BAR_ARRIVE: SAY("barrier.arrive %%object, %%amount"); break;
    case ACT_CLUSTER_ARRIVE: SAY("barrier.cluster.arrive%s", act->relaxed ? ".relaxed" : ""); break;
    case ACT_CLUSTER_WAIT: SAY("barrier.cluster.wait"); break;
    case ACT_WGMMA:
        SAY("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%%f0, %%f1, %%f2, %%f3}, "
            "%%far, %%far, 1, 1, 1, 0, 0; wgmma.commit_group.sync.aligned");
        break;
    case ACT_WGMMA_WAIT: SAY("wgmma.wait_group.sync.aligned %d", act->amount); break;
    default: g_assert_not_reached();
    }
}

/* ---- Who takes an act ---- */

static void write_skip_unless(GString *ptx, const char *mask, const char *index, bool is_set, int label) {
    SAY("bfe.u32 %%r, %s, %s, 1; setp.ne.u32 %%p, %%r, %d; @%%p bra SKIP%d; ", mask, index, is_set, label);
}

static bool is_for_all_ctas(const Protocol *protocol, const Act *act) {
    return act->party.ctas == (1U << protocol_ctas(protocol)) - 1;
}

/* Tests the rank where that is enough, so that the outline finds the clusters alike. */
static bool is_for_one_rank(const Protocol *protocol, const Act *act) {
    unsigned all = (1U << protocol_ctas(protocol)) - 1, even = 0x55555555U & all;
    return protocol->cluster_size == 2 && (act->party.ctas == even || act->party.ctas == (all & ~even));
}

static void write_guards(GString *ptx, const Protocol *protocol, const Act *act, int label) {
    if (is_for_one_rank(protocol, act))
        write_skip_unless(ptx, "%ctas", "%peer", false, label);
    else if (!is_for_all_ctas(protocol, act))
        write_skip_unless(ptx, "%ctas", "%cta", true, label);
    write_skip_unless(ptx, "%warps", "%warp", true, label);
    if (act->guard == IF_PASSED)
        SAY("@!%%passed bra SKIP%d; ", label);
    else if (act->guard != ALWAYS)
        write_skip_unless(ptx, "%input", act->input_bit ? "1" : "0", act->guard == IF_INPUT_SET, label);
}

static int current_line(const GString *ptx) {
    int line = 1;
    for (const char *at = ptx->str; (at = strchr(at, '\n')); at++) line++;
    return line;
}

/* One side of a warp takes an act under a predicate, or the other side branches round it. Returns the act's line. */
static int write_act(GString *ptx, const Protocol *protocol, const Act *act, int label) {
    bool is_sequence = act->kind == ACT_WAIT || (is_flag_act(act->kind) && act->kind > ACT_FLAG_SET);
    bool branches = is_sequence || label % 3 == 0;
    write_guards(ptx, protocol, act, label);
    write_operands(ptx, act);
    if (act->sides != WHOLE_WARP && branches) SAY("@%s%%leads bra SKIP%d;", act->sides == LEADER ? "!" : "", label);
    if (ptx->str[ptx->len - 1] == ' ') g_string_truncate(ptx, ptx->len - 1);
    SAY("\n    ");
    int line = current_line(ptx);
    if (act->sides != WHOLE_WARP && !branches) SAY("@%s%%leads ", act->sides == LEADER ? "" : "!");
    write_instruction(ptx, act, label);
    SAY(";\nSKIP%d:\n", label);
    return line;
}

/* ---- The kernel ---- */

static bool reads_input(const Act *act) { return act->guard == IF_INPUT_SET || act->guard == IF_INPUT_CLEAR; }
static bool needs_sm_100(const Act *act) { return is_tcgen05_act(act->kind); }

static void write_head(GString *ptx, const Protocol *protocol) {
    SAY(head, protocol->cluster_size);
    if (has_act(protocol, reads_input)) SAY("ld.global.u32 %%input, [%%source];\n");
}

static void write_straight(GString *ptx, const Protocol *protocol, int *lines) {
    write_head(ptx, protocol);
    for (int place = 0; place < protocol->length; place++) {
        const Act *act = &protocol->acts[place];
        SAY("mov.u32 %%object, %d; mov.u32 %%amount, %d; mov.u32 %%serial, %d; mov.u32 %%ctas, %#x; "
            "mov.u32 %%warps, %#x;\n",
            act->object, act->amount, place + 1, act->party.ctas, act->party.warps);
        lines[place] = write_act(ptx, protocol, act, place + 1);
    }
}

static bool share_instruction(const Protocol *protocol, const Act *a, const Act *b) {
    bool amount_is_immediate = is_data_act(a->kind) || a->kind == ACT_BULK_WAIT || a->kind == ACT_WGMMA_WAIT;
    if (a->kind != b->kind || (amount_is_immediate && a->amount != b->amount)) return false;
    if (a->kind == ACT_BAR_SYNC && !a->amount != !b->amount) return false;
    return a->sides == b->sides && a->guard == b->guard && a->input_bit == b->input_bit && a->where == b->where &&
           memcmp(&a->spread, &b->spread, sizeof a->spread) == 0 && a->strength == b->strength &&
           a->scope == b->scope && a->relaxed == b->relaxed && a->peeks == b->peeks &&
           is_for_all_ctas(protocol, a) == is_for_all_ctas(protocol, b) &&
           is_for_one_rank(protocol, a) == is_for_one_rank(protocol, b);
}

/* An act's handler is the first act that shares its instruction. The table numbers them from 1, and ends with 0. */
static void write_table_driven(GString *ptx, const Protocol *protocol, int *lines) {
    enum { COLUMNS = 6 };
    int handlers[MOST_ACTS] = {0};
    SAY(".const .align 8 .u32 table[%d] = {\n", (protocol->length + 1) * COLUMNS);
    for (int place = 0; place < protocol->length; place++) {
        const Act *act = &protocol->acts[place];
        int handler = 0;
        while (!share_instruction(protocol, &protocol->acts[handler], act)) handler++;
        handlers[place] = handler;
        SAY("%d, %d, %d, %d, %#x, %#x,\n", handler + 1, place + 1, act->object, act->amount, act->party.ctas,
            act->party.warps);
    }
    SAY("0, 0, 0, 0, 0, 0};\n");
    write_head(ptx, protocol);
    SAY("mov.u64 %%row, table;\nNEXT:\nld.const.v2.u32 {%%handler, %%serial}, [%%row];\n"
        "ld.const.v2.u32 {%%object, %%amount}, [%%row+8];\nld.const.v2.u32 {%%ctas, %%warps}, [%%row+16];\n"
        "add.u64 %%row, %%row, %d;\n",
        4 * COLUMNS);
    for (int place = 0; place < protocol->length; place++) {
        if (handlers[place] == place) {
            SAY("setp.ne.u32 %%p, %%handler, %d; @%%p bra SKIP%d;\n", place + 1, place + 1);
            lines[place] = write_act(ptx, protocol, &protocol->acts[place], place + 1);
        }
        lines[place] = lines[handlers[place]];
    }
    SAY("setp.ne.u32 %%p, %%handler, 0; @%%p bra NEXT;\n");
}

/* What is assumed keeps its default policy, be that silence or a warning. */
static void write_command(GString *ptx, const Protocol *protocol) {
    const Assumed *assumed = &protocol->assumed;
    SAY("// warpspin check THIS_FILE --grid %d --block %d --arg 2=zeros:%d", protocol_ctas(protocol),
        32 * protocol->warps, 4 * FLAGS);
    if (!assumed->remote_arrive_scope) SAY(" --no-assume remote-arrive-scope");
    if (!assumed->read_then_async_write) SAY(" --no-assume read-then-async-write");
    if (!assumed->warpgroup_completion) SAY(" --no-assume warpgroup-completion");
    if (!assumed->relaxed_flag_acquire) SAY(" --no-assume relaxed-flag-acquire");
    if (!assumed->converged_lanes) SAY(" --no-assume converged-lanes");
    SAY("\n");
}

char *protocol_ptx_with_lines(const Protocol *protocol, int lines[MOST_ACTS]) {
    GString *ptx = g_string_new("");
    write_command(ptx, protocol);
    SAY(".version 8.8\n.target %s\n.address_size 64\n", has_act(protocol, needs_sm_100) ? "sm_100a" : "sm_90a");
    (protocol->is_table_driven ? write_table_driven : write_straight)(ptx, protocol, lines);
    SAY("ret;\n}\n");
    return g_string_free(ptx, false);
}

char *protocol_ptx(const Protocol *protocol) { return protocol_ptx_with_lines(protocol, (int[MOST_ACTS]){0}); }
