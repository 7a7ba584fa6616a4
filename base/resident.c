#include "base/resident.h"

#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

uint64_t resident_bytes(pid_t process) {
    g_autofree char *path = g_strdup_printf("/proc/%d/statm", process), *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL)) return 0;
    const char *second_field = text + strcspn(text, " ");
    return strtoull(second_field, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE);
}

static bool runs_this_program(pid_t process) {
    g_autofree char *path = g_strdup_printf("/proc/%d/exe", process);
    struct stat own, other;
    if (stat("/proc/self/exe", &own) != 0 || stat(path, &other) != 0) return false;
    return own.st_dev == other.st_dev && own.st_ino == other.st_ino;
}

static uint64_t bytes_of_children(pid_t process, const char *thread) {
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%s/children", process, thread), *list = NULL;
    if (!g_file_get_contents(path, &list, NULL, NULL)) return 0;
    uint64_t bytes = 0;
    char *rest = list;
    for (pid_t child; (child = (pid_t)strtol(rest, &rest, 10)) > 0;) {
        /* Between fork and exec a child shows all its parent's pages as its own. */
        if (!runs_this_program(child)) bytes += resident_bytes_with_children(child);
    }
    return bytes;
}

uint64_t resident_bytes_with_children(pid_t process) {
    uint64_t bytes = resident_bytes(process);
    g_autofree char *path = g_strdup_printf("/proc/%d/task", process);
    g_autoptr(GDir) threads = g_dir_open(path, 0, NULL);
    for (const char *thread; threads && (thread = g_dir_read_name(threads));)
        bytes += bytes_of_children(process, thread);
    return bytes;
}
