/* ---- What `spin -t` prints: the last statements of each warp that has a part in the outcome ---- */

#define STATEMENTS_SHOWN 4

typedef Shown {
    int left[ROOM_FOR_WARPS]; /* statements */
    int latest[ROOM_FOR_WARPS];
    byte is_shown[ROOM_FOR_OPS]
}
hidden Shown the_shown;

inline print_statement(its_op) {
    if
    :: the_program.ctas > 1 ->
        printf("CTA %d warp %d", CTA_OF_WARP(the_ops.warp_index[its_op]), INDEX_OF_WARP(the_ops.warp_index[its_op]))
    :: else -> printf("warp %d", the_ops.warp_index[its_op])
    fi;
    if
    :: the_ops.ptx_line[its_op] ->
        printf("PTX %d, line %d: %e", the_ops.ptx_line[its_op], the_ops.line[its_op], the_ops.name[its_op])
    :: else -> printf("line %d: %e", the_ops.line[its_op], the_ops.name[its_op])
    fi
}

#define STATEMENT_OF(op) the_ops.statement[op]
#define HAS_PART(op) (op && the_ops.warp_index[op] == each_warp)

inline choose_statements() {
    for (each_warp : 0 .. the_program.warps - 1) {
        the_shown.left[each_warp] = STATEMENTS_SHOWN *
            (HAS_PART(the_outcome.op) || HAS_PART(the_outcome.watched) || HAS_PART(the_outcome.delayed))
    };
    for (each_op : 0 .. the_undisturbed.clock - 1) {
        the_op = the_undisturbed.op_at[the_undisturbed.clock - each_op];
        each_warp = OP(warp_index);
        if
        :: the_shown.left[each_warp] && OP(step) && HAS_RUN(OP(step) - 1) &&
           OP(statement) != the_shown.latest[each_warp] &&
           OP(statement) != STATEMENT_OF(the_outcome.op) ->
            the_shown.latest[each_warp] = OP(statement);
            the_shown.left[each_warp]--;
            the_shown.is_shown[the_op] = true
        :: else
        fi
    }
}

#define IS_STILL_HELD (the_outcome.delayed && !HAS_RUN(the_ops.step[the_outcome.delayed] - 1))

/* The steps that have run, in the order of the undisturbed run, are a schedule that leads to the outcome. */
inline print_schedule() {
    choose_statements();
    /* A statement that is held up stands right after the last that its warp has run. */
    each_item = 0;
    for (each_op : 1 .. the_undisturbed.clock) {
        the_op = the_undisturbed.op_at[each_op];
        each_item = (the_shown.is_shown[the_op] && OP(warp_index) == the_ops.warp_index[the_outcome.delayed] ->
                     each_op : each_item)
    };
    for (each_op : 0 .. the_undisturbed.clock) {
        the_op = the_undisturbed.op_at[each_op];
        if
        :: the_shown.is_shown[the_op] ->
            print_statement(the_op);
            if
            :: the_outcome.watched && OP(statement) == STATEMENT_OF(the_outcome.watched) ->
                printf("<- nothing orders this before the last step\n")
            :: the_outcome.delayed && OP(statement) == STATEMENT_OF(the_outcome.delayed) ->
                printf("<- this is delayed\n")
            :: else -> printf("\n")
            fi
        :: else
        fi;
        if
        :: each_op == each_item && IS_STILL_HELD ->
            print_statement(the_outcome.delayed);
            printf("<- the warp is delayed before this\n")
        :: else
        fi
    };
    if
    :: the_outcome.op ->
        print_statement(the_outcome.op);
        printf("<- here\n")
    :: else
    fi
}

#define OP_AT_PROCESS the_plan.op_of_step[the_run.next_step[each_process]]

inline print_blocked_warps() {
    for (each_process : 0 .. the_layout.processes - 1) {
        if
        :: !HAS_ENDED(each_process) && OP_AT_PROCESS && the_steps.kind[the_run.next_step[each_process]] != DO_AFTER ->
            print_statement(OP_AT_PROCESS);
            printf("<- waits for ever\n")
        :: else
        fi
    }
}

/* The verifier names the assertion that fails, so there is one for each outcome. */
#define OUTCOME_NAMES(X) \
    X(KIND_DEADLOCK, deadlock) X(KIND_BARRIER_MISMATCH, barrier_mismatch) \
    X(KIND_MBARRIER_UNINITIALIZED, mbarrier_uninitialized) \
    X(KIND_MBARRIER_OVERFLOW, mbarrier_overflow) X(KIND_MBARRIER_PHASE_OVERRUN, mbarrier_phase_overrun) \
    X(KIND_SHARED_RACE, shared_race) X(KIND_GLOBAL_RACE, global_race) X(KIND_TMEM_RACE, tmem_race) \
    X(KIND_TENSORMAP_RACE, tensormap_race) X(KIND_REGISTER_RACE, register_race) \
    X(KIND_MISSING_PROXY_FENCE, missing_proxy_fence) \
    X(KIND_TMEM_MULTIPLE_DEALLOC, tmem_multiple_dealloc) X(KIND_TMEM_USE_AFTER_DEALLOC, tmem_use_after_dealloc) \
    X(KIND_TMEM_UNALLOCATED, tmem_unallocated) X(KIND_TMEM_LEAK, tmem_leak) \
    X(KIND_TMEM_PAIR_MISMATCH, tmem_pair_mismatch) \
    X(KIND_EARLY_EXIT, early_exit) X(KIND_OUT_OF_BOUNDS, out_of_bounds) X(KIND_LAUNCH_TOO_SMALL, launch_too_small) \
    X(KIND_UNINITIALIZED_READ, uninitialized_read) \
    X(KIND_FAILED_ASSERT, failed_assert)
#define AS_OUTCOME_FIELD(kind, name) byte name[1];
typedef Found { OUTCOME_NAMES(AS_OUTCOME_FIELD) byte inconclusive[1]; byte refused[1] }
hidden Found the_finding;

/* In the verifier the assertion fails. At the end of a replay SPIN would list every element of the library's tables,
 * and the only way to stop it is an index that is out of range. */
#define FAIL_AS(name) \
    the_finding.name[0] = the_outcome.is_verifier; \
    assert(!the_finding.name[0]); \
    the_finding.name[!the_outcome.is_verifier] = false
#define AS_FAILURE(its_kind, name) :: the_outcome.kind == its_kind -> printf(#name); printf("\n"); FAIL_AS(name)

inline print_reason() {
    if
    :: the_outcome.kind == OPEN_OTHER_ORDER ->
        printf("this step can meet another phase or value; `warpspin check` follows such schedules\n")
    :: the_outcome.kind == OPEN_DATA ->
        printf("these two accesses race if some input makes them collide, which only the PTX can tell\n")
    :: the_outcome.kind == OPEN_UNKNOWN -> printf("nothing is known of what these lanes do next\n")
    :: the_outcome.kind == OPEN_INCOMPLETE ->
        printf("there is no error, but the model is incomplete or relies on an assumption that is not made\n")
    :: the_outcome.kind == REFUSAL_OPERAND ->
        printf("line %d: an operand is out of range or of the wrong sort\n", the_outcome.line)
    :: the_outcome.kind == REFUSAL_LANES ->
        printf("line %d: these lanes cannot take this statement\n", the_outcome.line)
    :: the_outcome.kind == REFUSAL_PLACE ->
        printf("line %d: a step must be between begin_kernel and end_kernel, with one process for a warp\n",
               the_outcome.line)
    :: the_outcome.kind == REFUSAL_SIZE ->
        printf("the model is larger than the library's tables; double ROOM, and the depth after -m\n")
    :: the_outcome.kind == REFUSAL_RUNS ->
        printf("the model has several ways to go on; each `if` and `do` must have one option that can run\n")
    :: else -> printf("the model blocks after line %d; only the library's steps can wait\n", the_outcome.line)
    fi
}

inline conclude_with_outcome() {
    if
    :: the_outcome.kind >= REFUSAL_OPERAND
    :: else ->
        print_schedule();
        if :: the_outcome.kind == KIND_DEADLOCK && !the_outcome.op -> print_blocked_warps() :: else fi
    fi;
    printf("(SPIN ends this replay with an indexing error, so as not to list the library's tables.)\n");
    if
    :: the_outcome.kind >= REFUSAL_OPERAND -> printf("refused:"); print_reason(); FAIL_AS(refused)
    :: the_outcome.kind >= KIND_COUNT -> printf("inconclusive:"); print_reason(); FAIL_AS(inconclusive)
    :: else ->
        if :: the_outcome.is_warning -> printf("warning:") :: else -> printf("error:") fi;
        if OUTCOME_NAMES(AS_FAILURE) fi
    fi;
    skip
}
