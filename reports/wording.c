/* Every format says a thing in the same words, and these are the only copy of them. */
#include "reports/wording.h"

#include "base/demangle.h"
#include <glib.h>
#include <inttypes.h>
#include <string.h>

/* Format characters include those that reorder the text around them. */
static bool is_harmless(gunichar character) {
    GUnicodeType type = g_unichar_type(character);
    return type != G_UNICODE_CONTROL && type != G_UNICODE_FORMAT && type != G_UNICODE_LINE_SEPARATOR &&
           type != G_UNICODE_PARAGRAPH_SEPARATOR && character != 0xFFFE && character != 0xFFFF;
}

const char *printable(Arena *arena, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    g_autoptr(GString) safe = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = *at == '\t' ? ' ' : g_utf8_get_char(at);
        g_string_append_unichar(safe, is_harmless(character) ? character : 0xFFFD);
    }
    return arena_strdup(arena, safe->str);
}

const char *clipped(Arena *arena, const char *text, long most) {
    text = printable(arena, text);
    if (g_utf8_strlen(text, -1) <= most) return text;
    return arena_printf(arena, "%.*s...", (int)(g_utf8_offset_to_pointer(text, most - 3) - text), text);
}

const char *counted(Arena *arena, uint64_t count, const char *noun) {
    const char *ending = g_str_has_suffix(noun, "ch") ? "es" : "s";
    return arena_printf(arena, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : ending);
}

const char *joined(Arena *arena, Strings parts, const char *separator) {
    g_autoptr(GString) text = g_string_new(NULL);
    VEC_EACH (part, parts) g_string_append_printf(text, "%s%s", part == parts.at ? "" : separator, *part);
    return arena_strdup(arena, text->str);
}

const SourceLine *line_to_edit(Arena *arena, const Site *site) {
    Frames own = site_chain(arena, site).own;
    while (own.count > 1 && VEC_LAST(own)->is_wrapper) own.count--;
    return own.count ? VEC_LAST(own) : NULL;
}

const char *line_in_brief(Arena *arena, const Site *site) {
    const SourceLine *line = line_to_edit(arena, site);
    return line ? frame_in_brief(arena, line) : site_in_brief(arena, site);
}

Loc site_loc(Arena *arena, const Report *report, const Site *site) {
    const SourceLine *line = line_to_edit(arena, site);
    if (line) return (Loc){.file = tidy_path(arena, line->file), .line = line->line};
    const char *origin = unkept_origin(arena, report->ptx_path);
    if (origin) return (Loc){.file = tidy_path(arena, origin)};
    return (Loc){.file = report->ptx_path ? tidy_path(arena, report->ptx_path) : NULL, .line = site->ptx_line};
}

const char *site_address(Arena *arena, const Report *report, const Site *site) {
    Loc loc = site_loc(arena, report, site);
    if (loc.line < 1) return loc.file ? loc.file : "warpspin";
    return arena_printf(arena, "%s:%d", loc.file ? loc.file : "PTX", loc.line);
}

const char *frame_in_brief(Arena *arena, const SourceLine *frame) {
    return arena_printf(arena, "%s:%d", file_name(frame->file), frame->line);
}

const char *own_in_brief(Arena *arena, const Site *site) {
    Chain chain = site_chain(arena, site);
    Strings places = {0};
    VEC_EACH (frame, chain.own) {
        bool stays_in_file = frame != chain.own.at && g_str_equal((*frame)->file, frame[-1]->file);
        VEC_PUSH(arena, places,
                 stays_in_file ? arena_printf(arena, "%d", (*frame)->line) : frame_in_brief(arena, *frame));
    }
    return joined(arena, places, " > ");
}

const char *site_in_brief(Arena *arena, const Site *site) {
    const char *own = own_in_brief(arena, site);
    if (!site_has_ptx(site)) return own;
    if (!*own) return arena_printf(arena, "PTX %d", site->ptx_line);
    return arena_printf(arena, "%s (PTX %d)", own, site->ptx_line);
}

const char *library_in_brief(Arena *arena, const Chain *chain) {
    Strings places = {0};
    size_t skipped = 0;
    VEC_EACH (frame, chain->library) {
        bool is_innermost = *frame == VEC_LAST(chain->library);
        bool is_shim = !(*frame)->caller;
        if (file_origin((*frame)->file) == ORIGIN_PRIMITIVE && (is_shim || !is_innermost)) {
            skipped += !is_shim;
            continue;
        }
        if (skipped) VEC_PUSH(arena, places, arena_printf(arena, "(%s)", counted(arena, skipped, "frame")));
        skipped = 0;
        VEC_PUSH(arena, places, frame_in_brief(arena, *frame));
    }
    return places.count ? joined(arena, places, " > ") : NULL;
}

/* With the start of the first template argument, which is all that tells two CUTLASS kernels apart. */
const char *kernel_in_brief(Arena *arena, const Report *report) {
    if (!report->kernel) return "the kernel";
    const char *name = demangle_briefly(arena, report->kernel);
    const char *opening = arena_printf(arena, "%s<", name);
    const char *found = strstr(demangle(arena, report->kernel), opening);
    if (!found) return name;
    const char *argument = found + strlen(opening);
    int length = (int)strcspn(argument, "<,>");
    const char *rest = "";
    if (argument[length] == '<') rest = "<...>";
    if (argument[length] == ',') rest = ", ...";
    return arena_printf(arena, "%s%.*s%s>", opening, length, argument, rest);
}

const char *finding_label(Arena *arena, const Finding *finding) {
    return arena_printf(arena, "%s%s", finding->accepted ? "accepted " : "", severity_name(finding->severity));
}

const char *assumption_advice(Arena *arena, const Finding *finding) {
    if (finding->assumption == ASSUME_NOTHING) return NULL;
    const AssumptionInfo *info = assumption_info(finding->assumption);
    const char *advice = arena_printf(arena, "this is safe if %s (A%d); --assume %s accepts that", info->meaning,
                                      finding->assumption, info->name);
    if (finding->severity == SEVERITY_ERROR) return advice;
    return arena_printf(arena, "%s, --no-assume %s does not", advice, info->name);
}

bool is_plural(const char *who) {
    return g_regex_match_simple("(warps|lanes) \\d|warp \\d.*warp \\d", who, G_REGEX_RAW, 0);
}

const char *agreeing(Arena *arena, const char *who, const char *what) {
    if (!who || !what || !is_plural(who)) return what;
    int length = (int)strcspn(what, " ");
    if (length < 2 || what[length - 1] != 's' || what[length - 2] == 's') return what;
    int ending = g_str_has_prefix(what, "passes") || g_str_has_prefix(what, "touches") ? 2 : 1;
    return arena_printf(arena, "%.*s%s", length - ending, what, what + length);
}

const char *remark_text(Arena *arena, const FindingSite *remark) {
    const char *what = agreeing(arena, remark->who, remark->what);
    if (remark->who && what) return arena_printf(arena, "%s: %s", remark->who, what);
    if (what) return what;
    return remark->who ? remark->who : "";
}

const char *step_actor(Arena *arena, const ScheduleStep *step) {
    const char *who = step->who ? step->who : "";
    if (!step->unit) return who;
    if (g_str_has_suffix(who, ")")) return arena_printf(arena, "%.*s, %s)", (int)strlen(who) - 1, who, step->unit);
    return arena_printf(arena, "%s (%s)", who, step->unit);
}

const char *step_deed(Arena *arena, const ScheduleStep *step) {
    const char *what = step->what ? step->what : "";
    if (step->runs > 1) return arena_printf(arena, "%s, %u times", what, step->runs);
    return step->nth ? arena_printf(arena, "%s, iteration %u", what, step->nth - 1) : what;
}

const char *mark_name(StepMark mark) {
    static const char *const names[] = {[STEP_RUNS] = "runs", [STEP_DELAYED] = "delayed", [STEP_FAILS] = "fails"};
    return names[mark];
}

int step_releaser(const ScheduleStep *steps, size_t count, size_t index) {
    int releaser = steps[index].released_by;
    return releaser >= 0 && (size_t)releaser < count && (size_t)releaser != index ? releaser : -1;
}

static const char *with_caveat(Arena *arena, const char *headline, const char *caveat) {
    return caveat ? arena_printf(arena, "%s; %s", headline, caveat) : headline;
}

const char *report_headline(Arena *arena, const Report *report) {
    enum { ERRORS, WARNINGS, ACCEPTED_ERRORS, ACCEPTED_WARNINGS };
    static const char *const nouns[] = {"error", "warning", "accepted error", "accepted warning"};
    size_t counts[LENGTH(nouns)] = {0};
    VEC_EACH (finding, report->findings) {
        if (finding->severity == SEVERITY_ERROR)
            counts[finding->accepted ? ACCEPTED_ERRORS : ERRORS]++;
        else
            counts[finding->accepted ? ACCEPTED_WARNINGS : WARNINGS]++;
    }
    Strings parts = {0};
    if (!counts[ERRORS]) {
        const char *none = counts[ACCEPTED_ERRORS] ? "no new error" : "no error";
        VEC_PUSH(arena, parts, report->obstacles.count ? arena_printf(arena, "%s found", none) : none);
    }
    for (size_t i = 0; i < LENGTH(nouns); i++)
        if (counts[i]) VEC_PUSH(arena, parts, counted(arena, counts[i], nouns[i]));
    if (report->obstacles.count) VEC_PUSH(arena, parts, "and the check is not complete");
    const char *sweep = report->sweep ? arena_printf(arena, " with %s", report->sweep) : "";
    const char *headline =
        arena_printf(arena, "%s%s: %s", kernel_in_brief(arena, report), sweep, joined(arena, parts, ", "));
    return with_caveat(arena, headline, report->caveat);
}

const char *run_headline(Arena *arena, const Reports *reports) {
    static const char *const outcomes[] = {[VERDICT_VERIFIED] = "verified",
                                           [VERDICT_ACCEPTED] = "with accepted errors",
                                           [VERDICT_INCONCLUSIVE] = "inconclusive",
                                           [VERDICT_VIOLATION] = "with a violation"};
    if (reports->count == 1) return report_headline(arena, reports->at);
    size_t counts[LENGTH(outcomes)] = {0};
    VEC_EACH (report, *reports) counts[report_verdict(report)]++;
    Strings parts = {0};
    for (size_t i = LENGTH(outcomes); i--;)
        if (counts[i]) VEC_PUSH(arena, parts, arena_printf(arena, "%zu %s", counts[i], outcomes[i]));
    const Report *smallest = reports_smallest_failing(reports);
    const char *caveat = NULL;
    VEC_EACH (report, *reports)
        if (report->caveat) caveat = report->caveat;
    const char *headline =
        arena_printf(arena, "%s: %s%s%s", counted(arena, reports->count, "launch"), joined(arena, parts, ", "),
                     smallest ? "; the smallest that fails is " : "", smallest ? smallest->sweep : "");
    return with_caveat(arena, headline, caveat);
}
