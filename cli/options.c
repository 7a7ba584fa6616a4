#include "cli/options.h"

#include "cli/commands.h"
#include "reports/wording.h"
#include <getopt.h>
#include <glib.h>
#include <stdio.h>

enum { FOR_ALL = FOR_CHECK | FOR_EXTRACT | FOR_MODEL, HELP_COLUMN = 28, MOST_SHARDS = 10000 };

#define OPTIONS(X)                                                                                                     \
    X(KERNEL, "kernel", "NAME", FOR_ALL, "the kernel: any unambiguous part of its demangled name")                     \
    X(LAUNCH, "launch", "FILE.xml", FOR_ALL, "take the launch of a PTX file from this file; launch flags override it") \
    X(DEFINE, "define", "NAME[=VALUE]", FOR_ALL, "set a macro of a sketch")                                            \
    X(OUTPUT, "output", "PATH", FOR_ALL, "write there, not to standard output (also -o)")                              \
    X(FORMAT, "format", "FORMAT", FOR_CHECK, "the form of the report")                                                 \
    X(BASELINE, "baseline", "FILE", FOR_CHECK, "accept the findings that this file lists")                             \
    X(WRITE_BASELINE, "write-baseline", "FILE", FOR_CHECK, "list this run's findings in a baseline")                   \
    X(SEARCH, "search", "stall|full|swarm", FOR_CHECK | FOR_MODEL,                                                     \
      "delay one step (the default), try all interleavings, or sample them")                                           \
    X(ASSUME, "assume", "NAME", FOR_ALL, "rely on an assumption without a warning")                                    \
    X(NO_ASSUME, "no-assume", "NAME", FOR_ALL, "report what needs an assumption")                                      \
    X(STRICT, "strict", NULL, FOR_ALL, "report all that the PTX ISA does not promise, except what --assume names")     \
    X(TIMEOUT, "timeout", "SECONDS", FOR_ALL, "the time for each launch")                                              \
    X(MEMORY, "memory", "MIB", FOR_CHECK, "the memory for a search")                                                   \
    X(MAX_SCENARIOS, "max-scenarios", "N", FOR_CHECK, "the most scenarios of one launch")                              \
    X(JOBS, "jobs", "N", FOR_CHECK, "how many searches run at once")                                                   \
    X(SHARD, "shard", "I/N", FOR_CHECK, "do the I-th of N shares of the work")                                         \
    X(NO_CACHE, "no-cache", NULL, FOR_CHECK, "neither read nor write the cache of searches")                           \
    X(HELP, "help", NULL, FOR_ALL, "print this (also -h)")

#define AS_OPTION_ID(id, name, placeholder, commands, help) OPTION_##id,
#define AS_OPTION_ROW(id, name, placeholder, commands, help) {name, placeholder, commands, help},
typedef enum { OPTIONS(AS_OPTION_ID) OPTION_COUNT } OptionId;
static const struct {
    const char *name, *placeholder;
    unsigned commands;
    const char *help;
} option_table[] = {OPTIONS(AS_OPTION_ROW)};

/* getopt_long returns FIRST_CODE plus an OptionId, or plus OPTION_COUNT and an index into launch_flag_table. */
enum { FIRST_CODE = 256, POSITIONAL = 1 };

typedef struct {
    Arena *arena;
    Diag *diag;
    const char *command_name;
    Options options;
    bool strict, help;
    Stances chosen;
    bool is_chosen[ASSUMPTION_END];
} Parsing;

static const char *format_names(Arena *arena) {
    Strings names = {0};
    for (Format format = 0; format < FORMAT_COUNT; format++) VEC_PUSH(arena, names, format_name(format));
    return joined(arena, names, ", ");
}

static unsigned *limit_of(CheckOptions *check, OptionId id) {
    switch (id) {
    case OPTION_TIMEOUT: return &check->timeout_seconds;
    case OPTION_MEMORY: return &check->memory_mib;
    case OPTION_MAX_SCENARIOS: return &check->max_scenarios;
    case OPTION_JOBS: return &check->jobs;
    default: return NULL;
    }
}

static bool take_limit(Parsing *parsing, OptionId id, const char *value) {
    const guint64 most = id == OPTION_JOBS ? 1024 : 1000000;
    guint64 number;
    if (!g_ascii_string_to_unsigned(value, 10, 1, most, &number, NULL))
        return diag_error(parsing->diag, NOWHERE, "--%s takes a whole number from 1 to %u, not '%s'",
                          option_table[id].name, (unsigned)most, value);
    *limit_of(&parsing->options.check, id) = (unsigned)number;
    return true;
}

static bool take_stance(Parsing *parsing, const char *name, Stance stance) {
    Assumption assumption = assumption_named(name);
    if (assumption == ASSUME_NOTHING)
        return diag_error(parsing->diag, NOWHERE, "unknown assumption '%s'; `warpspin %s --help` lists them", name,
                          parsing->command_name);
    parsing->chosen.of[assumption] = stance;
    parsing->is_chosen[assumption] = true;
    return true;
}

static bool take_search(Parsing *parsing, const char *name) {
    SearchKind *search = &parsing->options.check.search;
    for (*search = 0; *search < SEARCH_KIND_COUNT; ++*search)
        if (g_str_equal(name, search_name(*search))) return true;
    return diag_error(parsing->diag, NOWHERE, "--search takes stall, full or swarm, not '%s'", name);
}

static bool take_shard(Parsing *parsing, const char *value) {
    g_auto(GStrv) parts = g_strsplit(value, "/", 2);
    guint64 index, count;
    if (g_strv_length(parts) != 2 || !g_ascii_string_to_unsigned(parts[1], 10, 1, MOST_SHARDS, &count, NULL) ||
        !g_ascii_string_to_unsigned(parts[0], 10, 1, count, &index, NULL))
        return diag_error(parsing->diag, NOWHERE, "--shard takes I/N, with I from 1 to N and N up to %d, not '%s'",
                          MOST_SHARDS, value);
    parsing->options.check.shard = (unsigned)index - 1;
    parsing->options.check.shards = (unsigned)count;
    return true;
}

static bool take_once(Parsing *parsing, OptionId id, const char **field, const char *value) {
    if (*field) return diag_error(parsing->diag, NOWHERE, "--%s is given twice", option_table[id].name);
    *field = value;
    return *value || diag_error(parsing->diag, NOWHERE, "--%s needs a value", option_table[id].name);
}

static bool take_option(Parsing *parsing, OptionId id, const char *value) {
    Options *options = &parsing->options;
    switch (id) {
    case OPTION_KERNEL: return take_once(parsing, id, &options->kernel, value);
    case OPTION_LAUNCH: return take_once(parsing, id, &options->launch_path, value);
    case OPTION_OUTPUT: return take_once(parsing, id, &options->output, value);
    case OPTION_BASELINE: return take_once(parsing, id, &options->baseline, value);
    case OPTION_WRITE_BASELINE: return take_once(parsing, id, &options->write_baseline, value);
    case OPTION_ASSUME: return take_stance(parsing, value, STANCE_ASSUME);
    case OPTION_NO_ASSUME: return take_stance(parsing, value, STANCE_REPORT);
    case OPTION_DEFINE: VEC_PUSH(parsing->arena, options->defines, value); return true;
    case OPTION_STRICT: parsing->strict = true; return true;
    case OPTION_HELP: parsing->help = true; return true;
    case OPTION_FORMAT:
        options->format = format_named(value);
        return options->format != FORMAT_COUNT ||
               diag_error(parsing->diag, NOWHERE, "unknown format '%s'; the formats are %s", value,
                          format_names(parsing->arena));
    case OPTION_SEARCH: return take_search(parsing, value);
    case OPTION_SHARD: return take_shard(parsing, value);
    case OPTION_NO_CACHE: options->check.use_cache = false; return true;
    default: return take_limit(parsing, id, value);
    }
}

static bool take_input(Parsing *parsing, const char *input) {
    if (parsing->options.input)
        return diag_error(parsing->diag, NOWHERE, "%s takes one input, but got '%s' and '%s'", parsing->command_name,
                          parsing->options.input, input);
    parsing->options.input = input;
    return true;
}

static const struct option *long_options(Arena *arena, const Command *command) {
    VEC(struct option) options = {0};
    for (int id = 0; id < OPTION_COUNT; id++)
        if (option_table[id].commands & command->bit)
            VEC_PUSH(arena, options,
                     (struct option){option_table[id].name, !!option_table[id].placeholder, NULL, FIRST_CODE + id});
    int code = FIRST_CODE + OPTION_COUNT;
    for (const LaunchFlagInfo *flag = launch_flag_table; flag->name; flag++)
        VEC_PUSH(arena, options, (struct option){flag->name, !!flag->placeholder, NULL, code++});
    VEC_PUSH(arena, options, (struct option){0});
    return options.at;
}

/* `word` is the argument that getopt_long was reading. */
static bool take_code(Parsing *parsing, int code, const char *word) {
    switch (code) {
    case POSITIONAL: return take_input(parsing, optarg);
    case 'o': return take_option(parsing, OPTION_OUTPUT, optarg);
    case 'h': return take_option(parsing, OPTION_HELP, "");
    case ':': return diag_error(parsing->diag, NOWHERE, "%s needs a value", word);
    case '?':
        if (optopt >= FIRST_CODE)
            return diag_error(parsing->diag, NOWHERE, "%.*s takes no value", (int)strcspn(word, "="), word);
        return diag_error(parsing->diag, NOWHERE, "unknown option '%s'; `warpspin %s --help` lists the options", word,
                          parsing->command_name);
    default: break;
    }
    int index = code - FIRST_CODE;
    if (index < OPTION_COUNT) return take_option(parsing, (OptionId)index, optarg);
    VEC_PUSH(parsing->arena, parsing->options.launch_flags,
             (LaunchFlag){launch_flag_table[index - OPTION_COUNT].name, optarg});
    return true;
}

static bool parse(Parsing *parsing, const Command *command, int argc, char **argv) {
    const struct option *known = long_options(parsing->arena, command);
    Options *options = &parsing->options;
    while (optind < argc) {
        const char *word = argv[optind];
        int code = getopt_long(argc, argv, "-:o:h", known, NULL);
        if (code == -1) break;
        if (!take_code(parsing, code, word)) return false;
    }
    for (; optind < argc; optind++)
        if (!take_input(parsing, argv[optind])) return false;
    if (g_strcmp0(options->output, "-") == 0) options->output = NULL;
    if (parsing->strict) options->check.stances = stances_default(true);
    for (Assumption assumption = 1; assumption < ASSUMPTION_END; assumption++)
        if (parsing->is_chosen[assumption]) options->check.stances.of[assumption] = parsing->chosen.of[assumption];
    return parsing->help || options->input ||
           diag_error(parsing->diag, NOWHERE, "%s needs an input: a PTX file, a capture folder, a launch or a skeleton",
                      parsing->command_name);
}

static void print_entry(const char *term, const char *help) {
    if (strlen(term) >= HELP_COLUMN)
        printf("  %s\n  %*s%s\n", term, HELP_COLUMN, "", help);
    else
        printf("  %-*s%s\n", HELP_COLUMN, term, help);
}

void print_flag(Arena *arena, const char *name, const char *placeholder, const char *help) {
    print_entry(arena_printf(arena, "--%s %s", name, placeholder ? placeholder : ""), help);
}

static void print_help(Arena *arena, const Command *command, const char *name) {
    printf("usage: warpspin %s INPUT [OPTIONS]\n\n%s\n"
           "INPUT is a PTX file, a capture folder, a launch XML file, a skeleton or a sketch "
           "(FILE.pml).\n\nexamples:\n%s\noptions:\n",
           name, command->description, command->examples);
    CheckOptions defaults = check_default_options();
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        if (!(option_table[id].commands & command->bit)) continue;
        const char *help = option_table[id].help;
        const unsigned *limit = limit_of(&defaults, id);
        if (limit && *limit) help = arena_printf(arena, "%s (default %u)", help, *limit);
        if (id == OPTION_FORMAT) help = arena_printf(arena, "%s: %s", help, format_names(arena));
        print_flag(arena, option_table[id].name, option_table[id].placeholder, help);
    }
    puts("\nlaunch flags:");
    for (const LaunchFlagInfo *flag = launch_flag_table; flag->name; flag++)
        print_flag(arena, flag->name, flag->placeholder, flag->help);
    if (command->bit == FOR_CHECK)
        print_flag(arena, "arg", "INDEX=LOW..HIGH[:STEP]", "check each value, and name the smallest that fails");
    puts("\nassumptions:");
    for (Assumption assumption = 1; assumption < ASSUMPTION_END; assumption++)
        print_entry(assumption_info(assumption)->name, assumption_info(assumption)->meaning);
}

int command_run(const Command *command, int argc, char **argv) {
    Arena *arena = arena_new();
    Diag diag = {0};
    Parsing parsing = {arena, &diag, argv[0], .options.check = check_default_options()};
    parsing.options.check.use_cache = true;
    Status status = parse(&parsing, command, argc, argv) ? STATUS_VERIFIED : STATUS_BAD_INPUT;
    if (status != STATUS_BAD_INPUT && parsing.help)
        print_help(arena, command, argv[0]);
    else if (status != STATUS_BAD_INPUT)
        status = command->run(arena, &diag, &parsing.options);
    arena_free(arena);
    return status == STATUS_BAD_INPUT ? command_failed(&diag) : (int)status;
}
