/* The commands, run as a user runs them. */
#include "launch/launch.h"
#include "tests/framed.h"
#include <glib.h>
#include <jansson.h>
#include <unistd.h>

#define PTX "tests/data/cli/mirror.ptx"
#define MIRROR PTX, "--kernel", "mirr", "--block", "64"
#define SAFE MIRROR, "--arg", "0=1"
#define RACY MIRROR, "--arg", "0=2"

/* Each launch's value of a field, with a space after it. */
static const char *each_launch(Arena *arena, Ran ran, const char *field) {
    json_auto_t *run = json_loads(ran.out, 0, NULL);
    json_t *launches = json_object_get(run, "launches");
    const char *values = "";
    for (size_t i = 0; i < json_array_size(launches); i++)
        values = arena_printf(arena, "%s%s ", values,
                              json_string_value(json_object_get(json_array_get(launches, i), field)));
    return values;
}

/* A launch of `mirror` with this n, or with a negative one of `idle`, in the test's folder. */
static Launch recorded(Arena *arena, Diag *diag, int n) {
    const PtxModule *module = ptx_read(arena, diag, temp_file("k.ptx", read_text(PTX)));
    REQUIRE(module);
    const PtxFunction *kernel = ptx_find_kernel(diag, module, n < 0 ? "idle" : "mirror");
    LaunchFlags flags = {0};
    VEC_PUSH(arena, flags, (LaunchFlag){"block", "64"});
    VEC_PUSH(arena, flags, (LaunchFlag){"grid", "2"});
    if (n >= 0) VEC_PUSH(arena, flags, (LaunchFlag){"arg", arena_printf(arena, "0=%d", n)});
    Launch launch = {.kernel = kernel->name, .ptx_path = module->path, .carveout = -1};
    REQUIRE(launch_complete(arena, diag, &launch, &flags, module, kernel));
    return launch;
}

static const char *saved(Arena *arena, Diag *diag, int number, Launch launch) {
    const char *path = temp_path(arena_printf(arena, "launch-%03d.xml", number));
    REQUIRE(launch_write(diag, &launch, path));
    return path;
}

TEST(help_and_version) {
    ASSERT_CONTAINS(RUN_WARPSPIN("--help").out, "warpspin check kernel.cu");
    CU_ASSERT(g_regex_match_simple("^warpspin \\d+\\.\\d+\\.\\d+$", RUN_WARPSPIN("--version").out, 0, 0));
    const char *commands[] = {"check",   "diff",    "suggest", "mutate",   "merge",
                              "capture", "extract", "model",   "occupancy"};
    for (size_t i = 0; i < LENGTH(commands); i++) {
        Ran ran = RUN_WARPSPIN(commands[i], "--help");
        ASSERT_NUMBER(ran.status, 0);
        ASSERT_CONTAINS(ran.out, arena_printf(arena, "\n  warpspin %s ", commands[i]));
        ASSERT_CONTAINS(ran.out, "  --output ");
        ASSERT_TEXT(RUN_WARPSPIN("help", commands[i]).out, ran.out);
    }
    ASSERT_NUMBER(RUN_PROGRAM(built_path("warpspin")).status, 2);
}

TEST(bad_usage_gets_one_message) {
    assert_refused(RUN_WARPSPIN("prove"), "unknown command 'prove'");
    assert_refused(RUN_WARPSPIN("check"), "check needs an input");
    assert_refused(RUN_WARPSPIN("check", PTX, "b.ptx"), "takes one input");
    assert_refused(RUN_WARPSPIN("check", SAFE, "--quick"), "unknown option '--quick'");
    assert_refused(RUN_WARPSPIN("extract", SAFE, "--format", "json"), "unknown option '--format'");
    assert_refused(RUN_WARPSPIN("check", SAFE, "--timeout"), "--timeout needs a value");
    assert_refused(RUN_WARPSPIN("check", SAFE, "--strict=no"), "--strict takes no value");
    assert_refused(RUN_WARPSPIN("check", SAFE, "--jobs", "0"), "--jobs takes a whole number from 1");
    assert_refused(RUN_WARPSPIN("check", SAFE, "--format", "pdf"), "the formats are text, json");
    assert_refused(RUN_WARPSPIN("check", SAFE, "--search", "deep"), "stall, full or swarm");
    assert_refused(RUN_WARPSPIN("check", SAFE, "--assume", "luck"), "unknown assumption 'luck'");
    assert_refused(RUN_WARPSPIN("check", SAFE, "--kernel", "idle"), "--kernel is given twice");
    assert_refused(RUN_WARPSPIN("check", MIRROR, "--arg", "0=8..0"), "integers that ascend");
    assert_refused(RUN_WARPSPIN("check", MIRROR, "--arg", "0=0..4", "--arg", "0=1"), "swept and then given again");
    assert_refused(RUN_WARPSPIN("check", MIRROR, "--arg", "0=0..9223372036854775807"), "limit of 256 launches");
    assert_refused(RUN_WARPSPIN("check", MIRROR, "--arg", "0=0..16", "--arg", "1=0..15"), "limit of 256 launches");
    assert_refused(RUN_WARPSPIN("model", MIRROR, "--arg", "0=0..1"), "this gives 2 launches");
}

TEST(bad_input_gets_one_message) {
    const char *skeleton = "tests/data/skeleton/handoff.xml";
    assert_refused(RUN_WARPSPIN("check", "no\033such.ptx"), "no\uFFFDsuch.ptx: error: cannot read");
    assert_refused(RUN_WARPSPIN("check", PTX, "--kernel", "gemm"), "mirror");
    assert_refused(RUN_WARPSPIN("check", temp_folder()), temp_folder());
    assert_refused(RUN_WARPSPIN("check", temp_file("other.xml", "<html/>")), "found <html>");
    assert_refused(RUN_WARPSPIN("check", skeleton, "--block", "32"), "--block does not apply");
    assert_refused(RUN_WARPSPIN("check", skeleton, "--launch", "l.xml"), "--launch goes with a PTX file");
    assert_refused(RUN_WARPSPIN("check", SAFE, "--baseline", PTX), "not a baseline");
}

TEST(a_failed_write_is_an_error_and_loses_nothing) {
    assert_refused(RUN_WARPSPIN("check", SAFE, "-o", temp_path("absent/report.txt")), "cannot write");
    assert_refused(RUN_WARPSPIN("check", SAFE, "-o", temp_folder()), "it is a folder");
    const char *input = temp_file("k.ptx", read_text(PTX));
    assert_refused(RUN_WARPSPIN("check", input, "--kernel", "idle", "--block", "1", "-o", input), "not overwritten");
    ASSERT_TEXT(read_text(input), read_text(PTX));
    assert_refused(RUN_PROGRAM("sh", "-c", "\"$@\" >&-", "sh", built_path("warpspin"), "check", SAFE),
                   "cannot write to standard output");

    /* A limit on the size of files stands in for a full disk. */
    const char *old = temp_file("full/old.xml", "old");
    assert_refused(RUN_PROGRAM("sh", "-c", (FILES_UP_TO(1) "exec \"$@\""), "sh", built_path("warpspin"), "extract",
                               "tests/data/skeleton/handoff.xml", "-o", old),
                   "old.xml: error: cannot write");
    ASSERT_TEXT(read_text(old), "old");
    ASSERT_TEXT(RUN_PROGRAM("ls", temp_path("full")).out, "old.xml\n");
}

TEST(the_verdict_is_the_exit_status) {
    Ran safe = RUN_WARPSPIN("check", SAFE), racy = RUN_WARPSPIN("check", RACY);
    ASSERT_NUMBER(safe.status, 0);
    ASSERT_CONTAINS(safe.out, "verified: mirror: ");
    ASSERT_NUMBER(racy.status, 1);
    ASSERT_CONTAINS(racy.out, "[shared_race]");
    ASSERT_TEXT(racy.err, "");
    CU_ASSERT_PTR_NULL(strchr(racy.out, '\033'));

    const char *target = temp_file("report.txt", ""), *link = temp_path("link.txt");
    REQUIRE(symlink(target, link) == 0);
    Ran to_file = RUN_WARPSPIN("check", RACY, "-o", link);
    ASSERT_NUMBER(to_file.status, 1);
    ASSERT_TEXT(to_file.out, "");
    ASSERT_CONTAINS(to_file.err, "violation: mirror");
    ASSERT_CONTAINS(read_text(target), "[shared_race]");
}

TEST(a_sweep_checks_each_value) {
    Ran ran = RUN_WARPSPIN("check", MIRROR, "--arg", "0=0..3", "--format", "json");
    ASSERT_NUMBER(ran.status, 1);
    ASSERT_TEXT(each_launch(arena, ran, "verdict"), "verified verified violation violation ");
    ASSERT_CONTAINS(RUN_WARPSPIN("check", MIRROR, "--arg", "0=1..8:4").out, "the smallest that fails is --arg 0=5\n");
}

TEST(a_capture_gives_its_distinct_launches) {
    int values[] = {1, -1, 1, 2};
    for (int i = 0; i < 4; i++) saved(arena, diag, i + 1, recorded(arena, diag, values[i]));
    Ran all = RUN_WARPSPIN("check", temp_folder(), "--format", "json");
    ASSERT_NUMBER(all.status, 1);
    ASSERT_TEXT(each_launch(arena, all, "name"), "mirror idle mirror ");
    Ran idle = RUN_WARPSPIN("check", temp_folder(), "--kernel", "dle", "--format", "json");
    ASSERT_NUMBER(idle.status, 0);
    ASSERT_TEXT(each_launch(arena, idle, "name"), "idle ");
    assert_refused(RUN_WARPSPIN("check", temp_folder(), "--kernel", "i"), "idle");
    assert_refused(RUN_WARPSPIN("extract", temp_folder()), "this gives 3 launches");
}

TEST(a_launch_file_works_alone_with_other_ptx_and_under_flags) {
    Launch launch = recorded(arena, diag, 2);
    VEC_PUSH(arena, launch.notes, "a kernel before it was skipped");
    const char *path = saved(arena, diag, 1, launch);
    Ran alone = RUN_WARPSPIN("check", path);
    ASSERT_NUMBER(alone.status, 1);
    ASSERT_CONTAINS(alone.out, " (launch-001.xml)\n");
    ASSERT_CONTAINS(alone.out, "a kernel before it was skipped");
    ASSERT_CONTAINS(RUN_WARPSPIN("check", PTX, "--launch", path).out, PTX ":");
    ASSERT_NUMBER(RUN_WARPSPIN("check", path, "--arg", "0=0").status, 0);
}

TEST(a_preferred_cluster_is_checked_too) {
    Launch launch = recorded(arena, diag, 1);
    memcpy(launch.preferred_cluster, (uint32_t[]){2, 1, 1}, sizeof launch.preferred_cluster);
    const char *path = saved(arena, diag, 1, launch);
    Ran both = RUN_WARPSPIN("check", path, "--format", "json");
    ASSERT_TEXT(each_launch(arena, both, "verdict"), "verified verified ");
    CU_ASSERT(g_regex_match_simple("cluster 1.*cluster 2", each_launch(arena, both, "description"), 0, 0));
    ASSERT_TEXT(each_launch(arena, RUN_WARPSPIN("check", path, "--cluster", "1", "--format", "json"), "name"),
                "mirror ");
}

TEST(a_baseline_accepts_what_was_found) {
    const char *baseline = temp_path("accepted.json");
    ASSERT_NUMBER(RUN_WARPSPIN("check", RACY, "--write-baseline", baseline).status, 1);
    Ran ran = RUN_WARPSPIN("check", RACY, "--baseline", baseline);
    ASSERT_NUMBER(ran.status, 0);
    ASSERT_CONTAINS(ran.out, "\naccepted: mirror: no new error");
    assert_refused(RUN_WARPSPIN("check", RACY, "--baseline", baseline, "-o", baseline), "not overwritten");
}

TEST(model_writes_a_file_or_a_folder) {
    Ran ran = RUN_WARPSPIN("model", SAFE);
    ASSERT_NUMBER(ran.status, 0);
    ASSERT_CONTAINS(ran.out, "proctype");
    ASSERT_NUMBER(RUN_WARPSPIN("model", SAFE, "-o", temp_path("new/models/")).status, 0);
    const char *model = read_text(temp_path("new/models/model-1.pml"));
    ASSERT_CONTAINS(model, "#include \"warpspin.pml\"");
    ASSERT_CONTAINS(ran.out, strstr(model, "proctype"));
    ASSERT_CONTAINS(ran.out, read_text(temp_path("new/models/warpspin.pml")));
}

TEST(a_model_can_ask_for_all_interleavings) {
    const char *path = temp_path("full.pml");
    ASSERT_NUMBER(RUN_WARPSPIN("model", RACY, "--search", "full", "-o", path).status, 0);
    ASSERT_CONTAINS(read_text(path), "#define FULL\n");
    ASSERT_NUMBER(RUN_WARPSPIN("check", path).status, 1);
    ASSERT_NUMBER(RUN_WARPSPIN("model", path, "--search", "swarm").status, 2);
}

TEST(the_library_overwrites_only_a_copy_of_itself) {
    for (int round = 0; round < 2; round++)
        ASSERT_NUMBER(RUN_WARPSPIN("model", "--library", "-o", temp_path("sketches")).status, 0);
    ASSERT_CONTAINS(read_text(temp_path("sketches/warpspin.pml")), "begin_grid");
    ASSERT_CONTAINS(read_text(temp_path("sketches/sketch.pml")), "begin_kernel");
    const char *own = temp_file("warpspin.pml", "init { skip }");
    assert_refused(RUN_WARPSPIN("model", SAFE, "-o", temp_path("model.pml")), "the library would overwrite");
    ASSERT_TEXT(read_text(own), "init { skip }");
}

TEST(an_extracted_skeleton_has_the_verdict_of_its_ptx) {
    const char *safe = temp_path("safe.xml"), *racy = temp_path("racy");
    ASSERT_NUMBER(RUN_WARPSPIN("extract", SAFE, "-o", safe).status, 0);
    ASSERT_NUMBER(RUN_WARPSPIN("extract", RACY, "-o", racy).status, 0);
    ASSERT_NUMBER(RUN_WARPSPIN("check", safe).status, 0);
    ASSERT_NUMBER(RUN_WARPSPIN("check", racy).status, 1);
    ASSERT_TEXT(RUN_WARPSPIN("extract", racy).out, read_text(racy));
}
