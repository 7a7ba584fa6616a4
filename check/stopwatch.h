/* With WARPSPIN_TIMES set, the seconds that each stage took go to standard error when the program ends. */
#ifndef WARPSPIN_CHECK_STOPWATCH_H
#define WARPSPIN_CHECK_STOPWATCH_H

#define STAGES(X)                                                                                                      \
    X(DECODE, "decode") X(RUN, "run") X(SURVEY, "survey") X(PLAN, "plan") X(SEARCH, "search") X(EXPLAIN, "explain")
#define AS_STAGE(id, name) STAGE_##id,
typedef enum { STAGE_NONE, STAGES(AS_STAGE) STAGE_END } Stage;

/* This thread's time counts toward `stage` from now on. */
void enter_stage(Stage stage);

#endif
