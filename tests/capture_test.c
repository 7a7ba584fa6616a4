/* The scenes are those of tests/data/capture/program.c. */
#include "tests/harness.h"
#include "tests/launch_bytes.h"
#include <glib.h>
#include <sys/stat.h>

#define PROGRAM built_path("tests/shared-program")
#define FOLDER temp_path("the run é")
#define CAPTURE(...) RUN_WARPSPIN("capture", "-o", FOLDER, __VA_ARGS__)

typedef VEC(Launch) Launches;

static Launches launches_of(Arena *arena, Diag *diag, Ran ran, size_t count) {
    if (ran.status != 0) ASSERT_TEXT(ran.err, "");
    Strings paths;
    REQUIRE(ran.status == 0 && launch_list(arena, diag, FOLDER, &paths));
    ASSERT_NUMBER(paths.count, count);
    REQUIRE(paths.count == count);
    Launches launches = {NEW_ARRAY(arena, Launch, count), count, count};
    for (size_t i = 0; i < count; i++) REQUIRE(launch_read(arena, diag, paths.at[i], &launches.at[i]));
    return launches;
}

#define ONLY_LAUNCH(...) launches_of(arena, diag, CAPTURE(__VA_ARGS__), 1).at[0]

static int64_t word_at(const Launch *launch, const char *name, uint64_t offset) {
    const Buffer *buffer = launch_find_buffer(launch, name);
    REQUIRE(buffer);
    return value_at(&buffer->contents, offset, 4);
}

static void assert_refused(Ran ran, const char *reason) {
    ASSERT_NUMBER(ran.status, 2);
    ASSERT_CONTAINS(ran.err, reason);
    ASSERT_TEXT(ran.out, "");
}

TEST(records_a_launch_with_either_runtime) {
    for (int linked_in = 0; linked_in < 2; linked_in++) {
        Launch launch = ONLY_LAUNCH("--", linked_in ? built_path("tests/static-program") : PROGRAM, "fill");
        ASSERT_TEXT(launch.kernel, "fill");
        ASSERT_TEXT(launch_describe(arena, &launch),
                    "grid 2,3, block 32, 256 bytes of dynamic shared memory, sm_90 with 132 SMs");
        ASSERT_CONTAINS(read_text(launch.ptx_path), ".target sm_90a\n");
        ASSERT_NUMBER(argument_at(&launch, 1, 0, 4), 7);
        ASSERT_NUMBER(argument_at(&launch, 2, 0, 4), 0x3fc00000);
        ASSERT_NUMBER(word_at(&launch, "arg0", 12), 22);
        ASSERT_NUMBER(word_at(&launch, "arg0", 0), NOT_KNOWN);
        ASSERT_NUMBER(launch.buffers.count, 1);
        ASSERT_NUMBER(launch.notes.count, 0);
        ASSERT_TEXT(read_text(arena_printf(arena, "%s/program.log", FOLDER)), "verification failed\n");
    }
}

TEST(each_unit_gives_the_best_ptx_for_the_device) {
    Launches launches = launches_of(arena, diag, CAPTURE("--arch", "sm_86", PROGRAM, "two-units"), 2);
    ASSERT_CONTAINS(read_text(launches.at[0].ptx_path), ".target sm_80\n");
    ASSERT_CONTAINS(read_text(launches.at[1].ptx_path), ".target sm_75\n");
    ASSERT_CONTAINS(read_text(ONLY_LAUNCH("--arch", "sm_100a", PROGRAM, "fill").ptx_path), ".target sm_90\n");
    assert_refused(CAPTURE("--arch", "sm_70", PROGRAM, "fill"), "its PTX is for sm_80 and does not run on sm_70");
}

TEST(records_attributes_tensor_maps_and_what_pointers_reach) {
    Launch launch = ONLY_LAUNCH("--sms", "6", PROGRAM, "gemm");
    ASSERT_CONTAINS(launch_describe(arena, &launch),
                    "cooperative grid 12, block 128, cluster 2 (preferred 4), 100000 bytes");
    ASSERT_CONTAINS(
        read_text(launch.path),
        "<tensor-map buffer=\"buffer1\" type=\"f16\" sizes=\"128,16\" strides=\"256\" box=\"64,8\" swizzle=\"128B\"/>");
    ASSERT_CONTAINS(read_text(launch.path), "<pointer buffer=\"buffer0\" offset=\"4\"/>");
    ASSERT_NUMBER(word_at(&launch, "buffer0", 8), 11);
    ASSERT_NUMBER(launch.buffers.count, 3);
}

TEST(only_bytes_that_the_kernel_can_read_tell_launches_apart) {
    Launches launches = launches_of(arena, diag, CAPTURE(PROGRAM, "padding"), 2);
    ASSERT_NUMBER(argument_at(&launches.at[1], 0, 140, 4), 1);
    ASSERT_NUMBER(argument_at(&launches.at[1], 0, 191, 1), 3);
    launches_of(arena, diag, CAPTURE(PROGRAM, "lookup"), 2);
}

TEST(what_an_earlier_kernel_could_reach_is_unknown) {
    Launch launch = ONLY_LAUNCH("--kernel", "more", PROGRAM, "earlier");
    ASSERT_NUMBER(word_at(&launch, "arg0", 8), NOT_KNOWN);
    ASSERT_NUMBER(word_at(&launch, "arg0", 32), 0);
    REQUIRE(launch.notes.count == 2);
    ASSERT_CONTAINS(launch.notes.at[0],
                    "Bytes of arg0 count as unknown because the earlier kernel fill could reach them");
    ASSERT_CONTAINS(launch.notes.at[1], "may have used results of earlier kernels");

    launch = ONLY_LAUNCH("--kernel", "more", "--assume-unchanged", PROGRAM, "earlier");
    ASSERT_NUMBER(word_at(&launch, "arg0", 8), 11);
    ASSERT_NUMBER(word_at(&launch, "arg0", 0), NOT_KNOWN);
    ASSERT_CONTAINS(read_text(launch.path), "<note>Assumes that arg0 is unchanged by the earlier kernel fill");

    launch = ONLY_LAUNCH("--kernel", "more", PROGRAM, "handed-on");
    ASSERT_NUMBER(word_at(&launch, "arg0", 0), NOT_KNOWN);
}

TEST(variables_follow_the_host_and_earlier_kernels) {
    Launches launches = launches_of(arena, diag, CAPTURE(PROGRAM, "symbols"), 2);
    CU_ASSERT_PTR_NULL(launch_find_buffer(&launches.at[0], "counter"));
    ASSERT_NUMBER(word_at(&launches.at[1], "counter", 0), NOT_KNOWN);
    ASSERT_NUMBER(word_at(&launches.at[1], "limits", 0), 0);
    ASSERT_NUMBER(word_at(&launches.at[1], "limits", 4), 7);
    ASSERT_TEXT(launch_find_buffer(&launches.at[1], "limits")->symbol, "limits");
}

TEST(direct_writes_to_managed_memory_are_known) {
    Launches launches = launches_of(arena, diag, CAPTURE(PROGRAM, "managed"), 2);
    ASSERT_NUMBER(word_at(&launches.at[0], "arg0", 0), NOT_KNOWN);
    ASSERT_NUMBER(word_at(&launches.at[0], "arg0", 4), 0);
    ASSERT_NUMBER(word_at(&launches.at[0], "arg0", 8), 0xa7);
    ASSERT_NUMBER(word_at(&launches.at[1], "arg0", 8), NOT_KNOWN);
    ASSERT_NUMBER(word_at(&launches.at[1], "arg0", 20), 9);
}

TEST(large_data_goes_to_a_file_or_is_dropped) {
    Launch launch = ONLY_LAUNCH(PROGRAM, "large", "16777216");
    ASSERT_NUMBER(word_at(&launch, "arg0", 16777212), 0x01010101);
    CU_ASSERT(strlen(read_text(launch.path)) < 1000);
    launch = ONLY_LAUNCH(PROGRAM, "large", "16777217");
    ASSERT_NUMBER(word_at(&launch, "arg0", 0), NOT_KNOWN);
    ASSERT_CONTAINS(read_text(launch.path), "it is over 16 MiB");
}

TEST(the_program_is_stopped_when_there_is_enough) {
    ASSERT_TEXT(ONLY_LAUNCH("--kernel", "fill", PROGRAM, "endless").kernel, "fill");
    launches_of(arena, diag, CAPTURE("--launches", "3", PROGRAM, "endless"), 3);
    Ran ran = CAPTURE(PROGRAM, "endless");
    launches_of(arena, diag, ran, 64);
    ASSERT_CONTAINS(ran.err, "stopped after 64 distinct launches");
    assert_refused(CAPTURE("--kernel", "gemm", PROGRAM, "endless"), "stopped after 100000 launches");
}

TEST(a_call_that_capture_lacks_stops_the_program_with_either_runtime) {
    for (int linked_in = 0; linked_in < 2; linked_in++) {
        Ran ran = CAPTURE("--", linked_in ? built_path("tests/static-program") : PROGRAM, "missing");
        launches_of(arena, diag, ran, 1);
        ASSERT_CONTAINS(ran.err, "stopped at cudaDestroyExternalMemory");
        ASSERT_CONTAINS(read_text(arena_printf(arena, "%s/workload-1.xml", FOLDER)),
                        "<gap kind=\"missing-call\">cudaDestroyExternalMemory</gap>");
    }
}

TEST(a_sweep_labels_each_value) {
    Launches launches = launches_of(arena, diag, CAPTURE("--sweep", "--n=0..4:2", PROGRAM, "fill"), 3);
    ASSERT_NUMBER(argument_at(&launches.at[2], 1, 0, 4), 4);
    ASSERT_CONTAINS(launch_describe(arena, &launches.at[2]), "--n=4: grid");
    launches = launches_of(arena, diag, CAPTURE("--sweep", "n=1..2", PROGRAM, "fill", "{n}0"), 2);
    ASSERT_NUMBER(argument_at(&launches.at[1], 1, 0, 4), 20);
    assert_refused(CAPTURE("--sweep", "n=4", PROGRAM, "fill"), "expected FLAG=LOW..HIGH");
}

TEST(no_launch_is_an_error_with_its_reason) {
    assert_refused(CAPTURE(PROGRAM, "no-ptx"), "holds no PTX for it; rebuild with -gencode arch=compute_90,");
    assert_refused(CAPTURE(PROGRAM, "nothing"),
                   "launched no kernel: it exited with status 1 after printing \"verification failed\"");
    assert_refused(CAPTURE(PROGRAM, "wide-box"), "a row of the box must not be wider than the swizzle");
    assert_refused(CAPTURE(PROGRAM, "empty-grid"), "a GPU would refuse a launch of lookup: its grid or block is empty");
    assert_refused(CAPTURE("--kernel", "fill", PROGRAM, "symbols"), "the program launched:\n  fill_more");
    assert_refused(CAPTURE("--timeout", "1", PROGRAM, "hang"), "ran past --timeout 1");
    assert_refused(CAPTURE("--capture-timeout", "1", PROGRAM, "hang"), "ran past --capture-timeout 1");
    assert_refused(CAPTURE("true"), "-cudart shared");
    assert_refused(CAPTURE(temp_path("missing")), "No such file");
    assert_refused(CAPTURE("--"), "capture needs a program");
    CU_ASSERT_FALSE(g_file_test(FOLDER, G_FILE_TEST_EXISTS));
}

static const char *program_log(Arena *arena) { return read_text(arena_printf(arena, "%s/program.log", FOLDER)); }

TEST(each_launch_that_a_gpu_refuses_is_named) {
    const char *causes[] = {"49153 bytes of dynamic shared memory are over the kernel's limit of 49152",
                            "cluster 16 is over the portable size",
                            "block 1025 is too large",
                            "(.maxntid)",
                            "grid 3 is not a multiple of cluster 2",
                            "must be launched with a cluster size",
                            "(.maxclusterrank)",
                            "cooperative grid 100000 is too large",
                            "(.reqntid)"};
    Ran alone = RUN_WARPSPIN("check", "--", PROGRAM, "refused");
    Ran among_others = RUN_WARPSPIN("check", "--", PROGRAM, "opted-in");
    ASSERT_NUMBER(among_others.status, 3);
    for (size_t i = 0; i < LENGTH(causes); i++) {
        assert_refused(alone, causes[i]);
        ASSERT_CONTAINS(among_others.out, causes[i]);
    }
}

TEST(the_program_gets_the_runtimes_error_until_it_opts_in) {
    Launches launches = launches_of(arena, diag, CAPTURE(PROGRAM, "opted-in"), 2);
    ASSERT_TEXT(program_log(arena), "1 912 9 1 912 912 912 720 1 1 0 0 verification failed\n");
    CU_ASSERT(launches.at[1].explicit_cluster);
    ASSERT_NUMBER(RUN_WARPSPIN("check", FOLDER).status, 3);
    CU_ASSERT_FALSE(ONLY_LAUNCH(PROGRAM, "fill").explicit_cluster);
}

TEST(ptxas_tells_whether_the_registers_fit) {
    REQUIRE(chmod(temp_file("bin/ptxas", "#!/bin/sh\necho 'Used 128 registers, 0 barriers' >&2\n"), 0700) == 0);
    Ran ran =
        run_program((const char *[]){built_path("warpspin"), "capture", "-o", FOLDER, PROGRAM, "registers", NULL},
                    (const char *[]){arena_printf(arena, "PATH=%s:%s", temp_path("bin"), g_getenv("PATH")), NULL});
    ASSERT_NUMBER(launches_of(arena, diag, ran, 1).at[0].block[0], 512);
    ASSERT_CONTAINS(ran.err, "1024 threads with 128 registers each do not fit");
    ASSERT_CONTAINS(program_log(arena), "701 0 ");
}

TEST(the_grid_counts_clusters_where_blocks_are_clusters) {
    Launch launch = ONLY_LAUNCH(PROGRAM, "in-clusters");
    ASSERT_CONTAINS(launch_describe(arena, &launch), "grid 6, block 32, cluster 2");
    ASSERT_CONTAINS(RUN_WARPSPIN("check", FOLDER, "--grid", "2").out, "--grid counts CTAs");
}

TEST(a_variable_that_still_holds_its_zeros_is_recorded) {
    Launch launch = ONLY_LAUNCH(PROGRAM, "in-clusters");
    ASSERT_NUMBER(word_at(&launch, "zeroed", 4), 0);
    ASSERT_TEXT(launch_find_buffer(&launch, "zeroed")->symbol, "zeroed");
}

TEST(order_between_launches_is_within_the_verdict) {
    Ran ran = RUN_WARPSPIN("check", "--", PROGRAM, "lookup");
    ASSERT_CONTAINS(ran.out, "2 launches: 2 verified");
    CU_ASSERT_PTR_NULL(strstr(ran.out, "outside the verdict"));
}

TEST(nothing_in_the_folder_is_lost) {
    const char *path = ONLY_LAUNCH(PROGRAM, "fill").path, *before = read_text(path);
    assert_refused(CAPTURE(PROGRAM, "no-ptx"), "no PTX");
    temp_file("the run é/notes.txt", "mine");
    assert_refused(CAPTURE(PROGRAM, "gemm"), "the folder holds notes.txt");
    ASSERT_TEXT(read_text(path), before);
}
