#include "capture/preload/results.h"

#include "capture/preload/memory.h"
#include <string.h>

enum { PAGE = 4096, WORD = 4, MOST_PAGES = (256 << 20) / PAGE };

typedef struct {
    uint8_t values[PAGE], states[PAGE];
    const char *kernel;
} Page;

static GHashTable *pages; /* by address / PAGE */

static void *key_of(const uint8_t *byte) { return GSIZE_TO_POINTER((uintptr_t)byte / PAGE); }
static Page *page_of(const uint8_t *byte) { return pages ? g_hash_table_lookup(pages, key_of(byte)) : NULL; }

static Page *add_page(const uint8_t *byte) {
    if (!pages) pages = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (g_hash_table_size(pages) == MOST_PAGES) g_hash_table_remove_all(pages);
    Page *page = g_new0(Page, 1);
    memset(page->states, BYTE_KNOWN, PAGE);
    g_hash_table_insert(pages, key_of(byte), page);
    return page;
}

void results_note(const uint8_t *bytes, const uint8_t *states, size_t size, const char *kernel) {
    for (size_t at = 0, count; at < size; at += count) {
        size_t offset = (uintptr_t)(bytes + at) % PAGE;
        count = MIN(size - at, PAGE - offset);
        Page *page = page_of(bytes + at);
        if (!states) {
            if (page) memset(page->states + offset, BYTE_KNOWN, count);
            continue;
        }
        if (!page) page = add_page(bytes + at);
        memcpy(page->values + offset, bytes + at, count);
        memcpy(page->states + offset, states + at, count);
        page->kernel = kernel;
    }
}

/* A word that the host has changed is its own. One that it gave its old value again cannot be told from a result. */
const char *results_recall(const uint8_t *bytes, uint8_t *states, size_t size) {
    const char *kernel = NULL;
    const Page *page = NULL;
    for (size_t at = 0, count; at < size; at += count) {
        size_t offset = (uintptr_t)(bytes + at) % PAGE;
        if (!at || !offset) page = page_of(bytes + at);
        count = MIN(size - at, page ? WORD - offset % WORD : PAGE - offset);
        if (!page) continue;
        bool is_changed = false;
        for (size_t i = 0; i < count; i++)
            is_changed |= page->states[offset + i] != BYTE_KNOWN && page->values[offset + i] != bytes[at + i];
        for (size_t i = 0; !is_changed && i < count; i++) {
            states[at + i] = page->states[offset + i];
            if (states[at + i] != BYTE_KNOWN) kernel = page->kernel;
        }
    }
    return kernel;
}
