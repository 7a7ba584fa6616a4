/* The stages of a check. A check that is stopped at a limit names its stage. With WARPSPIN_TIMES set, the seconds that
 * each stage took go to standard error when the program ends. */
#ifndef WARPSPIN_CHECK_STOPWATCH_H
#define WARPSPIN_CHECK_STOPWATCH_H

#define STAGES(X)                                                                                                      \
    X(DECODE, "decode", "decoding the kernel")                                                                         \
    X(RUN, "run", "running the kernel")                                                                                \
    X(SURVEY, "survey", "splitting the grid into parts")                                                               \
    X(PLAN, "plan", "planning a model")                                                                                \
    X(SEARCH, "search", "SPIN searched")                                                                               \
    X(EXPLAIN, "explain", "replaying and explaining what SPIN found")
#define AS_STAGE(id, name, activity) STAGE_##id,
typedef enum { STAGE_NONE, STAGES(AS_STAGE) STAGE_END } Stage;

/* This thread's time counts toward `stage` from now on. */
void enter_stage(Stage stage);

#endif
