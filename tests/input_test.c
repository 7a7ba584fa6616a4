/* CUDA source and programs as inputs. A script stands in for nvcc, so that these tests need no toolkit. */
#include "tests/framed.h"
#include <glib.h>
#include <sys/stat.h>

#define PROGRAM built_path("tests/shared-program")

/* It logs its arguments and copies TARGET.ptx, which lies beside it. Like nvcc, it makes files in TMPDIR. */
static const char fake_nvcc[] =
    "#!/bin/sh\n"
    "here=$(dirname \"$0\")\n"
    "printf '[%s]' \"$@\" >>\"$here/log\"; touch \"$TMPDIR/leftover\"\n"
    "for word; do\n"
    "  case $word in -arch=*) target=${word#*=};; -DSTOP) kill -TERM $PPID; sleep 60;; esac\n"
    "  [ \"$last\" = -o ] && output=$word; last=$word\n"
    "done\n"
    "cp \"$here/$target.ptx\" \"$output\" 2>/dev/null || { echo 'k.cu(3): no such thing' >&2; exit 1; }\n";

/* What the script makes for a target: a kernel whose body is line 2 of k.cu. */
static void compiles_to(Arena *arena, const char *target, const char *body) {
    temp_file(arena_printf(arena, "bin/%s.ptx", target),
              arena_printf(arena,
                           ".version 8.8\n.target %s\n.address_size 64\n.extern .shared .b8 tile[];\n"
                           ".visible .entry k(.param .u32 n, .param .b8 s[12]) .maxntid 64 {\n"
                           ".reg .pred %%p; .reg .b32 %%r;\n.loc 1 2 1\n%s\nret;\n}\n.file 1 \"%s\"\n",
                           target, body, temp_path("k.cu")));
}

static Ran run_on(Arena *arena, const char *command, const char *name, const char *flags) {
    REQUIRE(chmod(temp_file("bin/nvcc", fake_nvcc), 0755) == 0 && g_mkdir_with_parents(temp_path("tmp"), 0777) == 0);
    Strings argv = {0}, words = split(arena, flags, " ");
    VEC_PUSH(arena, argv, built_path("warpspin"));
    VEC_PUSH(arena, argv, command);
    VEC_PUSH(arena, argv, temp_file(name, "// a kernel\nthe_body();\n"));
    VEC_EACH (word, words)
        if (**word) VEC_PUSH(arena, argv, *word);
    VEC_PUSH(arena, argv, NULL);
    Ran ran =
        run_program(argv.at, (const char *[]){arena_printf(arena, "PATH=%s:%s", temp_path("bin"), g_getenv("PATH")),
                                              arena_printf(arena, "TMPDIR=%s", temp_path("tmp")), NULL});
    ASSERT_TEXT(RUN_PROGRAM("ls", "-A", temp_path("tmp")).out, "");
    CU_ASSERT(!strstr(ran.out, temp_path("tmp")) && !strstr(ran.err, temp_path("tmp")));
    return ran;
}

#define CHECK_SOURCE(flags) run_on(arena, "check", "k.cu", flags)
#define SYNCS "bar.sync 0;"
#define RACES "mov.u32 %r, %tid.x; st.shared.u32 [tile], %r;"

TEST(source_is_compiled_with_its_flags_and_reported_by_its_lines) {
    compiles_to(arena, "sm_90a", RACES);
    Ran ran = CHECK_SOURCE("--arch sm_90 --shared 4 -- -Iinclude -DA=1");
    ASSERT_NUMBER(ran.status, 1);
    ASSERT_CONTAINS(ran.out, "k.cu:2: error: ");
    ASSERT_CONTAINS(ran.out, "2 | the_body();");
    ASSERT_CONTAINS(read_text(temp_path("bin/log")), "[-ptx][-lineinfo][-arch=sm_90a][-Iinclude][-DA=1][-o]");
    compiles_to(arena, "sm_86", SYNCS);
    ASSERT_CONTAINS(CHECK_SOURCE("--arch sm_86").out, "block 64, sm_86");
    ASSERT_CONTAINS(CHECK_SOURCE("-- -arch=sm_86").out, "block 64, sm_86");
    const char *launch = temp_file("l.xml", "<launch version='1'><device arch='sm_86'/></launch>");
    ASSERT_CONTAINS(CHECK_SOURCE(arena_printf(arena, "--launch %s", launch)).out, "block 64, sm_86");
}

TEST(every_command_takes_source) {
    compiles_to(arena, "sm_90a", SYNCS);
    const char *const commands[][2] = {
        {"extract", "<skeleton"}, {"model", "proctype"}, {"suggest", "verified"}, {"mutate", "the_body();"}};
    for (size_t i = 0; i < LENGTH(commands); i++)
        ASSERT_CONTAINS(run_on(arena, commands[i][0], "k.cu", "").out, commands[i][1]);
    ASSERT_CONTAINS(run_on(arena, "diff", "old.cu", temp_path("k.cu")).out, "verified -> verified");
}

TEST(the_target_is_the_one_that_the_source_was_written_for) {
    compiles_to(arena, "sm_90a", "");
    assert_refused(CHECK_SOURCE(""), "the kernel is empty when compiled for sm_90a; choose its target with --arch");
    compiles_to(arena, "sm_90a", SYNCS);
    compiles_to(arena, "sm_100a", SYNCS);
    ASSERT_CONTAINS(CHECK_SOURCE("").out, "compiled for sm_90a");
    compiles_to(arena, "sm_100a", "tcgen05.fence::after_thread_sync;");
    ASSERT_CONTAINS(CHECK_SOURCE("").out, "compiled for sm_100a");
    compiles_to(arena, "sm_90a", "wgmma.fence.sync.aligned;");
    assert_refused(CHECK_SOURCE(""), "it has code for sm_90a and for sm_100a; choose with --arch");
}

TEST(what_is_missing_is_named_with_its_flag) {
    compiles_to(arena, "sm_90a", RACES);
    assert_refused(CHECK_SOURCE(""), "k.cu:2: error: the kernel uses dynamic shared memory (tile); add --shared BYTES");
    compiles_to(arena, "sm_90a", "ld.param.u32 %r, [n]; setp.eq.u32 %p, %r, 0; @%p bar.sync 0;");
    Ran ran = CHECK_SOURCE("");
    assert_refused(ran, "k.cu:2: error: ");
    ASSERT_CONTAINS(ran.err, "   0  .u32                   --arg 0=VALUE\n   1  a struct of 12 bytes   --arg 1+OFFSET");
}

TEST(a_failed_compilation_is_told_once) {
    Ran ran = CHECK_SOURCE("");
    assert_refused(ran, "k.cu(3): no such thing");
    CU_ASSERT_PTR_EQUAL(strstr(ran.err, "no such"), g_strrstr(ran.err, "no such"));
    assert_refused(run_on(arena, "check", "a$b.cu", ""), "to a shell");
    assert_refused(CHECK_SOURCE("-- -o k.ptx"), "takes no -o");
    assert_refused(run_on(arena, "check", "k.ptx", "-- -DA"), "this is no .cu file");
    assert_refused(run_program((const char *[]){built_path("warpspin"), "check", temp_path("k.cu"), NULL},
                               (const char *[]){"PATH=/nonexistent", NULL}),
                   "nvcc is not in PATH");
}

TEST(a_signal_during_compilation_leaves_nothing) {
    ASSERT_NUMBER(CHECK_SOURCE("--arch sm_90 -- -DSTOP").status, 128 + SIGTERM);
}

TEST(a_program_is_captured_and_checked) {
    Ran ran = RUN_WARPSPIN("check", "--sms", "3", "--", PROGRAM, "fill");
    ASSERT_NUMBER(ran.status, 0);
    ASSERT_CONTAINS(ran.out, "with 3 SMs (launch 1)");
    ASSERT_CONTAINS(ran.out, "the program exited with status 1");
    CU_ASSERT_PTR_NULL(strstr(RUN_WARPSPIN("check", "--format", "json", "--", PROGRAM, "fill").out, "/warpspin-"));
    ASSERT_CONTAINS(RUN_WARPSPIN("check", "--sweep", "n=1..2", "--", PROGRAM, "fill", "{n}").out,
                    "2 launches: 2 verified");
    assert_refused(RUN_WARPSPIN("check", "--", PROGRAM, "nothing"), "launched no kernel");
}

TEST(a_program_that_was_cut_short_is_not_verified) {
    Ran ran = RUN_WARPSPIN("check", "--", PROGRAM, "missing");
    ASSERT_NUMBER(ran.status, 3);
    ASSERT_CONTAINS(ran.out, "not checked: other launches: ");
    ASSERT_CONTAINS(RUN_WARPSPIN("check", "--launches", "2", "--", PROGRAM, "endless").out, "2 launches: 2 verified");
}

TEST(launches_that_differ_in_padding_are_checked_once) {
    temp_file("k.ptx", ".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry k(.param .align 4 .b8 s[8]) {\n"
                       ".reg .b32 %r; ld.param.u32 %r, [s+4]; ret; }\n");
    const char *const arguments[] = {"<u32>1 5</u32>", "<zeros size='4'/><u32 at='4'>5</u32>", "<u32>1 6</u32>",
                                     "<u32>1 0</u32>", "<u32>1</u32>"};
    for (size_t i = 0; i < LENGTH(arguments); i++)
        temp_file(arena_printf(arena, "launch-%zu.xml", i + 1),
                  arena_printf(arena,
                               "<launch version='1'><kernel ptx='k.ptx'/><shape block='32'/><note>note %zu</note>"
                               "<argument index='0'>%s</argument></launch>",
                               i + 1, arguments[i]));
    Ran ran = RUN_WARPSPIN("check", temp_folder());
    ASSERT_CONTAINS(ran.out, "4 launches: 4 verified");
    CU_ASSERT_PTR_NULL(strstr(ran.out, "launch-2.xml"));
    ASSERT_CONTAINS(ran.out, "note 2");
}
