#include "tests/recorded_run.h"

#include "check/check.h"
#include <glib.h>

Recording read_recording(Arena *arena, const char *name) {
    const char *text = read_text(arena_printf(arena, "tests/recordings/%s.txt", name));
    REQUIRE(g_str_has_prefix(text, "# version 1;"));
    Recording recording = {0};
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (char **line = lines + 1; *line && **line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, "\t", 0);
        Strings row = {0};
        for (char **field = fields; *field; field++) VEC_PUSH(arena, row, arena_strdup(arena, *field));
        VEC_PUSH(arena, recording, row);
    }
    REQUIRE(recording.count);
    return recording;
}

const Skeleton *run_recorded(Arena *arena, Diag *diag, const char *ptx, const char *launch_elements) {
    Launch *launch = NEW(arena, Launch);
    Subject subject = {.module = ptx_parse(arena, diag, "recorded.ptx", ptx, strlen(ptx)), .launch = launch};
    REQUIRE(subject.module);
    subject.kernel = ptx_find_kernel(diag, subject.module, NULL);
    const char *xml = arena_printf(arena, "<launch version=\"1\">%s</launch>", launch_elements);
    REQUIRE(subject.kernel && launch_read(arena, diag, temp_file("launch.xml", xml), launch));
    REQUIRE(launch_complete(arena, diag, launch, &(LaunchFlags){0}, subject.module, subject.kernel));
    CheckOptions options = check_default_options();
    const Skeleton *skeleton = check_extract(arena, diag, &subject, &options);
    REQUIRE(skeleton);
    VEC_EACH (fault, skeleton->faults) ASSERT_TEXT(fault->message, "");
    return skeleton;
}

const char *recorded_digest(Arena *arena, const void *bytes, size_t size) {
    g_autofree char *whole = g_compute_checksum_for_data(G_CHECKSUM_SHA256, bytes, size);
    return arena_strndup(arena, whole, 12);
}
