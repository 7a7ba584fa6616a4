/* The vocabulary of steps: what the search takes, what it knows, and what it can find.
 *
 * Ops say what the kernel does. Steps say it in the terms of the search, with barriers and accesses numbered and each
 * phase filled in. analysis/ and drafts.pml both make steps from ops, by these definitions. */
#ifndef WARPSPIN_MODELS_STEPS_H
#define WARPSPIN_MODELS_STEPS_H

/* Every step has a kind and lanes. Each line names the other fields that the kind uses. */
#define STEP_FIELDS(X) X(kind) X(order) X(scope) X(variant) X(flags) X(lanes) X(object) X(phase) X(amount) X(bytes)

/* No other warp can tell when these run. */
#define DO_ACCESS 0    /* object: its class; phase: the groups of its unit that were committed before it */
#define DO_FINISH 1    /* variant: a unit; phase: how many of its groups are now complete */
#define DO_COMMIT 2    /* of a wgmma group */
#define DO_SYNC_WARP 3 /* the lanes meet and order their memory */
#define DO_CONVERGE 4  /* the lanes meet, no more */
#define DO_FENCE 5     /* variant, order, scope; object: the space that is fenced or the map acquired, 0 for any */
/* These may block or fail. */
#define DO_AFTER 6 /* lanes rejoin: waits until the process `object` places on has taken `phase` steps */
#define DO_FAULT 7 /* variant: FAULT_* */
#define DO_STOP 8  /* the end of what is known of these lanes */
/* These name a barrier, a flag or a pool in `object`. */
#define DO_INIT 9  /* amount: arrivals */
#define DO_PEEK 10 /* phase: that of the wait which it may skip */
#define DO_TAKE 11 /* amount */
#define DO_GIVE 12 /* amount; bytes: 1 + the allocation of tensor memory that ends, or 0 */
/* And these have the `phase` that their object is in when they run in the undisturbed run. */
#define DO_WAIT 13       /* order, scope */
#define DO_PROBE 14      /* order, scope */
#define DO_ARRIVE 15     /* amount: arrivals; bytes: expected, or completed if negative; order, scope */
#define DO_SIGNAL 16     /* amount, bytes; variant: the unit that sends it. It lands some time later. */
#define DO_BAR_ARRIVE 17 /* amount: the warps that end the round; bytes: the threads that the code states */
#define DO_BAR_WAIT 18   /* amount: a bit for each warp whose exit stands for its arrival */
/* Steps of one phase of a flag commute. Writes are numbered in coherence order: a read learns from those from `amount`
 * up to `bytes`, and `bytes` is the number of a write. A spin is known to go round again in the `variant` phases before
 * its own. */
#define DO_FLAG 19
#define REJECTS_ALL 255

/* The flags of a step, by its kind. */
#define STEP_DROP 1        /* arrive: arrive_drop */
#define STEP_NO_COMPLETE 2 /* arrive: .noComplete */
#define STEP_BY_LANE 4     /* arrive, signal: each lane counts one, so a phase may end among them */

#define STEP_REDUCTION 1  /* bar arrive: bar.red */
#define STEP_BUILT_IN 2   /* bar arrive, take: part of a CTA's start or exit, which no delay can reorder */
#define STEP_STEADY 4     /* bar arrive: every round has the same warps, and all wait, so none can be early */
#define STEP_THEN_WAITS 8 /* bar arrive: a bar.sync that follows the warp's own bar.arrive */

#define STEP_SEQUENTIAL 1 /* fence: fence.sc */
#define STEP_OWN_CTA 2    /* fence: of shared memory, it covers only the CTA's own */

#define STEP_BY_USE 1    /* finish: a result was used, with no wait */
#define STEP_WARPGROUP 2 /* finish: holds for the four warps together */

#define STEP_READS 1           /* flag */
#define STEP_WRITES 2          /* flag */
#define STEP_STUCK 4           /* flag: a spin that no value ends, as its phase never comes */
#define STEP_BLOCKS STEP_STUCK /* flag: any spin that no value of the phase before its own ends */
#define STEP_AT_LEAST 8        /* flag: a spin that ends in its phase or any later one */

#define STEP_EXCUSED 1 /* fault: an assumption makes it no error */
#define STEP_PASSED 1  /* probe: its answer is yes */

#define STEP_UNSTALLED 128 /* any kind: this search leaves out its stall */

/* In the plan of a graph, whose steps have no phases; see graph.pml. There DO_COMMIT has a unit as its variant, and
 * DO_FINISH has in `amount` the groups that it leaves pending. */
#define MARK_COMPLETES 1      /* an arrival that ends its phase */
#define MARK_PASSES 2         /* a peek whose phase is complete */
#define MARK_BUILT_IN 4       /* part of a CTA's start or exit */
#define NEVER_USED 2147483647 /* the phase of a read whose result may be unused for any time */

/* When a fault is one. */
#define FAULT_ALWAYS 0
#define FAULT_IF_USED 1      /* something has arrived at the mbarrier `amount`, or waited there */
#define FAULT_IF_LEAKED 2    /* the CTA exits and nothing has ended the allocation `amount` */
#define FAULT_IF_IN_FLIGHT 3 /* the lanes have not waited for their bulk group `phase` to be written */

/* Besides data, the beginnings and ends of lifetimes are accesses, so that their order is checked in the same way. */
#define EVENT_DATA 0
#define EVENT_INIT 1 /* of an mbarrier, like the next two */
#define EVENT_USE 2
#define EVENT_INVAL 3
#define EVENT_ALLOC 4 /* of tensor memory, like the next three */
#define EVENT_FREE 5
#define EVENT_RELINQUISH 6
#define EVENT_PAIRING 7 /* a pair's alloc needs the peer */
#define EVENT_START 8   /* of a CTA, like the next */
#define EVENT_EXIT 9

/* The use of an mbarrier by a tcgen05.commit. */
#define COMMIT_LAST 1
#define COMMIT_EARLIER 2 /* its thread commits to the same CTA again */

/* Accesses of the same lanes, kind and bytes are one class. `flags` has the IS_* of their ops. `place` is the tensor
 * map that they write, or 1 + the CTA whose shared memory they touch; 0 for any. `writes_flag` says that the next
 * DO_FLAG of their lanes is their value side. */
#define CLASS_FIELDS(X) X(event) X(unit) X(space) X(flags) X(writes_flag) X(place) X(first_conflict) X(conflicts_end)

/* A conflict says what a `later` class must know of an earlier one, on pain of an error or else of a warning. With
 * `same_lane`, only the lane that made the earlier access must; with `within`, the lanes of one access conflict. */
#define CONFLICT_FIELDS(X) X(later) X(required) X(wanted) X(same_lane) X(within)

/* What lanes can know of an access. */
#define KNOWS_HAPPENED 1        /* it is over, by any chain of synchronization */
#define KNOWS_ISSUED 2          /* it has begun */
#define KNOWS_PUBLISHED 4       /* it was released, though perhaps not acquired */
#define KNOWS_ORDERED 8         /* it happens before them */
#define KNOWS_SCOPED 16         /* and every scope on the way was wide enough */
#define KNOWS_WAITED 32         /* and its end was seen in the way that the ISA prescribes */
#define KNOWS_PROXIED 64        /* and a fence.proxy.async came after */
#define KNOWS_RELEASED 128      /* and a tensormap or tcgen05 fence has released it */
#define KNOWS_ACQUIRED 256      /* and the matching fence has acquired it */
#define KNOWS_NEVER 512         /* nothing makes the later access right */
#define KNOWS_FLUSHED 1024      /* a lane that knew of it has run a fence.sc of GPU scope */
#define KNOWS_SENT 2048         /* it is published, and every release on the way was wide enough */
#define KNOWS_FLUSHED_NEAR 8192 /* it is flushed, and no flag has brought that news from another CTA */

/* In a demand: it is made only of lanes that know that the access has happened. */
#define ONLY_IF_HAPPENED 4096

/* What a search can find. */
#define VIOLATION_NONE 0
#define VIOLATION_RACE 1
#define VIOLATION_DEADLOCK 2
#define VIOLATION_UNINITIALIZED 3
#define VIOLATION_OVERRUN 4
#define VIOLATION_SURPLUS_ARRIVAL 5
#define VIOLATION_SURPLUS_BYTES 6
#define VIOLATION_TOO_MANY_BYTES 7
#define VIOLATION_COMPLETED 8
#define VIOLATION_ARRIVED_TWICE 9
#define VIOLATION_MISMATCH 10
#define VIOLATION_FAULT 11
/* These leave the verdict open. */
#define VIOLATION_UNKNOWN 12
#define VIOLATION_INCOMPLETE 13
#define VIOLATION_STALE_PEEK 14
#define VIOLATION_OTHER_PHASE 15 /* a step on a barrier can run in another phase than in the undisturbed run */
#define VIOLATION_REORDERING 16  /* likewise on a flag */
/* An assumption may excuse these. */
#define VIOLATION_EXCUSED_RACE 17
#define VIOLATION_EXCUSED_FAULT 18
#define VIOLATION_EARLY_ARRIVAL 19
#define VIOLATION_ARRIVED_THEN_WAITS 20

#define VIOLATION_LAST VIOLATION_ARRIVED_THEN_WAITS

#endif
