/* Sites are ranked by their lines. Each step of a trace to a lower rank is taken as a back edge, which spans a loop.
 * One loop lies in another only if that has ops both before and after it. Other spans that overlap are one loop, whose
 * first or last statements are skipped in some rounds. */
#include "skeleton/guess_flow.h"

#include <assert.h>
#include <glib.h>

/* Past this depth the spans are left to the loop around them. */
enum { DEEPEST_GUESS = MOST_VARIABLES - FIRST_COUNTER };

typedef struct {
    int line;
    uint32_t site;
    uint32_t furthest_back_edge; /* the highest rank from which a trace comes back here, or 0 */
} Ranked;

typedef struct {
    Arena *arena;
    Flow flow;
    VEC(Ranked) ranked; /* the sites that ran */
} Guess;

bool flow_covers(const Flow *flow, Traces traces) {
    VEC_EACH (trace, traces) {
        if (flow->is_by_statement && !trace->positions) return false;
        for (size_t op = 0; op < trace->count; op++)
            if (position_index(trace, op) >= flow->positions.count) return false;
    }
    return true;
}

static int by_line(const void *first, const void *second) {
    const Ranked *a = first;
    const Ranked *b = second;
    return a->line != b->line ? COMPARE(a->line, b->line) : COMPARE(a->site, b->site);
}

static void rank_sites(Guess *guess, const Skeleton *skeleton, Traces traces) {
    bool *has_run = NEW_ARRAY(guess->arena, bool, skeleton->sites.count);
    VEC_EACH (trace, traces)
        for (const Op *op = trace->ops; op < trace->ops + trace->count; op++) {
            if (!has_run[op->site])
                VEC_PUSH(guess->arena, guess->ranked, (Ranked){skeleton->sites.at[op->site].ptx_line, op->site, 0});
            has_run[op->site] = true;
        }
    VEC_SORT(guess->ranked, by_line);
    VEC_EACH (ranked, guess->ranked)
        guess->flow.positions.at[ranked->site].rank = (uint32_t)(ranked - guess->ranked.at);
}

static void note_back_edges(Guess *guess, const Trace *trace) {
    for (size_t op = 1; op < trace->count; op++) {
        uint32_t from = guess->flow.positions.at[trace->ops[op - 1].site].rank;
        uint32_t to = guess->flow.positions.at[trace->ops[op].site].rank;
        Ranked *target = &guess->ranked.at[to];
        if (to < from) target->furthest_back_edge = MAX(target->furthest_back_edge, from);
    }
}

/* Finds the loops among the ranks from `first` up to `end`, which lie in `parent`. */
static void find_loops(Guess *guess, uint32_t parent, uint32_t first, uint32_t end, unsigned depth) {
    const Ranked *ranked = guess->ranked.at;
    for (uint32_t start = first; start < end && depth < DEEPEST_GUESS; start++) {
        uint32_t last = start;
        for (uint32_t rank = start; rank <= last; rank++)
            if (ranked[rank].furthest_back_edge < end) last = MAX(last, ranked[rank].furthest_back_edge);
        if (last == start) continue;
        uint32_t loop = (uint32_t)guess->flow.loops.count;
        VEC_PUSH(guess->arena, guess->flow.loops, (FlowLoop){parent, start, ranked[last].site});
        for (uint32_t rank = start; rank <= last; rank++) guess->flow.positions.at[ranked[rank].site].loop = loop;
        find_loops(guess, loop, start + 1, last, depth + 1);
        start = last;
    }
}

Flow guess_flow(Arena *arena, const Skeleton *skeleton, Traces traces) {
    size_t count = skeleton->sites.count;
    Guess guess = {arena, .flow.positions = {NEW_ARRAY(arena, FlowPosition, count), count, count}};
    VEC_PUSH(arena, guess.flow.loops, (FlowLoop){0});
    rank_sites(&guess, skeleton, traces);
    assert(guess.ranked.at);
    VEC_EACH (trace, traces) {
        trace->positions = NULL;
        note_back_edges(&guess, trace);
    }
    find_loops(&guess, WHOLE_PROGRAM, 0, (uint32_t)guess.ranked.count, 0);
    return guess.flow;
}
