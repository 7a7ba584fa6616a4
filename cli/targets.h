/* From a command's input and flags to the launches that it is about. */
#ifndef WARPSPIN_CLI_TARGETS_H
#define WARPSPIN_CLI_TARGETS_H
#include "check/workload/workload.h"
#include "cli/input.h"

typedef struct {
    Subject subject;
    const char *sweep;       /* the swept values, or NULL */
    bool is_preferred_shape; /* the launch before it, with its preferred cluster */
    const char *ptx_file;    /* where the module was read; it lasts as long as the input is open */
    Strings notes;           /* of the input, and of each launch that this one stands for */
    Strings notes_if_alone;  /* those that do not hold once its workload is checked */
    Strings gaps;            /* of the input, on the last target only */
    uint32_t preferred;      /* 1 + the index of the same launch with its preferred cluster, or 0 */
    const char *arguments;   /* as Report.arguments */
} Target;

typedef struct {
    VEC(Target) list;           /* never empty; a sweep comes smallest first */
    VEC(Subject) others;        /* the launches of a capture that --kernel leaves out */
    VEC(HostProcess) processes; /* their entries are those of `list`, and then those of `others` */
    Strings inputs;             /* the files that were read */
    const char *identity;       /* for a shard: equal wherever the same is checked */
} Targets;

/* Reads and completes every launch, so that bad input is refused before any search. */
bool targets_read(Arena *arena, Diag *diag, const Options *options, const Input *input, Targets *targets);
/* For a command that handles one launch, which is then the first of the list. */
bool targets_are_one(Diag *diag, const Options *options, const Targets *targets);

/* Opens the input, reads it, closes it, and makes sure that the output can be written. */
bool targets_load(Arena *arena, Diag *diag, const Options *options, Targets *targets);
bool targets_load_one(Arena *arena, Diag *diag, const Options *options, Targets *targets);

/* Every launch of the list is wanted and reported. */
Agenda targets_agenda(Arena *arena, const Targets *targets, const CheckOptions *options);
/* Adds to a report what the target knows of its launch. */
void target_describe(Arena *arena, const Target *target, Report *report);

#endif
