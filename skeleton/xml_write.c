#include "base/xml.h"
#include "skeleton/xml.h"
#include "skeleton/xml_fields.h"
#include <libxml/xmlwriter.h>

/* Long strings that many sites share, each with a short id. */
typedef struct {
    Map index; /* from the string to 1 + its place in `ids` */
    Strings ids;
} Names;

typedef struct {
    Arena *arena;
    xmlTextWriter *xml;
    const Skeleton *skeleton;
    GString *value;
    Map taken; /* ids in use, with how often each was wanted */
    Names files, functions;
    Strings site_ids;
} Writing;

static void start(Writing *writing, const char *element) { xmlTextWriterStartElement(writing->xml, BAD_CAST element); }
static void end(Writing *writing) { xmlTextWriterEndElement(writing->xml); }

/* For a value that XML can hold as it is. */
static void put(Writing *writing, const char *name, const char *value) {
    xmlTextWriterWriteAttribute(writing->xml, BAD_CAST name, BAD_CAST value);
}

static void put_text(Writing *writing, const char *name, const char *text) {
    g_autofree char *value = xml_characters(text);
    put(writing, name, value);
}

static void put_index(Writing *writing, const char *name, size_t index) {
    char digits[24];
    snprintf(digits, sizeof digits, "%zu", index);
    put(writing, name, digits);
}

static void put_fields(Writing *writing, const Field *fields, const void *record, const void *defaults) {
    for (const Field *field = fields; field->name; field++) {
        if (field_is_default(field, record, defaults)) continue;
        field_format(field, record, writing->value);
        (field->type == FIELD_TEXT ? put_text : put)(writing, field->name, writing->value->str);
    }
}

static void put_element(Writing *writing, const char *element, const Field *fields, const void *record,
                        const void *defaults) {
    start(writing, element);
    put_fields(writing, fields, record, defaults);
    end(writing);
}

/* `wanted` with only plain characters; then "wanted~2" and so on. */
static const char *new_id(Writing *writing, const char *wanted) {
    char *id = g_strcanon(arena_strdup(writing->arena, wanted), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-", '_');
    uint32_t uses = ++*map_slot(writing->arena, &writing->taken, id, strlen(id));
    return uses == 1 ? id : arena_printf(writing->arena, "%s~%u", id, uses);
}

static void declare(Writing *writing, Names *names, const char *element, const char *name, const char *wanted_id) {
    uint32_t *slot = map_slot(writing->arena, &names->index, name, strlen(name));
    if (*slot) return;
    VEC_PUSH(writing->arena, names->ids, new_id(writing, wanted_id));
    *slot = (uint32_t)names->ids.count;
    start(writing, element);
    put(writing, "id", VEC_LAST(names->ids));
    put_text(writing, "name", name);
    end(writing);
}

static void put_reference(Writing *writing, const char *attribute, const Names *names, const char *name) {
    if (name) put(writing, attribute, names->ids.at[map_get(&names->index, name, strlen(name)) - 1]);
}

static void declare_names(Writing *writing, const Site *site) {
    for (const SourceLine *frame = site->source; frame; frame = frame->caller) {
        if (frame->file) {
            g_autofree char *id = g_path_get_basename(frame->file);
            declare(writing, &writing->files, "file", frame->file, id);
        }
        if (frame->function) {
            g_autofree char *id = g_strdup_printf("f%zu", writing->functions.ids.count);
            declare(writing, &writing->functions, "function", frame->function, id);
        }
    }
}

/* A site's id is its PTX line, so that an op shows where it comes from. */
static void put_site(Writing *writing, const Site *site, bool synchronizes) {
    VEC_PUSH(writing->arena, writing->site_ids, new_id(writing, arena_printf(writing->arena, "%d", site->ptx_line)));
    start(writing, "site");
    put(writing, "id", VEC_LAST(writing->site_ids));
    put_fields(writing, site_fields, site, &(Site){0});
    if (synchronizes) put(writing, "sync", "true");
    for (const SourceLine *frame = site->source; frame; frame = frame->caller) {
        start(writing, "source");
        put_reference(writing, "file", &writing->files, frame->file);
        put_fields(writing, source_fields, frame, &(SourceLine){0});
        put_reference(writing, "function", &writing->functions, frame->function);
        end(writing);
    }
    end(writing);
}

static void put_sites(Writing *writing) {
    const Skeleton *skeleton = writing->skeleton;
    bool *synchronizes = NEW_ARRAY(writing->arena, bool, skeleton->sites.count);
    VEC_EACH (index, skeleton->sync_sites) synchronizes[*index] = true;
    VEC_EACH (site, skeleton->sites) declare_names(writing, site);
    VEC_EACH (site, skeleton->sites) put_site(writing, site, synchronizes[site - skeleton->sites.at]);
}

static bool continues(const Stripe *stripe, const Run *before, const Run *run) {
    return run->length == before->length && run->offset - before->offset == stripe->stride &&
           run->lanes == lanes_shifted(before->lanes, stripe->lane_stride);
}

/* The longest stripe that starts the runs. */
static Stripe leading_stripe(const Run *runs, size_t count) {
    Stripe single = {.first = runs[0], .count = 1}, stripe = single;
    if (count < 2 || !runs[0].lanes || !runs[1].lanes) return single;
    stripe.stride = runs[1].offset - runs[0].offset;
    stripe.lane_stride = __builtin_ctz(runs[1].lanes) - __builtin_ctz(runs[0].lanes);
    while (stripe.count < count && continues(&stripe, &runs[stripe.count - 1], &runs[stripe.count])) stripe.count++;
    return stripe.count > 1 ? stripe : single;
}

static void put_shape(Writing *writing, size_t index) {
    const Shape *shape = &writing->skeleton->shapes.at[index];
    start(writing, "shape");
    put_index(writing, "id", index);
    for (size_t done = 0; done < shape->count;) {
        Stripe stripe = leading_stripe(shape->runs + done, shape->count - done);
        put_element(writing, "run", stripe_fields, &stripe, &DEFAULT_STRIPE);
        done += stripe.count;
    }
    end(writing);
}

static void put_site_id(Writing *writing, const char *attribute, uint32_t site) {
    g_assert(writing->site_ids.at && site < writing->site_ids.count);
    put(writing, attribute, writing->site_ids.at[site]);
}

static void put_fault(Writing *writing, size_t index) {
    const Fault *fault = &writing->skeleton->faults.at[index];
    start(writing, "fault");
    put_index(writing, "id", index);
    put_fields(writing, fault_fields, fault, &(Fault){0});
    if (fault->other_site) put_site_id(writing, "other_site", fault->other_site - 1);
    end(writing);
}

static void put_op(Writing *writing, uint32_t cta, const Warp *warp, const Op *op) {
    const OpForm *form = op_form(op);
    Field fields[MOST_OP_FIELDS];
    op_fields(form, fields);
    Op defaults = op_defaults(form, cta, warp, op == warp->ops.at ? NULL : op - 1);
    if (op->kind == OP_SIGNAL) defaults.arrival.landed = op->time;
    start(writing, form->name);
    put_site_id(writing, "site", op->site);
    if (op->kind == OP_ACCESS) put_index(writing, "shape", op->access.shape);
    if (op->kind == OP_FAULT || op->kind == OP_STOP) put_index(writing, "fault", op->fault.index);
    FlatOp flat = op_flatten(op);
    FlatOp flat_defaults = op_flatten(&defaults);
    put_fields(writing, fields, &flat, &flat_defaults);
    end(writing);
}

static void put_cta(Writing *writing, uint32_t index) {
    const Cta *cta = &writing->skeleton->ctas.at[index];
    start(writing, "cta");
    put_fields(writing, cta_fields, cta, &DEFAULT_CTA);
    for (uint32_t i = 0; cta->warps && i < writing->skeleton->warps_per_cta; i++) {
        const Warp *warp = &cta->warps[i];
        start(writing, "warp");
        put_index(writing, "index", i);
        put_fields(writing, warp_fields, warp, &DEFAULT_WARP);
        VEC_EACH (op, warp->ops) put_op(writing, index, warp, op);
        end(writing);
    }
    end(writing);
}

/* The stream remembers a failure for the caller; told of it, libxml2 would print a message of its own. */
static int write_bytes(void *stream, const char *bytes, int size) {
    if (!ferror(stream)) fwrite(bytes, 1, (size_t)size, stream);
    return size;
}

void skeleton_write(FILE *to, const Skeleton *skeleton) {
    g_autoptr(GString) value = g_string_new(NULL);
    Writing writing = {arena_new(), xmlNewTextWriter(xmlOutputBufferCreateIO(write_bytes, NULL, to, NULL)), skeleton,
                       .value = value};
    xmlTextWriterSetIndent(writing.xml, 1);
    xmlTextWriterSetIndentString(writing.xml, BAD_CAST "  ");
    xmlTextWriterStartDocument(writing.xml, NULL, "UTF-8", NULL);
    start(&writing, "skeleton");
    put_index(&writing, "version", SKELETON_VERSION);
    put_fields(&writing, skeleton_fields, skeleton, &DEFAULT_SKELETON);
    VEC_EACH (region, skeleton->regions) put_element(&writing, "region", region_fields, region, &(Region){0});
    VEC_EACH (role, skeleton->roles) put_element(&writing, "role", role_fields, role, &(NamedRole){0});
    put_sites(&writing);
    for (size_t i = 0; i < skeleton->shapes.count; i++) put_shape(&writing, i);
    for (size_t i = 0; i < skeleton->faults.count; i++) put_fault(&writing, i);
    VEC_EACH (apart, skeleton->apart) put_element(&writing, "apart", apart_fields, apart, &(Apart){0});
    for (uint32_t i = 0; i < skeleton->ctas.count; i++) put_cta(&writing, i);
    xmlTextWriterEndDocument(writing.xml);
    xmlFreeTextWriter(writing.xml);
    arena_free(writing.arena);
}
