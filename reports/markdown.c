/* Markdown for a pull request's comment, with each schedule as a Mermaid sequence diagram. */
#include "reports/facts.h"
#include "reports/writer.h"

enum { MOST_DRAWN_STEPS = 80, NOTE_WIDTH = 32 };

const char *markdown_escaped(Writer *writer, const char *text) {
    g_autoptr(GString) safe = g_string_new(NULL);
    for (const char *at = printable(writer->arena, text); *at; at++) {
        if (strchr("\\`*_[]<>|~&#$", *at)) g_string_append_c(safe, '\\');
        g_string_append_c(safe, *at);
        /* A backslash does not stop a mention, an issue reference or a bare link, but a word joiner does. */
        if (*at == '@' || *at == '#' || g_str_has_prefix(at, "://")) g_string_append(safe, "&#8288;");
    }
    return arena_strdup(writer->arena, safe->str);
}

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
    WRITE(writer, "    Note over a%u: %zu. %s%s<br/>%s\n", actor, index + 1, mark, for_mermaid(writer, step->what),
          for_mermaid(writer, site_in_brief(writer->arena, &step->site)));
    if (*mark) WRITE(writer, "    end\n");
}

static void put_diagram(Writer *writer, const ScheduleStep *steps, size_t count) {
    Actors actors = schedule_actors(writer->arena, steps, count);
    WRITE(writer, "```mermaid\nsequenceDiagram\n");
    VEC_EACH (name, actors.names)
        WRITE(writer, "    participant a%td as %s\n", name - actors.names.at, for_mermaid(writer, *name));
    for (size_t i = 0; i < count; i++) put_step(writer, &actors, steps, count, i);
    WRITE(writer, "```\n\n");
}

static void put_waiters(Writer *writer, const Finding *finding) {
    WRITE(writer, "| Who | Waits on | Phase | Missing | Where |\n|---|---|---|---|---|\n");
    VEC_EACH (waiter, finding->waiters)
        WRITE(writer, "| %s | %s | %s | %s | %s |\n", markdown_escaped(writer, waiter->who),
              markdown_escaped(writer, waiter->barrier),
              waiter->phase < 0 ? "" : arena_printf(writer->arena, "%d", waiter->phase),
              markdown_escaped(writer, waiter->missing),
              markdown_escaped(writer, site_in_brief(writer->arena, &waiter->site)));
    WRITE(writer, "\n");
}

static void put_remark(Writer *writer, const char *label, const char *text) {
    if (text) WRITE(writer, "**%s:** %s\n\n", label, markdown_escaped(writer, text));
}

static void put_finding(Writer *writer, const Finding *finding) {
    bool repeated = writer_has_shown(writer, finding);
    WRITE(writer, "### %s: %s (`%s`)\n\n", finding_label(writer->arena, finding),
          markdown_escaped(writer, finding->message), kind_name(finding->kind));
    if (repeated || finding->accepted) {
        WRITE(writer, "At %s%s.\n\n",
              markdown_escaped(writer, site_address(writer->arena, writer->report, finding_site(finding))),
              repeated ? ", as above" : "");
        return;
    }
    VEC_EACH (site, finding->sites) {
        if (site->who)
            put_remark(writer, markdown_escaped(writer, site->who), agreeing(writer->arena, site->who, site->what));
        put_site(writer, &site->site);
    }
    if (finding->waiters.count) put_waiters(writer, finding);
    if (finding->schedule.count) put_diagram(writer, finding->schedule.at, finding->schedule.count);
    VEC_EACH (input, finding->inputs) put_remark(writer, "Input", *input);
    VEC_EACH (note, finding->notes) put_remark(writer, "Note", *note);
    put_remark(writer, "Assumption", assumption_advice(writer->arena, finding));
}

static void put_protocol(Writer *writer, const Report *report) {
    size_t drawn = MIN(report->protocol.count, MOST_DRAWN_STEPS);
    WRITE(writer, "<details><summary>The first %s of the protocol</summary>\n\n",
          counted(writer->arena, drawn, "step"));
    put_diagram(writer, report->protocol.at, drawn);
    WRITE(writer, "</details>\n\n");
}

static void put_report(Writer *writer, const Report *report) {
    writer_begin_report(writer, report);
    WRITE(writer, "## %s: %s\n\n", verdict_name(report_verdict(report)),
          markdown_escaped(writer, report_headline(writer->arena, report)));
    VEC_EACH (finding, report->findings) put_finding(writer, finding);
    VEC_EACH (obstacle, report->obstacles) {
        WRITE(writer, "### not checked: %s\n\n", markdown_escaped(writer, obstacle->message));
        if (obstacle->site.ptx_line > 0) put_site(writer, &obstacle->site);
    }
    WRITE(writer, "### What was checked\n\n");
    Facts facts = report_facts(writer->arena, report);
    VEC_EACH (fact, facts) WRITE(writer, "- **%s:** %s\n", fact->label, markdown_escaped(writer, fact->text));
    WRITE(writer, "\n");
    /* A comment has little room, so only a single launch gets its picture. */
    if (report->protocol.count && writer->reports->count == 1 && report_verdict(report) != VERDICT_VIOLATION)
        put_protocol(writer, report);
}

void write_markdown(Writer *writer) {
    const Reports *reports = writer->reports;
    if (reports->count != 1)
        WRITE(writer, "# %s: %s\n\n", verdict_name(reports_verdict(reports)),
              markdown_escaped(writer, run_headline(writer->arena, reports)));
    VEC_EACH (report, *reports) put_report(writer, report);
    g_string_truncate(writer->out, writer->out->len - 1);
}
