#include "base/version.h"
#include "cli/commands.h"
#include "cli/spelling.h"
#include "reports/wording.h"
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <unistd.h>

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"check", check_command, "look for deadlocks, races and misused barriers in every schedule of a launch"},
    {"explain", explain_command, "say what a kind of finding or an assumption means, and what to change"},
    {"diff", diff_command, "say what a change did to the protocol and the findings"},
    {"suggest", suggest_command, "find small edits of the protocol that remove every error"},
    {"mutate", mutate_command, "break each synchronization instruction in turn, and see which matter"},
    {"merge", merge_command, "join the reports of the shards of a check or a mutate"},
    {"capture", capture_command, "record the PTX and the launches of a CUDA program, with no GPU"},
    {"extract", extract_command, "write a launch's synchronization skeleton, as XML"},
    {"model", model_command, "write a launch's Promela model"},
    {"occupancy", occupancy_command, "say how many CTAs fit on an SM, and what limits them"},
};

static void print_help(FILE *to) {
    fputs("warpspin is a model checker for the barrier protocols of GPU kernels.\n\n"
          "usage: warpspin COMMAND [ARGUMENTS]\n\ncommands:\n",
          to);
    for (size_t i = 0; i < LENGTH(commands); i++) fprintf(to, "  %-11s%s\n", commands[i].name, commands[i].summary);
    fputs("\nexamples:\n"
          "  warpspin check kernel.cu --block 256 --arg 2=8      one launch of a kernel\n"
          "  warpspin check -- ./gemm --m=512                    every launch of a program, with no GPU\n\n"
          "exit status: 0 verified, 1 violation, 2 bad usage or input, 3 inconclusive\n"
          "`warpspin COMMAND --help` describes a command, and `warpspin --version` prints the version.\n",
          to);
}

int command_failed(const Diag *diag) {
    Arena *arena = arena_new();
    for (char *rest = arena_strdup(arena, diag->text); rest;)
        fprintf(stderr, "%s\n", printable(arena, strsep(&rest, "\n")));
    arena_free(arena);
    return STATUS_BAD_INPUT;
}

static int dispatch(Diag *diag, int argc, char **argv) {
    if (argc < 2) {
        print_help(stderr);
        return STATUS_BAD_INPUT;
    }
    bool wants_help = g_str_equal(argv[1], "help") || g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "-h");
    if (wants_help && argc == 2) {
        print_help(stdout);
        return EXIT_SUCCESS;
    }
    if (g_str_equal(argv[1], "--version")) {
        puts("warpspin " WARPSPIN_VERSION);
        return EXIT_SUCCESS;
    }
    char *name = argv[wants_help ? 2 : 1];
    for (size_t i = 0; i < LENGTH(commands); i++) {
        if (!g_str_equal(name, commands[i].name)) continue;
        return wants_help ? commands[i].run(2, (char *[]){name, "--help", NULL}) : commands[i].run(argc - 1, argv + 1);
    }
    Arena *arena = arena_new();
    Strings names = {0};
    for (size_t i = 0; i < LENGTH(commands); i++) VEC_PUSH(arena, names, commands[i].name);
    diag_error(diag, NOWHERE, "unknown command '%s'%s; `warpspin --help` lists the commands", name,
               did_you_mean(arena, name, "", names));
    arena_free(arena);
    return command_failed(diag);
}

/* A stream that was closed must not lend its number to a file. Writing to it still fails. */
static void hold_standard_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
}

int main(int argc, char **argv) {
    hold_standard_streams();
    Diag diag = {0};
    int status = dispatch(&diag, argc, argv);
    if (status == STATUS_BAD_INPUT || (fflush(stdout) == 0 && !ferror(stdout))) return status;
    diag_error(&diag, NOWHERE, "cannot write to standard output: %s", g_strerror(errno));
    return command_failed(&diag);
}
