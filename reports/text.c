/* The text report, which reads like a compiler's diagnostics. Unless it is verbose, it has each error in full, each
 * warning in a few lines, and each obstacle once. */
#include "reports/facts.h"
#include "reports/help.h"
#include "reports/terminal.h"

enum { LONGEST_QUOTE = 320, MOST_SITES_SHOWN = 4, MOST_WAITERS_SHOWN = 8, MOST_OTHER_LINES = 3 };
enum { HEADING_INDENT = 4, MARGIN = 10, FACT_INDENT = 13 };

/* "file:line: label: " */
static void put_heading(Writer *writer, const Site *site, const char *style, const char *label) {
    put(writer, BOLD, "%s: ", site_address(writer->arena, writer->report, site));
    put(writer, style, "%s:", label);
    keep_together(writer);
    put(writer, PLAIN, " ");
}

static void put_margin_note(Writer *writer, const char *style, const char *text) {
    put(writer, FAINT, "%7s | ", "");
    put(writer, style, "%s", text);
    end_line(writer, MARGIN);
}

static void put_quote(Writer *writer, const SourceLine *frame) {
    const char *text = frame ? source_statement(&writer->sources, frame) : NULL;
    if (!text) return;
    put(writer, FAINT, "%7d | ", frame->line);
    put(writer, PLAIN, "%s", clipped(writer->arena, text, LONGEST_QUOTE));
    end_line(writer, MARGIN + HEADING_INDENT);
}

static const char *instruction_of(Arena *arena, const Site *site) {
    return arena_printf(arena, "PTX line %d%s%s", site->ptx_line, site->opcode ? ": " : "",
                        printable(arena, site->opcode));
}

/* The own lines from the outside in, the library frames, and the instruction. */
static void put_whole_chain(Writer *writer, const Site *site) {
    Arena *arena = writer->arena;
    Chain chain = site_chain(arena, site);
    VEC_EACH (frame, chain.own) {
        if (chain.own.count > 1)
            put_margin_note(writer, BOLD,
                            arena_printf(arena, "in %s:%d", tidy_path(arena, (*frame)->file), (*frame)->line));
        put_quote(writer, *frame);
    }
    const char *library = library_in_brief(arena, &chain);
    if (library) put_margin_note(writer, FAINT, arena_printf(arena, "via %s", library));
    if (site_has_ptx(site)) put_margin_note(writer, FAINT, instruction_of(arena, site));
}

/* What follows a heading: the line to edit, its instruction, and the call that leads there. */
static void put_chain(Writer *writer, const Site *site) {
    if (writer->is_verbose) return put_whole_chain(writer, site);
    Arena *arena = writer->arena;
    const SourceLine *line = line_to_edit(arena, site);
    put_quote(writer, line);
    Strings parts = {0};
    if (site_has_ptx(site)) VEC_PUSH(arena, parts, instruction_of(arena, site));
    Frames callers = site_chain(arena, &(Site){.source = line}).own;
    if (callers.count > 1)
        VEC_PUSH(arena, parts,
                 arena_printf(arena, "called from %s", frame_in_brief(arena, callers.at[callers.count - 2])));
    if (parts.count) put_margin_note(writer, FAINT, joined(arena, parts, ", "));
}

/* The first site of a finding stands at the headline's line, which is not repeated. */
static void put_site(Writer *writer, const FindingSite *site, const char *label, bool is_first) {
    if (is_first)
        put(writer, CYAN, "  %s: ", label);
    else
        put_heading(writer, &site->site, CYAN, label);
    put(writer, PLAIN, "%s", remark_text(writer->arena, site));
    end_line(writer, HEADING_INDENT);
    put_chain(writer, &site->site);
}

static void put_remark(Writer *writer, const char *label, const char *text) {
    put(writer, BOLD, "  %s: ", label);
    put(writer, PLAIN, "%s", text);
    end_line(writer, HEADING_INDENT);
}

/* Within a finding, a line of the headline's file goes by its number. */
static const char *place_in(Writer *writer, const Finding *finding, const Site *site) {
    Arena *arena = writer->arena;
    if (writer->is_verbose) return site_in_brief(arena, site);
    const SourceLine *line = line_to_edit(arena, site);
    const SourceLine *headline = line_to_edit(arena, headline_site(finding));
    if (line && headline && g_str_equal(line->file, headline->file)) return arena_printf(arena, "line %d", line->line);
    return line_in_brief(arena, site);
}

/* The sites from `first` on, by their lines alone. */
static void put_other_sites(Writer *writer, const Finding *finding, ShownSites sites, size_t first) {
    Arena *arena = writer->arena;
    Strings places = {0};
    Map seen = {0};
    for (size_t index = 0; index < sites.count; index++) {
        const char *place = place_in(writer, finding, &sites.at[index]->site);
        if (map_add(arena, &seen, place, strlen(place)) && index >= first) VEC_PUSH(arena, places, place);
    }
    if (!places.count) return;
    size_t more = places.count - MIN(places.count, MOST_OTHER_LINES);
    places.count -= more;
    const char *rest = more ? arena_printf(arena, " and %zu more, which --verbose shows", more) : "";
    put_remark(writer, "also at", arena_printf(arena, "%s%s", joined(arena, places, ", "), rest));
}

static void put_sites(Writer *writer, const Finding *finding) {
    ShownSites sites = shown_sites(writer->arena, finding);
    size_t most = writer->is_verbose ? sites.count : MIN(sites.count, MOST_SITES_SHOWN);
    for (size_t index = 0; index < most; index++)
        put_site(writer, sites.at[index], index < finding->causes.count ? "cause" : "note", !index);
    put_other_sites(writer, finding, sites, most);
}

static void put_schedule(Writer *writer, const Finding *finding) {
    static const char *const styles[] = {[STEP_RUNS] = PLAIN, [STEP_DELAYED] = YELLOW, [STEP_FAILS] = RED};
    Arena *arena = writer->arena;
    Table table = {0};
    for (size_t i = 0; i < finding->schedule.count; i++) {
        const ScheduleStep *step = &finding->schedule.at[i];
        int releaser = step_releaser(finding->schedule.at, finding->schedule.count, i);
        const char *what = step_deed(arena, step);
        if (releaser >= 0) what = arena_printf(arena, "%s (after step %d)", what, releaser + 1);
        Row row = {styles[step->mark],
                   {arena_printf(arena, "%zu.", i + 1), step->mark == STEP_RUNS ? "" : mark_name(step->mark),
                    place_in(writer, finding, &step->site), step_actor(arena, step), what}};
        VEC_PUSH(arena, table, row);
    }
    put_table(writer, "schedule", table);
}

static void put_waiters(Writer *writer, const Finding *finding) {
    Arena *arena = writer->arena;
    size_t shown = writer->is_verbose ? finding->waiters.count : MIN(finding->waiters.count, MOST_WAITERS_SHOWN);
    Table table = {0};
    VEC_PUSH(arena, table, (Row){FAINT, {"where", "who", "waits on", "phase", "missing"}});
    for (const Waiter *waiter = finding->waiters.at; waiter < finding->waiters.at + shown; waiter++) {
        const char *phase = waiter->phase < 0 ? "-" : arena_printf(arena, "%d", waiter->phase);
        Row row = {PLAIN,
                   {place_in(writer, finding, &waiter->site), waiter->who, waiter->barrier, phase, waiter->missing}};
        VEC_PUSH(arena, table, row);
    }
    put_table(writer, "blocked", table);
    if (shown == finding->waiters.count) return;
    put(writer, FAINT, "    and %zu more, which --verbose shows", finding->waiters.count - shown);
    end_line(writer, 0);
}

static const char *style_of(const Finding *finding) {
    if (finding->accepted) return CYAN;
    return finding->severity == SEVERITY_ERROR ? RED : MAGENTA;
}

static void put_message(Writer *writer, const Finding *finding, const char *suffix) {
    const char *kind = kind_name(finding->kind);
    put_heading(writer, headline_site(finding), style_of(finding), finding_label(writer->arena, finding));
    /* The kind stays on the line that has the place, where grep and the CMake function find both. */
    bool ends_line = fits_on_line(writer, arena_printf(writer->arena, "%s%s [%s]", finding->message, suffix, kind));
    if (!ends_line) {
        put(writer, PLAIN, "[%s]", kind);
        keep_together(writer);
        put(writer, PLAIN, " ");
    }
    put(writer, BOLD, "%s%s", finding->message, suffix);
    if (ends_line) put(writer, PLAIN, " [%s]", kind);
    end_line(writer, HEADING_INDENT);
}

static void put_help(Writer *writer, const Finding *finding) {
    const char *help = finding_help(finding);
    if (finding->assumption && !writer->is_verbose)
        help = arena_printf(writer->arena, "%s; or --assume %s (A%d)", help, assumption_info(finding->assumption)->name,
                            finding->assumption);
    put_remark(writer, "help", help);
    if (finding->assumption && writer->is_verbose)
        put_remark(writer, "assumption", assumption_advice(writer->arena, finding));
}

void write_text_finding(Writer *writer, const Finding *finding) {
    put_message(writer, finding, "");
    put_sites(writer, finding);
    if (finding->waiters.count) put_waiters(writer, finding);
    if (finding->schedule.count) put_schedule(writer, finding);
    VEC_EACH (input, finding->inputs) put_remark(writer, "input", *input);
    VEC_EACH (note, finding->notes) put_remark(writer, "note", *note);
    put_help(writer, finding);
}

static void put_short_finding(Writer *writer, const Finding *finding) {
    put_message(writer, finding, "");
    put_quote(writer, line_to_edit(writer->arena, headline_site(finding)));
    VEC_EACH (cause, finding->causes) put_remark(writer, "cause", remark_text(writer->arena, cause));
    put_other_sites(writer, finding, shown_sites(writer->arena, finding), 1);
    put_help(writer, finding);
}

static void put_verdict(Writer *writer, Verdict verdict, const char *headline) {
    static const char *const styles[] = {[VERDICT_VERIFIED] = GREEN,
                                         [VERDICT_ACCEPTED] = CYAN,
                                         [VERDICT_INCONCLUSIVE] = YELLOW,
                                         [VERDICT_VIOLATION] = RED};
    put(writer, styles[verdict], "%s: ", verdict_name(verdict));
    put(writer, BOLD, "%s", headline);
    end_line(writer, HEADING_INDENT);
}

/* With the lines of the later obstacles that have its message, which are then marked as `told`. */
static void put_obstacle(Writer *writer, const Obstacle *obstacle, bool *told) {
    const Report *report = writer->report;
    put_heading(writer, &obstacle->site, YELLOW, "not checked");
    put(writer, BOLD, "%s", obstacle->message);
    end_line(writer, HEADING_INDENT);
    put_chain(writer, &obstacle->site);
    Strings places = {0};
    for (const Obstacle *other = obstacle + 1; !writer->is_verbose && other <= &VEC_LAST(report->obstacles); other++) {
        if (!g_str_equal(other->message, obstacle->message)) continue;
        told[other - report->obstacles.at] = true;
        VEC_PUSH(writer->arena, places, line_in_brief(writer->arena, &other->site));
    }
    if (places.count) put_remark(writer, "also at", joined(writer->arena, places, ", "));
}

static void put_obstacles(Writer *writer, bool shorten_repeats) {
    const Report *report = writer->report;
    bool *told = NEW_ARRAY(writer->arena, bool, report->obstacles.count);
    size_t repeats = 0;
    VEC_EACH (obstacle, report->obstacles) {
        if (shorten_repeats && !writer->is_verbose && writer_has_shown_obstacle(writer, obstacle))
            repeats++;
        else if (!told[obstacle - report->obstacles.at])
            put_obstacle(writer, obstacle, told);
    }
    if (repeats) {
        put(writer, YELLOW, "not checked: ");
        put(writer, PLAIN, "%s, as above", counted(writer->arena, repeats, "obstacle"));
        end_line(writer, 0);
    }
    if (report->obstacles.count) end_line(writer, 0);
}

static void put_conclusion(Writer *writer) {
    const Report *report = writer->report;
    put_verdict(writer, report_verdict(report), report_headline(writer->arena, report));
    Facts facts = report_facts(writer->arena, report, !writer->is_verbose);
    VEC_EACH (fact, facts) {
        bool continues = fact != facts.at && g_str_equal(fact->label, fact[-1].label);
        put(writer, FAINT, "  %-11s", continues ? "" : arena_printf(writer->arena, "%s:", fact->label));
        put(writer, PLAIN, "%s", fact->text);
        end_line(writer, FACT_INDENT);
    }
}

static void put_report(Writer *writer, bool shorten_repeats) {
    VEC_EACH (finding, writer->report->findings) {
        if (shorten_repeats && writer_has_shown(writer, finding))
            put_message(writer, finding, " (as above)");
        else if (finding->accepted)
            put_message(writer, finding, "");
        else if (finding->severity == SEVERITY_WARNING && !writer->is_verbose)
            put_short_finding(writer, finding);
        else
            write_text_finding(writer, finding);
        end_line(writer, 0);
    }
    put_obstacles(writer, shorten_repeats);
    put_conclusion(writer);
}

/* Removes and returns what was written from `start` on. */
static const char *take_back(Writer *writer, size_t start) {
    const char *text = arena_strdup(writer->arena, writer->out->str + start);
    g_string_truncate(writer->out, start);
    return text;
}

const char *text_of_report(Writer *writer) {
    size_t start = writer->out->len;
    put_report(writer, false);
    return take_back(writer, start);
}

const char *text_of_site(Writer *writer, const Site *site) {
    size_t start = writer->out->len;
    put(writer, BOLD, "%s", site_address(writer->arena, writer->report, site));
    end_line(writer, 0);
    put_chain(writer, site);
    return take_back(writer, start);
}

void write_text(Writer *writer) {
    const Reports *reports = writer->reports;
    VEC_EACH (report, *reports) {
        writer_begin_report(writer, report);
        put_report(writer, true);
        if (reports->count > 1) end_line(writer, 0);
    }
    if (reports->count != 1) put_verdict(writer, reports_verdict(reports), run_headline(writer->arena, reports));
}
