/* Which launches need what earlier kernels wrote, and what to say if that stays unknown. A launch that is verified with
 * those bytes unknown is right whatever they hold. For any other, the workload is played; see player.h. */
#include "check/workload/player.h"

#include "base/demangle.h"

static bool has_uncertain_accesses(const Job *job) {
    VEC_EACH (footprint, job->effects.footprints)
        VEC_EACH (access, footprint->accesses)
            if (!access->is_coarse && intervals_size(&access->certain) != intervals_size(&access->possible))
                return true;
    return false;
}

/* Those that its launch file does not give. A run does not tell which of them it reads. */
static Intervals unknown_constants(const Review *review, const Item *item) {
    Intervals unknown = {0};
    const Launch *launch = item->first->subject.launch;
    VEC_EACH (buffer, launch->buffers) {
        uint64_t address = address_in(review, item, launch, buffer);
        Interval bytes = interval_at(address, buffer->size);
        if (!address || !intervals_touch(&item->constants, bytes)) continue;
        Intervals given = given_bytes(review->arena, buffer, address);
        if (!intervals_cover(&given, bytes)) intervals_add(review->arena, &unknown, bytes);
    }
    intervals_tidy(&unknown);
    return unknown;
}

/* Known values may do away with a warning. On a large grid that is not worth a run of every cluster, unless it is one
 * of an index or an assert, which they may show to be an error. */
static bool has_doubtful_finding(const Job *job) {
    if (job->report.relied_on[ASSUME_ASSERTS_HOLD]) return true;
    bool is_large = has_large_grid(job);
    VEC_EACH (finding, job->report.findings)
        if (!is_large || finding->severity == SEVERITY_ERROR || finding->assumption == ASSUME_INPUTS_IN_RANGE)
            return true;
    return false;
}

static bool is_in_doubt(const Job *job, const Intervals *constants) {
    if (!job || (!job->effects.unknown_reads.count && !constants->count)) return false;
    return has_doubtful_finding(job) || job->report.obstacles.count || has_uncertain_accesses(job);
}

/* Marks the items that need earlier stores, and adds their windows. Returns whether anything is new. */
static bool find_needs(Review *review, uint32_t *last) {
    uint64_t size = intervals_size(&review->carried);
    bool has_new_item = false;
    Map asked = {0}; /* by job and member: 1 + whether it is in doubt */
    for (uint32_t index = 0; index < review->count; index++) {
        Item *item = &review->items[index];
        const Job *job = job_of(item);
        if (!job) continue;
        uint32_t *answer = map_slot(review->arena, &asked, KEY(job->id, item->member));
        if (!*answer) {
            Intervals constants = unknown_constants(review, item);
            *answer = 1 + (is_in_doubt(job, &constants) || is_in_doubt(item->preferred, &constants));
            if (*answer > 1) add_windows(review->arena, &review->carried, &constants, &item->reach);
            if (*answer > 1) add_windows(review->arena, &review->carried, &job->effects.unknown_reads, &item->reach);
        }
        has_new_item |= *answer > 1 && !item->needs_earlier_stores;
        item->needs_earlier_stores |= *answer > 1;
        if (item->needs_earlier_stores) *last = index;
    }
    return has_new_item || intervals_size(&review->carried) > size;
}

/* A run takes unknown constants for free input, so what it shows for some of their values may never happen. */
static void withdraw_witnesses(Arena *arena, Job *job, const char *kernel) {
    VEC_EACH (footprint, job->effects.footprints)
        VEC_EACH (access, footprint->accesses) {
            access->witnessed = access->certain;
            access->somewhere = (Interval){0};
        }
    size_t kept = 0;
    VEC_EACH (finding, job->report.findings) {
        if (finding->severity != SEVERITY_ERROR) {
            job->report.findings.at[kept++] = *finding;
            continue;
        }
        const char *message = arena_printf(arena,
                                           "an error was found that may rest on constants which come from the earlier "
                                           "kernel %s, and their values could not be worked out",
                                           demangle_briefly(arena, kernel));
        remark_obstacle(arena, &job->report, message, (Site){0});
    }
    job->report.findings.count = kept;
}

static void doubt_uncomputed_constants(const Review *review) {
    for (const Item *item = review->items; item < review->items + review->count; item++) {
        if (!item->needs_earlier_stores) continue;
        Intervals constants = unknown_constants(review, item);
        VEC_EACH (bytes, constants) {
            const char *kernel = launch_earlier_writer(item->alone->subject.launch, *bytes);
            if (kernel) withdraw_witnesses(review->arena, job_of(item), kernel);
            if (kernel && item->preferred) withdraw_witnesses(review->arena, item->preferred, kernel);
        }
    }
}

bool carry_earlier_stores(Review *review) {
    doubt_uncomputed_constants(review);
    uint32_t last = 0;
    if (!find_needs(review, &last)) return false;
    Variants *variants = NEW_ARRAY(review->arena, Variants, review->count);
    if (intervals_size(&review->carried) <= MOST_CARRIED)
        find_variants(review, last, variants);
    else
        blame_all(review, variants);
    bool has_new_jobs = false;
    for (uint32_t index = 0; index < review->count; index++) {
        Item *item = &review->items[index];
        if (!variants[index].alone) continue;
        has_new_jobs |= variants[index].alone != item->alone;
        item->alone = variants[index].alone;
        if (variants[index].preferred) item->preferred = variants[index].preferred;
        if (!variants[index].pointed_at.count) continue;
        revise_item(review, item,
                    &(Revision){.added = variants[index].pointed_at, .kernel = variants[index].pointer_by});
        has_new_jobs = true;
    }
    return has_new_jobs;
}

void name_earlier_writers(const Review *review) {
    Arena *arena = review->arena;
    Map done = {0};
    for (const Item *item = review->items; item < review->items + review->count; item++) {
        const Job *job = job_of(item);
        if (!job || !job->report.obstacles.count || !map_add(arena, &done, KEY(job->id, item->member))) continue;
        VEC_EACH (uncomputed, job->subject.launch->uncomputed) {
            if (!intervals_touch(&job->effects.unknown_reads, uncomputed->bytes)) continue;
            const char *message = arena_printf(arena,
                                               "this launch needs bytes that the earlier kernel %s may write, and "
                                               "their values could not be worked out",
                                               demangle_briefly(arena, uncomputed->kernel));
            remark_obstacle(arena, remarks_on(review, item, NULL), message, (Site){0});
        }
    }
}
