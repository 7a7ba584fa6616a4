/* The skeleton's shapes against the bytes that an H100 touched. */
#include "tests/recorded_run.h"
#include <glib.h>

#define HEAD ".version 8.8\n.target sm_90a\n.address_size 64\n"
#define TENSOR_ADDRESS UINT64_C(0x20000000000)
enum { SPAN = 65536, PROBED_BYTES = 32768 };

static uint64_t tile_address(const Skeleton *skeleton) {
    VEC_EACH (region, skeleton->regions)
        if (strcmp(region->name, "tile") == 0) return region->address;
    abandon_test("the skeleton has no tile", __FILE__, __LINE__);
}

/* "COUNT:DIGEST" of the bytes that a unit touches, counted from the start of the tile or the tensor. */
static const char *footprint(Arena *arena, const Skeleton *skeleton, Unit unit, Space space) {
    uint8_t *touched = NEW_ARRAY(arena, uint8_t, SPAN);
    uint64_t base = space == SPACE_GLOBAL ? TENSOR_ADDRESS : tile_address(skeleton);
    unsigned count = 0;
    for (unsigned warp = 0; warp < skeleton->warps_per_cta; warp++)
        VEC_EACH (op, skeleton->ctas.at[0].warps[warp].ops) {
            if (op->kind != OP_ACCESS || op->unit != unit || op->space != space || op->flags & IS_MAP_READ ||
                (unit == UNIT_WGMMA && op->address - base >= PROBED_BYTES))
                continue;
            const Shape *shape = &skeleton->shapes.at[op->access.shape];
            for (const Run *run = shape->runs; run < shape->runs + shape->count; run++) {
                uint64_t start = op->address + (uint64_t)run->offset - base;
                REQUIRE(start < SPAN && run->length <= SPAN - start);
                memset(touched + start, 1, run->length);
            }
        }
    for (size_t offset = 0; offset < SPAN; offset++) count += touched[offset];
    return arena_printf(arena, "%u:%s", count, recorded_digest(arena, touched, SPAN));
}

static const Skeleton *copy_box(Arena *arena, Diag *diag, const Strings *row, bool stores) {
    /* An im2col copy has its offsets after the corner. */
    g_auto(GStrv) place = g_strsplit(row->at[1], " + ", 2);
    const char *corner = place[0], *start = row->at[2];
    unsigned rank = 1;
    for (const char *letter = corner; *letter; letter++) rank += *letter == ',';
    const char *copy =
        stores
            ? arena_printf(arena, "global.shared::cta%s.bulk_group [%%map, {%s}], [tile+%s]",
                           place[1] ? ".im2col_no_offs" : "", corner, start)
            : arena_printf(
                  arena, "shared::cluster.global%s.mbarrier::complete_tx::bytes [tile+%s], [%%map, {%s}], [barrier]%s",
                  place[1] ? ".im2col" : "", start, corner, place[1] ? arena_printf(arena, ", {%s}", place[1]) : "");
    const char *ptx = arena_printf(arena,
                                   HEAD ".entry box(.param .align 64 .b8 map[128]) {\n.reg .b64 %%map;\n"
                                        ".shared .align 8 .b64 barrier;\n.shared .align 1024 .b8 tile[16384];\n"
                                        "mov.u64 %%map, map;\ncvta.param.u64 %%map, %%map;\n"
                                        "mbarrier.init.shared.b64 [barrier], 1;\ncp.async.bulk.tensor.%ud.%s;\n}\n",
                                   rank, copy);
    return run_recorded(
        arena, diag, ptx,
        arena_printf(arena,
                     "<shape block=\"1\"/><argument index=\"0\"><tensor-map buffer=\"t\" %s/></argument>"
                     "<buffer name=\"t\" size=\"%d\" address=\"0x%lx\"/>",
                     row->at[0], SPAN, TENSOR_ADDRESS));
}

static const char *signalled_bytes(Arena *arena, const Skeleton *skeleton) {
    int bytes = 0;
    VEC_EACH (op, skeleton->ctas.at[0].warps[0].ops) bytes -= op->kind == OP_SIGNAL ? op->arrival.bytes : 0;
    return arena_printf(arena, "%d", bytes);
}

/* Names the row, so that a failure does. */
static void assert_field(Arena *arena, const Strings *row, size_t field, const char *found) {
    const char *name =
        arena_printf(arena, "%s %s %s %s, field %zu", row->at[0], row->at[1], row->at[2], row->at[3], field);
    ASSERT_TEXT(arena_printf(arena, "%s: %s", name, found), arena_printf(arena, "%s: %s", name, row->at[field]));
}

static void assert_copies(Arena *arena, Diag *diag, const char *name) {
    enum { SIGNALLED = 3, LOAD_WRITES, LOAD_READS, STORE_WRITES, STORE_READS };
    Recording recording = read_recording(arena, name);
    VEC_EACH (row, recording) {
        Arena *scratch = arena_new();
        const Skeleton *load = copy_box(scratch, diag, row, false);
        assert_field(scratch, row, SIGNALLED, signalled_bytes(scratch, load));
        assert_field(scratch, row, LOAD_WRITES, footprint(scratch, load, UNIT_COPY, SPACE_SHARED));
        assert_field(scratch, row, LOAD_READS, footprint(scratch, load, UNIT_COPY, SPACE_GLOBAL));
        if (row->count > STORE_READS) {
            const Skeleton *store = copy_box(scratch, diag, row, true);
            assert_field(scratch, row, STORE_WRITES, footprint(scratch, store, UNIT_BULK_TARGET, SPACE_GLOBAL));
            assert_field(scratch, row, STORE_READS, footprint(scratch, store, UNIT_BULK_SOURCE, SPACE_SHARED));
        }
        arena_free(scratch);
    }
}

TEST(tensor_boxes) { assert_copies(arena, diag, "boxes"); }
TEST(im2col_columns) { assert_copies(arena, diag, "columns"); }

static void assert_operands(Arena *arena, Diag *diag, const char *name) {
    enum { OPCODE, COLUMNS, OPERANDS, DESCRIPTOR, READS };
    Recording recording = read_recording(arena, name);
    VEC_EACH (row, recording) {
        Arena *scratch = arena_new();
        g_autoptr(GString) accumulators = g_string_new("%d0");
        for (unsigned long index = 1; index < strtoul(row->at[COLUMNS], NULL, 10) / 2; index++)
            g_string_append_printf(accumulators, ", %%d%lu", index);
        const char *ptx = arena_printf(
            scratch,
            HEAD ".entry matrix() {\n.reg .b64 %%probed, %%ones;\n.reg .b32 %%d<128>, %%a, %%meta;\n"
                 ".shared .align 1024 .b8 tile[40960];\nmov.u64 %%ones, tile;\nshr.u64 %%ones, %%ones, 4;\n"
                 "add.u64 %%probed, %%ones, %s;\nadd.u64 %%ones, %%ones, 0x1000080800;\n"
                 "wgmma.fence.sync.aligned;\n%s {%s}, %s;\n"
                 "wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;\n}\n",
            row->at[DESCRIPTOR], row->at[OPCODE], accumulators->str, row->at[OPERANDS]);
        const Skeleton *skeleton = run_recorded(scratch, diag, ptx, "<shape block=\"128\"/>");
        assert_field(scratch, row, READS, footprint(scratch, skeleton, UNIT_WGMMA, SPACE_SHARED));
        arena_free(scratch);
    }
}

TEST(wgmma_operands) { assert_operands(arena, diag, "matrices"); }
TEST(sparse_wgmma_operands) { assert_operands(arena, diag, "sparse"); }

/* Each size becomes the offset of a store. */
TEST(shared_memory_sizes) {
    enum { STATIC, DYNAMIC, TOTAL, AGGREGATE };
    Recording recording = read_recording(arena, "sizes");
    VEC_EACH (row, recording) {
        const char *fixed =
            arena_printf(arena, ".shared .align 4 .b8 fixed[%s];\nmov.u32 %%r, fixed;\n", row->at[STATIC]);
        const char *ptx = arena_printf(
            arena,
            HEAD ".extern .shared .align 16 .b8 dynamic[];\n.entry sizes() {\n.reg .b32 %%r;\n.reg .b64 %%at;\n%s"
                 "mov.u32 %%r, dynamic;\n"
                 "mov.u32 %%r, %%total_smem_size;\nmad.wide.u32 %%at, %%r, 1, 0x%lx;\nst.global.u8 [%%at], 0;\n"
                 "mov.u32 %%r, %%aggr_smem_size;\nmad.wide.u32 %%at, %%r, 1, 0x%lx;\nst.global.u8 [%%at], 0;\n}\n",
            strcmp(row->at[STATIC], "0") != 0 ? fixed : "", TENSOR_ADDRESS, TENSOR_ADDRESS);
        const Skeleton *skeleton = run_recorded(
            arena, diag, ptx,
            arena_printf(arena, "<shape block=\"1\" shared=\"%s\"/><buffer name=\"t\" size=\"%d\" address=\"0x%lx\"/>",
                         row->at[DYNAMIC], SPAN, TENSOR_ADDRESS));
        const Warp *warp = skeleton->ctas.at[0].warps;
        REQUIRE(warp->ops.count == 2);
        for (size_t index = 0; index < 2; index++)
            assert_field(arena, row, TOTAL + index,
                         arena_printf(arena, "%lu", warp->ops.at[index].address - TENSOR_ADDRESS));
    }
}
