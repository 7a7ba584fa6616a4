#include "tests/seeds.h"

#include "tests/harness.h"
#include <glib.h>

Seeds seeds_or_first(unsigned count) {
    const char *range = g_getenv("WARPSPIN_SEEDS");
    if (!range) return (Seeds){1, count, false};
    g_auto(GStrv) ends = g_strsplit(range, "..", 2);
    guint64 first = 0, last = 0;
    REQUIRE(g_strv_length(ends) == 2 && g_ascii_string_to_unsigned(ends[0], 10, 0, G_MAXINT32, &first, NULL) &&
            g_ascii_string_to_unsigned(ends[1], 10, first, G_MAXINT32, &last, NULL));
    return (Seeds){(unsigned)first, (unsigned)last, true};
}

void keep_kernel(unsigned seed, const char *kernel, const char *summary) {
    const char *folder = g_getenv("WARPSPIN_KEEP") ?: built_path("tests/disagreements");
    g_autofree char *path = g_strdup_printf("%s/%u.ptx", folder, seed);
    g_autofree char *text = g_strdup_printf("%s// %s\n", kernel, summary);
    g_mkdir_with_parents(folder, 0777);
    REQUIRE(g_file_set_contents(path, text, -1, NULL));
    printf("\n%s: %s", path, summary);
    fflush(stdout);
}
