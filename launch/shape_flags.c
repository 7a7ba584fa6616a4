/* The table of launch flags, and those of them that give the shape of the launch and its device. */
#include "base/quantity.h"
#include "launch/contents.h"
#include "launch/device.h"
#include "launch/flags.h"
#include <glib.h>
#include <string.h>

const LaunchFlagInfo launch_flag_table[] = {
    {"block", "X[,Y[,Z]]", "threads in a CTA (default: the kernel's .reqntid or .maxntid)"},
    {"grid", "X[,Y[,Z]]", "CTAs in the grid (default: one cluster)"},
    {"cluster", "X[,Y[,Z]]", "CTAs in a cluster (default: the kernel's .reqnctapercluster, or 1)"},
    {"shared", "BYTES", "dynamic shared memory of a CTA, such as 4096 or 48K, if the kernel uses any"},
    {"cooperative", NULL, "a cooperative launch"},
    {"arch", "sm_NN", "the device's architecture, and a .cu file's target (default: the PTX's .target)"},
    {"sms", "N", "SMs on the device (default: 148 from sm_100, 132 on sm_90, 108 before)"},
    {"regs", "N", "registers per thread (default: the kernel's .maxnreg)"},
    {"carveout", "KIB", "shared memory of an SM (default: the largest)"},
    {"arg", "INDEX[+OFFSET:TYPE]=VALUE",
     "a parameter, from 0 or by name: a number, zeros:BYTES, buffer:BYTES or unknown[:LO..HI]"},
    {"range", "BUFFER[+OFFSET]:TYPE=LO..HI", "every element of a buffer is unknown, within these bounds"},
    {"pin", "BUFFER[+OFFSET]:TYPE=VALUE", "bytes of a buffer: numbers separated by commas, or unknown[:LO..HI]"},
    {NULL, NULL, NULL},
};

bool parse_dimensions(const char *text, uint32_t dimensions[3]) {
    /* The x of a leading "0x" separates nothing. */
    g_auto(GStrv) parts = g_regex_split_simple(",|(?<!^0|[, x]0)x", text, G_REGEX_RAW | G_REGEX_CASELESS, 0);
    size_t count = g_strv_length(parts);
    for (size_t axis = 0; axis < 3; axis++) {
        uint64_t size = 1;
        if (axis < count && (!parse_unsigned(g_strstrip(parts[axis]), INT32_MAX, &size) || size == 0)) return false;
        dimensions[axis] = (uint32_t)size;
    }
    return count > 0 && count <= 3;
}

const char *dimensions_text(Arena *arena, const uint32_t dimensions[3]) {
    if (dimensions[2] > 1) return arena_printf(arena, "%u,%u,%u", dimensions[0], dimensions[1], dimensions[2]);
    if (dimensions[1] > 1) return arena_printf(arena, "%u,%u", dimensions[0], dimensions[1]);
    return arena_printf(arena, "%u", dimensions[0]);
}

static bool set_dimensions(Diag *diag, const LaunchFlag *flag, uint32_t dimensions[3]) {
    return parse_dimensions(flag->value, dimensions) ||
           diag_error(diag, NOWHERE, "--%s %s: expected X[,Y[,Z]], each from 1 to %d", flag->name, flag->value,
                      INT32_MAX);
}

bool flag_number(Diag *diag, const LaunchFlag *flag, unsigned least, unsigned most, unsigned *number) {
    uint64_t value;
    Measure measure = IN_ITEMS;
    if (g_str_equal(flag->name, "shared")) measure = IN_BYTES;
    if (g_str_equal(flag->name, "carveout")) measure = IN_KIB;
    if (!parse_quantity(flag->value, measure, most, &value) || value < least)
        return diag_error(diag, NOWHERE, "--%s %s: expected a number from %u to %u", flag->name, flag->value, least,
                          most);
    *number = (unsigned)value;
    return true;
}

static bool apply(Diag *diag, Launch *launch, const LaunchFlag *flag) {
    const char *name = flag->name;
    if (g_str_equal(name, "cooperative")) return launch->cooperative = true;
    if (!flag->value) return diag_error(diag, NOWHERE, "--%s needs a value", name);
    if (g_str_equal(name, "block")) return set_dimensions(diag, flag, launch->block);
    if (g_str_equal(name, "grid")) return set_dimensions(diag, flag, launch->grid);
    if (g_str_equal(name, "cluster")) {
        memset(launch->preferred_cluster, 0, sizeof launch->preferred_cluster);
        launch->explicit_cluster = true;
        return set_dimensions(diag, flag, launch->cluster);
    }
    if (g_str_equal(name, "shared")) return flag_number(diag, flag, 0, INT32_MAX, &launch->shared);
    if (g_str_equal(name, "sms")) return flag_number(diag, flag, 1, DEVICE_MOST_SMS, &launch->sms);
    if (g_str_equal(name, "regs")) return flag_number(diag, flag, 1, DEVICE_THREAD_REGISTERS, &launch->registers);
    if (g_str_equal(name, "carveout")) return flag_number(diag, flag, 0, INT32_MAX, (unsigned *)&launch->carveout);
    if (g_str_equal(name, "arch")) {
        const Device *device = device_parse(diag, NOWHERE, flag->value);
        if (device) launch->arch = device->arch;
        return device != NULL;
    }
    bool gives_values = g_str_equal(name, "arg") || g_str_equal(name, "range") || g_str_equal(name, "pin");
    return gives_values || diag_error(diag, NOWHERE, "unknown flag --%s", name);
}

bool launch_apply_shape_flags(Diag *diag, Launch *launch, const LaunchFlags *flags) {
    /* 0 KiB is a real carve-out, but not in a launch that is only zeroed. */
    if (launch->carveout == 0 && !launch->arch && !launch->path) launch->carveout = -1;
    VEC_EACH (flag, *flags)
        if (!apply(diag, launch, flag)) return false;
    return true;
}
