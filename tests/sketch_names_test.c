/* A sketch may use the names that the library has for its own parts. */
#include "tests/framed.h"
#include <glib.h>

#define IN_FOLDER(...) RUN_PROGRAM("env", "-C", temp_folder(), __VA_ARGS__)

/* It races only if its own names keep their meanings. */
static const char sketch[] = "#define phase 1\n"
                             "#define count 2\n"
                             "#include \"sketch.pml\"\n"
                             "#define WARP_SIZE (32)\n"
                             "#define MODE_WRITE 0\n"
                             "#define STEP 1\n"
                             "mtype = { producer, consumer };\n"
                             "typedef Plan { int the_step };\n"
                             "inline take_step(item) { write(item) }\n"
                             "init {\n"
                             "    int read = MODE_WRITE, write, each_warp = WARP_SIZE;\n"
                             "    shared_buffers(tile, count, 128);\n"
                             "    begin_kernel(90, count);\n"
                             "    if\n"
                             "    :: warp == consumer -> take_step(tile[write])\n"
                             "    :: else -> read(tile[read + STEP - phase])\n"
                             "    fi;\n"
                             "    end_kernel()\n"
                             "}\n";

TEST(check_leaves_a_sketch_its_names) {
    Ran ran = RUN_WARPSPIN("check", temp_file("names.pml", sketch));
    ASSERT_TEXT(ran.err, "");
    ASSERT_CONTAINS(ran.out, "[shared_race]");
}

TEST(stock_spin_leaves_a_sketch_its_names) {
    g_autofree char *tcc = g_find_program_in_path("tcc");
    temp_file("names.pml", sketch);
    REQUIRE(RUN_WARPSPIN("model", "--library", "-o", temp_folder()).status == 0);
    ASSERT_TEXT(IN_FOLDER("spin", "-E-Werror", "-a", "names.pml").out, "");
    REQUIRE(IN_FOLDER(tcc ? tcc : "gcc", "-w", "-DSAFETY", "-DNOREDUCE", "-o", "pan", "pan.c").status == 0);
    ASSERT_CONTAINS(IN_FOLDER("./pan", "-E", "-n", "-w16").out, "the_finding.shared_race[0]");
    const char *schedule = IN_FOLDER("spin", "-t", "names.pml").out;
    ASSERT_CONTAINS(schedule, "line 9: write ");
    ASSERT_CONTAINS(schedule, "line 16: read ");
}

TEST(a_refusal_names_a_step_as_the_sketch_does) {
    const char *path =
        temp_file("lanes.pml", "#include \"sketch.pml\"\n"
                               "init { begin_kernel(90, 1); lanes(1); bar_sync(0, 32); end_kernel() }\n");
    assert_refused(RUN_WARPSPIN("check", path), "error: bar_sync is for a whole warp");
}
