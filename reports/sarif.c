/* SARIF 2.1.0: a rule for each kind, a result for each finding, and a thread flow for each actor of its schedule. */
#include "base/version.h"
#include "reports/baseline.h"
#include "reports/facts.h"
#include "reports/help.h"
#include "reports/writer.h"

#define SCHEMA "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

/* In a message, braces mark a placeholder and "[a](b)" a link. */
static json_t *message(Writer *writer, const char *text) {
    g_autoptr(GString) plain = g_string_new(printable(writer->arena, text));
    g_string_replace(plain, "{", "{{", 0);
    g_string_replace(plain, "}", "}}", 0);
    g_string_replace(plain, "](", "] (", 0);
    return json_pack("{ss}", "text", plain->str);
}

/* A relative path stays relative, which lets a code host match it to the repository. */
static json_t *physical_location(Loc loc) {
    g_autofree char *path = g_uri_escape_string(loc.file, "/", false);
    json_t *artifact = g_path_is_absolute(loc.file) ? json_pack("{ss+}", "uri", "file://", path)
                                                    : json_pack("{ss ss}", "uri", path, "uriBaseId", "%SRCROOT%");
    return json_pack("{so so*}", "artifactLocation", artifact, "region",
                     loc.line > 0 ? json_pack("{si}", "startLine", loc.line) : NULL);
}

static json_t *location(Writer *writer, Loc loc, const char *text) {
    return json_pack("{so* so*}", "physicalLocation", loc.file ? physical_location(loc) : NULL, "message",
                     text ? message(writer, text) : NULL);
}

static json_t *site_location(Writer *writer, const Site *site, const char *text) {
    return location(writer, site_loc(writer->arena, writer->report, site), text);
}

static const char *labelled(Writer *writer, const char *label, const char *text) {
    return arena_printf(writer->arena, "%s: %s", printable(writer->arena, label), printable(writer->arena, text));
}

/* The id keeps two equal locations distinct, as the schema demands. */
static void add_related(json_t *related, json_t *place) {
    json_object_set_new(place, "id", json_integer((json_int_t)json_array_size(related)));
    json_array_append_new(related, place);
}

static void add_related_site(Writer *writer, json_t *related, const Site *site, const char *text) {
    Chain chain = site_chain(writer->arena, site);
    if (!chain.own.count) add_related(related, site_location(writer, site, text));
    VEC_EACH (frame, chain.own) {
        Loc loc = {tidy_path(writer->arena, (*frame)->file), (*frame)->line, 0};
        add_related(related, location(writer, loc, text));
    }
}

static json_t *related_locations(Writer *writer, const Finding *finding) {
    json_t *related = json_array();
    ShownSites sites = shown_sites(writer->arena, finding);
    VEC_EACH (site, sites) add_related_site(writer, related, &(*site)->site, remark_text(writer->arena, *site));
    VEC_EACH (waiter, finding->waiters) {
        const char *what =
            arena_printf(writer->arena, "waits on %s, missing %s", printable(writer->arena, waiter->barrier),
                         printable(writer->arena, waiter->missing));
        add_related_site(writer, related, &waiter->site, labelled(writer, waiter->who, what));
    }
    return related;
}

static json_t *code_flows(Writer *writer, const Finding *finding) {
    if (!finding->schedule.count) return NULL;
    Actors actors = schedule_actors(writer->arena, finding->schedule.at, finding->schedule.count);
    json_t *threads = json_array();
    VEC_EACH (name, actors.names)
        json_array_append_new(threads, json_pack("{ss so s[]}", "id", printable(writer->arena, *name), "message",
                                                 message(writer, *name), "locations"));
    for (size_t i = 0; i < finding->schedule.count; i++) {
        const ScheduleStep *step = &finding->schedule.at[i];
        bool marked = step->mark != STEP_RUNS;
        const char *text = step_deed(writer->arena, step);
        if (marked) text = labelled(writer, mark_name(step->mark), text);
        json_t *steps = json_object_get(json_array_get(threads, actors.of_step.at[i]), "locations");
        json_array_append_new(steps, json_pack("{so sI ss}", "location", site_location(writer, &step->site, text),
                                               "executionOrder", (json_int_t)i + 1, "importance",
                                               marked ? "essential" : "important"));
    }
    return json_pack("[{so}]", "threadFlows", threads);
}

static const char *full_message(Writer *writer, const Finding *finding) {
    Arena *arena = writer->arena;
    Strings sentences = {0};
    VEC_PUSH(arena, sentences, finding->message);
    VEC_EACH (cause, finding->causes) VEC_PUSH(arena, sentences, labelled(writer, "Cause", remark_text(arena, cause)));
    VEC_PUSH(arena, sentences, labelled(writer, "Help", finding_help(finding)));
    if (writer->report->sweep) VEC_PUSH(arena, sentences, labelled(writer, "Found with", writer->report->sweep));
    VEC_EACH (input, finding->inputs) VEC_PUSH(arena, sentences, labelled(writer, "Input", *input));
    VEC_EACH (note, finding->notes) VEC_PUSH(arena, sentences, labelled(writer, "Note", *note));
    const char *advice = assumption_advice(arena, finding);
    if (advice) VEC_PUSH(arena, sentences, labelled(writer, "Assumption", advice));
    return arena_printf(arena, "%s.", joined(arena, sentences, ". "));
}

static json_t *result(Writer *writer, const Finding *finding) {
    json_t *object =
        json_pack("{ss si ss so s[o] so so*}", "ruleId", kind_name(finding->kind), "ruleIndex", (int)finding->kind,
                  "level", severity_name(finding->severity), "message", message(writer, full_message(writer, finding)),
                  "locations", site_location(writer, headline_site(finding), NULL), "relatedLocations",
                  related_locations(writer, finding), "codeFlows", code_flows(writer, finding));
    const char *fingerprint = finding_fingerprint(&writer->sources, writer->report, finding);
    json_object_set_new(object, "partialFingerprints", json_pack("{ss}", "warpspin/v1", fingerprint));
    return object;
}

static json_t *rule(Writer *writer, FindingKind kind) {
    const char *manual = kind_manual(writer->arena, kind);
    const char *description = arena_printf(writer->arena, "%s To mend it, %s.", kind_summary(kind), kind_remedy(kind));
    json_t *help = message(
        writer, arena_printf(writer->arena, "%s `warpspin explain %s` says more.", description, kind_name(kind)));
    json_object_set_new(help, "markdown", json_text(manual));
    return json_pack("{ss s{ss} so so}", "id", kind_name(kind), "shortDescription", "text", kind_summary(kind),
                     "fullDescription", message(writer, description), "help", help);
}

static json_t *rules(Writer *writer) {
    json_t *array = json_array();
    for (FindingKind kind = 0; kind < KIND_COUNT; kind++) json_array_append_new(array, rule(writer, kind));
    return array;
}

/* GitHub makes an alert of every result, suppressed or not, so those that a baseline accepts are only counted. */
static size_t add_results(Writer *writer, json_t *results) {
    size_t accepted = 0;
    VEC_EACH (finding, writer->report->findings) {
        if (writer_has_shown(writer, finding)) continue;
        accepted += finding->accepted;
        if (!finding->accepted) json_array_append_new(results, result(writer, finding));
    }
    return accepted;
}

void write_sarif(Writer *writer) {
    json_t *results = json_array();
    json_t *obstacles = json_array();
    json_t *checked = json_array();
    size_t accepted = 0;
    VEC_EACH (report, *writer->reports) {
        writer_begin_report(writer, report);
        accepted += add_results(writer, results);
        json_array_append_new(checked, json_text(report_facts(writer->arena, report, true).at[0].text));
        VEC_EACH (obstacle, report->obstacles)
            json_array_append_new(obstacles, json_pack("{ss so s[o]}", "level", "error", "message",
                                                       message(writer, obstacle->message), "locations",
                                                       site_location(writer, &obstacle->site, NULL)));
    }
    /* No results must not read as "verified" when the check did not finish. */
    json_t *invocation = json_pack("{sb so}", "executionSuccessful", json_array_size(obstacles) == 0,
                                   "toolExecutionNotifications", obstacles);
    json_t *driver = json_pack("{ss ss so}", "name", "warpspin", "version", WARPSPIN_VERSION, "rules", rules(writer));
    json_t *run = json_pack("{s{so} s[o] so s{ss sI so}}", "tool", "driver", driver, "invocations", invocation,
                            "results", results, "properties", "verdict", verdict_name(reports_verdict(writer->reports)),
                            "accepted", (json_int_t)accepted, "checked", checked);
    WRITE(writer, "%s",
          json_to_text(writer->arena, json_pack("{ss ss s[o]}", "$schema", SCHEMA, "version", "2.1.0", "runs", run)));
}
