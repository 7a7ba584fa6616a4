/* The search that `warpspin check` runs. It has no kernel in it: promela/listing.c writes the steps to its standard
 * input, so that `make` can have SPIN translate it and the C compiler optimize it once, for every plan that fits. */

#include "ops.h"
#include "steps.h"
#ifdef TIER
#include "room.h"
#endif

#define STATE
#include "tables.pml"
#include "knowledge.pml"
#include "barriers.pml"

/* The undisturbed run is cut into segments of so many steps. SPIN either picks within a segment and ends there, or runs
 * through it in one move. That keeps its stack short, and lets several searches each take some segments. */
typedef Share { int way; int ways; int segment_steps; int memory_mib }
hidden Share the_share;

int segment = -1, steps_left;
int offered = -1; /* the last step that SPIN could have picked */
bool is_picking;

/* What has been reported of each step. */
typedef Reported {
    int violations[ROOM_FOR_STEPS + 1]; /* a bit each */
    int leads[ROOM_FOR_STEPS + 1];      /* a bit for each number of phases by which it was early */
    int stalled_rival[ROOM_FOR_STEPS + 1];
    int taken_in_phase[ROOM_FOR_STEPS + 1];
    int rival;
    int mark;
    byte is_new
}
hidden Reported reported;
hidden int each_other;

#define LEAD (STEP(phase) - OBJECT(phase))
#define SPINS_IN_VAIN (LEAD > 0 && (LEAD <= STEP(variant) || STEP(variant) == REJECTS_ALL))

#ifdef FULL

#define REMEMBERED_ORDERS 512
hidden int known_order[REMEMBERED_ORDERS + 1], known_orders;
#define MIX(number) reported.mark = (reported.mark * 127 + (number) + 1) % 16777213

/* An early step leads elsewhere with each set of steps that its phase has had, and no stall tells those sets apart. */
inline note_early_step() {
    reported.mark = the_step;
    MIX(OBJECT(phase));
    for (each_other : 0 .. the_layout.steps - 1) {
        if
        :: the_steps.kind[each_other] >= DO_WAIT && the_steps.object[each_other] == STEP(object) &&
           the_steps.phase[each_other] == OBJECT(phase) && HAS_RUN(each_other) -> MIX(each_other)
        :: else
        fi
    };
    for (each_other : 0 .. the_run.flying - 1) {
        if :: the_steps.object[the_run.flight[each_other]] == STEP(object) -> MIX(the_run.flight[each_other]) :: else fi
    };
    known_order[known_orders] = reported.mark;
    each_other = 0;
    do :: known_order[each_other] != reported.mark -> each_other++ :: else -> break od;
    reported.is_new = each_other == known_orders;
    known_orders = known_orders + (reported.is_new && known_orders < REMEMBERED_ORDERS)
}

#else

#define LONGEST_LEAD 30

/* Another phase may lead elsewhere, and so may other steps in this one. */
inline note_early_step() {
    /* The stall of an access stands for that of the arrival right after it. */
    reported.rival = the_run.held;
    do :: reported.rival >= 0 && the_steps.is_local[reported.rival] -> reported.rival++ :: else -> break od;
    if
    :: reported.rival >= 0 && the_steps.kind[reported.rival] >= DO_WAIT &&
       the_steps.object[reported.rival] == STEP(object) ->
        reported.is_new = reported.stalled_rival[the_step] != reported.rival + 1 ||
                          reported.taken_in_phase[the_step] != OBJECT(taken);
        reported.stalled_rival[the_step] = reported.rival + 1;
        reported.taken_in_phase[the_step] = OBJECT(taken)
    :: else ->
        reported.is_new = false;
        reported.stalled_rival[the_step] = 0
    fi;
    reported.mark = 1 << (LEAD < LONGEST_LEAD -> LEAD : LONGEST_LEAD);
    reported.is_new = reported.is_new || !(reported.leads[the_step] & reported.mark);
    reported.leads[the_step] = reported.leads[the_step] | reported.mark
}

#endif

#ifdef ERRORS_ONLY
#define IS_WANTED (the_scratch.violation < VIOLATION_REORDERING)
#else
#define IS_WANTED true
#endif

/* Each violation is told once, with how far every process had got. promela/outcome.c reads the line. */
inline report_violation() {
    if
    :: the_scratch.violation == VIOLATION_REORDERING && SPINS_IN_VAIN -> reported.is_new = false
    :: the_scratch.violation == VIOLATION_OTHER_PHASE || the_scratch.violation == VIOLATION_REORDERING ->
        note_early_step()
    :: the_scratch.violation == VIOLATION_RACE || the_scratch.violation == VIOLATION_EXCUSED_RACE ->
        reported.is_new = true
    /* A search of a few stalls has thousands of warps, and each report lists them all. */
    :: the_scratch.violation == VIOLATION_UNKNOWN && STEP_HAS(STEP_UNSTALLED) -> reported.is_new = false
    :: else ->
        reported.mark = 1 << the_scratch.violation;
        reported.is_new = !(reported.violations[the_step] & reported.mark);
        reported.violations[the_step] = reported.violations[the_step] | reported.mark
    fi;
    if
    :: reported.is_new && IS_WANTED ->
        printf("violation %d step %d watch %d known %d delayed %d held %d at", the_scratch.violation, the_step,
               the_watch.step,
               the_scratch.known_at_race, the_run.delayed, the_run.held);
        for (each_other : 0 .. the_layout.processes - 1) { printf(" %d", the_run.next_step[each_other]) };
        printf(" flying");
        for (each_other : 0 .. the_run.flying - 1) { printf(" %d", the_run.flight[each_other]) };
        printf("\n");
        assert(the_scratch.violation == VIOLATION_NONE)
    :: else
    fi
}

inline offer_step() {
    if
    :: !steps_left && is_picking -> the_run.is_over = true
    :: !steps_left -> the_search.is_paused = true
    :: is_picking && offered != the_step && STEP(stall) ->
        offered = the_step;
        the_search.is_paused = true
    :: else -> steps_left--
    fi
}

/* The listing has them all. */
inline find_conflicts(class) { skip }
#define MAY_CONFLICT(class) (the_classes.first_conflict[class] < the_classes.conflicts_end[class])

#include "search.pml"

inline try_stalls() {
    atomic {
        do
        :: d_step {
                continue_run();
                /* Runs that are over all end in one state, so that SPIN need not store each. */
                if
                :: the_run.is_over ->
                    reset_run();
                    the_run.is_over = true;
                    segment = 0;
                    steps_left = 0;
                    offered = 0;
                    is_picking = false
                :: else
                fi;
                skip
            };
            if
            :: the_run.is_over -> break
            :: !the_run.is_over && steps_left ->
                if
                :: d_step { stall_step(offered) }
                :: d_step { MAY_STALL_ALL_WAITS(offered) -> stall_all_waits(offered) }
                :: skip
                fi
            :: !the_run.is_over && !steps_left ->
                segment++;
                steps_left = the_share.segment_steps;
                if
                :: segment % the_share.ways == the_share.way -> is_picking = true
                :: skip
                fi
            fi
        od
    }
}

hidden int word, each_item;

c_decl {
\#define VECTORSZ ROOM_FOR_STATE
\#include <sys/prctl.h>
\#include <sys/resource.h>
    /* It must not outlive a check that is killed, nor leave a core as large as its tables. */
    static void guard_process(void) {
        struct rlimit none = {0, 0};
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setrlimit(RLIMIT_CORE, &none);
    }
    /* SPIN takes a slower one for a table of fewer than 2^32 places, whatever it is asked for. */
\#ifdef MURMUR
    void m_hash(unsigned char *, int);
\#define USE_QUICK_HASH hasher = m_hash
\#else
\#define USE_QUICK_HASH
\#endif
    static int read_word(void) {
        int word;
        if (fread_unlocked(&word, sizeof word, 1, stdin) != 1) { puts("the listing is cut short"); exit(1); }
        return word;
    }
}
#define READ(place) c_code { word = read_word(); }; place = word;
#define READ_STEP(field) READ(the_steps.field[each_item])
#define READ_CLASS(field) READ(the_classes.field[each_item])
#define READ_CONFLICT(field) READ(the_conflicts.field[each_item])

inline read_listing() {
    READ(the_share.way) READ(the_share.ways) READ(the_share.segment_steps) READ(the_share.memory_mib)
    c_code { guard_process(); USE_QUICK_HASH; memlim = the_share.memory_mib * 1048576.0; setlinebuf(stdout); };
    READ(the_layout.flight) READ(the_layout.cluster_size) READ(the_layout.flag_writes)
    READ(the_layout.warps)
    for (each_item : 0 .. the_layout.warps - 1) {
        READ(the_layout.cta_of_warp[each_item]) READ(the_layout.index_in_cta[each_item])
        READ(the_layout.first_set[each_item + 1])
    };
    the_layout.sets = the_layout.first_set[the_layout.warps];
    for (each_item : 0 .. the_layout.sets - 1) { READ(the_layout.lanes_of_set[each_item]) };
    READ(the_layout.objects)
    for (each_item : 0 .. the_layout.objects - 1) {
        READ(the_layout.cta_of_object[each_item]) READ(the_layout.capacity[each_item])
    };
    READ(the_layout.classes)
    for (each_item : 0 .. the_layout.classes - 1) { CLASS_FIELDS(READ_CLASS) };
    READ(each_other)
    for (each_item : 0 .. each_other - 1) { CONFLICT_FIELDS(READ_CONFLICT) };
    READ(the_layout.processes)
    for (each_item : 0 .. the_layout.processes - 1) {
        READ(the_layout.warp_of_process[each_item]) READ(the_layout.first_step[each_item + 1])
    };
    the_layout.steps = the_layout.first_step[the_layout.processes];
    for (each_item : 0 .. the_layout.steps - 1) { STEP_FIELDS(READ_STEP) }
}

#ifdef GRAPH

#include "graph.pml"

init {
    d_step { read_listing(); skip };
    walk_graph()
}

#else

init {
    d_step {
        read_listing();
        prepare_search();
        reset_run()
    };
#ifdef FULL
    interleave_warps()
#else
    try_stalls()
#endif
}

#endif
