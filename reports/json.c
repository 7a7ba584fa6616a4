/* The JSON report. docs/reports.md lists its fields, which never change their meaning within a version. */
#include "base/demangle.h"
#include "base/version.h"
#include "reports/facts.h"
#include "reports/help.h"
#include "reports/writer.h"
#include <assert.h>

enum { LONGEST_QUOTE = 400 };

json_t *json_text(const char *text) {
    if (!text) return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

const char *json_to_text(Arena *arena, json_t *value) {
    /* ASCII, so that no control character reaches a terminal. */
    char *dumped = json_dumps(value, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    assert(dumped);
    const char *text = arena_printf(arena, "%s\n", dumped);
    free(dumped);
    json_decref(value);
    return text;
}

json_t *json_of_strings(Strings strings) {
    json_t *array = json_array();
    VEC_EACH (text, strings) json_array_append_new(array, json_text(*text));
    return array;
}

static json_t *json_unless_negative(int number) { return number < 0 ? json_null() : json_integer(number); }

static json_t *json_of_quote(Writer *writer, const char *text) {
    return json_text(text ? clipped(writer->arena, text, LONGEST_QUOTE) : NULL);
}

/* A library's names run to kilobytes, and the same few stand in most chains. */
static const char *function_in_brief(Writer *writer, const char *mangled) {
    uint32_t *slot = map_slot(writer->arena, &writer->function_index, KEY((uintptr_t)mangled));
    if (!*slot) {
        VEC_PUSH(writer->arena, writer->functions, demangle_briefly(writer->arena, mangled));
        *slot = (uint32_t)writer->functions.count;
    }
    return writer->functions.at[*slot - 1];
}

static json_t *json_of_frame(Writer *writer, const Chain *chain, const SourceLine *frame) {
    bool own = false;
    VEC_EACH (candidate, chain->own) own |= *candidate == frame;
    const char *function = frame->function ? function_in_brief(writer, frame->function) : NULL;
    const char *file = writer->for_page && frame->file ? tidy_path(writer->arena, frame->file) : frame->file;
    json_t *object = json_pack("{so si so sb}", "file", json_text(file), "line", frame->line, "function",
                               json_text(function), "own", own);
    if (frame->loc_line) json_object_set_new(object, "loc_line", json_integer(frame->loc_line));
    if (frame->is_wrapper) json_object_set_new(object, "wrapper", json_true());
    if (writer->for_page)
        json_object_set_new(object, "text", json_of_quote(writer, source_statement(&writer->sources, frame)));
    return object;
}

json_t *json_with_site(Writer *writer, const Site *site, json_t *object) {
    Chain chain = site_chain(writer->arena, site);
    json_t *frames = json_array();
    for (const SourceLine *frame = site->source; frame; frame = frame->caller)
        json_array_append_new(frames, json_of_frame(writer, &chain, frame));
    json_object_update_new(object, json_pack("{si so so}", "ptx_line", site->ptx_line, "opcode",
                                             json_text(site->opcode), "source", frames));
    if (writer->for_page && site_has_ptx(site)) json_object_set_new(object, "has_ptx", json_true());
    if (writer->for_page)
        json_object_update_new(
            object,
            json_pack("{so so}", "place", json_text(line_in_brief(writer->arena, site)), "ptx_text",
                      json_of_quote(writer, source_text(&writer->sources, writer->report->ptx_path, site->ptx_line))));
    return object;
}

static void add_wording(Writer *writer, json_t *launch) {
    Facts facts = report_facts(writer->arena, writer->report, false);
    json_t *pairs = json_array();
    VEC_EACH (fact, facts) json_array_append_new(pairs, json_pack("[so]", fact->label, json_text(fact->text)));
    json_object_set_new(launch, "facts", pairs);
    json_object_set_new(launch, "headline", json_text(report_headline(writer->arena, writer->report)));
}

static json_t *json_of_steps(Writer *writer, const ScheduleStep *steps, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) {
        const ScheduleStep *step = &steps[i];
        json_t *object = json_pack("{so so so ss so}", "who", json_text(step->who), "unit", json_text(step->unit),
                                   "what", json_text(step->what), "mark", mark_name(step->mark), "released_by",
                                   json_unless_negative(step_releaser(steps, count, i)));
        json_object_set_new(object, "iteration", json_unless_negative((int)step->nth - 1));
        if (step->runs) json_object_set_new(object, "runs", json_integer(step->runs));
        json_array_append_new(array, json_with_site(writer, &step->site, object));
    }
    return array;
}

static json_t *json_of_sites(Writer *writer, const FindingSite *sites, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *object = json_pack("{so so}", "who", json_text(sites[i].who), "what",
                                   json_text(agreeing(writer->arena, sites[i].who, sites[i].what)));
        json_array_append_new(array, json_with_site(writer, &sites[i].site, object));
    }
    return array;
}

/* A program that reads only the sites should still get the line to edit. */
static json_t *json_of_sites_and_causes(Writer *writer, const Finding *finding) {
    json_t *sites = json_of_sites(writer, finding->sites.at, finding->sites.count);
    if (writer->for_page || !finding->causes.count) return sites;
    VEC_EACH (site, finding->sites)
        if (site->site.ptx_line == finding->causes.at[0].site.ptx_line) return sites;
    json_t *cause = json_of_sites(writer, finding->causes.at, 1);
    json_object_set_new(json_array_get(cause, 0), "is_cause", json_true());
    json_array_extend(sites, cause);
    json_decref(cause);
    return sites;
}

static json_t *json_of_finding(Writer *writer, const Finding *finding) {
    json_t *waiters = json_array();
    VEC_EACH (waiter, finding->waiters) {
        json_t *object =
            json_pack("{so so so so}", "who", json_text(waiter->who), "barrier", json_text(waiter->barrier), "phase",
                      json_unless_negative(waiter->phase), "missing", json_text(waiter->missing));
        json_array_append_new(waiters, json_with_site(writer, &waiter->site, object));
    }
    const char *assumption = finding->assumption ? assumption_info(finding->assumption)->name : NULL;
    json_t *object = json_object();
    json_object_set_new(object, "kind", json_string(kind_name(finding->kind)));
    json_object_set_new(object, "severity", json_string(severity_name(finding->severity)));
    json_object_set_new(object, "message", json_text(finding->message));
    json_object_set_new(object, "accepted", json_boolean(finding->accepted));
    json_object_set_new(object, "assumption", json_text(assumption));
    json_object_set_new(object, "launch", json_integer(writer->report - writer->reports->at));
    json_object_set_new(object, "help", json_text(finding_help(finding)));
    json_object_set_new(object, "causes", json_of_sites(writer, finding->causes.at, finding->causes.count));
    json_object_set_new(object, "sites", json_of_sites_and_causes(writer, finding));
    json_object_set_new(object, "waiters", waiters);
    json_object_set_new(object, "schedule", json_of_steps(writer, finding->schedule.at, finding->schedule.count));
    json_object_set_new(object, "inputs", json_of_strings(finding->inputs));
    json_object_set_new(object, "notes", json_of_strings(finding->notes));
    if (writer->for_page) json_object_set_new(object, "advice", json_text(assumption_advice(writer->arena, finding)));
    return object;
}

static json_t *json_of_coverage(Writer *writer, const Coverage *coverage) {
    json_t *never_ran = json_array();
    json_t *rings = json_array();
    VEC_EACH (site, coverage->never_ran) json_array_append_new(never_ran, json_with_site(writer, site, json_object()));
    VEC_EACH (ring, coverage->rings) {
        json_t *object = json_pack("{so sI sI sb}", "name", json_text(ring->name), "stages", (json_int_t)ring->stages,
                                   "waits", (json_int_t)ring->waits, "wrapped", ring->wrapped);
        json_array_append_new(rings, json_with_site(writer, &ring->site, object));
    }
    json_t *object = json_object();
    json_object_set_new(object, "ctas", json_integer((json_int_t)coverage->ctas));
    json_object_set_new(object, "scenarios", json_integer((json_int_t)coverage->scenarios));
    json_object_set_new(object, "models", json_integer((json_int_t)coverage->models));
    json_object_set_new(object, "steps", json_integer((json_int_t)coverage->steps));
    json_object_set_new(object, "transitions", json_integer((json_int_t)coverage->transitions));
    json_object_set_new(object, "most_tiles", json_integer(coverage->most_tiles));
    json_object_set_new(object, "sync_instructions", json_integer((json_int_t)coverage->sync_sites));
    json_object_set_new(object, "never_ran", never_ran);
    json_object_set_new(object, "rings", rings);
    return object;
}

static json_t *json_of_launch(Writer *writer) {
    const Report *report = writer->report;
    json_t *obstacles = json_array();
    json_t *assumed = json_array();
    VEC_EACH (obstacle, report->obstacles) {
        json_t *object = json_pack("{so}", "message", json_text(obstacle->message));
        json_array_append_new(obstacles, json_with_site(writer, &obstacle->site, object));
    }
    for (Assumption assumption = 1; assumption < ASSUMPTION_END; assumption++)
        if (report->relied_on[assumption])
            json_array_append_new(assumed, json_string(assumption_info(assumption)->name));
    json_t *object = json_object();
    json_object_set_new(object, "verdict", json_string(verdict_name(report_verdict(report))));
    json_object_set_new(object, "kernel", json_text(report->kernel));
    json_object_set_new(object, "name", json_text(kernel_in_brief(writer->arena, report)));
    json_object_set_new(object, "ptx", json_text(report->ptx_path));
    json_object_set_new(object, "description", json_text(report->launch));
    json_object_set_new(object, "arguments", json_text(report->arguments));
    json_object_set_new(object, "sweep", json_text(report->sweep));
    json_object_set_new(object, "search", json_text(report->search));
    json_object_set_new(object, "obstacles", obstacles);
    json_object_set_new(object, "assumptions", assumed);
    json_object_set_new(object, "notes", json_of_strings(report->notes));
    if (report->caveat) json_object_set_new(object, "caveat", json_text(report->caveat));
    json_object_set_new(object, "coverage", json_of_coverage(writer, &report->coverage));
    json_object_set_new(object, "protocol", json_of_steps(writer, report->protocol.at, report->protocol.count));
    if (writer->for_page) add_wording(writer, object);
    return object;
}

json_t *json_of_run(Writer *writer) {
    const Reports *reports = writer->reports;
    json_t *findings = json_array();
    json_t *launches = json_array();
    VEC_EACH (report, *reports) {
        writer_begin_report(writer, report);
        VEC_EACH (finding, report->findings) json_array_append_new(findings, json_of_finding(writer, finding));
        json_array_append_new(launches, json_of_launch(writer));
    }
    const Report *smallest = reports_smallest_failing(reports);
    return json_pack("{si ss ss so so so}", "version", JSON_REPORT_VERSION, "warpspin", WARPSPIN_VERSION, "verdict",
                     verdict_name(reports_verdict(reports)), "smallest_failing",
                     json_unless_negative(smallest ? (int)(smallest - reports->at) : -1), "findings", findings,
                     "launches", launches);
}

void write_json(Writer *writer) { WRITE(writer, "%s", json_to_text(writer->arena, json_of_run(writer))); }
