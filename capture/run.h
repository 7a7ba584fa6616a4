/* One run of a program with the capture library inside it. */
#ifndef WARPSPIN_CAPTURE_RUN_H
#define WARPSPIN_CAPTURE_RUN_H
#include "base/diag.h"
#include "base/vec.h"

typedef struct {
    const char *folder; /* absolute; launches and the program's output are added to it */
    const char *kernel, *label;
    unsigned arch, sms, devices; /* 0 for the default */
    unsigned launches, seconds;
    const char *time_flag; /* the one that gave `seconds` */
    bool assume_unchanged;
} CaptureSettings;

typedef struct {
    bool registered, full; /* as EVENT_REGISTERED and EVENT_FULL */
    bool ended_by_signal, timed_out, failed;
    Strings problems, other_kernels, unchecked, workloads;
    Strings unrecorded;       /* the problems that no workload has yet */
    Strings unlaunched;       /* only where the program had read results */
    const char *ending;       /* "exited with status 1" */
    const char *missing_call; /* the one that the loader could not find, where no runtime is installed; or NULL */
    const char *last_output;  /* the program's last line, or NULL */
} CaptureOutcome;

/* `argv` ends with NULL. It fails only if the program cannot be started. */
bool capture_run(Arena *arena, Diag *diag, const CaptureSettings *settings, const char *const *argv,
                 CaptureOutcome *outcome);

#endif
