#include "launch/contents.h"
#include "launch/tensor_map.h"
#include "launch/usage.h"
#include "tests/harness.h"
#include "tests/launch_bytes.h"
#include <glib.h>

#define KERNELS "tests/data/launch/kernels.ptx"
#define SAMPLE "tests/data/launch/launch.xml"

/* `flags` is "block 32;arg 1=2". */
static bool complete(Arena *arena, Diag *diag, Launch *launch, const char *kernel, const char *flags) {
    const PtxModule *module = ptx_read(arena, diag, KERNELS);
    REQUIRE(module);
    LaunchFlags parsed = {0};
    for (char *rest = *flags ? arena_strdup(arena, flags) : NULL; rest;) {
        char *value = strsep(&rest, ";"), *name = strsep(&value, " ");
        VEC_PUSH(arena, parsed, (LaunchFlag){name, value});
    }
    return launch_complete(arena, diag, launch, &parsed, module, ptx_find_kernel(diag, module, kernel));
}

static Launch from_flags(Arena *arena, Diag *diag, const char *kernel, const char *flags) {
    Launch launch = {0};
    REQUIRE(complete(arena, diag, &launch, kernel, flags));
    return launch;
}

static const Contents *contents_of(const Launch *launch, const char *name) {
    const Buffer *buffer = launch_find_buffer(launch, name);
    REQUIRE(buffer);
    return &buffer->contents;
}

TEST(defaults_come_from_the_ptx) {
    Launch plain = from_flags(arena, diag, "plain", "block 16,8"), fixed = from_flags(arena, diag, "fixed", "");
    Launch bounded = from_flags(arena, diag, "bounded", "arch sm_100a;grid 3,1,2;shared 64;cooperative;carveout 0");
    ASSERT_TEXT(launch_describe(arena, &plain), "grid 1, block 16,8, sm_90 with 132 SMs");
    ASSERT_TEXT(launch_describe(arena, &fixed), "grid 2, block 64,2, cluster 2, 40 registers, sm_90 with 132 SMs");
    ASSERT_TEXT(launch_describe(arena, &bounded),
                "cooperative grid 3,1,2, block 384, 64 bytes of dynamic shared memory, "
                "sm_100 with 148 SMs, carve-out 0 KiB");
    ASSERT_NUMBER(plain.arguments.count, 5);
    CU_ASSERT(!plain.arguments.at[0].given && fixed.registers_are_cap);
}

TEST(usage_follows_calls) {
    const PtxModule *module = ptx_read(arena, diag, KERNELS);
    REQUIRE(module);
    KernelUsage usage = kernel_usage(arena, ptx_find_kernel(diag, module, "fixed"));
    ASSERT_NUMBER(usage.static_shared, 1000);
    ASSERT_NUMBER(usage.barriers, 6);
    ASSERT_NUMBER(kernel_register_cap(ptx_find_kernel(diag, module, "bounded")), 168);
}

TEST(arguments_take_their_parameters_type) {
    Launch launch = from_flags(arena, diag, "plain",
                               "block 32;arg 0=zeros:64;arg 1=-2;arg 2=1.5;arg 3+4:u16=0x10,010;"
                               "arg 3+8:u64=buffer:32;arg 3+16:s8=unknown:-1..3;arg 4=unknown");
    ASSERT_NUMBER(argument_at(&launch, 1, 0, 4), 0xfffffffe);
    ASSERT_NUMBER(argument_at(&launch, 2, 0, 4), 0x3fc00000);
    ASSERT_NUMBER(argument_at(&launch, 3, 4, 4), 0x000a0010);
    ASSERT_NUMBER(argument_at(&launch, 3, 0, 1), NOT_KNOWN);
    ASSERT_NUMBER(launch.arguments.at[3].contents.bounds.at[0].low, -1);
    CU_ASSERT(launch.arguments.at[4].given && argument_at(&launch, 4, 0, 1) == NOT_KNOWN);
    ASSERT_NUMBER(value_at(contents_of(&launch, "arg0"), 56, 8), 0);
    ASSERT_NUMBER(contents_of(&launch, "arg3.8")->extents.count, 0);
    ASSERT_NUMBER(argument_at(&launch, 0, 0, 8), GLOBAL_START);
    ASSERT_NUMBER(argument_at(&launch, 3, 8, 8), GLOBAL_START + (UINT64_C(1) << 36));
}

TEST(pins_override_in_order) {
    Launch launch = from_flags(arena, diag, "plain",
                               "block 32;pin arg0+4:u32=unknown;arg 0=zeros:16;pin arg0+8:u32=unknown:0..9;"
                               "pin arg0+8:u32=6;pin arg4+8:u8=1,2;pin table:u32=7");
    const Contents *zeroed = contents_of(&launch, "arg0");
    ASSERT_NUMBER(value_at(zeroed, 0, 4), 0);
    ASSERT_NUMBER(value_at(zeroed, 4, 1), NOT_KNOWN);
    ASSERT_NUMBER(value_at(zeroed, 8, 8), 6);
    ASSERT_NUMBER(value_at(contents_of(&launch, "arg4"), 8, 2), 0x201);
    ASSERT_NUMBER(argument_at(&launch, 4, 0, 8), launch_find_buffer(&launch, "arg4")->address);
    ASSERT_NUMBER(launch_find_buffer(&launch, "arg4")->size, 0);
    ASSERT_NUMBER(value_at(contents_of(&launch, "table"), 0, 8), 0x200000007);
}

static void assert_split_range(const Launch *launch) {
    const Contents *contents = contents_of(launch, "arg0");
    ASSERT_NUMBER(value_at(contents, 0, 4), 0);
    ASSERT_NUMBER(value_at(contents, 13, 1), 5);
    /* The rest of that element is neither zero nor bounded. */
    ASSERT_NUMBER(value_at(contents, 12, 1), NOT_KNOWN);
    for (uint64_t offset = 0; offset < 36; offset++) {
        const Bounds *bounds = contents_bounds_at(contents, offset);
        ASSERT_NUMBER(bounds != NULL, offset >= 4 && offset < 32 && offset / 4 != 3);
        CU_ASSERT(!bounds || (bounds->size == 4 && bounds->offset % 4 == 0 && bounds->low == -1 && bounds->high == 9));
    }
}

TEST(a_range_covers_the_rest_of_its_buffer_but_for_pins) {
    Launch launch = from_flags(arena, diag, "plain", "block 32;pin arg0+13:u8=5;range arg0+4:s32=-1..9;arg 0=zeros:34");
    assert_split_range(&launch);
    Launch read;
    REQUIRE(launch_write(diag, &launch, temp_path("launch.xml")) &&
            launch_read(arena, diag, temp_path("launch.xml"), &read));
    assert_split_range(&read);
}

TEST(impossible_launches_are_refused) {
    static const char *const cases[][3] = {
        {"plain", "", "kernels.ptx:9: error: the kernel does not state its block size; add --block"},
        {"plain", "block 32;range arg0=0..3", "expected BUFFER[+OFFSET]:TYPE=LOW..HIGH"},
        {"plain", "block 32;range arg0:u32=3", "expected BUFFER[+OFFSET]:TYPE=LOW..HIGH"},
        {"plain", "block 32;range arg0:u32=3..2", "the range 3..2 is empty"},
        {"plain", "block 32;range arg0:u8=0..256", "'256' is not a value of type u8"},
        {"plain", "block 32;range arg0:f32=0..1", "only an integer can have a range"},
        {"plain", "block 32;range nothing:u32=0..1", "there is no buffer 'nothing'"},
        {"plain", "block 32;arg 0=zeros:6;range arg0+4:u32=0..1", "there are only 6 bytes"},
        {"plain", "block 0", "--block 0: expected X[,Y[,Z]]"},
        {"plain", "block 1,1,1,1", "expected X[,Y[,Z]]"},
        {"plain", "block 33,32", "at most 1024 threads"},
        {"plain", "block 65536,65536,1", "at most 1024 threads"},
        {"plain", "block 32;grid 1,65536", "grid 1,65536 is too large"},
        {"plain", "block 32;grid 3;cluster 2", "grid 3 is not a multiple of cluster 2"},
        {"plain", "block 32;cluster 32", "at most 16 CTAs"},
        {"plain", "block 32;arch sm_80", "PTX for sm_90 does not run on sm_80"},
        {"plain", "block 32;arch sm_95", "unknown architecture 'sm_95'"},
        {"plain", "block 32;carveout 48", "no carve-out of 48 KiB"},
        {"plain", "block 1024;regs 72", "1024 threads with 72 registers each do not fit"},
        {"fixed", "shared 231500", "1000 static and 231500 dynamic bytes"},
        {"fixed", "block 128", "not the 64,2 that the kernel requires"},
        {"fixed", "cluster 4", "(.reqnctapercluster)"},
        {"fixed", "arg 0=1", "no parameters"},
        {"bounded", "block 512", "over the 384 threads"},
        {"plain", "block 32;arg 5=1", "numbered 0 to 4"},
        {"plain", "block 32;arg 1", "expected '='"},
        {"plain", "block 32;arg 1=", "the value is missing"},
        {"plain", "block 32;arg 1=1.5", "'1.5' is not a value of type u32"},
        {"plain", "block 32;arg 1=4294967296", "not a value of type u32"},
        {"plain", "block 32;arg 1=-2147483649", "not a value of type u32"},
        {"plain", "block 32;arg 1=1,2", "only 4 bytes"},
        {"plain", "block 32;arg 1=zeros:4", "only a 64-bit integer"},
        {"plain", "block 32;arg 1=unknown:5..4", "is empty"},
        {"plain", "block 32;arg 1=unknown:-1..4000000000", "no higher than 2147483647"},
        {"plain", "block 32;arg 2=1e39", "not a value of type f32"},
        {"plain", "block 32;arg 2=unknown:0..1", "only an integer"},
        {"plain", "block 32;arg 3=1", "a struct of 160 bytes"},
        {"plain", "block 32;arg 3+158:u32=1", "only 160 bytes"},
        {"plain", "block 32;arg 0=zeros:4;pin arg0+4:u8=1", "only 4 bytes"},
        {"plain", "block 32;pin arg1:u32=1", "there is no buffer 'arg1'"},
        {"plain", "block 32;pin arg0:int=1", "unknown type 'int'"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        Diag refusal = {0};
        CU_ASSERT_FALSE(complete(arena, &refusal, &(Launch){0}, cases[i][0], cases[i][1]));
        ASSERT_CONTAINS(refusal.text, cases[i][2]);
    }
}

static Launch read_launch(Arena *arena, Diag *diag, const char *path) {
    Launch launch;
    REQUIRE(launch_read(arena, diag, path, &launch));
    return launch;
}

TEST(xml_reads_and_writes_back_the_same) {
    Launch launch = read_launch(arena, diag, SAMPLE);
    ASSERT_TEXT(launch.ptx_path, KERNELS);
    REQUIRE(complete(arena, diag, &launch, "plain", ""));
    ASSERT_NUMBER(argument_at(&launch, 0, 0, 8), GLOBAL_START + 16);
    ASSERT_NUMBER(argument_at(&launch, 3, 32 + offsetof(TensorMap, magic), 8), TENSOR_MAP_MAGIC);
    ASSERT_NUMBER(argument_at(&launch, 3, 32 + offsetof(TensorMap, sizes), 8), 128);
    ASSERT_NUMBER(argument_at(&launch, 3, 32 + offsetof(TensorMap, swizzle), 1), 3);
    ASSERT_NUMBER(argument_at(&launch, 3, 12, 1), NOT_KNOWN);
    launch.ptx_path = temp_path("kernels.ptx");
    REQUIRE(launch_write(diag, &launch, temp_path("again.xml")));
    ASSERT_TEXT(read_text(temp_path("again.xml")), read_text(SAMPLE));
}

TEST(flags_leave_a_copy_of_the_launch_alone) {
    Launch original = read_launch(arena, diag, SAMPLE), changed = original;
    const char *before = launch_digest(arena, &original);
    REQUIRE(complete(arena, diag, &changed, "plain", "cluster 1;arg 1=3;arg 4=zeros:8;pin sizes:u32=1"));
    ASSERT_TEXT(launch_digest(arena, &original), before);
    ASSERT_NUMBER(argument_at(&changed, 1, 0, 4), 3);
    ASSERT_NUMBER(changed.preferred_cluster[0], 0);
    ASSERT_NUMBER(argument_at(&changed, 4, 0, 8), UINT64_C(0x12000000000));
}

TEST(garbage_survives_the_round_trip) {
    Launch sample = read_launch(arena, diag, SAMPLE);
    const Extent *map = &VEC_LAST(sample.arguments.at[3].contents.extents);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 200; round++) {
        /* Zeros, with a tensor map at any place and a few bytes of it, or around it, overwritten. */
        size_t size = round ? (size_t)g_rand_int_range(random, 130, 300) : 9001;
        uint8_t *bytes = arena_alloc(arena, size);
        memcpy(bytes + (size_t)g_rand_int_range(random, 0, (int)size - 128) / 4 * 4, map->bytes, map->size);
        for (int i = 0; i < round % 4; i++) bytes[g_rand_int_range(random, 0, (int)size)] = (uint8_t)g_rand_int(random);
        Launch launch = {.carveout = -1};
        VEC_PUSH(arena, launch.buffers, *launch_find_buffer(&sample, "matrix"));
        VEC_PUSH(arena, launch.buffers.at[0].contents.extents, (Extent){0, size, bytes});
        REQUIRE(launch_write(diag, &launch, temp_path("launch.xml")));
        Launch again = read_launch(arena, diag, temp_path("launch.xml"));
        size_t same = 0;
        while (same < size && value_at(contents_of(&again, "matrix"), same, 1) == bytes[same]) same++;
        ASSERT_NUMBER(same, size);
        ASSERT_NUMBER(value_at(contents_of(&again, "matrix"), size, 1), NOT_KNOWN);
        if (!round) ASSERT_CONTAINS(read_text(temp_path("launch.xml")), "<file path=\"data-");
    }
}

TEST(a_file_from_an_editor_reads_the_same) {
    g_auto(GStrv) lines = g_strsplit(g_strchomp(arena_strdup(arena, read_text(SAMPLE))), "\n", -1);
    g_autofree char *text = g_strjoinv("\r\n\t", lines);
    Launch clean = read_launch(arena, diag, SAMPLE);
    Launch saved =
        read_launch(arena, diag, temp_file("déjà vu/launch.xml", arena_printf(arena, "\xef\xbb\xbf%s", text)));
    ASSERT_TEXT(saved.ptx_path, temp_path("déjà vu/kernels.ptx"));
    saved.ptx_path = clean.ptx_path;
    ASSERT_TEXT(launch_digest(arena, &saved), launch_digest(arena, &clean));
}

TEST(bad_files_get_one_located_error) {
#define IN_LAUNCH(body) "<launch version='1'>\n" body "</launch>"
#define IN_ARGUMENT(body) IN_LAUNCH("<argument index='3'>\n" body "</argument>")
    static const char *const cases[][2] = {
        {"", "bad.xml: error: the file is empty"},
        {"<launch version='1'>\n<shape", "bad.xml:2: error:"},
        {"<skeleton version='1'/>", "expected <launch>, found <skeleton>"},
        {"<launch version='2'><new/></launch>", "has version 2, but this warpspin reads only up to version 1"},
        {"<!DOCTYPE launch [<!ENTITY e SYSTEM 'other.txt'>]>" IN_LAUNCH("<note>&e;</note>"), ":1: error: a DOCTYPE"},
        {IN_LAUNCH("<shape blocks='2'/>"), ":2: error: Element 'shape', attribute 'blocks'"},
        {IN_LAUNCH("<shape block='2 2'/>"), ":2: error: block=\"2 2\": expected X[,Y[,Z]]"},
        {IN_LAUNCH("<argument index='1'/><argument index='1'/>"), "Duplicate"},
        {IN_LAUNCH("<buffer name='a' address='0x10'/>"), "must lie between"},
        {IN_LAUNCH("<buffer name='a' address='0x10000000000' size='9'/><buffer name='b' address='0x10000000008'/>"),
         "buffer b overlaps buffer a"},
        {IN_LAUNCH("<buffer name='a' size='2'><u32>1</u32></buffer>"), "has 2 bytes, but its contents need 4"},
        {IN_ARGUMENT("<u8>256</u8>"), ":3: error: '256' is not a value of type u8"},
        {IN_ARGUMENT("<pointer buffer='a'/>"), ":3: error: there is no buffer 'a'"},
        {IN_ARGUMENT("<file path='bad.xml' size='1'/>"), "bytes, not 1"},
        {IN_ARGUMENT("<unknown size='3' low='0' high='1'/>"), "a size of 1, 2, 4 or 8"},
        {IN_ARGUMENT("<tensor-map type='half' sizes='8' box='8'/>"), "expected one of u8, u16"},
        {IN_ARGUMENT("<tensor-map type='f16' sizes='8,8' box='8,8'/>"), "strides: expected 1 numbers"},
        {IN_ARGUMENT("<tensor-map type='f16' sizes='8' box='4'/>"), "multiple of 16 bytes"},
        {IN_ARGUMENT("<u8 at='160'>1</u8>"), "argument 3 has 161 bytes, but the kernel's parameter has 160"},
        {IN_LAUNCH("<argument index='5'/>"), "the launch has 6 arguments, but the kernel has 5 parameters"},
        {IN_LAUNCH("<argument index='0' size='8'/>"), "the launch has 1 arguments"},
        {IN_LAUNCH("<buffer name='gone' symbol='gone'/>"), "fills the variable gone, which"},
        {IN_LAUNCH("<buffer name='table' symbol='table' size='4'/>"), "the module's variable has 8"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        Diag refusal = {0};
        Launch launch;
        CU_ASSERT_FALSE(launch_read(arena, &refusal, temp_file("bad.xml", cases[i][0]), &launch) &&
                        complete(arena, &refusal, &launch, "plain", "block 32"));
        ASSERT_CONTAINS(refusal.text, cases[i][1]);
    }
}

TEST(a_folder_lists_its_launches_by_number) {
    Strings paths;
    Diag refusal = {0};
    CU_ASSERT_FALSE(launch_list(arena, &refusal, temp_folder(), &paths));
    ASSERT_CONTAINS(refusal.text, "not a capture");
    const char *tenth = temp_file("launch-10.xml", ""), *second = temp_file("launch-2.xml", "");
    temp_file("other.xml", "");
    REQUIRE(launch_list(arena, diag, temp_folder(), &paths) && paths.count == 2);
    ASSERT_TEXT(paths.at[0], second);
    ASSERT_TEXT(paths.at[1], tenth);
}

/* Completes a launch of the only kernel of a module with these variables and directives. */
static bool complete_in(Arena *arena, Diag *diag, Launch *launch, const char *target, const char *variables,
                        const char *directives, LaunchFlag flag) {
    const char *ptx =
        arena_printf(arena, ".version 9.0 .target %s .address_size 64 %s .entry k() .maxntid 32 %s { ret; }", target,
                     variables, directives);
    const PtxModule *module = ptx_parse(arena, diag, "k.ptx", ptx, strlen(ptx));
    REQUIRE(module);
    return launch_complete(arena, diag, launch, &(LaunchFlags){&flag, 1, 1}, module, module->functions.at[0]);
}

static const LaunchFlag one_sm = {"sms", "1"};

TEST(a_cluster_of_one_can_be_explicit) {
    CU_ASSERT_FALSE(from_flags(arena, diag, "plain", "block 32").explicit_cluster);
    CU_ASSERT(from_flags(arena, diag, "plain", "block 32;cluster 1").explicit_cluster);
    Launch launch = {0};
    REQUIRE(complete_in(arena, diag, &launch, "sm_90", "", ".reqnctapercluster 1", one_sm));
    CU_ASSERT(launch.explicit_cluster);
}

TEST(a_cooperative_grid_must_fit) {
    ASSERT_NUMBER(
        RUN_WARPSPIN("check", KERNELS, "--kernel=plain", "--block=1024", "--sms=2", "--grid=4", "--cooperative").status,
        0);
    Ran ran = RUN_WARPSPIN("check", KERNELS, "--kernel=plain", "--block=1024", "--sms=2", "--grid=5", "--cooperative");
    ASSERT_NUMBER(ran.status, 3);
    ASSERT_CONTAINS(ran.out, "a GPU would refuse this launch: cooperative grid 5 is too large");
}

TEST(every_target_of_nvcc_has_its_own_device) {
    const char *targets[] = {"sm_53", "sm_62", "sm_72", "sm_88", "sm_101", "sm_101a", "sm_101f", "sm_110f"};
    for (size_t i = 0; i < LENGTH(targets); i++) {
        Launch launch = {0};
        REQUIRE(complete_in(arena, diag, &launch, targets[i], "", "", one_sm));
        ASSERT_NUMBER(launch.arch, strtol(targets[i] + strlen("sm_"), NULL, 10));
    }
    CU_ASSERT(complete_in(arena, diag, &(Launch){0}, "sm_101a", "", "", (LaunchFlag){"arch", "sm_110"}));
    CU_ASSERT_FALSE(complete_in(arena, diag, &(Launch){0}, "sm_100f", "", "", (LaunchFlag){"arch", "sm_101"}));
}

TEST(a_variable_is_pinned_by_its_readable_name) {
    const char *pins[] = {"n::w<int, 3>+4:u32=7", "w<int, 3>+4:u32=7", "_ZN1n1wIiLi3EEE+4:u32=7"};
    for (size_t i = 0; i < LENGTH(pins); i++) {
        Launch launch = {0};
        REQUIRE(complete_in(arena, diag, &launch, "sm_90", ".const .b8 _ZN1n1wIiLi3EEE[16];", "",
                            (LaunchFlag){"pin", pins[i]}));
        REQUIRE(launch.buffers.count == 1);
        ASSERT_TEXT(launch.buffers.at->symbol, "_ZN1n1wIiLi3EEE");
        ASSERT_NUMBER(value_at(&launch.buffers.at->contents, 4, 4), 7);
        ASSERT_NUMBER(value_at(&launch.buffers.at->contents, 0, 4), NOT_KNOWN);
    }
}

TEST(an_untouched_variable_follows_recompiled_ptx) {
    const char *path = temp_file("launch.xml", "<launch version='1'><buffer name='v' symbol='v' size='4' "
                                               "untouched='true'><zeros size='4'/></buffer></launch>");
    Launch recorded;
    REQUIRE(launch_read(arena, diag, path, &recorded));
    Launch grown = recorded, initialized = recorded, gone = recorded;
    REQUIRE(complete_in(arena, diag, &grown, "sm_90", ".global .u32 v[2];", "", one_sm));
    REQUIRE(complete_in(arena, diag, &initialized, "sm_90", ".global .u32 v = 1;", "", one_sm));
    REQUIRE(complete_in(arena, diag, &gone, "sm_90", "", "", one_sm));
    ASSERT_NUMBER(value_at(contents_of(&grown, "v"), 4, 4), 0);
    ASSERT_NUMBER(initialized.buffers.count + gone.buffers.count, 0);
}
