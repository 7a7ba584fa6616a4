/* Reads the source upwards from a site, until an asm statement starts or another statement ends. */
#include "reports/statements.h"

#include "reports/sources.h"
#include <glib.h>

enum { LONGEST_STATEMENT = 200 };

static bool starts_asm(const char *text) { return g_regex_match_simple("^[^\":]*\\b(__)?asm(__)?\\b", text, 0, 0); }

static bool ends_statement(const char *text) { return g_regex_match_simple("^[^/]*[;{}]\\s*(//.*)?$", text, 0, 0); }

static void move_to_start(Sources *sources, Site *site) {
    const SourceLine *frame = site->source;
    if (!frame) return;
    for (int line = frame->line; line > 0 && frame->line - line < LONGEST_STATEMENT; line--) {
        const char *text = source_text(sources, frame->file, line);
        if (!text || (line != frame->line && ends_statement(text))) return;
        if (!starts_asm(text)) continue;
        if (line == frame->line) return;
        SourceLine *start = arena_copy(sources->arena, frame, sizeof *frame);
        start->line = line;
        start->loc_line = frame->line;
        site->source = start;
        return;
    }
}

void find_statements(Arena *arena, Report *report) {
    Sources sources = {.arena = arena, .ptx_path = report->ptx_path};
    VEC_EACH (finding, report->findings) {
        VEC_EACH (site, finding->sites) move_to_start(&sources, &site->site);
        VEC_EACH (step, finding->schedule) move_to_start(&sources, &step->site);
        VEC_EACH (waiter, finding->waiters) move_to_start(&sources, &waiter->site);
    }
    VEC_EACH (obstacle, report->obstacles) move_to_start(&sources, &obstacle->site);
}
