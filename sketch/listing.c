/* Runs a sketch in SPIN's interactive simulator. That asks for input only where more than one statement can run, so
 * a run with no question is the sketch's only run. */
#include "sketch/listing.h"

#include "base/child.h"
#include "base/embed.h"
#include "base/file.h"
#include "base/scratch.h"
#include <glib.h>
#include <signal.h>

EMBED(sketch_library, "models/sketch.pml");

enum { MOST_SKETCH_MIB = 4, MOST_MEMORY_MIB = 2048 };
#define MOST_STATEMENTS "1000000"
#define COPY "main.pml"
#define QUIT "q\n"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

typedef struct {
    Arena *arena;
    Diag *diag;
    const char *path;
    unsigned timeout_seconds;
    ChildResult spin;
} Simulation;

/* A group of the first match, or NULL. */
static const char *matched(Arena *arena, const char *pattern, const char *text, int group) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, text, 0, &match)) return NULL;
    g_autofree char *part = g_match_info_fetch(match, group);
    return arena_strdup(arena, part ? part : "");
}

/* SPIN hands its -D options to a shell, so definitions go into the text instead. */
static const char *prepared_text(Simulation *run, Strings defines) {
    Arena *arena = run->arena;
    Loc file = {.file = run->path};
    size_t size;
    g_autofree char *text = file_read(run->diag, run->path, MOST_SKETCH_MIB, &size);
    if (!text) return NULL;
    if (strlen(text) != size)
        diag_error(run->diag, file, "this is not a text file in UTF-8");
    else if (matched(arena, "\\bc_(code|expr)\\s*[{[]", text, 0))
        diag_error(run->diag, file, "a sketch cannot have embedded C, which generated models do; run those with spin");
    if (run->diag->failed) return NULL;
    const char *head = "";
    VEC_EACH (define, defines) {
        const char *name = matched(arena, "\\A([A-Za-z_]\\w*)(=-?\\w+)?\\z", *define, 1);
        if (!name)
            diag_error(run->diag, NOWHERE, "--define takes NAME or NAME=VALUE, with a number or a name, not '%s'",
                       *define);
        else if (!matched(arena, arena_printf(arena, "\\b%s\\b", name), text, 0))
            diag_error(run->diag, file, "--define sets %s, which this sketch does not mention", name);
        if (!name || run->diag->failed) return NULL;
        const char *value = strchr(*define, '=');
        head = arena_printf(arena, "%s#define %s %s\n", head, name, value ? value + 1 : "1");
    }
    return arena_printf(arena, "%s#line 1\n%s\n", head,
                        text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0));
}

static bool simulate(Simulation *run, const char *text) {
    const char *argv[] = {"spin", "-T", "-i", ("-u" MOST_STATEMENTS), "-E-Werror", COPY, NULL};
    Arena *arena = run->arena;
    Diag *diag = run->diag;
    const char *folder = scratch_folder(arena, diag);
    if (!folder) return false;
    Child spin = {argv, folder, scratch_write(arena, diag, folder, "answers", QUIT, strlen(QUIT)),
                  g_get_monotonic_time() + (int64_t)run->timeout_seconds * G_USEC_PER_SEC, MOST_MEMORY_MIB};
    bool ran = spin.input && scratch_write(arena, diag, folder, COPY, text, strlen(text)) &&
               scratch_write(arena, diag, folder, "sketch.pml", sketch_library, strlen(sketch_library)) &&
               child_run(arena, diag, spin, &run->spin);
    scratch_remove(folder);
    return ran;
}

/* An entry is "@ VERB NAME" and six numbers. */
static void read_entries(Simulation *run, Listing *listing) {
    for (const char *line = run->spin.out; (line = strstr(line, "\n@ ")); line++) {
        g_autofree char *text = g_strndup(line + 1, strcspn(line + 1, "\n"));
        g_auto(GStrv) words = g_strsplit(text, " ", 0);
        Entry entry = {0};
        int *numbers[] = {&entry.line,     &entry.warp,         &entry.lanes,
                          entry.arguments, entry.arguments + 1, entry.arguments + 2};
        /* With no verb, it is refused later. */
        bool is_whole = g_strv_length(words) == 3 + LENGTH(numbers);
        entry.verb = is_whole ? arena_strdup(run->arena, words[1]) : "";
        entry.name = is_whole ? arena_strdup(run->arena, words[2]) : "";
        for (size_t index = 0; is_whole && index < LENGTH(numbers); index++)
            *numbers[index] = (int)g_ascii_strtoll(words[3 + index], NULL, 10);
        VEC_PUSH(run->arena, *listing, entry);
    }
}

/* SPIN goes on after some errors, such as an index out of range, and may then exit with 0. */
static bool has_no_error_message(Simulation *run) {
    static const char pattern[] = "^(?:spin: )?(?:" COPY ":(\\d+))?[^\\s]* (?:fatal error|[Ee]rror): (.*)";
    Arena *arena = run->arena;
    const char *output = *run->spin.err ? run->spin.err : run->spin.out, *cause = matched(arena, pattern, output, 2);
    if (!cause) return true;
    /* An error inside a macro of the library is followed by the place of its use. */
    const char *line = matched(arena, pattern, output, 1);
    if (!*line) line = matched(arena, COPY ":(\\d+)", output, 1);
    Loc loc = {run->path, line ? (int)g_ascii_strtoll(line, NULL, 10) : 0, 0};
    return diag_error(run->diag, loc, "%s", g_strdelimit(arena_strdup(arena, cause), "\t", ' '));
}

static bool ended_well(Simulation *run, const Listing *listing) {
    Loc last = {run->path, listing->count ? VEC_LAST(*listing).line : 0, 0};
    const char *where = listing->count ? "after the step on this line" : "before its first step";
    int signal = run->spin.signal;
    if (!has_no_error_message(run)) return false;
    if (signal)
        return diag_error(run->diag, last, "%s, at some point %s",
                          run->spin.timed_out       ? "time ran out while the sketch was listed"
                          : run->spin.said_too_much ? "the sketch prints too much"
                          : signal == SIGFPE        ? "the sketch divides by zero"
                                                    : "SPIN crashed on the sketch",
                          where);
    if (strstr(run->spin.out, "\nSelect ["))
        return diag_error(run->diag, last,
                          "%s, the sketch has several ways to go on, or none; it must be one process, and each `if` "
                          "and `do` must have exactly one option that can run",
                          where);
    if (strstr(run->spin.out, "\ndepth-limit"))
        return diag_error(run->diag, last, "the sketch does not end within " MOST_STATEMENTS " statements");
    if (matched(run->arena, "^timeout$", run->spin.out, 0))
        return diag_error(run->diag, last, "the sketch blocks %s; only the library's steps can wait", where);
    const char *output = *run->spin.err ? run->spin.err : run->spin.out;
    return run->spin.succeeded ||
           diag_error(run->diag, (Loc){.file = run->path}, "SPIN failed: %.*s", (int)strcspn(output, "\n"), output);
}

bool sketch_list(Arena *arena, Diag *diag, const char *path, Strings defines, unsigned timeout_seconds,
                 Listing *listing) {
    Simulation run = {arena, diag, path, .timeout_seconds = timeout_seconds};
    const char *text = prepared_text(&run, defines);
    if (!text || !simulate(&run, text)) return false;
    read_entries(&run, listing);
    return ended_well(&run, listing);
}
