/* What the verifiers printed for a listing, kept in a file whose name has all that the search depends on. An entry that
 * is damaged, or cannot be written, only costs another search. */
#include "promela/cache.h"

#include "promela/library.h"
#include <glib.h>
#include <inttypes.h>

#define SEPARATOR "\f"

static char *entry_path(const Listing *listing, const SearchOptions *options) {
    g_autofree char *name = g_strdup_printf("%016" PRIx64 "%016" PRIx64 "-%016" PRIx64 "-%d%d", listing->hash[0],
                                            listing->hash[1], library_hash(), options->kind, options->undisturbed_only);
    return g_build_filename(g_get_user_cache_dir(), "warpspin", "searches", name, NULL);
}

static char *digest(const char *text) { return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1); }

/* An entry is the digest of the rest, and then the outputs. */
Strings cache_find(Arena *arena, const Listing *listing, const SearchOptions *options) {
    g_autofree char *path = entry_path(listing, options);
    g_autofree char *entry = NULL;
    Strings outputs = {0};
    if (!g_file_get_contents(path, &entry, NULL, NULL)) return outputs;
    char *rest = entry;
    const char *claimed = strsep(&rest, SEPARATOR);
    if (!rest) return outputs;
    g_autofree char *actual = digest(rest);
    if (!g_str_equal(claimed, actual)) return outputs;
    while (rest) VEC_PUSH(arena, outputs, arena_strdup(arena, strsep(&rest, SEPARATOR)));
    return outputs;
}

void cache_store(const Listing *listing, const SearchOptions *options, Strings outputs) {
    g_autoptr(GString) body = g_string_new("");
    VEC_EACH (output, outputs) g_string_append_printf(body, "%s%s", output == outputs.at ? "" : SEPARATOR, *output);
    g_autofree char *path = entry_path(listing, options);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *sum = digest(body->str);
    g_autofree char *entry = g_strconcat(sum, SEPARATOR, body->str, NULL);
    if (g_mkdir_with_parents(folder, 0700) == 0)
        g_file_set_contents_full(path, entry, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
}
