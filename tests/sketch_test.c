/* Hand-written Promela, checked as a user checks it. */
#include "tests/framed.h"
#include <glib.h>
#include <jansson.h>

/* The exit status, then each distinct "severity kind" in the order of the kinds. */
static const char *outcome(Arena *arena, const char *path, const char *flags) {
    Ran ran = run_with_flags(arena, "check", path, arena_printf(arena, "--format json%s%s", *flags ? " " : "", flags));
    json_auto_t *run = json_loads(ran.out, 0, NULL);
    json_t *findings = json_object_get(run, "findings");
    const char *text = arena_printf(arena, "%d%s", ran.status, ran.err);
    for (FindingKind kind = 0; kind < KIND_COUNT; kind++)
        for (size_t index = 0; index < json_array_size(findings); index++) {
            json_t *finding = json_array_get(findings, index);
            const char *name = json_string_value(json_object_get(finding, "kind"));
            const char *words =
                arena_printf(arena, ", %s %s", json_string_value(json_object_get(finding, "severity")), name);
            if (g_strcmp0(name, kind_name(kind)) == 0 && !strstr(text, words))
                text = arena_printf(arena, "%s%s", text, words);
        }
    return text;
}

#define EXAMPLE(name, setting) outcome(arena, "models/examples/" name ".pml", "--define " setting)

/* Two warps run `body`, which stands on line 6. */
static const char *sketch(Arena *arena, const char *body) {
    return temp_file("a sketch é.pml",
                     arena_printf(arena,
                                  "#include \"sketch.pml\"\ninit {\nint i;\n"
                                  "shared_buffers(tile, 2, 128); mbarriers(ready, 1);\nbegin_kernel(90, 2);\n%s;\n"
                                  "end_kernel()\n}\n",
                                  body));
}

#define REFUSED(body, cause) assert_refused(RUN_WARPSPIN("check", sketch(arena, body)), cause)

TEST(ssd_example) {
    ASSERT_TEXT(EXAMPLE("ssd", "ENDING=FOUR_FREES"), "1, error tmem_multiple_dealloc, error tmem_use_after_dealloc");
    ASSERT_TEXT(EXAMPLE("ssd", "ENDING=EARLY_FREE"), "1, error tmem_use_after_dealloc");
    ASSERT_TEXT(EXAMPLE("ssd", "ENDING=PR_3803"), "0");
    ASSERT_TEXT(EXAMPLE("ssd", "ENDING=WARP_1_FREES"), "0");
}

TEST(ring_example) {
    ASSERT_TEXT(EXAMPLE("tma_ring", "BUG=NONE"), "0");
    ASSERT_TEXT(EXAMPLE("tma_ring", "BUG=EARLY_RELEASE"), "1, error shared_race");
    ASSERT_TEXT(EXAMPLE("tma_ring", "BUG=WRONG_BYTES"), "1, error deadlock");
}

TEST(map_swap_example) {
    ASSERT_TEXT(EXAMPLE("map_swap", "GUARD=NOTHING"), "1, error tensormap_race");
    ASSERT_TEXT(EXAMPLE("map_swap", "GUARD=GROUP_WAIT"), "0, warning tensormap_race");
    ASSERT_TEXT(EXAMPLE("map_swap", "GUARD=GROUP_WAIT --no-assume group-covers-map-read"), "1, error tensormap_race");
    ASSERT_TEXT(EXAMPLE("map_swap", "GUARD=DRAIN"), "0");
    ASSERT_TEXT(EXAMPLE("map_swap", "GUARD=TWO_MAPS"), "0");
    ASSERT_TEXT(EXAMPLE("map_swap", "GUARD=TWO_MAPS --define GROUP_TILES=1"), "1, error tensormap_race");
}

TEST(a_race_is_reported_at_its_line) {
    ASSERT_TEXT(outcome(arena, sketch(arena, "write(tile[warp]); bar_sync(0, 64); read(tile[1 - warp])"), ""), "0");
    Ran ran = RUN_WARPSPIN("check", sketch(arena, "write(tile[warp]);\nread(tile[1 - warp])"));
    ASSERT_NUMBER(ran.status, 1);
    ASSERT_CONTAINS(ran.out, "é.pml:6");
    ASSERT_CONTAINS(ran.out, "é.pml:7");
}

TEST(a_bulk_store_needs_its_fence_and_its_wait) {
    const char *path = sketch(arena, "write(tile[warp]);\n#ifndef NO_FENCE\nfence_proxy_async();\n#endif\n"
                                     "sync_warp(); lanes(LANE(0)); bulk_store(tile[warp]); bulk_commit();\n"
                                     "#ifndef NO_WAIT\nbulk_wait_read(0);\n#endif\nwrite(tile[warp]); bulk_wait(0)");
    ASSERT_TEXT(outcome(arena, path, ""), "0");
    ASSERT_TEXT(outcome(arena, path, "--define NO_FENCE"), "1, error missing_proxy_fence");
    ASSERT_TEXT(outcome(arena, path, "--define NO_WAIT"), "1, error shared_race");
}

TEST(a_sketch_saved_on_windows_is_the_same) {
    g_autoptr(GString) text = g_string_new(read_text("models/examples/tma_ring.pml"));
    g_string_replace(text, "\n", "\r\n", 0);
    g_string_prepend(text, "\xEF\xBB\xBF");
    ASSERT_TEXT(outcome(arena, temp_file("ring.pml", text->str), "--define BUG=EARLY_RELEASE"), "1, error shared_race");
}

TEST(a_sketch_with_no_single_run_is_refused) {
    REFUSED("sync_warp(); if :: read(tile[0]) :: write(tile[0]) fi",
            "pml:6: error: after the step on this line, the sketch has several ways");
    REFUSED("select(i : 0 .. 1); read(tile[i])", "several ways");
    REFUSED("sync_warp(); i == 1", "the sketch blocks");
    REFUSED("do :: i = 1 - i od", "does not end");
    REFUSED("sync_warp(); break", "before every warp is listed");
    REFUSED("c_code { now.warp++; }", "embedded C");
    assert_refused(RUN_WARPSPIN("check", temp_file("empty.pml", "init { skip }")), "needs begin_kernel");
}

TEST(a_mistake_is_refused_at_its_line) {
    REFUSED("read(nothing)", "pml:6: error: undeclared variable: nothing");
    REFUSED("read(tile[2])", "pml:6: error: indexing");
    REFUSED("assert(warp == 0)", "pml:6: error: assertion violated");
    REFUSED("#include \"other.pml\"\nskip", "pml:6: error: other.pml");
    REFUSED("read(tile[1 / i])", "divides by zero");
    REFUSED("read(ready[0])", "pml:6: error: read takes one of the shared_buffers");
    REFUSED("mbarrier_wait(ready[0], 2)", "a parity from 0 to 1, not 2");
    REFUSED("bar_sync(0, 48)", "a multiple of 32");
    REFUSED("bulk_load(tile[0], ready[0])", "is for one lane");
    REFUSED("lanes(3); bar_sync(0, 64)", "is for a whole warp");
}

TEST(a_switch_that_would_do_nothing_is_refused) {
    const char *ring = "models/examples/tma_ring.pml";
    assert_refused(RUN_WARPSPIN("check", ring, "--define", "BGU=NONE"), "does not mention");
    assert_refused(RUN_WARPSPIN("check", ring, "--define", "BUG=EARLY"), "undeclared variable: EARLY");
    assert_refused(RUN_WARPSPIN("check", ring, "--define", "STAGES=3"), "redefined");
    assert_refused(RUN_WARPSPIN("check", ring, "--define", "BUG=a b"), "--define takes");
    assert_refused(RUN_WARPSPIN("check", "examples/ssd/fixed.ptx", "--define", "FIXED"), "goes with a sketch");
}

TEST(a_report_of_a_sketch_mentions_no_ptx) {
    Ran ran = RUN_WARPSPIN("check", "models/examples/tma_ring.pml", "--define", "BUG=EARLY_RELEASE");
    ASSERT_CONTAINS(ran.out, "tma_ring.pml:");
    CU_ASSERT_PTR_NULL(strstr(ran.out, "PTX"));
}
