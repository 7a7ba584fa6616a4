/* The commands. Each gets its own name as argv[0] and returns a Status. */
#ifndef WARPSPIN_CLI_COMMANDS_H
#define WARPSPIN_CLI_COMMANDS_H
#include "base/diag.h"
#include "base/status.h"

int check_command(int argc, char **argv);
int explain_command(int argc, char **argv);
int diff_command(int argc, char **argv);
int suggest_command(int argc, char **argv);
int mutate_command(int argc, char **argv);
int merge_command(int argc, char **argv);
int extract_command(int argc, char **argv);
int model_command(int argc, char **argv);
int capture_command(int argc, char **argv);
int occupancy_command(int argc, char **argv);

/* Prints the error on stderr and returns STATUS_BAD_INPUT. */
int command_failed(const Diag *diag);

#endif
