/* An element may refer only to ids that come before it, so one pass reads and checks a file of any size. */
#include "skeleton/xml.h"
#include "skeleton/xml_check.h"
#include "skeleton/xml_fields.h"
#include "skeleton/xml_stream.h"

enum { MOST_RUNS = 1 << 24, MOST_WARPS = 1 << 22, DEEPEST = 4 };

typedef struct {
    const char *noun;
    Map index; /* from an id to 1 + its number */
    uint32_t count;
} Ids;

typedef struct Reading Reading;
typedef bool Handler(Reading *reading, XmlElement *element);

typedef struct {
    const char *name, *parent;
    Handler *start, *end;
} Rule;

struct Reading {
    Arena *arena, *scratch;
    Diag *diag;
    Skeleton *skeleton;
    const Rule *open[DEEPEST];
    size_t depth;
    Ids file_ids, function_ids, site_ids, shape_ids, fault_ids;
    Strings files, functions;
    Indexes shapes; /* for each shape id; equal shapes share an index */
    VEC(Reach) reaches;
    VEC(Run) runs; /* of the open shape */
    size_t all_runs;
    const SourceLine **next_frame; /* the end of the open site's chain */
    Warp *warp;
    uint32_t warps_seen;            /* a bit for each warp of the open CTA */
    uint32_t lane_times[WARP_SIZE]; /* of each lane's last op in the open warp */
    uint32_t highest_cta;           /* that an op names, and where */
    Loc highest_cta_loc;
    uint32_t version;
};

#define FAIL(format, ...) diag_error(reading->diag, element->loc, "<%s> " format, element->name, __VA_ARGS__)

static bool take_fields(Reading *reading, XmlElement *element, const Field *fields, void *record) {
    for (const Field *field = fields; field->name; field++) {
        const char *text = xml_take(element, field->name);
        if (!text && field->required) return FAIL("needs the attribute %s", field->name);
        if (text && !field_parse(reading->arena, field, text, record))
            return FAIL("has %s=\"%s\", but that takes %s", field->name, text,
                        field_expectation(reading->scratch, field));
    }
    return true;
}

static bool take_number(Reading *reading, XmlElement *element, const char *name, int64_t least, int64_t most,
                        uint32_t *number) {
    const Field fields[] = {{name, 0, sizeof *number, FIELD_NUMBER, least, most, .required = true}, {0}};
    return take_fields(reading, element, fields, number);
}

static bool declare(Reading *reading, XmlElement *element, Ids *ids) {
    const char *id = xml_take(element, "id");
    if (!id) return FAIL("needs the attribute %s", "id");
    uint32_t *slot = map_slot(reading->scratch, &ids->index, id, strlen(id));
    if (*slot) return FAIL("repeats the id \"%s\"", id);
    *slot = ++ids->count;
    return true;
}

/* Sets `number` to 1 + the number of the id, or to 0 if an optional attribute is absent. */
static bool take_reference(Reading *reading, XmlElement *element, const char *name, const Ids *ids, bool required,
                           uint32_t *number) {
    const char *id = xml_take(element, name);
    *number = id ? map_get(&ids->index, id, strlen(id)) : 0;
    if (!id) return !required || FAIL("needs the attribute %s", name);
    return *number || FAIL("has %s=\"%s\", but no <%s> before it has that id", name, id, ids->noun);
}

static bool start_skeleton(Reading *reading, XmlElement *element) {
    uint32_t version;
    if (!take_number(reading, element, "version", 1, UINT32_MAX, &version)) return false;
    if (version > SKELETON_VERSION)
        return FAIL("has version %u, but this warpspin reads only up to version %d", version, SKELETON_VERSION);
    reading->version = version;
    return take_fields(reading, element, skeleton_fields, reading->skeleton);
}

static bool end_skeleton(Reading *reading, XmlElement *element) {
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

static bool start_file(Reading *reading, XmlElement *element) {
    return add_name(reading, element, &reading->file_ids, &reading->files);
}

static bool start_function(Reading *reading, XmlElement *element) {
    return add_name(reading, element, &reading->function_ids, &reading->functions);
}

static bool start_site(Reading *reading, XmlElement *element) {
    Skeleton *skeleton = reading->skeleton;
    const char *sync = xml_take(element, "sync");
    if (sync && g_str_equal(sync, "true"))
        VEC_PUSH(reading->arena, skeleton->sync_sites, (uint32_t)skeleton->sites.count);
    else if (sync && !g_str_equal(sync, "false"))
        return FAIL("has sync=\"%s\", but that takes true or false", sync);
    VEC_PUSH(reading->arena, skeleton->sites, (Site){.opcode = ""});
    reading->next_frame = &VEC_LAST(skeleton->sites).source;
    return declare(reading, element, &reading->site_ids) &&
           take_fields(reading, element, site_fields, &VEC_LAST(skeleton->sites));
}

static bool start_source(Reading *reading, XmlElement *element) {
    uint32_t file, function;
    if (!take_reference(reading, element, "file", &reading->file_ids, true, &file) ||
        !take_reference(reading, element, "function", &reading->function_ids, false, &function))
        return false;
    SourceLine *frame = NEW(reading->arena, SourceLine);
    frame->file = reading->files.at[file - 1];
    frame->function = function ? reading->functions.at[function - 1] : NULL;
    *reading->next_frame = frame;
    reading->next_frame = &frame->caller;
    return take_fields(reading, element, source_fields, frame);
}

static bool start_shape(Reading *reading, XmlElement *element) {
    reading->runs.count = 0;
    return declare(reading, element, &reading->shape_ids);
}

static bool start_run(Reading *reading, XmlElement *element) {
    Stripe stripe = DEFAULT_STRIPE;
    if (!take_fields(reading, element, stripe_fields, &stripe)) return false;
    reading->all_runs += stripe.count;
    if (reading->all_runs > MOST_RUNS) return FAIL("takes the shapes past the limit of %d runs", MOST_RUNS);
    if (stripe.count > 1 && stripe.stride > (INT64_C(1) << 60) / stripe.count) return FAIL("%s", "reaches too far");
    if (reading->runs.count && stripe.first.offset < VEC_LAST(reading->runs).offset)
        return FAIL("%s", "starts before the last run above it; runs go by offset");
    for (Run run = stripe.first; stripe.count--; run.offset += stripe.stride) {
        if (!run.lanes) return FAIL("%s", "leaves a run with no lanes");
        VEC_PUSH(reading->scratch, reading->runs, run);
        run.lanes = lanes_shifted(run.lanes, stripe.lane_stride);
    }
    return true;
}

static bool end_shape(Reading *reading, G_GNUC_UNUSED XmlElement *element) {
    static const Run none;
    const Run *runs = reading->runs.count ? reading->runs.at : &none;
    uint32_t index = skeleton_shape(reading->arena, reading->skeleton, runs, reading->runs.count);
    VEC_PUSH(reading->scratch, reading->shapes, index);
    Reach reach = {runs->offset, runs->offset};
    VEC_EACH (run, reading->runs) reach.high = MAX(reach.high, run->offset + run->length);
    if (index == reading->reaches.count) VEC_PUSH(reading->scratch, reading->reaches, reach);
    return true;
}

static bool start_fault(Reading *reading, XmlElement *element) {
    VEC_PUSH(reading->arena, reading->skeleton->faults, (Fault){0});
    Fault *fault = &VEC_LAST(reading->skeleton->faults);
    return declare(reading, element, &reading->fault_ids) && take_fields(reading, element, fault_fields, fault) &&
           take_reference(reading, element, "other_site", &reading->site_ids, false, &fault->other_site);
}

static bool start_region(Reading *reading, XmlElement *element) {
    VEC_PUSH(reading->arena, reading->skeleton->regions, (Region){0});
    return take_fields(reading, element, region_fields, &VEC_LAST(reading->skeleton->regions));
}

static bool start_role(Reading *reading, XmlElement *element) {
    VEC_PUSH(reading->arena, reading->skeleton->roles, (NamedRole){0});
    return take_fields(reading, element, role_fields, &VEC_LAST(reading->skeleton->roles));
}

static bool start_apart(Reading *reading, XmlElement *element) {
    VEC_PUSH(reading->arena, reading->skeleton->apart, (Apart){0});
    return take_fields(reading, element, apart_fields, &VEC_LAST(reading->skeleton->apart));
}

static bool start_cta(Reading *reading, XmlElement *element) {
    Skeleton *skeleton = reading->skeleton;
    if ((skeleton->ctas.count + 1) * skeleton->warps_per_cta > MOST_WARPS)
        return FAIL("is past the limit of %d warps", MOST_WARPS);
    Cta cta = DEFAULT_CTA;
    cta.warps = NEW_ARRAY(reading->arena, Warp, skeleton->warps_per_cta);
    for (uint32_t i = 0; i < skeleton->warps_per_cta; i++) cta.warps[i] = DEFAULT_WARP;
    VEC_PUSH(reading->arena, skeleton->ctas, cta);
    reading->warps_seen = 0;
    return take_fields(reading, element, cta_fields, &VEC_LAST(skeleton->ctas));
}

static bool start_warp(Reading *reading, XmlElement *element) {
    uint32_t index;
    if (!take_number(reading, element, "index", 0, reading->skeleton->warps_per_cta - 1, &index)) return false;
    if (reading->warps_seen >> index & 1) return FAIL("repeats the index %u", index);
    reading->warps_seen |= UINT32_C(1) << index;
    reading->warp = &VEC_LAST(reading->skeleton->ctas).warps[index];
    memset(reading->lane_times, 0, sizeof reading->lane_times);
    return take_fields(reading, element, warp_fields, reading->warp);
}

/* An op that a person adds may leave out its site, and then has that of the op before it. */
static bool take_op_references(Reading *reading, XmlElement *element, const Op *previous, Op *op) {
    uint32_t number;
    if (!take_reference(reading, element, "site", &reading->site_ids, !previous, &number)) return false;
    op->site = previous && !number ? previous->site : number - 1;
    if (op->kind == OP_ACCESS) {
        if (!take_reference(reading, element, "shape", &reading->shape_ids, true, &number)) return false;
        op->access.shape = reading->shapes.at[number - 1];
    } else if (op->kind == OP_FAULT || op->kind == OP_STOP) {
        if (!take_reference(reading, element, "fault", &reading->fault_ids, true, &number)) return false;
        op->fault.index = number - 1;
    }
    return true;
}

static bool keeps_time(Reading *reading, XmlElement *element, const Op *op) {
    EACH_LANE (lane, op->lanes) {
        if (op->time < reading->lane_times[lane])
            return FAIL("has time %u, after an op of time %u; an op that was moved should have no time", op->time,
                        reading->lane_times[lane]);
        reading->lane_times[lane] = op->time;
    }
    return true;
}

static bool start_op(Reading *reading, XmlElement *element) {
    const OpForm *form = op_forms;
    while (form->name && !g_str_equal(form->name, element->name)) form++;
    if (!form->name) return FAIL("%s", "is not an op");
    Field fields[MOST_OP_FIELDS];
    op_fields(form, fields);
    Warp *warp = reading->warp;
    const Op *previous = warp->ops.count ? &VEC_LAST(warp->ops) : NULL;
    Op op = op_defaults(form, (uint32_t)reading->skeleton->ctas.count - 1, warp, previous);
    bool has_landed = false;
    for (size_t i = 0; i < element->count; i++) has_landed |= g_str_equal(element->attributes[i].name, "landed");
    FlatOp flat = op_flatten(&op);
    if (!take_fields(reading, element, fields, &flat)) return false;
    op = op_unflatten(&flat);
    if (!take_op_references(reading, element, previous, &op)) return false;
    if (op.kind == OP_SIGNAL && !has_landed) op.arrival.landed = op.time;
    const char *complaint = op_complaint(reading->skeleton, reading->reaches.at, warp, &op);
    if (complaint) return FAIL("%s", complaint);
    if (op.cta > reading->highest_cta) {
        reading->highest_cta = op.cta;
        reading->highest_cta_loc = element->loc;
    }
    VEC_PUSH(reading->arena, warp->ops, op);
    return keeps_time(reading, element, &op);
}

/* A NULL name stands for every op. */
static const Rule rules[] = {
    {NULL, "warp", start_op, NULL},
    {"skeleton", NULL, start_skeleton, end_skeleton},
    {"region", "skeleton", start_region, NULL},
    {"role", "skeleton", start_role, NULL},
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
};

static const Rule *rule_for(const Rule *parent, const char *name) {
    if (parent && !parent->name) return NULL;
    for (const Rule *rule = rules; rule < rules + LENGTH(rules); rule++)
        if (g_strcmp0(rule->parent, parent ? parent->name : NULL) == 0 &&
            (!rule->name || g_str_equal(rule->name, name)))
            return rule;
    return NULL;
}

static bool on_start(void *data, XmlElement *element) {
    Reading *reading = data;
    const Rule *parent = reading->depth ? reading->open[reading->depth - 1] : NULL;
    const Rule *rule = rule_for(parent, element->name);
    if (!rule && !parent) return FAIL("%s", "is not <skeleton>");
    if (!rule) return FAIL("does not belong in %s", parent->name ? parent->name : "an op");
    reading->open[reading->depth++] = rule;
    if (!rule->start(reading, element)) return false;
    for (size_t i = 0; i < element->count; i++)
        if (!element->attributes[i].taken) return FAIL("has no attribute %s", element->attributes[i].name);
    return true;
}

static bool on_end(void *data, XmlElement *element) {
    Reading *reading = data;
    const Rule *rule = reading->open[--reading->depth];
    return !rule->end || rule->end(reading, element);
}

/* Version 1 wrote fence.sc as acq_rel, and gave both the strength of the former. */
static void migrate_fences(Skeleton *skeleton) {
    VEC_EACH (cta, skeleton->ctas)
        for (Warp *warp = cta->warps; warp < cta->warps + skeleton->warps_per_cta; warp++)
            VEC_EACH (op, warp->ops)
                if (op->kind == OP_FENCE && op->fence.kind == FENCE_MEMORY && op->order == ORDER_ACQ_REL)
                    op->flags |= IS_SEQUENTIAL;
}

const Skeleton *skeleton_read(Arena *arena, Diag *diag, const char *path) {
    Skeleton *skeleton = NEW(arena, Skeleton);
    *skeleton = DEFAULT_SKELETON;
    skeleton->ptx_path = arena_strdup(arena, path);
    skeleton->launch = "as the skeleton has it";
    Reading reading = {arena,
                       arena_new(),
                       diag,
                       skeleton,
                       .file_ids.noun = "file",
                       .function_ids.noun = "function",
                       .site_ids.noun = "site",
                       .shape_ids.noun = "shape",
                       .fault_ids.noun = "fault"};
    bool read = xml_stream(diag, path, (XmlHandlers){on_start, on_end}, &reading);
    if (read && reading.version == 1) migrate_fences(skeleton);
    arena_free(reading.scratch);
    return read ? skeleton : NULL;
}
