/* Lays a protocol out for the oracle: each thread's steps, what they access, and which accesses each one completes. */
#include "tests/oracle_program.h"

#include <glib.h>
#include <string.h>

enum { NO_OWNER = -1, ALL_PARTS = 0xFF, EVENT_BITS = 64 };

/* The next free element of one of the program's arrays. When there is none, the last serves again. */
#define APPEND(program, array, count)                                                                                  \
    (&(program)->array[take_index(program, &(program)->count, G_N_ELEMENTS((program)->array))])

static int take_index(OracleProgram *program, int *count, int room) {
    if (*count < room) return (*count)++;
    program->is_too_large = true;
    return room - 1;
}

static int global_object(const Act *act, int cta) {
    const Spread *spread = &act->spread;
    return spread->stride ? act->object + spread->stride * (cta / spread->divisor % spread->modulus) : act->object;
}

static unsigned flags_of_cluster(const Protocol *protocol, unsigned input, int cluster) {
    unsigned flags = 0;
    for (const Act *act = protocol->acts; act < protocol->acts + protocol->length; act++)
        for (int rank = 0; is_flag_act(act->kind) && rank < protocol->cluster_size; rank++) {
            int cta = cluster * protocol->cluster_size + rank;
            if (takes_part(act, cta, __builtin_ctz(act->party.warps), input)) flags |= 1U << global_object(act, cta);
        }
    return flags;
}

unsigned linked_ctas(const Protocol *protocol, unsigned input, int cta) {
    int size = protocol->cluster_size;
    unsigned members = (1U << size) - 1, ctas = members << (cta / size * size), flags = 0;
    for (bool grew = true; grew;) {
        unsigned known = flags;
        for (int cluster = 0; cluster < protocol->clusters; cluster++) {
            unsigned own = flags_of_cluster(protocol, input, cluster);
            if (own & flags) ctas |= members << (cluster * size);
            if (ctas >> (cluster * size) & 1) flags |= own;
        }
        grew = flags != known;
    }
    return ctas;
}

/* ---- Accesses ---- */

static int number_of(OracleProgram *program, int *number, int *count, int room) {
    if (!*number) *number = 1 + take_index(program, count, room);
    return *number - 1;
}

static int mbarrier_number(OracleProgram *program, int cta, int mbarrier) {
    return number_of(program, &program->mbarriers[cta][mbarrier], &program->mbarrier_count, PROGRAM_MBARRIERS);
}

static Access *add_access(OracleProgram *program, const Access *common, Purpose purpose, Medium medium, int object) {
    Access *access = APPEND(program, accesses, access_count);
    *access = *common;
    access->purpose = purpose;
    access->medium = medium;
    access->object = object;
    return access;
}

/* The words of a tile are named by the side that owns them. */
static void add_thread_access(OracleProgram *program, Access common, Sides side) {
    const Act *act = common.act;
    common.parts = side;
    if (act->kind == ACT_READ_FIRST) common.parts = LEADER;
    if (act->kind == ACT_READ_SECOND) common.parts = FOLLOWERS;
    common.writes = act->kind >= ACT_WRITE;
    common.is_async = act->kind == ACT_CP_ASYNC;
    if (act->where == AT_GLOBAL)
        add_access(program, &common, TO_DATA, ON_GLOBAL_TILE, global_object(act, common.cta));
    else
        add_access(program, &common, TO_DATA, ON_TILE, act->object);
}

static void add_async_access(OracleProgram *program, Access common, Medium medium, int object, bool writes) {
    common.is_async = true;
    common.writes = writes;
    add_access(program, &common, TO_DATA, medium, object);
}

/* With no bytes, each lane arrives once. */
static void add_signal(OracleProgram *program, const Access *common, int mbarrier, int lanes, int bytes) {
    /* A copy's own access lasts until its bytes land, so its use of the mbarrier need not. */
    add_access(program, common, TO_USE, ON_MBARRIER, mbarrier)->is_async = !bytes;
    *APPEND(program, signals, signal_count) = (Arrival){
        .act = common->act,
        .mbarrier = mbarrier_number(program, common->owner, mbarrier),
        .owner = common->owner,
        .lanes = lanes,
        .arrivals = !bytes,
        .bytes = bytes,
        .distance = protocol_distance(program->protocol, common->cta, common->owner),
    };
}

static void add_tcgen05_accesses(OracleProgram *program, Access common, Sides side) {
    const Act *act = common.act;
    bool is_own = common.owner == common.cta;
    switch (act->kind) {
    case ACT_TMEM_ALLOC:
        if (side == LEADER)
            add_access(program, &common, is_own ? TO_ALLOCATE : TO_JOIN_PAIR, is_own ? ON_ACCUMULATOR : ON_CTA, 0);
        break;
    case ACT_TMEM_FREE:
        if (side == LEADER) add_access(program, &common, TO_FREE, ON_ACCUMULATOR, 0);
        break;
    case ACT_MMA:
        add_async_access(program, common, ON_TILE, act->amount, false);
        add_async_access(program, common, ON_ACCUMULATOR, act->object, true);
        break;
    case ACT_COMMIT: add_signal(program, &common, act->object, 1, 0); break;
    case ACT_TMEM_LOAD:
    case ACT_TMEM_STORE:
        common.parts = side << 2 * (common.warp % WARPGROUP);
        add_async_access(program, common, ON_ACCUMULATOR, act->object, act->kind == ACT_TMEM_STORE);
        break;
    default: break;
    }
}

/* What a thread's act does to the memory of one owner. */
static void add_accesses(OracleProgram *program, const ThreadCode *thread, ThreadStep *step, int owner) {
    const Act *act = step->act;
    Access common = {.act = act, .cta = thread->cta, .warp = thread->warp, .owner = owner, .parts = ALL_PARTS};
    if (is_data_act(act->kind) || act->kind == ACT_CP_ASYNC) {
        add_thread_access(program, common, thread->side);
    } else if (is_tcgen05_act(act->kind)) {
        add_tcgen05_accesses(program, common, thread->side);
    } else if (is_mbarrier_act(act->kind)) {
        step->object = mbarrier_number(program, owner, act->object);
        add_access(program, &common, act->kind == ACT_INIT ? TO_INIT : TO_USE, ON_MBARRIER, act->object);
    } else if (is_flag_act(act->kind)) {
        step->object = global_object(act, thread->cta);
        common.writes = act->kind == ACT_FLAG_ADD || act->kind == ACT_FLAG_SET || act->kind == ACT_FLAG_TICKET;
        add_access(program, &common, TO_DATA, ON_FLAG, step->object);
    } else if (act->kind == ACT_BAR_SYNC || act->kind == ACT_BAR_ARRIVE) {
        step->object = number_of(program, &program->named[owner][act->object], &program->named_count, PROGRAM_NAMED);
    } else if (act->kind == ACT_CP_ARRIVE) {
        add_signal(program, &common, act->object, lanes_of(thread->side), 0);
    } else if (act->kind == ACT_BULK_LOAD) {
        add_async_access(program, common, ON_TILE, act->object, true);
        add_signal(program, &common, act->amount, 1, -TILE_BYTES);
    } else if (act->kind == ACT_BULK_STORE || act->kind == ACT_WGMMA) {
        add_async_access(program, common, ON_TILE, act->object, false);
    }
}

bool is_aligned_act(const Act *act) {
    bool is_barrier = act->kind >= ACT_SYNC_WARP && act->kind <= ACT_CLUSTER_WAIT;
    bool is_collective = is_tcgen05_act(act->kind) && act->sides == WHOLE_WARP && act->kind != ACT_TMEM_ADDRESS;
    return is_barrier || is_wgmma_act(act->kind) || is_collective;
}

static bool is_covered_by_converged_lanes(const Act *act) {
    return act->sides == WHOLE_WARP &&
           (is_mbarrier_act(act->kind) || is_flag_act(act->kind) || act->kind == ACT_CP_ARRIVE);
}

/* While one side of a warp waits alone, an H100 lets the other run on, until an aligned instruction joins them. */
static bool scatters(const Act *act) {
    bool blocks = act->kind == ACT_WAIT || act->kind == ACT_FLAG_REACH || act->kind == ACT_FLAG_MATCH;
    return blocks && act->sides != WHOLE_WARP;
}

static void add_thread(OracleProgram *program, unsigned input, int cta, int warp, Sides side) {
    const Protocol *protocol = program->protocol;
    ThreadCode *thread = APPEND(program, threads, thread_count);
    *thread = (ThreadCode){cta, warp, side, program->steps + program->step_count, 0};
    int taken[ACT_KINDS] = {0};
    bool is_converged = protocol->assumed.converged_lanes;
    for (const Act *act = protocol->acts; act < protocol->acts + protocol->length; act++) {
        if (!takes_part(act, cta, warp, input)) continue;
        if (scatters(act)) is_converged = false;
        if (is_aligned_act(act)) is_converged = protocol->assumed.converged_lanes;
        if (!(act->sides & side)) continue;
        ThreadStep *step = APPEND(program, steps, step_count);
        *step = (ThreadStep){.act = act, .first_access = program->access_count, .first_signal = program->signal_count};
        step->is_joint = is_aligned_act(act) || (is_converged && is_covered_by_converged_lanes(act));
        step->ordinal = act->kind == ACT_WGMMA_WAIT ? taken[ACT_WGMMA] - act->amount : ++taken[act->kind];
        if (act->where == AT_GLOBAL) add_accesses(program, thread, step, NO_OWNER);
        if (act->where == AT_HOME || act->where == AT_BOTH) add_accesses(program, thread, step, cta);
        if (act->where == AT_PEER || act->where == AT_BOTH) add_accesses(program, thread, step, cta ^ 1);
        step->accesses_end = program->access_count;
        step->signals_end = program->signal_count;
        thread->length++;
    }
}

/* ---- Demands ---- */

static void mark_signalled_flags(OracleProgram *program) {
    unsigned flags = 0;
    Access *end = program->accesses + program->access_count;
    for (Access *access = program->accesses; access < end; access++)
        if (access->medium == ON_FLAG && access->act->kind >= ACT_FLAG_REACH) flags |= 1U << access->object;
    for (Access *access = program->accesses; access < end; access++)
        access->is_signalled = access->medium == ON_FLAG && flags >> access->object & 1;
}

static void list_demands(OracleProgram *program) {
    int bits = 0, flag_writes = 0;
    Access *end = program->accesses + program->access_count;
    for (Access *later = program->accesses; later < end; later++) {
        later->first_demand = program->demand_count;
        for (Access *earlier = program->accesses; earlier < end; earlier++) {
            Requirement requirement = requirement_between(program->protocol, earlier, later);
            if (earlier == later || !requirement.kind) continue;
            *APPEND(program, demands, demand_count) = (OrderDemand){earlier, requirement};
            if (!earlier->bit) earlier->bit = UINT64_C(1) << take_index(program, &bits, EVENT_BITS);
        }
        later->demands_end = program->demand_count;
        /* A read of a flag may not go back behind a write that it knows of. */
        if (later->medium != ON_FLAG || !later->writes) continue;
        take_index(program, &flag_writes, PROGRAM_FLAG_WRITES);
        if (!later->bit) later->bit = UINT64_C(1) << take_index(program, &bits, EVENT_BITS);
    }
}

/* ---- Completion ---- */

/* With ANY_OWNER, all the step's accesses. */
enum { ANY_OWNER = -2 };

static Events events_of(const OracleProgram *program, const ThreadStep *step, int owner) {
    Events events = 0;
    for (int index = step->first_access; index < step->accesses_end; index++)
        if (owner == ANY_OWNER || program->accesses[index].owner == owner) events |= program->accesses[index].bit;
    return events;
}

/* Of the thread's acts of one kind that stand before `end`, less the newest `spared`. */
static Events events_before(const OracleProgram *program, const ThreadCode *thread, const Act *end, ActKind kind,
                            int spared, int owner) {
    Events events = 0;
    for (const ThreadStep *step = thread->steps + thread->length; step-- > thread->steps;)
        if (step->act < end && step->act->kind == kind && spared-- <= 0) events |= events_of(program, step, owner);
    return events;
}

/* The same of `count` threads that are aligned with the given one, itself among them. */
static Events events_of_group(const OracleProgram *program, const ThreadCode *thread, int count, const Act *end,
                              ActKind kind, int spared) {
    const ThreadCode *first = thread - (2 * thread->warp + (thread->side == FOLLOWERS)) % count;
    Events events = 0;
    for (const ThreadCode *member = first; member < first + count; member++)
        events |= events_before(program, member, end, kind, spared, ANY_OWNER);
    return events;
}

static Events completed_by_wait(const OracleProgram *program, const ThreadCode *thread, const Act *act) {
    int wgmma_threads = program->protocol->assumed.warpgroup_completion ? 2 * WARPGROUP : 2;
    switch (act->kind) {
    case ACT_CP_WAIT: return events_before(program, thread, act, ACT_CP_ASYNC, 0, ANY_OWNER);
    case ACT_BULK_WAIT: return events_before(program, thread, act, ACT_BULK_STORE, act->amount, ANY_OWNER);
    case ACT_WGMMA_WAIT: return events_of_group(program, thread, wgmma_threads, act, ACT_WGMMA, act->amount);
    case ACT_TMEM_LOAD_WAIT: return events_of_group(program, thread, 2, act, ACT_TMEM_LOAD, 0);
    case ACT_TMEM_STORE_WAIT: return events_of_group(program, thread, 2, act, ACT_TMEM_STORE, 0);
    default: return 0;
    }
}

static Events completed_by_signal(const OracleProgram *program, const ThreadCode *thread, const ThreadStep *step,
                                  int owner) {
    Events events = events_of(program, step, owner);
    if (step->act->kind == ACT_CP_ARRIVE) events |= events_before(program, thread, step->act, ACT_CP_ASYNC, 0, owner);
    if (step->act->kind == ACT_COMMIT)
        events |= events_before(program, thread, step->act, ACT_MMA, 0, ANY_OWNER) |
                  events_before(program, thread, step->act, ACT_COMMIT, 0, owner);
    return events;
}

static void list_completions(OracleProgram *program, const ThreadCode *thread, ThreadStep *step) {
    step->issues = events_of(program, step, ANY_OWNER);
    /* The lanes of a warp issue a tcgen05.st as one. */
    if (step->act->kind == ACT_TMEM_STORE)
        step->issues |= events_of_group(program, thread, 2, step->act + 1, ACT_TMEM_STORE, 0);
    step->completes = completed_by_wait(program, thread, step->act);
    for (int index = step->first_access; index < step->accesses_end; index++)
        if (!program->accesses[index].is_async) step->completes |= program->accesses[index].bit;
    for (int index = step->first_signal; index < step->signals_end; index++)
        program->signals[index].completes = completed_by_signal(program, thread, step, program->signals[index].owner);
}

void lay_out_program(OracleProgram *program, const Protocol *protocol, unsigned input, unsigned ctas) {
    memset(program, 0, sizeof *program);
    program->protocol = protocol;
    for (int cta = 0; cta < protocol_ctas(protocol); cta++) {
        if (!(ctas >> cta & 1)) continue;
        Access lifetime = {.cta = cta, .owner = cta};
        program->starts[cta] = add_access(program, &lifetime, TO_START, ON_CTA, 0);
        program->exits[cta] = add_access(program, &lifetime, TO_EXIT, ON_CTA, 0);
        for (int warp = 0; warp < protocol->warps; warp++) {
            add_thread(program, input, cta, warp, LEADER);
            add_thread(program, input, cta, warp, FOLLOWERS);
        }
    }
    if (program->is_too_large) return;
    mark_signalled_flags(program);
    list_demands(program);
    ThreadStep *step = program->steps;
    for (const ThreadCode *thread = program->threads; thread < program->threads + program->thread_count; thread++)
        for (int left = thread->length; left; left--) list_completions(program, thread, step++);
}
