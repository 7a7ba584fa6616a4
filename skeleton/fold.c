/* Folds traces into statements, from the outermost loop inwards.
 *
 * Seen from one loop, a trace is a sequence of visits: each to an instruction of that loop, or to a loop inside it.
 * Where the rank of the visits goes back, a new round starts. The visits of all rounds and warps to one instruction
 * become its statements, and those to an inner loop are folded in the same way. A statement that some rounds leave out
 * gets a guard.
 *
 * Where a trace goes back and no loop can be made of it, as when lanes block apart or the counters have run out, the
 * statements are laid out once more: a new pass. */
#include "skeleton/fold.h"

#include <assert.h>
#include <glib.h>

/* An instruction with fewer like ops is clearer written out: two reads of an mma are its two operands. */
enum { FEWEST_LIKE_OPS = 4 };

typedef struct {
    Arena *arena, *scratch;
    const Flow *flow;
} Folding;

/* The body of a loop or of the role, while statements are added to it. */
typedef struct {
    Traces entries; /* one for each time that control gets here */
    unsigned depth; /* how many loops are around it */
    Statements statements;
    Traces last_guarded; /* where the last statement runs */
} Body;

static Trace part_of(const Trace *trace, size_t from, size_t to) {
    assert(from < to && to <= trace->count);
    return (Trace){trace->ops + from, trace->positions ? trace->positions + from : NULL, to - from, trace->at};
}

/* ---- Statements and their guards ---- */

static bool is_same_point(const Trace *a, const Trace *b) { return memcmp(&a->at, &b->at, sizeof a->at) == 0; }

static bool have_same_points(Traces a, Traces b) {
    if (a.count != b.count) return false;
    for (size_t index = 0; index < a.count; index++)
        if (!is_same_point(&a.at[index], &b.at[index])) return false;
    return true;
}

static const Formula *guard_for(Folding *folding, const Body *body, Traces runs) {
    if (runs.count == body->entries.count) return NULL;
    if (body->statements.count && have_same_points(runs, body->last_guarded)) return VEC_LAST(body->statements).guard;
    g_autofree Sample *samples = g_new(Sample, body->entries.count);
    size_t next = 0;
    for (size_t index = 0; index < body->entries.count; index++) {
        const Trace *entry = &body->entries.at[index];
        bool runs_here = next < runs.count && is_same_point(entry, &runs.at[next]);
        samples[index] = (Sample){entry->at, runs_here};
        next += runs_here;
    }
    assert(next == runs.count);
    return formula_fit_condition(folding->arena, samples, body->entries.count);
}

static void add_statement(Folding *folding, Body *body, Statement statement, Traces runs) {
    statement.guard = guard_for(folding, body, runs);
    VEC_PUSH(folding->arena, body->statements, statement);
    body->last_guarded = runs;
}

/* ---- Loops ---- */

/* The rounds of a loop, while its runs are cut into them. */
typedef struct {
    Body body;
    VEC(Sample) counts; /* by run */
} Rounds;

static bool has_free_counter(const Body *body) { return FIRST_COUNTER + body->depth < MOST_VARIABLES; }

static void add_round(Folding *folding, Rounds *rounds, const Trace *run, size_t from, size_t to) {
    if (from == 0) VEC_PUSH(folding->scratch, rounds->counts, (Sample){run->at, 0});
    Trace round = part_of(run, from, to);
    round.at.of[FIRST_COUNTER + rounds->body.depth - 1] = (int32_t)VEC_LAST(rounds->counts).value++;
    VEC_PUSH(folding->scratch, rounds->body.entries, round);
}

static void add_loop(Folding *folding, Body *body, const Rounds *rounds, Traces runs, uint32_t site) {
    assert(rounds->counts.count == runs.count);
    Statement loop = {.rounds = formula_fit(folding->arena, rounds->counts.at, rounds->counts.count),
                      .counter = FIRST_COUNTER + body->depth,
                      .site = site,
                      .body = rounds->body.statements};
    add_statement(folding, body, loop, runs);
}

/* ---- The ops of one instruction ---- */

/* What the executions of a statement agree in. */
typedef struct {
    uint32_t site;
    OpFlags flags;
    uint8_t kind, unit, mode, space, order, scope, fence, padding;
} Signature;

static Signature signature_of(const Op *op) {
    Fence fence = op->kind == OP_FENCE ? op->fence.kind : 0;
    return (Signature){op->site, op->flags, op->kind, op->unit, op->mode, op->space, op->order, op->scope, fence, 0};
}

static bool are_alike(const Op *a, const Op *b) {
    Signature first = signature_of(a);
    Signature second = signature_of(b);
    return memcmp(&first, &second, sizeof first) == 0;
}

/* A statement to be, in a list. */
typedef struct Slot {
    Traces ops; /* each of one op */
    struct Slot *next;
} Slot;

/* Each op goes into the next slot of its like, or else into a new one. */
static void add_ops(Folding *folding, Body *body, Traces visits) {
    Slot head = {0};
    VEC_EACH (visit, visits) {
        Slot *previous = &head;
        for (size_t index = 0; index < visit->count; index++) {
            Slot *slot = previous->next;
            while (slot && !are_alike(slot->ops.at->ops, &visit->ops[index])) slot = slot->next;
            if (!slot) {
                slot = NEW(folding->scratch, Slot);
                slot->next = previous->next;
                previous->next = slot;
            }
            VEC_PUSH(folding->scratch, slot->ops, part_of(visit, index, index + 1));
            previous = slot;
        }
    }
    for (const Slot *slot = head.next; slot; slot = slot->next) {
        size_t count = slot->ops.count;
        Statement statement = {.executions = {NEW_ARRAY(folding->arena, Execution, count), 0, count},
                               .site = slot->ops.at->ops->site};
        VEC_EACH (one, slot->ops) VEC_PUSH(folding->arena, statement.executions, (Execution){one->ops, one->at});
        add_statement(folding, body, statement, slot->ops);
    }
}

static size_t next_like(const Trace *visit, size_t from, const Op *op) {
    while (from < visit->count && !are_alike(&visit->ops[from], op)) from++;
    return from;
}

/* Whether the visit has so many like ops, from this one on. */
static bool recurs(const Trace *visit, size_t first, size_t count) {
    size_t index = first;
    while (--count && index < visit->count) index = next_like(visit, index + 1, &visit->ops[first]);
    return index < visit->count;
}

/* If some visit has so many like ops, the first of its ops that recurs at all; else NULL. */
static const Op *repeated_op(Traces visits, size_t fewest) {
    enum { MOST_LEADING_OPS = 8 };
    VEC_EACH (visit, visits) {
        const Op *repeated = NULL;
        for (size_t first = 0; first < MOST_LEADING_OPS && first + fewest <= visit->count; first++) {
            if (!repeated && recurs(visit, first, 2)) repeated = &visit->ops[first];
            if (recurs(visit, first, fewest)) return repeated;
        }
    }
    return NULL;
}

/* Cuts a visit into rounds that each start with an op like the one at `first`. The last round takes only what the
 * round before it had. Returns its end. */
static size_t cut_visit(Folding *folding, Rounds *rounds, const Trace *visit, size_t first) {
    Trace run = part_of(visit, first, visit->count);
    size_t previous = 0;
    size_t start = 0;
    for (size_t end; (end = next_like(&run, start + 1, run.ops)) < run.count; start = end) {
        add_round(folding, rounds, &run, start, end);
        previous = start;
    }
    size_t end = start + 1;
    while (end < run.count && (!start || are_alike(&run.ops[end], &run.ops[previous + end - start]))) end++;
    add_round(folding, rounds, &run, start, end);
    return first + end;
}

/* Lanes that go one by one leave many like ops, which become a loop. So do the rounds of a loop that has no other
 * instruction; `site` is then the loop's. */
static void add_instruction(Folding *folding, Body *body, Traces visits, size_t fewest, uint32_t site) {
    for (const Op *repeated; has_free_counter(body) && (repeated = repeated_op(visits, fewest));) {
        Traces before = {0};
        Traces runs = {0};
        Traces after = {0};
        Rounds rounds = {.body.depth = body->depth + 1};
        VEC_EACH (visit, visits) {
            size_t first = next_like(visit, 0, repeated);
            if (first) VEC_PUSH(folding->scratch, before, part_of(visit, 0, first));
            if (first == visit->count) continue;
            size_t end = cut_visit(folding, &rounds, visit, first);
            VEC_PUSH(folding->scratch, runs, part_of(visit, first, end));
            if (end < visit->count) VEC_PUSH(folding->scratch, after, part_of(visit, end, visit->count));
        }
        add_ops(folding, body, before);
        add_instruction(folding, &rounds.body, rounds.body.entries, FEWEST_LIKE_OPS, repeated->site);
        add_loop(folding, body, &rounds, runs, site);
        visits = after;
    }
    add_ops(folding, body, visits);
}

/* ---- Visits ---- */

/* The loop in question. */
typedef struct {
    const Flow *flow;
    uint32_t loop;
    uint32_t first_rank; /* where its rounds start; the ranks of its targets count round from there */
} Level;

/* What is visited: an instruction of the loop in question, or a loop directly inside it. */
typedef struct {
    uint32_t rank;
    uint32_t inner; /* the loop, or WHOLE_PROGRAM for an instruction */
} Target;

static Target target_of(const Level *level, uint32_t position_index) {
    const FlowLoop *loops = level->flow->loops.at;
    FlowPosition position = level->flow->positions.at[position_index];
    if (position.loop == level->loop) return (Target){position.rank - level->first_rank, WHOLE_PROGRAM};
    uint32_t inner = position.loop;
    while (loops[inner].parent != level->loop) {
        assert(inner > level->loop);
        inner = loops[inner].parent;
    }
    return (Target){loops[inner].rank - level->first_rank, inner};
}

typedef struct {
    Target target;
    size_t from, to;
} Visit;

/* The visit that starts at `from`. At the end of the trace it is empty. */
static Visit visit_at(const Level *level, const Trace *trace, size_t from) {
    Visit visit = {.from = from, .to = from};
    for (; visit.to < trace->count; visit.to++) {
        Target target = target_of(level, position_index(trace, visit.to));
        if (visit.to > from && (target.rank != visit.target.rank || target.inner != visit.target.inner)) break;
        visit.target = target;
    }
    return visit;
}

#define EACH_VISIT(visit, level, trace)                                                                                \
    for (Visit visit = visit_at(level, trace, 0); visit.from < visit.to; visit = visit_at(level, trace, visit.to))

/* All visits to one target in one pass. */
typedef struct {
    uint32_t pass;
    Target target;
    Traces visits;
} Group;

static int by_pass_and_rank(const void *first, const void *second) {
    const Group *a = first;
    const Group *b = second;
    if (a->pass != b->pass) return COMPARE(a->pass, b->pass);
    if (a->target.rank != b->target.rank) return COMPARE(a->target.rank, b->target.rank);
    return COMPARE(a->target.inner, b->target.inner);
}

static void add_kernel_loop(Folding *folding, Body *body, uint32_t loop, Traces runs);

/* Adds the statements for traces that lie within a loop of the flow, with no regard to that loop's rounds. */
static void add_sequence(Folding *folding, Body *body, const Level *level, Traces traces) {
    VEC(Group) groups = {0};
    Map index = {0};
    VEC_EACH (trace, traces) {
        uint32_t pass = 0;
        uint32_t rank = 0;
        EACH_VISIT (visit, level, trace) {
            pass += visit.from && visit.target.rank <= rank;
            rank = visit.target.rank;
            uint32_t *slot = map_slot(folding->scratch, &index, KEY(pass, rank, visit.target.inner));
            if (!*slot) {
                VEC_PUSH(folding->scratch, groups, (Group){pass, visit.target, {0}});
                *slot = (uint32_t)groups.count;
            }
            assert(groups.at);
            VEC_PUSH(folding->scratch, groups.at[*slot - 1].visits, part_of(trace, visit.from, visit.to));
        }
    }
    VEC_SORT(groups, by_pass_and_rank);
    VEC_EACH (group, groups)
        if (group->target.inner != WHOLE_PROGRAM)
            add_kernel_loop(folding, body, group->target.inner, group->visits);
        else
            add_instruction(folding, body, group->visits, FEWEST_LIKE_OPS, group->visits.at->ops->site);
}

/* ---- The kernel's loops ---- */

/* From an instruction's rank to the fewest ops of a visit to it. */
static Map shortest_visits(Folding *folding, const Level *level, Traces runs) {
    Map shortest = {0};
    VEC_EACH (run, runs)
        EACH_VISIT (visit, level, run) {
            uint32_t *ops = map_slot(folding->scratch, &shortest, KEY(visit.target.rank));
            if (!*ops || visit.to - visit.from < *ops) *ops = (uint32_t)(visit.to - visit.from);
        }
    return shortest;
}

/* Rounds that skip all but one instruction look like one visit to it. Its ops start again where, after as many as any
 * visit has, the same lanes repeat the first. */
static size_t restart_within(const Trace *run, size_t from, size_t to, size_t shortest) {
    const Op *first = &run->ops[from];
    for (size_t index = from + shortest; index + shortest <= to; index++)
        if (run->ops[index].lanes & first->lanes && are_alike(&run->ops[index], first)) return index;
    return to;
}

static void cut_run(Folding *folding, Rounds *rounds, const Level *level, const Trace *run, const Map *shortest) {
    size_t start = 0;
    uint32_t rank = 0;
    EACH_VISIT (visit, level, run) {
        if (visit.from && visit.target.rank <= rank) {
            add_round(folding, rounds, run, start, visit.from);
            start = visit.from;
        }
        rank = visit.target.rank;
        if (visit.target.inner != WHOLE_PROGRAM) continue;
        size_t ops = map_get(shortest, KEY(rank));
        for (size_t next = visit.from; (next = restart_within(run, next, visit.to, ops)) < visit.to; start = next)
            add_round(folding, rounds, run, start, next);
    }
    add_round(folding, rounds, run, start, run->count);
}

static bool is_one_instruction(Traces runs) {
    VEC_EACH (run, runs)
        for (size_t op = 0; op < run->count; op++)
            if (position_index(run, op) != position_index(runs.at, 0)) return false;
    return true;
}

static size_t steps_back(const Level *level, Traces runs) {
    size_t count = 0;
    VEC_EACH (run, runs) {
        uint32_t rank = 0;
        EACH_VISIT (visit, level, run) {
            count += visit.target.rank < rank;
            rank = visit.target.rank;
        }
    }
    return count;
}

/* A compiler may enter a loop in its middle, and leave it there. Its rounds then start where it is entered. */
static Level level_for(const Flow *flow, uint32_t loop, Traces runs) {
    Level from_header = {flow, loop, 0};
    Level from_entry = {flow, loop, target_of(&from_header, position_index(runs.at, 0)).rank};
    return steps_back(&from_entry, runs) < steps_back(&from_header, runs) ? from_entry : from_header;
}

static void add_kernel_loop(Folding *folding, Body *body, uint32_t loop, Traces runs) {
    uint32_t site = folding->flow->loops.at[loop].site;
    if (is_one_instruction(runs)) {
        add_instruction(folding, body, runs, 2, site);
        return;
    }
    Level level = level_for(folding->flow, loop, runs);
    Rounds rounds = {.body.depth = body->depth + 1};
    if (has_free_counter(body)) {
        Map shortest = shortest_visits(folding, &level, runs);
        VEC_EACH (run, runs) cut_run(folding, &rounds, &level, run, &shortest);
    }
    bool goes_round = rounds.body.entries.count > runs.count;
    if (goes_round) {
        add_sequence(folding, &rounds.body, &level, rounds.body.entries);
        add_loop(folding, body, &rounds, runs, site);
    } else {
        add_sequence(folding, body, &level, runs);
    }
}

Statements fold_traces(Arena *arena, const Flow *flow, Traces traces) {
    Folding folding = {arena, arena_new(), flow};
    Body body = {.entries = traces};
    add_sequence(&folding, &body, &(Level){flow, WHOLE_PROGRAM, 0}, traces);
    arena_free(folding.scratch);
    return body.statements;
}
