/* What a launch reads through its textures. A run shows only which objects it fetches from, as reads of their
 * descriptions, so each such read stands for one of some bytes behind the object. */
#include "check/workload/state.h"

#include "launch/texture_object.h"
#include "reports/explain/work.h"
#include <string.h>

/* A pointer so near to a texture's memory may be meant for it, with an offset. */
enum { POINTER_MARGIN = 1 << 28 };

static Intervals memory_behind(Arena *arena, TextureObject *object) {
    return bytes_of_ranges(arena, &(ByteRanges){object->levels, object->level_count, object->level_count});
}

static Access fetch_from(Arena *arena, const Access *access, const Intervals *description, TextureObject *texture) {
    /* Whether ptxas keeps a fetch below griddepcontrol.wait is not known, so one after it is neither safe nor a race.
     */
    Access fetch = {.site = access->site,
                    .cta = access->cta,
                    .warp = access->warp,
                    .mode = MODE_READ,
                    .is_early = true,
                    .is_fetch = true,
                    .possible = memory_behind(arena, texture)};
    if (access->is_early && fetch.possible.count && access_surely_touches(access, description).end)
        fetch.somewhere = (Interval){fetch.possible.at[0].start, VEC_LAST(fetch.possible).end};
    return fetch;
}

void add_texture_reads(Arena *arena, const Launch *launch, Effects *effects) {
    TextureObject object;
    VEC_EACH (footprint, effects->footprints) {
        size_t own = footprint->accesses.count;
        VEC_EACH (buffer, launch->buffers) {
            if (!texture_object_read(buffer, &object) || object.kind != DESCRIBES_TEXTURE) continue;
            Intervals description = {&(Interval){buffer->address, buffer->address + buffer->size}, 1, 1};
            for (size_t index = 0; index < own; index++) {
                if (!intervals_meet(&footprint->accesses.at[index].possible, &description)) continue;
                Access fetch = fetch_from(arena, &footprint->accesses.at[index], &description, &object);
                VEC_PUSH(arena, footprint->accesses, fetch);
                intervals_unite(arena, &footprint->all.read, &fetch.possible);
                intervals_unite(arena, &footprint->early.read, &fetch.possible);
            }
        }
    }
}

static bool points_near(const Contents *contents, Interval bytes) {
    Interval near = {bytes.start - POINTER_MARGIN, bytes.end + POINTER_MARGIN};
    VEC_EACH (extent, contents->extents)
        for (uint64_t at = -extent->offset % 4, word; extent->bytes && at + sizeof word <= extent->size; at += 4) {
            memcpy(&word, extent->bytes + at, sizeof word);
            if (interval_holds(near, word)) return true;
        }
    return false;
}

/* Whether the launch has the buffer by some other way than a texture. */
static bool may_be_written(const Launch *launch, const Buffer *texels) {
    Interval bytes = interval_at(texels->address, texels->size);
    TextureObject object;
    VEC_EACH (argument, launch->arguments)
        if (points_near(&argument->contents, bytes)) return true;
    VEC_EACH (buffer, launch->buffers) {
        bool is_texture = texture_object_read(buffer, &object) && object.kind == DESCRIBES_TEXTURE;
        if (!is_texture && points_near(&buffer->contents, bytes)) return true;
    }
    return texels->symbol != NULL;
}

/* Whether the bytes all lie in one buffer that the launch can only fetch from. */
static bool are_safe_to_fetch(const Launch *launch, ByteRange texels) {
    uint64_t end = texels.address + texels.size + (texels.rows ? texels.rows - 1 : 0) * texels.pitch;
    VEC_EACH (buffer, launch->buffers)
        if (buffer->address <= texels.address && end <= buffer->address + buffer->size)
            return !may_be_written(launch, buffer);
    return false;
}

static bool has_doubtful_object(const Launch *launch) {
    TextureObject object;
    VEC_EACH (buffer, launch->buffers) {
        if (!texture_object_read(buffer, &object) || object.kind == DESCRIBES_SURFACE) continue;
        if (object.kind == DESCRIBES_NOTHING) return true;
        for (uint32_t level = 0; level < object.level_count; level++)
            if (!are_safe_to_fetch(launch, object.levels[level])) return true;
    }
    return false;
}

void demand_footprints_of_fetchers(const Review *review) {
    Map seen = {0};
    for (const Item *item = review->items; item < review->items + review->count; item++) {
        Job *job = job_of(item);
        if (!job || !item->entry->is_wanted || job->request.wants_footprints) continue;
        if (map_add(review->arena, &seen, KEY(job->id)) && has_doubtful_object(job->subject.launch))
            demand_footprints(review->driver, job);
    }
}

/* `what` follows the launch's name. */
static void report_late_use(const Review *review, const Item *item, const Access *access, const Intervals *bytes,
                            const char *what) {
    Arena *arena = review->arena;
    Report *report = remarks_on(review, item, NULL);
    const char *name = work_name(arena, item->work);
    if (!access_surely_touches(access, bytes).end)
        return remark_obstacle(arena, report, arena_printf(arena, "unknown data decides whether %s %s", name, what),
                               access->site);
    Finding finding = {.kind = KIND_OUT_OF_BOUNDS,
                       .message = arena_printf(arena, "%s %s", name, what),
                       .help = "release it only after its last use"};
    VEC_PUSH(arena, finding.sites, (FindingSite){.site = access->site, .who = name, .what = "uses it"});
    add_host_site(arena, &finding, item->work);
    if (!has_finding_like(report, &finding)) VEC_PUSH(arena, report->findings, finding);
}

/* NULL if the fetch is harmless, whichever texels it reads. */
static const char *doubt_about(const Item *item, const Access *fetch) {
    VEC_EACH (footprint, job_of(item)->effects.footprints)
        if (intervals_meet(&fetch->possible, &footprint->all.written))
            return "the launch writes memory that it also reads through a texture";
    VEC_EACH (texels, fetch->possible)
        if (!intervals_cover(&item->reach, *texels)) return "a texture is larger than the memory behind it";
    return NULL;
}

static void judge_fetch(const Review *review, const Item *item, const Access *fetch) {
    Arena *arena = review->arena;
    if (fetch->possible.count && !intervals_meet(&fetch->possible, &item->reach)) {
        Intervals all = {&(Interval){0, GLOBAL_END}, 1, 1};
        return report_late_use(review, item, fetch, &all, "reads a texture whose memory was freed");
    }
    const char *doubt = doubt_about(item, fetch);
    if (doubt)
        remark_obstacle(arena, remarks_on(review, item, NULL),
                        arena_printf(arena, "%s, and " TEXELS_NOT_FOLLOWED, doubt), fetch->site);
}

static Intervals destroyed_objects(Arena *arena, const Launch *launch) {
    Intervals destroyed = {0};
    TextureObject object;
    VEC_EACH (buffer, launch->buffers)
        if (texture_object_read(buffer, &object) && object.kind == DESCRIBES_NOTHING)
            intervals_add(arena, &destroyed, interval_at(buffer->address, buffer->size));
    intervals_tidy(&destroyed);
    return destroyed;
}

void find_bad_fetches(const Review *review) {
    Map seen = {0};
    for (const Item *item = review->items; item < review->items + review->count; item++) {
        if (!item->entry || !item->entry->is_wanted || !footprint_of(item)) continue;
        if (!map_add(review->arena, &seen, KEY(job_of(item)->id, item->member))) continue;
        Intervals destroyed = destroyed_objects(review->arena, job_of(item)->subject.launch);
        VEC_EACH (access, footprint_of(item)->accesses) {
            if (access->is_fetch) judge_fetch(review, item, access);
            if (intervals_meet(&access->possible, &destroyed))
                report_late_use(review, item, access, &destroyed,
                                "uses a texture or surface object that was destroyed");
        }
    }
}
