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
#define STEPS 385
#define OBJECTS 19
#define TURNS 54
#define CLASSES 109
#define CONFLICTS 359
#define RULES 15
#define FLAG_WRITES 1
#define FENCES 1
#define WARPGROUPS 0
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
#define BAR_2 15
#define START_cta0 16
#define EXIT_cta0 17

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
#define IN_ORDER 0     /* at once, to the lane that makes it */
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

/* More about a step. */
#define DROP 1        /* arrive: arrive_drop */
#define NO_COMPLETE 2 /* arrive: .noComplete */
#define REDUCTION 1   /* bar_arrive: bar.red */
#define BUILT_IN 2    /* bar_arrive, take: part of a CTA's start or exit, which no delay can reorder */
#define BY_USE 1      /* finish: a result was used, with no wait */
#define WARPGROUP 2   /* finish: holds for the four warps together */
#define READS 1       /* flag */
#define WRITES 2
#define STUCK 4       /* flag: a spin that no value ends */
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

typedef Step {
    int code; /* as listed; unpacked into the next five */
    byte kind; byte ordering; byte reach; byte variant; byte more;
    byte agent;
    int mask; int object; int turn; int amount; int tx
}
typedef Class { int code; int rivals; int rivals_end; int last_use }

/* Fixed once the programs are listed, and so no part of the state. */
typedef Tables {
    Step step[STEPS + 1]; int steps;
    int first[AGENTS + 1]; byte warp[AGENTS]; int class_base;
    byte cta[WARPS]; byte index[WARPS]; short first_set[WARPS + 1];
    int set_lanes[SETS + 1]; short sets;
    Class class[CLASSES + 1];
    int rival[CONFLICTS + 1]; short need[RULES]; short want[RULES];
    byte home[OBJECTS]; int first_turn[OBJECTS + 1]; int quota[TURNS];
    byte writer[FLAG_WRITES]
}
hidden Tables model;

#define NEXT model.step[model.steps]
#define STEP(kind, lanes, order, scope, sort, flags) \
    NEXT.code = kind | (order) << 5 | (scope) << 7 | (sort) << 9 | (flags) << 13; NEXT.mask = lanes
#define ON(target, phase) NEXT.object = target; NEXT.turn = phase
#define LISTED model.steps++

/* Accesses, by the warp's own class numbers. `group` counts the groups of its kind that were committed before. */
#define access(lanes, class, group) STEP(DO_ACCESS, lanes, 0, 0, 0, 0); ON(model.class_base + class, group); LISTED
#define commit(lanes) STEP(DO_COMMIT, lanes, 0, 0, 0, 0); LISTED
#define finish(lanes, unit, groups, flags) STEP(DO_FINISH, lanes, 0, 0, unit, flags); NEXT.turn = groups; LISTED

#define sync_warp(lanes) STEP(DO_SYNC_WARP, lanes, 0, 0, 0, 0); LISTED
#define converge(lanes) STEP(DO_CONVERGE, lanes, 0, 0, 0, 0); LISTED
/* `what` is the space that is fenced or the tensor map that is acquired; 0 for any. */
#define fence(lanes, sort, order, scope, what) STEP(DO_FENCE, lanes, order, scope, sort, 0); NEXT.object = what; LISTED
/* Lanes that went apart rejoin: waits until the agent so many places on has taken so many steps. */
#define after(places, steps) STEP(DO_AFTER, ALL, 0, 0, 0, 0); ON(places, steps); LISTED

#define mbarrier_init(lanes, barrier, count) STEP(DO_INIT, lanes, 0, 0, 0, 0); NEXT.object = barrier; NEXT.amount = count; LISTED
#define arrive(lanes, barrier, phase, count, bytes, order, scope, flags) \
    STEP(DO_ARRIVE, lanes, order, scope, 0, flags); ON(barrier, phase); NEXT.amount = count; NEXT.tx = bytes; LISTED
/* An arrival that lands some time later. Negative bytes are those that a copy completes. */
#define signal(lanes, barrier, phase, count, bytes, unit) \
    STEP(DO_SIGNAL, lanes, RELEASE, CLUSTER, unit, 0); ON(barrier, phase); NEXT.amount = count; NEXT.tx = bytes; LISTED
#define wait(lanes, barrier, phase, order, scope) STEP(DO_WAIT, lanes, order, scope, 0, 0); ON(barrier, phase); LISTED
#define probe(lanes, barrier, phase, order, scope, passed) \
    STEP(DO_PROBE, lanes, order, scope, 0, passed); ON(barrier, phase); LISTED
#define peek(lanes, barrier, phase) STEP(DO_PEEK, lanes, 0, 0, 0, 0); ON(barrier, phase); LISTED

/* Named and cluster barriers. `warps` arrivals complete the round; `threads` is the count that the code states. */
#define bar_arrive(lanes, barrier, round, warps, threads, order, scope, flags) \
    STEP(DO_BAR_ARRIVE, lanes, order, scope, 0, flags); ON(barrier, round); NEXT.amount = warps; NEXT.tx = threads; LISTED
#define bar_wait(lanes, barrier, round, scope) STEP(DO_BAR_WAIT, lanes, ACQUIRE, scope, 0, 0); ON(barrier, round + 1); LISTED

/* A word of memory that steers warps. Steps of one turn commute. Writes are numbered in their order: a read learns
 * from those from `oldest` up to `own`, and `own` is the number of a write. */
#define flag(lanes, word, turn, oldest, own, order, scope, flags) \
    STEP(DO_FLAG, lanes, order, scope, 0, flags); ON(word, turn); NEXT.amount = oldest; NEXT.tx = own; LISTED

/* Pools of registers, of tensor memory columns and of room for CTAs. */
#define take(lanes, pool, count, flags) STEP(DO_TAKE, lanes, 0, 0, 0, flags); NEXT.object = pool; NEXT.amount = count; LISTED
#define give(lanes, pool, count) STEP(DO_GIVE, lanes, 0, 0, 0, 0); NEXT.object = pool; NEXT.amount = count; LISTED

/* Wrong whenever it is reached; and the end of what is known of a warp. */
#define fault(lanes, flags) STEP(DO_FAULT, lanes, 0, 0, 0, flags); LISTED
#define unknown(lanes) STEP(DO_STOP, lanes, 0, 0, 0, 0); LISTED

/* ---- Declarations ---- */

/* A warp, and then its sets of lanes: the lanes of one set take part in the same synchronization. */
#define declare_warp(number, its_cta, its_index) \
    model.cta[number] = its_cta; model.index[number] = its_index; model.first_set[number] = model.sets
#define declare_lanes(lanes) model.set_lanes[model.sets] = lanes; model.sets++
/* A barrier, flag or pool; `turns` is the number of phases of all the objects before it. */
#define declare_object(number, its_cta, turns) model.home[number] = its_cta; model.first_turn[number] = turns
/* A class of accesses, whose conflicts are numbered from `conflicts`. `map` is the tensor map that it writes. */
#define declare_class(number, unit, traits, map, conflicts) \
    model.class[number].code = unit | (traits) << 4 | (map) << 12; model.class[number].rivals = conflicts
/* What a later access of class `other` must know. With SAME_LANE, only the lane that made the first access must;
 * with WITHIN, the lanes of a single access conflict. */
#define SAME_LANE 256
#define WITHIN 512
#define conflict(number, other, rule) model.rival[number] = (other) << 10 | rule
#define declare_rule(number, must, should) model.need[number] = must; model.want[number] = should
#define begin_agent(number, its_warp, classes) \
    model.first[number] = model.steps; model.warp[number] = its_warp; model.class_base = classes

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
#define COMPLETE 63

/* ---- The kernel's programs ---- */

/* warp 0 */
proctype Program1(byte agent) {
    int i, j, k;
    atomic {
        d_step {
            bar_wait(ALL, START_cta0, 0, CTA);
            access(LANE(0), 0, 0);                                                  /* PTX 58, ssd.cu:200 */
            mbarrier_init(LANE(0), MBAR_shared_10240, 1);                           /* PTX 58, ssd.cu:200 */
            access(LANE(0), 1, 0);                                                  /* PTX 71, ssd.cu:200 */
            mbarrier_init(LANE(0), MBAR_shared_10256, 1);                           /* PTX 71, ssd.cu:200 */
            access(LANE(0), 2, 0);                                                  /* PTX 84, ssd.cu:200 */
            mbarrier_init(LANE(0), MBAR_shared_10272, 1);                           /* PTX 84, ssd.cu:200 */
            access(LANE(0), 3, 0);                                                  /* PTX 98, ssd.cu:200 */
            mbarrier_init(LANE(0), MBAR_shared_10288, 128);                         /* PTX 98, ssd.cu:200 */
            access(LANE(0), 4, 0);                                                  /* PTX 109, ssd.cu:200 */
            mbarrier_init(LANE(0), MBAR_shared_10304, 1);                           /* PTX 109, ssd.cu:200 */
            access(LANE(0), 5, 0);                                                  /* PTX 120, ssd.cu:200 */
            mbarrier_init(LANE(0), MBAR_shared_10320, 128);                         /* PTX 120, ssd.cu:200 */
            access(LANE(0), 6, 0);                                                  /* PTX 131, ssd.cu:200 */
            mbarrier_init(LANE(0), MBAR_shared_10248, 1);                           /* PTX 131, ssd.cu:200 */
            access(LANE(0), 7, 0);                                                  /* PTX 142, ssd.cu:200 */
            mbarrier_init(LANE(0), MBAR_shared_10264, 1);                           /* PTX 142, ssd.cu:200 */
            access(LANE(0), 8, 0);                                                  /* PTX 153, ssd.cu:200 */
            mbarrier_init(LANE(0), MBAR_shared_10280, 1);                           /* PTX 153, ssd.cu:200 */
            access(LANE(0), 9, 0);                                                  /* PTX 164, ssd.cu:200 */
            mbarrier_init(LANE(0), MBAR_shared_10296, 128);                         /* PTX 164, ssd.cu:200 */
            access(LANE(0), 10, 0);                                                 /* PTX 175, ssd.cu:200 */
            mbarrier_init(LANE(0), MBAR_shared_10312, 1);                           /* PTX 175, ssd.cu:200 */
            access(LANE(0), 11, 0);                                                 /* PTX 186, ssd.cu:200 */
            mbarrier_init(LANE(0), MBAR_shared_10328, 128);                         /* PTX 186, ssd.cu:200 */
            fence(LANE(0), MBARRIER_INIT, RELEASE, CLUSTER, 0);                     /* PTX 190, ssd.cu:200 */
            bar_arrive(ALL, BAR_0, 0, 12, 384, RELEASE, CTA, 0);                    /* PTX 194, ssd.cu:201 */
            bar_wait(ALL, BAR_0, 0, CTA);                                           /* PTX 194, ssd.cu:201 */
            access(LANE(0), 12, 0);                                                 /* PTX 268, ssd.cu:204 */
            arrive(LANE(0), MBAR_shared_10240, 0, 1, 5120, RELEASE, CTA, 0);        /* PTX 268, ssd.cu:204 */
            access(LANE(0), 13, 0);                                                 /* PTX 279, ssd.cu:204 */
            signal(LANE(0), MBAR_shared_10240, 0, 0, -5120, COPY);                  /* PTX 279, ssd.cu:204 */
            access(LANE(0), 14, 0);                                                 /* PTX 268, ssd.cu:204 */
            arrive(LANE(0), MBAR_shared_10248, 0, 1, 5120, RELEASE, CTA, 0);        /* PTX 268, ssd.cu:204 */
            access(LANE(0), 15, 0);                                                 /* PTX 279, ssd.cu:204 */
            access(LANE(0), 16, 0);                                                 /* PTX 279, ssd.cu:204 */
            signal(LANE(0), MBAR_shared_10248, 0, 0, -5120, COPY);                  /* PTX 279, ssd.cu:204 */
            access(LANE(0), 17, 0);                                                 /* PTX 247, ssd.cu:204 */
            wait(LANE(0), MBAR_shared_10256, 1, ACQUIRE, CTA);                      /* PTX 247, ssd.cu:204 */
            access(LANE(0), 12, 0);                                                 /* PTX 268, ssd.cu:204 */
            arrive(LANE(0), MBAR_shared_10240, 1, 1, 5120, RELEASE, CTA, 0);        /* PTX 268, ssd.cu:204 */
            access(LANE(0), 13, 0);                                                 /* PTX 279, ssd.cu:204 */
            access(LANE(0), 18, 0);                                                 /* PTX 279, ssd.cu:204 */
            signal(LANE(0), MBAR_shared_10240, 1, 0, -5120, COPY);                  /* PTX 279, ssd.cu:204 */
            access(LANE(0), 19, 0);                                                 /* PTX 317, ssd.cu:204 */
            wait(LANE(0), MBAR_shared_10264, 1, ACQUIRE, CTA);                      /* PTX 317, ssd.cu:204 */
            wait(LANE(0), MBAR_shared_10256, 2, ACQUIRE, CTA);                      /* PTX 351, ssd.cu:204 */
            bar_arrive(ALL, EXIT_cta0, 0, 12, 0, RELEASE, CTA, BUILT_IN);
            skip
        };
        skip
    }
}

/* warp 1 */
proctype Program2(byte agent) {
    int i, j, k;
    atomic {
        d_step {
            bar_wait(ALL, START_cta0, 0, CTA);
            bar_arrive(ALL, BAR_0, 0, 12, 384, RELEASE, CTA, 0);                    /* PTX 194, ssd.cu:201 */
            bar_wait(ALL, BAR_0, 0, CTA);                                           /* PTX 194, ssd.cu:201 */
            take(ALL, COLUMNS_cta0, 512, 0);                                        /* PTX 372, ssd.cu:206 */
            access(ALL, 0, 0);                                                      /* PTX 372, ssd.cu:206 */
            access(ALL, 1, 0);                                                      /* PTX 372, ssd.cu:206 */
            access(ALL, 2, 0);                                                      /* PTX 376, ssd.cu:206 */
            fence(ALL, TCGEN05_BEFORE, RELAXED, CTA, 0);                            /* PTX 381, ssd.cu:207 */
            bar_arrive(ALL, BAR_1, 0, 9, 288, RELEASE, CTA, 0);                     /* PTX 388, ssd.cu:208 */
            bar_wait(ALL, BAR_1, 0, CTA);                                           /* PTX 388, ssd.cu:208 */
            access(LANE(0), 3, 0);                                                  /* PTX 428, ssd.cu:209 */
            wait(LANE(0), MBAR_shared_10240, 1, ACQUIRE, CTA);                      /* PTX 428, ssd.cu:209 */
            fence(LANE(0), TCGEN05_AFTER, RELAXED, CTA, 0);                         /* PTX 464, ssd.cu:209 */
            access(LANE(0), 4, 0);                                                  /* PTX 467, ssd.cu:209 */
            access(LANE(0), 5, 0);                                                  /* PTX 499, ssd.cu:209 */
            access(LANE(0), 6, 0);                                                  /* PTX 499, ssd.cu:209 */
            access(LANE(0), 7, 0);                                                  /* PTX 514, ssd.cu:209 */
            signal(LANE(0), MBAR_shared_10272, 0, 1, 0, TENSOR_CORE);               /* PTX 514, ssd.cu:209 */
            fence(LANE(0), TCGEN05_AFTER, RELAXED, CTA, 0);                         /* PTX 537, ssd.cu:209 */
            access(LANE(0), 4, 0);                                                  /* PTX 540, ssd.cu:209 */
            access(LANE(0), 8, 0);                                                  /* PTX 560, ssd.cu:209 */
            access(LANE(0), 9, 0);                                                  /* PTX 560, ssd.cu:209 */
            access(LANE(0), 10, 0);                                                 /* PTX 573, ssd.cu:209 */
            signal(LANE(0), MBAR_shared_10304, 0, 1, 0, TENSOR_CORE);               /* PTX 573, ssd.cu:209 */
            access(LANE(0), 11, 0);                                                 /* PTX 587, ssd.cu:209 */
            signal(LANE(0), MBAR_shared_10256, 0, 1, 0, TENSOR_CORE);               /* PTX 587, ssd.cu:209 */
            access(LANE(0), 12, 0);                                                 /* PTX 428, ssd.cu:209 */
            wait(LANE(0), MBAR_shared_10248, 1, ACQUIRE, CTA);                      /* PTX 428, ssd.cu:209 */
            fence(LANE(0), TCGEN05_AFTER, RELAXED, CTA, 0);                         /* PTX 464, ssd.cu:209 */
            access(LANE(0), 4, 0);                                                  /* PTX 467, ssd.cu:209 */
            access(LANE(0), 13, 0);                                                 /* PTX 499, ssd.cu:209 */
            access(LANE(0), 14, 0);                                                 /* PTX 499, ssd.cu:209 */
            access(LANE(0), 15, 0);                                                 /* PTX 514, ssd.cu:209 */
            access(LANE(0), 16, 0);                                                 /* PTX 514, ssd.cu:209 */
            signal(LANE(0), MBAR_shared_10280, 0, 1, 0, TENSOR_CORE);               /* PTX 514, ssd.cu:209 */
            fence(LANE(0), TCGEN05_AFTER, RELAXED, CTA, 0);                         /* PTX 537, ssd.cu:209 */
            access(LANE(0), 4, 0);                                                  /* PTX 540, ssd.cu:209 */
            access(LANE(0), 17, 0);                                                 /* PTX 560, ssd.cu:209 */
            access(LANE(0), 18, 0);                                                 /* PTX 560, ssd.cu:209 */
            access(LANE(0), 19, 0);                                                 /* PTX 573, ssd.cu:209 */
            access(LANE(0), 20, 0);                                                 /* PTX 573, ssd.cu:209 */
            signal(LANE(0), MBAR_shared_10312, 0, 1, 0, TENSOR_CORE);               /* PTX 573, ssd.cu:209 */
            access(LANE(0), 21, 0);                                                 /* PTX 587, ssd.cu:209 */
            access(LANE(0), 22, 0);                                                 /* PTX 587, ssd.cu:209 */
            signal(LANE(0), MBAR_shared_10264, 0, 1, 0, TENSOR_CORE);               /* PTX 587, ssd.cu:209 */
            wait(LANE(0), MBAR_shared_10240, 2, ACQUIRE, CTA);                      /* PTX 428, ssd.cu:209 */
            access(LANE(0), 23, 0);                                                 /* PTX 452, ssd.cu:209 */
            wait(LANE(0), MBAR_shared_10288, 1, ACQUIRE, CTA);                      /* PTX 452, ssd.cu:209 */
            fence(LANE(0), TCGEN05_AFTER, RELAXED, CTA, 0);                         /* PTX 464, ssd.cu:209 */
            access(LANE(0), 4, 0);                                                  /* PTX 467, ssd.cu:209 */
            access(LANE(0), 5, 0);                                                  /* PTX 499, ssd.cu:209 */
            access(LANE(0), 6, 0);                                                  /* PTX 499, ssd.cu:209 */
            access(LANE(0), 24, 0);                                                 /* PTX 514, ssd.cu:209 */
            signal(LANE(0), MBAR_shared_10272, 1, 1, 0, TENSOR_CORE);               /* PTX 514, ssd.cu:209 */
            access(LANE(0), 25, 0);                                                 /* PTX 530, ssd.cu:209 */
            wait(LANE(0), MBAR_shared_10320, 1, ACQUIRE, CTA);                      /* PTX 530, ssd.cu:209 */
            fence(LANE(0), TCGEN05_AFTER, RELAXED, CTA, 0);                         /* PTX 537, ssd.cu:209 */
            access(LANE(0), 4, 0);                                                  /* PTX 540, ssd.cu:209 */
            access(LANE(0), 8, 0);                                                  /* PTX 560, ssd.cu:209 */
            access(LANE(0), 9, 0);                                                  /* PTX 560, ssd.cu:209 */
            access(LANE(0), 26, 0);                                                 /* PTX 573, ssd.cu:209 */
            signal(LANE(0), MBAR_shared_10304, 1, 1, 0, TENSOR_CORE);               /* PTX 573, ssd.cu:209 */
            access(LANE(0), 27, 0);                                                 /* PTX 587, ssd.cu:209 */
            signal(LANE(0), MBAR_shared_10256, 1, 1, 0, TENSOR_CORE);               /* PTX 587, ssd.cu:209 */
            bar_arrive(ALL, EXIT_cta0, 0, 12, 0, RELEASE, CTA, BUILT_IN);
            skip
        };
        skip
    }
}

/* warp 2, warp 3 */
proctype Program3(byte agent) {
    int i, j, k;
    atomic {
        d_step {
            bar_wait(ALL, START_cta0, 0, CTA);
            bar_arrive(ALL, BAR_0, 0, 12, 384, RELEASE, CTA, 0);                    /* PTX 194, ssd.cu:201 */
            bar_wait(ALL, BAR_0, 0, CTA);                                           /* PTX 194, ssd.cu:201 */
            bar_arrive(ALL, EXIT_cta0, 0, 12, 0, RELEASE, CTA, BUILT_IN);
            skip
        };
        skip
    }
}

/* warp 4, warp 5, warp 6, warp 7 */
proctype Program4(byte agent) {
    int i, j, k;
    atomic {
        d_step {
            bar_wait(ALL, START_cta0, 0, CTA);
            bar_arrive(ALL, BAR_0, 0, 12, 384, RELEASE, CTA, 0);                    /* PTX 194, ssd.cu:201 */
            bar_wait(ALL, BAR_0, 0, CTA);                                           /* PTX 194, ssd.cu:201 */
            bar_arrive(ALL, BAR_1, 0, 9, 288, RELEASE, CTA, 0);                     /* PTX 742, ssd.cu:224 */
            bar_wait(ALL, BAR_1, 0, CTA);                                           /* PTX 742, ssd.cu:224 */
            access(ALL, 0, 0);                                                      /* PTX 749, ssd.cu:224 */
            access(ALL, 1, 0);                                                      /* PTX 785, ssd.cu:224 */
            wait(ALL, MBAR_shared_10272, 1, ACQUIRE, CTA);                          /* PTX 785, ssd.cu:224 */
            fence(ALL, TCGEN05_AFTER, RELAXED, CTA, 0);                             /* PTX 792, ssd.cu:224 */
            access(ALL, 2, 0);                                                      /* PTX 802, ssd.cu:224 */
            finish(ALL, TMEM_LOAD, 1, 0);                                           /* PTX 803, ssd.cu:224 */
            fence(ALL, TCGEN05_BEFORE, RELAXED, CTA, 0);                            /* PTX 812, ssd.cu:224 */
            access(ALL, 3, 0);                                                      /* PTX 826, ssd.cu:224 */
            arrive(ALL, MBAR_shared_10288, 0, 32, 0, RELEASE, CTA, 0);              /* PTX 826, ssd.cu:224 */
            access(ALL, 4, 0);                                                      /* PTX 785, ssd.cu:224 */
            wait(ALL, MBAR_shared_10280, 1, ACQUIRE, CTA);                          /* PTX 785, ssd.cu:224 */
            fence(ALL, TCGEN05_AFTER, RELAXED, CTA, 0);                             /* PTX 792, ssd.cu:224 */
            access(ALL, 5, 1);                                                      /* PTX 802, ssd.cu:224 */
            finish(ALL, TMEM_LOAD, 2, 0);                                           /* PTX 803, ssd.cu:224 */
            fence(ALL, TCGEN05_BEFORE, RELAXED, CTA, 0);                            /* PTX 812, ssd.cu:224 */
            access(ALL, 6, 0);                                                      /* PTX 826, ssd.cu:224 */
            arrive(ALL, MBAR_shared_10296, 0, 32, 0, RELEASE, CTA, 0);              /* PTX 826, ssd.cu:224 */
            wait(ALL, MBAR_shared_10272, 2, ACQUIRE, CTA);                          /* PTX 785, ssd.cu:224 */
            fence(ALL, TCGEN05_AFTER, RELAXED, CTA, 0);                             /* PTX 792, ssd.cu:224 */
            access(ALL, 2, 2);                                                      /* PTX 802, ssd.cu:224 */
            finish(ALL, TMEM_LOAD, 3, 0);                                           /* PTX 803, ssd.cu:224 */
            fence(ALL, TCGEN05_BEFORE, RELAXED, CTA, 0);                            /* PTX 812, ssd.cu:224 */
            access(ALL, 3, 0);                                                      /* PTX 826, ssd.cu:224 */
            arrive(ALL, MBAR_shared_10288, 1, 32, 0, RELEASE, CTA, 0);              /* PTX 826, ssd.cu:224 */
            bar_arrive(ALL, EXIT_cta0, 0, 12, 0, RELEASE, CTA, BUILT_IN);
            skip
        };
        skip
    }
}

/* warp 8, warp 9, warp 10 */
proctype Program5(byte agent) {
    int i, j, k;
    atomic {
        d_step {
            bar_wait(ALL, START_cta0, 0, CTA);
            bar_arrive(ALL, BAR_0, 0, 12, 384, RELEASE, CTA, 0);                    /* PTX 194, ssd.cu:201 */
            bar_wait(ALL, BAR_0, 0, CTA);                                           /* PTX 194, ssd.cu:201 */
            bar_arrive(ALL, BAR_1, 0, 9, 288, RELEASE, CTA, 0);                     /* PTX 611, ssd.cu:211 */
            bar_wait(ALL, BAR_1, 0, CTA);                                           /* PTX 611, ssd.cu:211 */
            access(ALL, 0, 0);                                                      /* PTX 620, ssd.cu:211 */
            access(ALL, 1, 0);                                                      /* PTX 654, ssd.cu:211 */
            wait(ALL, MBAR_shared_10304, 1, ACQUIRE, CTA);                          /* PTX 654, ssd.cu:211 */
            fence(ALL, TCGEN05_AFTER, RELAXED, CTA, 0);                             /* PTX 661, ssd.cu:211 */
            access(ALL, 2, 0);                                                      /* PTX 671, ssd.cu:211 */
            finish(ALL, TMEM_LOAD, 1, 0);                                           /* PTX 672, ssd.cu:211 */
            fence(ALL, TCGEN05_BEFORE, RELAXED, CTA, 0);                            /* PTX 681, ssd.cu:211 */
            access(ALL, 3, 0);                                                      /* PTX 695, ssd.cu:211 */
            arrive(ALL, MBAR_shared_10320, 0, 32, 0, RELEASE, CTA, 0);              /* PTX 695, ssd.cu:211 */
            access(ALL, 4, 0);                                                      /* PTX 654, ssd.cu:211 */
            wait(ALL, MBAR_shared_10312, 1, ACQUIRE, CTA);                          /* PTX 654, ssd.cu:211 */
            fence(ALL, TCGEN05_AFTER, RELAXED, CTA, 0);                             /* PTX 661, ssd.cu:211 */
            access(ALL, 5, 1);                                                      /* PTX 671, ssd.cu:211 */
            finish(ALL, TMEM_LOAD, 2, 0);                                           /* PTX 672, ssd.cu:211 */
            fence(ALL, TCGEN05_BEFORE, RELAXED, CTA, 0);                            /* PTX 681, ssd.cu:211 */
            access(ALL, 6, 0);                                                      /* PTX 695, ssd.cu:211 */
            arrive(ALL, MBAR_shared_10328, 0, 32, 0, RELEASE, CTA, 0);              /* PTX 695, ssd.cu:211 */
            wait(ALL, MBAR_shared_10304, 2, ACQUIRE, CTA);                          /* PTX 654, ssd.cu:211 */
            fence(ALL, TCGEN05_AFTER, RELAXED, CTA, 0);                             /* PTX 661, ssd.cu:211 */
            access(ALL, 2, 2);                                                      /* PTX 671, ssd.cu:211 */
            finish(ALL, TMEM_LOAD, 3, 0);                                           /* PTX 672, ssd.cu:211 */
            fence(ALL, TCGEN05_BEFORE, RELAXED, CTA, 0);                            /* PTX 681, ssd.cu:211 */
            access(ALL, 3, 0);                                                      /* PTX 695, ssd.cu:211 */
            arrive(ALL, MBAR_shared_10320, 1, 32, 0, RELEASE, CTA, 0);              /* PTX 695, ssd.cu:211 */
            bar_arrive(ALL, BAR_2, 0, 4, 128, RELEASE, CTA, 0);                     /* PTX 715, ssd.cu:215 */
            bar_wait(ALL, BAR_2, 0, CTA);                                           /* PTX 715, ssd.cu:215 */
            fence(ALL, TCGEN05_AFTER, RELAXED, CTA, 0);                             /* PTX 720, ssd.cu:217 */
            access(ALL, 0, 0);                                                      /* PTX 723, ssd.cu:219 */
            access(ALL, 7, 0);                                                      /* PTX 727, ssd.cu:219 */
            bar_arrive(ALL, EXIT_cta0, 0, 12, 0, RELEASE, CTA, BUILT_IN);
            skip
        };
        skip
    }
}

/* warp 11 */
proctype Program6(byte agent) {
    int i, j, k;
    atomic {
        d_step {
            bar_wait(ALL, START_cta0, 0, CTA);
            bar_arrive(ALL, BAR_0, 0, 12, 384, RELEASE, CTA, 0);                    /* PTX 194, ssd.cu:201 */
            bar_wait(ALL, BAR_0, 0, CTA);                                           /* PTX 194, ssd.cu:201 */
            bar_arrive(ALL, BAR_1, 0, 9, 288, RELEASE, CTA, 0);                     /* PTX 611, ssd.cu:211 */
            bar_wait(ALL, BAR_1, 0, CTA);                                           /* PTX 611, ssd.cu:211 */
            access(ALL, 0, 0);                                                      /* PTX 620, ssd.cu:211 */
            access(ALL, 1, 0);                                                      /* PTX 654, ssd.cu:211 */
            wait(ALL, MBAR_shared_10304, 1, ACQUIRE, CTA);                          /* PTX 654, ssd.cu:211 */
            fence(ALL, TCGEN05_AFTER, RELAXED, CTA, 0);                             /* PTX 661, ssd.cu:211 */
            access(ALL, 2, 0);                                                      /* PTX 671, ssd.cu:211 */
            finish(ALL, TMEM_LOAD, 1, 0);                                           /* PTX 672, ssd.cu:211 */
            fence(ALL, TCGEN05_BEFORE, RELAXED, CTA, 0);                            /* PTX 681, ssd.cu:211 */
            access(ALL, 3, 0);                                                      /* PTX 695, ssd.cu:211 */
            arrive(ALL, MBAR_shared_10320, 0, 32, 0, RELEASE, CTA, 0);              /* PTX 695, ssd.cu:211 */
            access(ALL, 4, 0);                                                      /* PTX 654, ssd.cu:211 */
            wait(ALL, MBAR_shared_10312, 1, ACQUIRE, CTA);                          /* PTX 654, ssd.cu:211 */
            fence(ALL, TCGEN05_AFTER, RELAXED, CTA, 0);                             /* PTX 661, ssd.cu:211 */
            access(ALL, 5, 1);                                                      /* PTX 671, ssd.cu:211 */
            finish(ALL, TMEM_LOAD, 2, 0);                                           /* PTX 672, ssd.cu:211 */
            fence(ALL, TCGEN05_BEFORE, RELAXED, CTA, 0);                            /* PTX 681, ssd.cu:211 */
            access(ALL, 6, 0);                                                      /* PTX 695, ssd.cu:211 */
            arrive(ALL, MBAR_shared_10328, 0, 32, 0, RELEASE, CTA, 0);              /* PTX 695, ssd.cu:211 */
            wait(ALL, MBAR_shared_10304, 2, ACQUIRE, CTA);                          /* PTX 654, ssd.cu:211 */
            fence(ALL, TCGEN05_AFTER, RELAXED, CTA, 0);                             /* PTX 661, ssd.cu:211 */
            access(ALL, 2, 2);                                                      /* PTX 671, ssd.cu:211 */
            finish(ALL, TMEM_LOAD, 3, 0);                                           /* PTX 672, ssd.cu:211 */
            fence(ALL, TCGEN05_BEFORE, RELAXED, CTA, 0);                            /* PTX 681, ssd.cu:211 */
            access(ALL, 3, 0);                                                      /* PTX 695, ssd.cu:211 */
            arrive(ALL, MBAR_shared_10320, 1, 32, 0, RELEASE, CTA, 0);              /* PTX 695, ssd.cu:211 */
            bar_arrive(ALL, BAR_2, 0, 4, 128, RELEASE, CTA, 0);                     /* PTX 715, ssd.cu:215 */
            bar_wait(ALL, BAR_2, 0, CTA);                                           /* PTX 715, ssd.cu:215 */
            fence(ALL, TCGEN05_AFTER, RELAXED, CTA, 0);                             /* PTX 720, ssd.cu:217 */
            access(ALL, 0, 0);                                                      /* PTX 723, ssd.cu:219 */
            access(ALL, 7, 0);                                                      /* PTX 727, ssd.cu:219 */
            give(ALL, COLUMNS_cta0, 512);                                           /* PTX 727, ssd.cu:219 */
            bar_arrive(ALL, EXIT_cta0, 0, 12, 0, RELEASE, CTA, BUILT_IN);
            skip
        };
        skip
    }
}

/* the start and exit of CTA 0 */
proctype Program7(byte agent) {
    int i, j, k;
    atomic {
        d_step {
            bar_arrive(ALL, START_cta0, 0, 1, 0, RELEASE, CTA, BUILT_IN);
            bar_wait(ALL, EXIT_cta0, 0, CTA);
            access(ALL, 0, 0);
            skip
        };
        skip
    }
}

/* ---- Where the warps are, and what can go wrong ---- */

int at[AGENTS];      /* the next step of each */
int flight[FLIGHT];  /* signals that are on their way */
short cargo[FLIGHT]; /* what each knows of the watched access */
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
int undecided;  /* the first of its conflicts that may still fail */
short knows[SETS + 1];
#if FENCES
short fenced[3 * (SETS + 1)]; /* by distance: what a relaxed write would release */
short heard[3 * (SETS + 1)];  /* likewise, what a fence would acquire */
#endif
short told[3 * FLAG_WRITES];

/* Values that do not outlast a d_step, but for the marks of what is watched and what has been reported. */
typedef Scratch {
    int next; int busy; int object;
    short member[34]; byte members;
    short news; short known; short loose;
    byte status; byte trouble; int detail; bool running; bool early; int slot;
    int class; int unit; int traits; byte warp; short set;
    int conflict_of[CLASSES + 1]; short lacked[CONFLICTS + 1];
    short said[STEPS + 1]; int tripped[STEPS + 1]; int tripped_by[STEPS + 1]
}
hidden Scratch my;
hidden int my_s, my_i, my_j, my_k, my_far; /* the step at hand, counters and a distance; `for` takes no field */

#define NOW model.step[my_s]
#define WARP_OF(s) model.warp[model.step[s].agent]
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
        my.members = my.members + ((model.set_lanes[my_i] & model.step[s].mask) != 0);
        my_i++
    od;
    my.member[my.members] = OWN;
    my.members = my.members + (WARP_OF(s) == my.warp && (model.set_lanes[my.set] & model.step[s].mask) != 0)
}

inline watch_step() {
    watch = my_s;
    my.class = NOW.object;
    my.unit = model.class[my.class].code & 15;
    my.traits = model.class[my.class].code >> 4;
    my.warp = WARP_OF(my_s);
    my.set = model.first_set[my.warp];
    do :: !(model.set_lanes[my.set] & NOW.mask) -> my.set++ :: else -> break od;
    /* tcgen05's fences work through relaxed synchronization too. */
    my.loose = HAPPENED | WAITED | ((my.traits & 3) == IN_TMEM -> RELEASED : 0);
    undecided = model.class[my.class].rivals;
    for (my_i : undecided .. model.class[my.class].rivals_end - 1) { my.conflict_of[model.rival[my_i] >> 10] = my_i }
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
    my.known = ~NEVER;
    EACH_MEMBER my.known = my.known & (MEMBER == my.set && (model.rival[c] & SAME_LANE) -> -1 : knows[MEMBER]) DONE;
    my.news = (model.need[model.rival[c] & 255] | WANTED(model.rival[c] & 255)) & ~my.known & ~my.lacked[c]
}

inline take_access() {
    if
    :: my_s == watch -> begun = true; learn((my.unit == IN_ORDER -> COMPLETE : ISSUED))
    :: else
    fi;
    my_k = my.conflict_of[NOW.object];
    if
    :: my_k >= model.class[my.class].rivals && my_k < model.class[my.class].rivals_end &&
       model.rival[my_k] >> 10 == NOW.object && (my_s != watch || (model.rival[my_k] & WITHIN)) ->
        find_lack(my_k);
        my.lacked[my_k] = my.lacked[my_k] | my.news;
        my.detail = my.known;
        my.trouble = (!my.news -> FINE : (model.need[model.rival[my_k] & 255] & ~my.known -> RACE : HABIT))
    :: else
    fi;
    /* Whoever knows of a later access of the same class knows of this one, and that has a watch of its own. */
    settled = begun && my_s != watch && NOW.object == my.class && (my.unit != COPY || (knows[OWN] & ORDERED))
}

/* The watch is over when each rival has learnt enough or has run for the last time. */
inline settle() {
    do
    :: undecided == model.class[my.class].rivals_end -> settled = true; break
    :: else ->
        my_k = model.class[model.rival[undecided] >> 10].last_use;
        if
        :: at[model.step[my_k].agent] <= my_k ->
            find_members(my_k);
            find_lack(undecided);
            if :: my.news -> break :: else fi
        :: else
        fi;
        undecided++
    od
}

inline take_finish() {
    if
    :: !begun || NOW.turn <= model.step[watch].turn
    :: else ->
        my_k = WARP_OF(my_s);
        if
        :: my_k == my.warp && (NOW.variant == my.unit || (NOW.variant == BULK_TARGET && my.unit == BULK_SOURCE)) ->
            learn((NOW.more & BY_USE -> COMPLETE & ~WAITED : COMPLETE))
        :: my_k == my.warp && my.unit == COPY && (my.traits & MAP_READ) &&
           (NOW.variant == BULK_SOURCE || NOW.variant == BULK_TARGET) -> learn((COMPLETE & ~WAITED))
        :: my_k != my.warp && my.unit == WGMMA && (NOW.more & WARPGROUP) &&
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
        my.news = my.news | (knows[MEMBER] & (!(NOW.ordering & RELEASE) -> my.loose :
                                              (NOW.reach >= my_far -> -1 : (lenient -> ~SCOPED : my.loose))));
#if FENCES
        my.news = my.news | (NOW.reach == WEAK -> 0 : fenced[3 * MEMBER + my_far])
#endif
    DONE;
    my.news = my.news & (my_far == CTA -> -1 : ~ACQUIRED)
}

inline hear(message, lenient) {
    my.news = message & (NOW.reach == WEAK -> my.loose : -1);
    EACH_MEMBER
#if FENCES
        heard[3 * MEMBER + my_far] = heard[3 * MEMBER + my_far] | my.news;
#endif
        knows[MEMBER] = knows[MEMBER] | (my.news & (!(NOW.ordering & ACQUIRE) -> my.loose | PUBLISHED :
                                         (NOW.reach >= my_far -> -1 : (lenient -> ~SCOPED : my.loose | PUBLISHED))))
    DONE
}

/* A commit releases what its thread knows; the signal of a copy vouches for that copy alone. */
inline tell_by_signal() {
    tell(false);
    my.news = my.news & (NOW.variant == TENSOR_CORE -> -1 : my.loose);
    if
    :: begun && HAS_OWN && (my.unit == COPY -> !signalled : my.unit == NOW.variant) ->
        my.news = my.news | COMPLETE;
        signalled = true
    :: else
    fi;
    my.news = my.news | ((my.traits & 3) == IN_TMEM && (my.news & ORDERED) -> RELEASED : 0)
}

#define UPGRADE(from, to) EACH_MEMBER knows[MEMBER] = knows[MEMBER] | (knows[MEMBER] & from -> to : 0) DONE
#define COVERS_SPACE (!NOW.object || NOW.object == (my.traits & 3))

inline take_fence() {
    if
#if FENCES
    :: (NOW.variant == MEMORY && COVERS_SPACE) || (NOW.variant == MBARRIER_INIT && (my.traits & BARRIER_INIT)) ->
        EACH_MEMBER
            for (my_j : CTA .. NOW.reach) {
                knows[MEMBER] = knows[MEMBER] | (NOW.ordering & ACQUIRE -> heard[3 * MEMBER + my_j] : 0)
            };
            for (my_j : CTA .. NOW.reach) {
                fenced[3 * MEMBER + my_j] = fenced[3 * MEMBER + my_j] | (NOW.ordering & RELEASE -> knows[MEMBER] : 0)
            }
        DONE
#endif
    :: NOW.variant == PROXY_ASYNC && COVERS_SPACE -> UPGRADE(ORDERED, PROXIED)
    :: NOW.variant == TENSORMAP_RELEASE && (my.traits & 3) == IN_GLOBAL -> UPGRADE(ORDERED, RELEASED)
    :: NOW.variant == TENSORMAP_ACQUIRE && (my.traits & 3) == IN_GLOBAL && (my.traits >> 8 == 0 || my.traits >> 8 == NOW.object) ->
        UPGRADE(RELEASED, ACQUIRED)
    :: NOW.variant == TCGEN05_BEFORE && (my.traits & 3) == IN_TMEM -> UPGRADE(ORDERED, RELEASED)
    :: NOW.variant == TCGEN05_AFTER && (my.traits & 3) == IN_TMEM -> UPGRADE(RELEASED, (COMPLETE & ~WAITED | ACQUIRED))
    :: else
    fi
}

inline pass_through_flag() {
    if
    :: NOW.more & READS ->
        for (my_k : NOW.amount .. NOW.tx - 1) {
            my_far = DISTANCE(CTA_OF(my_s), model.writer[my_k]);
            hear(told[3 * my_k + my_far], false)
        }
    :: else
    fi;
    if
    :: NOW.more & WRITES -> for (my_far : CTA .. GPU) { tell(false); told[3 * NOW.tx + my_far] = my.news }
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
Object objects[OBJECTS];
#if WARPGROUPS
int committed[WARPS];
#endif

#define BLOCKED 0
#define EARLY 1
#define DUE 2

#define IT objects[my.object]
#define IS_LAST (IT.taken + 1 >= model.quota[model.first_turn[NOW.object] + IT.phase])
#define COMPLETES (IT.pending <= NOW.amount && IT.bytes + NOW.tx == 0)
#define OWN_BIT (1 << model.index[WARP_OF(my_s)])
#define BAR_SORT (NOW.tx | (NOW.more & REDUCTION) << 20)
#define SIBLING_HAS_COMMITTED(n) (my_k + n >= WARPS || model.index[my_k + n] != model.index[my_k] + n || committed[my_k + n] >= NOW.turn)

/* Sets my.status for step my_s. my.slot is not negative if that is a signal in flight. */
inline examine() {
    my.status = DUE;
    my.object = (NOW.kind >= DO_INIT -> NOW.object : 0);
    if
    :: my_s == held && (NOW.kind != DO_SIGNAL || my.slot >= 0) -> my.status = BLOCKED
    :: else ->
        if
        :: NOW.kind == DO_BAR_WAIT -> my.status = (IT.phase == NOW.turn -> DUE : BLOCKED)
        :: NOW.kind >= DO_WAIT && NOW.kind <= DO_SIGNAL && !IT.live -> my.status = BLOCKED; my.trouble = UNINITIALIZED
        :: NOW.kind == DO_WAIT && IT.live ->
            my.status = ((IT.phase ^ NOW.turn) & 1 || (waits_held && NOW.object == model.step[held].object && NOW.turn == model.step[held].turn)
                         -> BLOCKED : (IT.phase == NOW.turn -> DUE : EARLY))
        :: NOW.kind == DO_PROBE && IT.live -> my.status = (IT.phase == NOW.turn -> DUE : EARLY)
        :: NOW.kind == DO_SIGNAL && IT.live && my.slot < 0 -> my.status = (flying < FLIGHT -> DUE : BLOCKED); crowded = crowded || flying == FLIGHT
        :: IT.live && (NOW.kind == DO_ARRIVE || (NOW.kind == DO_SIGNAL && my.slot >= 0)) ->
            my.status = (IT.phase == NOW.turn && (IS_LAST || !COMPLETES) -> DUE : EARLY);
            my.trouble = (NOW.amount > 0 && IT.phase > 0 && !IT.seen -> OVERRUN :
                          (NOW.amount > IT.pending -> SURPLUS_ARRIVAL :
                           (NOW.amount == IT.pending && IT.bytes + NOW.tx < 0 -> SURPLUS_BYTES :
                            (IT.bytes + NOW.tx >= 1048576 || IT.bytes + NOW.tx <= -1048576 -> TOO_MANY_BYTES :
                             ((NOW.more & NO_COMPLETE) && COMPLETES -> COMPLETED : FINE)))))
        :: NOW.kind == DO_BAR_ARRIVE ->
            my.status = (IT.phase != NOW.turn -> EARLY : (IT.pending + 1 < NOW.amount || IS_LAST -> DUE : BLOCKED));
            my.trouble = (!IT.pending || NOW.reach != CTA || (NOW.more & BUILT_IN) -> FINE :
                          (IT.bytes & OWN_BIT -> ARRIVED_TWICE : (IT.expected != BAR_SORT -> MISMATCH : FINE)))
        :: NOW.kind == DO_FLAG ->
            my.status = (IT.phase == NOW.turn -> DUE : ((NOW.more & STUCK) && IT.phase + 1 == NOW.turn -> BLOCKED : EARLY))
        :: NOW.kind == DO_PEEK -> my.trouble = (IT.phase + 1 < NOW.turn -> STALE_PEEK : FINE)
        :: NOW.kind == DO_TAKE -> my.status = (IT.pending >= NOW.amount -> DUE : BLOCKED)
        :: NOW.kind == DO_AFTER ->
            my_k = NOW.agent + NOW.object;
            my.status = (at[my_k] - model.first[my_k] >= NOW.turn -> DUE : BLOCKED)
#if WARPGROUPS
        :: NOW.kind == DO_FINISH && (NOW.more & WARPGROUP) ->
            my_k = WARP_OF(my_s) - model.index[WARP_OF(my_s)] % 4;
            my.status = (SIBLING_HAS_COMMITTED(0) && SIBLING_HAS_COMMITTED(1) && SIBLING_HAS_COMMITTED(2) && SIBLING_HAS_COMMITTED(3) -> DUE : BLOCKED)
#endif
        :: NOW.kind == DO_FAULT -> my.trouble = (NOW.more & EXCUSED -> EXCUSED_FAULT : FAULT)
        :: NOW.kind == DO_STOP -> my.status = BLOCKED; my.trouble = UNKNOWN; stopped = true
        :: else
        fi
    fi;
    if
    :: my.status == EARLY && my.trouble == FINE -> my.trouble = (NOW.kind == DO_FLAG -> REORDERING : DETOUR)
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
    IT.gathered[my_far] = IT.gathered[my_far] | my.news;
    IT.expected = IT.expected - (NOW.more & DROP -> NOW.amount : 0);
    IT.taken++;
    if
    :: COMPLETES -> IT.pending = IT.expected; IT.bytes = 0; next_phase(1)
    :: else -> IT.pending = (IT.pending > NOW.amount -> IT.pending - NOW.amount : 0); IT.bytes = IT.bytes + NOW.tx
    fi
}

inline hear_from_barrier() {
    my_far = CTA; hear(IT.carried[CTA], true);
    my_far = CLUSTER; hear(IT.carried[CLUSTER], true)
}

/* What step my_s does to what is known of the watched access. It leaves in my.news what an arrival brings. */
inline spread_knowledge() {
    find_members(my_s);
    if
    :: NOW.kind == DO_ACCESS -> take_access()
    :: NOW.kind == DO_WAIT || NOW.kind == DO_BAR_WAIT || (NOW.kind == DO_PROBE && NOW.more) -> hear_from_barrier()
    :: NOW.kind == DO_ARRIVE || NOW.kind == DO_BAR_ARRIVE -> tell(true)
    :: NOW.kind == DO_SIGNAL -> tell_by_signal()
    :: NOW.kind == DO_FINISH -> take_finish()
    :: NOW.kind == DO_SYNC_WARP -> share(-1)
    :: NOW.kind == DO_CONVERGE -> share(my.loose)
    :: NOW.kind == DO_FENCE -> take_fence()
    :: NOW.kind == DO_FLAG -> pass_through_flag()
    :: else
    fi
}

inline perform() {
    my.news = 0;
    my_far = (NOW.kind == DO_BAR_ARRIVE -> NOW.reach : NOW.kind >= DO_ARRIVE && model.home[NOW.object] != CTA_OF(my_s));
    if
    :: my.slot >= 0 -> my.news = cargo[my.slot]
    :: my.slot < 0 && watch >= 0 -> spread_knowledge()
    :: else
    fi;
    if
    :: NOW.kind < DO_INIT && NOW.kind != DO_COMMIT
    :: NOW.kind == DO_WAIT || NOW.kind == DO_PROBE || NOW.kind == DO_BAR_WAIT ->
        IT.taken++;
        IT.seen = IT.seen || NOW.kind == DO_WAIT || NOW.more
    :: NOW.kind == DO_ARRIVE || my.slot >= 0 -> land()
    :: NOW.kind == DO_SIGNAL && my.slot < 0 -> flight[flying] = my_s; cargo[flying] = my.news; flying++
    :: NOW.kind == DO_BAR_ARRIVE ->
        IT.gathered[my_far] = IT.gathered[my_far] | my.news;
        IT.expected = BAR_SORT; IT.bytes = IT.bytes | OWN_BIT; IT.pending++; IT.taken++;
        if
        :: IT.pending >= NOW.amount -> IT.expected = 0; IT.bytes = 0; IT.pending = 0; next_phase(0)
        :: else
        fi
    :: NOW.kind == DO_FLAG -> if :: IS_LAST -> IT.phase++; IT.taken = 0 :: else -> IT.taken++ fi
    :: NOW.kind == DO_INIT && !IT.phase && !IT.taken -> IT.live = true; IT.expected = NOW.amount; IT.pending = NOW.amount
    :: NOW.kind == DO_TAKE -> IT.pending = IT.pending - NOW.amount
    :: NOW.kind == DO_GIVE -> IT.pending = IT.pending + NOW.amount
#if WARPGROUPS
    :: NOW.kind == DO_COMMIT -> committed[WARP_OF(my_s)]++
#endif
    :: else
    fi
}

/* ---- The search ----
 *
 * By default the warps pass a baton, and each runs until it blocks. SPIN may pick one step that could run: it is
 * stalled until all else has blocked and, if it is an access, watched. That lets exactly the steps run that do not
 * depend on it. With -DFULL, SPIN tries every interleaving instead. */

hidden byte race, deadlock, schedule_matters, other_trouble;

/* Each trouble is told once, with how far every warp had got. */
inline report() {
    if
    :: my.trouble == DETOUR || my.trouble == REORDERING ->
        /* Another phase, or other writes in this one, may lead elsewhere. */
        my_k = 1 << (NOW.turn - IT.phase < 30 -> NOW.turn - IT.phase : 30);
        my_j = (held >= 0 && model.step[held].kind >= DO_WAIT && model.step[held].object == NOW.object -> held + 1 : 0);
        my.trouble = (!(my.tripped[my_s] & my_k) || (my_j && my.tripped_by[my_s] != my_j) -> my.trouble : FINE);
        my.tripped[my_s] = my.tripped[my_s] | my_k;
        my.tripped_by[my_s] = my_j
    :: my.trouble == RACE || my.trouble == HABIT
    :: else ->
        my_k = 1 << (my.trouble & 15);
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
    :: my.slot < 0 -> at[NOW.agent]++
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
        my.status = BLOCKED;
        if :: my_s < model.first[my.next + 1] -> my.busy++; examine_and_report() :: else fi;
        if
        :: my.status == DUE -> break
        :: my.status != DUE && my.next == last -> my.next = -1; break
        :: else
        fi
    od
}

inline end_run() {
    my_s = STEPS;
    my.trouble = (crowded || (my.early && !stopped) -> INCOMPLETE : (my.busy && !stopped -> DEADLOCK : FINE));
    if :: my.trouble -> report() :: else fi;
    settled = true
}

#ifdef NO_PICKS
#define CAN_STALL false
#else
#define CAN_STALL (NOW.kind == DO_ACCESS -> model.class[NOW.object].rivals < model.class[NOW.object].rivals_end : \
                   (NOW.kind >= DO_WAIT || NOW.kind == DO_TAKE) && NOW.kind != DO_BAR_WAIT && \
                   !((NOW.kind == DO_TAKE || NOW.kind == DO_BAR_ARRIVE) && (NOW.more & BUILT_IN)))
#endif

#ifndef FULL

chan baton = [0] of { byte };
int offered = -1; /* the last step that SPIN could have picked */
bool choosing;
byte next;

/* Runs a warp until it blocks, or until SPIN has a choice. */
inline run_warp(me) {
    my.running = true;
    do
    :: settled -> break
    :: else ->
        my.early = false;
        find_signal();
        if
        :: my.slot < 0 ->
            my_s = at[me];
            my.status = BLOCKED;
            if :: my_s < model.first[me + 1] -> examine_and_report() :: else fi
        :: else
        fi;
        if
        :: my.status == DUE ->
            if
            :: my.slot < 0 && delayed < 0 && offered != my_s && CAN_STALL -> offered = my_s; break
            :: else -> take_step()
            fi
        :: else ->
            if :: watch >= 0 -> settle() :: else fi;
            find_agent(me);
            if
            :: my.next >= 0 -> next = my.next; my.running = false; break
            :: my.next < 0 && held >= 0 ->
                /* Only a watch, or a grant that others may have taken, has more to show after the stall. */
                settled = settled || (watch < 0 && model.step[held].kind != DO_TAKE);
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
            :: d_step { run_warp(me); choosing = my.running && !settled };
                if
                :: choosing ->
                    if
                    :: d_step {
                        held = offered; delayed = offered; my_s = offered;
                        if :: NOW.kind == DO_ACCESS -> watch_step() :: else fi; skip
                    }
                    :: d_step {
                        model.step[offered].kind == DO_WAIT && model.step[offered].turn > 0 && !objects[model.step[offered].object].seen ->
                        held = offered; delayed = offered; waits_held = true
                    }
                    :: skip
                    fi
                :: !choosing && !settled -> baton!next; break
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
            if :: NOW.kind >= DO_INIT || (watch < 0 && model.step[at[me]].kind == DO_ACCESS) -> break :: else fi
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
        !settled && watch < 0 && at[me] < model.first[me + 1] && model.step[at[me]].kind == DO_ACCESS ->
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

/* Called once all programs are listed. */
inline start() {
    d_step {
        model.first[AGENTS] = model.steps;
        model.first_set[WARPS] = model.sets;
        for (my_i : 0 .. CLASSES) { model.class[my_i].rivals_end = model.class[my_i + (my_i < CLASSES)].rivals };
        for (my_i : 0 .. AGENTS - 1) {
            at[my_i] = model.first[my_i];
            for (my_s : model.first[my_i] .. model.first[my_i + 1] - 1) {
                NOW.agent = my_i;
                NOW.kind = NOW.code & 31; NOW.ordering = NOW.code >> 5 & 3; NOW.reach = NOW.code >> 7 & 3;
                NOW.variant = NOW.code >> 9 & 15; NOW.more = NOW.code >> 13;
                if
                :: NOW.kind == DO_ACCESS -> model.class[NOW.object].last_use = my_s
                :: NOW.kind >= DO_WAIT -> model.quota[model.first_turn[NOW.object] + NOW.turn]++
                :: else
                fi;
                if :: NOW.kind == DO_FLAG && (NOW.more & WRITES) -> model.writer[NOW.tx] = CTA_OF(my_s) :: else fi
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
        declare_object(BAR_2, 0, 44);
        declare_object(START_cta0, 0, 47);
        declare_object(EXIT_cta0, 0, 50);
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
        declare_class(0, IN_ORDER, IN_SHARED | BARRIER_INIT, 0, 0);                 /* warp 0, class 0: mbarrier.init.shared.b64 */
            conflict(0, 12, 4 | SAME_LANE); conflict(1, 18, 4 | SAME_LANE); conflict(2, 23, 4);
        declare_class(1, IN_ORDER, IN_SHARED | BARRIER_INIT, 0, 3);                 /* warp 0, class 1: mbarrier.init.shared.b64 */
            conflict(3, 17, 4 | SAME_LANE); conflict(4, 31, 4); conflict(5, 47, 4);
        declare_class(2, IN_ORDER, IN_SHARED | BARRIER_INIT, 0, 6);                 /* warp 0, class 2: mbarrier.init.shared.b64 */
            conflict(6, 27, 4); conflict(7, 44, 4); conflict(8, 49, 4); conflict(9, 56, 4);
            conflict(10, 63, 4); conflict(11, 70, 4);
        declare_class(3, IN_ORDER, IN_SHARED | BARRIER_INIT, 0, 12);                /* warp 0, class 3: mbarrier.init.shared.b64 */
            conflict(12, 43, 4); conflict(13, 51, 4); conflict(14, 58, 4); conflict(15, 65, 4);
            conflict(16, 72, 4);
        declare_class(4, IN_ORDER, IN_SHARED | BARRIER_INIT, 0, 17);                /* warp 0, class 4: mbarrier.init.shared.b64 */
            conflict(17, 30, 4); conflict(18, 46, 4); conflict(19, 77, 4); conflict(20, 85, 4);
            conflict(21, 93, 4); conflict(22, 101, 4);
        declare_class(5, IN_ORDER, IN_SHARED | BARRIER_INIT, 0, 23);                /* warp 0, class 5: mbarrier.init.shared.b64 */
            conflict(23, 45, 4); conflict(24, 79, 4); conflict(25, 87, 4); conflict(26, 95, 4);
            conflict(27, 103, 4);
        declare_class(6, IN_ORDER, IN_SHARED | BARRIER_INIT, 0, 28);                /* warp 0, class 6: mbarrier.init.shared.b64 */
            conflict(28, 14, 4 | SAME_LANE); conflict(29, 16, 4 | SAME_LANE); conflict(30, 32, 4);
        declare_class(7, IN_ORDER, IN_SHARED | BARRIER_INIT, 0, 31);                /* warp 0, class 7: mbarrier.init.shared.b64 */
            conflict(31, 19, 4 | SAME_LANE); conflict(32, 41, 4); conflict(33, 42, 4);
        declare_class(8, IN_ORDER, IN_SHARED | BARRIER_INIT, 0, 34);                /* warp 0, class 8: mbarrier.init.shared.b64 */
            conflict(34, 35, 4); conflict(35, 36, 4); conflict(36, 52, 4); conflict(37, 59, 4);
            conflict(38, 66, 4); conflict(39, 73, 4);
        declare_class(9, IN_ORDER, IN_SHARED | BARRIER_INIT, 0, 40);                /* warp 0, class 9: mbarrier.init.shared.b64 */
            conflict(40, 54, 4); conflict(41, 61, 4); conflict(42, 68, 4); conflict(43, 75, 4);
        declare_class(10, IN_ORDER, IN_SHARED | BARRIER_INIT, 0, 44);               /* warp 0, class 10: mbarrier.init.shared.b64 */
            conflict(44, 39, 4); conflict(45, 40, 4); conflict(46, 80, 4); conflict(47, 88, 4);
            conflict(48, 96, 4); conflict(49, 104, 4);
        declare_class(11, IN_ORDER, IN_SHARED | BARRIER_INIT, 0, 50);               /* warp 0, class 11: mbarrier.init.shared.b64 */
            conflict(50, 82, 4); conflict(51, 90, 4); conflict(52, 98, 4); conflict(53, 106, 4);
        declare_class(12, IN_ORDER, IN_SHARED, 0, 54);                              /* warp 0, class 12: mbarrier.arrive.expect_tx.shared.b64 */
        declare_class(13, COPY, IN_SHARED, 0, 54);                                  /* warp 0, class 13: cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes */
            conflict(54, 13, 0 | SAME_LANE); conflict(55, 26, 0); conflict(56, 29, 0); conflict(57, 108, 12);
        declare_class(14, IN_ORDER, IN_SHARED, 0, 58);                              /* warp 0, class 14: mbarrier.arrive.expect_tx.shared.b64 */
        declare_class(15, COPY, IN_SHARED, 0, 58);                                  /* warp 0, class 15: cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes */
            conflict(58, 15, 0 | SAME_LANE); conflict(59, 34, 0); conflict(60, 38, 0); conflict(61, 108, 12);
        declare_class(16, COPY, IN_SHARED, 0, 62);                                  /* warp 0, class 16: cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes */
            conflict(62, 108, 12);
        declare_class(17, IN_ORDER, IN_SHARED, 0, 63);                              /* warp 0, class 17: mbarrier.try_wait.parity.shared.b64 */
        declare_class(18, COPY, IN_SHARED, 0, 63);                                  /* warp 0, class 18: cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes */
            conflict(63, 108, 12);
        declare_class(19, IN_ORDER, IN_SHARED, 0, 64);                              /* warp 0, class 19: mbarrier.try_wait.parity.shared.b64 */
        declare_class(20, IN_ORDER, IN_TMEM | COLLECTIVE, 0, 64);                   /* warp 1, class 0: tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 */
            conflict(64, 22, 5); conflict(65, 25, 5); conflict(66, 28, 5); conflict(67, 33, 5);
            conflict(68, 37, 5); conflict(69, 50, 5); conflict(70, 53, 5); conflict(71, 57, 5);
            conflict(72, 60, 5); conflict(73, 64, 5); conflict(74, 67, 5); conflict(75, 71, 5);
            conflict(76, 74, 5); conflict(77, 78, 5); conflict(78, 81, 5); conflict(79, 83, 5);
            conflict(80, 86, 5); conflict(81, 89, 5); conflict(82, 91, 5); conflict(83, 94, 5);
            conflict(84, 97, 5); conflict(85, 99, 5); conflict(86, 102, 5); conflict(87, 105, 5);
            conflict(88, 107, 5);
        declare_class(21, IN_ORDER, IN_SHARED | COLLECTIVE, 0, 89);                 /* warp 1, class 1: tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 */
            conflict(89, 21, 0); conflict(90, 24, 0); conflict(91, 48, 0); conflict(92, 55, 0);
            conflict(93, 62, 0); conflict(94, 69, 0); conflict(95, 76, 0); conflict(96, 84, 0);
            conflict(97, 92, 0); conflict(98, 100, 0);
        declare_class(22, IN_ORDER, IN_TMEM | COLLECTIVE, 0, 99);                   /* warp 1, class 2: tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned */
            conflict(99, 20, 6);
        declare_class(23, IN_ORDER, IN_SHARED, 0, 100);                             /* warp 1, class 3: mbarrier.try_wait.parity.shared.b64 */
        declare_class(24, IN_ORDER, IN_SHARED, 0, 100);                             /* warp 1, class 4: ld.shared.u32 */
            conflict(100, 21, 0 | SAME_LANE);
        declare_class(25, TENSOR_CORE, IN_TMEM, 0, 101);                            /* warp 1, class 5: tcgen05.mma.cta_group::1.kind::f16 */
            conflict(101, 20, 6 | SAME_LANE); conflict(102, 25, 1 | SAME_LANE); conflict(103, 50, 2); conflict(104, 57, 2);
            conflict(105, 64, 2); conflict(106, 71, 2); conflict(107, 83, 8); conflict(108, 91, 8);
            conflict(109, 99, 8); conflict(110, 107, 8);
        declare_class(26, TENSOR_CORE, IN_SHARED, 0, 111);                          /* warp 1, class 6: tcgen05.mma.cta_group::1.kind::f16 */
            conflict(111, 13, 0); conflict(112, 108, 12);
        declare_class(27, IN_ORDER, IN_SHARED, 0, 113);                             /* warp 1, class 7: tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 */
        declare_class(28, TENSOR_CORE, IN_TMEM, 0, 113);                            /* warp 1, class 8: tcgen05.mma.cta_group::1.kind::f16 */
            conflict(113, 20, 6 | SAME_LANE); conflict(114, 28, 1 | SAME_LANE); conflict(115, 78, 2); conflict(116, 83, 8);
            conflict(117, 86, 2); conflict(118, 91, 8); conflict(119, 94, 2); conflict(120, 99, 8);
            conflict(121, 102, 2); conflict(122, 107, 8);
        declare_class(29, TENSOR_CORE, IN_SHARED, 0, 123);                          /* warp 1, class 9: tcgen05.mma.cta_group::1.kind::f16 */
            conflict(123, 13, 0); conflict(124, 108, 12);
        declare_class(30, IN_ORDER, IN_SHARED, 0, 125);                             /* warp 1, class 10: tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 */
        declare_class(31, IN_ORDER, IN_SHARED, 0, 125);                             /* warp 1, class 11: tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 */
        declare_class(32, IN_ORDER, IN_SHARED, 0, 125);                             /* warp 1, class 12: mbarrier.try_wait.parity.shared.b64 */
        declare_class(33, TENSOR_CORE, IN_TMEM, 0, 125);                            /* warp 1, class 13: tcgen05.mma.cta_group::1.kind::f16 */
            conflict(125, 20, 6 | SAME_LANE); conflict(126, 33, 1 | SAME_LANE); conflict(127, 53, 2); conflict(128, 60, 2);
            conflict(129, 67, 2); conflict(130, 74, 2); conflict(131, 83, 8); conflict(132, 91, 8);
            conflict(133, 99, 8); conflict(134, 107, 8);
        declare_class(34, TENSOR_CORE, IN_SHARED, 0, 135);                          /* warp 1, class 14: tcgen05.mma.cta_group::1.kind::f16 */
            conflict(135, 15, 0); conflict(136, 108, 12);
        declare_class(35, IN_ORDER, IN_SHARED, 0, 137);                             /* warp 1, class 15: tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 */
        declare_class(36, COPY, IN_SHARED, 0, 137);                                 /* warp 1, class 16: tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 */
            conflict(137, 108, 13);
        declare_class(37, TENSOR_CORE, IN_TMEM, 0, 138);                            /* warp 1, class 17: tcgen05.mma.cta_group::1.kind::f16 */
            conflict(138, 20, 6 | SAME_LANE); conflict(139, 37, 1 | SAME_LANE); conflict(140, 81, 2); conflict(141, 83, 8);
            conflict(142, 89, 2); conflict(143, 91, 8); conflict(144, 97, 2); conflict(145, 99, 8);
            conflict(146, 105, 2); conflict(147, 107, 8);
        declare_class(38, TENSOR_CORE, IN_SHARED, 0, 148);                          /* warp 1, class 18: tcgen05.mma.cta_group::1.kind::f16 */
            conflict(148, 15, 0); conflict(149, 108, 12);
        declare_class(39, IN_ORDER, IN_SHARED, 0, 150);                             /* warp 1, class 19: tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 */
        declare_class(40, COPY, IN_SHARED, 0, 150);                                 /* warp 1, class 20: tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 */
            conflict(150, 108, 13);
        declare_class(41, IN_ORDER, IN_SHARED, 0, 151);                             /* warp 1, class 21: tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 */
        declare_class(42, COPY, IN_SHARED, 0, 151);                                 /* warp 1, class 22: tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 */
            conflict(151, 108, 13);
        declare_class(43, IN_ORDER, IN_SHARED, 0, 152);                             /* warp 1, class 23: mbarrier.try_wait.parity.shared.b64 */
        declare_class(44, COPY, IN_SHARED, 0, 152);                                 /* warp 1, class 24: tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 */
            conflict(152, 108, 13);
        declare_class(45, IN_ORDER, IN_SHARED, 0, 153);                             /* warp 1, class 25: mbarrier.try_wait.parity.shared.b64 */
        declare_class(46, COPY, IN_SHARED, 0, 153);                                 /* warp 1, class 26: tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 */
            conflict(153, 108, 13);
        declare_class(47, COPY, IN_SHARED, 0, 154);                                 /* warp 1, class 27: tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 */
            conflict(154, 108, 13);
        declare_class(48, IN_ORDER, IN_SHARED, 0, 155);                             /* warp 4, class 0: ld.shared.u32 */
            conflict(155, 21, 0);
        declare_class(49, IN_ORDER, IN_SHARED, 0, 156);                             /* warp 4, class 1: mbarrier.try_wait.parity.shared.b64 */
        declare_class(50, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 156);                 /* warp 4, class 2: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(156, 20, 6); conflict(157, 25, 3); conflict(158, 83, 9); conflict(159, 91, 9);
            conflict(160, 99, 9); conflict(161, 107, 9);
        declare_class(51, IN_ORDER, IN_SHARED, 0, 162);                             /* warp 4, class 3: mbarrier.arrive.shared.b64 */
        declare_class(52, IN_ORDER, IN_SHARED, 0, 162);                             /* warp 4, class 4: mbarrier.try_wait.parity.shared.b64 */
        declare_class(53, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 162);                 /* warp 4, class 5: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(162, 20, 6); conflict(163, 33, 3); conflict(164, 83, 9); conflict(165, 91, 9);
            conflict(166, 99, 9); conflict(167, 107, 9);
        declare_class(54, IN_ORDER, IN_SHARED, 0, 168);                             /* warp 4, class 6: mbarrier.arrive.shared.b64 */
        declare_class(55, IN_ORDER, IN_SHARED, 0, 168);                             /* warp 5, class 0: ld.shared.u32 */
            conflict(168, 21, 0);
        declare_class(56, IN_ORDER, IN_SHARED, 0, 169);                             /* warp 5, class 1: mbarrier.try_wait.parity.shared.b64 */
        declare_class(57, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 169);                 /* warp 5, class 2: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(169, 20, 6); conflict(170, 25, 3); conflict(171, 83, 9); conflict(172, 91, 9);
            conflict(173, 99, 9); conflict(174, 107, 9);
        declare_class(58, IN_ORDER, IN_SHARED, 0, 175);                             /* warp 5, class 3: mbarrier.arrive.shared.b64 */
        declare_class(59, IN_ORDER, IN_SHARED, 0, 175);                             /* warp 5, class 4: mbarrier.try_wait.parity.shared.b64 */
        declare_class(60, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 175);                 /* warp 5, class 5: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(175, 20, 6); conflict(176, 33, 3); conflict(177, 83, 9); conflict(178, 91, 9);
            conflict(179, 99, 9); conflict(180, 107, 9);
        declare_class(61, IN_ORDER, IN_SHARED, 0, 181);                             /* warp 5, class 6: mbarrier.arrive.shared.b64 */
        declare_class(62, IN_ORDER, IN_SHARED, 0, 181);                             /* warp 6, class 0: ld.shared.u32 */
            conflict(181, 21, 0);
        declare_class(63, IN_ORDER, IN_SHARED, 0, 182);                             /* warp 6, class 1: mbarrier.try_wait.parity.shared.b64 */
        declare_class(64, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 182);                 /* warp 6, class 2: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(182, 20, 6); conflict(183, 25, 3); conflict(184, 83, 9); conflict(185, 91, 9);
            conflict(186, 99, 9); conflict(187, 107, 9);
        declare_class(65, IN_ORDER, IN_SHARED, 0, 188);                             /* warp 6, class 3: mbarrier.arrive.shared.b64 */
        declare_class(66, IN_ORDER, IN_SHARED, 0, 188);                             /* warp 6, class 4: mbarrier.try_wait.parity.shared.b64 */
        declare_class(67, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 188);                 /* warp 6, class 5: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(188, 20, 6); conflict(189, 33, 3); conflict(190, 83, 9); conflict(191, 91, 9);
            conflict(192, 99, 9); conflict(193, 107, 9);
        declare_class(68, IN_ORDER, IN_SHARED, 0, 194);                             /* warp 6, class 6: mbarrier.arrive.shared.b64 */
        declare_class(69, IN_ORDER, IN_SHARED, 0, 194);                             /* warp 7, class 0: ld.shared.u32 */
            conflict(194, 21, 0);
        declare_class(70, IN_ORDER, IN_SHARED, 0, 195);                             /* warp 7, class 1: mbarrier.try_wait.parity.shared.b64 */
        declare_class(71, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 195);                 /* warp 7, class 2: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(195, 20, 6); conflict(196, 25, 3); conflict(197, 83, 9); conflict(198, 91, 9);
            conflict(199, 99, 9); conflict(200, 107, 9);
        declare_class(72, IN_ORDER, IN_SHARED, 0, 201);                             /* warp 7, class 3: mbarrier.arrive.shared.b64 */
        declare_class(73, IN_ORDER, IN_SHARED, 0, 201);                             /* warp 7, class 4: mbarrier.try_wait.parity.shared.b64 */
        declare_class(74, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 201);                 /* warp 7, class 5: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(201, 20, 6); conflict(202, 33, 3); conflict(203, 83, 9); conflict(204, 91, 9);
            conflict(205, 99, 9); conflict(206, 107, 9);
        declare_class(75, IN_ORDER, IN_SHARED, 0, 207);                             /* warp 7, class 6: mbarrier.arrive.shared.b64 */
        declare_class(76, IN_ORDER, IN_SHARED, 0, 207);                             /* warp 8, class 0: ld.shared.u32 */
            conflict(207, 21, 0);
        declare_class(77, IN_ORDER, IN_SHARED, 0, 208);                             /* warp 8, class 1: mbarrier.try_wait.parity.shared.b64 */
        declare_class(78, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 208);                 /* warp 8, class 2: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(208, 20, 6); conflict(209, 28, 3); conflict(210, 83, 10); conflict(211, 91, 9);
            conflict(212, 99, 9); conflict(213, 107, 9);
        declare_class(79, IN_ORDER, IN_SHARED, 0, 214);                             /* warp 8, class 3: mbarrier.arrive.shared.b64 */
        declare_class(80, IN_ORDER, IN_SHARED, 0, 214);                             /* warp 8, class 4: mbarrier.try_wait.parity.shared.b64 */
        declare_class(81, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 214);                 /* warp 8, class 5: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(214, 20, 6); conflict(215, 37, 3); conflict(216, 83, 10); conflict(217, 91, 9);
            conflict(218, 99, 9); conflict(219, 107, 9);
        declare_class(82, IN_ORDER, IN_SHARED, 0, 220);                             /* warp 8, class 6: mbarrier.arrive.shared.b64 */
        declare_class(83, IN_ORDER, IN_TMEM | COLLECTIVE, 0, 220);                  /* warp 8, class 7: tcgen05.dealloc.cta_group::1.sync.aligned.b32 */
            conflict(220, 20, 6); conflict(221, 25, 7); conflict(222, 28, 7); conflict(223, 33, 7);
            conflict(224, 37, 7); conflict(225, 50, 7); conflict(226, 53, 7); conflict(227, 57, 7);
            conflict(228, 60, 7); conflict(229, 64, 7); conflict(230, 67, 7); conflict(231, 71, 7);
            conflict(232, 74, 7); conflict(233, 78, 7); conflict(234, 81, 7); conflict(235, 83, 11);
            conflict(236, 86, 7); conflict(237, 89, 7); conflict(238, 91, 11); conflict(239, 94, 7);
            conflict(240, 97, 7); conflict(241, 99, 11); conflict(242, 102, 7); conflict(243, 105, 7);
            conflict(244, 107, 11);
        declare_class(84, IN_ORDER, IN_SHARED, 0, 245);                             /* warp 9, class 0: ld.shared.u32 */
            conflict(245, 21, 0);
        declare_class(85, IN_ORDER, IN_SHARED, 0, 246);                             /* warp 9, class 1: mbarrier.try_wait.parity.shared.b64 */
        declare_class(86, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 246);                 /* warp 9, class 2: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(246, 20, 6); conflict(247, 28, 3); conflict(248, 83, 9); conflict(249, 91, 10);
            conflict(250, 99, 9); conflict(251, 107, 9);
        declare_class(87, IN_ORDER, IN_SHARED, 0, 252);                             /* warp 9, class 3: mbarrier.arrive.shared.b64 */
        declare_class(88, IN_ORDER, IN_SHARED, 0, 252);                             /* warp 9, class 4: mbarrier.try_wait.parity.shared.b64 */
        declare_class(89, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 252);                 /* warp 9, class 5: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(252, 20, 6); conflict(253, 37, 3); conflict(254, 83, 9); conflict(255, 91, 10);
            conflict(256, 99, 9); conflict(257, 107, 9);
        declare_class(90, IN_ORDER, IN_SHARED, 0, 258);                             /* warp 9, class 6: mbarrier.arrive.shared.b64 */
        declare_class(91, IN_ORDER, IN_TMEM | COLLECTIVE, 0, 258);                  /* warp 9, class 7: tcgen05.dealloc.cta_group::1.sync.aligned.b32 */
            conflict(258, 20, 6); conflict(259, 25, 7); conflict(260, 28, 7); conflict(261, 33, 7);
            conflict(262, 37, 7); conflict(263, 50, 7); conflict(264, 53, 7); conflict(265, 57, 7);
            conflict(266, 60, 7); conflict(267, 64, 7); conflict(268, 67, 7); conflict(269, 71, 7);
            conflict(270, 74, 7); conflict(271, 78, 7); conflict(272, 81, 7); conflict(273, 83, 11);
            conflict(274, 86, 7); conflict(275, 89, 7); conflict(276, 91, 11); conflict(277, 94, 7);
        skip
    };
    d_step {
            conflict(278, 97, 7); conflict(279, 99, 11); conflict(280, 102, 7); conflict(281, 105, 7);
            conflict(282, 107, 11);
        declare_class(92, IN_ORDER, IN_SHARED, 0, 283);                             /* warp 10, class 0: ld.shared.u32 */
            conflict(283, 21, 0);
        declare_class(93, IN_ORDER, IN_SHARED, 0, 284);                             /* warp 10, class 1: mbarrier.try_wait.parity.shared.b64 */
        declare_class(94, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 284);                 /* warp 10, class 2: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(284, 20, 6); conflict(285, 28, 3); conflict(286, 83, 9); conflict(287, 91, 9);
            conflict(288, 99, 10); conflict(289, 107, 9);
        declare_class(95, IN_ORDER, IN_SHARED, 0, 290);                             /* warp 10, class 3: mbarrier.arrive.shared.b64 */
        declare_class(96, IN_ORDER, IN_SHARED, 0, 290);                             /* warp 10, class 4: mbarrier.try_wait.parity.shared.b64 */
        declare_class(97, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 290);                 /* warp 10, class 5: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(290, 20, 6); conflict(291, 37, 3); conflict(292, 83, 9); conflict(293, 91, 9);
            conflict(294, 99, 10); conflict(295, 107, 9);
        declare_class(98, IN_ORDER, IN_SHARED, 0, 296);                             /* warp 10, class 6: mbarrier.arrive.shared.b64 */
        declare_class(99, IN_ORDER, IN_TMEM | COLLECTIVE, 0, 296);                  /* warp 10, class 7: tcgen05.dealloc.cta_group::1.sync.aligned.b32 */
            conflict(296, 20, 6); conflict(297, 25, 7); conflict(298, 28, 7); conflict(299, 33, 7);
            conflict(300, 37, 7); conflict(301, 50, 7); conflict(302, 53, 7); conflict(303, 57, 7);
            conflict(304, 60, 7); conflict(305, 64, 7); conflict(306, 67, 7); conflict(307, 71, 7);
            conflict(308, 74, 7); conflict(309, 78, 7); conflict(310, 81, 7); conflict(311, 83, 11);
            conflict(312, 86, 7); conflict(313, 89, 7); conflict(314, 91, 11); conflict(315, 94, 7);
            conflict(316, 97, 7); conflict(317, 99, 11); conflict(318, 102, 7); conflict(319, 105, 7);
            conflict(320, 107, 11);
        declare_class(100, IN_ORDER, IN_SHARED, 0, 321);                            /* warp 11, class 0: ld.shared.u32 */
            conflict(321, 21, 0);
        declare_class(101, IN_ORDER, IN_SHARED, 0, 322);                            /* warp 11, class 1: mbarrier.try_wait.parity.shared.b64 */
        declare_class(102, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 322);                /* warp 11, class 2: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(322, 20, 6); conflict(323, 28, 3); conflict(324, 83, 9); conflict(325, 91, 9);
            conflict(326, 99, 9); conflict(327, 107, 10);
        declare_class(103, IN_ORDER, IN_SHARED, 0, 328);                            /* warp 11, class 3: mbarrier.arrive.shared.b64 */
        declare_class(104, IN_ORDER, IN_SHARED, 0, 328);                            /* warp 11, class 4: mbarrier.try_wait.parity.shared.b64 */
        declare_class(105, TMEM_LOAD, IN_TMEM | COLLECTIVE, 0, 328);                /* warp 11, class 5: tcgen05.ld.sync.aligned.32x32b.x2.b32 */
            conflict(328, 20, 6); conflict(329, 37, 3); conflict(330, 83, 9); conflict(331, 91, 9);
            conflict(332, 99, 9); conflict(333, 107, 10);
        declare_class(106, IN_ORDER, IN_SHARED, 0, 334);                            /* warp 11, class 6: mbarrier.arrive.shared.b64 */
        declare_class(107, IN_ORDER, IN_TMEM | COLLECTIVE, 0, 334);                 /* warp 11, class 7: tcgen05.dealloc.cta_group::1.sync.aligned.b32 */
            conflict(334, 20, 6); conflict(335, 25, 7); conflict(336, 28, 7); conflict(337, 33, 7);
            conflict(338, 37, 7); conflict(339, 50, 7); conflict(340, 53, 7); conflict(341, 57, 7);
            conflict(342, 60, 7); conflict(343, 64, 7); conflict(344, 67, 7); conflict(345, 71, 7);
            conflict(346, 74, 7); conflict(347, 78, 7); conflict(348, 81, 7); conflict(349, 83, 11);
            conflict(350, 86, 7); conflict(351, 89, 7); conflict(352, 91, 11); conflict(353, 94, 7);
            conflict(354, 97, 7); conflict(355, 99, 11); conflict(356, 102, 7); conflict(357, 105, 7);
            conflict(358, 107, 11);
        declare_class(108, IN_ORDER, 0 | COLLECTIVE, 0, 359);                       /* the start and exit of CTA 0, class 0: exit */
        declare_class(CLASSES, 0, 0, 0, CONFLICTS);
        skip
    };
    atomic { begin_agent(0, 0, 0); run Program1(0) }; _nr_pr == 1;
    atomic { begin_agent(1, 1, 20); run Program2(1) }; _nr_pr == 1;
    atomic { begin_agent(2, 2, 48); run Program3(2) }; _nr_pr == 1;
    atomic { begin_agent(3, 3, 48); run Program3(3) }; _nr_pr == 1;
    atomic { begin_agent(4, 4, 48); run Program4(4) }; _nr_pr == 1;
    atomic { begin_agent(5, 5, 55); run Program4(5) }; _nr_pr == 1;
    atomic { begin_agent(6, 6, 62); run Program4(6) }; _nr_pr == 1;
    atomic { begin_agent(7, 7, 69); run Program4(7) }; _nr_pr == 1;
    atomic { begin_agent(8, 8, 76); run Program5(8) }; _nr_pr == 1;
    atomic { begin_agent(9, 9, 84); run Program5(9) }; _nr_pr == 1;
    atomic { begin_agent(10, 10, 92); run Program5(10) }; _nr_pr == 1;
    atomic { begin_agent(11, 11, 100); run Program6(11) }; _nr_pr == 1;
    atomic { begin_agent(12, 12, 108); run Program7(12) }; _nr_pr == 1;
    start()
}
