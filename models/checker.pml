/* ---- The checker: the process that stock SPIN runs beside a model's own ----
 *
 * 1. The warps' processes take their statements in an undisturbed run (run.pml), which records the phases.
 * 2. The ops of that run become steps (plan.pml).
 * 3. SPIN picks each step in turn, and the run is repeated with that step stalled (search.pml). For an access, the
 *    rules say which others conflict with it (conflicts.pml).
 * 4. The gravest outcome is run once more, and fails an assertion (trail.pml).
 *
 * SPIN's verifier takes a state of only 1,024 bytes unless it is told otherwise, so the state has just SPIN's choices.
 * All else is hidden, and each repetition starts from the beginning. */

#include "kinds.h"
#include "assumptions.h"
#include "steps.h"
#include "rules.h"

/* A model that needs more says so before it includes the library. */
#ifndef ROOM
#define ROOM 1
#endif
#define ROOM_FOR_OPS (ROOM * 32768)
#define ROOM_FOR_STEPS (4 * ROOM_FOR_OPS)
#define ROOM_FOR_PHASES (2 * ROOM_FOR_OPS)
#define ROOM_FOR_CLASSES (2 * ROOM_FOR_OPS)
#define ROOM_FOR_CONFLICTS ROOM_FOR_CLASSES
#define ROOM_FOR_RUNS (8 * ROOM_FOR_OPS)
#define ROOM_FOR_FOOTPRINTS ROOM_FOR_OPS
#define ROOM_FOR_FACTS ROOM_FOR_OPS
#define MOST_TURNS (7 * ROOM_FOR_OPS) /* each takes about three levels of SPIN's stack */

#ifdef FULL
#define STATE
#define ROOM_FOR_WARPS (ROOM * 40)
#define ROOM_FOR_SETS (ROOM * 56)
#define ROOM_FOR_OBJECTS (ROOM * 48)
#define ROOM_FOR_FLAG_WRITES (ROOM * 16)
#define ROOM_FOR_FLIGHT (ROOM * 32)
c_decl {
\#define VECTORSZ (ROOM * 8192)
}
#else
#define STATE hidden
#define ROOM_FOR_WARPS 512
#define ROOM_FOR_SETS (ROOM_FOR_WARPS * WARP_SIZE)
#define ROOM_FOR_OBJECTS (ROOM * 4096)
#define ROOM_FOR_FLAG_WRITES ROOM_FOR_OPS
#define ROOM_FOR_FLIGHT (ROOM * 4096)
#endif
#define ROOM_FOR_PROCESSES ROOM_FOR_SETS

/* The first footprint. */
#define MBARRIER_FOOTPRINT 0

#include "outcomes.pml"
#include "tables.pml"
#include "knowledge.pml"
#include "barriers.pml"
#include "program.pml"
#include "run.pml"
#include "plan.pml"
#include "conflicts.pml"

/* ---- From violations to outcomes ---- */

typedef Verdict {
    int kind; int assumption; int rank;
    /* The run at hand. */
    int pick; byte stalls_all_waits; int final_rank;
    /* The gravest so far. */
    int best_rank; int best_pick; byte best_stalls_all_waits; byte best_pairs_block;
    int turns; int processes;
    byte is_listed
}
hidden Verdict the_verdict;

/* Errors come before warnings, and those before an open verdict. Among the kinds, races come first: a missing wait
 * often overruns a barrier too, but the race says what is at stake. */
#define RANK_OF_KIND(kind) (((kind) + KIND_COUNT - KIND_SHARED_RACE) % KIND_COUNT)
#define NO_RANK (KIND_COUNT + NO_OUTCOME)

#define WATCHED_OP (the_watch.step >= 0 -> the_plan.op_of_step[the_watch.step] : 0)
#define FAILING_OP (the_step < the_layout.steps -> the_plan.op_of_step[the_step] : 0)
#define DEPENDS_ON_DATA (the_watched.event == EVENT_DATA && the_classes.event[STEP(object)] == EVENT_DATA && \
                         ((the_watched.flags | the_classes.flags[STEP(object)]) & IS_UNCERTAIN))
#define UNMET_DEMANDS \
    ((the_scratch.violation == VIOLATION_RACE -> CONFLICT(required) : CONFLICT(wanted)) & ~the_scratch.known_at_race)

inline classify_race() {
    the_verdict.kind = (UNMET_DEMANDS & ~the_pair.fence_knowledge[the_knowledge.conflict] ->
                        the_pair.kind[the_knowledge.conflict] : KIND_MISSING_PROXY_FENCE);
    the_verdict.assumption = (the_scratch.violation == VIOLATION_RACE -> ASSUME_NOTHING : ASSUMPTION_END);
    the_verdict.kind = (DEPENDS_ON_DATA && !the_pair.can_collide[the_knowledge.conflict] ->
                        OPEN_DATA : the_verdict.kind)
}

inline classify_violation() {
    the_verdict.assumption = ASSUME_NOTHING;
    if
    /* Where a pair blocks there are only fewer schedules, so all that can be new is a hang. */
    :: the_plan.pairs_block && the_scratch.violation != VIOLATION_DEADLOCK -> the_verdict.kind = NO_OUTCOME
    :: the_scratch.violation == VIOLATION_RACE || the_scratch.violation == VIOLATION_EXCUSED_RACE -> classify_race()
    :: the_scratch.violation == VIOLATION_FAULT || the_scratch.violation == VIOLATION_EXCUSED_FAULT ->
        the_verdict.kind = STEP(object) % KIND_COUNT;
        the_verdict.assumption = STEP(object) / KIND_COUNT
    /* The arrival or the init may lie in what could not be followed. */
    :: the_program.is_partial &&
       (the_scratch.violation == VIOLATION_DEADLOCK || (the_ops.flags[FAILING_OP] & IS_STUCK)) ->
        the_verdict.kind = OPEN_UNKNOWN
    :: the_scratch.violation == VIOLATION_DEADLOCK -> the_verdict.kind = KIND_DEADLOCK
    :: the_scratch.violation == VIOLATION_UNINITIALIZED -> the_verdict.kind = KIND_MBARRIER_UNINITIALIZED
    :: the_scratch.violation == VIOLATION_OVERRUN -> the_verdict.kind = KIND_MBARRIER_PHASE_OVERRUN
    :: the_scratch.violation <= VIOLATION_COMPLETED -> the_verdict.kind = KIND_MBARRIER_OVERFLOW
    :: the_scratch.violation <= VIOLATION_MISMATCH -> the_verdict.kind = KIND_BARRIER_MISMATCH
    :: the_scratch.violation == VIOLATION_UNKNOWN -> the_verdict.kind = OPEN_UNKNOWN
    :: the_scratch.violation == VIOLATION_EARLY_ARRIVAL ->
        the_verdict.kind = KIND_MBARRIER_PHASE_OVERRUN;
        the_verdict.assumption = ASSUME_EARLY_ARRIVAL
    :: the_scratch.violation == VIOLATION_ARRIVED_THEN_WAITS ->
        the_verdict.kind = KIND_BARRIER_MISMATCH;
        the_verdict.assumption = ASSUME_ARRIVE_THEN_SYNC
    :: else -> the_verdict.kind = OPEN_OTHER_ORDER
    fi;
    /* An excused race is reported only if it is wanted, so it stands for an assumption that is warned of. */
    if
    :: the_verdict.kind >= KIND_COUNT -> the_verdict.rank = KIND_COUNT + the_verdict.kind
    :: the_verdict.assumption == ASSUMPTION_END -> the_verdict.rank = KIND_COUNT + RANK_OF_KIND(the_verdict.kind)
    :: IS_REPORTED(the_verdict.assumption) -> the_verdict.rank = RANK_OF_KIND(the_verdict.kind)
    :: else ->
        the_verdict.rank = (IS_WANTED(the_verdict.assumption) -> KIND_COUNT + RANK_OF_KIND(the_verdict.kind) : NO_RANK)
    fi
}

#ifdef FULL
bool the_search_has_failed;
#define IS_FINAL_OUTCOME (the_verdict.rank < NO_RANK)
#else
#define IS_FINAL_OUTCOME (the_verdict.rank == the_verdict.final_rank)
#endif

inline report_violation() {
    classify_violation();
    if
    :: IS_FINAL_OUTCOME && !the_outcome.is_final ->
        the_outcome.is_final = true;
        the_outcome.kind = the_verdict.kind;
        the_outcome.is_warning = the_verdict.rank >= KIND_COUNT;
        the_outcome.op = FAILING_OP;
        the_outcome.watched = (the_scratch.violation == VIOLATION_RACE ||
                               the_scratch.violation == VIOLATION_EXCUSED_RACE -> WATCHED_OP : 0);
        the_outcome.delayed = (the_run.delayed >= 0 -> the_plan.op_of_step[the_run.delayed] : 0);
#ifdef FULL
        the_search_has_failed = true;
#endif
        the_run.is_over = true
    :: the_verdict.rank < the_verdict.best_rank ->
        the_verdict.best_rank = the_verdict.rank;
        the_verdict.best_pick = (the_run.delayed >= 0 -> the_verdict.pick : 0);
        the_verdict.best_stalls_all_waits = the_run.holds_all_waits;
        the_verdict.best_pairs_block = the_plan.pairs_block
    :: else
    fi
}

/* Picks count the steps from 1. With 0, no step is stalled. */
#define PICKED_STEP (the_verdict.pick - 1)

inline offer_step() { the_search.is_paused = the_step == PICKED_STEP }

#include "search.pml"
#include "trail.pml"

/* ---- Hearing the model ---- */

#define PID_OF_INIT 1

/* Until the kernel is listed, `init` speaks for one warp after another, and may start a process for each. */
inline follow_listing() {
    the_outcome.line = the_message.header / 256;
    the_message.verb = (the_message.header % 256 < FIRST_DECLARATION ->
                        SAY_OP : the_message.header % 256 - FIRST_DECLARATION);
    if
    :: the_message.verb == SAY_KERNEL ->
        refuse_unless(!the_program.warps, REFUSAL_PLACE);
        the_verdict.processes = PID_OF_INIT + 1
    :: the_message.verb == SAY_END_OF_WARP ->
        refuse_unless(the_message.a <= the_verdict.processes + 1, REFUSAL_PLACE);
        the_program.process_id[the_program.speaker] = (the_message.a > the_verdict.processes -> the_message.a - 1 : 0);
        the_verdict.processes = the_message.a;
        the_program.speaker++
    :: the_message.verb == SAY_END_OF_KERNEL ->
        refuse_unless(the_program.speaker == the_program.warps, REFUSAL_PLACE);
        the_verdict.is_listed = true
    :: else
    fi
}

/* SPIN goes back to an earlier turn only if the model had a choice. The state then takes a count that it has never had,
 * or SPIN would know it and go no further. */
inline count_turn() {
    refuse_unless(turns == the_verdict.turns, REFUSAL_RUNS);
    refuse_unless(turns < MOST_TURNS, REFUSAL_SIZE);
    the_verdict.turns++;
    turns = the_verdict.turns
}

inline choose_speaker() {
    if
    :: the_outcome.is_final -> speaker = 0
    :: !the_verdict.is_listed -> speaker = PID_OF_INIT
    :: else ->
        continue_undisturbed_run();
        the_program.speaker = RUNNING;
        speaker = (the_undisturbed.is_over -> 0 : the_program.process_id[RUNNING])
    fi;
    skip
}

#define NUMBERS the_message.a, the_message.b, the_message.c, the_message.d

/* A timeout says that every process stands at its next statement, or has ended. */
inline hear_model() {
    do
    :: atomic { the_clauses?the_message.verb, the_message.a -> d_step { count_turn(); take_clause() } }
    :: atomic { the_op_clauses?NUMBERS -> d_step { count_turn(); add_op() } }
    :: atomic { the_stripes?NUMBERS, the_message.e, the_message.f -> d_step { count_turn(); add_stripe() } }
    :: atomic {
        timeout ->
        d_step { count_turn(); end_statement(); choose_speaker() };
        if :: speaker == 0 -> break :: else fi
        };
        if
        :: atomic {
            the_statements?eval(speaker), the_message.header, NUMBERS ->
            d_step {
                count_turn();
                follow_listing();
                take_statement();
                skip
            }
            }
        :: atomic {
            timeout ->
            d_step {
                refuse_unless(speaker != PID_OF_INIT, REFUSAL_BLOCKS);
                the_program.process_id[the_program.speaker] = 0
            }
            }
        fi
    od
}

inline end_hearing() {
    refuse_unless(_nr_pr == 1, REFUSAL_BLOCKS);
    if
    :: the_outcome.is_final
    :: else ->
        end_undisturbed_run();
        lay_out_processes()
    fi;
    is_decided = the_outcome.is_final
}

/* ---- Searching ---- */

inline repeat_run() {
    reset_run();
    do
    :: continue_run();
        if
        :: !the_search.is_paused -> break
        :: !the_verdict.stalls_all_waits -> stall_step(PICKED_STEP)
        :: MAY_STALL_ALL_WAITS(PICKED_STEP) -> stall_all_waits(PICKED_STEP)
        :: else -> break
        fi
    od;
    if
    :: the_program.is_incomplete && !the_outcome.is_final ->
        the_outcome.kind = OPEN_INCOMPLETE;
        the_verdict.best_rank = (the_verdict.best_rank == NO_RANK ->
                                 KIND_COUNT + OPEN_INCOMPLETE : the_verdict.best_rank)
    :: else
    fi;
    skip
}

/* An access with no conflict needs no stall, unless it stands for the arrival after it. */
inline prepare_pick() {
    the_verdict.pick = pick;
    the_verdict.stalls_all_waits = stalls_all_waits;
    the_verdict.final_rank = (is_final -> rank : -1);
    the_step = PICKED_STEP;
    is_worth_running = !pick || (STEP(stall) && !the_plan.pairs_block && (!stalls_all_waits || STEP(kind) == DO_WAIT));
    if
    :: pick && is_worth_running && STEP(kind) == DO_ACCESS ->
        find_conflicts(STEP(object));
        is_worth_running = the_pair.count || STEP(stall) == STALL_WITH_ARRIVAL
    :: else
    fi;
    skip
}

/* A trail holds only SPIN's choices, so the last run is chosen too: the verifier may choose only the gravest. */
#define MAY_BE_FINAL(condition) (!the_outcome.is_verifier || (condition))

inline choose_run() {
    if
    :: !is_final ->
        do :: break :: pick < the_layout.steps -> pick++ od;
        if :: skip :: stalls_all_waits = true fi
    :: else ->
        do
        :: MAY_BE_FINAL(pick == the_verdict.best_pick) -> break
        :: MAY_BE_FINAL(pick < the_verdict.best_pick) -> pick++
        od;
        do
        :: MAY_BE_FINAL(rank == the_verdict.best_rank) -> break
        :: MAY_BE_FINAL(rank < the_verdict.best_rank) -> rank++
        od;
        if
        :: MAY_BE_FINAL(!the_verdict.best_stalls_all_waits)
        :: MAY_BE_FINAL(the_verdict.best_stalls_all_waits) -> stalls_all_waits = true
        fi
    fi
}

inline try_stalls() {
    atomic {
        if
        :: skip
        :: the_program.has_pairs -> pairs_block = true
        :: MAY_BE_FINAL(the_verdict.best_rank < NO_RANK) ->
            is_final = true;
            if
            :: MAY_BE_FINAL(!the_verdict.best_pairs_block)
            :: MAY_BE_FINAL(the_verdict.best_pairs_block) -> pairs_block = true
            fi
        fi;
        d_step { the_plan.pairs_block = pairs_block; make_plan() };
        d_step { prepare_search(); skip };
        choose_run();
        d_step { prepare_pick() };
        if :: is_worth_running -> d_step { repeat_run() } :: else fi;
        /* All other runs end in one state, so that SPIN need not store each. */
        d_step { pick = 0; stalls_all_waits = false; is_worth_running = false };
        is_final
    }
}

active proctype Checker() {
    int turns, pick;
    byte speaker, rank;
    bool is_decided, is_final, pairs_block, stalls_all_waits, is_worth_running;
    atomic {
        if
        :: d_step { the_outcome.is_verifier = true }; false /* going back undoes no d_step on what is hidden */
        :: d_step {
            begin_program();
            begin_footprint(PLAIN_FOOTPRINT(FORM_WHOLE, MBARRIER_SIZE), 0);
            add_run(0, MBARRIER_SIZE, ALL_THE_LANES);
            the_verdict.best_rank = NO_RANK
        }
        fi
    };
    hear_model();
    timeout;
    d_step { end_hearing() };
    if
    :: is_decided
    :: else ->
#ifdef FULL
        d_step { make_plan() };
        d_step { prepare_search(); reset_run() };
        interleave_warps();
        the_search_has_failed
#else
        try_stalls()
#endif
    fi;
    d_step { conclude_with_outcome() }
}
