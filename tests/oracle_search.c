/* A thread here is one side of a warp. Its steps are a straight list, so a set of bits for each thread is a vector
 * clock, and one that can also say "the copy that step 7 began is complete". */
#include "tests/oracle_search.h"

#include <glib.h>
#include <string.h>
#include <xxhash.h>

enum { THREADS = 2 * MOST_WARPS, MOST_CHOICES = THREADS * (MOST_ACTS + 1), MOST_STATES = 400000 };

typedef struct {
    uint64_t over[THREADS];    /* accesses that happen before */
    uint64_t proxied[THREADS]; /* and before a proxy fence that does */
    uint64_t inits;            /* mbarriers whose init came before, by any chain of synchronization, relaxed or not */
} Clock;

typedef struct {
    Clock now, at_last_fence, heard_relaxed;
    uint64_t in_flight; /* steps whose signal has yet to land */
    int64_t next;
} Thread;

typedef struct {
    Clock gathered, completed;
    int expected, pending, bytes, phase, observed, live;
} Counter;

typedef struct {
    Clock gathered;
    int warps, arrived, sleeping, arrivals;
} Named;

typedef struct {
    Clock released;
    int64_t value;
} Flag;

/* It has no padding, so that equal states have equal bytes. */
typedef struct {
    Thread threads[THREADS];
    Counter mbarriers[MOST_MBARRIERS];
    Named named[NAMED_BARRIERS];
    Flag flags[FLAGS];
} State;

typedef struct {
    const Protocol *protocol;
    bool converged;
    GHashTable *visited;
    Opinion opinion;
} Search;

static uint64_t bit(int64_t place) { return UINT64_C(1) << place; }
static Sides side_of(int thread) { return thread % 2 ? FOLLOWERS : LEADER; }
static int lanes_of(int thread) { return thread % 2 ? 31 : 1; }
static int thread_count(const Search *search) { return 2 * search->protocol->warps; }

static const Act *act_at(const Search *search, int thread, int64_t place) {
    return place < search->protocol->length[thread / 2] ? &search->protocol->acts[thread / 2][place] : NULL;
}

static bool took(const Search *search, int thread, int64_t place, ActKind kind) {
    return act_at(search, thread, place)->kind == kind && act_at(search, thread, place)->sides & side_of(thread);
}

static void flaw(Search *search, const char *what) {
    if (!search->opinion.flaw) search->opinion.flaw = what;
}

static void join(Clock *into, const Clock *from) {
    into->inits |= from->inits;
    for (int thread = 0; thread < THREADS; thread++) {
        into->over[thread] |= from->over[thread];
        into->proxied[thread] |= from->proxied[thread];
    }
}

static bool writes(ActKind kind) { return kind == ACT_WRITE || kind == ACT_CP_ASYNC || kind == ACT_BULK_LOAD; }
static bool is_bulk(ActKind kind) { return kind == ACT_BULK_LOAD || kind == ACT_BULK_STORE; }

/* The words of a tile that a thread touches, named by the side that owns them. */
static unsigned words_of(const Act *act, int thread) {
    if (!(act->sides & side_of(thread))) return 0;
    if (act->kind == ACT_READ_FIRST) return LEADER;
    if (act->kind == ACT_READ_SECOND) return FOLLOWERS;
    if (is_bulk(act->kind)) return WHOLE_WARP;
    return act->kind == ACT_READ || writes(act->kind) ? side_of(thread) : 0;
}

static void access_tile(Search *search, State *state, int thread, const Act *act) {
    Thread *self = &state->threads[thread];
    for (int other = 0; other < thread_count(search); other++)
        for (int place = 0; place < state->threads[other].next; place++) {
            const Act *earlier = act_at(search, other, place);
            if (earlier->object != act->object || !(words_of(earlier, other) & words_of(act, thread)) ||
                !(writes(earlier->kind) || writes(act->kind)))
                continue;
            if (!(self->now.over[other] & bit(place))) flaw(search, "race");
            if (is_bulk(act->kind) && !is_bulk(earlier->kind) && !(self->now.proxied[other] & bit(place)) &&
                (writes(earlier->kind) || search->protocol->reads_need_proxy_fence))
                flaw(search, "missing proxy fence");
        }
    if (!is_bulk(act->kind) && act->kind != ACT_CP_ASYNC) self->now.over[thread] |= bit(self->next);
}

/* The thread's steps of one kind before `end`, less the newest `spared`. */
static uint64_t steps_before(const Search *search, int thread, int64_t end, ActKind kind, int spared) {
    uint64_t steps = 0;
    for (int64_t place = end - 1; place >= 0; place--)
        if (took(search, thread, place, kind) && spared-- <= 0) steps |= bit(place);
    return steps;
}

static void count_down(Search *search, Counter *mbarrier, int arrivals, int bytes, const Clock *news) {
    if (!mbarrier->live) flaw(search, "use before init");
    if (arrivals && mbarrier->phase && !mbarrier->observed) flaw(search, "phase overrun");
    mbarrier->pending -= arrivals;
    mbarrier->bytes += bytes;
    if (mbarrier->pending < 0 || (!mbarrier->pending && mbarrier->bytes < 0)) flaw(search, "overflow");
    join(&mbarrier->gathered, news);
    if (mbarrier->pending || mbarrier->bytes) return;
    mbarrier->completed = mbarrier->gathered;
    mbarrier->pending = mbarrier->expected;
    mbarrier->phase++;
    mbarrier->observed = false;
}

static void land_signal(Search *search, State *state, int thread, int place) {
    const Act *act = act_at(search, thread, place);
    Clock news = {.inits = state->threads[thread].now.inits};
    state->threads[thread].in_flight &= ~bit(place);
    news.over[thread] = act->kind == ACT_BULK_LOAD ? bit(place) : steps_before(search, thread, place, ACT_CP_ASYNC, 0);
    if (act->kind == ACT_BULK_LOAD)
        count_down(search, &state->mbarriers[act->amount], 0, -TILE_BYTES, &news);
    else
        count_down(search, &state->mbarriers[act->object], lanes_of(thread), 0, &news);
}

static void arrive_at_named(Search *search, State *state, int warp, const Act *act) {
    Named *barrier = &state->named[act->object];
    if (barrier->arrived >> warp & 1) flaw(search, "arrived twice");
    if (barrier->arrivals && barrier->warps != act->amount) flaw(search, "counts differ");
    barrier->warps = act->amount;
    barrier->arrivals++;
    barrier->arrived |= 1 << warp;
    barrier->sleeping |= (act->kind == ACT_BAR_SYNC) << warp;
    for (int thread = 2 * warp; thread < 2 * warp + 2; thread++) {
        join(&barrier->gathered, &state->threads[thread].now);
        state->threads[thread].next += act->kind == ACT_BAR_ARRIVE;
    }
}

static bool release_named(const Search *search, State *state, Named *barrier) {
    int running = 0;
    for (int thread = 0; thread < thread_count(search); thread++)
        if (act_at(search, thread, state->threads[thread].next)) running |= 1 << thread / 2;
    if (!barrier->arrivals || (barrier->warps ? barrier->arrivals < barrier->warps : running & ~barrier->arrived))
        return false;
    for (int thread = 0; thread < thread_count(search); thread++)
        if (barrier->sleeping >> thread / 2 & 1) {
            join(&state->threads[thread].now, &barrier->gathered);
            state->threads[thread].next++;
        }
    *barrier = (Named){0};
    return true;
}

static void take_own_step(Search *search, State *state, int thread, const Act *act) {
    Thread *self = &state->threads[thread];
    Counter *mbarrier = &state->mbarriers[act->object];
    Flag *flag = &state->flags[act->object % FLAGS];
    self->at_last_fence.inits = self->now.inits;
    bool uses_mbarrier =
        (act->kind >= ACT_ARRIVE && act->kind <= ACT_WAIT) || act->kind == ACT_CP_ARRIVE || act->kind == ACT_BULK_LOAD;
    if (uses_mbarrier && !(self->now.inits & bit(act->kind == ACT_BULK_LOAD ? act->amount : act->object)))
        flaw(search, "use that is not ordered after the init");
    const Clock *released = act->relaxed || act->kind == ACT_EXPECT ? &self->at_last_fence : &self->now;
    if (words_of(act, thread)) access_tile(search, state, thread, act);
    switch (act->kind) {
    case ACT_CP_WAIT: self->now.over[thread] |= steps_before(search, thread, self->next, ACT_CP_ASYNC, 0); break;
    case ACT_BULK_WAIT:
        self->now.over[thread] |= steps_before(search, thread, self->next, ACT_BULK_STORE, act->amount);
        break;
    case ACT_BULK_LOAD:
    case ACT_CP_ARRIVE: self->in_flight |= bit(self->next); break;
    case ACT_PROXY_FENCE: memcpy(self->now.proxied, self->now.over, sizeof self->now.over); break;
    case ACT_FENCE:
        join(&self->now, &self->heard_relaxed);
        self->at_last_fence = self->now;
        break;
    case ACT_INIT:
        self->now.inits |= bit(act->object);
        *mbarrier = (Counter){.expected = act->amount, .pending = act->amount, .live = true};
        break;
    case ACT_ARRIVE: count_down(search, mbarrier, act->amount * lanes_of(thread), 0, released); break;
    case ACT_ARRIVE_EXPECT: count_down(search, mbarrier, 1, act->amount, released); break;
    case ACT_EXPECT: count_down(search, mbarrier, 0, act->amount, released); break;
    case ACT_WAIT:
        if (!mbarrier->live) flaw(search, "use before init");
        join(act->relaxed ? &self->heard_relaxed : &self->now, &mbarrier->completed);
        mbarrier->observed = true;
        break;
    case ACT_FLAG_ADD:
        flag->value++;
        join(&flag->released, released);
        break;
    case ACT_FLAG_SET: *flag = (Flag){*released, act->amount}; break;
    case ACT_FLAG_REACH:
    case ACT_FLAG_MATCH: join(act->relaxed ? &self->heard_relaxed : &self->now, &flag->released); break;
    default: break;
    }
    self->now.inits |= self->heard_relaxed.inits;
    self->next++;
}

static bool is_joint(const Search *search, const Act *act) {
    return act->kind == ACT_SYNC_WARP || act->kind == ACT_BAR_SYNC || act->kind == ACT_BAR_ARRIVE ||
           (search->converged && act->sides == WHOLE_WARP && (act->kind >= ACT_INIT || act->kind == ACT_CP_ARRIVE));
}

/* A joint step is lane 0's to take. */
static bool can_move(const Search *search, const State *state, int thread) {
    const Act *act = act_at(search, thread, state->threads[thread].next);
    if (!act || !(act->sides & side_of(thread))) return act != NULL;
    if (is_joint(search, act) && (thread % 2 || state->threads[thread].next != state->threads[thread + 1].next))
        return false;
    if (act->kind == ACT_BAR_SYNC) return !(state->named[act->object].sleeping >> thread / 2 & 1);
    if (act->kind == ACT_FLAG_REACH) return state->flags[act->object].value >= act->amount;
    if (act->kind == ACT_FLAG_MATCH) return state->flags[act->object].value == act->amount;
    const Counter *mbarrier = &state->mbarriers[act->object];
    return act->kind != ACT_WAIT || !mbarrier->live || mbarrier->phase % 2 != act->amount;
}

static void move(Search *search, State *state, int thread) {
    Thread *self = &state->threads[thread];
    const Act *act = act_at(search, thread, self->next);
    if (!(act->sides & side_of(thread))) {
        self->next++;
    } else if (act->kind == ACT_BAR_SYNC || act->kind == ACT_BAR_ARRIVE) {
        arrive_at_named(search, state, thread / 2, act);
    } else {
        if (act->kind == ACT_SYNC_WARP) {
            join(&self[0].now, &self[1].now);
            self[1].now = self[0].now;
        }
        take_own_step(search, state, thread, act);
        if (is_joint(search, act)) take_own_step(search, state, thread + 1, act);
    }
}

/* Steps that touch no barrier commute with all others, and clocks find a race in either order: they are no choice. */
static void run_private_steps(Search *search, State *state) {
    for (bool moved = true; moved;) {
        moved = false;
        for (int id = 0; id < NAMED_BARRIERS; id++) moved |= release_named(search, state, &state->named[id]);
        for (int thread = 0; thread < thread_count(search); thread++) {
            const Act *act = act_at(search, thread, state->threads[thread].next);
            if (!can_move(search, state, thread) || (act->sides & side_of(thread) && act->kind > ACT_SYNC_WARP))
                continue;
            move(search, state, thread);
            moved = true;
        }
    }
}

/* Whatever writes shared memory must be over when the last thread exits. */
static void check_exit(Search *search, const State *state) {
    for (int thread = 0; thread < thread_count(search); thread++) {
        const Thread *self = &state->threads[thread];
        uint64_t unfinished = steps_before(search, thread, self->next, ACT_CP_ASYNC, 0) & ~self->now.over[thread];
        for (int id = 0; id < MOST_MBARRIERS; id++) unfinished &= ~state->mbarriers[id].gathered.over[thread];
        if (self->in_flight || unfinished) flaw(search, "exit with a copy in flight");
    }
}

static bool is_new(Search *search, const State *state) {
    XXH128_hash_t hash = XXH3_128bits(state, sizeof *state);
    return g_hash_table_add(search->visited, g_bytes_new(&hash, sizeof hash));
}

/* A thread's next step or, if `place` is not negative, the landing of that step's signal. */
typedef struct {
    int thread, place;
} Choice;

/* Lists what can happen next, and judges the state if it is one in which the kernel ends. */
static int list_choices(Search *search, const State *state, Choice *choices) {
    int count = 0;
    bool all_exited = true;
    for (int thread = 0; thread < thread_count(search); thread++) {
        all_exited &= !act_at(search, thread, state->threads[thread].next);
        for (int place = -1; place < state->threads[thread].next; place++)
            if (place < 0 ? can_move(search, state, thread) : state->threads[thread].in_flight & bit(place))
                choices[count++] = (Choice){thread, place};
    }
    if (all_exited)
        check_exit(search, state);
    else if (!count)
        flaw(search, "deadlock");
    return count;
}

static void take(Search *search, State *state, Choice choice) {
    if (choice.place < 0)
        move(search, state, choice.thread);
    else
        land_signal(search, state, choice.thread, choice.place);
    run_private_steps(search, state);
}

static void explore(Search *search, const State *state) {
    if (search->opinion.flaw || search->opinion.gave_up || !is_new(search, state)) return;
    search->opinion.gave_up = ++search->opinion.states == MOST_STATES;
    Choice choices[MOST_CHOICES];
    for (int index = 0, count = list_choices(search, state, choices); index < count; index++) {
        State next = *state;
        take(search, &next, choices[index]);
        explore(search, &next);
    }
}

int oracle_count_failures(const Protocol *protocol, int schedules) {
    GRand *random = g_rand_new_with_seed(1);
    int failures = 0;
    while (schedules--) {
        Search search = {.protocol = protocol, .converged = true};
        State state = {0};
        Choice choices[MOST_CHOICES];
        run_private_steps(&search, &state);
        for (int count; !search.opinion.flaw && (count = list_choices(&search, &state, choices));)
            take(&search, &state, choices[g_rand_int_range(random, 0, count)]);
        failures += search.opinion.flaw != NULL;
    }
    g_rand_free(random);
    return failures;
}

Opinion oracle_judge(const Protocol *protocol, bool converged) {
    Search search = {protocol,
                     converged,
                     g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
                     {0}};
    State start = {0};
    run_private_steps(&search, &start);
    explore(&search, &start);
    g_hash_table_destroy(search.visited);
    return search.opinion;
}
