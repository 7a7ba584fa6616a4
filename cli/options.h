/* The command line of check, extract and model. One table gives the parser and the help. */
#ifndef WARPSPIN_CLI_OPTIONS_H
#define WARPSPIN_CLI_OPTIONS_H
#include "check/check.h"
#include "reports/render.h"

typedef struct {
    const char *input, *kernel, *launch_path;
    const char *output; /* NULL for standard output */
    const char *baseline, *write_baseline;
    Format format;
    LaunchFlags launch_flags;
    Strings defines;
    CheckOptions check;
} Options;

typedef enum { FOR_CHECK = 1, FOR_EXTRACT = 2, FOR_MODEL = 4 } CommandBit;

typedef struct {
    CommandBit bit;
    const char *description, *examples;
    /* Fills diag if it returns STATUS_BAD_INPUT. */
    Status (*run)(Arena *arena, Diag *diag, const Options *options);
} Command;

/* Parses the arguments, then prints the help or runs the command, and prints the error if there is one. */
int command_run(const Command *command, int argc, char **argv);

/* One flag's line of a command's help. `placeholder` is NULL for a switch. */
void print_flag(Arena *arena, const char *name, const char *placeholder, const char *help);

#endif
