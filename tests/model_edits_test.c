/* Edits of a correct kernel's model that break a rule which, in PTX, extraction enforces. */
#include "tests/stock_spin.h"

/* The model is right, and each edit is a pattern, its replacement, and the outcome. */
static void assert_edits(Arena *arena, const char *model, const char *const (*edits)[3], size_t count) {
    assert_outcome(arena, model, "verified");
    for (size_t index = 0; index < count; index++)
        assert_outcome(arena, edited(arena, model, edits[index][0], edits[index][1]), edits[index][2]);
}

#define ASSERT_EDITS(model, ...)                                                                                       \
    do {                                                                                                               \
        static const char *const edits[][3] = {__VA_ARGS__};                                                           \
        assert_edits(arena, model, edits, LENGTH(edits));                                                              \
    } while (0)

TEST(barriers_need_their_lanes_and_their_halves) {
    const char *body = "bar.sync 0;\nbarrier.cluster.arrive;\nbarrier.cluster.wait;";
    ASSERT_EDITS(framed_model(arena, "sm_90a", "--block 32 --cluster 2", body),
                 {"bar_sync\\(0, ALL_THREADS\\)", "\\0 by(LANE(0))", "barrier_mismatch"},
                 {"barrier_cluster_wait\\(\\)", "\\0; \\0", "barrier_mismatch"},
                 {"barrier_cluster_arrive\\(\\)", "\\0; \\0", "barrier_mismatch"});
}

TEST(tensor_memory_has_sizes_and_quarters) {
    const char *body = "tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], 32;\n"
                       "bar.warp.sync -1;\nld.shared.u32 %r1, [slot];\n"
                       "tcgen05.ld.sync.aligned.32x32b.x1.b32 {%r0}, [%r1];\ntcgen05.wait::ld.sync.aligned;\n"
                       "tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r1, 32;";
    ASSERT_EDITS(
        framed_model(arena, "sm_100a", "--block 32", body),
        {"tcgen05_dealloc\\(0, 32\\)", "\\0; tcgen05_alloc(0, 48); tcgen05_dealloc(0, 48)", "tmem_unallocated"},
        {"tcgen05_dealloc\\(0, 32\\)", "\\0; tcgen05_alloc(0, 64); tcgen05_dealloc(0, 64)", "tmem_unallocated"},
        {"tcgen05_dealloc\\(0, 32\\)", "\\0 by(LANE(0))", "barrier_mismatch"},
        {"TMEM\\(0, 0\\)", "TMEM(0, 32)", "out_of_bounds"});
}

TEST(a_copy_completes_the_bytes_that_it_writes) {
    const char *body =
        "@%t0 mbarrier.init.shared.b64 [full], 1;\nbar.sync 0;\n"
        "@%t0 mbarrier.arrive.expect_tx.shared.b64 _, [full], 128;\n"
        "@%t0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [data], [%in], 128, [full];\n"
        "WAIT: mbarrier.try_wait.parity.shared.b64 %p0, [full], 0; @!%p0 bra WAIT;";
    ASSERT_EDITS(framed_model(arena, "sm_90a", "--block 32", body), {"BYTES\\(128\\)", "BYTES(64)", "deadlock"},
                 {"writes\\(data", "\\0 + 8", "out_of_bounds"});
}

TEST(an_accumulator_needs_the_wait_for_its_wgmma) {
    const char *body =
        "mov.u64 %rd0, 0x0000001000080040;\nwgmma.fence.sync.aligned;\n"
        "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f0, %f1, %f2, %f3}, %rd0, %rd0, 1, 1, 1, 0, 0;\n"
        "wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;\n"
        "add.f32 %f0, %f0, %f1;\nwgmma.wait_group.sync.aligned 0;";
    ASSERT_EDITS(framed_model(arena, "sm_90a", "--block 128", body),
                 {"wgmma_wait_group\\(0\\)(?=.*\\n.*wgmma_use)", "wgmma_wait_group(1)", "register_race"},
                 {"wgmma_commit_group\\(\\)", "wgmma_wait_group(0)", "register_race"});
}

TEST(a_read_stays_in_the_model_if_its_buffer_is_written) {
    const char *body = "@%t0 st.global.u32 [%out], %t;\n@%t32 ld.global.u32 %r0, [%out+128];";
    ASSERT_EDITS(framed_model(arena, "sm_90a", "--block 64", body), {"st\\(arg1", "\\0 + 128", "global_race"});
}

TEST(more_lanes_need_not_store_one_value) {
    ASSERT_EDITS(framed_model(arena, "sm_90a", "--block 32", "@%t0 st.shared.u32 [data], %t;"),
                 {" by\\(LANE\\(0\\)\\)", "", "shared_race"});
}
