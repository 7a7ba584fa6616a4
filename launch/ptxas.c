/* Runs ptxas on one kernel, and reads the numbers in its verbose output. */
#include "launch/ptxas.h"

#include "base/child.h"
#include "base/supervisor.h"
#include <glib.h>

enum { MOST_SECONDS = 600 };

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
    Arena *arena = arena_new();
    Child ptxas = {argv, .deadline = g_get_monotonic_time() + (int64_t)MOST_SECONDS * G_USEC_PER_SEC};
    ChildResult ran;
    const char *stage = worker_enter("ptxas counted the registers");
    child_run(arena, NEW(arena, Diag), ptxas, &ran);
    worker_enter(stage);
    g_autofree char *text = g_utf8_make_valid(ran.succeeded ? ran.err : "", -1);
    arena_free(arena);
    *report = (PtxasReport){number_before(text, "registers(?:,|\n)"), number_before(text, "bytes spill stores"),
                            number_before(text, "bytes spill loads")};
    return report->registers != 0;
}

unsigned ptxas_registers(const PtxModule *module, const PtxFunction *kernel, unsigned arch) {
    PtxasReport report;
    return ptxas_report(module, kernel, arch, 0, &report) ? report.registers : 0;
}
