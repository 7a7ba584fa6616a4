/* Changes of whole numbers, words and lines. Most changes of single bytes get no further than a syntax error. */
#include "base/vec.h"
#include <glib.h>
#include <stdbool.h>

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

typedef struct {
    const char *start;
    size_t size;
} Span;

typedef bool Belongs(char character);
static bool in_number(char character) { return g_ascii_isdigit(character); }
static bool in_word(char character) { return g_ascii_isalnum(character) || character == '_' || character == '%'; }
static bool in_line(char character) { return character != '\n'; }

static size_t below(GRand *random, size_t bound) { return g_rand_int(random) % MAX(bound, 1); }

static Span any_span(GRand *random, const uint8_t *bytes, size_t size, Belongs *belongs) {
    const char *text = (const char *)bytes;
    size_t start = below(random, size);
    while (start < size && !belongs(text[start])) start++;
    size_t end = start;
    while (start > 0 && belongs(text[start - 1])) start--;
    while (end < size && belongs(text[end])) end++;
    return (Span){text + start, end - start};
}

static size_t replace(uint8_t *bytes, size_t size, size_t room, Span old, const char *new) {
    size_t start = (size_t)(old.start - (const char *)bytes), length = strlen(new);
    if (size - old.size + length > room) return size;
    memmove(bytes + start + length, bytes + start + old.size, size - start - old.size);
    memcpy(bytes + start, new, length); /* NOLINT(bugprone-not-null-terminated-result) */
    return size - old.size + length;
}

/* Near a power of two, and more often a small one. */
static char *any_number(GRand *random) {
    uint64_t number = (UINT64_C(1) << below(random, g_rand_boolean(random) ? 8 : 64)) + below(random, 3) - 1;
    return g_strdup_printf("%s%" G_GUINT64_FORMAT, below(random, 12) ? "" : "-", number);
}

/* Takes a word or a line from `donor`, to stand for another or before it. */
static size_t graft(GRand *random, uint8_t *bytes, size_t size, size_t room, const uint8_t *donor, size_t donor_size) {
    Belongs *belongs = g_rand_boolean(random) ? in_word : in_line;
    Span old = any_span(random, bytes, size, belongs), taken = any_span(random, donor, donor_size, belongs);
    bool inserts = belongs == in_line && g_rand_boolean(random);
    if (inserts) old.size = 0;
    g_autofree char *new = g_strdup_printf("%.*s%s", (int)taken.size, taken.start, inserts ? "\n" : "");
    return replace(bytes, size, room, old, new);
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autofree char *number = any_number(random);
    switch (below(random, 6)) {
    case 0:
    case 1: return replace(bytes, size, room, any_span(random, bytes, size, in_number), number);
    case 2: return replace(bytes, size, room, any_span(random, bytes, size, in_line), "");
    case 3: return graft(random, bytes, size, room, bytes, size);
    default: return LLVMFuzzerMutate(bytes, size, room);
    }
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t size, const uint8_t *donor, size_t donor_size,
                                 uint8_t *out, size_t room, unsigned seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    memcpy(out, bytes, MIN(size, room));
    return graft(random, out, MIN(size, room), room, donor, donor_size);
}
