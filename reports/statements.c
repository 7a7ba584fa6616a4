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

static void settle(Sources *sources, const Wrappers *wrappers, Site *site) {
    move_to_start(sources, site);
    mark_wrappers(sources->arena, wrappers, site);
}

void find_statements(Arena *arena, const Wrappers *wrappers, Report *report) {
    Sources sources = {.arena = arena, .ptx_path = report->ptx_path};
    VEC_EACH (finding, report->findings) {
        VEC_EACH (site, finding->sites) settle(&sources, wrappers, &site->site);
        VEC_EACH (cause, finding->causes) settle(&sources, wrappers, &cause->site);
        VEC_EACH (step, finding->schedule) settle(&sources, wrappers, &step->site);
        VEC_EACH (waiter, finding->waiters) settle(&sources, wrappers, &waiter->site);
    }
    VEC_EACH (obstacle, report->obstacles) settle(&sources, wrappers, &obstacle->site);
    VEC_EACH (step, report->protocol) mark_wrappers(arena, wrappers, &step->site);
    VEC_EACH (site, report->coverage.never_ran) mark_wrappers(arena, wrappers, site);
    VEC_EACH (ring, report->coverage.rings) mark_wrappers(arena, wrappers, &ring->site);
}
