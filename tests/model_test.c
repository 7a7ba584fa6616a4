/* Printed models, as an engineer reads, edits and runs them. tests/cases/models.py compares them with every case. */
#include "models/kinds.h"
#include "tests/stock_spin.h"
#include <glib.h>

#define SSD_FLAGS "--block 384 --arg 2="

static const char *ssd_model(Arena *arena, const char *name, const char *chunks) {
    return printed(arena, arena_printf(arena, "examples/ssd/%s.ptx", name),
                   arena_printf(arena, SSD_FLAGS "%s", chunks));
}

static size_t line_count(Arena *arena, const char *text) { return split(arena, text, "\n").count - 1; }

TEST(the_ssd_models_are_current) {
    const char *names[] = {"four_frees", "early_free", "fixed"};
    for (size_t index = 0; index < LENGTH(names); index++)
        ASSERT_GOLDEN(ssd_model(arena, names[index], "3"), arena_printf(arena, "models/ssd/%s.pml", names[index]));
}

TEST(a_model_does_not_grow_with_its_loops) {
    size_t lines = line_count(arena, ssd_model(arena, "early_free", "30"));
    CU_ASSERT(lines <= 200);
    ASSERT_NUMBER(line_count(arena, ssd_model(arena, "early_free", "300")), lines);
}

TEST(the_documented_commands_find_the_early_free) {
    const char *model = run_with_flags(arena, "model", "examples/ssd/early_free.ptx", SSD_FLAGS "3").out;
    ASSERT_CONTAINS(model, "spin -run -DNOREDUCE -E -m1000000 ");
    temp_file("model.pml", model);
    Ran ran = IN_FOLDER("spin", "-run", "-DNOREDUCE", "-E", "-m1000000", "model.pml");
    ASSERT_CONTAINS(ran.out, ", errors: 1\n");
    const char *trail = IN_FOLDER("spin", "-t", "model.pml").out;
    CU_ASSERT(line_count(arena, trail) < 20);
    CU_ASSERT(g_regex_match_simple("(?s)warp 4 +PTX 803[^\n]*delayed.*warp 8 +PTX 728.*tmem_use_after_dealloc'\n$",
                                   trail, 0, 0));
    ASSERT_CONTAINS(RUN_WARPSPIN("check", temp_path("model.pml")).out, "examples/ssd/ssd.cu:215: error");
}

/* ---- Edits ---- */

#define FREE_LINE "^ *tcgen05_dealloc\\(\\).*\n"

/* PR 3803: the other readers arrive at a barrier when they are done, and the free waits for them. */
static const char *with_the_fix(Arena *arena, const char *model) {
    model = edited(arena, model, "bar_sync\\(2, 128\\)", "bar_sync(1, 256)");
    return edited(arena, model, "(PTX 841 \\*/\n)", "\\1    bar_arrive(1, 256);\n");
}

TEST(the_fix_can_be_tried_in_the_model) {
    assert_outcome(arena, with_the_fix(arena, ssd_model(arena, "early_free", "3")), "verified");
}

TEST(four_warps_free_repeatedly) {
    assert_outcome(arena, edited(arena, ssd_model(arena, "early_free", "3"), ":: warp == 8 ->", ":: true ->"),
                   "tmem_multiple_dealloc");
}

TEST(with_no_free_the_memory_leaks) {
    assert_outcome(arena, edited(arena, ssd_model(arena, "early_free", "3"), FREE_LINE, ""), "tmem_leak");
}

TEST(with_a_wait_deleted_there_is_a_race) {
    const char *model = with_the_fix(arena, ssd_model(arena, "early_free", "3"));
    assert_outcome(arena, edited(arena, model, "^.*PTX 786 .*\n", ""), "tmem_race");
    assert_outcome(arena, edited(arena, model, "^.*PTX 246 .*\n", ""), "shared_race");
}

TEST(with_an_arrival_deleted_the_kernel_hangs) {
    assert_outcome(arena, edited(arena, ssd_model(arena, "fixed", "3"), "^.*bar_arrive.*\n", ""), "deadlock");
}

TEST(a_loop_can_be_made_longer) {
    const char *body =
        "mov.u32 %r0, 0; LOOP: @%w0 st.shared.u32 [%own], %t; bar.sync 0; @%w1 ld.shared.u32 %r1, [%other];"
        "bar.sync 0; add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 3; @%p0 bra LOOP;";
    const char *model = edited(arena, framed_model(arena, "sm_90a", "--block 64", body), "0 \\.\\. 2", "0 .. 9");
    assert_outcome(arena, model, "verified");
    assert_outcome(arena, edited(arena, model, "(ld\\(.*\n) *(bar_sync.*);", "\\1if :: i != 8 -> \\2 :: else fi;"),
                   "shared_race");
}

TEST(an_mbarrier_that_is_reused_needs_its_inval) {
    const char *body =
        "@!%t0 ret; mbarrier.init.shared.b64 [full], 1; mbarrier.arrive.shared.b64 _, [full]; wait [full], 0;\n"
        "mbarrier.inval.shared.b64 [full];\nst.shared.u32 [full], %t;";
    const char *model = framed_model(arena, "sm_90a", "--block 32", body);
    assert_outcome(arena, model, "verified");
    assert_outcome(arena, edited(arena, model, "^ *mbarrier_inval.*\n", ""), "shared_race");
}

TEST(a_fault_that_extraction_finds_is_a_failing_statement) {
    const char *model = framed_model(arena, "sm_90a", "--block 32", "st.shared.u32 [%own + 100000], %t;");
    ASSERT_CONTAINS(model, "fails(KIND_OUT_OF_BOUNDS");
    assert_outcome(arena, model, "out_of_bounds");
}

TEST(one_scenario_of_several_is_not_verified) {
    const char *body = "setp.eq.u32 %p0, %n, 0; @%p0 bar.sync 0;";
    assert_outcome(arena, framed_model(arena, "sm_90a", "--block 64 --arg 2=unknown", body), "inconclusive");
}

TEST(a_race_that_has_no_witness_is_not_an_error) {
    const char *body = "ld.global.f32 %f0, [%in]; add.f32 %f1, %f0, %f0;"
                       "setp.lt.and.f32 %p0, %f0, 0f3F800000, %t0; setp.ge.and.f32 %p1, %f1, 0f40000000, %t32;"
                       "@%p0 st.shared.u32 [data], 1; @%p1 st.shared.u32 [data], 2;";
    assert_outcome(arena, framed_model(arena, "sm_90a", "--block 64", body), "inconclusive");
}

TEST(a_scenario_that_has_no_witness_is_not_printed) {
    const char *body = "ld.global.f32 %f0, [%in]; mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"
                       " {%f0, %f1, %f2, %f3}, {%r0, %r1}, {%r2}, {%f0, %f1, %f2, %f3};"
                       "setp.gt.f32 %p0, %f0, 0f00000000; barrier.red.or.pred %p0, 1, %p0;"
                       "st.shared.u32 [%own], %t; @%p0 bar.sync 0; ld.shared.u32 %r0, [%other];";
    const char *ptx = temp_file("k.ptx", framed_ptx(arena, "sm_90a", "--block 64", "", body));
    Ran ran = RUN_WARPSPIN("model", ptx, "--block", "64");
    ASSERT_NUMBER(ran.status, 3);
    ASSERT_CONTAINS(ran.err, "no input was found");
}

TEST(a_store_and_an_exchange_of_one_value_are_no_error) {
    const char *body = "@%t0 atom.global.exch.b32 %r0, [%in], 1; @%t32 st.volatile.global.u32 [%in], 1;";
    assert_outcome(arena, framed_model(arena, "sm_90a", "--block 64 --arg 0=zeros:64", body), "inconclusive");
}

TEST(an_assumption_that_the_library_needs_cannot_be_turned_off) {
    const char *body = "xor.b32 %r9, %cta, 1; mapa.shared::cluster.u32 %r10, %data, %r9; mov.u32 %r11, full;\n"
                       "mapa.shared::cluster.u32 %r11, %r11, %r9; @%t0 mbarrier.init.shared.b64 [full], 1;\n"
                       "@%t0 mbarrier.arrive.expect_tx.shared.b64 _, [full], 4;\n"
                       "barrier.cluster.arrive; barrier.cluster.wait;\n"
                       "@%t0 st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32 [%r10], %t, [%r11];\n"
                       "WAIT: mbarrier.try_wait.parity.acquire.cluster.shared.b64 %p0, [full], 0; @!%p0 bra WAIT;\n"
                       "barrier.cluster.arrive; barrier.cluster.wait;";
    const char *model = framed_model(arena, "sm_90a", "--block 32 --cluster 2", body);
    assert_outcome(arena, model, "verified");
    assert_outcome(arena, edited(arena, model, "^init {$", "init { set_policy(ASSUME_EARLY_BYTES, POLICY_REPORT);"),
                   "inconclusive");
}

/* ---- Sketches ---- */

static const char *sketch(Arena *arena, const char *body) {
    REQUIRE(RUN_WARPSPIN("model", "--library", "-o", temp_folder()).status == 0);
    return arena_printf(arena,
                        "#include \"sketch.pml\"\ninit {\nint i;\nshared_buffers(tile, 2, 128); mbarriers(ready, 1);\n"
                        "begin_kernel(90, 2);\n%s;\nend_kernel()\n}\n",
                        body);
}

TEST(the_example_sketches_run_under_stock_spin) {
    static const char *const runs[][3] = {{"ssd", "-DENDING=EARLY_FREE", "tmem_use_after_dealloc"},
                                          {"ssd", "-DENDING=WARP_1_FREES", "verified"},
                                          {"tma_ring", "-DBUG=WRONG_BYTES", "deadlock"},
                                          {"map_swap", "-DGUARD=NOTHING", "tensormap_race"},
                                          {"map_swap", "-DGUARD=GROUP_WAIT", "verified"}};
    sketch(arena, "");
    for (size_t index = 0; index < LENGTH(runs); index++) {
        const char *text = read_text(arena_printf(arena, "models/examples/%s.pml", runs[index][0]));
        ASSERT_TEXT(stock_outcome_with(arena, text, runs[index][1]), runs[index][2]);
    }
    const char *warned = arena_printf(arena, "#define WARNINGS\n%s", read_text("models/examples/map_swap.pml"));
    ASSERT_TEXT(stock_outcome_with(arena, warned, "-DGUARD=GROUP_WAIT"), "tensormap_race");
}

TEST(stock_spin_can_try_every_interleaving) {
    const char *safe = sketch(arena, "write(tile[warp]); bar_sync(0, 64); read(tile[1 - warp])");
    ASSERT_TEXT(stock_outcome_with(arena, safe, "-DFULL"), "verified");
    ASSERT_TEXT(stock_outcome_with(arena, edited(arena, safe, "bar_sync\\(0, 64\\);", ""), "-DFULL"), "shared_race");
}

TEST(stock_spin_verifies_no_model_that_it_cannot_follow) {
    const char *bodies[] = {"sync_warp(); if :: sync_warp() :: write(tile[0]) fi",
                            "sync_warp(); i == 1",
                            "bulk_load(tile[0], ready[0])",
                            "bar_sync(16, 64)",
                            "bulk_wait(-1)",
                            "mbarrier_arrive(tile[0])"};
    for (size_t index = 0; index < LENGTH(bodies); index++)
        ASSERT_TEXT(stock_outcome(arena, sketch(arena, bodies[index])), "refused");
}

TEST(the_library_names_every_kind_of_finding) {
#define AS_ENTRY(id, name, summary) "X(KIND_" #id ", " name ")",
    const char *entries[] = {FINDING_KINDS(AS_ENTRY)};
    for (size_t index = 0; index < LENGTH(entries); index++)
        ASSERT_CONTAINS(read_text("models/trail.pml"), entries[index]);
}

TEST(a_size_with_a_range_has_its_loop_in_the_model) {
    const char *body = "mov.u32 %r0, 0;\nROUND: setp.ge.u32 %p0, %r0, %n;\n@%p0 ret;\nst.shared.u32 [%own], 1;\n"
                       "bar.sync 0;\nadd.u32 %r0, %r0, 1;\nbra ROUND;\n";
    const char *ptx = temp_file("k.ptx", framed_ptx(arena, "sm_100a", "", "", body));
    Ran ran = run_with_flags(arena, "model", ptx, "--block 64 --arg 2=unknown:0..1000000");
    ASSERT_CONTAINS(ran.out, "for (i : 0 .. 8) {");
    ASSERT_CONTAINS(ran.out, "incomplete(\"a model has the loops of one size, here ");
}
