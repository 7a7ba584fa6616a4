#include "cli/options.h"

#include "base/quantity.h"
#include "capture/protocol.h"
#include "cli/commands.h"
#include "cli/spelling.h"
#include "cli/supervised.h"
#include "reports/wording.h"
#include <getopt.h>
#include <glib.h>
#include <stdio.h>

enum {
    FOR_SEARCHES = FOR_CHECK | FOR_DIFF | FOR_SUGGEST | FOR_MUTATE,
    FOR_PROTOCOLS = FOR_SEARCHES | FOR_EXTRACT | FOR_MODEL,
    FOR_LAUNCHES = FOR_PROTOCOLS | FOR_OCCUPANCY,
    FOR_PROGRAMS = FOR_LAUNCHES & ~FOR_DIFF,
    FOR_VERDICTS = FOR_CHECK | FOR_MERGE,
    FOR_ALL = FOR_LAUNCHES | FOR_CAPTURE | FOR_MERGE,
};
enum { HELP_COLUMN = 28 };

/* A name has a second row where it means something else to capture. */
#define OPTIONS(X)                                                                                                     \
    X(KERNEL, "kernel", "NAME", FOR_LAUNCHES, "the kernel: any unambiguous part of its demangled name")                \
    X(LAUNCH, "launch", "FILE.xml", FOR_LAUNCHES, "take the launch from this file; launch flags override it")          \
    X(DEFINE, "define", "NAME[=VALUE]", FOR_PROTOCOLS, "set a macro of a sketch")                                      \
    X(OUTPUT, "output", "PATH", FOR_ALL & ~FOR_CAPTURE, "write there, not to standard output (also -o)")               \
    X(FOLDER, "output", "DIR", FOR_CAPTURE, "the capture folder (also -o); an earlier capture in it is replaced")      \
    X(FORMAT, "format", "FORMAT", FOR_SEARCHES | FOR_OCCUPANCY | FOR_MERGE, "the form of the report")                  \
    X(VERBOSE, "verbose", NULL, FOR_VERDICTS, "show every site, frame and schedule in the text report (also -v)")      \
    X(BASELINE, "baseline", "FILE", FOR_VERDICTS, "accept the findings that this file lists")                          \
    X(WRITE_BASELINE, "write-baseline", "FILE", FOR_VERDICTS, "list this run's findings in a baseline")                \
    X(KEEP, "keep", "DIR", FOR_MUTATE, "write the skeleton of each mutant that is verified into this folder")          \
    X(SEARCH, "search", "stall|full|swarm", FOR_SEARCHES | FOR_MODEL,                                                  \
      "delay one step (the default), try all interleavings, or sample them for bugs")                                  \
    X(ASSUME, "assume", "NAME", FOR_PROTOCOLS, "rely on an assumption without a warning")                              \
    X(NO_ASSUME, "no-assume", "NAME", FOR_PROTOCOLS, "report what needs an assumption")                                \
    X(ALL_SIZES, "all-sizes", NULL, FOR_PROTOCOLS,                                                                     \
      "also prove barriers, shared memory and tensor memory for loops of every length")                                \
    X(STRICT, "strict", NULL, FOR_PROTOCOLS,                                                                           \
      "report what needs any assumption that the PTX ISA does not back, unless --assume names it")                     \
    X(TIMEOUT, "timeout", "SECONDS", FOR_PROTOCOLS,                                                                    \
      "the time for each launch, compiling and reading included, such as 90 or 5m")                                    \
    X(MEMORY, "memory", "MIB", FOR_PROTOCOLS,                                                                          \
      "the memory for each launch, all its processes together, such as 512 or 4G")                                     \
    X(MAX_SCENARIOS, "max-scenarios", "N", FOR_SEARCHES, "the most scenarios of one launch")                           \
    X(JOBS, "jobs", "N", FOR_SEARCHES, "how many cores to use")                                                        \
    X(SHARD, "shard", "I/N", FOR_CHECK | FOR_MUTATE, "do share I, from 1, of N, and write JSON for `warpspin merge`")  \
    X(LIBRARY, "library", NULL, FOR_MODEL, "write only the library, for sketches, into the folder of -o")              \
    X(NO_CACHE, "no-cache", NULL, FOR_SEARCHES, "neither read nor write the cache of searches")                        \
    X(RECORDED, "kernel", "NAME", FOR_CAPTURE, "record only kernels with this in their demangled name")                \
    X(LAUNCHES, "launches", "N", FOR_PROGRAMS, "stop PROGRAM after N distinct launches, and leave the rest out")       \
    X(RECORDS, "launches", "N", FOR_CAPTURE,                                                                           \
      "stop the program after N distinct launches (default: 1 with --kernel, else 64)")                                \
    X(ARCH, "arch", "sm_NN", FOR_CAPTURE, "the pretended device (default: the program's newest PTX)")                  \
    X(SMS, "sms", "N", FOR_CAPTURE, "its SMs (default: 148 from sm_100, 132 on sm_90, 108 before)")                    \
    X(DEVICES, "devices", "N", FOR_CAPTURE | FOR_PROGRAMS, "how many GPUs PROGRAM sees (default: 1)")                  \
    X(SWEEP, "sweep", "FLAG=LOW..HIGH[:STEP]", FOR_CAPTURE | FOR_CHECK,                                                \
      "run PROGRAM for each value: it replaces {FLAG} in ARGS, or else FLAG=VALUE is added")                           \
    X(ASSUME_UNCHANGED, "assume-unchanged", NULL, FOR_CAPTURE | FOR_PROGRAMS,                                          \
      "keep what PROGRAM wrote, even where an earlier kernel could have overwritten it")                               \
    X(RUN_TIME, "timeout", "SECONDS", FOR_CAPTURE, "the same as --capture-timeout")                                    \
    X(CAPTURE_TIME, "capture-timeout", "SECONDS", FOR_CAPTURE | FOR_PROGRAMS,                                          \
      "the time for each run of PROGRAM (default: that of --timeout, or 300)")                                         \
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
    const Command *command;
    const char *command_name;
    Options options;
    bool strict, help, has_format;
    Policies chosen;
    bool is_chosen[ASSUMPTION_END];
} Parsing;

static const char *format_names(Arena *arena, const Command *command) {
    Strings names = {0};
    for (Format format = 0; format <= command->last_format; format++) VEC_PUSH(arena, names, format_name(format));
    return joined(arena, names, ", ");
}

static unsigned *limit_of(Options *options, OptionId id) {
    switch (id) {
    case OPTION_TIMEOUT:
    case OPTION_RUN_TIME: return &options->check.timeout_seconds;
    case OPTION_CAPTURE_TIME: return &options->capture_seconds;
    case OPTION_LAUNCHES:
    case OPTION_RECORDS: return &options->launches;
    case OPTION_DEVICES: return &options->devices;
    case OPTION_MEMORY: return &options->check.memory_mib;
    case OPTION_MAX_SCENARIOS: return &options->check.max_scenarios;
    case OPTION_JOBS: return &options->check.jobs;
    default: return NULL;
    }
}

static bool take_limit(Parsing *parsing, OptionId id, const char *value) {
    guint64 most = 1000000;
    if (id == OPTION_JOBS) most = 1024;
    if (id == OPTION_DEVICES) most = MOST_DEVICES;
    guint64 number;
    Measure measure = IN_ITEMS;
    if (g_str_equal(option_table[id].placeholder, "SECONDS")) measure = IN_SECONDS;
    if (g_str_equal(option_table[id].placeholder, "MIB")) measure = IN_MIB;
    const char *units = measure == IN_SECONDS ? "; it counts seconds, unless it ends in m or h"
                        : measure == IN_MIB   ? "; it counts MiB, unless it ends in G"
                                              : "";
    if (!parse_quantity(value, measure, most, &number) || !number)
        return diag_error(parsing->diag, NOWHERE, "--%s takes a whole number from 1 to %u, not '%s'%s",
                          option_table[id].name, (unsigned)most, value, units);
    *limit_of(&parsing->options, id) = (unsigned)number;
    return true;
}

static bool take_policy(Parsing *parsing, const char *name, Policy policy) {
    Assumption assumption = assumption_named(name);
    if (assumption == ASSUME_NOTHING) {
        Strings names = {0};
        for (Assumption known = 1; known < ASSUMPTION_END; known++)
            VEC_PUSH(parsing->arena, names, assumption_info(known)->name);
        return diag_error(parsing->diag, NOWHERE, "unknown assumption '%s'%s; `warpspin %s --help` lists them", name,
                          did_you_mean(parsing->arena, name, "", names), parsing->command_name);
    }
    parsing->chosen.of[assumption] = policy;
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
    return parsing->options.is_shard = true;
}

static bool take_format(Parsing *parsing, const char *name) {
    parsing->has_format = true;
    parsing->options.format = format_named(name);
    return parsing->options.format <= parsing->command->last_format ||
           diag_error(parsing->diag, NOWHERE, "%s does not write '%s'; the formats are %s", parsing->command_name, name,
                      format_names(parsing->arena, parsing->command));
}

static bool take_sweep(Parsing *parsing, const char *value) {
    VEC_PUSH(parsing->arena, parsing->options.sweeps, (LaunchFlag){"sweep", value});
    return g_regex_match_simple("^[^=]+=-?[0-9]\\w*\\.\\.", value, G_REGEX_RAW, 0) ||
           diag_error(parsing->diag, NOWHERE, "--sweep %s: expected FLAG=LOW..HIGH[:STEP]", value);
}

static bool take_launch_flag(Parsing *parsing, const char *name, const char *value) {
    VEC_PUSH(parsing->arena, parsing->options.launch_flags, (LaunchFlag){name, value});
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
    case OPTION_RECORDED:
    case OPTION_KERNEL: return take_once(parsing, id, &options->kernel, value);
    case OPTION_LAUNCH: return take_once(parsing, id, &options->launch_path, value);
    case OPTION_KEEP: return take_once(parsing, id, &options->keep, value);
    case OPTION_FOLDER:
    case OPTION_OUTPUT: return take_once(parsing, id, &options->output, value);
    case OPTION_BASELINE: return take_once(parsing, id, &options->baseline, value);
    case OPTION_WRITE_BASELINE: return take_once(parsing, id, &options->write_baseline, value);
    case OPTION_ASSUME: return take_policy(parsing, value, POLICY_ASSUME);
    case OPTION_NO_ASSUME: return take_policy(parsing, value, POLICY_REPORT);
    case OPTION_DEFINE: VEC_PUSH(parsing->arena, options->defines, value); return true;
    case OPTION_ALL_SIZES: return parsing->options.check.all_sizes = true;
    case OPTION_STRICT: parsing->strict = true; return true;
    case OPTION_VERBOSE: options->is_verbose = true; return true;
    case OPTION_HELP: parsing->help = true; return true;
    case OPTION_ASSUME_UNCHANGED: options->assume_unchanged = true; return true;
    case OPTION_ARCH:
    case OPTION_SMS: return take_launch_flag(parsing, option_table[id].name, value);
    case OPTION_SWEEP: return take_sweep(parsing, value);
    case OPTION_FORMAT: return take_format(parsing, value);
    case OPTION_SEARCH: return take_search(parsing, value);
    case OPTION_SHARD: return take_shard(parsing, value);
    case OPTION_LIBRARY: options->wants_library = true; return true;
    case OPTION_NO_CACHE: options->check.use_cache = false; return true;
    default: return take_limit(parsing, id, value);
    }
}

static const struct option *long_options(Arena *arena, const Command *command) {
    VEC(struct option) options = {0};
    for (int id = 0; id < OPTION_COUNT; id++)
        if (option_table[id].commands & command->bit)
            VEC_PUSH(arena, options,
                     (struct option){option_table[id].name, !!option_table[id].placeholder, NULL, FIRST_CODE + id});
    int code = FIRST_CODE + OPTION_COUNT;
    for (const LaunchFlagInfo *flag = launch_flag_table; flag->name && command->bit & FOR_LAUNCHES; flag++)
        VEC_PUSH(arena, options, (struct option){flag->name, !!flag->placeholder, NULL, code++});
    VEC_PUSH(arena, options, (struct option){0});
    return options.at;
}

static bool refuse_option(const Parsing *parsing, const char *word) {
    Arena *arena = parsing->arena;
    Strings names = {0};
    for (const struct option *option = long_options(arena, parsing->command); option->name; option++)
        VEC_PUSH(arena, names, option->name);
    const char *name = word + strspn(word, "-");
    const char *hint = did_you_mean(arena, arena_strndup(arena, name, strcspn(name, "=")), "--", names);
    return diag_error(parsing->diag, NOWHERE, "unknown option '%s'%s; `warpspin %s --help` lists the options", word,
                      hint, parsing->command_name);
}

/* `word` is the argument that getopt_long was reading. */
static bool take_code(Parsing *parsing, int code, const char *word) {
    switch (code) {
    case POSITIONAL: VEC_PUSH(parsing->arena, parsing->options.inputs, optarg); return true;
    case 'o': return take_option(parsing, OPTION_OUTPUT, optarg);
    case 'h': return take_option(parsing, OPTION_HELP, "");
    case 'v':
        if (!(parsing->command->bit & FOR_VERDICTS)) return refuse_option(parsing, word);
        return take_option(parsing, OPTION_VERBOSE, "");
    case ':': return diag_error(parsing->diag, NOWHERE, "%s needs a value", word);
    case '?':
        if (optopt >= FIRST_CODE)
            return diag_error(parsing->diag, NOWHERE, "%.*s takes no value", (int)strcspn(word, "="), word);
        return refuse_option(parsing, word);
    default: break;
    }
    int index = code - FIRST_CODE;
    if (index < OPTION_COUNT) return take_option(parsing, (OptionId)index, optarg);
    return take_launch_flag(parsing, launch_flag_table[index - OPTION_COUNT].name, optarg);
}

static bool has_its_inputs(const Parsing *parsing) {
    const Options *options = &parsing->options;
    const char *name = parsing->command_name;
    CommandBit bit = parsing->command->bit;
    size_t count = options->inputs.count;
    if (bit == FOR_MERGE)
        return (count && !options->rest.count) ||
               diag_error(parsing->diag, NOWHERE, "merge needs the report of each shard: warpspin merge FILE.json...");
    if (bit == FOR_DIFF)
        return count == 2 || diag_error(parsing->diag, NOWHERE, "diff needs two inputs: warpspin diff OLD NEW");
    if (count > 1)
        return diag_error(parsing->diag, NOWHERE, "%s takes one input, but got '%s' and '%s'", name,
                          options->inputs.at[0], options->inputs.at[1]);
    return count || options->rest.count || options->wants_library || bit & (FOR_CAPTURE | FOR_OCCUPANCY) ||
           diag_error(parsing->diag, NOWHERE,
                      "%s needs an input: a .cu or PTX file, a capture folder, a launch, a skeleton, or -- PROGRAM",
                      name);
}

/* Only merge can say what holds for the whole run. */
static bool suits_a_shard(Parsing *parsing) {
    Options *options = &parsing->options;
    if (options->baseline || options->write_baseline)
        return diag_error(parsing->diag, NOWHERE, "a shard takes no baseline; give that to `warpspin merge`");
    if (parsing->has_format && options->format != FORMAT_JSON)
        return diag_error(parsing->diag, NOWHERE, "a shard writes only json; give --format %s to `warpspin merge`",
                          format_name(options->format));
    options->format = FORMAT_JSON;
    return true;
}

static bool parse(Parsing *parsing, int argc, char **argv) {
    const struct option *known = long_options(parsing->arena, parsing->command);
    Options *options = &parsing->options;
    /* To capture, the first operand starts the program, even with no "--" before it. */
    const char *letters = parsing->command->bit == FOR_CAPTURE ? "+:o:h" : "-:o:hv";
    while (optind < argc) {
        const char *word = argv[optind];
        int code = getopt_long(argc, argv, letters, known, NULL);
        if (code == -1) break;
        if (!take_code(parsing, code, word)) return false;
    }
    while (optind < argc) VEC_PUSH(parsing->arena, options->rest, argv[optind++]);
    if (options->inputs.count) options->input = VEC_LAST(options->inputs);
    if (g_strcmp0(options->output, "-") == 0) options->output = NULL;
    /* An error may be accepted later, by a baseline or because the old version has it, so it must hide no other. */
    options->check.exhaustive =
        options->baseline || options->write_baseline || options->is_shard || parsing->command->bit == FOR_DIFF;
    if (parsing->strict) options->check.policies = policies_default(true);
    for (Assumption assumption = 1; assumption < ASSUMPTION_END; assumption++)
        if (parsing->is_chosen[assumption]) options->check.policies.of[assumption] = parsing->chosen.of[assumption];
    return parsing->help || (has_its_inputs(parsing) && (!options->is_shard || suits_a_shard(parsing)));
}

const char *launch_flag_value(const Options *options, const char *name) {
    const char *value = NULL;
    VEC_EACH (flag, options->launch_flags)
        if (g_str_equal(flag->name, name)) value = flag->value;
    return value;
}

static void print_entry(const char *term, const char *help) {
    if (strlen(term) >= HELP_COLUMN)
        printf("  %s\n  %*s%s\n", term, HELP_COLUMN, "", help);
    else
        printf("  %-*s%s\n", HELP_COLUMN, term, help);
}

static void print_flag(Arena *arena, const char *name, const char *placeholder, const char *help) {
    print_entry(arena_printf(arena, "--%s %s", name, placeholder ? placeholder : ""), help);
}

static void print_help(Arena *arena, const Command *command, const char *name) {
    printf("usage: warpspin %s %s\n", name, command->usage);
    if (command->bit & FOR_PROGRAMS) printf("       warpspin %s [OPTIONS] -- PROGRAM [ARGS]\n", name);
    printf("\n%s\n", command->description);
    if (command->bit & FOR_PROTOCOLS)
        puts("An input is CUDA source (FILE.cu), PTX, a capture folder, a launch XML file, a skeleton or a sketch "
             "(FILE.pml).");
    printf("\nexamples:\n%s\noptions:\n", command->examples);
    Options defaults = {.check = check_default_options()};
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        if (!(option_table[id].commands & command->bit)) continue;
        const char *help = option_table[id].help;
        const unsigned *limit = limit_of(&defaults, id);
        if (limit && *limit) help = arena_printf(arena, "%s (default %u)", help, *limit);
        if (id == OPTION_FORMAT) help = arena_printf(arena, "%s: %s", help, format_names(arena, command));
        print_flag(arena, option_table[id].name, option_table[id].placeholder, help);
    }
    if (!(command->bit & FOR_LAUNCHES)) return;
    puts("\nlaunch flags:");
    for (const LaunchFlagInfo *flag = launch_flag_table; flag->name; flag++)
        print_flag(arena, flag->name, flag->placeholder, flag->help);
    if (command->bit & (FOR_CHECK | FOR_DIFF))
        print_flag(arena, "arg", "INDEX=LOW..HIGH[:STEP]", "check each value, and name the smallest that fails");
    if (!(command->bit & FOR_PROTOCOLS)) return;
    puts("\nassumptions:");
    for (Assumption assumption = 1; assumption < ASSUMPTION_END; assumption++)
        print_entry(assumption_info(assumption)->name, assumption_info(assumption)->meaning);
}

int command_run(const Command *command, int argc, char **argv) {
    Arena *arena = arena_new();
    Diag diag = {0};
    Parsing parsing = {arena, &diag, command, argv[0], .options.check = check_default_options()};
    parsing.options.check.use_cache = true;
    Status status = parse(&parsing, argc, argv) ? STATUS_VERIFIED : STATUS_BAD_INPUT;
    if (status != STATUS_BAD_INPUT && parsing.help)
        print_help(arena, command, argv[0]);
    else if (status != STATUS_BAD_INPUT && command->bit & FOR_PROTOCOLS)
        status = run_supervised(arena, &diag, command, &parsing.options);
    else if (status != STATUS_BAD_INPUT)
        status = command->run(arena, &diag, &parsing.options);
    arena_free(arena);
    return status == STATUS_BAD_INPUT ? command_failed(&diag) : (int)status;
}
