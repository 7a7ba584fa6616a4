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
    const char *corner = row->at[1], *start = row->at[2];
    unsigned rank = 1;
    for (const char *letter = corner; *letter; letter++) rank += *letter == ',';
    const char *copy =
        stores ? arena_printf(arena, "global.shared::cta.bulk_group [%%map, {%s}], [tile+%s]", corner, start)
               : arena_printf(arena,
                              "shared::cluster.global.mbarrier::complete_tx::bytes [tile+%s], [%%map, {%s}], [barrier]",
                              start, corner);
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

TEST(tensor_boxes) {
    enum { SIGNALLED = 3, LOAD_WRITES, LOAD_READS, STORE_WRITES, STORE_READS };
    Recording recording = read_recording(arena, "boxes");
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

TEST(wgmma_operands) {
    enum { OPCODE, COLUMNS, OPERANDS, DESCRIPTOR, READS };
    Recording recording = read_recording(arena, "matrices");
    VEC_EACH (row, recording) {
        Arena *scratch = arena_new();
        g_autoptr(GString) accumulators = g_string_new("%d0");
        for (unsigned long index = 1; index < strtoul(row->at[COLUMNS], NULL, 10) / 2; index++)
            g_string_append_printf(accumulators, ", %%d%lu", index);
        const char *ptx = arena_printf(
            scratch,
            HEAD ".entry matrix() {\n.reg .b64 %%probed, %%ones;\n.reg .b32 %%d<128>, %%a;\n"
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
