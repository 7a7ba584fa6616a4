#include "base/quantity.h"

#include "base/vec.h"
#include <glib.h>

enum { KIB = 1 << 10, MIB = 1 << 20, GIB = 1 << 30 };

static const struct {
    const char *suffix;
    bool is_time;
    uint64_t factor; /* in bytes or seconds */
} units[] = {{"B", false, 1},    {"K", false, KIB},   {"KB", false, KIB}, {"KiB", false, KIB}, {"M", false, MIB},
             {"MB", false, MIB}, {"MiB", false, MIB}, {"G", false, GIB},  {"GB", false, GIB},  {"GiB", false, GIB},
             {"s", true, 1},     {"m", true, 60},     {"min", true, 60},  {"h", true, 3600}};

bool parse_quantity(const char *text, Measure measure, uint64_t most, uint64_t *value) {
    static const uint64_t sizes[] = {[IN_BYTES] = 1, [IN_KIB] = KIB, [IN_MIB] = MIB, [IN_SECONDS] = 1};
    if (g_ascii_strncasecmp(text, "0x", 2) == 0) return g_ascii_string_to_unsigned(text + 2, 16, 0, most, value, NULL);
    const char *suffix = text + strspn(text, "0123456789");
    if (!*suffix) return g_ascii_string_to_unsigned(text, 10, 0, most, value, NULL);
    g_autofree char *digits = g_strndup(text, (size_t)(suffix - text));
    uint64_t number;
    if (measure == IN_ITEMS || !g_ascii_string_to_unsigned(digits, 10, 0, UINT32_MAX, &number, NULL)) return false;
    for (size_t i = 0; i < LENGTH(units); i++) {
        if (units[i].is_time != (measure == IN_SECONDS) || g_ascii_strcasecmp(suffix, units[i].suffix) != 0) continue;
        uint64_t total = number * units[i].factor;
        *value = total / sizes[measure];
        return total % sizes[measure] == 0 && *value <= most;
    }
    return false;
}
