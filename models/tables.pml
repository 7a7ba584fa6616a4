/* ---- The search: its tables and its state ----
 *
 * Nearly all of the library runs inside d_steps, where an `if` takes the first option that can run. So its options are
 * tried in order, as in a chain of else-ifs. SPIN misreads a conditional expression in the argument of an inline, so
 * what takes one is a macro.
 *
 * The file that includes this one gives the ROOM_FOR_* sizes, and says with STATE whether SPIN keeps the state. */

#define ALL_THE_LANES (-1)

/* The tables are fixed before the search begins. They are records of arrays, because SPIN writes code for each element
 * of an array of records. */
typedef Layout {
    int steps; int processes; int warps; int sets; int objects; int classes; int flag_writes;
    int cluster_size;
    int flight;    /* the most signals on their way at once */
    byte has_fences;

    /* A process is a warp, or those of its lanes that block apart from the rest. A CTA's lifetime counts as a warp. */
    int first_step[ROOM_FOR_PROCESSES + 1];
    int warp_of_process[ROOM_FOR_PROCESSES];

    int cta_of_warp[ROOM_FOR_WARPS];
    int index_in_cta[ROOM_FOR_WARPS];
    /* The lanes of one set take part in the same synchronization, and so know the same. */
    int first_set[ROOM_FOR_WARPS + 1];
    int lanes_of_set[ROOM_FOR_SETS];

    int cta_of_object[ROOM_FOR_OBJECTS];
    int capacity[ROOM_FOR_OBJECTS];    /* of a pool */
    int first_phase[ROOM_FOR_OBJECTS]; /* in `quota` */
    int quota[ROOM_FOR_PHASES];        /* the steps that each phase of each object has */

    int cta_of_write[ROOM_FOR_FLAG_WRITES]
}
hidden Layout the_layout;

#define FOR_EACH_STEP(field) int field[ROOM_FOR_STEPS + 1];
typedef Steps {
    STEP_FIELDS(FOR_EACH_STEP)
    int process[ROOM_FOR_STEPS + 1];
    int warp_index[ROOM_FOR_STEPS + 1];
    byte is_local[ROOM_FOR_STEPS + 1]; /* it can neither block nor fail, but for a race */
    byte stall[ROOM_FOR_STEPS + 1]     /* STALL_* */
}
hidden Steps the_steps;

#define STALL_NEVER 0
#define STALL_ALONE 1
#define STALL_WITH_ARRIVAL 2 /* its stall stands for that of the next arrival, so it must outlast the watch */

#define FOR_EACH_CLASS(field) int field[ROOM_FOR_CLASSES];
typedef Classes {
    CLASS_FIELDS(FOR_EACH_CLASS)
#ifdef GRAPH
    int kin[ROOM_FOR_CLASSES]; /* the first class with the same lanes, unit and rivals */
#endif
    int last_step[ROOM_FOR_CLASSES]
}
hidden Classes the_classes;

#define FOR_EACH_CONFLICT(field) int field[ROOM_FOR_CONFLICTS];
typedef Conflicts { CONFLICT_FIELDS(FOR_EACH_CONFLICT) short reported[ROOM_FOR_CONFLICTS] }
hidden Conflicts the_conflicts;

/* Where the processes are. */
typedef Run {
    int next_step[ROOM_FOR_PROCESSES];
    int running;                  /* the process that goes on until it blocks */
    int flight[ROOM_FOR_FLIGHT];  /* the steps of the signals that are on their way */
    short cargo[ROOM_FOR_FLIGHT]; /* what each knows of the watched access */
    int flying;
    int committed[ROOM_FOR_WARPS]; /* wgmma groups */
    int held;                      /* the step that is stalled, or -1 */
    int delayed;                   /* the same, also after its release */
    byte holds_all_waits;          /* all the waits for its phase are stalled with it */
    byte is_over;                  /* nothing more can come of this run */
    byte has_stopped;              /* some warp has reached the end of what is known of it */
    byte is_crowded                /* a signal found no room in `flight` */
}
STATE Run the_run;

/* Barriers, flags and pools. A flag's or a named barrier's rounds are its phases. */
#ifdef GRAPH
#define PHASE_COUNT byte /* nothing counts from the start there */
#else
#define PHASE_COUNT int
#endif
typedef Objects {
    PHASE_COUNT phase[ROOM_FOR_OBJECTS];
    PHASE_COUNT taken[ROOM_FOR_OBJECTS]; /* steps in this phase so far */
    int expected[ROOM_FOR_OBJECTS]; /* a named barrier: what the first arrival of the round stated */
    int pending[ROOM_FOR_OBJECTS];  /* a named barrier: the arrivals so far. A pool: what is free. */
    int bytes[ROOM_FOR_OBJECTS];    /* a named barrier: a bit for each warp that has arrived */
    /* What the arrivals so far knew of the watched access: those from the object's own CTA, and those from others. */
    short gathered_near[ROOM_FOR_OBJECTS];
    short gathered_far[ROOM_FOR_OBJECTS];
    /* The same, of the phases that are complete. */
    short carried_near[ROOM_FOR_OBJECTS];
    short carried_far[ROOM_FOR_OBJECTS];
    byte is_live[ROOM_FOR_OBJECTS];
    byte is_seen[ROOM_FOR_OBJECTS] /* a wait has seen the last phase complete */
}
STATE Objects the_objects;

/* The place of a set or a write in an array that has an entry for each distance. */
#define DISTANCES 3
#define AT_DISTANCE(index, distance) (DISTANCES * (index) + (distance) - SCOPE_CTA)

/* Who knows what of the one access that is watched. Of the sets, the last stands for the one lane whose part it is. */
typedef Watch {
    int step; /* or -1 */
    int flag_write; /* for the write of a flag, the step of its value side; or -1 */
    int undecided;  /* the first of its conflicts that may still fail */
    byte has_begun;
    byte has_signalled; /* a copy: its signal has been sent */
    byte is_informed[ROOM_FOR_WARPS]; /* some of the warp's lanes may know something */
    short knows[ROOM_FOR_SETS + 1];
    short fenced[DISTANCES * (ROOM_FOR_SETS + 1)]; /* what a relaxed write would release */
    short heard[DISTANCES * (ROOM_FOR_SETS + 1)];  /* what a fence would acquire */
    short told[DISTANCES * ROOM_FOR_FLAG_WRITES]   /* what each write of a flag released */
}
STATE Watch the_watch;

/* The step at hand, and what is worked out about it. None of this outlasts a d_step. */
hidden int the_step;
typedef Scratch {
    int object;
    int slot; /* in `flight`, if the step is a signal that lands; or -1 */
    int status;
    int violation;
    int known_at_race;
    int distance; /* to the other end of what the step sends or hears */
    int news;     /* what it sends */
    int member[WARP_SIZE + 2]; /* the sets of its lanes */
    int members;
    byte saw_early_step
}
hidden Scratch the_scratch;

/* `for` takes only plain variables. */
hidden int each_process, each_warp, each_set, each_member, each_object, each_class, each_conflict, each_step;
hidden int each_write, each_slot, each_scope;

#define STEP(field) the_steps.field[the_step]
#define STEP_HAS(flag) ((STEP(flags) & (flag)) != 0)
#define OBJECT(field) the_objects.field[the_scratch.object]
#define CTA_OF_STEP(step) the_layout.cta_of_warp[the_steps.warp_index[step]]
#define END_OF_PROCESS(process) the_layout.first_step[(process) + 1]
#define HAS_ENDED(process) (the_run.next_step[process] == END_OF_PROCESS(process))
#define HAS_RUN(step) (the_run.next_step[the_steps.process[step]] > (step))

#define IN_ONE_CLUSTER(a, b) ((a) / the_layout.cluster_size == (b) / the_layout.cluster_size)
#define ACROSS_CTAS(a, b) (IN_ONE_CLUSTER(a, b) -> SCOPE_CLUSTER : SCOPE_GPU)
#define DISTANCE(a, b) ((a) == (b) -> SCOPE_CTA : ACROSS_CTAS(a, b))
