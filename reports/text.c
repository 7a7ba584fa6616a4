/* The text report, which reads like a compiler's diagnostics. Every string from the input passes `put`. */
#include "reports/facts.h"
#include "reports/writer.h"

enum { LONGEST_SOURCE_LINE = 160, MOST_COLUMNS = 5 };

/* Parameters of the terminal's "select graphic rendition". */
#define PLAIN NULL
#define BOLD "1"
#define FAINT "2"
#define RED "1;31"
#define GREEN "1;32"
#define YELLOW "1;33"
#define MAGENTA "1;35"
#define CYAN "1;36"

__attribute__((format(printf, 3, 4))) static void put(Writer *writer, const char *style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = printable(writer->arena, arena_vprintf(writer->arena, format, arguments));
    va_end(arguments);
    if (writer->colour && style && *text)
        WRITE(writer, "\033[%sm%s\033[0m", style, text);
    else
        WRITE(writer, "%s", text);
}

static void end_line(Writer *writer) { g_string_append_c(writer->out, '\n'); }

/* "file:line: label: " */
static void put_heading(Writer *writer, const Site *site, const char *style, const char *label) {
    put(writer, BOLD, "%s: ", site_address(writer->arena, writer->report, site));
    put(writer, style, "%s: ", label);
}

static void put_margin_note(Writer *writer, const char *style, const char *text) {
    put(writer, FAINT, "%7s | ", "");
    put(writer, style, "%s", text);
    end_line(writer);
}

/* What follows a heading: the own lines from the outside in, the library frames, and the instruction. */
static void put_chain(Writer *writer, const Site *site) {
    Arena *arena = writer->arena;
    Chain chain = site_chain(arena, site);
    VEC_EACH (at, chain.own) {
        const SourceLine *frame = *at;
        if (at != chain.own.at)
            put_margin_note(writer, BOLD, arena_printf(arena, "in %s:%d", tidy_path(arena, frame->file), frame->line));
        const char *text = source_text(&writer->sources, frame->file, frame->line);
        if (!text) continue;
        put(writer, FAINT, "%7d | ", frame->line);
        put(writer, PLAIN, "%s", clipped(arena, text, LONGEST_SOURCE_LINE));
        end_line(writer);
    }
    const char *library = library_in_brief(arena, &chain);
    if (library) put_margin_note(writer, FAINT, arena_printf(arena, "via %s", library));
    if (site_has_ptx(site))
        put_margin_note(writer, FAINT,
                        arena_printf(arena, "PTX line %d%s%s", site->ptx_line, site->opcode ? ": " : "",
                                     printable(arena, site->opcode)));
}

static void put_site(Writer *writer, const FindingSite *site) {
    put_heading(writer, &site->site, CYAN, "note");
    if (site->who) put(writer, PLAIN, "%s%s", site->who, site->what ? ": " : "");
    if (site->what) put(writer, PLAIN, "%s", agreeing(writer->arena, site->who, site->what));
    end_line(writer);
    put_chain(writer, &site->site);
}

typedef struct {
    const char *style;
    const char *cells[MOST_COLUMNS];
} Row;
typedef VEC(Row) Table;

static void put_table(Writer *writer, const char *title, Table table) {
    long widths[MOST_COLUMNS] = {0};
    VEC_EACH (row, table)
        for (int i = 0; i < MOST_COLUMNS; i++) {
            row->cells[i] = printable(writer->arena, row->cells[i]);
            widths[i] = MAX(widths[i], g_utf8_strlen(row->cells[i], -1));
        }
    put(writer, BOLD, "  %s:", title);
    end_line(writer);
    VEC_EACH (row, table) {
        g_autoptr(GString) line = g_string_new("    ");
        for (int i = 0; i < MOST_COLUMNS; i++) {
            if (!widths[i]) continue;
            int padding = (int)(widths[i] - g_utf8_strlen(row->cells[i], -1)) + 2;
            g_string_append_printf(line, "%s%*s", row->cells[i], padding, "");
        }
        put(writer, row->style, "%s", g_strchomp(line->str));
        end_line(writer);
    }
}

static void put_schedule(Writer *writer, const Finding *finding) {
    static const char *const styles[] = {[STEP_RUNS] = PLAIN, [STEP_DELAYED] = YELLOW, [STEP_FAILS] = RED};
    Arena *arena = writer->arena;
    Table table = {0};
    for (size_t i = 0; i < finding->schedule.count; i++) {
        const ScheduleStep *step = &finding->schedule.at[i];
        int releaser = step_releaser(finding->schedule.at, finding->schedule.count, i);
        const char *what = printable(arena, step->what);
        if (releaser >= 0) what = arena_printf(arena, "%s (after step %d)", what, releaser + 1);
        Row row = {styles[step->mark],
                   {arena_printf(arena, "%zu.", i + 1), step->mark == STEP_RUNS ? "" : mark_name(step->mark),
                    step_actor(arena, step), what, site_in_brief(arena, &step->site)}};
        VEC_PUSH(arena, table, row);
    }
    put_table(writer, "schedule", table);
}

static void put_waiters(Writer *writer, const Finding *finding) {
    Arena *arena = writer->arena;
    Table table = {0};
    VEC_PUSH(arena, table, (Row){FAINT, {"who", "waits on", "phase", "missing", "where"}});
    VEC_EACH (waiter, finding->waiters) {
        const char *phase = waiter->phase < 0 ? "-" : arena_printf(arena, "%d", waiter->phase);
        Row row = {PLAIN, {waiter->who, waiter->barrier, phase, waiter->missing, site_in_brief(arena, &waiter->site)}};
        VEC_PUSH(arena, table, row);
    }
    put_table(writer, "blocked", table);
}

static void put_remark(Writer *writer, const char *label, const char *text) {
    put(writer, BOLD, "  %s: ", label);
    put(writer, PLAIN, "%s", text);
    end_line(writer);
}

static const char *style_of(const Finding *finding) {
    if (finding->accepted) return CYAN;
    return finding->severity == SEVERITY_ERROR ? RED : MAGENTA;
}

static void put_message(Writer *writer, const Finding *finding, const char *suffix) {
    put_heading(writer, finding_site(finding), style_of(finding), finding_label(writer->arena, finding));
    put(writer, BOLD, "%s%s", finding->message, suffix);
    put(writer, PLAIN, " [%s]", kind_name(finding->kind));
    end_line(writer);
}

static void put_finding(Writer *writer, const Finding *finding) {
    put_message(writer, finding, "");
    VEC_EACH (site, finding->sites) put_site(writer, site);
    if (finding->waiters.count) put_waiters(writer, finding);
    if (finding->schedule.count) put_schedule(writer, finding);
    VEC_EACH (input, finding->inputs) put_remark(writer, "input", *input);
    VEC_EACH (note, finding->notes) put_remark(writer, "note", *note);
    const char *advice = assumption_advice(writer->arena, finding);
    if (advice) put_remark(writer, "assumption", advice);
}

static void put_verdict(Writer *writer, Verdict verdict, const char *headline) {
    static const char *const styles[] = {[VERDICT_VERIFIED] = GREEN,
                                         [VERDICT_ACCEPTED] = CYAN,
                                         [VERDICT_INCONCLUSIVE] = YELLOW,
                                         [VERDICT_VIOLATION] = RED};
    put(writer, styles[verdict], "%s: ", verdict_name(verdict));
    put(writer, BOLD, "%s", headline);
    end_line(writer);
}

static void put_conclusion(Writer *writer) {
    const Report *report = writer->report;
    VEC_EACH (obstacle, report->obstacles) {
        put_heading(writer, &obstacle->site, YELLOW, "not checked");
        put(writer, BOLD, "%s", obstacle->message);
        end_line(writer);
        put_chain(writer, &obstacle->site);
    }
    if (report->obstacles.count) end_line(writer);
    put_verdict(writer, report_verdict(report), report_headline(writer->arena, report));
    Facts facts = report_facts(writer->arena, report);
    VEC_EACH (fact, facts) {
        bool continues = fact != facts.at && g_str_equal(fact->label, fact[-1].label);
        put(writer, FAINT, "  %-11s", continues ? "" : arena_printf(writer->arena, "%s:", fact->label));
        put(writer, PLAIN, "%s", fact->text);
        end_line(writer);
    }
}

static void put_report(Writer *writer, bool shorten_repeats) {
    VEC_EACH (finding, writer->report->findings) {
        if (shorten_repeats && writer_has_shown(writer, finding))
            put_message(writer, finding, " (as above)");
        else if (finding->accepted)
            put_message(writer, finding, "");
        else
            put_finding(writer, finding);
        end_line(writer);
    }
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
    end_line(writer);
    put_chain(writer, site);
    return take_back(writer, start);
}

void write_text(Writer *writer) {
    const Reports *reports = writer->reports;
    VEC_EACH (report, *reports) {
        writer_begin_report(writer, report);
        put_report(writer, true);
        if (reports->count > 1) end_line(writer);
    }
    if (reports->count != 1) put_verdict(writer, reports_verdict(reports), run_headline(writer->arena, reports));
}
