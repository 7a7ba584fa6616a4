/* ---- The vocabulary: what a warp can do ----
 *
 * A program lists the steps of one warp, in order, with the macros below. Its Warp process then takes them.
 * `lanes` is a mask, and `phase` is the phase that the barrier is in when the step runs in the reference run. */

#define ALL (-1)
#define LANE(n) (1 << (n))

/* How far an operation reaches, and how far apart two threads are. */
#define CTA 0
#define CLUSTER 1
#define GPU 2
#define WEAK 3

#define RELAXED 0
#define ACQUIRE 1
#define RELEASE 2
#define ACQ_REL 3

/* How the completion of an access becomes known. */
#define IN_ORDER 0     /* at once, to the lane that makes it; a read with a group is WAITED only by finish() */
#define CP_ASYNC 1     /* by finish(), or a later signal() of this kind */
#define BULK_SOURCE 2  /* by finish() of this kind or the next */
#define BULK_TARGET 3
#define COPY 4         /* by the next signal() */
#define WGMMA 6
#define TENSOR_CORE 7  /* by any later signal() of this kind */
#define TMEM_LOAD 8
#define TMEM_STORE 9

/* More about a class of accesses. */
#define IN_SHARED 1
#define IN_GLOBAL 2
#define IN_TMEM 3
#define COLLECTIVE 4 /* the lanes make it as one */
#define MAP_READ 8
#define BARRIER_INIT 16
#define FLAG_WRITE 32 /* the next flag() of its lanes is its value side */
#define ONE_ACTION 64 /* the warp does it once, so it follows what any lane knows */

/* More about a step. */
#define DROP 1        /* arrive: arrive_drop */
#define NO_COMPLETE 2 /* arrive: .noComplete */
#define BY_LANE 4     /* arrive, signal: each lane counts one, so a phase may end among them */
#define REDUCTION 1   /* bar_arrive: bar.red */
#define BUILT_IN 2    /* bar_arrive, take: part of a CTA's start or exit, which no delay can reorder */
#define STEADY 4      /* bar_arrive: every round has the same warps, and all wait, so none can be early */
#define THEN_WAITS 8  /* bar_arrive: a bar.sync that follows the warp's own bar.arrive */
#define SEQUENTIAL 1  /* fence: fence.sc */
#define OWN_CTA 2     /* fence: of shared memory, it covers only the CTA's own */
#define BY_USE 1      /* finish: a result was used, with no wait */
#define WARPGROUP 2   /* finish: holds for the four warps together */
#define READS 1       /* flag */
#define WRITES 2
#define STUCK 4       /* flag: a spin that no value ends */
#define AT_LEAST 8    /* flag: a spin that ends in its turn or any later one */
#define EXCUSED 1     /* fault: only a warning */

/* The kinds of step. From DO_WAIT on, a step has a phase. */
#define DO_ACCESS 0
#define DO_FINISH 1
#define DO_COMMIT 2
#define DO_SYNC_WARP 3
#define DO_CONVERGE 4
#define DO_FENCE 5
#define DO_AFTER 6
#define DO_FAULT 7
#define DO_STOP 8
#define DO_INIT 9
#define DO_PEEK 10
#define DO_TAKE 11
#define DO_GIVE 12
#define DO_WAIT 13
#define DO_PROBE 14
#define DO_ARRIVE 15
#define DO_SIGNAL 16
#define DO_BAR_ARRIVE 17
#define DO_BAR_WAIT 18
#define DO_FLAG 19

/* The kinds of fence. */
#define MEMORY 0
#define MBARRIER_INIT 1
#define PROXY_ASYNC 2
#define TENSORMAP_RELEASE 3
#define TENSORMAP_ACQUIRE 4
#define TCGEN05_BEFORE 5
#define TCGEN05_AFTER 6

/* The length of the arrays for one of the model's sizes. verifier.pml leaves room for any model up to its own. */
#ifndef ROOM
#define ROOM(size) size
#endif

/* These tables are fixed once the programs are listed, and so no part of the state. They are records of arrays,
 * because SPIN writes code for each element of an array of records. */
#define EACH_STEP [ROOM(STEPS) + 1]
typedef Steps {
    int code EACH_STEP; /* as listed; unpacked into the next five */
    byte kind EACH_STEP; byte ordering EACH_STEP; byte reach EACH_STEP; byte variant EACH_STEP; byte more EACH_STEP;
    byte agent EACH_STEP; byte warp EACH_STEP; byte is_local EACH_STEP; byte stalls EACH_STEP;
    int mask EACH_STEP; int object EACH_STEP; int turn EACH_STEP; int amount EACH_STEP; int tx EACH_STEP
}
hidden Steps listed;

typedef Classes { int code[ROOM(CLASSES) + 1]; int rivals[ROOM(CLASSES) + 1]; int rivals_end[ROOM(CLASSES) + 1]; int last_use[ROOM(CLASSES) + 1] }
hidden Classes classes;

typedef Tables {
    int steps;
    int first[ROOM(AGENTS) + 1]; byte warp[ROOM(AGENTS)]; int class_base;
    byte cta[ROOM(WARPS)]; byte index[ROOM(WARPS)]; short first_set[ROOM(WARPS) + 1];
    int set_lanes[ROOM(SETS) + 1]; short sets;
    int rival[ROOM(CONFLICTS) + 1]; short need[ROOM(RULES)]; short want[ROOM(RULES)];
    byte home[ROOM(OBJECTS)]; int first_turn[ROOM(OBJECTS) + 1]; int quota[ROOM(TURNS)];
    byte writer[ROOM(FLAG_WRITES)]
}
hidden Tables model;

/* A step is one message, so that SPIN reads long programs quickly. list() must follow every BATCH steps. */
#define BATCH 32
#define PROGRAM chan listing = [BATCH] of { int, int, int, int, int, int }; int i, j, k
#define NEXT(field) listed.field[model.steps]
#define STEP_CODE(kind, order, scope, sort, flags) (kind | (order) << 5 | (scope) << 7 | (sort) << 9 | (flags) << 13)
#define STEP(kind, order, scope, sort, flags) listing!STEP_CODE(kind, order, scope, sort, flags)
inline list() {
    do
    :: len(listing) -> listing?NEXT(code), NEXT(mask), NEXT(object), NEXT(turn), NEXT(amount), NEXT(tx); model.steps++
    :: else -> break
    od;
    skip
}

/* Accesses, by the warp's own class numbers. `group` counts the groups of its kind that were committed before. */
#define access(lanes, class, group) STEP(DO_ACCESS, 0, 0, 0, 0), lanes, model.class_base + class, group, 0, 0
#define commit(lanes) STEP(DO_COMMIT, 0, 0, 0, 0), lanes, 0, 0, 0, 0
#define finish(lanes, unit, groups, flags) STEP(DO_FINISH, 0, 0, unit, flags), lanes, 0, groups, 0, 0

#define sync_warp(lanes) STEP(DO_SYNC_WARP, 0, 0, 0, 0), lanes, 0, 0, 0, 0
#define converge(lanes) STEP(DO_CONVERGE, 0, 0, 0, 0), lanes, 0, 0, 0, 0
/* `what` is the space that is fenced or the tensor map that is acquired; 0 for any. */
#define fence(lanes, sort, order, scope, what, flags) STEP(DO_FENCE, order, scope, sort, flags), lanes, what, 0, 0, 0
/* Lanes that went apart rejoin: waits until the agent so many places on has taken so many steps. */
#define after(places, steps) STEP(DO_AFTER, 0, 0, 0, 0), ALL, places, steps, 0, 0

#define mbarrier_init(lanes, barrier, count) STEP(DO_INIT, 0, 0, 0, 0), lanes, barrier, 0, count, 0
#define arrive(lanes, barrier, phase, count, bytes, order, scope, flags) \
    STEP(DO_ARRIVE, order, scope, 0, flags), lanes, barrier, phase, count, bytes
/* An arrival that lands some time later. Negative bytes are those that a copy completes. */
#define signal(lanes, barrier, phase, count, bytes, unit, more) \
    STEP(DO_SIGNAL, RELEASE, CLUSTER, unit, more), lanes, barrier, phase, count, bytes
#define wait(lanes, barrier, phase, order, scope) STEP(DO_WAIT, order, scope, 0, 0), lanes, barrier, phase, 0, 0
#define probe(lanes, barrier, phase, order, scope, passed) \
    STEP(DO_PROBE, order, scope, 0, passed), lanes, barrier, phase, 0, 0
#define peek(lanes, barrier, phase) STEP(DO_PEEK, 0, 0, 0, 0), lanes, barrier, phase, 0, 0

/* Named and cluster barriers. `warps` arrivals complete the round; `threads` is the count that the code states. */
#define bar_arrive(lanes, barrier, round, warps, threads, order, scope, flags) \
    STEP(DO_BAR_ARRIVE, order, scope, 0, flags), lanes, barrier, round, warps, threads
#define bar_wait(lanes, barrier, round, scope) bar_wait_for_exits(lanes, barrier, round, scope, 0)
/* A round for all warps also ends only once those in the mask `absent` have exited, which orders no memory. */
#define bar_wait_for_exits(lanes, barrier, round, scope, absent) \
    STEP(DO_BAR_WAIT, ACQUIRE, scope, 0, 0), lanes, barrier, round + 1, absent, 0

/* A word of memory that steers warps. Steps of one turn commute. Writes are numbered in coherence order: a read learns
 * from those from `oldest` up to `own`, and `own` is the number of a write. */
#define flag(lanes, word, turn, oldest, own, order, scope, flags) \
    STEP(DO_FLAG, order, scope, 0, flags), lanes, word, turn, oldest, own

/* Pools of registers, of tensor memory columns and of room for CTAs. */
#define take(lanes, pool, count, flags) STEP(DO_TAKE, 0, 0, 0, flags), lanes, pool, 0, count, 0
#define give(lanes, pool, count) STEP(DO_GIVE, 0, 0, 0, 0), lanes, pool, 0, count, 0

/* Wrong whenever it is reached; and the end of what is known of a warp. */
#define fault(lanes, flags) STEP(DO_FAULT, 0, 0, 0, flags), lanes, 0, 0, 0, 0
#define unknown(lanes) STEP(DO_STOP, 0, 0, 0, 0), lanes, 0, 0, 0, 0

/* ---- Declarations ---- */

/* A warp, and then its sets of lanes: the lanes of one set take part in the same synchronization. */
#define declare_warp(number, its_cta, its_index) \
    model.cta[number] = its_cta; model.index[number] = its_index; model.first_set[number] = model.sets
#define declare_lanes(lanes) model.set_lanes[model.sets] = lanes; model.sets++
/* A barrier, flag or pool; `turns` is the number of phases of all the objects before it. */
#define declare_object(number, its_cta, turns) model.home[number] = its_cta; model.first_turn[number] = turns
/* A class of accesses, whose conflicts are numbered from `conflicts`. `place` is the tensor map that it writes, or
 * 1 + the CTA whose shared memory it touches; 0 for any. */
#define declare_class(number, unit, traits, place, conflicts) \
    classes.code[number] = unit | (traits) << 4 | (place) << 12; classes.rivals[number] = conflicts
/* What a later access of class `other` must know. With SAME_LANE, only the lane that made the first access must;
 * with WITHIN, the lanes of a single access conflict. */
#define SAME_LANE 256
#define WITHIN 512
#define conflict(number, other, rule) model.rival[number] = (other) << 10 | rule
#define declare_rule(number, must, should) model.need[number] = must; model.want[number] = should
#define begin_agent(number, its_warp, first_class) \
    model.first[number] = model.steps; model.warp[number] = its_warp; model.class_base = first_class

/* What lanes can know of an access. */
#define HAPPENED 1   /* it is over, by any chain of synchronization */
#define ISSUED 2     /* it has begun */
#define PUBLISHED 4  /* it was released, though perhaps not acquired */
#define ORDERED 8    /* it happens before them */
#define SCOPED 16    /* and every scope on the way was wide enough */
#define WAITED 32    /* and its end was seen in the way that the ISA prescribes */
#define PROXIED 64   /* and a fence.proxy.async came after */
#define RELEASED 128 /* and a tensormap or tcgen05 fence has released it */
#define ACQUIRED 256 /* and the matching fence has acquired it */
#define NEVER 512    /* nothing makes the later access right */
#define FLUSHED 1024 /* a lane that knew of it has run a fence.sc of GPU scope */
#define SENT 2048    /* it is PUBLISHED, and every release on the way was wide enough */
#define IF_HAPPENED 4096 /* in a rule: it holds only for lanes that know HAPPENED */
#define FLUSHED_NEAR 8192 /* it is FLUSHED, and no flag has brought that news from another CTA */
#define COMPLETE 2111 /* HAPPENED to WAITED, and SENT */
