/* A verdict holds for one launch. These warnings say where that launch is too small to show a whole class of bugs. */
#include "reports/explain/coverage.h"

#include "skeleton/inlining.h"

enum { MOST_RINGS_NAMED = 4 };

static Finding new_warning(const char *message, const char *help) {
    return (Finding){.kind = KIND_LAUNCH_TOO_SMALL, .severity = SEVERITY_WARNING, .message = message, .help = help};
}

static void warn_at(Arena *arena, Report *report, Finding finding, Site site, const char *what) {
    VEC_PUSH(arena, finding.sites, (FindingSite){site, "a warp", what});
    VEC_PUSH(arena, report->findings, finding);
}

static void warn_of_unwrapped_rings(Arena *arena, Report *report) {
    Finding finding = new_warning(
        "a ring never wraps, so the reuse of its stages goes unchecked",
        "add --all-sizes, enlarge the loop around this wait, or give each CTA more tiles with a smaller --sms");
    VEC_EACH (ring, report->coverage.rings) {
        if (ring->wrapped || finding.sites.count == MOST_RINGS_NAMED) continue;
        const char *what = arena_printf(arena, "uses no stage of %s twice", ring->name);
        VEC_PUSH(arena, finding.sites, (FindingSite){ring->site, "a warp", what});
    }
    if (finding.sites.count) VEC_PUSH(arena, report->findings, finding);
}

static void warn_of_single_round(Arena *arena, const CoverageTally *tally, Report *report) {
    VEC_EACH (site, tally->looped_barriers) {
        if (map_get(&tally->rounds, KEY(place_hash(site))) != 1) continue;
        warn_at(arena, report,
                new_warning("a loop with a barrier runs only once, so the order between its rounds goes unchecked",
                            "add --all-sizes, or check a launch in which it runs at least twice"),
                *site, "passes this barrier once");
        return;
    }
}

void warn_of_small_launch(Arena *arena, const CoverageTally *tally, Report *report) {
    if (report_verdict(report) == VERDICT_VIOLATION) return;
    if (!report->coverage.is_proved) {
        warn_of_unwrapped_rings(arena, report);
        warn_of_single_round(arena, tally, report);
    }
    if (!tally->lone_index_reader.ptx_line) return;
    warn_at(
        arena, report,
        new_warning("the kernel reads its CTA's index, but the grid has one CTA, so races between CTAs go unchecked",
                    "enlarge --grid"),
        tally->lone_index_reader, "reads %ctaid");
}
