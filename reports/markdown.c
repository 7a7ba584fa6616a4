/* Markdown for a pull request's comment, with each schedule as a Mermaid sequence diagram. */
#include "reports/markdown.h"

#include "reports/facts.h"
#include "reports/help.h"

enum { MOST_DRAWN_STEPS = 80, NOTE_WIDTH = 32, MOST_SITES_SHOWN = 4, MOST_WAITERS_SHOWN = 16 };
enum { MOST_LAUNCHES_LISTED = 64, LONGEST_CELL = 200 };

/* No line of the block can close it: the fence is longer than any run of backticks inside. */
static void put_site(Writer *writer, const Site *site) {
    const char *text = text_of_site(writer, site);
    const char *fence = "```";
    while (strstr(text, fence)) fence = arena_printf(writer->arena, "%s`", fence);
    WRITE(writer, "%stext\n%s%s\n\n", fence, text, fence);
}

/* Mermaid reads #N; as the character N. It does not wrap text unasked. */
static const char *for_mermaid(Writer *writer, const char *text) {
    g_autoptr(GString) safe = g_string_new(NULL);
    int column = 0;
    for (const char *at = printable(writer->arena, text); *at; at++) {
        if (*at == ' ' && column >= NOTE_WIDTH) {
            g_string_append(safe, "<br/>");
            column = 0;
            continue;
        }
        if (g_ascii_ispunct(*at) && !strchr("+-.,()/=", *at))
            g_string_append_printf(safe, "#%d;", *at);
        else
            g_string_append_c(safe, *at);
        column++;
    }
    return arena_strdup(writer->arena, safe->len ? safe->str : "-");
}

static void put_step(Writer *writer, const Actors *actors, const ScheduleStep *steps, size_t count, size_t index) {
    static const char *const tints[] = {[STEP_DELAYED] = "230, 160, 0", [STEP_FAILS] = "220, 50, 50"};
    static const char *const marks[] = {[STEP_RUNS] = "", [STEP_DELAYED] = "DELAYED: ", [STEP_FAILS] = "FAILS: "};
    const ScheduleStep *step = &steps[index];
    int releaser = step_releaser(steps, count, index);
    uint32_t actor = actors->of_step.at[index];
    const char *mark = marks[step->mark];
    if (releaser >= 0) WRITE(writer, "    a%u-->>a%u: after %d\n", actors->of_step.at[releaser], actor, releaser + 1);
    if (*mark) WRITE(writer, "    rect rgba(%s, 0.3)\n", tints[step->mark]);
    WRITE(writer, "    Note over a%u: %zu. %s%s<br/>%s\n", actor, index + 1, mark,
          for_mermaid(writer, step_deed(writer->arena, step)),
          for_mermaid(writer, line_in_brief(writer->arena, &step->site)));
    if (*mark) WRITE(writer, "    end\n");
}

static void put_diagram(Writer *writer, const ScheduleStep *steps, size_t count) {
    /* The second half of a comment is kept for words. */
    if (writer->out->len > LONGEST_COMMENT / 2) {
        writer->omitted_diagrams++;
        return;
    }
    Actors actors = schedule_actors(writer->arena, steps, count);
    WRITE(writer, "```mermaid\nsequenceDiagram\n");
    VEC_EACH (name, actors.names)
        WRITE(writer, "    participant a%td as %s\n", name - actors.names.at, for_mermaid(writer, *name));
    for (size_t i = 0; i < count; i++) put_step(writer, &actors, steps, count, i);
    WRITE(writer, "```\n\n");
}

static void put_waiters(Writer *writer, const Finding *finding) {
    size_t shown = MIN(finding->waiters.count, MOST_WAITERS_SHOWN);
    WRITE(writer, "| Who | Waits on | Phase | Missing | Where |\n|---|---|---|---|---|\n");
    for (const Waiter *waiter = finding->waiters.at; waiter < finding->waiters.at + shown; waiter++)
        WRITE(writer, "| %s | %s | %s | %s | %s |\n", markdown_escaped(writer, waiter->who),
              markdown_escaped(writer, waiter->barrier),
              waiter->phase < 0 ? "" : arena_printf(writer->arena, "%d", waiter->phase),
              markdown_escaped(writer, waiter->missing),
              markdown_escaped(writer, line_in_brief(writer->arena, &waiter->site)));
    if (shown < finding->waiters.count) WRITE(writer, "| and %zu more | | | | |\n", finding->waiters.count - shown);
    WRITE(writer, "\n");
}

static void put_remark(Writer *writer, const char *label, const char *text) {
    if (text) WRITE(writer, "**%s:** %s\n\n", label, markdown_escaped(writer, text));
}

static void put_sites(Writer *writer, const Finding *finding, size_t most) {
    ShownSites sites = shown_sites(writer->arena, finding);
    Strings others = {0};
    for (size_t index = 0; index < sites.count; index++) {
        const FindingSite *site = sites.at[index];
        if (index >= most) {
            VEC_PUSH(writer->arena, others, line_in_brief(writer->arena, &site->site));
            continue;
        }
        put_remark(writer, index < finding->causes.count ? "Cause" : "Here", remark_text(writer->arena, site));
        put_site(writer, &site->site);
    }
    if (others.count) put_remark(writer, "Also at", joined(writer->arena, others, ", "));
}

static void put_details(Writer *writer, const Finding *finding) {
    bool is_error = finding->severity == SEVERITY_ERROR;
    put_sites(writer, finding, is_error ? MOST_SITES_SHOWN : 1);
    put_remark(writer, "Help", finding_help(finding));
    put_remark(writer, "Assumption", assumption_advice(writer->arena, finding));
    if (!is_error) return;
    if (finding->waiters.count) put_waiters(writer, finding);
    if (finding->schedule.count) put_diagram(writer, finding->schedule.at, finding->schedule.count);
    VEC_EACH (input, finding->inputs) put_remark(writer, "Input", *input);
    VEC_EACH (note, finding->notes) put_remark(writer, "Note", *note);
}

void write_markdown_finding(Writer *writer, const Finding *finding) {
    WRITE(writer, "### %s: %s (`%s`)\n\n", finding_label(writer->arena, finding),
          markdown_escaped(writer, finding->message), kind_name(finding->kind));
    if (finding->accepted)
        WRITE(writer, "At %s.\n\n",
              markdown_code(writer, site_address(writer->arena, writer->report, headline_site(finding))));
    else
        put_details(writer, finding);
    markdown_end_block(writer);
}

static void put_protocol(Writer *writer, const Report *report) {
    size_t drawn = MIN(report->protocol.count, MOST_DRAWN_STEPS);
    const char *part = drawn == report->protocol.count ? ""
                                                       : arena_printf(writer->arena, ": the first %zu of its %zu steps",
                                                                      drawn, report->protocol.count);
    WRITE(writer, "<details><summary>The protocol, with its loops folded%s</summary>\n\n", part);
    put_diagram(writer, report->protocol.at, drawn);
    WRITE(writer, "</details>\n\n");
    markdown_end_block(writer);
}

/* Whether the writer's report has anything that those before it have not. */
static bool has_news(const Writer *writer) {
    const Report *report = writer->report;
    VEC_EACH (finding, report->findings)
        if (!writer_has_shown(writer, finding)) return true;
    VEC_EACH (obstacle, report->obstacles)
        if (!writer_has_shown_obstacle(writer, obstacle)) return true;
    for (const Report *earlier = writer->reports->at; earlier < report; earlier++)
        if (!g_strcmp0(earlier->kernel, report->kernel)) return false;
    return true;
}

static void put_report(Writer *writer, const Report *report) {
    WRITE(writer, "## %s: %s\n\n", verdict_name(report_verdict(report)),
          markdown_escaped(writer, report_headline(writer->arena, report)));
    VEC_EACH (finding, report->findings)
        if (!writer_has_shown(writer, finding)) write_markdown_finding(writer, finding);
    VEC_EACH (obstacle, report->obstacles) {
        if (writer_has_shown_obstacle(writer, obstacle)) continue;
        WRITE(writer, "### not checked: %s\n\n", markdown_escaped(writer, obstacle->message));
        if (obstacle->site.ptx_line > 0) put_site(writer, &obstacle->site);
        markdown_end_block(writer);
    }
    WRITE(writer, "### What was checked\n\n");
    Facts facts = report_facts(writer->arena, report, true);
    VEC_EACH (fact, facts) WRITE(writer, "- **%s:** %s\n", fact->label, markdown_escaped(writer, fact->text));
    WRITE(writer, "\n");
    markdown_end_block(writer);
    /* A comment has little room, so only a single launch gets its picture. */
    if (report->protocol.count && writer->reports->count == 1 && report_verdict(report) != VERDICT_VIOLATION)
        put_protocol(writer, report);
}

static void put_launches(Writer *writer) {
    const Reports *reports = writer->reports;
    WRITE(writer, "# %s: %s\n\n", verdict_name(reports_verdict(reports)),
          markdown_escaped(writer, run_headline(writer->arena, reports)));
    markdown_end_block(writer);
    if (!reports->count) return;
    size_t listed = MIN(reports->count, MOST_LAUNCHES_LISTED);
    WRITE(writer, "| Verdict | Launch |\n|---|---|\n");
    for (const Report *report = reports->at; report < reports->at + listed; report++)
        WRITE(writer, "| %s | %s |\n", verdict_name(report_verdict(report)),
              markdown_escaped(writer, clipped(writer->arena, report_headline(writer->arena, report), LONGEST_CELL)));
    if (listed < reports->count) WRITE(writer, "| | and %zu more |\n", reports->count - listed);
    WRITE(writer, "\nEach finding stands below once, under the first launch that has it.\n\n");
    markdown_end_block(writer);
}

void write_markdown(Writer *writer) {
    const Reports *reports = writer->reports;
    if (reports->count != 1) put_launches(writer);
    /* The worst come first, as the end may not fit. */
    for (Verdict verdict = VERDICT_VIOLATION + 1; verdict--;)
        VEC_EACH (report, *reports) {
            writer_begin_report(writer, report);
            if (report_verdict(report) == verdict && has_news(writer)) put_report(writer, report);
        }
    markdown_finish(writer);
}
