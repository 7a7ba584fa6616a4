/* The order that capture records for the calls of tests/data/capture/script.c. */
#include "launch/workload.h"
#include "tests/harness.h"
#include "tests/launch_bytes.h"
#include <glib.h>

#define FOLDER temp_path("run")
#define CAPTURE(...) RUN_WARPSPIN("capture", "--devices", "2", "-o", FOLDER, __VA_ARGS__)
#define PROGRAM built_path("tests/script-program")

static Workload workload_in_folder(Arena *arena) {
    Workloads workloads;
    REQUIRE(workload_read_folder(arena, &(Diag){0}, FOLDER, &workloads) && workloads.count == 1);
    return workloads.at[0];
}

static Workload workload_of(Arena *arena, const char *script) {
    Ran ran = CAPTURE(PROGRAM, script);
    if (ran.status) ASSERT_TEXT(ran.err, "");
    REQUIRE(ran.status == 0);
    return workload_in_folder(arena);
}

static const char *errors(Arena *arena) { return read_text(arena_printf(arena, "%s/program.log", FOLDER)); }

static bool ends_before(const Workload *workload, uint32_t first, uint32_t item, bool across_threads) {
    VEC_EACH (edge, workload->items.at[item - 1].after) {
        if (edge->from < first || (edge->cause == CAUSE_THREAD && !across_threads)) continue;
        if (edge->from == first ? edge->kind == EDGE_FULL : ends_before(workload, first, edge->from, across_threads))
            return true;
    }
    return false;
}

/* How the last launch, copy, clear or host's write follows the first. */
static const char *relation(const Workload *workload) {
    static const char *const kinds[] = {"ordered", "programmatic", "started", "at-start"};
    uint32_t first = 0;
    uint32_t last = 0;
    for (uint32_t number = 1; number <= workload->items.count; number++) {
        WorkKind kind = workload->items.at[number - 1].kind;
        if (kind == WORK_JOIN || kind == WORK_ALLOCATE || kind == WORK_FREE) continue;
        if (!first) first = number;
        last = number;
    }
    if (first == last) return "alone";
    if (ends_before(workload, first, last, false)) return "ordered";
    VEC_EACH (edge, workload->items.at[last - 1].after)
        if (edge->from == first) return kinds[edge->kind];
    return ends_before(workload, first, last, true) ? "ordered in this run" : "unordered";
}

static void expect(Arena *arena, const char *script, const char *expected) {
    Workload workload = workload_of(arena, script);
    ASSERT_TEXT(arena_printf(arena, "%s: %s%s", script, errors(arena), relation(&workload)),
                arena_printf(arena, "%s: %s", script, expected));
}

#define EXPECT(script, expected) expect(arena, script, expected)
#define ORDERED(script) EXPECT(script, "ordered")
#define UNORDERED(script) EXPECT(script, "unordered")

TEST(the_legacy_stream_and_blocking_streams_wait_for_each_other) {
    ORDERED("launch:n launch:n");
    UNORDERED("launch:a launch:b");
    ORDERED("launch:a launch:0");
    ORDERED("launch:0 launch:a");
    UNORDERED("launch:n launch:0");
    UNORDERED("launch:0 launch:n");
    ORDERED("launch:a record:0 launch:b");
    ORDERED("launch:p launch:0");
    UNORDERED("launch:p launch:a");
    ORDERED("launch:a clear:0");
    UNORDERED("launch:a clear-ptsz:0");
}

TEST(an_event_stands_for_the_work_before_its_last_record) {
    ORDERED("launch:a record:a wait:b launch:b");
    UNORDERED("record:a launch:a wait:b launch:b");
    UNORDERED("launch:a wait:b record:a launch:b");
    UNORDERED("launch:a record:a record:n wait:b launch:b");
    ORDERED("launch:a record:a wait:n record:n wait:m launch:m");
    ORDERED("launch:n record:n wait:0 launch:a");
}

TEST(the_host_waits_for_what_it_names) {
    ORDERED("launch:n sync:n launch:m");
    UNORDERED("launch:n sync:0 launch:m");
    ORDERED("launch:a sync:0 launch:m");
    UNORDERED("launch:0 sync:a launch:m");
    ORDERED("launch:n sync-device launch:m");
    ORDERED("launch:n destroy:n sync-device launch:m");
    UNORDERED("launch:n destroy:n launch:m");
    ORDERED("launch:n record:n sync-event launch:m");
    UNORDERED("record:n launch:n sync-event launch:m");
    ORDERED("launch:n record:n poll-event launch:m");
    EXPECT("launch:n query:n launch:m", "query: 600\nunordered");
    EXPECT("launch:n query:n query:n query:n launch:m", "query: 600\nquery: 600\nquery: 600\nunordered");
    ORDERED("launch:n sync-device query:n launch:m");
}

TEST(what_a_copy_or_clear_waits_for_depends_on_its_memory) {
    UNORDERED("up launch:n");
    ORDERED("launch:0 up launch:n");
    ORDERED("up-pinned launch:n");
    UNORDERED("up-async:a launch:n");
    ORDERED("down launch:n");
    UNORDERED("down-async:a launch:n");
    UNORDERED("launch:n down");
    UNORDERED("across launch:n");
    UNORDERED("memset launch:n");
    ORDERED("memset-pinned launch:n");
}

TEST(a_free_waits_unless_the_memory_is_from_a_pool) {
    ORDERED("launch:n free launch:m");
    UNORDERED("launch:n malloc launch:m");
    UNORDERED("malloc-async:a launch:n free-pooled launch:m");
    UNORDERED("malloc-async:n launch:n free-async:n launch:m");
    EXPECT("malloc-async:n free-async:n free-async:n launch:n", "free-async: 1\nalone");
}

static bool gets_a_freed_address(Arena *arena, const char *script) {
    Workload workload = workload_of(arena, script);
    const WorkItem *last = &VEC_LAST(workload.items);
    REQUIRE(last->kind == WORK_ALLOCATE);
    VEC_EACH (item, workload.items)
        if (item->kind == WORK_FREE && item->writes.at->address == last->writes.at->address) return true;
    return false;
}

TEST(an_address_is_used_again_only_by_a_loop_and_not_in_its_next_round) {
#define ROUND "malloc-async:n free-async:n "
    CU_ASSERT_FALSE(gets_a_freed_address(arena, "launch " ROUND "malloc-async:n"));
    CU_ASSERT(gets_a_freed_address(arena, "launch " ROUND ROUND "malloc-async:n"));
    CU_ASSERT_FALSE(gets_a_freed_address(arena, "launch " ROUND ROUND "malloc-async:m"));
    CU_ASSERT_FALSE(gets_a_freed_address(arena, "launch " ROUND ROUND "malloc"));
    CU_ASSERT_FALSE(gets_a_freed_address(arena, "launch free malloc free malloc"));
    CU_ASSERT(gets_a_freed_address(arena, "launch malloc free malloc free malloc"));
}

TEST(results_reach_pinned_memory_when_the_host_waits) {
    UNORDERED("launch:n down-pinned:n zero-pinned sync:n");
    UNORDERED("pin-large launch:n down-pinned:n zero-pinned sync:n");
    ORDERED("launch:n down-pinned:n sync:n zero-pinned sync:n");
    EXPECT("launch:n down-pinned:n sync:n print-pinned", "0 ordered");
    EXPECT("launch:n down-pinned:n down-pinned:n host-function:n sync:n print-pinned", "1 ordered");
}

TEST(a_graph_uses_pageable_memory_in_place) {
#define GRAPH "begin:a up-pageable:a launch:a end:a instantiate "
    UNORDERED(GRAPH "run:a write-pageable sync:a");
    ORDERED(GRAPH "write-pageable run:a sync:a write-pageable run:a sync:a");
    ORDERED(GRAPH "run:a host-function-on-pageable:a sync:a");
    ORDERED("up-pageable:a launch:a write-pageable sync:a");
    ORDERED("begin:a launch:a down-async:a end:a instantiate run:a run:a sync:a");
}

TEST(the_hosts_own_writes_are_items) {
    UNORDERED("launch-on-pinned:n write sync:n");
    ORDERED("launch-on-pinned:n sync:n write launch-on-pinned:m");
    ORDERED("write launch-on-pinned:n");
    ORDERED("launch-on-pinned:n host-function:n");
    UNORDERED("host-function:n launch-on-pinned:m");
    UNORDERED("launch:n host-function:n write sync:n");
    ORDERED("launch:n host-function:n sync:n write launch-on-pinned:m");
    Workload workload = workload_of(arena, "launch host-function:n");
    REQUIRE(VEC_LAST(workload.items).writes.count == 1);
    ASSERT_NUMBER(VEC_LAST(workload.items).writes.at->size, 1);
}

TEST(a_large_pinned_buffer_is_watched_while_work_uses_it) {
    UNORDERED("pin-large up-async:n launch:n write sync:n");
    UNORDERED("pin-large launch-on-pinned:n write sync:n");
    ORDERED("pin-large write up-async:n launch:n sync:n");
    ORDERED("pin-large up-async:n launch:n sync:n write up-async:m sync:m");
}

TEST(a_dependent_launch_follows_the_trigger) {
    EXPECT("launch:a early:a", "programmatic");
    EXPECT("launch:a record:a early:a", "programmatic");
    ORDERED("early:a launch:a");
    ORDERED("clear:a early:a");
    ORDERED("launch:a clear:a early:a");
    ORDERED("launch:a launch:a early:a");
    ORDERED("launch:a early:a launch:a");
    ORDERED("launch:a sync:a early:a");
    ORDERED("launch:b launch:a record:b wait:a early:a");
    EXPECT("trigger:a wait:b launch:b", "programmatic");
    EXPECT("at-start:a wait:b launch:b", "at-start");
    EXPECT("started:a wait:b launch:b", "started");
}

TEST(a_captured_graph_has_the_order_of_its_streams) {
    ORDERED("begin:a launch:a launch:a end:a instantiate run:n");
    UNORDERED("begin:a record:a wait:b launch:a launch:b record:b wait:a end:a instantiate run:n");
    ORDERED("begin:a record:a wait:b launch:b record:b wait:a launch:a end:a instantiate run:n");
    EXPECT("begin:a launch:a early:a end:a instantiate run:n", "programmatic");
    EXPECT("begin:a record:a wait:b launch:b record:b wait:a early:a end:a instantiate run:n", "programmatic");
    EXPECT("begin:a started:a wait:b launch:b record:b wait:a end:a instantiate run:n", "started");
    EXPECT("begin:a launch:a end:a launch:a", "alone");
    ORDERED("begin:a launch:a record-node:a end:a instantiate run:n wait:m launch:m");
    ORDERED("begin:a wait-node:a launch:a end:a instantiate launch:m record:m run:n");
}

TEST(a_stream_capture_gets_the_runtimes_errors) {
    EXPECT("launch begin:a record:a wait:b launch:b end:a", "end: 904\nalone");
    EXPECT("launch begin:a sync:a launch:a end:a", "sync: 900\nlaunch: 901\nend: 901\nalone");
    EXPECT("launch begin:a clear:0 end:a", "clear: 906\nend: 901\nalone");
    EXPECT("launch record:b begin:a wait:a end:a", "wait: 905\nend: 901\nalone");
    EXPECT("launch begin:0", "begin: 900\nalone");
}

TEST(a_built_graph_has_only_its_edges) {
    UNORDERED("node node instantiate run:a");
    ORDERED("node node edge instantiate run:a");
    ORDERED("node node edge-back instantiate run:a");
    UNORDERED("node node edge remove-edge instantiate run:a");
    UNORDERED("node node instantiate edge run:a");
    EXPECT("node node edge-trigger instantiate run:a", "programmatic");
    EXPECT("node node edge-started instantiate run:a", "started");
    EXPECT("node node edge-at-start instantiate run:a", "at-start");
    ORDERED("node node edge clone instantiate run:a");
    ORDERED("node nest node edge instantiate run:a");
    UNORDERED("node nest node instantiate run:a");
    EXPECT("node node edge-trigger instantiate disable run:a", "alone");
    EXPECT("launch node node edge edge-back instantiate", "instantiate: 1\nalone");
}

TEST(a_graph_is_one_piece_of_work_in_its_stream) {
    ORDERED("node instantiate launch:n run:n");
    ORDERED("node instantiate run:n early:n");
    UNORDERED("node instantiate run:n launch:m");
    ORDERED("node instantiate run:n run:m");
    UNORDERED("node instantiate run:n instantiate run:m");
}

TEST(an_update_changes_the_work_and_keeps_the_shape) {
    Workload workload =
        workload_of(arena, "launch begin:a clear:a end:a instantiate begin:a clear-rows:a end:a update run:a");
    const WorkItem *clear = &VEC_LAST(workload.items) - 1;
    REQUIRE(clear->kind == WORK_CLEAR && clear->graph == 1);
    ASSERT_NUMBER(clear->writes.at->rows, 3);
    ASSERT_NUMBER(clear->writes.at->pitch, 16);
    EXPECT("node node instantiate edge update run:a", "update: 910\nunordered");
}

TEST(each_device_has_its_own_streams) {
    UNORDERED("launch:0 device-1 launch:0");
    UNORDERED("launch:0 device-1 sync-device launch:0");
    ORDERED("launch:0 record:0 device-1 wait:0 launch:0");
    EXPECT("launch:a device-1 launch:a", "launch: 400\nalone");
    ORDERED("launch:n device-1 malloc across create launch:m");
    UNORDERED("launch:n device-1 malloc create across-async:m launch:m");
    UNORDERED("device-1 launch:0 device-0 free launch:0");
    ORDERED("device-1 peer-0 launch:0 device-0 free launch:0");
    ASSERT_NUMBER(VEC_LAST(workload_of(arena, "device-1 launch").items).device, 1);
    ASSERT_CONTAINS(RUN_WARPSPIN("capture", "--devices", "17", "-o", FOLDER, PROGRAM).err, "from 1 to 16");
}

TEST(threads_are_ordered_by_their_start_and_their_join) {
    UNORDERED("launch:p spawn launch:p, join");
    ORDERED("launch:p sync:p spawn launch:p, join");
    ORDERED("spawn launch:p sync:p, join launch:p");
    UNORDERED("spawn launch:p, join launch:p");
    EXPECT("spawn launch:p sync:p meet, meet launch:p join", "ordered in this run");
}

static bool follows_write_in_its_thread(Arena *arena, const char *script) {
    Workload workload = workload_of(arena, script);
    uint32_t launch = (uint32_t)workload.items.count, write = launch;
    while (write && workload.items.at[write - 1].kind != WORK_HOST) write--;
    REQUIRE(write && workload.items.at[write - 1].writes.count == 1);
    return ends_before(&workload, write, launch, false);
}

TEST(a_host_function_takes_no_write_of_another_thread_for_its_own) {
#define BESIDE(function) "spawn meet " function " meet, write meet meet launch-on-pinned:m"
    CU_ASSERT(follows_write_in_its_thread(arena, BESIDE("host-function-on-pageable:n")));
    UNORDERED("spawn host-function:n, join launch-on-pinned:m");
    UNORDERED("launch-on-pinned:m spawn write host-function-on-pageable:n, join sync:m");
}

TEST(registered_memory_holds_what_the_host_had_there) {
    Workload workload = workload_of(arena, "register launch-on-pageable");
    Launch launch;
    REQUIRE(launch_read(arena, diag, VEC_LAST(workload.items).launch_path, &launch) && launch.buffers.count == 1);
    ASSERT_NUMBER(value_at(&launch.buffers.at->contents, 60, 4), 0x01010101);
    EXPECT("register register launch", "register: 712\nalone");
}

static Contents last_contents(Arena *arena, Diag *diag, const Workload *workload) {
    Launch launch;
    REQUIRE(launch_read(arena, diag, VEC_LAST(workload->items).launch_path, &launch) && launch.buffers.count == 1);
    return launch.buffers.at->contents;
}

TEST(results_that_the_host_hands_back_stay_unknown) {
    Workload workload = workload_of(arena, "launch down up launch");
    ASSERT_NUMBER(last_contents(arena, diag, &workload).extents.count, 0);
    REQUIRE((&VEC_LAST(workload.items) - 1)->results_of);
    ASSERT_TEXT((&VEC_LAST(workload.items) - 1)->results_of, "fill");
    workload = workload_of(arena, "launch down write-pageable up launch");
    Contents contents = last_contents(arena, diag, &workload);
    REQUIRE(contents.extents.count == 1);
    ASSERT_NUMBER(contents.extents.at->size, 4);
    workload = workload_of(arena, "launch down memset down up launch");
    ASSERT_NUMBER(last_contents(arena, diag, &workload).extents.count, 1);
}

TEST(a_multicast_address_reaches_its_members) {
    Workload workload = workload_of(arena, "multicast");
    Launch launch;
    REQUIRE(launch_read(arena, diag, VEC_LAST(workload.items).launch_path, &launch) && launch.buffers.count == 3);
    REQUIRE(launch.buffers.at[0].members.count == 2);
    for (int device = 0; device < 2; device++) {
        const Buffer *member = &launch.buffers.at[1 + device];
        ASSERT_NUMBER(launch.buffers.at[0].members.at[device].address, member->address);
        ASSERT_NUMBER(value_at(&member->contents, 0, 1), device + 1);
    }
    ASSERT_CONTAINS(CAPTURE(PROGRAM, "half-multicast").err, "has memory that is not mapped");
}

TEST(a_kernel_of_a_loaded_library_is_launched_like_any_other) { ORDERED("launch-loaded launch:a"); }

TEST(an_item_names_its_call_and_the_hosts_line) {
    Workload workload = workload_of(arena, "launch clear-ptsz");
    HostSite site = VEC_LAST(workload.items).site;
    ASSERT_TEXT(site.call, "cudaMemsetAsync");
    REQUIRE(site.file && g_str_has_suffix(site.file, "script.c"));
    g_auto(GStrv) lines = g_strsplit(read_text("tests/data/capture/script.c"), "\n", -1);
    ASSERT_CONTAINS(lines[site.line - 1], "cudaMemsetAsync_ptsz");
}

static const char *gaps(Arena *arena, Ran ran) {
    static const char *const kinds[] = {"missing", "no PTX",  "read",    "failed", "unlaunched",
                                        "chosen",  "stopped", "problem", "polled", "threads"};
    ASSERT_NUMBER(ran.status, 0);
    const char *text = "";
    Workload workload = workload_in_folder(arena);
    VEC_EACH (gap, workload.gaps) text = arena_printf(arena, "%s%s: %s. ", text, kinds[gap->kind], gap->text);
    return text;
}

TEST(a_workload_owns_up_to_its_gaps) {
    ASSERT_TEXT(gaps(arena, CAPTURE(PROGRAM, "down launch sync")), "");
    ASSERT_TEXT(gaps(arena, CAPTURE(PROGRAM, "launch down")), "read: cudaMemcpy. unlaunched: unused. ");
    ASSERT_TEXT(gaps(arena, CAPTURE(PROGRAM, "launch-on-pinned sync")),
                "read: cudaStreamSynchronize. unlaunched: unused. ");
    ASSERT_TEXT(gaps(arena, CAPTURE(PROGRAM, "launch:n query:n")), "polled: cudaStreamQuery. ");
    ASSERT_TEXT(gaps(arena, CAPTURE(PROGRAM, "launch:n sync:n query:n")), "");
    ASSERT_TEXT(gaps(arena, CAPTURE(PROGRAM, "spawn write, join up-async launch")),
                "threads: managed or pinned memory. ");
    ASSERT_CONTAINS(gaps(arena, CAPTURE(PROGRAM, "launch spawn meet write meet, host-function-that-meets:n join")),
                    "problem: memory changed while a host function and another thread ran");
    ASSERT_TEXT(gaps(arena, CAPTURE(PROGRAM, "launch spawn meet meet, host-function-that-meets:n join")), "");
    ASSERT_TEXT(gaps(arena, CAPTURE(PROGRAM, "launch fail")), "failed: exited with status 1. ");
    ASSERT_TEXT(gaps(arena, CAPTURE(PROGRAM, "launch down fail")),
                "read: cudaMemcpy. failed: exited with status 1. unlaunched: unused. ");
    ASSERT_TEXT(gaps(arena, CAPTURE("--launches", "1", PROGRAM, "launch down fail")), "chosen: --launches. ");
    ASSERT_CONTAINS(gaps(arena, CAPTURE(PROGRAM, "launch device-1 launch:a")), "problem: a GPU would refuse a launch");
    Ran ran = CAPTURE(PROGRAM, "launch blas:n");
    ASSERT_TEXT(gaps(arena, ran), "no PTX: cublasLtMatmul. ");
    ASSERT_CONTAINS(ran.err, "the kernels of cublasLtMatmul have no PTX");
    ORDERED("blas:n launch:n");
}
