/* ---- Where the warps are, and what can go wrong ---- */

int at[ROOM(AGENTS)];      /* the next step of each */
int flight[ROOM(FLIGHT)];  /* signals that are on their way */
short cargo[ROOM(FLIGHT)]; /* what each knows of the watched access */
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
#define EARLY_ARRIVAL 19
#define ARRIVED_THEN_WAITS 20

#ifdef WARNINGS
#define WANTED(rule) model.want[rule]
#define IS_ASSERTED true
#else
#define WANTED(rule) 0
#define IS_ASSERTED (my.trouble < REORDERING)
#endif
