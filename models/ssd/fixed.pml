/* The synchronization of ssd, made by warpspin.
 * grid 1, block 384, sm_100 with 148 SMs
 *
 *   spin -run -DNOREDUCE -E -m1000000 MODEL.pml
 *
 * Before -run, -DFULL tries every interleaving and -DWARNINGS asserts warnings too. */

#define AGENTS 13
#define WARPS 13
#define SETS 15
#define CLUSTER_SIZE 1
#define STEPS 383
#define OBJECTS 18
#define TURNS 52
#define CLASSES 106
#define CONFLICTS 213
#define RULES 15
#define FLAG_WRITES 1
#define FENCES 1
#define WARPGROUPS 0

/* For the C compiler: room for the state and, as a long listing takes it minutes to optimize, not to try. */
c_decl {
\#define VECTORSZ 5334
\#if 1 && !defined(OPTIMIZED)
\#pragma GCC optimize("O0")
\#endif
}
#ifdef FULL
#define FLIGHT 33
#else
#define FLIGHT 7
#endif

#define MBAR_shared_10240 0
#define MBAR_shared_10248 1
#define MBAR_shared_10256 2
#define MBAR_shared_10264 3
#define MBAR_shared_10272 4
#define MBAR_shared_10288 5
#define MBAR_shared_10304 6
#define MBAR_shared_10320 7
#define MBAR_shared_10280 8
#define MBAR_shared_10296 9
#define MBAR_shared_10312 10
#define MBAR_shared_10328 11
#define BAR_0 12
#define COLUMNS_cta0 13
#define BAR_1 14
#define START_cta0 15
#define EXIT_cta0 16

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

/* ---- The kernel's programs ---- */

/* warp 0 */
proctype Program1(byte agent) {
    PROGRAM;
    atomic {
        d_step {
            bar_wait(ALL, START_cta0, 0, CTA);
            access(LANE(0), 8, 0);                                                  /* PTX 59, ssd.cu:200 */
            mbarrier_init(LANE(0), MBAR_shared_10240, 1);                           /* PTX 59, ssd.cu:200 */
            access(LANE(0), 9, 0);                                                  /* PTX 72, ssd.cu:200 */
            mbarrier_init(LANE(0), MBAR_shared_10256, 1);                           /* PTX 72, ssd.cu:200 */
            access(LANE(0), 10, 0);                                                 /* PTX 85, ssd.cu:200 */
            mbarrier_init(LANE(0), MBAR_shared_10272, 1);                           /* PTX 85, ssd.cu:200 */
            access(LANE(0), 11, 0);                                                 /* PTX 99, ssd.cu:200 */
            mbarrier_init(LANE(0), MBAR_shared_10288, 128);                         /* PTX 99, ssd.cu:200 */
            access(LANE(0), 12, 0);                                                 /* PTX 110, ssd.cu:200 */
            mbarrier_init(LANE(0), MBAR_shared_10304, 1);                           /* PTX 110, ssd.cu:200 */
            access(LANE(0), 13, 0);                                                 /* PTX 121, ssd.cu:200 */
            mbarrier_init(LANE(0), MBAR_shared_10320, 128);                         /* PTX 121, ssd.cu:200 */
            access(LANE(0), 14, 0);                                                 /* PTX 132, ssd.cu:200 */
            mbarrier_init(LANE(0), MBAR_shared_10248, 1);                           /* PTX 132, ssd.cu:200 */
            access(LANE(0), 15, 0);                                                 /* PTX 143, ssd.cu:200 */
            mbarrier_init(LANE(0), MBAR_shared_10264, 1);                           /* PTX 143, ssd.cu:200 */
            access(LANE(0), 16, 0);                                                 /* PTX 154, ssd.cu:200 */
            mbarrier_init(LANE(0), MBAR_shared_10280, 1);                           /* PTX 154, ssd.cu:200 */
            access(LANE(0), 17, 0);                                                 /* PTX 165, ssd.cu:200 */
            mbarrier_init(LANE(0), MBAR_shared_10296, 128);                         /* PTX 165, ssd.cu:200 */
            access(LANE(0), 18, 0);                                                 /* PTX 176, ssd.cu:200 */
            mbarrier_init(LANE(0), MBAR_shared_10312, 1);                           /* PTX 176, ssd.cu:200 */
            access(LANE(0), 19, 0);                                                 /* PTX 187, ssd.cu:200 */
            mbarrier_init(LANE(0), MBAR_shared_10328, 128);                         /* PTX 187, ssd.cu:200 */
            fence(LANE(0), MBARRIER_INIT, RELEASE, CLUSTER, 0, 0);                  /* PTX 191, ssd.cu:200 */
            bar_arrive(ALL, BAR_0, 0, 12, 384, RELEASE, CTA, STEADY);               /* PTX 195, ssd.cu:201 */
            bar_wait(ALL, BAR_0, 0, CTA);                                           /* PTX 195, ssd.cu:201 */
            list();
            skip
        };
        skip
    }
}

/* warp 0 */
proctype Program2(byte agent) {
    PROGRAM;
    atomic {
        d_step {
            access(LANE(0), 0, 0);                                                  /* PTX 267, ssd.cu:204 */
            arrive(LANE(0), MBAR_shared_10240, 0, 1, 5120, RELEASE, CTA, 0);        /* PTX 267, ssd.cu:204 */
            access(LANE(0), 1, 0);                                                  /* PTX 278, ssd.cu:204 */
            signal(LANE(0), MBAR_shared_10240, 0, 0, -5120, COPY, 0);               /* PTX 278, ssd.cu:204 */
            access(LANE(0), 2, 0);                                                  /* PTX 267, ssd.cu:204 */
            arrive(LANE(0), MBAR_shared_10248, 0, 1, 5120, RELEASE, CTA, 0);        /* PTX 267, ssd.cu:204 */
            access(LANE(0), 3, 0);                                                  /* PTX 278, ssd.cu:204 */
            access(LANE(0), 4, 0);                                                  /* PTX 278, ssd.cu:204 */
            signal(LANE(0), MBAR_shared_10248, 0, 0, -5120, COPY, 0);               /* PTX 278, ssd.cu:204 */
            access(LANE(0), 5, 0);                                                  /* PTX 246, ssd.cu:204 */
            wait(LANE(0), MBAR_shared_10256, 1, ACQUIRE, CTA);                      /* PTX 246, ssd.cu:204 */
            access(LANE(0), 0, 0);                                                  /* PTX 267, ssd.cu:204 */
            arrive(LANE(0), MBAR_shared_10240, 1, 1, 5120, RELEASE, CTA, 0);        /* PTX 267, ssd.cu:204 */
            access(LANE(0), 1, 0);                                                  /* PTX 278, ssd.cu:204 */
            access(LANE(0), 6, 0);                                                  /* PTX 278, ssd.cu:204 */
            signal(LANE(0), MBAR_shared_10240, 1, 0, -5120, COPY, 0);               /* PTX 278, ssd.cu:204 */
            access(LANE(0), 7, 0);                                                  /* PTX 316, ssd.cu:204 */
            wait(LANE(0), MBAR_shared_10264, 1, ACQUIRE, CTA);                      /* PTX 316, ssd.cu:204 */
            wait(LANE(0), MBAR_shared_10256, 2, ACQUIRE, CTA);                      /* PTX 350, ssd.cu:204 */
            bar_arrive(ALL, EXIT_cta0, 0, 12, 0, RELEASE, CTA, BUILT_IN | STEADY);
            list();
            skip
        };
        skip
    }
}

/* warp 1, warp 2, warp 3, warp 4, warp 5, warp 6, warp 7, warp 8, warp 9, warp 10, warp 11 */
proctype Program3(byte agent) {
    PROGRAM;
    atomic {
        d_step {
            bar_wait(ALL, START_cta0, 0, CTA);
            bar_arrive(ALL, BAR_0, 0, 12, 384, RELEASE, CTA, STEADY);               /* PTX 195, ssd.cu:201 */
            bar_wait(ALL, BAR_0, 0, CTA);                                           /* PTX 195, ssd.cu:201 */
            list();
            skip
        };
        skip
    }
}

/* warp 1 */
proctype Program4(byte agent) {
    PROGRAM;
    atomic {
        d_step {
            take(ALL, COLUMNS_cta0, 512, 0);                                        /* PTX 371, ssd.cu:206 */
            access(ALL, 0, 0);                                                      /* PTX 371, ssd.cu:206 */
            access(ALL, 1, 0);                                                      /* PTX 371, ssd.cu:206 */
            access(ALL, 2, 0);                                                      /* PTX 375, ssd.cu:206 */
            fence(ALL, TCGEN05_BEFORE, RELAXED, CTA, 0, 0);                         /* PTX 380, ssd.cu:207 */
            bar_arrive(ALL, BAR_1, 0, 9, 288, RELEASE, CTA, 0);                     /* PTX 387, ssd.cu:208 */
            bar_wait(ALL, BAR_1, 0, CTA);                                           /* PTX 387, ssd.cu:208 */
            access(LANE(0), 3, 0);                                                  /* PTX 427, ssd.cu:209 */
            wait(LANE(0), MBAR_shared_10240, 1, ACQUIRE, CTA);                      /* PTX 427, ssd.cu:209 */
            fence(LANE(0), TCGEN05_AFTER, RELAXED, CTA, 0, 0);                      /* PTX 463, ssd.cu:209 */
            access(LANE(0), 4, 0);                                                  /* PTX 466, ssd.cu:209 */
            access(LANE(0), 5, 0);                                                  /* PTX 498, ssd.cu:209 */
            access(LANE(0), 6, 0);                                                  /* PTX 498, ssd.cu:209 */
            access(LANE(0), 7, 0);                                                  /* PTX 513, ssd.cu:209 */
            signal(LANE(0), MBAR_shared_10272, 0, 1, 0, TENSOR_CORE, 0);            /* PTX 513, ssd.cu:209 */
            fence(LANE(0), TCGEN05_AFTER, RELAXED, CTA, 0, 0);                      /* PTX 536, ssd.cu:209 */
            access(LANE(0), 4, 0);                                                  /* PTX 539, ssd.cu:209 */
            access(LANE(0), 8, 0);                                                  /* PTX 559, ssd.cu:209 */
            access(LANE(0), 9, 0);                                                  /* PTX 559, ssd.cu:209 */
            access(LANE(0), 10, 0);                                                 /* PTX 572, ssd.cu:209 */
            signal(LANE(0), MBAR_shared_10304, 0, 1, 0, TENSOR_CORE, 0);            /* PTX 572, ssd.cu:209 */
            access(LANE(0), 11, 0);                                                 /* PTX 586, ssd.cu:209 */
            signal(LANE(0), MBAR_shared_10256, 0, 1, 0, TENSOR_CORE, 0);            /* PTX 586, ssd.cu:209 */
            access(LANE(0), 12, 0);                                                 /* PTX 427, ssd.cu:209 */
            wait(LANE(0), MBAR_shared_10248, 1, ACQUIRE, CTA);                      /* PTX 427, ssd.cu:209 */
            fence(LANE(0), TCGEN05_AFTER, RELAXED, CTA, 0, 0);                      /* PTX 463, ssd.cu:209 */
            access(LANE(0), 4, 0);                                                  /* PTX 466, ssd.cu:209 */
            access(LANE(0), 13, 0);                                                 /* PTX 498, ssd.cu:209 */
            access(LANE(0), 14, 0);                                                 /* PTX 498, ssd.cu:209 */
            access(LANE(0), 15, 0);                                                 /* PTX 513, ssd.cu:209 */
            access(LANE(0), 16, 0);                                                 /* PTX 513, ssd.cu:209 */
            signal(LANE(0), MBAR_shared_10280, 0, 1, 0, TENSOR_CORE, 0);            /* PTX 513, ssd.cu:209 */
            list();
            fence(LANE(0), TCGEN05_AFTER, RELAXED, CTA, 0, 0);                      /* PTX 536, ssd.cu:209 */
            access(LANE(0), 4, 0);                                                  /* PTX 539, ssd.cu:209 */
            access(LANE(0), 17, 0);                                                 /* PTX 559, ssd.cu:209 */
            access(LANE(0), 18, 0);                                                 /* PTX 559, ssd.cu:209 */
            access(LANE(0), 19, 0);                                                 /* PTX 572, ssd.cu:209 */
            access(LANE(0), 20, 0);                                                 /* PTX 572, ssd.cu:209 */
            signal(LANE(0), MBAR_shared_10312, 0, 1, 0, TENSOR_CORE, 0);            /* PTX 572, ssd.cu:209 */
            access(LANE(0), 21, 0);                                                 /* PTX 586, ssd.cu:209 */
            access(LANE(0), 22, 0);                                                 /* PTX 586, ssd.cu:209 */
            signal(LANE(0), MBAR_shared_10264, 0, 1, 0, TENSOR_CORE, 0);            /* PTX 586, ssd.cu:209 */
            wait(LANE(0), MBAR_shared_10240, 2, ACQUIRE, CTA);                      /* PTX 427, ssd.cu:209 */
            access(LANE(0), 23, 0);                                                 /* PTX 451, ssd.cu:209 */
            wait(LANE(0), MBAR_shared_10288, 1, ACQUIRE, CTA);                      /* PTX 451, ssd.cu:209 */
            fence(LANE(0), TCGEN05_AFTER, RELAXED, CTA, 0, 0);                      /* PTX 463, ssd.cu:209 */
            access(LANE(0), 4, 0);                                                  /* PTX 466, ssd.cu:209 */
            access(LANE(0), 5, 0);                                                  /* PTX 498, ssd.cu:209 */
            access(LANE(0), 6, 0);                                                  /* PTX 498, ssd.cu:209 */
            access(LANE(0), 24, 0);                                                 /* PTX 513, ssd.cu:209 */
            signal(LANE(0), MBAR_shared_10272, 1, 1, 0, TENSOR_CORE, 0);            /* PTX 513, ssd.cu:209 */
            access(LANE(0), 25, 0);                                                 /* PTX 529, ssd.cu:209 */
            wait(LANE(0), MBAR_shared_10320, 1, ACQUIRE, CTA);                      /* PTX 529, ssd.cu:209 */
            fence(LANE(0), TCGEN05_AFTER, RELAXED, CTA, 0, 0);                      /* PTX 536, ssd.cu:209 */
            access(LANE(0), 4, 0);                                                  /* PTX 539, ssd.cu:209 */
            access(LANE(0), 8, 0);                                                  /* PTX 559, ssd.cu:209 */
            access(LANE(0), 9, 0);                                                  /* PTX 559, ssd.cu:209 */
            access(LANE(0), 26, 0);                                                 /* PTX 572, ssd.cu:209 */
            signal(LANE(0), MBAR_shared_10304, 1, 1, 0, TENSOR_CORE, 0);            /* PTX 572, ssd.cu:209 */
            access(LANE(0), 27, 0);                                                 /* PTX 586, ssd.cu:209 */
            signal(LANE(0), MBAR_shared_10256, 1, 1, 0, TENSOR_CORE, 0);            /* PTX 586, ssd.cu:209 */
            bar_arrive(ALL, EXIT_cta0, 0, 12, 0, RELEASE, CTA, BUILT_IN | STEADY);
            list();
            skip
        };
        skip
    }
}

/* warp 2, warp 3 */
proctype Program5(byte agent) {
    PROGRAM;
    atomic {
        d_step {
            bar_arrive(ALL, EXIT_cta0, 0, 12, 0, RELEASE, CTA, BUILT_IN | STEADY);
            list();
            skip
        };
        skip
    }
}

/* warp 4, warp 5, warp 6, warp 7 */
proctype Program6(byte agent) {
    PROGRAM;
    atomic {
        d_step {
            bar_arrive(ALL, BAR_1, 0, 9, 288, RELEASE, CTA, 0);                     /* PTX 743, ssd.cu:224 */
            bar_wait(ALL, BAR_1, 0, CTA);                                           /* PTX 743, ssd.cu:224 */
            access(ALL, 0, 0);                                                      /* PTX 750, ssd.cu:224 */
            access(ALL, 1, 0);                                                      /* PTX 786, ssd.cu:224 */
            wait(ALL, MBAR_shared_10272, 1, ACQUIRE, CTA);                          /* PTX 786, ssd.cu:224 */
            fence(ALL, TCGEN05_AFTER, RELAXED, CTA, 0, 0);                          /* PTX 793, ssd.cu:224 */
            access(ALL, 2, 0);                                                      /* PTX 803, ssd.cu:224 */
            finish(ALL, TMEM_LOAD, 1, 0);                                           /* PTX 804, ssd.cu:224 */
            fence(ALL, TCGEN05_BEFORE, RELAXED, CTA, 0, 0);                         /* PTX 813, ssd.cu:224 */
            access(ALL, 3, 0);                                                      /* PTX 827, ssd.cu:224 */
            arrive(ALL, MBAR_shared_10288, 0, 32, 0, RELEASE, CTA, BY_LANE);        /* PTX 827, ssd.cu:224 */
            access(ALL, 4, 0);                                                      /* PTX 786, ssd.cu:224 */
            wait(ALL, MBAR_shared_10280, 1, ACQUIRE, CTA);                          /* PTX 786, ssd.cu:224 */
            fence(ALL, TCGEN05_AFTER, RELAXED, CTA, 0, 0);                          /* PTX 793, ssd.cu:224 */
            access(ALL, 5, 1);                                                      /* PTX 803, ssd.cu:224 */
            finish(ALL, TMEM_LOAD, 2, 0);                                           /* PTX 804, ssd.cu:224 */
            fence(ALL, TCGEN05_BEFORE, RELAXED, CTA, 0, 0);                         /* PTX 813, ssd.cu:224 */
            access(ALL, 6, 0);                                                      /* PTX 827, ssd.cu:224 */
            arrive(ALL, MBAR_shared_10296, 0, 32, 0, RELEASE, CTA, BY_LANE);        /* PTX 827, ssd.cu:224 */
            wait(ALL, MBAR_shared_10272, 2, ACQUIRE, CTA);                          /* PTX 786, ssd.cu:224 */
            fence(ALL, TCGEN05_AFTER, RELAXED, CTA, 0, 0);                          /* PTX 793, ssd.cu:224 */
            access(ALL, 2, 2);                                                      /* PTX 803, ssd.cu:224 */
            finish(ALL, TMEM_LOAD, 3, 0);                                           /* PTX 804, ssd.cu:224 */
            fence(ALL, TCGEN05_BEFORE, RELAXED, CTA, 0, 0);                         /* PTX 813, ssd.cu:224 */
            access(ALL, 3, 0);                                                      /* PTX 827, ssd.cu:224 */
            arrive(ALL, MBAR_shared_10288, 1, 32, 0, RELEASE, CTA, BY_LANE);        /* PTX 827, ssd.cu:224 */
            bar_arrive(ALL, BAR_1, 1, 8, 256, RELEASE, CTA, 0);                     /* PTX 847, ssd.cu:226 */
            bar_arrive(ALL, EXIT_cta0, 0, 12, 0, RELEASE, CTA, BUILT_IN | STEADY);
            list();
            skip
        };
        skip
    }
}

/* warp 8 */
proctype Program7(byte agent) {
    PROGRAM;
    atomic {
        d_step {
            bar_arrive(ALL, BAR_1, 0, 9, 288, RELEASE, CTA, 0);                     /* PTX 610, ssd.cu:211 */
            bar_wait(ALL, BAR_1, 0, CTA);                                           /* PTX 610, ssd.cu:211 */
            access(ALL, 0, 0);                                                      /* PTX 619, ssd.cu:211 */
            access(ALL, 1, 0);                                                      /* PTX 653, ssd.cu:211 */
            wait(ALL, MBAR_shared_10304, 1, ACQUIRE, CTA);                          /* PTX 653, ssd.cu:211 */
            fence(ALL, TCGEN05_AFTER, RELAXED, CTA, 0, 0);                          /* PTX 660, ssd.cu:211 */
            access(ALL, 2, 0);                                                      /* PTX 670, ssd.cu:211 */
            finish(ALL, TMEM_LOAD, 1, 0);                                           /* PTX 671, ssd.cu:211 */
            fence(ALL, TCGEN05_BEFORE, RELAXED, CTA, 0, 0);                         /* PTX 680, ssd.cu:211 */
            access(ALL, 3, 0);                                                      /* PTX 694, ssd.cu:211 */
            arrive(ALL, MBAR_shared_10320, 0, 32, 0, RELEASE, CTA, BY_LANE);        /* PTX 694, ssd.cu:211 */
            access(ALL, 4, 0);                                                      /* PTX 653, ssd.cu:211 */
            wait(ALL, MBAR_shared_10312, 1, ACQUIRE, CTA);                          /* PTX 653, ssd.cu:211 */
            fence(ALL, TCGEN05_AFTER, RELAXED, CTA, 0, 0);                          /* PTX 660, ssd.cu:211 */
            access(ALL, 5, 1);                                                      /* PTX 670, ssd.cu:211 */
            finish(ALL, TMEM_LOAD, 2, 0);                                           /* PTX 671, ssd.cu:211 */
            fence(ALL, TCGEN05_BEFORE, RELAXED, CTA, 0, 0);                         /* PTX 680, ssd.cu:211 */
            access(ALL, 6, 0);                                                      /* PTX 694, ssd.cu:211 */
            arrive(ALL, MBAR_shared_10328, 0, 32, 0, RELEASE, CTA, BY_LANE);        /* PTX 694, ssd.cu:211 */
            wait(ALL, MBAR_shared_10304, 2, ACQUIRE, CTA);                          /* PTX 653, ssd.cu:211 */
            fence(ALL, TCGEN05_AFTER, RELAXED, CTA, 0, 0);                          /* PTX 660, ssd.cu:211 */
            access(ALL, 2, 2);                                                      /* PTX 670, ssd.cu:211 */
            finish(ALL, TMEM_LOAD, 3, 0);                                           /* PTX 671, ssd.cu:211 */
            fence(ALL, TCGEN05_BEFORE, RELAXED, CTA, 0, 0);                         /* PTX 680, ssd.cu:211 */
            access(ALL, 3, 0);                                                      /* PTX 694, ssd.cu:211 */
            arrive(ALL, MBAR_shared_10320, 1, 32, 0, RELEASE, CTA, BY_LANE);        /* PTX 694, ssd.cu:211 */
            bar_arrive(ALL, BAR_1, 1, 8, 256, RELEASE, CTA, 0);                     /* PTX 714, ssd.cu:213 */
            bar_wait(ALL, BAR_1, 1, CTA);                                           /* PTX 714, ssd.cu:213 */
            fence(ALL, TCGEN05_AFTER, RELAXED, CTA, 0, 0);                          /* PTX 719, ssd.cu:217 */
            access(ALL, 0, 0);                                                      /* PTX 724, ssd.cu:221 */
            access(ALL, 7, 0);                                                      /* PTX 728, ssd.cu:221 */
            give(ALL, COLUMNS_cta0, 512);                                           /* PTX 728, ssd.cu:221 */
            list();
            bar_arrive(ALL, EXIT_cta0, 0, 12, 0, RELEASE, CTA, BUILT_IN | STEADY);
            list();
            skip
        };
        skip
    }
}

/* warp 9, warp 10, warp 11 */
proctype Program8(byte agent) {
    PROGRAM;
    atomic {
        d_step {
            bar_arrive(ALL, BAR_1, 0, 9, 288, RELEASE, CTA, 0);                     /* PTX 610, ssd.cu:211 */
            bar_wait(ALL, BAR_1, 0, CTA);                                           /* PTX 610, ssd.cu:211 */
            access(ALL, 0, 0);                                                      /* PTX 619, ssd.cu:211 */
            access(ALL, 1, 0);                                                      /* PTX 653, ssd.cu:211 */
            wait(ALL, MBAR_shared_10304, 1, ACQUIRE, CTA);                          /* PTX 653, ssd.cu:211 */
            fence(ALL, TCGEN05_AFTER, RELAXED, CTA, 0, 0);                          /* PTX 660, ssd.cu:211 */
            access(ALL, 2, 0);                                                      /* PTX 670, ssd.cu:211 */
            finish(ALL, TMEM_LOAD, 1, 0);                                           /* PTX 671, ssd.cu:211 */
            fence(ALL, TCGEN05_BEFORE, RELAXED, CTA, 0, 0);                         /* PTX 680, ssd.cu:211 */
            access(ALL, 3, 0);                                                      /* PTX 694, ssd.cu:211 */
            arrive(ALL, MBAR_shared_10320, 0, 32, 0, RELEASE, CTA, BY_LANE);        /* PTX 694, ssd.cu:211 */
            access(ALL, 4, 0);                                                      /* PTX 653, ssd.cu:211 */
            wait(ALL, MBAR_shared_10312, 1, ACQUIRE, CTA);                          /* PTX 653, ssd.cu:211 */
            fence(ALL, TCGEN05_AFTER, RELAXED, CTA, 0, 0);                          /* PTX 660, ssd.cu:211 */
            access(ALL, 5, 1);                                                      /* PTX 670, ssd.cu:211 */
            finish(ALL, TMEM_LOAD, 2, 0);                                           /* PTX 671, ssd.cu:211 */
            fence(ALL, TCGEN05_BEFORE, RELAXED, CTA, 0, 0);                         /* PTX 680, ssd.cu:211 */
            access(ALL, 6, 0);                                                      /* PTX 694, ssd.cu:211 */
            arrive(ALL, MBAR_shared_10328, 0, 32, 0, RELEASE, CTA, BY_LANE);        /* PTX 694, ssd.cu:211 */
            wait(ALL, MBAR_shared_10304, 2, ACQUIRE, CTA);                          /* PTX 653, ssd.cu:211 */
            fence(ALL, TCGEN05_AFTER, RELAXED, CTA, 0, 0);                          /* PTX 660, ssd.cu:211 */
            access(ALL, 2, 2);                                                      /* PTX 670, ssd.cu:211 */
            finish(ALL, TMEM_LOAD, 3, 0);                                           /* PTX 671, ssd.cu:211 */
            fence(ALL, TCGEN05_BEFORE, RELAXED, CTA, 0, 0);                         /* PTX 680, ssd.cu:211 */
            access(ALL, 3, 0);                                                      /* PTX 694, ssd.cu:211 */
            arrive(ALL, MBAR_shared_10320, 1, 32, 0, RELEASE, CTA, BY_LANE);        /* PTX 694, ssd.cu:211 */
            bar_arrive(ALL, BAR_1, 1, 8, 256, RELEASE, CTA, 0);                     /* PTX 714, ssd.cu:213 */
            bar_wait(ALL, BAR_1, 1, CTA);                                           /* PTX 714, ssd.cu:213 */
            fence(ALL, TCGEN05_AFTER, RELAXED, CTA, 0, 0);                          /* PTX 719, ssd.cu:217 */
            bar_arrive(ALL, EXIT_cta0, 0, 12, 0, RELEASE, CTA, BUILT_IN | STEADY);
            list();
            skip
        };
        skip
    }
}

/* the start and exit of CTA 0 */
proctype Program9(byte agent) {
    PROGRAM;
    atomic {
        d_step {
            bar_arrive(ALL, START_cta0, 0, 1, 0, RELEASE, CTA, BUILT_IN | STEADY);
            bar_wait(ALL, EXIT_cta0, 0, CTA);
            access(ALL, 0, 0);
            list();
            skip
        };
        skip
    }
}

/* ---- Where the warps are, and what can go wrong ---- */

int at[ROOM(AGENTS)];      /* the next step of each */
int flight[ROOM(FLIGHT)];  /* signals that are on their way */
short cargo[ROOM(FLIGHT)]; /* what each knows of the watched access */
byte flying;
int held = -1;       /* the step that is stalled */
int delayed = -1;    /* the same, also after its release */
bool waits_held;     /* all waits for its phase are stalled with it */
bool settled;        /* nothing more can come of this run */
bool stopped;        /* some warp has reached the end of what is known of it */
bool crowded;        /* a signal found no room in `flight` */

#define FINE 0
#define RACE 1
#define DEADLOCK 2
#define UNINITIALIZED 3
#define OVERRUN 4
#define SURPLUS_ARRIVAL 5
#define SURPLUS_BYTES 6
#define TOO_MANY_BYTES 7
#define COMPLETED 8
#define ARRIVED_TWICE 9
#define MISMATCH 10
#define FAULT 11
#define UNKNOWN 12
#define INCOMPLETE 13
#define STALE_PEEK 14
#define DETOUR 15
/* The rest are asserted only with -DWARNINGS. */
#define REORDERING 16
#define HABIT 17
#define EXCUSED_FAULT 18
#define EARLY_ARRIVAL 19
#define ARRIVED_THEN_WAITS 20

#ifdef WARNINGS
#define WANTED(rule) model.want[rule]
#define IS_ASSERTED true
#else
#define WANTED(rule) 0
#define IS_ASSERTED (my.trouble < REORDERING)
#endif

/* ---- Races: one access is watched, and what is known of it spreads as happens-before does ---- */

#define OWN SETS /* the one lane of its set whose part of the access is watched */

int watch = -1; /* the step */
bool begun;     /* it has run */
bool signalled; /* a copy: its signal has been sent */
int own_write = -1; /* a write of a flag: the step of its value side */
int undecided;  /* the first of its conflicts that may still fail */
short knows[ROOM(SETS) + 1];
bool informed[ROOM(WARPS)]; /* some of its lanes may know something */
#if ROOM(FENCES)
short fenced[3 * (ROOM(SETS) + 1)]; /* by distance: what a relaxed write would release */
short heard[3 * (ROOM(SETS) + 1)];  /* likewise, what a fence would acquire */
#endif
short told[3 * ROOM(FLAG_WRITES)];

/* Values that do not outlast a d_step, but for the marks of what is watched and what has been reported. */
typedef Scratch {
    int agent; int next; int busy; int object;
    short member[34]; byte members;
    short news; short known; short loose;
    byte status; byte trouble; int detail; bool running; bool early; int slot;
    int class; int unit; int traits; byte warp; short set;
    int conflict_of[ROOM(CLASSES) + 1]; int watched_with[ROOM(CLASSES) + 1]; short lacked[ROOM(CONFLICTS) + 1];
    int said[ROOM(STEPS) + 1]; int tripped[ROOM(STEPS) + 1]; int tripped_by[ROOM(STEPS) + 1]
}
hidden Scratch my;
hidden int my_s, my_i, my_j, my_k, my_far; /* the step at hand, counters and a distance; `for` takes no field */

#define NOW(field) listed.field[my_s]
#define WARP_OF(s) listed.warp[s]
#define CTA_OF(s) model.cta[WARP_OF(s)]
#define DISTANCE(a, b) ((a) == (b) -> CTA : ((a) / CLUSTER_SIZE == (b) / CLUSTER_SIZE -> CLUSTER : GPU))
#define EACH_MEMBER my_i = 0; do :: my_i == my.members -> break :: else ->
#define DONE ; my_i++ od
#define MEMBER my.member[my_i]
#define HAS_OWN (my.members && my.member[my.members - 1] == OWN)

/* The sets of lanes that take a step. */
inline find_members(s) {
    my.members = 0;
    my_i = model.first_set[WARP_OF(s)];
    my_j = model.first_set[WARP_OF(s) + 1];
    do
    :: my_i == my_j -> break
    :: else ->
        my.member[my.members] = my_i;
        my.members = my.members + ((model.set_lanes[my_i] & listed.mask[s]) != 0);
        my_i++
    od;
    my.member[my.members] = OWN;
    my.members = my.members + (WARP_OF(s) == my.warp && (model.set_lanes[my.set] & listed.mask[s]) != 0)
}

inline watch_step() {
    watch = my_s;
    my.class = NOW(object);
    my.unit = classes.code[my.class] & 15;
    my.traits = classes.code[my.class] >> 4;
    my.warp = WARP_OF(my_s);
    informed[my.warp] = true;
    my.set = model.first_set[my.warp];
    do :: !(model.set_lanes[my.set] & NOW(mask)) -> my.set++ :: else -> break od;
    /* tcgen05's fences work through relaxed synchronization too. */
    my.loose = HAPPENED | WAITED | FLUSHED | ((my.traits & 3) == IN_TMEM -> RELEASED : 0);
    undecided = classes.rivals[my.class];
    for (my_i : undecided .. classes.rivals_end[my.class] - 1) {
        my.conflict_of[model.rival[my_i] >> 10] = my_i;
        my.watched_with[model.rival[my_i] >> 10] = my.class + 1
    }
}

/* The members learn of the watched access at first hand. */
inline learn(bits) {
    if
    :: my.traits & COLLECTIVE -> EACH_MEMBER knows[MEMBER] = knows[MEMBER] | bits DONE
    :: else -> knows[OWN] = knows[OWN] | (HAS_OWN -> bits : 0)
    fi
}

/* What the members lack under a conflict, less what has been reported of it. */
inline find_lack(c) {
    if
    :: classes.code[model.rival[c] >> 10] >> 4 & ONE_ACTION ->
        my.known = 0;
        EACH_MEMBER my.known = my.known | knows[MEMBER] DONE
    :: else ->
        my.known = ~NEVER;
        EACH_MEMBER my.known = my.known & (MEMBER == my.set && (model.rival[c] & SAME_LANE) -> -1 : knows[MEMBER]) DONE
    fi;
    my.news = (model.need[model.rival[c] & 255] | WANTED(model.rival[c] & 255)) & ~(my.known | my.lacked[c] | IF_HAPPENED)
}

inline take_access() {
    if
    :: my_s == watch -> begun = true; learn((my.unit != IN_ORDER -> ISSUED : (NOW(turn) -> COMPLETE & ~WAITED : COMPLETE)))
    :: else
    fi;
    my_k = my.conflict_of[NOW(object)];
    if
    :: my.watched_with[NOW(object)] == my.class + 1 && (my_s != watch || (model.rival[my_k] & WITHIN)) ->
        find_lack(my_k);
        my.news = ((model.need[model.rival[my_k] & 255] & IF_HAPPENED) && !(my.known & HAPPENED) -> 0 : my.news);
        my.lacked[my_k] = my.lacked[my_k] | my.news;
        my.detail = my.known & ~IF_HAPPENED;
        my.trouble = (!my.news -> FINE : (model.need[model.rival[my_k] & 255] & ~my.known -> RACE : HABIT))
    :: else
    fi;
    /* Whoever knows of a later access of the same class knows of this one, and that has a watch of its own. */
    settled = begun && my_s != watch && NOW(object) == my.class && (my.unit != COPY || (knows[OWN] & ORDERED))
}

/* The watch is over when each rival has learnt enough or has run for the last time. */
inline settle() {
    do
    :: undecided == classes.rivals_end[my.class] -> settled = true; break
    :: else ->
        my_k = classes.last_use[model.rival[undecided] >> 10];
        if
        :: at[listed.agent[my_k]] <= my_k ->
            find_members(my_k);
            find_lack(undecided);
            if :: my.news -> break :: else fi
        :: else
        fi;
        undecided++
    od
}

#define UPGRADE(from, to) EACH_MEMBER knows[MEMBER] = knows[MEMBER] | (knows[MEMBER] & from -> to : 0) DONE

inline take_finish() {
    if
    :: !begun || NOW(turn) <= listed.turn[watch]
    :: else ->
        my_k = WARP_OF(my_s);
        if
        /* A warp waits for a load as a whole, whichever lanes use the result. */
        :: my_k == my.warp && my.unit == IN_ORDER && NOW(variant) == IN_ORDER -> UPGRADE(ORDERED, WAITED)
        :: my_k == my.warp && my.unit != IN_ORDER && (NOW(variant) == my.unit || (NOW(variant) == BULK_TARGET && my.unit == BULK_SOURCE)) ->
            learn((NOW(more) & BY_USE -> COMPLETE & ~WAITED : COMPLETE))
        :: my_k == my.warp && my.unit == COPY && (my.traits & MAP_READ) &&
           (NOW(variant) == BULK_SOURCE || NOW(variant) == BULK_TARGET) -> learn((COMPLETE & ~WAITED))
        :: my_k != my.warp && my.unit == WGMMA && (NOW(more) & WARPGROUP) &&
           my_k - model.index[my_k] % 4 == my.warp - model.index[my.warp] % 4 -> learn(COMPLETE)
        :: else
        fi
    fi
}

inline share(bits) {
    my.news = 0;
    EACH_MEMBER my.news = my.news | knows[MEMBER] DONE;
    EACH_MEMBER knows[MEMBER] = knows[MEMBER] | (my.news & bits) DONE
}

/* What the step tells a thread that is my_far away. `lenient` lets a scope that is too narrow do, and says so. */
inline tell(lenient) {
    my.news = 0;
    EACH_MEMBER
        my.news = my.news | (knows[MEMBER] & (!(NOW(ordering) & RELEASE) -> my.loose :
                                              (NOW(reach) >= my_far -> -1 : (lenient -> ~(SCOPED | SENT) : my.loose))));
#if ROOM(FENCES)
        my.news = my.news | (fenced[3 * MEMBER + my_far] & (NOW(reach) == WEAK -> 0 : (NOW(reach) >= my_far -> -1 : (lenient -> ~(SCOPED | SENT) : 0))))
#endif
    DONE;
    my.news = my.news & (my_far == CTA -> -1 : ~ACQUIRED)
}

#define UNACQUIRED (my.loose | PUBLISHED | SENT)

inline hear(message, lenient) {
    my.news = message & (NOW(reach) == WEAK -> my.loose : (NOW(reach) >= my_far -> -1 : (lenient -> ~SCOPED : UNACQUIRED)));
    EACH_MEMBER
#if ROOM(FENCES)
        heard[3 * MEMBER + my_far] = heard[3 * MEMBER + my_far] | (FENCES -> my.news : 0);
#endif
        knows[MEMBER] = knows[MEMBER] | (my.news & (NOW(ordering) & ACQUIRE -> -1 : UNACQUIRED))
    DONE
}

/* A commit releases what its thread knows; the signal of a copy vouches for that copy alone. */
inline tell_by_signal() {
    tell(false);
    my.news = my.news & (NOW(variant) == TENSOR_CORE -> -1 : my.loose);
    if
    :: begun && HAS_OWN && (my.unit == COPY -> !signalled : my.unit == NOW(variant)) ->
        my.news = my.news | COMPLETE;
        signalled = true
    :: else
    fi;
    my.news = my.news | ((my.traits & 3) == IN_TMEM && (my.news & ORDERED) -> RELEASED : 0)
}

#define COVERS_OWNER (!(NOW(more) & OWN_CTA) || my.traits >> 8 == 0 || my.traits >> 8 == CTA_OF(my_s) + 1)
#define COVERS_SPACE (!NOW(object) || (NOW(object) == (my.traits & 3) && COVERS_OWNER))

inline take_fence() {
    if
#if ROOM(FENCES)
    :: (NOW(variant) == MEMORY && COVERS_SPACE) || (NOW(variant) == MBARRIER_INIT && (my.traits & BARRIER_INIT)) ->
        EACH_MEMBER
            for (my_j : CTA .. NOW(reach)) {
                knows[MEMBER] = knows[MEMBER] | (NOW(ordering) & ACQUIRE -> heard[3 * MEMBER + my_j] : 0)
            };
            for (my_j : CTA .. NOW(reach)) {
                fenced[3 * MEMBER + my_j] = fenced[3 * MEMBER + my_j] | (NOW(ordering) & RELEASE -> knows[MEMBER] : 0)
            };
            /* Two fence.sc with a chain of signals between them are ordered, whichever threads signal. */
            my_j = (NOW(more) & SEQUENTIAL) && NOW(reach) == GPU && (my.traits & 3) == IN_GLOBAL;
            knows[MEMBER] = knows[MEMBER] | (my_j && (knows[MEMBER] & (ORDERED | FLUSHED)) -> FLUSHED | FLUSHED_NEAR | (COMPLETE & ~WAITED) : 0)
        DONE
#endif
    :: NOW(variant) == PROXY_ASYNC && COVERS_SPACE -> UPGRADE(ORDERED, (my.unit == IN_ORDER -> PROXIED | WAITED : PROXIED))
    :: NOW(variant) == TENSORMAP_RELEASE && (my.traits & 3) == IN_GLOBAL -> UPGRADE(ORDERED, RELEASED)
    :: NOW(variant) == TENSORMAP_ACQUIRE && (my.traits & 3) == IN_GLOBAL && (my.traits >> 8 == 0 || my.traits >> 8 == NOW(object)) ->
        UPGRADE(RELEASED, ACQUIRED)
    :: NOW(variant) == TCGEN05_BEFORE && (my.traits & 3) == IN_TMEM -> UPGRADE(ORDERED, RELEASED)
    :: NOW(variant) == TCGEN05_AFTER && (my.traits & 3) == IN_TMEM -> UPGRADE(RELEASED, (COMPLETE & ~WAITED | ACQUIRED))
    :: else
    fi
}

#define REACHES(s) (listed.reach[s] != WEAK && listed.reach[s] >= my_far)

inline pass_through_flag() {
    if
    :: NOW(more) & READS ->
        for (my_k : NOW(amount) .. NOW(tx) - 1) {
            my_far = DISTANCE(CTA_OF(my_s), model.writer[my_k]);
            my_j = told[3 * my_k + my_far];
            hear(my_j, false);
            /* Whoever observes a write comes after it, with no fence, if each is within the other's scope. */
            if
            :: own_write >= 0 && listed.tx[own_write] == my_k && REACHES(my_s) && REACHES(own_write) ->
                EACH_MEMBER knows[MEMBER] = knows[MEMBER] | COMPLETE DONE
            :: else
            fi
        }
    :: else
    fi;
    if
    :: NOW(more) & WRITES ->
        own_write = (begun && own_write < 0 && (my.traits & FLAG_WRITE) && HAS_OWN -> my_s : own_write);
        for (my_far : CTA .. GPU) {
            tell(false);
            /* One thread's fence.sc and, after a barrier, another's write make a release. */
            EACH_MEMBER my.news = my.news | ((knows[MEMBER] & FLUSHED_NEAR) && REACHES(my_s) -> COMPLETE & ~WAITED : 0) DONE;
            told[3 * NOW(tx) + my_far] = my.news & (my_far == CTA -> -1 : ~FLUSHED_NEAR)
        }
    :: else
    fi
}

/* ---- Barriers, flags and pools ----
 *
 * A step runs only in the phase that it was listed with. One that the hardware would let run in another phase shows
 * that the schedule matters: that is reported, as a DETOUR, and the step waits. */

typedef Object {
    int phase; int taken;     /* steps in this phase so far */
    int expected; int pending; /* a pool has `pending` units free */
    int bytes;                /* a named barrier: the warps that have arrived */
    short gathered[2];        /* what arrivals from its own CTA, and from others, knew of the watched access */
    short carried[2];         /* the same, of completed phases */
    bool live; bool seen      /* a wait has seen the last phase complete */
}
Object objects[ROOM(OBJECTS)];
#if ROOM(WARPGROUPS)
int committed[ROOM(WARPS)];
#endif

#define BLOCKED 0
#define EARLY 1
#define DUE 2

#define IT objects[my.object]
#define IS_LAST (IT.taken + 1 >= model.quota[model.first_turn[NOW(object)] + IT.phase])
#define COMPLETES (IT.pending <= NOW(amount) && IT.bytes + NOW(tx) == 0)
/* The lanes whose single arrivals come after the one that completes the phase. */
#define LATE_LANES ((NOW(more) & BY_LANE) && COMPLETES && NOW(amount) - IT.pending < IT.expected -> NOW(amount) - IT.pending : 0)
#define IS_UNSEEN (IT.phase > 0 && !IT.seen) /* no wait has seen the last phase complete */
#define OWN_BIT (1 << model.index[WARP_OF(my_s)])
#define BAR_SORT (NOW(tx) | (NOW(more) & REDUCTION) << 20)
#define SIBLING_HAS_COMMITTED(n) (my_k + n >= WARPS || model.index[my_k + n] != model.index[my_k] + n || committed[my_k + n] >= NOW(turn))

/* A quick test that spares most calls of examine(). */
#define IS_PLAINLY_BLOCKED (NOW(kind) == DO_BAR_WAIT -> objects[NOW(object)].phase != NOW(turn) : \
                            NOW(kind) == DO_WAIT && objects[NOW(object)].live && (objects[NOW(object)].phase ^ NOW(turn)) & 1)

/* Sets my.status for step my_s. my.slot is not negative if that is a signal in flight. */
inline examine() {
    my.status = DUE;
    my.object = (NOW(kind) >= DO_INIT -> NOW(object) : 0);
    if
    :: my_s == held && (NOW(kind) != DO_SIGNAL || my.slot >= 0) -> my.status = BLOCKED
    :: else ->
        if
        :: NOW(kind) == DO_BAR_WAIT ->
            my.status = (IT.phase == NOW(turn) -> DUE : BLOCKED);
            for (my_k : 0 .. (NOW(amount) -> AGENTS - 1 : -1)) {
                my_j = model.warp[my_k];
                my.status = (my_j - model.index[my_j] == WARP_OF(my_s) - model.index[WARP_OF(my_s)] &&
                             (NOW(amount) >> model.index[my_j] & 1) && at[my_k] < model.first[my_k + 1] -> BLOCKED : my.status)
            }
        :: NOW(kind) >= DO_WAIT && NOW(kind) <= DO_SIGNAL && !IT.live -> my.status = BLOCKED; my.trouble = UNINITIALIZED
        :: NOW(kind) == DO_WAIT && IT.live ->
            my.status = ((IT.phase ^ NOW(turn)) & 1 || (waits_held && NOW(object) == listed.object[held] && NOW(turn) == listed.turn[held])
                         -> BLOCKED : (IT.phase == NOW(turn) -> DUE : EARLY))
        :: NOW(kind) == DO_PROBE && IT.live -> my.status = (IT.phase == NOW(turn) -> DUE : EARLY)
        :: NOW(kind) == DO_SIGNAL && IT.live && my.slot < 0 -> my.status = (flying < FLIGHT -> DUE : BLOCKED); crowded = crowded || flying == FLIGHT
        :: IT.live && (NOW(kind) == DO_ARRIVE || (NOW(kind) == DO_SIGNAL && my.slot >= 0)) ->
            my.status = (IT.phase == NOW(turn) && (IS_LAST || !COMPLETES) -> DUE : EARLY);
            my.trouble = (IS_UNSEEN && COMPLETES -> OVERRUN :
                          (NOW(amount) - LATE_LANES > IT.pending -> SURPLUS_ARRIVAL :
                           (NOW(amount) == IT.pending && IT.bytes + NOW(tx) < 0 -> SURPLUS_BYTES :
                            (IT.bytes + NOW(tx) >= 1048576 || IT.bytes + NOW(tx) <= -1048576 -> TOO_MANY_BYTES :
                             ((NOW(more) & NO_COMPLETE) && COMPLETES -> COMPLETED : FINE)))));
            my.trouble = (my.trouble == FINE && my.status == DUE && NOW(amount) > 0 && (IS_UNSEEN || LATE_LANES) -> EARLY_ARRIVAL : my.trouble)
        :: NOW(kind) == DO_BAR_ARRIVE ->
            my.status = (IT.phase != NOW(turn) -> EARLY : (IT.pending + 1 < NOW(amount) || IS_LAST -> DUE : BLOCKED));
            my.trouble = (!IT.pending || NOW(reach) != CTA || (NOW(more) & BUILT_IN) -> FINE :
                          ((IT.bytes & OWN_BIT) && !(NOW(more) & THEN_WAITS) -> ARRIVED_TWICE :
                           (IT.expected != BAR_SORT -> MISMATCH :
                            ((IT.bytes & OWN_BIT) && my.status != EARLY -> ARRIVED_THEN_WAITS : FINE))))
        :: NOW(kind) == DO_FLAG && (NOW(more) & AT_LEAST) -> my.status = (IT.phase >= NOW(turn) -> DUE : BLOCKED)
        :: NOW(kind) == DO_FLAG && !(NOW(more) & AT_LEAST) ->
            my.status = (IT.phase == NOW(turn) -> DUE : ((NOW(more) & STUCK) && IT.phase + 1 == NOW(turn) -> BLOCKED : EARLY))
        :: NOW(kind) == DO_PEEK -> my.trouble = (IT.phase + 1 < NOW(turn) -> STALE_PEEK : FINE)
        :: NOW(kind) == DO_TAKE -> my.status = (IT.pending >= NOW(amount) -> DUE : BLOCKED)
        :: NOW(kind) == DO_AFTER ->
            my_k = NOW(agent) + NOW(object);
            my.status = (at[my_k] - model.first[my_k] >= NOW(turn) -> DUE : BLOCKED)
#if ROOM(WARPGROUPS)
        :: WARPGROUPS && NOW(kind) == DO_FINISH && (NOW(more) & WARPGROUP) ->
            my_k = WARP_OF(my_s) - model.index[WARP_OF(my_s)] % 4;
            my.status = (SIBLING_HAS_COMMITTED(0) && SIBLING_HAS_COMMITTED(1) && SIBLING_HAS_COMMITTED(2) && SIBLING_HAS_COMMITTED(3) -> DUE : BLOCKED)
#endif
        :: NOW(kind) == DO_FAULT -> my.trouble = (NOW(more) & EXCUSED -> EXCUSED_FAULT : FAULT)
        :: NOW(kind) == DO_STOP -> my.status = BLOCKED; my.trouble = UNKNOWN; stopped = true
        :: else
        fi
    fi;
    if
    :: my.status == EARLY && my.trouble == FINE -> my.trouble = (NOW(kind) == DO_FLAG -> REORDERING : DETOUR)
    :: else
    fi
}

inline next_phase(keeps) {
    IT.phase++;
    IT.taken = 0;
    IT.seen = false;
    IT.carried[CTA] = IT.gathered[CTA]; IT.carried[CLUSTER] = IT.gathered[CLUSTER];
    IT.gathered[CTA] = IT.gathered[CTA] * keeps; IT.gathered[CLUSTER] = IT.gathered[CLUSTER] * keeps
}

/* An arrival at an mbarrier, which brings my.news from my_far away. */
inline land() {
    my_j = LATE_LANES;
    /* Any lane may be late, so what one alone knows may count only for the next phase. */
    IT.gathered[my_far] = IT.gathered[my_far] | (my_j && (my.news & ORDERED) -> 0 : my.news);
    IT.expected = IT.expected - (NOW(more) & DROP -> NOW(amount) : 0);
    IT.taken++;
    if
    :: COMPLETES -> IT.pending = IT.expected - my_j; IT.bytes = 0; next_phase(1); IT.gathered[my_far] = IT.gathered[my_far] | my.news
    :: else -> IT.pending = (IT.pending > NOW(amount) -> IT.pending - NOW(amount) : 0); IT.bytes = IT.bytes + NOW(tx)
    fi
}

/* Both halves of the cluster barrier make a warp's lanes meet again. */
inline meet_at_cluster_barrier() {
    if :: (NOW(kind) == DO_BAR_ARRIVE || NOW(kind) == DO_BAR_WAIT) && NOW(reach) == CLUSTER -> share(my.loose) :: else fi
}

inline hear_from_barrier() {
    meet_at_cluster_barrier();
    my_far = CTA; hear(IT.carried[CTA], true);
    my_far = CLUSTER; hear(IT.carried[CLUSTER], true)
}

/* What step my_s does to what is known of the watched access. It leaves in my.news what an arrival brings. */
inline spread_knowledge() {
    find_members(my_s);
    if
    :: NOW(kind) == DO_ACCESS -> take_access()
    :: NOW(kind) == DO_WAIT || NOW(kind) == DO_BAR_WAIT || (NOW(kind) == DO_PROBE && NOW(more)) -> hear_from_barrier()
    :: NOW(kind) == DO_ARRIVE || NOW(kind) == DO_BAR_ARRIVE -> meet_at_cluster_barrier(); tell(true)
    :: NOW(kind) == DO_SIGNAL -> tell_by_signal()
    :: NOW(kind) == DO_FINISH -> take_finish()
    :: NOW(kind) == DO_SYNC_WARP -> share(-1)
    :: NOW(kind) == DO_CONVERGE -> share(my.loose)
    :: NOW(kind) == DO_FENCE -> take_fence()
    :: NOW(kind) == DO_FLAG -> pass_through_flag()
    :: else
    fi
}

/* A warp that knows nothing has nothing to pass on, so only steps that may teach it or catch it out need following. */
#define MAY_INFORM (NOW(kind) == DO_ACCESS -> my.watched_with[NOW(object)] == my.class + 1 : \
                    (NOW(kind) == DO_WAIT || NOW(kind) == DO_BAR_WAIT -> IT.carried[CTA] || IT.carried[CLUSTER] : \
                     NOW(kind) == DO_PROBE || NOW(kind) == DO_FLAG || (NOW(kind) == DO_FINISH && my.unit == WGMMA)))

inline perform() {
    my.news = 0;
    my_far = (NOW(kind) == DO_BAR_ARRIVE -> NOW(reach) : NOW(kind) >= DO_ARRIVE && model.home[NOW(object)] != CTA_OF(my_s));
    if
    :: my.slot >= 0 -> my.news = cargo[my.slot]
    :: my.slot < 0 && watch >= 0 && (informed[NOW(warp)] || MAY_INFORM) -> informed[NOW(warp)] = true; spread_knowledge()
    :: else
    fi;
    if
    :: NOW(kind) < DO_INIT && NOW(kind) != DO_COMMIT
    :: NOW(kind) == DO_WAIT || NOW(kind) == DO_PROBE || NOW(kind) == DO_BAR_WAIT ->
        IT.taken++;
        IT.seen = IT.seen || NOW(kind) == DO_WAIT || NOW(more)
    :: NOW(kind) == DO_ARRIVE || my.slot >= 0 -> land()
    :: NOW(kind) == DO_SIGNAL && my.slot < 0 -> flight[flying] = my_s; cargo[flying] = my.news; flying++
    :: NOW(kind) == DO_BAR_ARRIVE ->
        IT.gathered[my_far] = IT.gathered[my_far] | my.news;
        IT.expected = BAR_SORT; IT.bytes = IT.bytes | OWN_BIT; IT.pending++; IT.taken++;
        if
        :: IT.pending >= NOW(amount) -> IT.expected = 0; IT.bytes = 0; IT.pending = 0; next_phase(0)
        :: else
        fi
    :: NOW(kind) == DO_FLAG && !(NOW(more) & AT_LEAST) -> if :: IS_LAST -> IT.phase++; IT.taken = 0 :: else -> IT.taken++ fi
    :: NOW(kind) == DO_INIT && !IT.phase && !IT.taken -> IT.live = true; IT.expected = NOW(amount); IT.pending = NOW(amount)
    :: NOW(kind) == DO_TAKE -> IT.pending = IT.pending - NOW(amount)
    :: NOW(kind) == DO_GIVE -> IT.pending = IT.pending + NOW(amount)
#if ROOM(WARPGROUPS)
    :: NOW(kind) == DO_COMMIT -> committed[WARP_OF(my_s)]++
#endif
    :: else
    fi
}

/* ---- The search ----
 *
 * By default the warps pass a baton, and each runs until it blocks. SPIN may pick one step that could run: it is
 * stalled until all else has blocked and, if it is an access, watched. That lets exactly the steps run that do not
 * depend on it. With -DFULL, SPIN tries every interleaving instead. */

#define ALSO_ARRIVAL 2 /* in `stalls`: the stall stands for that of the next arrival, so it must outlast the watch */

hidden byte race, deadlock, schedule_matters, other_trouble;

#ifdef FULL
#define DETOURS 512
hidden int detour[DETOURS + 1], detours;
#define MIX(n) my_j = (my_j * 127 + n + 1) % 16777213

/* An early step leads elsewhere with each set of steps that its phase has had, and no stall tells those sets apart. */
inline drop_known_detour() {
    my_j = my_s; MIX(IT.phase);
    for (my_k : 0 .. model.steps - 1) {
        if
        :: listed.kind[my_k] >= DO_WAIT && listed.object[my_k] == NOW(object) && listed.turn[my_k] == IT.phase &&
           my_k < at[listed.agent[my_k]] -> MIX(my_k)
        :: else
        fi
    };
    for (my_k : 0 .. flying - 1) {
        if :: listed.object[flight[my_k]] == NOW(object) -> MIX(flight[my_k]) :: else fi
    };
    detour[detours] = my_j;
    my_k = 0;
    do :: detour[my_k] != my_j -> my_k++ :: else -> break od;
    if :: my_k < detours -> my.trouble = FINE :: else -> detours = detours + (detours < DETOURS) fi
}
#endif

/* Each trouble is told once, with how far every warp had got. */
inline report() {
    if
#ifdef FULL
    :: my.trouble == DETOUR || my.trouble == REORDERING -> drop_known_detour()
#else
    :: my.trouble == DETOUR || my.trouble == REORDERING ->
        /* Another phase, or other steps in this one, may lead elsewhere. */
        /* The stall of an access stands for that of the arrival right after it. */
        my_k = held;
        do :: my_k >= 0 && listed.is_local[my_k] -> my_k++ :: else -> break od;
        my_j = (my_k >= 0 && listed.kind[my_k] >= DO_WAIT && listed.object[my_k] == NOW(object) -> my_k + 1 + (IT.taken % 256 << 23) : 0);
        my_k = 1 << (NOW(turn) - IT.phase < 30 -> NOW(turn) - IT.phase : 30);
        my.trouble = (!(my.tripped[my_s] & my_k) || (my_j && my.tripped_by[my_s] != my_j) -> my.trouble : FINE);
        my.tripped[my_s] = my.tripped[my_s] | my_k;
        my.tripped_by[my_s] = my_j
#endif
    :: my.trouble == RACE || my.trouble == HABIT
    :: else ->
        my_k = 1 << my.trouble;
        my.trouble = (my.said[my_s] & my_k -> FINE : my.trouble);
        my.said[my_s] = my.said[my_s] | my_k
    fi;
    if
    :: my.trouble != FINE && IS_ASSERTED ->
        printf("trouble %d step %d watch %d known %d delayed %d held %d at", my.trouble, my_s, watch, my.detail, delayed, held);
        for (my_k : 0 .. AGENTS - 1) { printf(" %d", at[my_k]) };
        printf(" flying");
        for (my_k : 0 .. flying - 1) { printf(" %d", flight[my_k]) };
        printf("\n");
        race = my.trouble == RACE; deadlock = my.trouble == DEADLOCK; schedule_matters = my.trouble == DETOUR;
        other_trouble = !race && !deadlock && !schedule_matters;
        assert(!race); assert(!deadlock); assert(!schedule_matters); assert(!other_trouble)
    :: else
    fi;
    my.trouble = FINE
}

inline examine_and_report() {
    examine();
    if :: my.trouble -> report() :: else fi;
    my.early = my.early || my.status == EARLY
}

/* Leaves my.slot at a signal that is due, or negative. */
inline find_signal() {
    my.slot = flying - 1;
    do
    :: my.slot < 0 -> break
    :: else ->
        my_s = flight[my.slot];
        examine_and_report();
        if :: my.status == DUE -> break :: else -> my.slot-- fi
    od
}

inline take_step() {
    perform();
    if :: my.trouble -> report() :: else fi;
    if
    :: my.slot < 0 -> at[NOW(agent)]++
    :: else ->
        flying--;
        for (my_k : my.slot .. flying - 1) { flight[my_k] = flight[my_k + 1]; cargo[my_k] = cargo[my_k + 1] };
        flight[flying] = 0; cargo[flying] = 0
    fi
}

/* Leaves my.next at the first agent after `last` that can move, or negative; my.busy counts those that are not done. */
inline find_agent(last) {
    my.slot = -1; my.busy = 0; my.next = last;
    do
    :: my.next = (my.next + 1 == AGENTS -> 0 : my.next + 1);
        my_s = at[my.next];
        if
        :: my_s == model.first[my.next + 1]
        :: else ->
            my.busy++;
            if
            :: IS_PLAINLY_BLOCKED
            :: else -> examine_and_report(); if :: my.status == DUE -> break :: else fi
            fi
        fi;
        if :: my.next == last -> my.next = -1; break :: else fi
    od
}

inline end_run() {
    my_s = STEPS;
    my.trouble = (crowded || (my.early && !stopped) -> INCOMPLETE : (my.busy && !stopped -> DEADLOCK : FINE));
    if :: my.trouble -> report() :: else fi;
    settled = true
}

#ifndef FULL

/* The undisturbed run is cut into stretches of so many steps. SPIN either picks within a stretch and ends there, or
 * runs through it in one move. That keeps its stack short, and lets several searches each take some stretches. */
#ifndef STRETCH
#define STRETCH 64
#endif
#ifndef PICKS
#define PICKS true /* of `stretch` */
#endif

chan baton = [0] of { byte };
int offered = -1; /* the last step that SPIN could have picked */
int stretch = -1, steps_left;
bool picking, choosing;
byte next;

/* Runs that are over all end in one state, so that SPIN need not store each. */
inline forget() {
    for (my_i : 0 .. AGENTS - 1) { at[my_i] = 0 };
    for (my_i : 0 .. flying - 1) { flight[my_i] = 0; cargo[my_i] = 0 };
    for (my_i : 0 .. OBJECTS - 1) {
        my.object = my_i;
        IT.phase = 0; IT.taken = 0; IT.expected = 0; IT.pending = 0; IT.bytes = 0; IT.live = false; IT.seen = false;
        IT.gathered[CTA] = 0; IT.gathered[CLUSTER] = 0; IT.carried[CTA] = 0; IT.carried[CLUSTER] = 0
    };
    for (my_i : 0 .. WARPS - 1) {
#if ROOM(WARPGROUPS)
        committed[my_i] = 0;
#endif
        informed[my_i] = false
    };
    for (my_i : 0 .. SETS) { knows[my_i] = 0 };
#if ROOM(FENCES)
    for (my_i : 0 .. FENCES * (3 * SETS + 3) - 1) { fenced[my_i] = 0; heard[my_i] = 0 };
#endif
    for (my_i : 0 .. 3 * FLAG_WRITES - 1) { told[my_i] = 0 };
    flying = 0; held = 0; delayed = 0; waits_held = false; stopped = false; crowded = false;
    watch = 0; begun = false; signalled = false; own_write = 0; undecided = 0;
    offered = 0; stretch = 0; steps_left = 0; picking = false; next = 0
}

/* Runs warp `next` until it blocks, or until SPIN has a choice. Where no choice is left, because a step is picked or
 * the stretch is not, the process that holds the baton takes all the other warps' steps too. */
inline run_warp() {
    choosing = false;
    do
    :: settled -> forget(); break
    :: else ->
        my.early = false;
        find_signal();
        if
        :: my.slot < 0 ->
            my_s = at[next];
            if
            :: my_s == model.first[next + 1] -> my.status = BLOCKED
            :: else -> if :: NOW(is_local) && my_s != held -> my.status = DUE :: else -> examine_and_report() fi
            fi
        :: else
        fi;
        if
        :: my.status == DUE ->
            if
            :: delayed < 0 && my.slot < 0 ->
                if
                :: !steps_left -> settled = picking; choosing = !picking
                :: steps_left && picking && offered != my_s && NOW(stalls) -> offered = my_s; choosing = true
                :: else -> steps_left--
                fi
            :: else
            fi;
            if :: choosing -> break :: settled :: else -> take_step() fi
        :: else ->
            if :: watch >= 0 && (held < 0 || listed.stalls[held] != ALSO_ARRIVAL) -> settle() :: else fi;
            find_agent(next);
            if
            :: my.next >= 0 -> next = my.next; if :: picking && delayed < 0 -> break :: else fi
            :: my.next < 0 && held >= 0 ->
                /* Only a watch, or a grant that others may have taken, has more to show after the stall. */
                settled = settled || (watch < 0 && listed.kind[held] != DO_TAKE);
                held = -1
            :: else -> end_run()
            fi
        fi
    od;
    skip
}

proctype Warp(byte me) {
    atomic {
        do
        :: baton?eval(me) ->
            do
            :: d_step { run_warp() };
                if
                :: choosing && steps_left ->
                    if
                    :: d_step {
                        held = offered; delayed = offered; my_s = offered;
                        if :: NOW(kind) == DO_ACCESS -> watch_step() :: else fi; skip
                    }
                    :: d_step {
                        listed.kind[offered] == DO_WAIT && listed.turn[offered] > 0 && !objects[listed.object[offered]].seen ->
                        held = offered; delayed = offered; waits_held = true
                    }
                    :: skip
                    fi
                :: choosing && !steps_left ->
                    stretch++; steps_left = STRETCH;
                    if :: (PICKS) -> picking = true :: skip fi;
                    if :: picking && next != me -> baton!next; break :: else fi
                :: !choosing && !settled -> if :: next != me -> baton!next; break :: else fi
                :: settled -> false
                fi
            od
        od
    }
}

#define START baton!0

#else

/* Takes a step that other warps can notice, and with it those before it that they cannot. */
proctype Warp(byte me) {
    do
    :: d_step {
        !settled ->
        my.early = false; my.slot = -1; my.running = true;
        do
        :: my_s = at[me];
            my.status = BLOCKED;
            if :: my_s < model.first[me + 1] && !settled -> examine_and_report() :: else fi;
            if :: my.status != DUE -> break :: else fi;
            my.running = false;
            take_step();
            if :: NOW(kind) >= DO_INIT || (watch < 0 && listed.kind[at[me]] == DO_ACCESS) -> break :: else fi
        od;
        if
        :: my.running ->
            find_signal();
            if :: my.slot < 0 -> find_agent(me); if :: my.next < 0 -> end_run() :: else fi :: else fi
        :: else -> if :: watch >= 0 -> settle() :: else fi
        fi;
        skip
    }
    :: d_step {
        !settled && watch < 0 && at[me] < model.first[me + 1] && listed.kind[at[me]] == DO_ACCESS ->
        my_s = at[me];
        watch_step();
        skip
    }
    od
}

proctype Signals() {
    byte slot;
    do
    :: atomic {
        !settled && flying ->
        do :: slot + 1 < flying -> slot++ :: break od;
        d_step {
            my.slot = slot; my_s = flight[slot]; slot = 0;
            examine_and_report();
            if :: my.status == DUE -> take_step() :: else fi;
            skip
        }
    }
    od
}

#define START run Signals()

#endif

#define SHARES_WARP(n) ((n > 0 && model.warp[n - 1] == model.warp[n]) || (n + 1 < AGENTS && model.warp[n + 1] == model.warp[n]))

/* Called once all programs are listed. */
inline start() {
    d_step {
        model.first[AGENTS] = model.steps;
        model.first_set[WARPS] = model.sets;
        for (my_i : 0 .. CLASSES) { classes.rivals_end[my_i] = classes.rivals[my_i + (my_i < CLASSES)] };
        for (my_i : 0 .. AGENTS - 1) {
            at[my_i] = model.first[my_i];
            my_j = 0; /* 1 + the access whose stall holds up the next step too */
            for (my_s : model.first[my_i] .. model.first[my_i + 1] - 1) {
                NOW(agent) = my_i;
                NOW(kind) = NOW(code) & 31; NOW(ordering) = NOW(code) >> 5 & 3; NOW(reach) = NOW(code) >> 7 & 3;
                NOW(variant) = NOW(code) >> 9 & 15; NOW(more) = NOW(code) >> 13;
                NOW(warp) = model.warp[my_i];
                NOW(is_local) = NOW(kind) < DO_AFTER && !(NOW(kind) == DO_FINISH && (NOW(more) & WARPGROUP));
                NOW(stalls) = (NOW(kind) == DO_ACCESS -> classes.rivals[NOW(object)] < classes.rivals_end[NOW(object)] :
                              (NOW(kind) == DO_TAKE || NOW(kind) == DO_BAR_ARRIVE -> !(NOW(more) & (BUILT_IN | STEADY)) :
                               NOW(kind) >= DO_WAIT && NOW(kind) != DO_BAR_WAIT));
                /* Stalling an access has already stalled the arrival right after it, unless others wait for a step between. */
                my_k = NOW(stalls) && my_j && NOW(kind) == DO_ARRIVE;
                if :: my_k -> listed.stalls[my_j - 1] = ALSO_ARRIVAL :: else fi;
                my_j = (!NOW(is_local) || NOW(kind) == DO_COMMIT || SHARES_WARP(my_i) -> 0 : (NOW(stalls) -> my_s + 1 : my_j));
                NOW(stalls) = NOW(stalls) && !my_k;
                if
                :: NOW(kind) == DO_ACCESS -> classes.last_use[NOW(object)] = my_s
                :: NOW(kind) >= DO_WAIT && !(NOW(kind) == DO_FLAG && (NOW(more) & AT_LEAST)) -> model.quota[model.first_turn[NOW(object)] + NOW(turn)]++
                :: else
                fi;
                if :: NOW(kind) == DO_FLAG && (NOW(more) & WRITES) -> model.writer[NOW(tx)] = CTA_OF(my_s) :: else fi
            }
        };
        skip
    };
    atomic {
        do :: _nr_pr <= AGENTS -> run Warp(_nr_pr - 1) :: else -> break od;
        START
    }
}

/* ---- The kernel's warps, barriers and conflicts ---- */

init {
    d_step {
        declare_warp(0, 0, 0);
            declare_lanes(LANE(0));
            declare_lanes(~LANE(0));
        declare_warp(1, 0, 1);
            declare_lanes(LANE(0));
            declare_lanes(~LANE(0));
        declare_warp(2, 0, 2);
            declare_lanes(ALL);
        declare_warp(3, 0, 3);
            declare_lanes(ALL);
        declare_warp(4, 0, 4);
            declare_lanes(ALL);
        declare_warp(5, 0, 5);
            declare_lanes(ALL);
        declare_warp(6, 0, 6);
            declare_lanes(ALL);
        declare_warp(7, 0, 7);
            declare_lanes(ALL);
        declare_warp(8, 0, 8);
            declare_lanes(ALL);
        declare_warp(9, 0, 9);
            declare_lanes(ALL);
        declare_warp(10, 0, 10);
            declare_lanes(ALL);
        declare_warp(11, 0, 11);
            declare_lanes(ALL);
        declare_warp(12, 0, 0);
            declare_lanes(ALL);
        declare_object(MBAR_shared_10240, 0, 0);
        declare_object(MBAR_shared_10248, 0, 4);
        declare_object(MBAR_shared_10256, 0, 7);
        declare_object(MBAR_shared_10264, 0, 11);
        declare_object(MBAR_shared_10272, 0, 14);
        declare_object(MBAR_shared_10288, 0, 18);
        declare_object(MBAR_shared_10304, 0, 21);
        declare_object(MBAR_shared_10320, 0, 25);
        declare_object(MBAR_shared_10280, 0, 28);
        declare_object(MBAR_shared_10296, 0, 31);
        declare_object(MBAR_shared_10312, 0, 33);
        declare_object(MBAR_shared_10328, 0, 36);
        declare_object(BAR_0, 0, 38);
        declare_object(COLUMNS_cta0, 0, 41);
            objects[COLUMNS_cta0].pending = 512;
        declare_object(BAR_1, 0, 41);
        declare_object(START_cta0, 0, 45);
        declare_object(EXIT_cta0, 0, 48);
        declare_rule(0, ORDERED, 0);                                                /* shared_race */
        declare_rule(1, ISSUED, 0);                                                 /* tmem_race */
        declare_rule(2, ORDERED, SCOPED | ACQUIRED);                                /* tmem_race */
        declare_rule(3, ORDERED, SCOPED | WAITED | ACQUIRED);                       /* tmem_race */
        declare_rule(4, HAPPENED, ORDERED);                                         /* mbarrier_uninitialized */
        declare_rule(5, HAPPENED, 0);                                               /* tmem_unallocated */
        declare_rule(6, NEVER, 0);                                                  /* tmem_unallocated */
        declare_rule(7, NEVER, 0);                                                  /* tmem_use_after_dealloc */
        declare_rule(8, ORDERED, SCOPED | ACQUIRED);                                /* tmem_use_after_dealloc */
        declare_rule(9, ORDERED, SCOPED | WAITED | ACQUIRED);                       /* tmem_use_after_dealloc */
        declare_rule(10, ORDERED, SCOPED | WAITED);                                 /* tmem_use_after_dealloc */
        declare_rule(11, NEVER, 0);                                                 /* tmem_multiple_dealloc */
        declare_rule(12, HAPPENED, 0);                                              /* early_exit */
        declare_rule(13, 0, HAPPENED);                                              /* early_exit */
        declare_class(0, IN_ORDER, IN_SHARED, 0, 0);                                /* warp 0, class 0: mbarrier.arrive.expect_tx.shared.b64 */
        declare_class(1, COPY, IN_SHARED, 0, 0);                                    /* warp 0, class 1: cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes */
            conflict(0, 1, 0 | SAME_LANE); conflict(1, 26, 0); conflict(2, 29, 0); conflict(3, 105, 12);
        declare_class(2, IN_ORDER, IN_SHARED, 0, 4);                                /* warp 0, class 2: mbarrier.arrive.expect_tx.shared.b64 */
        declare_class(3, COPY, IN_SHARED, 0, 4);                                    /* warp 0, class 3: cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes */
            conflict(4, 34, 0); conflict(5, 38, 0); conflict(6, 105, 12);
        declare_class(4, COPY, IN_SHARED, 0, 7);                                    /* warp 0, class 4: cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes */
            conflict(7, 105, 12);
        declare_class(5, IN_ORDER, IN_SHARED, 0, 8);                                /* warp 0, class 5: mbarrier.try_wait.parity.shared.b64 */
        declare_class(6, COPY, IN_SHARED, 0, 8);                                    /* warp 0, class 6: cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes */
            conflict(8, 105, 12);
        declare_class(7, IN_ORDER, IN_SHARED, 0, 9);                                /* warp 0, class 7: mbarrier.try_wait.parity.shared.b64 */
        declare_class(8, IN_ORDER, IN_SHARED | BARRIER_INIT, 0, 9);                 /* warp 0, class 8: mbarrier.init.shared.b64 */
            conflict(9, 0, 4 | SAME_LANE); conflict(10, 6, 4 | SAME_LANE); conflict(11, 23, 4);
        declare_class(9, IN_ORDER, IN_SHARED | BARRIER_INIT, 0, 12);                /* warp 0, class 9: mbarrier.init.shared.b64 */
            conflict(12, 5, 4 | SAME_LANE); conflict(13, 31, 4); conflict(14, 47, 4);
        declare_class(10, IN_ORDER, IN_SHARED | BARRIER_INIT, 0, 15);               /* warp 0, class 10: mbarrier.init.shared.b64 */
            conflict(15, 27, 4); conflict(16, 44, 4); conflict(17, 49, 4); conflict(18, 56, 4);
            conflict(19, 63, 4); conflict(20, 70, 4);
        declare_class(11, IN_ORDER, IN_SHARED | BARRIER_INIT, 0, 21);               /* warp 0, class 11: mbarrier.init.shared.b64 */
            conflict(21, 43, 4); conflict(22, 51, 4); conflict(23, 58, 4); conflict(24, 65, 4);
            conflict(25, 72, 4);
        declare_class(12, IN_ORDER, IN_SHARED | BARRIER_INIT, 0, 26);               /* warp 0, class 12: mbarrier.init.shared.b64 */
            conflict(26, 30, 4); conflict(27, 46, 4); conflict(28, 77, 4); conflict(29, 85, 4);
            conflict(30, 92, 4); conflict(31, 99, 4);
        declare_class(13, IN_ORDER, IN_SHARED | BARRIER_INIT, 0, 32);               /* warp 0, class 13: mbarrier.init.shared.b64 */
            conflict(32, 45, 4); conflict(33, 79, 4); conflict(34, 87, 4); conflict(35, 94, 4);
            conflict(36, 101, 4);
        declare_class(14, IN_ORDER, IN_SHARED | BARRIER_INIT, 0, 37);               /* warp 0, class 14: mbarrier.init.shared.b64 */
            conflict(37, 2, 4 | SAME_LANE); conflict(38, 4, 4 | SAME_LANE); conflict(39, 32, 4);
        declare_class(15, IN_ORDER, IN_SHARED | BARRIER_INIT, 0, 40);               /* warp 0, class 15: mbarrier.init.shared.b64 */
            conflict(40, 7, 4 | SAME_LANE); conflict(41, 41, 4); conflict(42, 42, 4);
        declare_class(16, IN_ORDER, IN_SHARED | BARRIER_INIT, 0, 43);               /* warp 0, class 16: mbarrier.init.shared.b64 */
            conflict(43, 35, 4); conflict(44, 36, 4); conflict(45, 52, 4); conflict(46, 59, 4);
            conflict(47, 66, 4); conflict(48, 73, 4);
        declare_class(17, IN_ORDER, IN_SHARED | BARRIER_INIT, 0, 49);               /* warp 0, class 17: mbarrier.init.shared.b64 */
            conflict(49, 54, 4); conflict(50, 61, 4); conflict(51, 68, 4); conflict(52, 75, 4);
        declare_class(18, IN_ORDER, IN_SHARED | BARRIER_INIT, 0, 53);               /* warp 0, class 18: mbarrier.init.shared.b64 */
            conflict(53, 39, 4); conflict(54, 40, 4); conflict(55, 80, 4); conflict(56, 88, 4);
            conflict(57, 95, 4); conflict(58, 102, 4);
        declare_class(19, IN_ORDER, IN_SHARED | BARRIER_INIT, 0, 59);               /* warp 0, class 19: mbarrier.init.shared.b64 */
            conflict(59, 82, 4); conflict(60, 90, 4); conflict(61, 97, 4); conflict(62, 104, 4);
        declare_class(20, IN_ORDER, IN_TMEM | COLLECTIVE | ONE_ACTION, 0, 63);      /* warp 1, class 0: tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 */
            conflict(63, 22, 5); conflict(64, 25, 5); conflict(65, 28, 5); conflict(66, 33, 5);
            conflict(67, 37, 5); conflict(68, 50, 5); conflict(69, 53, 5); conflict(70, 57, 5);
            conflict(71, 60, 5); conflict(72, 64, 5); conflict(73, 67, 5); conflict(74, 71, 5);
            conflict(75, 74, 5); conflict(76, 78, 5); conflict(77, 81, 5); conflict(78, 83, 5);
            conflict(79, 86, 5); conflict(80, 89, 5); conflict(81, 93, 5); conflict(82, 96, 5);
            conflict(83, 100, 5); conflict(84, 103, 5);
        declare_class(21, IN_ORDER, IN_SHARED | COLLECTIVE | ONE_ACTION, 0, 85);    /* warp 1, class 1: tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 */
            conflict(85, 24, 0); conflict(86, 48, 0); conflict(87, 55, 0); conflict(88, 62, 0);
            conflict(89, 69, 0); conflict(90, 76, 0); conflict(91, 84, 0); conflict(92, 91, 0);
            conflict(93, 98, 0);
        declare_class(22, IN_ORDER, IN_TMEM | COLLECTIVE | ONE_ACTION, 0, 94);      /* warp 1, class 2: tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned */
            conflict(94, 20, 6);
        declare_class(23, IN_ORDER, IN_SHARED, 0, 95);                              /* warp 1, class 3: mbarrier.try_wait.parity.shared.b64 */
        declare_class(24, IN_ORDER, IN_SHARED, 0, 95);                              /* warp 1, class 4: ld.shared.u32 */
            conflict(95, 21, 0 | SAME_LANE);
        declare_class(25, TENSOR_CORE, IN_TMEM, 0, 96);                             /* warp 1, class 5: tcgen05.mma.cta_group::1.kind::f16 */
            conflict(96, 20, 6 | SAME_LANE); conflict(97, 25, 1 | SAME_LANE); conflict(98, 50, 2); conflict(99, 57, 2);
            conflict(100, 64, 2); conflict(101, 71, 2); conflict(102, 83, 8);
        declare_class(26, TENSOR_CORE, IN_SHARED, 0, 103);                          /* warp 1, class 6: tcgen05.mma.cta_group::1.kind::f16 */
            conflict(103, 1, 0); conflict(104, 105, 12);
        declare_class(27, IN_ORDER, IN_SHARED, 0, 105);                             /* warp 1, class 7: tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 */
        declare_class(28, TENSOR_CORE, IN_TMEM, 0, 105);                            /* warp 1, class 8: tcgen05.mma.cta_group::1.kind::f16 */
            conflict(105, 20, 6 | SAME_LANE); conflict(106, 28, 1 | SAME_LANE); conflict(107, 78, 2); conflict(108, 83, 8);
            conflict(109, 86, 2); conflict(110, 93, 2); conflict(111, 100, 2);
        declare_class(29, TENSOR_CORE, IN_SHARED, 0, 112);                          /* warp 1, class 9: tcgen05.mma.cta_group::1.kind::f16 */
            conflict(112, 1, 0); conflict(113, 105, 12);
        declare_class(30, IN_ORDER, IN_SHARED, 0, 114);                             /* warp 1, class 10: tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 */
        declare_class(31, IN_ORDER, IN_SHARED, 0, 114);                             /* warp 1, class 11: tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 */
        declare_class(32, IN_ORDER, IN_SHARED, 0, 114);                             /* warp 1, class 12: mbarrier.try_wait.parity.shared.b64 */
        declare_class(33, TENSOR_CORE, IN_TMEM, 0, 114);                            /* warp 1, class 13: tcgen05.mma.cta_group::1.kind::f16 */
            conflict(114, 20, 6 | SAME_LANE); conflict(115, 53, 2); conflict(116, 60, 2); conflict(117, 67, 2);
            conflict(118, 74, 2); conflict(119, 83, 8);
        declare_class(34, TENSOR_CORE, IN_SHARED, 0, 120);                          /* warp 1, class 14: tcgen05.mma.cta_group::1.kind::f16 */
            conflict(120, 3, 0); conflict(121, 105, 12);
        declare_class(35, IN_ORDER, IN_SHARED, 0, 122);                             /* warp 1, class 15: tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 */
        declare_class(36, COPY, IN_SHARED, 0, 122);                                 /* warp 1, class 16: tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 */
            conflict(122, 105, 13);
        declare_class(37, TENSOR_CORE, IN_TMEM, 0, 123);                            /* warp 1, class 17: tcgen05.mma.cta_group::1.kind::f16 */
            conflict(123, 20, 6 | SAME_LANE); conflict(124, 81, 2); conflict(125, 83, 8); conflict(126, 89, 2);
            conflict(127, 96, 2); conflict(128, 103, 2);
        declare_class(38, TENSOR_CORE, IN_SHARED, 0, 129);                          /* warp 1, class 18: tcgen05.mma.cta_group::1.kind::f16 */
            conflict(129, 3, 0); conflict(130, 105, 12);
        declare_class(39, IN_ORDER, IN_SHARED, 0, 131);                             /* warp 1, class 19: tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 */
        declare_class(40, COPY, IN_SHARED, 0, 131);                                 /* warp 1, class 20: tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 */
            conflict(131, 105, 13);
        declare_class(41, IN_ORDER, IN_SHARED, 0, 132);                             /* warp 1, class 21: tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 */
        declare_class(42, COPY, IN_SHARED, 0, 132);                                 /* warp 1, class 22: tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 */
            conflict(132, 105, 13);
        declare_class(43, IN_ORDER, IN_SHARED, 0, 133);                             /* warp 1, class 23: mbarrier.try_wait.parity.shared.b64 */
        declare_class(44, COPY, IN_SHARED, 0, 133);                                 /* warp 1, class 24: tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 */
            conflict(133, 105, 13);
        declare_class(45, IN_ORDER, IN_SHARED, 0, 134);                             /* warp 1, class 25: mbarrier.try_wait.parity.shared.b64 */
        declare_class(46, COPY, IN_SHARED, 0, 134);                                 /* warp 1, class 26: tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 */
            conflict(134, 105, 13);
        declare_class(47, COPY, IN_SHARED, 0, 135);                                 /* warp 1, class 27: tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 */
            conflict(135, 105, 13);
        declare_class(48, IN_ORDER, IN_SHARED, 0, 136);                             /* warp 4, class 0: ld.shared.u32 */
            conflict(136, 21, 0);
        declare_class(49, IN_ORDER, IN_SHARED, 0, 137);                             /* warp 4, class 1: mbarrier.try_wait.parity.shared.b64 */
        declare_class(50, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 137);                 /* warp 4, class 2: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(137, 20, 6); conflict(138, 25, 3); conflict(139, 83, 9);
        declare_class(51, IN_ORDER, IN_SHARED, 0, 140);                             /* warp 4, class 3: mbarrier.arrive.shared.b64 */
        declare_class(52, IN_ORDER, IN_SHARED, 0, 140);                             /* warp 4, class 4: mbarrier.try_wait.parity.shared.b64 */
        declare_class(53, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 140);                 /* warp 4, class 5: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(140, 20, 6); conflict(141, 33, 3); conflict(142, 83, 9);
        declare_class(54, IN_ORDER, IN_SHARED, 0, 143);                             /* warp 4, class 6: mbarrier.arrive.shared.b64 */
        declare_class(55, IN_ORDER, IN_SHARED, 0, 143);                             /* warp 5, class 0: ld.shared.u32 */
            conflict(143, 21, 0);
        declare_class(56, IN_ORDER, IN_SHARED, 0, 144);                             /* warp 5, class 1: mbarrier.try_wait.parity.shared.b64 */
        declare_class(57, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 144);                 /* warp 5, class 2: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(144, 20, 6); conflict(145, 25, 3); conflict(146, 83, 9);
        declare_class(58, IN_ORDER, IN_SHARED, 0, 147);                             /* warp 5, class 3: mbarrier.arrive.shared.b64 */
        declare_class(59, IN_ORDER, IN_SHARED, 0, 147);                             /* warp 5, class 4: mbarrier.try_wait.parity.shared.b64 */
        declare_class(60, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 147);                 /* warp 5, class 5: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(147, 20, 6); conflict(148, 33, 3); conflict(149, 83, 9);
        declare_class(61, IN_ORDER, IN_SHARED, 0, 150);                             /* warp 5, class 6: mbarrier.arrive.shared.b64 */
        declare_class(62, IN_ORDER, IN_SHARED, 0, 150);                             /* warp 6, class 0: ld.shared.u32 */
            conflict(150, 21, 0);
        declare_class(63, IN_ORDER, IN_SHARED, 0, 151);                             /* warp 6, class 1: mbarrier.try_wait.parity.shared.b64 */
        declare_class(64, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 151);                 /* warp 6, class 2: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(151, 20, 6); conflict(152, 25, 3); conflict(153, 83, 9);
        declare_class(65, IN_ORDER, IN_SHARED, 0, 154);                             /* warp 6, class 3: mbarrier.arrive.shared.b64 */
        declare_class(66, IN_ORDER, IN_SHARED, 0, 154);                             /* warp 6, class 4: mbarrier.try_wait.parity.shared.b64 */
        declare_class(67, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 154);                 /* warp 6, class 5: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(154, 20, 6); conflict(155, 33, 3); conflict(156, 83, 9);
        declare_class(68, IN_ORDER, IN_SHARED, 0, 157);                             /* warp 6, class 6: mbarrier.arrive.shared.b64 */
        declare_class(69, IN_ORDER, IN_SHARED, 0, 157);                             /* warp 7, class 0: ld.shared.u32 */
            conflict(157, 21, 0);
        declare_class(70, IN_ORDER, IN_SHARED, 0, 158);                             /* warp 7, class 1: mbarrier.try_wait.parity.shared.b64 */
        declare_class(71, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 158);                 /* warp 7, class 2: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(158, 20, 6); conflict(159, 25, 3); conflict(160, 83, 9);
        declare_class(72, IN_ORDER, IN_SHARED, 0, 161);                             /* warp 7, class 3: mbarrier.arrive.shared.b64 */
        declare_class(73, IN_ORDER, IN_SHARED, 0, 161);                             /* warp 7, class 4: mbarrier.try_wait.parity.shared.b64 */
        declare_class(74, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 161);                 /* warp 7, class 5: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(161, 20, 6); conflict(162, 33, 3); conflict(163, 83, 9);
        declare_class(75, IN_ORDER, IN_SHARED, 0, 164);                             /* warp 7, class 6: mbarrier.arrive.shared.b64 */
        declare_class(76, IN_ORDER, IN_SHARED, 0, 164);                             /* warp 8, class 0: ld.shared.u32 */
            conflict(164, 21, 0);
        declare_class(77, IN_ORDER, IN_SHARED, 0, 165);                             /* warp 8, class 1: mbarrier.try_wait.parity.shared.b64 */
        declare_class(78, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 165);                 /* warp 8, class 2: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(165, 20, 6); conflict(166, 28, 3); conflict(167, 83, 10);
        declare_class(79, IN_ORDER, IN_SHARED, 0, 168);                             /* warp 8, class 3: mbarrier.arrive.shared.b64 */
        declare_class(80, IN_ORDER, IN_SHARED, 0, 168);                             /* warp 8, class 4: mbarrier.try_wait.parity.shared.b64 */
        declare_class(81, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 168);                 /* warp 8, class 5: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(168, 20, 6); conflict(169, 37, 3); conflict(170, 83, 10);
        declare_class(82, IN_ORDER, IN_SHARED, 0, 171);                             /* warp 8, class 6: mbarrier.arrive.shared.b64 */
        declare_class(83, IN_ORDER, IN_TMEM | COLLECTIVE | ONE_ACTION, 0, 171);     /* warp 8, class 7: tcgen05.dealloc.cta_group::1.sync.aligned.b32 */
            conflict(171, 20, 6); conflict(172, 25, 7); conflict(173, 28, 7); conflict(174, 33, 7);
            conflict(175, 37, 7); conflict(176, 50, 7); conflict(177, 53, 7); conflict(178, 57, 7);
            conflict(179, 60, 7); conflict(180, 64, 7); conflict(181, 67, 7); conflict(182, 71, 7);
            conflict(183, 74, 7); conflict(184, 78, 7); conflict(185, 81, 7); conflict(186, 86, 7);
            conflict(187, 89, 7); conflict(188, 93, 7); conflict(189, 96, 7); conflict(190, 100, 7);
            conflict(191, 103, 7);
        declare_class(84, IN_ORDER, IN_SHARED, 0, 192);                             /* warp 9, class 0: ld.shared.u32 */
            conflict(192, 21, 0);
        declare_class(85, IN_ORDER, IN_SHARED, 0, 193);                             /* warp 9, class 1: mbarrier.try_wait.parity.shared.b64 */
        declare_class(86, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 193);                 /* warp 9, class 2: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(193, 20, 6); conflict(194, 28, 3); conflict(195, 83, 9);
        declare_class(87, IN_ORDER, IN_SHARED, 0, 196);                             /* warp 9, class 3: mbarrier.arrive.shared.b64 */
        declare_class(88, IN_ORDER, IN_SHARED, 0, 196);                             /* warp 9, class 4: mbarrier.try_wait.parity.shared.b64 */
        declare_class(89, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 196);                 /* warp 9, class 5: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(196, 20, 6); conflict(197, 37, 3); conflict(198, 83, 9);
        declare_class(90, IN_ORDER, IN_SHARED, 0, 199);                             /* warp 9, class 6: mbarrier.arrive.shared.b64 */
        declare_class(91, IN_ORDER, IN_SHARED, 0, 199);                             /* warp 10, class 0: ld.shared.u32 */
            conflict(199, 21, 0);
        declare_class(92, IN_ORDER, IN_SHARED, 0, 200);                             /* warp 10, class 1: mbarrier.try_wait.parity.shared.b64 */
        declare_class(93, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 200);                 /* warp 10, class 2: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(200, 20, 6); conflict(201, 28, 3); conflict(202, 83, 9);
        declare_class(94, IN_ORDER, IN_SHARED, 0, 203);                             /* warp 10, class 3: mbarrier.arrive.shared.b64 */
        declare_class(95, IN_ORDER, IN_SHARED, 0, 203);                             /* warp 10, class 4: mbarrier.try_wait.parity.shared.b64 */
        declare_class(96, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 203);                 /* warp 10, class 5: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(203, 20, 6); conflict(204, 37, 3); conflict(205, 83, 9);
        declare_class(97, IN_ORDER, IN_SHARED, 0, 206);                             /* warp 10, class 6: mbarrier.arrive.shared.b64 */
        declare_class(98, IN_ORDER, IN_SHARED, 0, 206);                             /* warp 11, class 0: ld.shared.u32 */
            conflict(206, 21, 0);
        declare_class(99, IN_ORDER, IN_SHARED, 0, 207);                             /* warp 11, class 1: mbarrier.try_wait.parity.shared.b64 */
        declare_class(100, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 207);                /* warp 11, class 2: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(207, 20, 6); conflict(208, 28, 3); conflict(209, 83, 9);
        declare_class(101, IN_ORDER, IN_SHARED, 0, 210);                            /* warp 11, class 3: mbarrier.arrive.shared.b64 */
        declare_class(102, IN_ORDER, IN_SHARED, 0, 210);                            /* warp 11, class 4: mbarrier.try_wait.parity.shared.b64 */
        declare_class(103, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 210);                /* warp 11, class 5: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(210, 20, 6); conflict(211, 37, 3); conflict(212, 83, 9);
        declare_class(104, IN_ORDER, IN_SHARED, 0, 213);                            /* warp 11, class 6: mbarrier.arrive.shared.b64 */
        declare_class(105, IN_ORDER, 0 | COLLECTIVE, 0, 213);                       /* the start and exit of CTA 0, class 0: exit */
        declare_class(CLASSES, 0, 0, 0, CONFLICTS);
        skip
    };
    atomic {
        begin_agent(0, 0, 0);
            run Program1(0); _nr_pr == 1;
            run Program2(0); _nr_pr == 1;
        begin_agent(1, 1, 20);
            run Program3(1); _nr_pr == 1;
            run Program4(1); _nr_pr == 1;
        begin_agent(2, 2, 48);
            run Program3(2); _nr_pr == 1;
            run Program5(2); _nr_pr == 1;
        begin_agent(3, 3, 48);
            run Program3(3); _nr_pr == 1;
            run Program5(3); _nr_pr == 1;
        begin_agent(4, 4, 48);
            run Program3(4); _nr_pr == 1;
            run Program6(4); _nr_pr == 1;
        begin_agent(5, 5, 55);
            run Program3(5); _nr_pr == 1;
            run Program6(5); _nr_pr == 1;
        begin_agent(6, 6, 62);
            run Program3(6); _nr_pr == 1;
            run Program6(6); _nr_pr == 1;
        begin_agent(7, 7, 69);
            run Program3(7); _nr_pr == 1;
            run Program6(7); _nr_pr == 1;
        begin_agent(8, 8, 76);
            run Program3(8); _nr_pr == 1;
            run Program7(8); _nr_pr == 1;
        begin_agent(9, 9, 84);
            run Program3(9); _nr_pr == 1;
            run Program8(9); _nr_pr == 1;
        begin_agent(10, 10, 91);
            run Program3(10); _nr_pr == 1;
            run Program8(10); _nr_pr == 1;
        begin_agent(11, 11, 98);
            run Program3(11); _nr_pr == 1;
            run Program8(11); _nr_pr == 1;
        begin_agent(12, 12, 105);
            run Program9(12); _nr_pr == 1;
    };
    start()
}
