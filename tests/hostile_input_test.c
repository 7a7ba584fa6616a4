/* Input that is too large, too deep or out to be run as code, given to the built program. See docs/scale.md. */
#include "tests/framed.h"
#include <glib.h>
#include <jansson.h>
#include <sys/stat.h>
#include <unistd.h>

#define MIRROR "tests/data/cli/mirror.ptx"
#define HANDOFF "tests/data/skeleton/handoff.xml"
#define SECRET "what-the-file-holds"

/* `pattern` so many times, with # standing for the count so far and ^ for one more. */
static const char *repeated(Arena *arena, const char *pattern, unsigned times) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned time = 0; time < times; time++)
        for (const char *at = pattern; *at; at++)
            if (*at == '#' || *at == '^')
                g_string_append_printf(text, "%u", time + (*at == '^'));
            else
                g_string_append_c(text, *at);
    return arena_strdup(arena, text->str);
}

static const char *replaced(Arena *arena, const char *text, const char *old, const char *new) {
    g_autoptr(GString) result = g_string_new(text);
    REQUIRE(g_string_replace(result, old, new, 0));
    return arena_strdup(arena, result->str);
}

static Ran check_ptx(Arena *arena, const char *module, const char *body) {
    return RUN_WARPSPIN("check", temp_file("k.ptx", framed_ptx(arena, "sm_90a", "", module, body)), "--block=32");
}

static Ran check_launch(Arena *arena, const char *contents) {
    const char *launch = temp_file("launch.xml", arena_printf(arena, "<launch version='1'>%s</launch>", contents));
    return RUN_WARPSPIN("check", MIRROR, "--kernel=idle", "--block=32", "--launch", launch);
}

TEST(a_file_past_its_limit_is_refused_unread) {
    const char *const cases[][3] = {{"k.ptx", "", "256 MiB"}, {"k.xml", "<launch>", "32 MiB"}, {"k.pml", "", "4 MiB"}};
    for (size_t index = 0; index < LENGTH(cases); index++) {
        const char *path = temp_file(cases[index][0], cases[index][1]);
        REQUIRE(truncate(path, (off_t)1 << 36) == 0);
        assert_refused(RUN_WARPSPIN("check", path),
                       arena_printf(arena, "larger than the limit of %s", cases[index][2]));
    }
    assert_refused(RUN_WARPSPIN("check", MIRROR, "--launch", "/dev/zero"), "larger than the limit of 32 MiB");
}

TEST(calls_that_multiply_are_refused) {
    const char *functions = repeated(arena, ".func f^() { call f#, (); call f#, (); }\n", 60);
    assert_refused(check_ptx(arena, arena_printf(arena, ".func f0() { }\n%s", functions), "call f60, ();"),
                   "over 4000000 instructions");
}

TEST(calls_are_followed_200_deep) {
    const char *functions =
        arena_printf(arena, ".func f0() { bar.sync 0; }\n%s", repeated(arena, ".func f^() { call f#, (); }\n", 30000));
    ASSERT_NUMBER(check_ptx(arena, functions, "call f199, ();").status, 0);
    Ran ran = check_ptx(arena, functions, "call f30000, ();");
    ASSERT_NUMBER(ran.status, 3);
    ASSERT_CONTAINS(ran.out, "call");
}

TEST(loops_nest_200_deep) {
    const char *body = "setp.eq.u32 %p0, %t, 99; L0: LOOPS", *loop = "L^: @%p0 bra L#;";
    ASSERT_NUMBER(check_ptx(arena, "", filled(arena, body, "LOOPS", repeated(arena, loop, 200))).status, 0);
    assert_refused(check_ptx(arena, "", filled(arena, body, "LOOPS", repeated(arena, loop, 2000))),
                   "nested past the limit of 200");
}

TEST(launch_bounds_that_overflow_bound_nothing) {
    const char *ptx =
        ".version 8.0 .target sm_90 .address_size 64 .entry k() .maxntid 256 .minnctapersm 16777216 { ret; }";
    ASSERT_NUMBER(RUN_WARPSPIN("check", temp_file("k.ptx", ptx)).status, 0);
}

TEST(a_launch_past_its_limits_is_refused) {
    assert_refused(check_launch(arena, repeated(arena, "<buffer name='#'/>", 16385)), "limit of 16384 buffers");
    const char *buffer = "<buffer name='b'>@</buffer>";
    assert_refused(check_launch(arena, filled(arena, buffer, "@", repeated(arena, "<unknown at='#' size='1'/>", 4097))),
                   "limit of 4096 <unknown>");
    assert_refused(check_launch(arena, filled(arena, buffer, "@", "<file path='big' size='4294967297'/>")),
                   "limit of 4 GiB");
    REQUIRE(mkfifo(temp_path("pipe"), 0600) == 0);
    assert_refused(check_launch(arena, filled(arena, buffer, "@", "<file path='pipe' size='1'/>")),
                   "not a regular file");
    assert_refused(check_launch(arena, repeated(arena, "<note>", 100000)), "depth");
}

TEST(a_skeleton_past_its_limits_is_refused) {
    const char *skeleton = "<skeleton version='1' kernel='k' arch='90' warps_per_cta='32'>@</skeleton>";
    const char *const cases[][2] = {
        {repeated(arena, "<cta x='#'/>", 131073), "limit of 4194304 warps"},
        {"<shape id='0'><run length='1' count='16777217'/></shape>", "limit of 16777216 runs"},
        {repeated(arena, "<cta x='#'>", 100000), "does not belong"}};
    for (size_t index = 0; index < LENGTH(cases); index++)
        assert_refused(RUN_WARPSPIN("check", temp_file("k.xml", filled(arena, skeleton, "@", cases[index][0]))),
                       cases[index][1]);
}

TEST(a_sketch_cannot_take_all_memory) {
    const char *sketch = "#include \"sketch.pml\"\nint a[2000000000];\ninit { a[1] = 1 }\n";
    assert_refused(RUN_WARPSPIN("check", temp_file("k.pml", sketch)), "memory");
}

TEST(xml_loads_no_entity) {
    const char *secret = temp_file("secret.txt", SECRET);
    const char *definitions = temp_file("outer.dtd", "<!ENTITY e '" SECRET "'>");
    const char *doctypes[] = {arena_printf(arena, "[<!ENTITY e SYSTEM 'file://%s'>]", secret),
                              arena_printf(arena, "SYSTEM '%s'", definitions),
                              arena_printf(arena, "[<!ENTITY %% p SYSTEM '%s'> %%p;]", definitions),
                              arena_printf(arena, "[<!ENTITY e0 'ha'>%s<!ENTITY e '&e40;'>]",
                                           repeated(arena, "<!ENTITY e^ '&e#;&e#;&e#;'>", 40))};
    const char *documents[] = {"<!DOCTYPE launch @><launch version='1'><note>&e;</note></launch>",
                               "<!DOCTYPE skeleton @><skeleton version='1' kernel='&e;'>&e;</skeleton>"};
    for (size_t doctype = 0; doctype < LENGTH(doctypes); doctype++)
        for (size_t document = 0; document < LENGTH(documents); document++) {
            Ran ran =
                RUN_WARPSPIN("check", temp_file("k.xml", filled(arena, documents[document], "@", doctypes[doctype])));
            assert_refused(ran, "k.xml:1: error: a DOCTYPE is not allowed");
            CU_ASSERT_PTR_NULL(strstr(ran.err, SECRET));
        }
    Ran ran = check_launch(
        arena,
        arena_printf(arena, "<note><include xmlns='http://www.w3.org/2001/XInclude' href='%s' parse='text'/></note>",
                     secret));
    assert_refused(ran, "launch.xml:1: error: ");
    CU_ASSERT_PTR_NULL(strstr(ran.err, SECRET));
}

TEST(bytes_outside_the_declared_encoding_get_one_line) {
    const char *documents[] = {"<launch version='1'><note>\x81</note></launch>",
                               "<skeleton version='1' kernel='\x81'/>"};
    for (size_t index = 0; index < LENGTH(documents); index++) {
        const char *text = arena_printf(arena, "<?xml version='1.0' encoding='ISO-2022-JP'?>\n%s", documents[index]);
        Ran ran = RUN_WARPSPIN("check", temp_file("k.xml", text));
        assert_refused(ran, "k.xml");
        ASSERT_TEXT(strchr(ran.err, '\n'), "\n");
    }
}

/* Each part would break a model, or make the file `ran`, if it were taken for C, Promela or a shell's words. */
#define HOSTILE "a\"b'c */ c_code { abort(); } /* $(touch ran) `touch ran`; touch ran %n%s\\\n#error\n-o"

/* In the test's folder, which is also where a shell would make its file. */
static Ran run_inside(const char *command, const char *input, const char *flag, const char *other_flag) {
    g_mkdir_with_parents(temp_path(HOSTILE), 0700);
    g_autofree char *tmpdir = g_strconcat("TMPDIR=", temp_path(HOSTILE), NULL);
    Ran ran = RUN_PROGRAM("env", "-C", temp_folder(), tmpdir, built_path("warpspin"), command, input, flag, other_flag);
    ASSERT_TEXT(RUN_PROGRAM("find", temp_folder(), "-name", "ran").out, "");
    return ran;
}

/* No character that means anything survives, and SPIN takes the model. */
static void assert_harmless(Ran model) {
    ASSERT_NUMBER(model.status, 0);
    ASSERT_CONTAINS(model.out, "abort");
    const char *pieces[] = {"c_code {", "$(", "`touch ", "\n#error\n", "a\"b", "%n"};
    for (size_t index = 0; index < LENGTH(pieces); index++) CU_ASSERT_PTR_NULL(strstr(model.out, pieces[index]));
    temp_file("model.pml", model.out);
    ASSERT_NUMBER(RUN_PROGRAM("env", "-C", temp_folder(), "spin", "-a", "model.pml").status, 0);
}

static const char *hostile_xml(Arena *arena) {
    g_autofree char *escaped = g_markup_escape_text(HOSTILE, -1);
    return replaced(arena, escaped, "\n", "&#10;");
}

TEST(names_in_a_skeleton_stay_text) {
    const char *text = filled(arena, read_text(HANDOFF), "<file ", "<role name=\"tile\" warps=\"0\"/><file ");
    text = filled(arena, text, "<st ", "<mbarrier.init site=\"30\" address=\"120\" arrivals=\"1\" lanes=\"0\"/><st ");
    const char *names[] = {"\"handoff\"", "\"handoff.ptx\"",      "\"handoff.cu\"",
                           "\"tile\"",    "\"grid 1, block 64\"", "\"bar.sync\""};
    for (size_t index = 0; index < LENGTH(names); index++)
        text = replaced(arena, text, names[index], arena_printf(arena, "\"%s\"", hostile_xml(arena)));
    text = replaced(arena, text, "count=\"32\"", "count=\"30\"");
    const char *path = temp_file(HOSTILE ".xml", text);
    assert_harmless(run_inside("model", path, NULL, NULL));
    Ran ran = run_inside("check", path, "--format=json", NULL);
    ASSERT_NUMBER(ran.status, 0);
    json_auto_t *run = json_loads(ran.out, 0, NULL);
    ASSERT_TEXT(json_string_value(json_object_get(json_array_get(json_object_get(run, "launches"), 0), "kernel")),
                HOSTILE);
    path = temp_file(HOSTILE ".xml", filled(arena, text, "<bar.wait site=\"33\" id=\"0\"/>\n      <ld ", "<ld "));
    ASSERT_NUMBER(run_inside("check", path, NULL, NULL).status, 1);
}

TEST(names_in_ptx_and_its_launch_stay_text) {
    g_autofree char *escaped = g_strescape(HOSTILE, NULL);
    const char *module = arena_printf(arena, ".file 1 \"%s\"\n.shared .align 8 .b64 $c_code$;", escaped);
    const char *ptx =
        framed_ptx(arena, "sm_90a", "", module, ".loc 1 1 1\n@%t0 mbarrier.init.shared.b64 [$c_code$], 1; bar.sync 0;");
    const char *path = temp_file(HOSTILE ".ptx", ptx), *name = hostile_xml(arena);
    temp_file("launch.xml", arena_printf(arena,
                                         "<launch version='1' label='%s'><shape block='64'/><note>%s</note>"
                                         "<role name='%s' warps='0'/><buffer name='%s'/></launch>",
                                         name, name, name, name));
    assert_harmless(run_inside("model", path, "--launch=launch.xml", NULL));
    ASSERT_NUMBER(run_inside("check", path, "--launch=launch.xml", NULL).status, 0);
}

TEST(the_name_and_the_switches_of_a_sketch_stay_text) {
    const char *path = temp_file(HOSTILE ".pml", read_text("models/examples/tma_ring.pml"));
    ASSERT_NUMBER(run_inside("check", path, "--define", "BUG=NONE").status, 0);
    assert_refused(run_inside("check", path, "--define", "BUG=$(touch ran)"), "--define takes");
}
