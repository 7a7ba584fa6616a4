/* A command line split into flags and operands, for the commands that give their flags a meaning themselves. */
#ifndef WARPSPIN_CLI_WORDS_H
#define WARPSPIN_CLI_WORDS_H
#include "extract/launch/launch.h"

typedef struct {
    LaunchFlags flags;
    Strings operands;
} Words;

typedef struct {
    const char *usage;               /* the help's text above the flags */
    const LaunchFlagInfo *tables[3]; /* ended by NULL; --help is added */
    bool operand_ends_flags;
    /* Fills diag if it fails. */
    bool (*run)(Arena *arena, Diag *diag, const Words *words);
} PlainCommand;

/* Prints the help or runs the command, prints the error if there is one, and returns the exit status. */
int plain_command_run(const PlainCommand *command, int argc, char **argv);

#endif
