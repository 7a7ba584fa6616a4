#include "tests/sample_protocols.h"

#include <glib.h>

enum { LINES = 64 };

static void append_warp(GString *xml, const char *ops, int *place) {
    g_auto(GStrv) parts = g_strsplit(ops, ";", -1);
    for (char **part = parts; *part; part++) {
        char *op;
        long line = strtol(*part, &op, 10);
        ++*place;
        g_string_append_printf(xml, "<%s site='%ld'/>\n", g_strstrip(op + (line != 0)), line ? line : *place);
    }
}

const char *protocol_file(Arena *arena, const char *name, const char *ops) {
    g_auto(GStrv) ctas = g_strsplit(ops, "#", -1);
    g_autoptr(GString) xml = g_string_new(NULL);
    for (int line = 1; line <= LINES; line++)
        g_string_append_printf(xml, "<site id='%d' ptx_line='%d' opcode='op'/>\n", line, line);
    g_string_append(xml, "<shape id='0'><run length='4' lanes='0' count='32' stride='4' lane_stride='1'/></shape>\n");
    int place = 0, warp_count = 0;
    for (char **cta = ctas; *cta; cta++) {
        g_auto(GStrv) warps = g_strsplit(*cta, "|", -1);
        g_string_append_printf(xml, "<cta x='%td' sm='%td'>\n", cta - ctas, cta - ctas);
        for (warp_count = 0; warps[warp_count]; warp_count++) {
            g_string_append_printf(xml, "<warp index='%d'>\n", warp_count);
            append_warp(xml, warps[warp_count], &place);
            g_string_append(xml, "</warp>\n");
        }
        g_string_append(xml, "</cta>\n");
    }
    return temp_file(name, arena_printf(arena,
                                        "<skeleton version='1' kernel='k' arch='100' warps_per_cta='%d' "
                                        "cluster_size='%u' shared_bytes='1024'>\n%s</skeleton>\n",
                                        warp_count, g_strv_length(ctas), xml->str));
}
