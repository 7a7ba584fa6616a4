/* The inverse of json.c, for `merge` and for the results of workers. After a fault the accessors return harmless
 * values, so that only the end of a document needs a test. */
#include "reports/json_read.h"

#include "reports/wording.h"
#include <assert.h>
#include <glib.h>

typedef struct {
    Arena *arena;
    Diag *diag;
    const char *path;
} Reader;

json_t *json_read_file(Diag *diag, const char *path, const char *what) {
    g_autofree char *text = NULL;
    g_autoptr(GError) failure = NULL;
    size_t size;
    if (!g_file_get_contents(path, &text, &size, &failure)) {
        diag_error(diag, NOWHERE, "%s", failure->message);
        return NULL;
    }
    size_t mark = g_str_has_prefix(text, "\uFEFF") ? strlen("\uFEFF") : 0;
    json_error_t error;
    json_t *value = json_loadb(text + mark, size - mark, JSON_REJECT_DUPLICATES, &error);
    if (!value) diag_error(diag, (Loc){path, error.line, error.column}, "not %s: %s", what, error.text);
    return value;
}

static bool expect(const Reader *reader, bool holds, const char *name) {
    return holds || diag_error(reader->diag, (Loc){.file = reader->path},
                               "the report is damaged: a field \"%s\" is missing or wrong", name);
}

static bool is_null(const json_t *object, const char *name) { return json_is_null(json_object_get(object, name)); }

/* For the fields that the first release did not write. */
static bool has(const json_t *object, const char *name) {
    return json_object_get(object, name) && !is_null(object, name);
}

static const char *text_of(const Reader *reader, const json_t *value, const char *name) {
    return expect(reader, json_is_string(value), name) ? arena_strdup(reader->arena, json_string_value(value)) : "";
}

static const char *text(const Reader *reader, const json_t *object, const char *name) {
    return text_of(reader, json_object_get(object, name), name);
}

static const char *text_or_null(const Reader *reader, const json_t *object, const char *name) {
    return is_null(object, name) ? NULL : text(reader, object, name);
}

static uint64_t number(const Reader *reader, const json_t *object, const char *name) {
    const json_t *value = json_object_get(object, name);
    bool is_natural = json_is_integer(value) && json_integer_value(value) >= 0;
    return expect(reader, is_natural, name) ? (uint64_t)json_integer_value(value) : 0;
}

static int small_number(const Reader *reader, const json_t *object, const char *name) {
    uint64_t value = number(reader, object, name);
    return expect(reader, value <= INT32_MAX, name) ? (int)value : 0;
}

static int index_or_none(const Reader *reader, const json_t *object, const char *name) {
    return is_null(object, name) ? -1 : small_number(reader, object, name);
}

static const json_t *list(const Reader *reader, const json_t *object, const char *name) {
    const json_t *value = json_object_get(object, name);
    return expect(reader, json_is_array(value), name) ? value : NULL;
}

/* `item` is each element of the list `name` in turn. */
#define JSON_EACH(item, reader, object, name)                                                                          \
    for (size_t item##_index = 0, item##_count = json_array_size(list(reader, object, name));                          \
         item##_index < item##_count; item##_index++)                                                                  \
        for (const json_t *item = json_array_get(json_object_get(object, name), item##_index); item; item = NULL)

/* The value of an enumeration, below `count`, to which `name_of` gives the field's text. */
#define CHOICE(reader, object, name, name_of, count)                                                                   \
    ({                                                                                                                 \
        const char *wanted_ = text(reader, object, name);                                                              \
        unsigned value_ = 0;                                                                                           \
        while (value_ < (count) && !g_str_equal(wanted_, name_of(value_))) value_++;                                   \
        expect(reader, value_ < (count), name) ? value_ : 0;                                                           \
    })

static Strings texts(const Reader *reader, const json_t *object, const char *name) {
    Strings strings = {0};
    JSON_EACH (item, reader, object, name) VEC_PUSH(reader->arena, strings, text_of(reader, item, name));
    return strings;
}

static Assumption assumption_of(const Reader *reader, const char *name) {
    Assumption assumption = name ? assumption_named(name) : ASSUME_NOTHING;
    expect(reader, !name || assumption != ASSUME_NOTHING, "assumption");
    return assumption;
}

static Site read_site(const Reader *reader, const json_t *object) {
    Site site = {small_number(reader, object, "ptx_line"), text_or_null(reader, object, "opcode"), NULL};
    const SourceLine **link = &site.source;
    JSON_EACH (item, reader, object, "source") {
        SourceLine *frame = NEW(reader->arena, SourceLine);
        frame->file = text_or_null(reader, item, "file");
        frame->line = small_number(reader, item, "line");
        frame->function = text_or_null(reader, item, "function");
        if (json_object_get(item, "loc_line")) frame->loc_line = small_number(reader, item, "loc_line");
        frame->is_wrapper = json_is_true(json_object_get(item, "wrapper"));
        *link = frame;
        link = &frame->caller;
    }
    return site;
}

static ScheduleStep read_step(const Reader *reader, const json_t *object) {
    return (ScheduleStep){read_site(reader, object),
                          text_or_null(reader, object, "who"),
                          text_or_null(reader, object, "what"),
                          CHOICE(reader, object, "mark", mark_name, STEP_FAILS + 1),
                          index_or_none(reader, object, "released_by"),
                          text_or_null(reader, object, "unit"),
                          .nth = has(object, "iteration") ? (unsigned)small_number(reader, object, "iteration") + 1 : 0,
                          .runs = has(object, "runs") ? (unsigned)small_number(reader, object, "runs") : 0};
}

static FindingSite read_finding_site(const Reader *reader, const json_t *object) {
    return (FindingSite){read_site(reader, object), text_or_null(reader, object, "who"),
                         text_or_null(reader, object, "what")};
}

static Finding read_finding(const Reader *reader, const json_t *object) {
    Arena *arena = reader->arena;
    Finding finding = {.kind = CHOICE(reader, object, "kind", kind_name, KIND_COUNT),
                       .severity = CHOICE(reader, object, "severity", severity_name, SEVERITY_WARNING + 1),
                       .assumption = assumption_of(reader, text_or_null(reader, object, "assumption")),
                       .message = text(reader, object, "message"),
                       .inputs = texts(reader, object, "inputs"),
                       .notes = texts(reader, object, "notes")};
    if (has(object, "help")) finding.help = text(reader, object, "help");
    JSON_EACH (item, reader, object, "sites")
        if (!has(item, "is_cause")) VEC_PUSH(arena, finding.sites, read_finding_site(reader, item));
    if (has(object, "causes"))
        JSON_EACH (item, reader, object, "causes") VEC_PUSH(arena, finding.causes, read_finding_site(reader, item));
    JSON_EACH (item, reader, object, "schedule") VEC_PUSH(arena, finding.schedule, read_step(reader, item));
    JSON_EACH (item, reader, object, "waiters")
        VEC_PUSH(arena, finding.waiters,
                 (Waiter){read_site(reader, item), text_or_null(reader, item, "who"),
                          text_or_null(reader, item, "barrier"), index_or_none(reader, item, "phase"),
                          text_or_null(reader, item, "missing")});
    return finding;
}

static Coverage read_coverage(const Reader *reader, const json_t *object) {
    Coverage coverage = {.sync_sites = number(reader, object, "sync_instructions"),
                         .most_tiles = (unsigned)small_number(reader, object, "most_tiles"),
                         .ctas = number(reader, object, "ctas"),
                         .scenarios = number(reader, object, "scenarios"),
                         .models = number(reader, object, "models"),
                         .steps = number(reader, object, "steps"),
                         .transitions = number(reader, object, "transitions")};
    JSON_EACH (item, reader, object, "never_ran") VEC_PUSH(reader->arena, coverage.never_ran, read_site(reader, item));
    JSON_EACH (item, reader, object, "rings")
        VEC_PUSH(reader->arena, coverage.rings,
                 (Ring){text_or_null(reader, item, "name"), read_site(reader, item),
                        (unsigned)small_number(reader, item, "stages"), (unsigned)small_number(reader, item, "waits"),
                        json_is_true(json_object_get(item, "wrapped"))});
    return coverage;
}

static Report read_launch(const Reader *reader, const json_t *object) {
    Report report = {.kernel = text_or_null(reader, object, "kernel"),
                     .ptx_path = text_or_null(reader, object, "ptx"),
                     .launch = text_or_null(reader, object, "description"),
                     .search = text_or_null(reader, object, "search"),
                     .sweep = text_or_null(reader, object, "sweep"),
                     .notes = texts(reader, object, "notes"),
                     .coverage = read_coverage(reader, json_object_get(object, "coverage"))};
    if (has(object, "arguments")) report.arguments = text(reader, object, "arguments");
    if (json_object_get(object, "caveat")) report.caveat = text(reader, object, "caveat");
    JSON_EACH (item, reader, object, "obstacles")
        VEC_PUSH(reader->arena, report.obstacles, (Obstacle){text(reader, item, "message"), read_site(reader, item)});
    JSON_EACH (item, reader, object, "assumptions")
        report.relied_on[assumption_of(reader, text_of(reader, item, "assumptions"))] = true;
    JSON_EACH (item, reader, object, "protocol") VEC_PUSH(reader->arena, report.protocol, read_step(reader, item));
    return report;
}

bool reports_from_json(Arena *arena, Diag *diag, const char *path, const json_t *document, Reports *reports) {
    const Reader *reader = &(Reader){arena, diag, path};
    *reports = (Reports){0};
    expect(reader, number(reader, document, "version") == JSON_REPORT_VERSION, "version");
    JSON_EACH (item, reader, document, "launches") VEC_PUSH(arena, *reports, read_launch(reader, item));
    JSON_EACH (item, reader, document, "findings") {
        uint64_t launch = number(reader, item, "launch");
        if (launch >= reports->count) return expect(reader, false, "launch");
        VEC_PUSH(arena, reports->at[launch].findings, read_finding(reader, item));
    }
    /* A finding or an obstacle that was lost must not leave a launch verified. */
    VEC_EACH (report, *reports) {
        const json_t *launch = json_array_get(json_object_get(document, "launches"), (size_t)(report - reports->at));
        expect(reader, g_str_equal(text(reader, launch, "verdict"), verdict_name(report_verdict(report))), "verdict");
    }
    return !diag->failed;
}

Report report_from_own_json(Arena *arena, const char *text) {
    json_auto_t *document = json_loads(text, 0, NULL);
    Reports reports;
    Diag diag = {0};
    if (!reports_from_json(arena, &diag, "a worker's report", document, &reports)) g_error("%s", diag.text);
    assert(reports.count == 1);
    return reports.at[0];
}

bool mutation_from_json(Arena *arena, Diag *diag, const char *path, const json_t *document, Mutation *mutation) {
    const Reader *reader = &(Reader){arena, diag, path};
    Reports reports;
    if (!reports_from_json(arena, diag, path, json_object_get(document, "check"), &reports)) return false;
    if (reports.count != 1) return expect(reader, false, "launches");
    *mutation = (Mutation){.report = reports.at[0], .shortfall = text_or_null(reader, document, "shortfall")};
    JSON_EACH (item, reader, document, "mutants")
        VEC_PUSH(arena, mutation->mutants,
                 (Mutant){.remark = {read_site(reader, item), text(reader, item, "who"), text(reader, item, "what")},
                          .kind = CHOICE(reader, item, "edit", mutant_kind_name, MUTANT_KINDS),
                          .outcome = CHOICE(reader, item, "outcome", mutant_outcome_name, MUTANT_OUTCOMES),
                          .reason = text_or_null(reader, item, "reason"),
                          .skeletons = texts(reader, item, "skeletons")});
    return !diag->failed;
}
