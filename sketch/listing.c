/* Runs a sketch in SPIN's interactive simulator. That asks for input only where more than one statement can run, so
 * a run with no question is the sketch's only run. */
#include "sketch/listing.h"

#include "base/child.h"
#include "base/file.h"
#include "base/scratch.h"
#include "models/messages.h"
#include "promela/library.h"
#include "sketch/source.h"
#include <glib.h>
#include <signal.h>

enum { MOST_SKETCH_MIB = 4, MOST_MEMORY_MIB = 2048 };
#define MOST_STATEMENTS "2000000"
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

/* SPIN hands its -D options to a shell, so definitions go into the text instead. */
static const char *prepared_text(Simulation *run, Strings defines, Strings *lines) {
    Arena *arena = run->arena;
    Loc file = {.file = run->path};
    size_t size;
    g_autofree char *text = file_read(run->diag, run->path, MOST_SKETCH_MIB, &size);
    if (!text) return NULL;
    if (strlen(text) != size)
        diag_error(run->diag, file, "this is not a text file in UTF-8");
    else if (matched(arena, "\\bc_(code|expr)\\s*[{[]", text, 0))
        diag_error(run->diag, file, "a sketch cannot have embedded C");
    if (run->diag->failed) return NULL;
    *lines = split_lines(arena, text);
    const char *head = "#define WARPSPIN_LISTS\n";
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

static bool write_library(Simulation *run, const char *folder, const char *name) {
    const char *text = library_text(run->arena, name);
    return scratch_write(run->arena, run->diag, folder, name, text, strlen(text));
}

static bool simulate(Simulation *run, const char *text) {
    const char *argv[] = {"spin", "-T", "-i", ("-u" MOST_STATEMENTS), "-E-Werror", COPY, NULL};
    Arena *arena = run->arena;
    Diag *diag = run->diag;
    const char *folder = scratch_folder(arena, diag);
    if (!folder) return false;
    Child spin = {argv, folder, scratch_write(arena, diag, folder, "answers", QUIT, strlen(QUIT)),
                  .deadline = g_get_monotonic_time() + (int64_t)run->timeout_seconds * G_USEC_PER_SEC,
                  .memory_mib = MOST_MEMORY_MIB};
    bool ran = spin.input && scratch_write(arena, diag, folder, COPY, text, strlen(text)) &&
               write_library(run, folder, "sketch.pml") && write_library(run, folder, "warpspin.pml") &&
               child_run(arena, diag, spin, &run->spin);
    scratch_remove(folder);
    return ran;
}

static const char *without_suffix(Arena *arena, const char *name) {
    return arena_strndup(arena, name,
                         strlen(name) - (g_str_has_suffix(name, LIBRARY_SUFFIX) ? strlen(LIBRARY_SUFFIX) : 0));
}

/* A message is "@ NAME" and eight numbers. */
static void read_messages(Simulation *run, Transcript *transcript) {
    for (const char *line = run->spin.out; (line = strstr(line, "\n@ ")); line++) {
        g_autofree char *text = g_strndup(line + 1, strcspn(line + 1, "\n"));
        g_auto(GStrv) words = g_strsplit(text, " ", 0);
        Message message = {.name = ""};
        int *numbers[] = {&message.line, &message.verb, &message.a, &message.b,
                          &message.c,    &message.d,    &message.e, &message.f};
        /* With no verb, it is refused later. */
        bool is_whole = g_strv_length(words) == 2 + LENGTH(numbers);
        if (is_whole) message.name = g_str_equal(words[1], "-") ? NULL : without_suffix(run->arena, words[1]);
        for (size_t index = 0; is_whole && index < LENGTH(numbers); index++)
            *numbers[index] = (int)g_ascii_strtoll(words[2 + index], NULL, 10);
        VEC_PUSH(run->arena, transcript->messages, message);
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

/* With several processes SPIN shows its menu even for one choice, and then answers it itself. */
static bool has_asked(const char *output) {
    const char *question = g_strrstr(output, "\nSelect [");
    const char *answer = question ? strstr(question, "]: ") : NULL;
    return answer && !g_ascii_isdigit(answer[strlen("]: ")]);
}

static bool ended_well(Simulation *run, const Transcript *transcript) {
    bool has_begun = transcript->messages.count > 0;
    Loc last = {run->path, has_begun ? VEC_LAST(transcript->messages).line : 0, 0};
    const char *where = has_begun ? "after the step on this line" : "before its first step";
    int signal = run->spin.signal;
    if (!has_no_error_message(run)) return false;
    if (signal)
        return diag_error(run->diag, last, "%s, at some point %s",
                          run->spin.timed_out       ? "time ran out while the sketch was listed"
                          : run->spin.said_too_much ? "the sketch prints too much"
                          : signal == SIGFPE        ? "the sketch divides by zero"
                                                    : "SPIN crashed on the sketch",
                          where);
    if (has_asked(run->spin.out))
        return diag_error(
            run->diag, last,
            "%s, the sketch has several ways to go on, or none; only one process may run at a time, and each `if` "
            "and `do` must have exactly one option that can run",
            where);
    if (strstr(run->spin.out, "\ndepth-limit"))
        return diag_error(run->diag, last, "the sketch does not end within " MOST_STATEMENTS " statements");
    bool has_ended = has_begun && VEC_LAST(transcript->messages).verb == SAY_END_OF_KERNEL;
    if (!has_ended && matched(run->arena, "^(timeout|no executable choices)$", run->spin.out, 0))
        return diag_error(run->diag, last, "the sketch blocks %s; only the library's steps can wait", where);
    const char *output = *run->spin.err ? run->spin.err : run->spin.out;
    return run->spin.succeeded ||
           diag_error(run->diag, (Loc){.file = run->path}, "SPIN failed: %.*s", (int)strcspn(output, "\n"), output);
}

bool sketch_list(Arena *arena, Diag *diag, const char *path, Strings defines, unsigned timeout_seconds,
                 Transcript *transcript) {
    Simulation run = {arena, diag, path, .timeout_seconds = timeout_seconds};
    const char *text = prepared_text(&run, defines, &transcript->lines);
    if (!text || !simulate(&run, text)) return false;
    read_messages(&run, transcript);
    return ended_well(&run, transcript);
}
