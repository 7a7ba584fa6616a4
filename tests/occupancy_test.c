#include "base/vec.h"
#include "launch/device.h"
#include "launch/occupancy.h"
#include "tests/harness.h"
#include <glib.h>
#include <jansson.h>
#include <sys/stat.h>

#define KERNELS "tests/data/launch/kernels.ptx"

static unsigned ctas(unsigned arch, int carveout, unsigned threads, unsigned registers, uint32_t shared,
                     unsigned barriers) {
    return occupancy_ctas(&(CtaNeeds){arch, carveout, threads, registers, shared, barriers});
}

TEST(each_resource_limits) {
    ASSERT_NUMBER(ctas(35, -1, 256, 32, 0, 0), 8);
    ASSERT_NUMBER(ctas(35, -1, 256, 255, 0, 0), 1);
    ASSERT_NUMBER(ctas(35, -1, 32, 0, 0, 16), 16);
    ASSERT_NUMBER(ctas(35, 16, 32, 0, 12288, 0), 1);
    ASSERT_NUMBER(ctas(35, 48, 32, 0, 12288, 0), 4);
    ASSERT_NUMBER(ctas(86, -1, 1024, 0, 0, 0), 1);
    ASSERT_NUMBER(ctas(90, -1, 32, 0, 0, 16), 4);
    ASSERT_NUMBER(ctas(90, -1, 384, 168, 0, 0), 1);
    ASSERT_NUMBER(ctas(90, -1, 384, 169, 0, 0), 0);
    ASSERT_NUMBER(ctas(90, 8, 32, 0, 65536, 0), 1);
    ASSERT_NUMBER(ctas(100, -1, 32, 0, 232448, 0), 1);
    ASSERT_NUMBER(ctas(100, -1, 32, 0, 232449, 0), 0);
}

TEST(the_shared_limit_is_the_last_size_that_fits) {
    CtaNeeds needs = {.arch = 100, .carveout = -1, .threads = 384, .shared = 199680};
    ASSERT_NUMBER(occupancy_shared_limit(&needs, 2), 115712);
    ASSERT_NUMBER(ctas(100, -1, 384, 0, 115712, 0), 2);
    ASSERT_NUMBER(ctas(100, -1, 384, 0, 115713, 0), 1);
    needs.registers = 168;
    ASSERT_NUMBER(occupancy_shared_limit(&needs, 2), -1);
}

#if __has_include(<cuda_occupancy.h>)
#include <cuda_occupancy.h>

/* The toolkit takes the sizes of an SM from its caller, and knows the rest. -1 if it does not know the device. */
static int toolkit_ctas(const Device *device, const CtaNeeds *needs) {
    int largest = (int)device_carveout_for(device, UINT64_MAX);
    cudaOccDeviceProp properties = {.computeMajor = (int)device->arch / 10,
                                    .computeMinor = (int)device->arch % 10,
                                    .maxThreadsPerBlock = 1024,
                                    .maxThreadsPerMultiprocessor = (int)device->warps * 32,
                                    .regsPerBlock = 65536,
                                    .regsPerMultiprocessor = 65536,
                                    .warpSize = 32,
                                    .sharedMemPerBlock = 49152,
                                    .sharedMemPerMultiprocessor = (size_t)largest * 1024,
                                    .numSms = 1,
                                    .sharedMemPerBlockOptin = (size_t)device->cta_shared * 1024,
                                    .reservedSharedMemPerBlock = device->reserved_shared};
    cudaOccFuncAttributes function = {.maxThreadsPerBlock = 1024,
                                      .numRegs = (int)needs->registers,
                                      .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
                                      .maxDynamicSharedSizeBytes = needs->shared,
                                      .numBlockBarriers = (int)needs->barriers};
    cudaOccDeviceState state = {needs->carveout == 16   ? CACHE_PREFER_L1
                                : needs->carveout == 32 ? CACHE_PREFER_EQUAL
                                                        : CACHE_PREFER_SHARED,
                                needs->carveout * 100 / largest};
    cudaOccResult result;
    cudaOccError error = cudaOccMaxActiveBlocksPerMultiprocessor(&result, &properties, &function, &state,
                                                                 (int)needs->threads, needs->shared);
    return error == CUDA_OCC_SUCCESS                ? result.activeBlocksPerMultiprocessor
           : error == CUDA_OCC_ERROR_UNKNOWN_DEVICE ? -1
                                                    : -2;
}

static void compare_shapes(const Device *device, int carveout, unsigned *compared) {
    static const unsigned threads[] = {1, 32, 33, 96, 128, 160, 256, 384, 640, 1024};
    static const unsigned registers[] = {0, 16, 32, 33, 64, 65, 96, 128, 168, 200, 255};
    static const unsigned shared[] = {0,     1,     3000,   7168,   7169,   16384,  20000, 49152,
                                      49153, 65536, 101376, 115712, 166913, 232448, 232449};
    for (size_t shape = 0; shape < LENGTH(threads) * LENGTH(registers) * LENGTH(shared) * 3; shape++) {
        size_t rest = shape / LENGTH(threads) / LENGTH(registers);
        CtaNeeds needs = {device->arch,
                          carveout,
                          threads[shape % LENGTH(threads)],
                          registers[shape / LENGTH(threads) % LENGTH(registers)],
                          shared[rest % LENGTH(shared)],
                          (unsigned)(rest / LENGTH(shared)) * 7};
        int expected = toolkit_ctas(device, &needs);
        if (expected == -1) return;
        ++*compared;
        if (expected == (int)occupancy_ctas(&needs)) continue;
        g_autofree char *which =
            g_strdup_printf("sm_%u, carve-out %d, %u threads, %u registers, %u bytes, %u barriers: not %d", needs.arch,
                            carveout, needs.threads, needs.registers, needs.shared, needs.barriers, expected);
        ASSERT_TEXT(which, "no difference");
        return;
    }
}

TEST(agrees_with_the_toolkit) {
    unsigned compared = 0;
    for (const Device *device = device_at_least(0); device; device = device_at_least(device->arch + 1))
        for (const int *carveout = device->carveouts; *carveout >= 0; carveout++)
            compare_shapes(device, *carveout, &compared);
    CU_ASSERT(compared > 100000);
}
#endif

TEST(the_command_names_the_limit_and_the_remedies) {
    Ran ran = RUN_WARPSPIN("occupancy", "--arch", "sm_35", "--regs", "255", "--shared", "8000");
    ASSERT_NUMBER(ran.status, 0);
    ASSERT_GOLDEN(ran.out, "tests/data/launch/occupancy.txt");
    ASSERT_CONTAINS(RUN_WARPSPIN("occupancy", "--arch=sm_35", "--regs=32").out, "8 CTAs per SM, 64 warps of 64");
    ran = RUN_WARPSPIN("occupancy", "--arch", "sm_35", "--block", "32", "--shared", "12288", "--carveout", "16");
    ASSERT_CONTAINS(ran.out, "With at most 8192 bytes of shared memory: 2 CTAs.\n");
    ASSERT_CONTAINS(ran.out, "With a carve-out of 48 KiB: 4 CTAs.\n");
}

static Ran with_path(Arena *arena, const char *kernel, const char *format) {
    const char *argv[] = {built_path("warpspin"), "occupancy", KERNELS, "--kernel", kernel, "--format", format, NULL};
    return run_program(argv, (const char *[]){arena_printf(arena, "PATH=%s", temp_folder()), NULL});
}

TEST(registers_come_from_ptxas_or_else_the_directives) {
    ASSERT_CONTAINS(with_path(arena, "fixed", "text").out, "40 per thread (from directives)");
    ASSERT_CONTAINS(with_path(arena, "bounded", "text").out, "not known without ptxas or --regs");
    chmod(temp_file("ptxas", "#!/bin/sh\n"
                             "case \"$*\" in *--maxrregcount=80*) r=80 s=24 ;; *) r=96 s=0 ;; esac\n"
                             "echo \"    8 bytes stack frame, $s bytes spill stores, 0 bytes spill loads\" >&2\n"
                             "echo \"ptxas info    : Used $r registers, used 0 barriers\" >&2\n"),
          0700);
    json_t *answer = json_loads(with_path(arena, "bounded", "json").out, 0, NULL);
    int version = 0, registers = 0, count = 0, cap = 0, capped_count = 0, spilled = 0;
    const char *limit = NULL;
    ASSERT_NUMBER(json_unpack(answer, "{si si si s[s] s[{si si s{si}}]}", "version", &version, "registers", &registers,
                              "ctas_per_sm", &count, "limited_by", &limit, "changes", "value", &cap, "ctas_per_sm",
                              &capped_count, "spills", "store_bytes", &spilled),
                  0);
    CU_ASSERT(version == 1 && registers == 96 && count == 1);
    CU_ASSERT(cap == 80 && capped_count == 2 && spilled == 24);
    ASSERT_TEXT(limit, "registers");
    json_decref(answer);
}

TEST(bad_usage_is_refused) {
    static const char *const cases[][3] = {
        {"--regs=32", "--block=32", "needs an input, or --arch"},
        {"--arch=sm_90", "--block=2048", "at most 1024 threads"},
        {"--arch=sm_90", "--format=xml", "the formats are text, json"},
        {"--arch=sm_35", "--carveout=8", "it has 16, 32, 48"},
        {"--arch=sm_90", "--frobnicate", "unknown option '--frobnicate'"},
        {KERNELS, "--kernel=plain", "add --block"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Ran ran = RUN_WARPSPIN("occupancy", cases[i][0], cases[i][1]);
        ASSERT_NUMBER(ran.status, 2);
        ASSERT_CONTAINS(ran.err, cases[i][2]);
    }
}
