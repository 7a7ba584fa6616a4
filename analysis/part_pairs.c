/* Parts that never signal each other can still race in global memory. A sweep over all its accesses finds where they
 * overlap, and one pair of parts is then searched for each pair of instructions. */
#include "analysis/survey.h"

#include "analysis/footprint.h"
#include "analysis/plan.h"
#include "skeleton/warps.h"
#include <glib.h>

/* Consecutive bytes of one access. */
typedef struct {
    Interval bytes;
    const Op *op;
    uint32_t cta, part;
} Span;
typedef VEC(Span) Spans;

typedef struct {
    Arena *arena, *scratch;
    Survey *survey;
    Spans active;     /* earlier spans that may reach into later ones */
    Map paired_sites; /* the pairs of instructions that some pair of parts stands for */
    Map paired_parts;
} Sweep;

static int by_start(const void *a, const void *b) {
    return COMPARE(((const Span *)a)->bytes.start, ((const Span *)b)->bytes.start);
}

/* By cluster: 1 + the index of its part, or 0 if it never started. */
static const uint32_t *number_parts(Arena *arena, const Survey *survey) {
    uint32_t *numbers = NEW_ARRAY(arena, uint32_t, survey->skeleton->ctas.count / survey->skeleton->cluster_size);
    VEC_EACH (part, survey->parts)
        VEC_EACH (cluster, *part) {
            assert(!numbers[*cluster]);
            numbers[*cluster] = (uint32_t)(part - survey->parts.at) + 1;
        }
    return numbers;
}

static Spans sorted_spans(Arena *arena, const Survey *survey) {
    const Skeleton *skeleton = survey->skeleton;
    const uint32_t *numbers = number_parts(arena, survey);
    Spans spans = {0};
    EACH_OP (op, cta, skeleton) {
        if (!is_global_access(op) || !survey_may_be_written(survey, op)) continue;
        uint32_t number = numbers[cta / skeleton->cluster_size];
        if (!number) continue;
        const Shape *shape = shape_of(skeleton, op);
        EACH_RUN (run, shape) {
            if (!(run->lanes & op->lanes) || !run->length) continue;
            Interval bytes = run_bytes(op->address, run);
            Span *last = spans.count ? &VEC_LAST(spans) : NULL;
            if (last && last->op == op && last->bytes.end == bytes.start)
                last->bytes.end = bytes.end;
            else
                VEC_PUSH(arena, spans, (Span){bytes, op, cta, number - 1});
        }
    }
    VEC_SORT(spans, by_start);
    return spans;
}

static Intent intent_of(const Op *access) { return (Intent){access->mode, access->flags, access->access.likeness}; }

/* Two accesses are morally strong only within one proxy [PTX ISA, Morally strong operations]. */
bool accesses_may_race(const Skeleton *skeleton, const Op *a, uint32_t a_cta, const Op *b, uint32_t b_cta) {
    if (a->mode == MODE_READ && b->mode == MODE_READ) return false;
    if (uses_async_proxy(a->unit) != uses_async_proxy(b->unit)) return true;
    if (!are_morally_strong(skeleton, a->scope, a_cta, b->scope, b_cta)) return true;
    return !may_go_unordered(intent_of(a), intent_of(b));
}

/* Whether a search of this overlap can tell something new. One that may not be real, or may be excused by the values
 * that are written, stands for no other. */
static bool is_worth_a_search(Sweep *sweep, const Op *a, const Op *b) {
    bool are_alike = a->access.likeness && a->access.likeness == b->access.likeness;
    bool may_agree = !are_alike && a->flags & b->flags & IS_COMPARED;
    if (may_agree || (a->flags | b->flags) & IS_UNCERTAIN) return true;
    return map_add(sweep->scratch, &sweep->paired_sites, KEY(MIN(a->site, b->site), MAX(a->site, b->site), are_alike));
}

static void pair_parts(Sweep *sweep, uint32_t first, uint32_t second) {
    assert(first < second);
    if (!map_add(sweep->scratch, &sweep->paired_parts, KEY(first, second))) return;
    Survey *survey = sweep->survey;
    Indexes both = {0};
    VEC_EACH (cluster, survey->parts.at[first]) VEC_PUSH(sweep->arena, both, *cluster);
    VEC_EACH (cluster, survey->parts.at[second]) VEC_PUSH(sweep->arena, both, *cluster);
    VEC_PUSH(sweep->arena, survey->parts, both);
}

/* Whether the two are alike in all that accesses_may_race and is_worth_a_search look at. */
static bool stands_for(const Op *a, const Op *b) {
    if (a->site != b->site || a->mode != b->mode || a->flags != b->flags) return false;
    if (a->access.likeness != b->access.likeness || a->flags & IS_UNCERTAIN) return false;
    return a->access.likeness || !(a->flags & IS_COMPARED);
}

/* Drops the spans that have ended, and adds this one unless others stand for it, which keeps a hot address cheap. Those
 * of two parts are enough, since any later span lies outside one of them. */
static void update_active(Sweep *sweep, const Span *span) {
    size_t kept = 0;
    uint32_t other_part = NONE;
    bool is_covered = false;
    VEC_EACH (other, sweep->active) {
        if (!intervals_overlap(other->bytes, span->bytes)) continue;
        sweep->active.at[kept++] = *other;
        if (other->bytes.end < span->bytes.end || !stands_for(other->op, span->op)) continue;
        is_covered |= other->part == span->part || (other_part != NONE && other->part != other_part);
        other_part = other->part;
    }
    sweep->active.count = kept;
    if (!is_covered) VEC_PUSH(sweep->scratch, sweep->active, *span);
}

void survey_pair_parts(Arena *arena, Survey *survey) {
    Sweep sweep = {.arena = arena, .scratch = arena_new(), .survey = survey};
    Spans spans = sorted_spans(sweep.scratch, survey);
    VEC_EACH (span, spans) {
        VEC_EACH (other, sweep.active) {
            if (other->part == span->part || !intervals_overlap(other->bytes, span->bytes)) continue;
            bool may_race = accesses_may_race(survey->skeleton, span->op, span->cta, other->op, other->cta);
            if (may_race && is_worth_a_search(&sweep, span->op, other->op))
                pair_parts(&sweep, MIN(other->part, span->part), MAX(other->part, span->part));
        }
        update_active(&sweep, span);
    }
    arena_free(sweep.scratch);
}
