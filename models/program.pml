/* ---- The program: what the warps have said so far ----
 *
 * Each message becomes a declaration or an op, as in sketch/ for `warpspin check`. */

chan the_statements = [0] of { byte, int, int, int, int, int }; /* the process, a HEADER, and four numbers */
chan the_op_clauses = [0] of { int, int, int, int };
chan the_clauses = [0] of { byte, int };
chan the_stripes = [0] of { int, int, int, int, int, int };

/* A header has the line, and a statement's name or else a declaration's verb. An op's code has its flags. */
#define FIRST_DECLARATION 128
#define HEADER(name, line) ((name) + 256 * (line))
#define FLAGS_SHIFT 17
#define WITH_FLAGS(code, flags) ((code) % (1 << FLAGS_SHIFT) | (flags) << FLAGS_SHIFT)

typedef Message { int header; byte verb; int a; int b; int c; int d; int e; int f }
hidden Message the_message;

/* Ops are numbered from 1. `x` and `y` are their operands; see messages.h. */
#define OP_FIELDS(X) \
    X(name) X(line) X(ptx_line) X(statement) X(warp_index) X(next) X(kind) X(unit) X(mode) X(space) X(order) X(scope) \
    X(flags) X(lanes) X(owner) X(address) X(x) X(y) X(likeness) X(unused_for) X(identity)
#define FOR_EACH_OP(field) int field[ROOM_FOR_OPS];
typedef Ops {
    OP_FIELDS(FOR_EACH_OP)
    byte misuse[ROOM_FOR_OPS]; /* 1 + the kind of its fault, or 0 */
    /* These come from the undisturbed run and from the plan. */
    int time[ROOM_FOR_OPS]; /* from 1; 0 until it has run */
    int object[ROOM_FOR_OPS];
    int phase[ROOM_FOR_OPS];
    int amount[ROOM_FOR_OPS];
    int bytes[ROOM_FOR_OPS];
    int step[ROOM_FOR_OPS]; /* 1 + its last */
    byte is_overwritten[ROOM_FOR_OPS]
}
hidden Ops the_ops;
hidden int the_op, each_op, each_run, each_lane, each_item, each_cta;
#define OP(field) the_ops.field[the_op]
#define OP_HAS(flag) ((OP(flags) & (flag)) != 0)

typedef Program {
    int arch; int warps_per_cta; int ctas; int warps;
    int last_lanes; int resident_clusters; int ctas_per_sm;
    int sm[ROOM_FOR_WARPS];
    byte is_cooperative;
    byte is_incomplete;
    byte has_pairs;
    byte is_partial; /* some warp could not be followed, so a hang may be none */
    byte policy[ASSUMPTION_END];

    int ops;
    int first_op[ROOM_FOR_WARPS];
    int last_op[ROOM_FOR_WARPS];
    int active_lanes[ROOM_FOR_WARPS];
    int process_id[ROOM_FOR_WARPS];  /* of the process that has more statements for the warp, or 0 */
    byte is_cut_short[ROOM_FOR_WARPS]; /* nothing is known of how it ends */

    /* The statement that is being said. */
    int speaker; int head; int head_code; int takers;

    int items; int item_address[ROOM_FOR_OBJECTS]; int item_size[ROOM_FOR_OBJECTS];
    /* What the solver found of accesses that depend on data. */
    int facts; int fact_first[ROOM_FOR_FACTS]; int fact_second[ROOM_FOR_FACTS]; byte fact_verb[ROOM_FOR_FACTS]
}
hidden Program the_program;

/* A footprint is runs of bytes, by ascending offset from an access's address, each touched by some lanes. */
typedef Footprints {
    int count;
    int key[ROOM_FOR_FOOTPRINTS];     /* what statements call it */
    int variant[ROOM_FOR_FOOTPRINTS]; /* the lanes or the quarter, for the forms that depend on those */
    int first_run[ROOM_FOR_FOOTPRINTS + 1];
    int end_offset[ROOM_FOR_FOOTPRINTS];
    int offset[ROOM_FOR_RUNS]; int length[ROOM_FOR_RUNS]; int lanes[ROOM_FOR_RUNS];
    int wanted_variant; int size; int takers; int taker
}
hidden Footprints the_footprints;
#define RUN(field) the_footprints.field[each_run]
#define END_OF_RUNS(footprint) the_footprints.first_run[(footprint) + 1]
#define FIRST_OFFSET(footprint) the_footprints.offset[the_footprints.first_run[footprint]]

#define CTA_OF_WARP(warp_index) ((warp_index) / the_program.warps_per_cta)
#define INDEX_OF_WARP(warp_index) ((warp_index) % the_program.warps_per_cta)
#define LANES_OF_WARP(warp_index) \
    (INDEX_OF_WARP(warp_index) == the_program.warps_per_cta - 1 -> the_program.last_lanes : ALL_THE_LANES)
#define OWN_CTA CTA_OF_WARP(OP(warp_index))
#define FIRST_OF_CLUSTER(cta) ((cta) - (cta) % the_layout.cluster_size)
#define IS_ONE_LANE(lanes) (((lanes) & ((lanes) - 1)) == 0)

#define IN_LOCK_STEP \
    (the_program.policy[ASSUME_LOCK_STEP_WARPS] == POLICY_ASSUME || \
     (the_program.policy[ASSUME_LOCK_STEP_WARPS] == POLICY_BY_ARCH && the_program.arch < 70))
#define IS_REPORTED(assumption) (the_program.policy[assumption] == POLICY_REPORT)
#define IS_WARNED_OF(assumption) \
    (the_program.policy[assumption] == POLICY_WARN || \
     (the_program.policy[assumption] == POLICY_BY_ARCH && !IN_LOCK_STEP))

#define SET_DEFAULT_POLICY(id, name, policy_name, meaning) the_program.policy[ASSUME_##id] = POLICY_##policy_name;

inline begin_program() {
    ASSUMPTIONS(SET_DEFAULT_POLICY)
    the_program.policy[ASSUME_NOTHING] = POLICY_REPORT;
    the_program.last_lanes = ALL_THE_LANES;
    the_program.resident_clusters = ROOM_FOR_WARPS;
    the_program.ctas_per_sm = 1
}

inline count_lanes(mask) {
    the_footprints.takers = 0;
    for (each_lane : 0 .. WARP_SIZE - 1) { the_footprints.takers = the_footprints.takers + ((mask) >> each_lane & 1) }
}

inline begin_footprint(its_key, its_variant) {
    the_footprints.key[the_footprints.count] = its_key;
    the_footprints.variant[the_footprints.count] = its_variant;
    END_OF_RUNS(the_footprints.count) = the_footprints.first_run[the_footprints.count];
    the_footprints.count++
}

#define NEWEST_FOOTPRINT (the_footprints.count - 1)

inline add_run(its_offset, its_length, its_lanes) {
    each_run = END_OF_RUNS(NEWEST_FOOTPRINT);
    END_OF_RUNS(NEWEST_FOOTPRINT)++;
    RUN(offset) = its_offset;
    RUN(length) = its_length;
    RUN(lanes) = its_lanes;
    if
    :: each_run == the_footprints.first_run[NEWEST_FOOTPRINT] ||
       the_footprints.end_offset[NEWEST_FOOTPRINT] < RUN(offset) + RUN(length) ->
        the_footprints.end_offset[NEWEST_FOOTPRINT] = RUN(offset) + RUN(length)
    :: else
    fi
}

/* Promela's >> keeps the sign, so the lanes that it shifts in are masked off. */
#define SHIFTED_LANES(lanes, by) ((by) >= 0 -> (lanes) << (by) : (lanes) >> -(by) & 2147483647 >> (-(by) - 1))

inline add_stripe() {
    for (each_item : 0 .. the_message.d - 1) {
        add_run(the_message.a + each_item * the_message.e, the_message.b, the_message.c);
        the_message.c = SHIFTED_LANES(the_message.c, the_message.f)
    };
    skip
}

#define SHARE_START(taker) (the_footprints.size * (taker) / the_footprints.takers)

inline add_plain_footprint() {
    begin_footprint(OP(x), the_footprints.wanted_variant);
    the_footprints.size = SIZE_IN(OP(x));
    if
    :: FORM_IN(OP(x)) == FORM_WHOLE -> add_run(0, the_footprints.size, ALL_THE_LANES)
    :: FORM_IN(OP(x)) == FORM_PER_LANE ->
        for (each_lane : 0 .. WARP_SIZE - 1) {
            add_run(each_lane * the_footprints.size, the_footprints.size, 1 << each_lane)
        }
    :: FORM_IN(OP(x)) == FORM_SHARES ->
        count_lanes(OP(lanes));
        the_footprints.taker = 0;
        for (each_lane : 0 .. WARP_SIZE - 1) {
            if
            :: OP(lanes) >> each_lane & 1 ->
                add_run(SHARE_START(the_footprints.taker),
                        SHARE_START(the_footprints.taker + 1) - SHARE_START(the_footprints.taker), 1 << each_lane);
                the_footprints.taker++
            :: else
            fi
        }
    :: else ->
        for (each_item : 0 .. the_footprints.size / TMEM_LANES - 1) {
            add_run(each_item * TMEM_LANES + the_footprints.wanted_variant * WARP_SIZE, WARP_SIZE, ALL_THE_LANES)
        }
    fi
}

/* Replaces what the statement calls an access's footprint by its place among the footprints. */
inline resolve_footprint() {
    if
    :: OP(x) < 0 && SIZE_IN(OP(x)) == 0 ->
        each_item = 0;
        do
        :: each_item < the_program.items && the_program.item_address[each_item] != OP(address) -> each_item++
        :: else -> break
        od;
        refuse_unless(each_item < the_program.items, REFUSAL_OPERAND);
        OP(x) = PLAIN_FOOTPRINT(FORM_IN(OP(x)), the_program.item_size[each_item])
    :: else
    fi;
    if
    :: OP(x) < 0 && FORM_IN(OP(x)) == FORM_SHARES -> the_footprints.wanted_variant = OP(lanes)
    :: OP(x) < 0 && FORM_IN(OP(x)) == FORM_QUARTER -> the_footprints.wanted_variant = INDEX_OF_WARP(OP(warp_index)) % 4
    :: else -> the_footprints.wanted_variant = 0
    fi;
    each_slot = 0;
    do
    :: each_slot == the_footprints.count ->
        refuse_unless(OP(x) < 0, REFUSAL_OPERAND);
        add_plain_footprint();
        break
    :: the_footprints.key[each_slot] == OP(x) && the_footprints.variant[each_slot] == the_footprints.wanted_variant ->
        break
    :: else -> each_slot++
    od;
    OP(x) = each_slot
}

#define IS_ON_MBARRIER(kind) (kind >= OP_INIT && kind <= OP_PEEK)
#define NAMES_MAP (OP(kind) == OP_FENCE && OP(x) == FENCE_TENSORMAP_ACQUIRE)

inline resolve_address() {
    refuse_unless(OP(address) >= SHARED_BASE, REFUSAL_OPERAND);
    if
    :: OP(address) >= GLOBAL_BASE ->
        OP(space) = SPACE_GLOBAL;
        OP(address) = OP(address) - GLOBAL_BASE
    :: else ->
        OP(space) = (OP(address) >= TMEM_BASE -> SPACE_TMEM : SPACE_SHARED);
        refuse_unless(RANK_IN(OP(address)) < the_layout.cluster_size, REFUSAL_OPERAND);
        OP(owner) = (RANK_IN(OP(address)) < 0 -> OWN_CTA : FIRST_OF_CLUSTER(OWN_CTA) + RANK_IN(OP(address)));
        OP(address) = OFFSET_IN(OP(address))
    fi
}

#define LAST_FOOTPRINT (the_ops.kind[the_op - 1] == OP_ACCESS -> the_ops.x[the_op - 1] : MBARRIER_FOOTPRINT)

inline resolve_arrival() {
    if
    :: OP(x) == FROM_EACH_LANE ->
        count_lanes(OP(lanes));
        OP(x) = the_footprints.takers;
        OP(y) = OP(y) * the_footprints.takers
    :: OP(x) == BYTES_WRITTEN ->
        OP(x) = 0;
        refuse_unless(the_op > the_program.head && the_ops.kind[the_op - 1] == OP_ACCESS, REFUSAL_OPERAND);
        for (each_run : the_footprints.first_run[LAST_FOOTPRINT] .. END_OF_RUNS(LAST_FOOTPRINT) - 1) {
            count_lanes(RUN(lanes) & OP(lanes));
            OP(y) = OP(y) - RUN(length) * the_footprints.takers
        }
    :: else
    fi
}

#include "misuse.pml"

/* The statement's last clause has been said, so its ops are complete. */
inline end_statement() {
    for (the_op : (the_program.head -> the_program.head : the_program.ops + 1) .. the_program.ops) {
        refuse_unless(OP(lanes), REFUSAL_LANES);
        refuse_unless(the_program.takers != FOR_ONE_LANE || IS_ONE_LANE(OP(lanes)), REFUSAL_LANES);
        refuse_unless(the_program.takers != FOR_WHOLE_WARP || OP(lanes) == LANES_OF_WARP(OP(warp_index)),
                      REFUSAL_LANES);
        if
        :: OP(kind) == OP_ACCESS -> resolve_footprint()
        :: OP(kind) == OP_ARRIVE || OP(kind) == OP_SIGNAL -> resolve_arrival()
        :: OP(kind) >= OP_WAIT && OP(kind) <= OP_PEEK -> refuse_unless(OP(x) == 0 || OP(x) == 1, REFUSAL_OPERAND)
        :: OP(kind) == OP_INIT -> refuse_unless(OP(x) > 0 && OP(x) <= MBARRIER_LIMIT, REFUSAL_OPERAND)
        :: OP(kind) == OP_BAR_ARRIVE || OP(kind) == OP_BAR_WAIT ->
            refuse_unless(OP(address) >= 0 && OP(x) >= 0 && OP(x) % WARP_SIZE == 0, REFUSAL_OPERAND);
            refuse_unless(OP(address) < CLUSTER_BARRIER + (TAKERS_IN(the_program.head_code) == FOR_CLUSTER),
                          REFUSAL_OPERAND)
        :: OP(kind) == OP_GROUP_WAIT || OP(kind) == OP_USE -> refuse_unless(OP(x) >= 0, REFUSAL_OPERAND)
        :: OP(kind) == OP_STOP -> the_program.is_partial = true
        :: else
        fi;
        for (each_item : 0 .. (IS_ON_MBARRIER(OP(kind)) -> the_program.items - 1 : -1)) {
            refuse_unless(the_program.item_address[each_item] != OP(address) ||
                          the_program.item_size[each_item] == MBARRIER_SIZE, REFUSAL_OPERAND)
        };
        if
        :: OP(kind) == OP_ACCESS || OP(kind) == OP_FLAG || IS_ON_MBARRIER(OP(kind)) || NAMES_MAP -> resolve_address()
        :: else
        fi;
        refuse_unless(!IS_ON_MBARRIER(OP(kind)) || (OP(space) == SPACE_SHARED && OP(address) % MBARRIER_SIZE == 0),
                      REFUSAL_OPERAND);
        if :: !the_outcome.is_final -> judge_op() :: else fi;
        the_program.has_pairs = the_program.has_pairs || OP_HAS(IS_PAIR);
        the_program.is_cut_short[OP(warp_index)] = the_program.is_cut_short[OP(warp_index)] || OP(kind) == OP_STOP ||
            OP_HAS(IS_STUCK)
    };
    the_program.head = 0
}

/* Leaves `the_op` at a new op of the warp, after `previous`, or first if that is 0. */
inline insert_op(its_warp, previous) {
    each_op = previous;
    refuse_unless(the_program.ops + 2 < ROOM_FOR_OPS, REFUSAL_SIZE);
    the_program.ops = the_program.ops + (the_program.ops + 2 < ROOM_FOR_OPS);
    the_op = the_program.ops;
    OP(warp_index) = its_warp;
    if
    :: each_op ->
        OP(next) = the_ops.next[each_op];
        the_ops.next[each_op] = the_op
    :: else -> the_program.first_op[its_warp] = the_op
    fi;
    the_program.last_op[its_warp] = (OP(next) -> the_program.last_op[its_warp] : the_op)
}

inline add_op() {
    insert_op(the_program.speaker, the_program.last_op[the_program.speaker]);
    OP(name) = the_message.header % 256;
    OP(line) = the_message.header / 256;
    OP(statement) = the_program.head;
    OP(kind) = KIND_IN(the_message.a);
    OP(unit) = UNIT_IN(the_message.a);
    OP(mode) = MODE_IN(the_message.a);
    OP(order) = ORDER_IN(the_message.a);
    OP(scope) = SCOPE_IN(the_message.a);
    OP(flags) = the_message.a >> FLAGS_SHIFT;
    OP(address) = the_message.b;
    OP(x) = the_message.c;
    OP(y) = the_message.d;
    OP(lanes) = the_program.active_lanes[the_program.speaker] & LANES_OF_WARP(the_program.speaker);
    if
    :: OP(unit) == UNIT_OF_STATEMENT ->
        OP(unit) = UNIT_IN(the_program.head_code);
        OP(unit) = (OP(unit) == UNIT_BULK_SOURCE && OP(mode) != MODE_READ -> UNIT_BULK_TARGET : OP(unit));
        OP(flags) = OP(flags) | (KIND_IN(the_program.head_code) == OP_NONE -> the_program.head_code >> FLAGS_SHIFT : 0)
    :: else
    fi
}

inline take_clause() {
    the_op = the_program.ops;
    refuse_unless(the_message.verb < SAY_LIKENESS || OP(kind) == OP_ACCESS, REFUSAL_OPERAND);
    if
    :: the_message.verb == SAY_BY ->
        the_program.takers = FOR_ANY_LANES;
        for (the_op : the_program.head .. the_program.ops) {
            OP(lanes) = the_message.a & LANES_OF_WARP(the_program.speaker)
        }
    :: the_message.verb == SAY_AT -> for (the_op : the_program.head .. the_program.ops) { OP(ptx_line) = the_message.a }
    :: the_message.verb == SAY_WITH -> OP(flags) = OP(flags) | the_message.a
    :: the_message.verb == SAY_WITHOUT -> OP(flags) = OP(flags) & ~the_message.a
    :: the_message.verb == SAY_ORDERING ->
        OP(order) = ORDER_IN(the_message.a);
        OP(scope) = SCOPE_IN(the_message.a)
    :: the_message.verb == SAY_LIKENESS -> OP(likeness) = the_message.a
    :: the_message.verb == SAY_PIPE || the_message.verb == SAY_AFTER -> OP(y) = the_message.a
    :: the_message.verb == SAY_UNUSED_FOR -> OP(unused_for) = the_message.a
    :: the_message.verb == SAY_IDENTITY -> OP(identity) = the_message.a
    :: else
    fi;
    skip
}

inline declare_kernel() {
    the_program.arch = the_message.a;
    the_program.warps_per_cta = the_message.b;
    the_program.ctas = the_message.c;
    the_layout.cluster_size = the_message.d;
    the_program.warps = the_program.ctas * the_program.warps_per_cta;
    refuse_unless(the_message.b > 0 && the_message.b <= WARP_SIZE && the_message.d > 0 &&
                  the_message.c % the_message.d == 0, REFUSAL_OPERAND);
    refuse_unless(the_program.warps + the_program.ctas <= ROOM_FOR_WARPS, REFUSAL_SIZE);
    for (each_warp : 0 .. ROOM_FOR_WARPS - 1) { the_program.active_lanes[each_warp] = ALL_THE_LANES }
}

inline take_statement() {
    if
    :: the_message.verb == SAY_OP ->
        refuse_unless(the_program.speaker < the_program.warps, REFUSAL_PLACE);
        the_program.head = the_program.ops + 1;
        the_program.head_code = the_message.a;
        the_program.takers = TAKERS_IN(the_message.a);
        if :: KIND_IN(the_message.a) != OP_NONE && !the_outcome.is_final -> add_op() :: else fi
    :: the_message.verb == SAY_LANES -> the_program.active_lanes[the_program.speaker] = the_message.a
    :: the_message.verb == SAY_KERNEL -> declare_kernel()
    :: the_message.verb == SAY_ITEM ->
        the_program.item_address[the_program.items] = the_message.c;
        the_program.item_size[the_program.items] = the_message.d *
            (the_message.a == ITEM_ACCUMULATOR -> TMEM_LANES : 1);
        the_program.items++
    :: the_message.verb == SAY_FOOTPRINT -> begin_footprint(the_message.a, 0)
    :: the_message.verb == SAY_RESIDENCY ->
        the_program.resident_clusters = the_message.a;
        the_program.ctas_per_sm = the_message.b
    :: the_message.verb == SAY_PLACEMENT -> the_program.sm[the_message.a] = the_message.b
    :: the_message.verb == SAY_COOPERATIVE -> the_program.is_cooperative = true
    :: the_message.verb == SAY_LAST_LANES -> the_program.last_lanes = the_message.a
    :: the_message.verb == SAY_POLICY -> the_program.policy[the_message.a] = the_message.b
    :: the_message.verb >= SAY_APART && the_message.verb <= SAY_AGREEMENT ->
        the_program.fact_first[the_program.facts] = the_message.a;
        the_program.fact_second[the_program.facts] = the_message.b;
        the_program.fact_verb[the_program.facts] = the_message.verb;
        the_program.facts++
    :: the_message.verb == SAY_INCOMPLETE || (the_message.verb == SAY_RELIANCE && IS_REPORTED(the_message.a)) ->
        the_program.is_incomplete = true
    :: else
    fi
}
