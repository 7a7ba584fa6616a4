/* The verifier's output. It prints "errors: 0" also when it gave up, so every sign of that is looked for. */
#include "promela/model.h"

#include <glib.h>
#include <string.h>

/* Reads a label and the numbers after it. A negative one is NONE. */
static bool read_numbers(Arena *arena, char **at, const char *label, size_t limit, Indexes *numbers) {
    if (!g_str_has_prefix(*at, label)) return false;
    *at += strlen(label);
    while ((*at)[0] == ' ' && (g_ascii_isdigit((*at)[1]) || (*at)[1] == '-')) {
        long number = strtol(*at, at, 10);
        if (number > (long)limit) return false;
        VEC_PUSH(arena, *numbers, number < 0 ? NONE : (uint32_t)number);
    }
    return true;
}

/* The line that report_violation() in models/verifier.pml prints. */
static bool read_counterexample(Arena *arena, char *at, size_t steps, size_t processes,
                                Counterexample *counterexample) {
    const struct {
        const char *label;
        size_t limit;
    } fields[] = {{"violation", VIOLATION_LAST}, {" step", steps},    {" watch", steps},
                  {" known", UINT16_MAX},        {" delayed", steps}, {" held", steps}};
    Indexes head = {0};
    for (size_t index = 0; index < LENGTH(fields); index++) {
        if (!read_numbers(arena, &at, fields[index].label, fields[index].limit, &head)) return false;
        if (head.count != index + 1) return false;
    }
    *counterexample = (Counterexample){.kind = head.at[0],
                                       .step = head.at[1],
                                       .watched = head.at[2],
                                       .known = head.at[3],
                                       .delayed = head.at[4],
                                       .still_held = head.at[5] != NONE};
    return read_numbers(arena, &at, " at", steps, &counterexample->at) && counterexample->at.count == processes &&
           read_numbers(arena, &at, " flying", steps, &counterexample->flying) && !*at;
}

/* `errors` is SPIN's own count, or negative if it printed none. NULL if the search was exhaustive. */
static const char *why_unfinished(const char *output, long errors, size_t counterexamples) {
    static const struct {
        const char *sign, *reason;
    } failures[] = {
        {"out of memory", "SPIN ran out of memory; raise --memory or make the launch smaller"},
        {"-DMEMLIM", "SPIN ran out of memory; raise --memory or make the launch smaller"},
        {"depth too small", "the run is deeper than SPIN can follow; make the launch smaller"},
        {"VECTORSZ", "the model's state is larger than SPIN was built for"},
        {"Search not completed", "SPIN did not complete its search"},
    };
    for (size_t index = 0; index < LENGTH(failures); index++)
        if (strstr(output, failures[index].sign)) return failures[index].reason;
    if (errors < 0) return "SPIN's verifier ended without a result";
    if ((size_t)errors != counterexamples)
        return "SPIN found an error in the model itself, which is a fault in warpspin";
    return NULL;
}

Outcome read_outcome(Arena *arena, const char *output, size_t steps, size_t processes) {
    Outcome outcome = {0};
    long errors = -1;
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    for (char **line = lines; *line; line++) {
        Counterexample counterexample;
        const char *count = strstr(*line, ", errors: ");
        if (g_str_has_prefix(*line, "violation ") &&
            read_counterexample(arena, *line, steps, processes, &counterexample))
            VEC_PUSH(arena, outcome.counterexamples, counterexample);
        if (count && g_str_has_prefix(*line, "State-vector")) errors = strtol(count + strlen(", errors: "), NULL, 10);
        if (strstr(*line, " transitions (") || strstr(*line, " atomic steps"))
            outcome.transitions += (uint64_t)g_ascii_strtod(*line, NULL);
    }
    outcome.unfinished = why_unfinished(output, errors, outcome.counterexamples.count);
    return outcome;
}
