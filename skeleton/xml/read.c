/* Reads the declarations of a skeleton. An element may refer only to what comes before it, so one pass reads and checks
 * a file of any size. */
#include "skeleton/xml.h"
#include "skeleton/xml/reading.h"
#include "skeleton/xml/times.h"
#include <assert.h>

enum { MOST_RUNS = 1 << 24, MOST_WARPS = 1 << 22 };
/* <skeleton>, <cta>, <warp> and an op, besides the statements around that. */
enum { DEEPEST = 4 + DEEPEST_STATEMENT + 1 };

typedef struct Document Document;
typedef bool Handler(Document *document, XmlElement *element);

typedef struct {
    const char *name, *parent;
    Handler *start, *end;
} Rule;

/* What only the declarations need. */
struct Document {
    Reading *reading;
    const Rule *open[DEEPEST];
    size_t depth;
    Strings files, functions;
    VEC(Run) runs; /* of the open shape */
    size_t all_runs;
    const SourceLine **next_frame; /* the end of the open site's chain */
    uint32_t warps_seen;           /* a bit for each warp of the open CTA */
};

static bool start_skeleton(Document *document, XmlElement *element) {
    Reading *reading = document->reading;
    uint32_t version;
    if (!take_number(reading, element, "version", 1, UINT32_MAX, &version)) return false;
    if (version > SKELETON_VERSION)
        return FAIL("has version %u, but this warpspin reads only up to version %d", version, SKELETON_VERSION);
    reading->version = version;
    return take_fields(reading, element, skeleton_fields, reading->skeleton);
}

static bool end_skeleton(Document *document, XmlElement *element) {
    Reading *reading = document->reading;
    const Skeleton *skeleton = reading->skeleton;
    if (!skeleton->ctas.count || skeleton->ctas.count % skeleton->cluster_size)
        return FAIL("has %zu CTAs, but needs one or more whole clusters of %u", skeleton->ctas.count,
                    skeleton->cluster_size);
    return reading->highest_cta < skeleton->ctas.count ||
           diag_error(reading->diag, reading->highest_cta_loc, "there is no CTA %u", reading->highest_cta);
}

static bool add_name(Reading *reading, XmlElement *element, Ids *ids, Strings *names) {
    const char *name = xml_take(element, "name");
    if (!name) return FAIL("needs the attribute %s", "name");
    VEC_PUSH(reading->scratch, *names, arena_strdup(reading->arena, name));
    return declare(reading, element, ids);
}

static bool start_file(Document *document, XmlElement *element) {
    Reading *reading = document->reading;
    return add_name(reading, element, &reading->file_ids, &document->files);
}

static bool start_function(Document *document, XmlElement *element) {
    Reading *reading = document->reading;
    return add_name(reading, element, &reading->function_ids, &document->functions);
}

static bool start_site(Document *document, XmlElement *element) {
    Reading *reading = document->reading;
    Skeleton *skeleton = reading->skeleton;
    const char *sync = xml_take(element, "sync");
    if (sync && g_str_equal(sync, "true"))
        VEC_PUSH(reading->arena, skeleton->sync_sites, (uint32_t)skeleton->sites.count);
    else if (sync && !g_str_equal(sync, "false"))
        return FAIL("has sync=\"%s\", but that takes true or false", sync);
    VEC_PUSH(reading->arena, skeleton->sites, (Site){.opcode = ""});
    document->next_frame = &VEC_LAST(skeleton->sites).source;
    return declare(reading, element, &reading->site_ids) &&
           take_fields(reading, element, site_fields, &VEC_LAST(skeleton->sites));
}

static bool start_source(Document *document, XmlElement *element) {
    Reading *reading = document->reading;
    uint32_t file, function;
    if (!take_reference(reading, element, "file", &reading->file_ids, true, &file) ||
        !take_reference(reading, element, "function", &reading->function_ids, false, &function))
        return false;
    SourceLine *frame = NEW(reading->arena, SourceLine);
    frame->file = document->files.at[file - 1];
    frame->function = function ? document->functions.at[function - 1] : NULL;
    *document->next_frame = frame;
    document->next_frame = &frame->caller;
    return take_fields(reading, element, source_fields, frame);
}

static bool start_shape(Document *document, XmlElement *element) {
    Reading *reading = document->reading;
    document->runs.count = 0;
    return declare(reading, element, &reading->shape_ids);
}

static bool start_run(Document *document, XmlElement *element) {
    Reading *reading = document->reading;
    Stripe stripe = DEFAULT_STRIPE;
    if (!take_fields(reading, element, stripe_fields, &stripe)) return false;
    document->all_runs += stripe.count;
    if (document->all_runs > MOST_RUNS) return FAIL("takes the shapes past the limit of %d runs", MOST_RUNS);
    if (stripe.count > 1 && stripe.stride > (INT64_C(1) << 60) / stripe.count) return FAIL("%s", "reaches too far");
    if (document->runs.count && stripe.first.offset < VEC_LAST(document->runs).offset)
        return FAIL("%s", "starts before the last run above it; runs go by offset");
    for (Run run = stripe.first; stripe.count--; run.offset += stripe.stride) {
        if (!run.lanes) return FAIL("%s", "leaves a run with no lanes");
        VEC_PUSH(reading->scratch, document->runs, run);
        run.lanes = lanes_shifted(run.lanes, stripe.lane_stride);
    }
    return true;
}

static bool end_shape(Document *document, G_GNUC_UNUSED XmlElement *element) {
    Reading *reading = document->reading;
    static const Run none;
    const Run *runs = document->runs.count ? document->runs.at : &none;
    uint32_t index = skeleton_shape(reading->arena, reading->skeleton, runs, document->runs.count);
    VEC_PUSH(reading->scratch, reading->shape_ids.meanings, index);
    Reach reach = {runs->offset, runs->offset};
    VEC_EACH (run, document->runs) reach.high = MAX(reach.high, run->offset + run->length);
    if (index == reading->reaches.count) VEC_PUSH(reading->scratch, reading->reaches, reach);
    return true;
}

static bool start_fault(Document *document, XmlElement *element) {
    Reading *reading = document->reading;
    VEC_PUSH(reading->arena, reading->skeleton->faults, (Fault){0});
    VEC_PUSH(reading->scratch, reading->fault_ids.meanings, reading->fault_ids.count);
    Fault *fault = &VEC_LAST(reading->skeleton->faults);
    return declare(reading, element, &reading->fault_ids) && take_fields(reading, element, fault_fields, fault) &&
           take_reference(reading, element, "other_site", &reading->site_ids, false, &fault->other_site);
}

static bool start_region(Document *document, XmlElement *element) {
    Reading *reading = document->reading;
    VEC_PUSH(reading->arena, reading->skeleton->regions, (Region){0});
    return take_fields(reading, element, region_fields, &VEC_LAST(reading->skeleton->regions));
}

static bool start_apart(Document *document, XmlElement *element) {
    Reading *reading = document->reading;
    VEC_PUSH(reading->arena, reading->skeleton->apart, (Apart){0});
    return take_fields(reading, element, apart_fields, &VEC_LAST(reading->skeleton->apart));
}

static bool start_cta(Document *document, XmlElement *element) {
    Reading *reading = document->reading;
    Skeleton *skeleton = reading->skeleton;
    if ((skeleton->ctas.count + 1) * skeleton->warps_per_cta > MOST_WARPS)
        return FAIL("is past the limit of %d warps", MOST_WARPS);
    Cta cta = DEFAULT_CTA;
    cta.warps = NEW_ARRAY(reading->arena, Warp, skeleton->warps_per_cta);
    for (uint32_t i = 0; i < skeleton->warps_per_cta; i++) cta.warps[i] = DEFAULT_WARP;
    VEC_PUSH(reading->arena, skeleton->ctas, cta);
    document->warps_seen = 0;
    return take_fields(reading, element, cta_fields, &VEC_LAST(skeleton->ctas));
}

static bool start_warp(Document *document, XmlElement *element) {
    Reading *reading = document->reading;
    uint32_t index;
    if (!take_number(reading, element, "index", 0, reading->skeleton->warps_per_cta - 1, &index)) return false;
    if (document->warps_seen >> index & 1) return FAIL("repeats the index %u", index);
    document->warps_seen |= UINT32_C(1) << index;
    Warp *warp = &VEC_LAST(reading->skeleton->ctas).warps[index];
    start_warp_listing(reading, element, index);
    return take_fields(reading, element, warp_fields, warp);
}

static bool on_role(Document *document, XmlElement *element) { return start_role(document->reading, element); }
static bool after_role(Document *document, XmlElement *element) { return end_role(document->reading, element); }
static bool on_statement(Document *document, XmlElement *element) {
    return start_statement(document->reading, element);
}
static bool after_statement(Document *document, XmlElement *element) {
    return end_statement(document->reading, element);
}

static const Rule rules[] = {
    {"skeleton", NULL, start_skeleton, end_skeleton},
    {"region", "skeleton", start_region, NULL},
    {"file", "skeleton", start_file, NULL},
    {"function", "skeleton", start_function, NULL},
    {"site", "skeleton", start_site, NULL},
    {"source", "site", start_source, NULL},
    {"shape", "skeleton", start_shape, end_shape},
    {"run", "shape", start_run, NULL},
    {"fault", "skeleton", start_fault, NULL},
    {"apart", "skeleton", start_apart, NULL},
    {"cta", "skeleton", start_cta, NULL},
    {"warp", "cta", start_warp, NULL},
    {"role", "skeleton", on_role, after_role},
};
static const Rule compound_rule = {"a loop or an if", NULL, on_statement, after_statement};
static const Rule op_rule = {"an op", NULL, on_statement, after_statement};

static const Rule *rule_for(const Rule *parent, const char *name) {
    if (parent && (parent == &compound_rule || parent->start == start_warp || parent->start == on_role))
        return g_str_equal(name, "loop") || g_str_equal(name, "if") ? &compound_rule : &op_rule;
    for (const Rule *rule = rules; rule < rules + LENGTH(rules); rule++)
        if (g_strcmp0(rule->parent, parent ? parent->name : NULL) == 0 && g_str_equal(rule->name, name)) return rule;
    return NULL;
}

static bool on_start(void *data, XmlElement *element) {
    Document *document = data;
    Reading *reading = document->reading;
    const Rule *parent = document->depth ? document->open[document->depth - 1] : NULL;
    const Rule *rule = rule_for(parent, element->name);
    if (!rule && !parent) return FAIL("%s", "is not <skeleton>");
    if (!rule) return FAIL("does not belong in %s", parent->name);
    assert(document->depth < DEEPEST);
    document->open[document->depth++] = rule;
    if (!rule->start(document, element)) return false;
    for (size_t i = 0; i < element->count; i++)
        if (!element->attributes[i].taken) return FAIL("has no attribute %s", element->attributes[i].name);
    return true;
}

static bool on_end(void *data, XmlElement *element) {
    Document *document = data;
    const Rule *rule = document->open[--document->depth];
    return !rule->end || rule->end(document, element);
}

const Skeleton *skeleton_read_within(Arena *arena, Diag *diag, const char *path, uint32_t most_ops) {
    Skeleton *skeleton = NEW(arena, Skeleton);
    *skeleton = DEFAULT_SKELETON;
    skeleton->ptx_path = arena_strdup(arena, path);
    skeleton->launch = "as the skeleton has it";
    skeleton->flow.is_by_statement = true;
    VEC_PUSH(arena, skeleton->flow.loops, (FlowLoop){0});
    Reading reading = {arena,
                       arena_new(),
                       diag,
                       skeleton,
                       .file_ids.noun = "file",
                       .function_ids.noun = "function",
                       .site_ids.noun = "site",
                       .shape_ids.noun = "shape",
                       .fault_ids.noun = "fault",
                       .most_ops = most_ops};
    bool read = xml_stream(diag, path, (XmlHandlers){on_start, on_end}, &(Document){.reading = &reading});
    arena_free(reading.scratch);
    if (!read) return NULL;
    if (!reading.has_all_times && !skeleton->apart.count) recover_times(skeleton);
    return skeleton;
}

const Skeleton *skeleton_read(Arena *arena, Diag *diag, const char *path) {
    return skeleton_read_within(arena, diag, path, MOST_PROGRAM_OPS);
}
