/* What a model's statements say. Under stock SPIN they say it to the checker's process; for `warpspin check` they print
 * it, and sketch/ reads it. A message is a verb and the numbers a to f. */
#ifndef WARPSPIN_MODELS_MESSAGES_H
#define WARPSPIN_MODELS_MESSAGES_H

/* Declarations. */
#define SAY_KERNEL 1      /* arch, warps in a CTA, CTAs, CTAs in a cluster */
#define SAY_END_OF_WARP 2 /* the number of processes */
#define SAY_END_OF_KERNEL 3
#define SAY_ITEM 4      /* ITEM_*, index in its array, address, size */
#define SAY_FOOTPRINT 5 /* its number */
#define SAY_STRIPE 6    /* a clause of that: offset, length, lanes, count, stride, lane stride */
#define SAY_RESIDENCY 7 /* clusters that run at once, CTAs on an SM */
#define SAY_PLACEMENT 8 /* CTA, SM */
#define SAY_COOPERATIVE 9
#define SAY_SHARED_MEMORY 10 /* bytes; the most with which two CTAs fit on an SM */
#define SAY_LAST_LANES 11    /* those of each CTA's last warp */
#define SAY_POLICY 12        /* assumption, policy */
#define SAY_RELIANCE 13      /* an assumption that extraction used */
#define SAY_APART 14         /* the identities of two accesses that no input makes collide */
#define SAY_MEETING 15       /* likewise, of two that some input does */
#define SAY_AGREEMENT 16     /* likewise, of two writes whose order does not matter */
#define SAY_INCOMPLETE 17
/* These are only for reports, and have strings on their lines. */
#define SAY_ORIGIN 18 /* the PTX line of the kernel's exit */
#define SAY_SOURCE_FILE 19
#define SAY_REGION 20 /* address */

/* Statements. */
#define SAY_LANES 21 /* those that take the warp's statements from here on */
#define SAY_OP 22    /* OP_CODE, flags, address, and two operands */

/* Clauses, about the statement so far. SAY_OP is one too. */
#define SAY_BY 23 /* lanes */
#define SAY_AT 24 /* PTX line */
/* Clauses about its last op. */
#define SAY_WITH 25 /* flags */
#define SAY_WITHOUT 26
#define SAY_ORDERING 27 /* an OP_CODE with an order and a scope */
#define SAY_AGAINST 28  /* the PTX line of a fault's other instruction */
#define SAY_AFTER 29    /* the writes of its flag that a write lets go first, if it can */
#define SAY_LIKENESS 30
#define SAY_PIPE 31
#define SAY_UNUSED_FOR 32 /* releases */
#define SAY_IDENTITY 33

#define ITEM_BUFFER 1
#define ITEM_MBARRIER 2
#define ITEM_ACCUMULATOR 3
#define ITEM_TENSORMAP 4

/* Who may take a statement. */
#define FOR_ANY_LANES 0
#define FOR_ONE_LANE 1
#define FOR_WHOLE_WARP 2
#define FOR_CLUSTER 3 /* any lanes, at the cluster barrier */

#define OP_NONE 31           /* the head of a statement whose clauses have its ops */
#define UNIT_OF_STATEMENT 15 /* in such a clause */

/* `takers` is a FOR_*; `item` is the ITEM_* that the address must be, or 0. */
#define OP_CODE(kind, unit, mode, order, scope, takers, item)                                                          \
    ((kind) | (unit) << 5 | (mode) << 9 | (order) << 11 | (scope) << 13 | (takers) << 15 | (item) << 17)
#define KIND_IN(code) ((code)&31)
#define UNIT_IN(code) ((code) >> 5 & 15)
#define MODE_IN(code) ((code) >> 9 & 3)
#define ORDER_IN(code) ((code) >> 11 & 3)
#define SCOPE_IN(code) ((code) >> 13 & 3)
#define TAKERS_IN(code) ((code) >> 15 & 3)
#define ITEM_IN(code) ((code) >> 17 & 7)

/* The two operands, by kind of op:
 *   access: footprint, pipe        fence: FENCE_*, space    group wait, use: pending         bar arrive: threads
 *   init: arrivals                 arrive, signal: arrivals, bytes                           alloc, free: columns
 *   wait, peek: parity             probe: parity, answer    registers: taken                 fault: kind, assumption
 *   flag: bytes, the writes that it comes after */
#define FROM_EACH_LANE (-100) /* arrivals: one, and so many bytes, from each lane */
#define BYTES_WRITTEN (-101)  /* arrivals: none, and each lane's bytes of the statement's last access are complete */
#define AFTER_ANY_WRITES (-1)
#define IS_BLOCKING (1 << 29) /* flag: a spin that the value before its own does not end */
#define IS_AT_LEAST (1 << 30) /* flag: a spin that more writes would end too */

/* An address has its space in its high bits. A shared or TMEM one may name another CTA of the cluster. */
#define SHARED_BASE (1 << 28)
#define TMEM_BASE (2 << 28)
#define GLOBAL_BASE (1 << 30)
#define RANK_SHIFT 20
#define OFFSET_IN(address) ((address) & ((1 << RANK_SHIFT) - 1))
#define RANK_IN(address) (((address) >> RANK_SHIFT & 255) - 1) /* -1 for the warp's own CTA */

/* A footprint is the number of a declared one, or else is a form and a size in one negative number. */
#define FORM_WHOLE 0    /* each lane touches all the bytes */
#define FORM_PER_LANE 1 /* lane n touches the nth stretch of that size */
#define FORM_SHARES 2   /* the lanes that take part touch equal shares */
#define FORM_QUARTER 3  /* of tensor memory, the warp's own quarter of each column */
#define PLAIN_FOOTPRINT(form, size) (-1 - (form)-4 * (size)) /* a size of 0 is that of the declared item */
#define FORM_IN(footprint) ((-1 - (footprint)) % 4)
#define SIZE_IN(footprint) ((-1 - (footprint)) / 4)

/* The ops with which a warp lets others write. A load may still be unused after so many of them. */
#define IS_RELEASE(kind)                                                                                               \
    (kind == OP_WARP_SYNC || kind == OP_BAR_ARRIVE || kind == OP_ARRIVE || kind == OP_SIGNAL || kind == OP_FLAG)

/* Ops that need 32 lanes, and ops that need all the lanes that have not exited. */
#define IS_OWN_QUARTER_UNIT(unit) (unit == UNIT_TMEM_LOAD || unit == UNIT_TMEM_STORE)
#define NEEDS_ALL_LANES(kind, unit)                                                                                    \
    ((kind >= OP_TMEM_ALLOC && kind <= OP_RELINQUISH) || (unit == UNIT_WGMMA && kind != OP_USE) ||                     \
     (kind == OP_ACCESS && IS_OWN_QUARTER_UNIT(unit)))
#define NEEDS_LIVE_LANES(kind, unit)                                                                                   \
    (kind == OP_BAR_ARRIVE || kind == OP_REGISTERS || (kind == OP_GROUP_WAIT && IS_OWN_QUARTER_UNIT(unit)))

#define IS_BULK_UNIT(unit) (unit >= UNIT_BULK_SOURCE && unit <= UNIT_COPY)

#endif
