#include "cli/words.h"

#include "cli/commands.h"
#include "cli/options.h"
#include <getopt.h>
#include <stdio.h>
#include <string.h>

enum { OPERAND = 1, LONG_FLAG = 256 };

static const struct option *known_flags(Arena *arena, const PlainCommand *command) {
    VEC(struct option) known = {0};
    VEC_PUSH(arena, known, (struct option){"help", no_argument, NULL, 'h'});
    for (const LaunchFlagInfo *const *table = command->tables; *table; table++)
        for (const LaunchFlagInfo *flag = *table; flag->name; flag++)
            VEC_PUSH(arena, known,
                     (struct option){flag->name, flag->placeholder != NULL, NULL, LONG_FLAG + (int)known.count});
    VEC_PUSH(arena, known, (struct option){0});
    return known.at;
}

static bool split(Arena *arena, Diag *diag, const PlainCommand *command, int argc, char **argv, Words *words,
                  bool *help) {
    const struct option *known = known_flags(arena, command);
    while (optind < argc) {
        const char *word = argv[optind];
        int code = getopt_long(argc, argv, command->operand_ends_flags ? "+:o:h" : "-:o:h", known, NULL);
        if (code == -1) break;
        if (code == ':') return diag_error(diag, NOWHERE, "%s needs a value", word);
        if (code == '?')
            return diag_error(diag, NOWHERE, "cannot use '%s'; `warpspin %s --help` lists the options", word, argv[0]);
        if (code == 'h')
            *help = true;
        else if (code == OPERAND)
            VEC_PUSH(arena, words->operands, optarg);
        else
            VEC_PUSH(arena, words->flags, (LaunchFlag){code == 'o' ? "output" : known[code - LONG_FLAG].name, optarg});
    }
    while (optind < argc) VEC_PUSH(arena, words->operands, argv[optind++]);
    return true;
}

static void print_usage(Arena *arena, const PlainCommand *command) {
    printf("%s\noptions:\n", command->usage);
    for (const LaunchFlagInfo *const *table = command->tables; *table; table++)
        for (const LaunchFlagInfo *flag = *table; flag->name; flag++)
            print_flag(arena, flag->name, flag->placeholder, flag->help);
    print_flag(arena, "help", NULL, "print this (also -h)");
}

int plain_command_run(const PlainCommand *command, int argc, char **argv) {
    Arena *arena = arena_new();
    Diag diag = {0};
    Words words = {0};
    bool help = false, done = split(arena, &diag, command, argc, argv, &words, &help);
    if (done && help) print_usage(arena, command);
    if (done && !help) done = command->run(arena, &diag, &words);
    arena_free(arena);
    return done ? EXIT_SUCCESS : command_failed(&diag);
}
