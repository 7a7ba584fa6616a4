/* Writes the declarations of a skeleton, each above its first use. write_program.c adds the ops. */
#include "skeleton/xml.h"
#include "skeleton/xml/write_program.h"

/* Long strings that many sites share, each with a short id. */
typedef struct {
    Map index; /* from the string to 1 + its place in `ids` */
    Strings ids;
} Names;

typedef struct {
    Arena *arena;
    Tags *tags;
    const Skeleton *skeleton;
    Map taken; /* ids in use, with how often each was wanted */
    Names files, functions;
    Strings site_ids;
} Writing;

static void put_element(Writing *writing, const char *element, const Field *fields, const void *record,
                        const void *defaults) {
    tag_start(writing->tags, element);
    put_fields(writing->tags, fields, record, defaults);
    tag_end(writing->tags, element);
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
    tag_start(writing->tags, element);
    put_value(writing->tags, "id", VEC_LAST(names->ids));
    put_text(writing->tags, "name", name);
    tag_end(writing->tags, element);
}

static void put_reference(Writing *writing, const char *attribute, const Names *names, const char *name) {
    if (name) put_value(writing->tags, attribute, names->ids.at[map_get(&names->index, name, strlen(name)) - 1]);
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
    tag_start(writing->tags, "site");
    put_value(writing->tags, "id", VEC_LAST(writing->site_ids));
    put_fields(writing->tags, site_fields, site, &(Site){0});
    if (synchronizes) put_value(writing->tags, "sync", "true");
    for (const SourceLine *frame = site->source; frame; frame = frame->caller) {
        tag_start(writing->tags, "source");
        put_reference(writing, "file", &writing->files, frame->file);
        put_fields(writing->tags, source_fields, frame, &(SourceLine){0});
        put_reference(writing, "function", &writing->functions, frame->function);
        tag_end(writing->tags, "source");
    }
    tag_end(writing->tags, "site");
}

static void put_sites(Writing *writing) {
    const Skeleton *skeleton = writing->skeleton;
    bool *synchronizes = NEW_ARRAY(writing->arena, bool, skeleton->sites.count);
    VEC_EACH (index, skeleton->sync_sites) synchronizes[*index] = true;
    VEC_EACH (site, skeleton->sites) declare_names(writing, site);
    VEC_EACH (site, skeleton->sites) put_site(writing, site, synchronizes[site - skeleton->sites.at]);
}

static void put_shape(Writing *writing, size_t index) {
    const Shape *shape = &writing->skeleton->shapes.at[index];
    tag_start(writing->tags, "shape");
    put_index(writing->tags, "id", index);
    for (size_t done = 0; done < shape->count;) {
        Stripe stripe = leading_stripe(shape->runs + done, shape->count - done);
        put_element(writing, "run", stripe_fields, &stripe, &DEFAULT_STRIPE);
        done += stripe.count;
    }
    tag_end(writing->tags, "shape");
}

static void put_site_id(Writing *writing, const char *attribute, uint32_t site) {
    g_assert(writing->site_ids.at && site < writing->site_ids.count);
    put_value(writing->tags, attribute, writing->site_ids.at[site]);
}

static void put_fault(Writing *writing, size_t index) {
    const Fault *fault = &writing->skeleton->faults.at[index];
    tag_start(writing->tags, "fault");
    put_index(writing->tags, "id", index);
    put_fields(writing->tags, fault_fields, fault, &(Fault){0});
    if (fault->other_site) put_site_id(writing, "other_site", fault->other_site - 1);
    tag_end(writing->tags, "fault");
}

/* A warp is listed only if it lacks some lanes. */
static void put_cta(Writing *writing, const Cta *cta) {
    tag_start(writing->tags, "cta");
    put_fields(writing->tags, cta_fields, cta, &DEFAULT_CTA);
    for (uint32_t index = 0; index < writing->skeleton->warps_per_cta; index++) {
        if (cta->warps[index].lanes == ALL_LANES) continue;
        tag_start(writing->tags, "warp");
        put_index(writing->tags, "index", index);
        put_fields(writing->tags, warp_fields, &cta->warps[index], &DEFAULT_WARP);
        tag_end(writing->tags, "warp");
    }
    tag_end(writing->tags, "cta");
}

void skeleton_write(FILE *to, const Skeleton *skeleton) {
    g_autoptr(GString) value = g_string_new(NULL);
    Tags tags = {.to = to, .value = value};
    Writing writing = {arena_new(), &tags, .skeleton = skeleton};
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", to);
    tag_start(&tags, "skeleton");
    put_index(&tags, "version", SKELETON_VERSION);
    put_fields(&tags, skeleton_fields, skeleton, &DEFAULT_SKELETON);
    VEC_EACH (region, skeleton->regions) put_element(&writing, "region", region_fields, region, &(Region){0});
    VEC_EACH (role, skeleton->roles) put_element(&writing, "role", role_fields, role, &(NamedRole){0});
    put_sites(&writing);
    for (size_t i = 0; i < skeleton->shapes.count; i++) put_shape(&writing, i);
    for (size_t i = 0; i < skeleton->faults.count; i++) put_fault(&writing, i);
    VEC_EACH (apart, skeleton->apart)
        if (!apart->first_lanes) put_element(&writing, "apart", apart_fields, apart, &(Apart){0});
    VEC_EACH (cta, skeleton->ctas) put_cta(&writing, cta);
    put_programs(&tags, skeleton, writing.site_ids.at);
    tag_end(&tags, "skeleton");
    arena_free(writing.arena);
}
