/* The vocabulary of ops. Like the other headers in this folder it has only macros, so both C and Promela read it. */
#ifndef WARPSPIN_MODELS_OPS_H
#define WARPSPIN_MODELS_OPS_H

#define WARP_SIZE 32
#define TMEM_LANES 128
#define TMEM_COLUMNS 512
#define MBARRIER_SIZE 8
#define MBARRIER_LIMIT ((1 << 20) - 1) /* of arrivals, and of bytes */
#define TENSOR_MAP_SIZE 128
#define CLUSTER_BARRIER 16 /* follows the ids of the named barriers */

/* An address in SPACE_TMEM counts cells: column * TMEM_LANES + lane. */
#define SPACE_ANY 0
#define SPACE_SHARED 1
#define SPACE_GLOBAL 2
#define SPACE_TMEM 3

/* How far an operation reaches. From SCOPE_CTA on, they also say how far apart two threads are. */
#define SCOPE_WEAK 0
#define SCOPE_CTA 1
#define SCOPE_CLUSTER 2
#define SCOPE_GPU 3

#define ORDER_RELAXED 0
#define ORDER_ACQUIRE 1
#define ORDER_RELEASE 2
#define ORDER_ACQ_REL 3

#define MODE_READ 1
#define MODE_WRITE 2
#define MODE_UPDATE 3

/* Who performs an access. That fixes its proxy and how its completion becomes known. */
#define UNIT_THREAD 0      /* complete in program order */
#define UNIT_CP_ASYNC 1    /* at a group wait, or with a later OP_SIGNAL of this unit */
#define UNIT_BULK_SOURCE 2 /* what a bulk store reads, its tensor map included: at any bulk group wait */
#define UNIT_BULK_TARGET 3 /* what it writes: at a bulk group wait without .read */
#define UNIT_COPY 4        /* a bulk load or a try_cancel: with the next OP_SIGNAL */
#define UNIT_ST_ASYNC 5    /* likewise, but in the generic proxy */
#define UNIT_WGMMA 6       /* at a group wait */
#define UNIT_TENSOR_CORE 7 /* tcgen05.mma, cp and shift: with any later OP_SIGNAL of this unit */
#define UNIT_TMEM_LOAD 8   /* at a group wait, or at its OP_USE */
#define UNIT_TMEM_STORE 9  /* at a group wait */
#define UNIT_COUNT 10

#define FENCE_MEMORY 0
#define FENCE_MBARRIER_INIT 1
#define FENCE_PROXY_ASYNC 2
#define FENCE_TENSORMAP_RELEASE 3
#define FENCE_TENSORMAP_ACQUIRE 4
#define FENCE_TCGEN05_BEFORE 5
#define FENCE_TCGEN05_AFTER 6

#define OP_ACCESS 0    /* to memory */
#define OP_WARP_SYNC 1 /* the lanes meet and order their memory */
#define OP_CONVERGE 2  /* the lanes meet, no more */
#define OP_FENCE 3
#define OP_GROUP_COMMIT 4 /* bulk groups are of UNIT_BULK_TARGET */
#define OP_GROUP_WAIT 5   /* .read is of UNIT_BULK_SOURCE */
#define OP_USE 6          /* of the result of a tcgen05.ld or, in a model and with UNIT_WGMMA, of a wgmma */
#define OP_BAR_ARRIVE 7   /* the address is the barrier's id, or CLUSTER_BARRIER */
#define OP_BAR_WAIT 8
#define OP_INIT 9 /* of an mbarrier, like those down to OP_PEEK */
#define OP_INVAL 10
#define OP_ARRIVE 11
#define OP_SIGNAL 12 /* an arrival that lands later */
#define OP_WAIT 13
#define OP_PROBE 14      /* a test that does not block, and the code acts on its result */
#define OP_PEEK 15       /* a test whose result only skips a later OP_WAIT */
#define OP_FLAG 16       /* the value side of a strong access */
#define OP_TMEM_ALLOC 17 /* the address is the first column */
#define OP_TMEM_FREE 18
#define OP_RELINQUISH 19
#define OP_REGISTERS 20 /* setmaxnreg */
#define OP_FAULT 21     /* wrong in any schedule that gets here */
#define OP_STOP 22      /* extraction could not follow these lanes further */
#define OP_KIND_COUNT 23

#define IS_COLLECTIVE (1 << 0)    /* access: made by all the lanes as one */
#define IS_MAP_READ (1 << 1)      /* access: a copy reads its tensor map */
#define IS_PAST_L1 (1 << 2)       /* access: .cg or .cv */
#define IS_UNCERTAIN (1 << 3)     /* access: unknown data decides whether or where it happens */
#define IS_DUPLICATE (1 << 4)     /* access: lanes that write the same bytes write the same value */
#define IS_REDUCTION (1 << 5)     /* bar arrive: bar.red */
#define IS_DROP (1 << 6)          /* arrive: arrive_drop; inval: implied by a store of data, and so no write itself */
#define IS_NO_COMPLETE (1 << 7)   /* arrive: .noComplete */
#define IS_COMMUTING (1 << 8)     /* flag: an addition whose result steers nothing */
#define IS_SPINNING (1 << 9)      /* flag: a read in a loop that repeats until it likes the value */
#define IS_STUCK (1 << 10)        /* the run ended with these lanes still blocked here */
#define IS_PAIR (1 << 11)         /* TMEM management: cta_group::2 */
#define IS_VOLATILE (1 << 12)     /* access */
#define IS_ONE_ACTION (1 << 13)   /* collective access: the warp does it once, so it follows what any lane knows */
#define IS_GRID_BARRIER (1 << 14) /* flag: the word that the driver gives a cooperative grid for its barrier */
#define IS_DATA (1 << 15)         /* strong access: no flag, so it races with all but updates that commute */
#define IS_POLL (1 << 16)        /* read: whichever write it finds will do, as in a poll, a hint or the seed of a CAS */
#define IS_SEQUENTIAL (1 << 17)  /* fence: fence.sc */
#define IS_NONCOHERENT (1 << 18) /* access: ld.global.nc */
#define IS_OWN_CTA (1 << 19)     /* fence: of shared memory, it covers only the CTA's own */
#define IS_COMPARED (1 << 20)    /* write: extraction has kept its values, to see whether a rival's agree */
#define IS_SCATTERED (1 << 21)   /* volatile access: some lanes of the warp have waited apart, and may not be back */
#define IS_PAYLOAD                                                                                                     \
    (1 << 22)               /* strong read: it does not wait for a value, so a flag that it follows must publish that */
#define IS_SIGNAL (1 << 23) /* volatile store: it may race with reads, but not with another value's store */
#define IS_WGMMA_OPERAND (1 << 24) /* read: a wgmma of the warp's next group takes all of its result */

/* What a tensor-core access to TMEM is part of. Larger numbers each name the shape and kind of an mma that accumulates
 * there. */
#define PIPE_MMA_OPERAND 1
#define PIPE_COPY 2
#define PIPE_COPY_4X256 3
#define PIPE_SHIFT 4
#define PIPE_FIRST_ACCUMULATOR 5

#endif
