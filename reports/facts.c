/* Long lists are cut short here, and are whole only in the JSON. */
#include "reports/facts.h"

#include "base/version.h"
#include "reports/wording.h"
#include <glib.h>
#include <string.h>

enum { MOST_LISTED = 6, MOST_LISTED_BRIEFLY = 3 };

static const char *search_in_words(Arena *arena, const Report *report) {
    const Coverage *coverage = &report->coverage;
    return arena_printf(arena, "%s; %s, %s, %s, %s, %s", report->search ? report->search : "none",
                        counted(arena, coverage->ctas, "CTA"), counted(arena, coverage->scenarios, "scenario"),
                        counted(arena, coverage->models, "model"), counted(arena, coverage->steps, "step"),
                        counted(arena, coverage->transitions, "transition"));
}

/* Unrolling repeats a source line many times, so the list is by line. */
static void add_never_ran(Arena *arena, Facts *facts, const Coverage *coverage, size_t most) {
    Strings places = {0};
    Map seen = {0};
    VEC_EACH (site, coverage->never_ran) {
        const char *place =
            arena_printf(arena, "%s at %s", site->opcode ? site->opcode : "?", line_in_brief(arena, site));
        if (map_add(arena, &seen, place, strlen(place))) VEC_PUSH(arena, places, place);
    }
    size_t shown = places.count > most ? most - 1 : places.count;
    for (size_t i = 0; i < shown; i++) VEC_PUSH(arena, *facts, (Fact){"never ran", places.at[i]});
    if (shown < places.count)
        VEC_PUSH(arena, *facts,
                 (Fact){"never ran", arena_printf(arena, "%s, which --format json lists",
                                                  counted(arena, places.count - shown, "more line"))});
}

static void add_rings(Arena *arena, Facts *facts, const Coverage *coverage, size_t most) {
    size_t unwrapped = 0;
    VEC_EACH (ring, coverage->rings) unwrapped += !ring->wrapped;
    const char *total =
        arena_printf(arena, "%zu of %zu wrapped", coverage->rings.count - unwrapped, coverage->rings.count);
    VEC_PUSH(arena, *facts, (Fact){"rings", total});
    size_t shown = 0;
    VEC_EACH (ring, coverage->rings) {
        if (ring->wrapped || shown++ >= most) continue;
        const char *text = arena_printf(arena, "%s did not: %s on %s at %s", ring->name ? ring->name : "one",
                                        counted(arena, ring->waits, "wait"), counted(arena, ring->stages, "stage"),
                                        line_in_brief(arena, &ring->site));
        VEC_PUSH(arena, *facts, (Fact){"rings", text});
    }
}

static const char *subject_in_words(Arena *arena, const Report *report) {
    const char *file = unkept_origin(arena, report->ptx_path);
    if (!file) file = report->ptx_path;
    const char *place = file ? arena_printf(arena, " in %s", tidy_path(arena, file)) : "";
    const char *arguments = report->arguments ? arena_printf(arena, ", with %s", report->arguments) : "";
    return arena_printf(arena, "%s%s%s, by warpspin %s", kernel_in_brief(arena, report), place, arguments,
                        WARPSPIN_VERSION);
}

static void add_coverage(Arena *arena, Facts *facts, const Report *report, size_t most) {
    const Coverage *coverage = &report->coverage;
    VEC_PUSH(arena, *facts, (Fact){"search", search_in_words(arena, report)});
    size_t ran = coverage->sync_sites - MIN(coverage->sync_sites, coverage->never_ran.count);
    const char *total = counted(arena, coverage->sync_sites, "synchronization instruction");
    VEC_PUSH(arena, *facts, (Fact){"coverage", arena_printf(arena, "%zu of %s ran", ran, total)});
    add_never_ran(arena, facts, coverage, most);
    if (coverage->rings.count) add_rings(arena, facts, coverage, most);
    if (coverage->most_tiles > 1)
        VEC_PUSH(arena, *facts, (Fact){"tiles", arena_printf(arena, "up to %u in one CTA", coverage->most_tiles)});
    if (coverage->most_tiles == 1) VEC_PUSH(arena, *facts, (Fact){"tiles", "no CTA took a second tile"});
}

static void add_assumptions(Arena *arena, Facts *facts, const Report *report, bool is_brief) {
    Strings names = {0};
    for (Assumption assumption = 1; assumption < ASSUMPTION_END; assumption++) {
        if (!report->relied_on[assumption]) continue;
        const AssumptionInfo *info = assumption_info(assumption);
        if (is_brief)
            VEC_PUSH(arena, names, info->name);
        else
            VEC_PUSH(arena, *facts, (Fact){"assumed", arena_printf(arena, "%s: %s", info->name, info->meaning)});
    }
    if (names.count) VEC_PUSH(arena, *facts, (Fact){"assumed", joined(arena, names, ", ")});
}

Facts report_facts(Arena *arena, const Report *report, bool is_brief) {
    Facts facts = {0};
    VEC_PUSH(arena, facts, (Fact){"checked", subject_in_words(arena, report)});
    if (report->launch) VEC_PUSH(arena, facts, (Fact){"launch", report->launch});
    /* These two bound what is claimed of a kernel, and a violation claims nothing. */
    if (!is_brief || report_verdict(report) != VERDICT_VIOLATION) {
        add_coverage(arena, &facts, report, is_brief ? MOST_LISTED_BRIEFLY : MOST_LISTED);
        add_assumptions(arena, &facts, report, is_brief);
    }
    VEC_EACH (note, report->notes) VEC_PUSH(arena, facts, (Fact){"note", *note});
    return facts;
}
