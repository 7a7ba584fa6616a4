/* Looking things up in a launch, and putting it in words. */
#include "launch/launch.h"

#include "launch/flags.h"
#include <glib.h>
#include <string.h>

Buffer *launch_find_buffer(const Launch *launch, const char *name) {
    VEC_EACH (buffer, launch->buffers)
        if (g_str_equal(buffer->name, name)) return buffer;
    return NULL;
}

const LaunchMember *launch_member_at(const Launch *launch, uint32_t cta) {
    const LaunchMember *found = NULL;
    VEC_EACH (member, launch->members)
        if (member->first_cta <= cta) found = member;
    return found;
}

const Launch *launch_seen_by(const Launch *launch, uint32_t cta) {
    const LaunchMember *member = launch_member_at(launch, cta);
    return member ? member->launch : launch;
}

unsigned launch_replicas(const Launch *launch) {
    unsigned replicas = 0;
    VEC_EACH (buffer, launch->buffers)
        VEC_EACH (member, buffer->members) {
            unsigned count = 0;
            VEC_EACH (other, buffer->members) count += interval_holds(interval_at(other->at, other->size), member->at);
            if (replicas && count != replicas) return 0;
            replicas = count;
        }
    return replicas <= UINT8_MAX ? replicas : 0;
}

uint64_t launch_replica_address(const Launch *launch, uint64_t address, unsigned replica) {
    VEC_EACH (buffer, launch->buffers)
        VEC_EACH (member, buffer->members) {
            uint64_t offset = address - buffer->address - member->at;
            if (offset < member->size && !--replica) return member->address + offset;
        }
    return 0;
}

const char *launch_earlier_writer(const Launch *launch, Interval bytes) {
    VEC_EACH (uncomputed, launch->uncomputed)
        if (intervals_overlap(uncomputed->bytes, bytes)) return uncomputed->kernel;
    return NULL;
}

const char *launch_describe(Arena *arena, const Launch *launch) {
    g_autoptr(GString) text = g_string_new(NULL);
    if (launch->label) g_string_append_printf(text, "%s: ", launch->label);
    g_string_append_printf(text, "%sgrid %s, block %s", launch->cooperative ? "cooperative " : "",
                           dimensions_text(arena, launch->grid), dimensions_text(arena, launch->block));
    if (launch->cluster[0] > 1 || launch->cluster[1] > 1 || launch->cluster[2] > 1 || launch->preferred_cluster[0])
        g_string_append_printf(text, ", cluster %s", dimensions_text(arena, launch->cluster));
    if (launch->preferred_cluster[0])
        g_string_append_printf(text, " (preferred %s)", dimensions_text(arena, launch->preferred_cluster));
    if (launch->shared) g_string_append_printf(text, ", %u bytes of dynamic shared memory", launch->shared);
    if (launch->registers) g_string_append_printf(text, ", %u registers", launch->registers);
    g_string_append_printf(text, ", sm_%u with %u SM%s", launch->arch, launch->sms, launch->sms == 1 ? "" : "s");
    if (launch->carveout >= 0) g_string_append_printf(text, ", carve-out %d KiB", launch->carveout);
    return arena_strdup(arena, text->str);
}

static int compare_numbered(const void *a, const void *b) {
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

bool launch_list(Arena *arena, Diag *diag, const char *folder, Strings *paths) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GDir) directory = g_dir_open(folder, 0, &error);
    if (!directory) return diag_error(diag, NOWHERE, "%s", error->message);
    *paths = (Strings){0};
    for (const char *name; (name = g_dir_read_name(directory));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_pattern_match_simple("launch-*.xml", name)) VEC_PUSH(arena, *paths, arena_strdup(arena, path));
    }
    VEC_SORT(*paths, compare_numbered);
    return paths->count || diag_error(diag, (Loc){.file = folder}, "not a capture: the folder has no launch-*.xml");
}
