#include "extract/launch/ptxas.h"

#include <glib.h>

static unsigned number_before(const char *text, const char *words) {
    g_autofree char *pattern = g_strconcat("([0-9]+) ", words, NULL);
    g_auto(GStrv) parts = g_regex_split_simple(pattern, text, 0, 0);
    return g_strv_length(parts) > 1 ? (unsigned)strtoul(parts[1], NULL, 10) : 0;
}

bool ptxas_report(const PtxModule *module, const PtxFunction *kernel, unsigned arch, unsigned register_cap,
                  PtxasReport *report) {
    /* Code for sm_100a or sm_100f needs its suffix again. */
    char last = module->target[strlen(module->target) - 1];
    g_autofree char *gpu = g_strdup_printf("--gpu-name=sm_%u%.*s", arch, g_ascii_isalpha(last) ? 1 : 0, &last);
    g_autofree char *entry = g_strconcat("--entry=", kernel->name, NULL);
    g_autofree char *cap = register_cap ? g_strdup_printf("--maxrregcount=%u", register_cap) : NULL;
    g_autofree char *path = g_canonicalize_filename(module->path, NULL);
    const char *argv[] = {"ptxas", "--verbose", "--output-file=/dev/null",     gpu, entry,
                          path,    cap,         "--override-directive-values", NULL};
    g_autofree char *messages = NULL;
    int status;
    if (!g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
                      &messages, &status, NULL) ||
        status != 0)
        return false;
    g_autofree char *text = g_utf8_make_valid(messages, -1);
    *report = (PtxasReport){number_before(text, "registers(?:,|\n)"), number_before(text, "bytes spill stores"),
                            number_before(text, "bytes spill loads")};
    return report->registers != 0;
}

unsigned ptxas_registers(const PtxModule *module, const PtxFunction *kernel, unsigned arch) {
    PtxasReport report;
    return ptxas_report(module, kernel, arch, 0, &report) ? report.registers : 0;
}
