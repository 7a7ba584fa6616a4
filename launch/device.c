/* The figures are those of the toolkit's cuda_occupancy.h and of the CUDA programming guide. */
#include "launch/device.h"

#include "base/vec.h"
#include <glib.h>
#include <string.h>

static const int split_64[] = {16, 32, 48, -1};
static const int fixed_64[] = {64, -1};
static const int fixed_96[] = {96, -1};
static const int up_to_64[] = {32, 64, -1};
static const int up_to_96[] = {0, 8, 16, 32, 64, 96, -1};
static const int up_to_100[] = {0, 8, 16, 32, 64, 100, -1};
static const int up_to_164[] = {0, 8, 16, 32, 64, 100, 132, 164, -1};
static const int up_to_228[] = {0, 8, 16, 32, 64, 100, 132, 164, 196, 228, -1};

// clang-format off
static const Device devices[] = {
    /* arch warps ctas partitions cta_shared reserved unit barriers */
    {  35,  64,   16,  4,          48,          0,    256,  0, split_64},
    {  50,  64,   32,  4,          48,          0,    256,  0, fixed_64},
    {  52,  64,   32,  4,          48,          0,    256,  0, fixed_96},
    {  53,  64,   32,  4,          48,          0,    256,  0, fixed_64},
    {  60,  64,   32,  2,          48,          0,    256,  0, fixed_64},
    {  61,  64,   32,  4,          48,          0,    256,  0, fixed_96},
    {  62,  64,   32,  4,          48,          0,    256,  0, fixed_64},
    {  70,  64,   32,  4,          96,          0,    256,  0, up_to_96},
    {  72,  64,   32,  4,          96,          0,    256,  0, up_to_96},
    {  75,  32,   16,  4,          64,          0,    256,  0, up_to_64},
    {  80,  64,   32,  4,         163,       1024,    128,  0, up_to_164},
    {  86,  48,   16,  4,          99,       1024,    128,  0, up_to_100},
    {  87,  48,   16,  4,         163,       1024,    128,  0, up_to_164},
    {  88,  48,   16,  4,          99,       1024,    128,  0, up_to_100},
    {  89,  48,   24,  4,          99,       1024,    128,  0, up_to_100},
    {  90,  64,   32,  4,         227,       1024,    128, 64, up_to_228},
    { 100,  64,   32,  4,         227,       1024,    128, 64, up_to_228},
    { 101,  48,   24,  4,         227,       1024,    128, 24, up_to_228},
    { 103,  64,   32,  4,         227,       1024,    128, 64, up_to_228},
    { 110,  48,   24,  4,         227,       1024,    128, 24, up_to_228},
    { 120,  48,   24,  4,          99,       1024,    128, 24, up_to_100},
    { 121,  48,   24,  4,          99,       1024,    128, 24, up_to_100},
};
// clang-format on

const Device *device_at_least(unsigned arch) {
    for (size_t i = 0; i < LENGTH(devices); i++)
        if (devices[i].arch >= arch) return &devices[i];
    return NULL;
}

const Device *device_find(unsigned arch) {
    const Device *device = device_at_least(arch);
    return device && device->arch == arch ? device : NULL;
}

const Device *device_parse(Diag *diag, Loc loc, const char *text) {
    if (g_regex_match_simple("^(sm_?|compute_)?[0-9]{2,3}[af]?$", text, G_REGEX_DOLLAR_ENDONLY, 0)) {
        const Device *device = device_find((unsigned)strtoul(text + strcspn(text, "0123456789"), NULL, 10));
        if (device) return device;
    }
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < LENGTH(devices); i++)
        g_string_append_printf(known, "%ssm_%u", i ? ", " : "", devices[i].arch);
    diag_error(diag, loc, "unknown architecture '%s'; the known ones are %s", text, known->str);
    return NULL;
}

/* CUDA 13 renamed sm_101 to sm_110 [PTX ISA, .target]. */
static unsigned current_name(unsigned arch) { return arch == 101 ? 110 : arch; }

bool device_runs(const Device *device, unsigned arch, char suffix) {
    unsigned own = current_name(device->arch);
    unsigned wanted = current_name(arch);
    if (suffix == 'a') return own == wanted;
    if (suffix == 'f') return own >= wanted && own / 10 == wanted / 10;
    return own >= arch;
}

unsigned device_default_sms(const Device *device) {
    if (device->arch >= 100) return 148;
    return device->arch == 90 ? 132 : 108;
}

unsigned device_carveout_for(const Device *device, uint64_t bytes) {
    const int *size = device->carveouts;
    while (size[1] >= 0 && (uint64_t)*size * 1024 < bytes) size++;
    return (unsigned)*size;
}

bool device_check_carveout(Diag *diag, Loc loc, const Device *device, int carveout) {
    if (carveout == -1) return true;
    g_autoptr(GString) offered = g_string_new(NULL);
    for (const int *size = device->carveouts; *size >= 0; size++) {
        if (*size == carveout) return true;
        g_string_append_printf(offered, "%s%d", offered->len ? ", " : "", *size);
    }
    return diag_error(diag, loc, "sm_%u has no carve-out of %d KiB; it has %s", device->arch, carveout, offered->str);
}
