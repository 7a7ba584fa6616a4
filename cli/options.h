/* The command line of every command. One table gives the parser and the help. */
#ifndef WARPSPIN_CLI_OPTIONS_H
#define WARPSPIN_CLI_OPTIONS_H
#include "check/check.h"
#include "reports/render.h"

enum { MOST_SHARDS = 10000 };

typedef struct {
    Strings inputs;
    const char *input; /* the last of them, or NULL */
    Strings rest;      /* nvcc's flags or, with no input, a program and its arguments */
    const char *kernel, *launch_path;
    const char *output; /* NULL for standard output */
    const char *baseline, *write_baseline, *keep;
    Format format;
    LaunchFlags launch_flags, sweeps;
    Strings defines;
    unsigned launches;        /* the most that a capture records; 0 if not chosen */
    unsigned devices;         /* that a capture pretends; 0 if not chosen */
    unsigned capture_seconds; /* 0 if not chosen */
    bool assume_unchanged, is_shard, wants_library;
    bool is_verbose;
    CheckOptions check;
} Options;

typedef enum {
    FOR_CHECK = 1 << 0,
    FOR_DIFF = 1 << 1,
    FOR_SUGGEST = 1 << 2,
    FOR_MUTATE = 1 << 3,
    FOR_EXTRACT = 1 << 4,
    FOR_MODEL = 1 << 5,
    FOR_OCCUPANCY = 1 << 6,
    FOR_CAPTURE = 1 << 7,
    FOR_MERGE = 1 << 8,
} CommandBit;

typedef struct {
    CommandBit bit;
    const char *usage, *description, *examples;
    Format last_format; /* it writes this one and those before it */
    /* Fills diag if it returns STATUS_BAD_INPUT. */
    Status (*run)(Arena *arena, Diag *diag, const Options *options);
    /* The command's report for a run that was stopped at a limit. NULL if it writes no report. */
    const char *(*render_stopped)(Arena *arena, const Report *report, Format format);
} Command;

/* Parses the arguments, then prints the help or runs the command, and prints the error if there is one. */
int command_run(const Command *command, int argc, char **argv);

/* The last value of a launch flag, or NULL. */
const char *launch_flag_value(const Options *options, const char *name);

#endif
