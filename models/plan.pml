/* ---- The plan: from ops to the steps that the search takes ----
 *
 * analysis/ does the same for `warpspin check`, and also merges and drops steps for speed. Here each set of a warp's
 * lanes is a process, and a step of several sets waits for the last step of each. The steps are made twice: first to
 * count those of each process, and then in their places. */

/* All that the accesses of a class share. `subject` is the mbarrier, the allocation or the CTA; `touched` has the lanes
 * that really take part. */
#define TRAITS(X) \
    X(actor) X(lanes) X(touched) X(event) X(unit) X(mode) X(space) X(scope) X(flags) X(likeness) X(pipe) X(commit) \
    X(subject) X(owner) X(address) X(footprint) X(identity) X(is_pending) X(is_overwritten) X(writes_flag)
#define CLASS_BUCKETS 4099
typedef Traits { TRAITS(FOR_EACH_CLASS) int next_in_bucket[ROOM_FOR_CLASSES]; int bucket[CLASS_BUCKETS] }
hidden Traits the_traits;
#define NEW_CLASS(field) the_traits.field[the_layout.classes]

/* The steps of the op at hand. The fields that one does not set are 0; with no lanes, it has the op's. */
#define MOST_DRAFTS (WARP_SIZE + 8)
#define FOR_EACH_DRAFT(field) int field[MOST_DRAFTS];
typedef Drafts { STEP_FIELDS(FOR_EACH_DRAFT) int count }
hidden Drafts the_drafts;
hidden int each_draft;
#define DRAFT(field) the_drafts.field[the_drafts.count - 1]

typedef Plan {
    byte pairs_block; /* a pair's alloc and dealloc wait for each other, as the ISA allows */
    byte is_counting;
    int warp_index;
    int placed[ROOM_FOR_PROCESSES]; /* steps so far */
    int op_of_step[ROOM_FOR_STEPS + 1];
    /* By set of the warp at hand. */
    int last_process[WARP_SIZE]; int last_place[WARP_SIZE];
    int groups[UNIT_COUNT * WARP_SIZE];
    int bulk_stores[WARP_SIZE]; /* 1 + the group of the last */
    int releases_known[WARP_SIZE];
    int releases; int latest_use; /* of a pending read, counted in releases */
    int last_store;
    int used[ROOM_FOR_OBJECTS]; /* the lanes that have used each mbarrier */
    int unwaited;               /* a bit for each named barrier at which the warp's last op was a bare arrival */
    int seen; int fewest[3]; int done[3]; /* by WARPGROUP_SORT: the most that the whole warpgroup runs; so far */
    int own_count; int peer_count;
    int process; int lanes; int whole_lanes; int stage; int phase;
    byte is_last; byte has_invals
}
hidden Plan the_plan;

#define FIRST_SET the_layout.first_set[the_plan.warp_index]
#define SET_COUNT (the_layout.first_set[the_plan.warp_index + 1] - FIRST_SET)
#define SET_LANES the_layout.lanes_of_set[FIRST_SET + each_set]
#define EACH_SET for (each_set : 0 .. SET_COUNT - 1)
#define GROUPS_OF(unit) the_plan.groups[(unit) * WARP_SIZE + each_set]
#define GROUP_UNIT(unit) (unit == UNIT_BULK_SOURCE || unit == UNIT_COPY -> UNIT_BULK_TARGET : unit)
#define IS_LIFETIME (the_plan.warp_index >= the_program.warps)
#define PLANNED_CTA the_layout.cta_of_warp[the_plan.warp_index]

/* Accesses that are complete when their own lanes say so need not be told apart by lane. */
#define ACCESS_DIVIDES (OP_HAS(IS_COLLECTIVE | IS_SCATTERED) || OP(unit) == UNIT_TENSOR_CORE)
#define OTHER_DIVIDES (OP(kind) != OP_INIT && OP(kind) != OP_INVAL && OP(kind) != OP_FAULT && OP(kind) != OP_STOP)

inline divide_lanes() {
    the_layout.lanes_of_set[the_layout.sets] = (IS_LIFETIME -> ALL_THE_LANES : LANES_OF_WARP(the_plan.warp_index));
    the_layout.sets++;
    the_op = (IS_LIFETIME || IN_LOCK_STEP -> 0 : the_program.first_op[the_plan.warp_index]);
    do
    :: the_op ->
        for (each_set :
             0 .. ((OP(kind) == OP_ACCESS -> ACCESS_DIVIDES : OTHER_DIVIDES) -> the_layout.sets - FIRST_SET - 1 : -1)) {
            if
            :: (SET_LANES & OP(lanes)) && (SET_LANES & ~OP(lanes)) ->
                the_layout.lanes_of_set[the_layout.sets] = SET_LANES & ~OP(lanes);
                SET_LANES = SET_LANES & OP(lanes);
                the_layout.sets++
            :: else
            fi
        };
        the_op = OP(next)
    :: else -> break
    od
}

/* After the warps comes the lifetime of each CTA. */
inline lay_out_processes() {
    the_layout.warps = the_program.warps + the_program.ctas;
    the_layout.flight = ROOM_FOR_FLIGHT;
    for (each_warp : 0 .. the_layout.warps - 1) {
        the_plan.warp_index = each_warp;
        the_layout.cta_of_warp[each_warp] = (IS_LIFETIME -> each_warp - the_program.warps : CTA_OF_WARP(each_warp));
        the_layout.index_in_cta[each_warp] = (IS_LIFETIME -> WARP_SIZE : INDEX_OF_WARP(each_warp));
        divide_lanes();
        the_layout.first_set[each_warp + 1] = the_layout.sets;
        EACH_SET { the_layout.warp_of_process[FIRST_SET + each_set] = each_warp }
    };
    the_layout.processes = the_layout.sets;
    for (the_op : 1 .. the_program.ops) { the_plan.has_invals = the_plan.has_invals || OP(kind) == OP_INVAL };
    skip
}

#include "drafts.pml"

/* -- From drafts to steps -- */

#define DRAFTED(field) the_drafts.field[each_draft]
#define CLEAR_TRAIT(field) NEW_CLASS(field) = 0;
#define SAME_TRAIT(field) the_traits.field[each_class] == NEW_CLASS(field) &&
#define IS_STATEMENTS_FLAG(op) (the_ops.kind[op] == OP_FLAG && the_ops.statement[op] == OP(statement))

inline describe_data() {
    NEW_CLASS(mode) = OP(mode);
    NEW_CLASS(flags) = OP(flags);
    NEW_CLASS(likeness) = OP(likeness);
    NEW_CLASS(pipe) = OP(y);
    NEW_CLASS(footprint) = OP(x);
    NEW_CLASS(identity) = OP(identity);
    NEW_CLASS(is_pending) = OP(unused_for) > 0;
    NEW_CLASS(is_overwritten) = OP(is_overwritten);
    /* Code for lock-step warps marks plain data volatile, from before that made an access strong. */
    if
    :: IN_LOCK_STEP && OP_HAS(IS_VOLATILE) && !IS_STATEMENTS_FLAG(OP(next)) && !IS_STATEMENTS_FLAG(OP(statement))
    :: else -> NEW_CLASS(scope) = OP(scope)
    fi;
    the_plan.seen = 0; /* the lanes whose next step is its value side */
    each_op = OP(next);
    do
    :: the_ops.kind[each_op] == OP_FLAG && the_ops.ptx_line[each_op] == OP(ptx_line) &&
       !(the_ops.flags[each_op] & IS_GRID_BARRIER) &&
       !(IN_LOCK_STEP && the_plan.seen) ->
        the_plan.seen = the_plan.seen | the_ops.lanes[each_op];
        each_op = the_ops.next[each_op]
    :: else -> break
    od;
    NEW_CLASS(writes_flag) = OP(mode) != MODE_READ && !(OP(lanes) & ~the_plan.seen)
}

/* Fills in the class after the last, for the drafted access, but for its lanes. */
inline describe_access() {
    TRAITS(CLEAR_TRAIT)
    NEW_CLASS(actor) = the_plan.warp_index;
    NEW_CLASS(event) = DRAFTED(variant);
    NEW_CLASS(unit) = DRAFTED(order);
    NEW_CLASS(subject) = DRAFTED(object);
    NEW_CLASS(commit) = DRAFTED(flags);
    NEW_CLASS(mode) = MODE_WRITE;
    NEW_CLASS(space) = OP(space);
    NEW_CLASS(owner) = OP(owner);
    NEW_CLASS(address) = OP(address);
    if
    :: NEW_CLASS(event) == EVENT_DATA -> describe_data()
    :: NEW_CLASS(event) <= EVENT_INVAL ->
        NEW_CLASS(footprint) = MBARRIER_FOOTPRINT;
        NEW_CLASS(likeness) = (NEW_CLASS(event) == EVENT_INIT -> OP(x) : 0);
        NEW_CLASS(flags) = (NEW_CLASS(event) == EVENT_INVAL -> OP(flags) & IS_DROP : 0)
    :: NEW_CLASS(event) <= EVENT_PAIRING ->
        NEW_CLASS(flags) = IS_COLLECTIVE | IS_ONE_ACTION | (OP(flags) & IS_PAIR);
        NEW_CLASS(space) = (NEW_CLASS(event) == EVENT_PAIRING -> SPACE_SHARED : SPACE_TMEM);
        NEW_CLASS(owner) = (NEW_CLASS(event) == EVENT_PAIRING -> NEW_CLASS(subject) : PLANNED_CTA)
    :: else -> NEW_CLASS(flags) = IS_COLLECTIVE
    fi;
    NEW_CLASS(flags) = NEW_CLASS(flags) | (IN_LOCK_STEP -> IS_COLLECTIVE : 0)
}

/* What a fence may single out: the tensor map that the class writes, or the CTA whose shared memory it is. */
inline find_place() {
    the_classes.place[each_class] = 0;
    if
    :: NEW_CLASS(event) == EVENT_DATA && NEW_CLASS(space) == SPACE_SHARED && the_layout.cluster_size > 1 &&
       !USES_ASYNC_PROXY(NEW_CLASS(unit)) ->
        the_classes.place[each_class] = NEW_CLASS(owner) + 1
    :: NEW_CLASS(space) == SPACE_GLOBAL ->
        for (the_object : 0 .. the_layout.objects - 1) {
            if
            :: NAMED(kind) == OBJECT_TENSOR_MAP && NEW_CLASS(address) >= NAMED(address) &&
               NEW_CLASS(address) < NAMED(address) + TENSOR_MAP_SIZE ->
                the_classes.place[each_class] = the_object + 1
            :: else
            fi
        }
    :: else
    fi
}

#define CLASS_BUCKET \
    the_traits.bucket[(NEW_CLASS(address) % CLASS_BUCKETS * 31 + NEW_CLASS(actor) * 131 + \
                       NEW_CLASS(event)) % CLASS_BUCKETS]

/* Leaves `each_class` at the class that is described, which becomes one if it is new. */
inline find_class() {
    each_class = CLASS_BUCKET - 1;
    do
    :: each_class < 0 ->
        each_class = the_layout.classes;
        NEW_CLASS(next_in_bucket) = CLASS_BUCKET;
        CLASS_BUCKET = each_class + 1;
        the_classes.event[each_class] = NEW_CLASS(event);
        the_classes.unit[each_class] = NEW_CLASS(unit);
        the_classes.space[each_class] = NEW_CLASS(space);
        the_classes.flags[each_class] = NEW_CLASS(flags);
        the_classes.writes_flag[each_class] = NEW_CLASS(writes_flag);
        find_place();
        the_layout.classes++;
        break
    :: TRAITS(SAME_TRAIT) true -> break
    :: else -> each_class = the_traits.next_in_bucket[each_class] - 1
    od
}

#define CLEAR_STEP(field) STEP(field) = 0;
#define COPY_DRAFT(field) STEP(field) = DRAFTED(field);
#define CLEAR_DRAFT(field) DRAFTED(field) = 0;

/* While counting, every step is written to the same spare place. */
inline next_step_of_process() {
    the_step = (the_plan.is_counting ->
                ROOM_FOR_STEPS : the_layout.first_step[the_plan.process] + the_plan.placed[the_plan.process]);
    the_plan.placed[the_plan.process]++;
    STEP_FIELDS(CLEAR_STEP)
    the_plan.op_of_step[the_step] = the_op
}

/* Gives the draft to the process of the first set among `the_plan.lanes`, after the last steps of the other sets. */
inline place_step() {
    the_plan.process = -1;
    EACH_SET {
        if
        :: SET_LANES & the_plan.lanes ->
            the_plan.process = (the_plan.process < 0 -> FIRST_SET + each_set : the_plan.process);
            if
            :: the_plan.last_place[each_set] && the_plan.last_process[each_set] != the_plan.process ->
                next_step_of_process();
                STEP(kind) = DO_AFTER;
                STEP(lanes) = the_plan.lanes;
                STEP(object) = the_plan.last_process[each_set] - the_plan.process;
                STEP(phase) = the_plan.last_place[each_set]
            :: else
            fi
        :: else
        fi
    };
    next_step_of_process();
    STEP_FIELDS(COPY_DRAFT)
    STEP(lanes) = the_plan.lanes;
    OP(step) = the_step + 1;
    EACH_SET {
        if
        :: SET_LANES & the_plan.lanes ->
            the_plan.last_process[each_set] = the_plan.process;
            the_plan.last_place[each_set] = the_plan.placed[the_plan.process]
        :: else
        fi
    }
}

#define IS_GROUPED \
    (NEW_CLASS(unit) != UNIT_THREAD && NEW_CLASS(unit) != UNIT_TENSOR_CORE && \
     (NEW_CLASS(unit) != UNIT_COPY || (NEW_CLASS(flags) & IS_MAP_READ)))

/* An access is one step for all its lanes if they act as one, and otherwise one for each set. This takes the next. */
inline split_off_access() {
    describe_access();
    the_plan.lanes = 0;
    EACH_SET {
        if
        :: (SET_LANES & the_plan.whole_lanes) && (!the_plan.lanes || (NEW_CLASS(flags) & IS_COLLECTIVE)) ->
            the_plan.phase = (IS_GROUPED -> GROUPS_OF(GROUP_UNIT(NEW_CLASS(unit))) : DRAFTED(phase));
            the_plan.phase = (NEW_CLASS(flags) & IS_WGMMA_OPERAND -> GROUPS_OF(UNIT_WGMMA) : the_plan.phase);
            the_plan.lanes = the_plan.lanes | SET_LANES
        :: else
        fi
    };
    NEW_CLASS(lanes) = the_plan.lanes;
    NEW_CLASS(touched) = the_plan.lanes & the_plan.whole_lanes;
    find_class()
}

inline place_drafts() {
    for (each_draft : 0 .. the_drafts.count - 1) {
        the_plan.whole_lanes = (DRAFTED(lanes) -> DRAFTED(lanes) : OP(lanes));
        do
        :: the_plan.whole_lanes ->
            the_plan.lanes = (IN_LOCK_STEP -> ALL_THE_LANES : the_plan.whole_lanes);
            if :: DRAFTED(kind) == DO_ACCESS -> split_off_access() :: else fi;
            place_step();
            if
            :: DRAFTED(kind) == DO_ACCESS ->
                STEP(object) = each_class;
                STEP(phase) = the_plan.phase
            :: else
            fi;
            the_plan.whole_lanes = the_plan.whole_lanes & ~the_plan.lanes
        :: else -> break
        od;
        STEP_FIELDS(CLEAR_DRAFT)
    };
    the_drafts.count = 0;
    /* Each tcgen05.ld or st is a group of its own. */
    if
    :: OP(kind) == OP_GROUP_COMMIT ||
       (OP(kind) == OP_ACCESS && (OP(unit) == UNIT_TMEM_LOAD || OP(unit) == UNIT_TMEM_STORE)) ->
        EACH_SET { GROUPS_OF(OP(unit)) = GROUPS_OF(OP(unit)) + ((SET_LANES & OP(lanes)) != 0) }
    :: else
    fi
}

inline begin_warp_plan() {
    if :: !IS_LIFETIME -> count_warpgroup_ops() :: else fi;
    for (each_set : 0 .. WARP_SIZE - 1) {
        the_plan.last_place[each_set] = 0;
        the_plan.bulk_stores[each_set] = 0;
        the_plan.releases_known[each_set] = 0
    };
    for (each_slot : 0 .. UNIT_COUNT * WARP_SIZE - 1) { the_plan.groups[each_slot] = 0 };
    for (each_object : 0 .. the_layout.objects - 1) { the_plan.used[each_object] = 0 };
    the_plan.releases = 0;
    the_plan.latest_use = 0;
    the_plan.unwaited = 0;
    the_plan.done[0] = 0;
    the_plan.done[1] = 0;
    the_plan.done[2] = 0
}

/* Op 0 is empty. It stands for a warp's start and exit, and for all of a CTA's lifetime. */
#define STAGE_START 0
#define STAGE_OPS 1
#define STAGE_EXIT 2
#define STAGE_DONE 3

inline plan_warp() {
    begin_warp_plan();
    the_plan.stage = STAGE_START;
    the_op = 0;
    OP(lanes) = (IS_LIFETIME -> ALL_THE_LANES : LANES_OF_WARP(the_plan.warp_index));
    do
    :: the_plan.stage == STAGE_DONE -> break
    :: else ->
        if
        :: IS_LIFETIME -> draft_cta_lifetime()
        :: the_plan.stage == STAGE_START -> draft_built_in(DO_BAR_WAIT, BUILT_IN_START, 0)
        :: the_plan.stage == STAGE_OPS -> draft_op()
        :: !the_program.is_cut_short[the_plan.warp_index] -> draft_exit()
        :: else
        fi;
        place_drafts();
        if
        :: IS_LIFETIME || the_plan.stage == STAGE_EXIT -> the_plan.stage = STAGE_DONE
        :: else ->
            the_op = (the_plan.stage == STAGE_START -> the_program.first_op[the_plan.warp_index] : OP(next));
            the_plan.stage = (the_op -> STAGE_OPS : STAGE_EXIT)
        fi
    od
}

hidden int each_round, each_planned_warp;

inline make_plan() {
    for (each_round : 0 .. 1) {
        the_plan.is_counting = each_round == 0;
        for (each_process : 0 .. the_layout.processes - 1) {
            the_layout.first_step[each_process + 1] = the_layout.first_step[each_process] +
                the_plan.placed[each_process];
            the_plan.placed[each_process] = 0
        };
        the_layout.steps = the_layout.first_step[the_layout.processes];
        for (each_planned_warp : 0 .. the_layout.warps - 1) {
            the_plan.warp_index = each_planned_warp;
            plan_warp()
        }
    };
    skip
}
