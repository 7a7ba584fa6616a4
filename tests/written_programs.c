#include "tests/written_programs.h"

#include "base/vec.h"
#include <glib.h>
#include <string.h>

/* Of the kernels whose names start with "wide". */
enum { WIDE_GRID = 300 };

/* Each kernel has the pointers %a and %b, and %mine_a and %mine_b for the thread's own word. */
static const struct {
    const char *name, *body;
} kernels[] = {
    {"copy", "ld.global.u32 %v, [%mine_a]; st.global.u32 [%mine_b], %v;"},
    {"add", "red.global.add.u32 [%mine_b], 1;"},
    {"draw", "atom.global.add.u32 %v, [%mine_b], 1; setp.eq.u32 %p, %v, 1; @%p st.global.u32 [%mine_a+256], 1;"},
    {"add_far", "red.sys.global.add.u32 [%mine_b], 1;"},
    {"filter", "ld.global.u32 %v, [%mine_a]; setp.ne.u32 %p, %v, 0; @%p st.global.u32 [%mine_b], 1;"},
    {"early", "TRIGGER; WAIT; st.global.u32 [%mine_b], 1;"},
    {"late", "WAIT; TRIGGER; st.global.u32 [%mine_b], 1;"},
    {"idle", "TRIGGER;"},
    {"waits", "WAIT; ld.global.u32 %v, [%mine_a];"},
    {"hasty", "ld.global.u32 %v, [%mine_a]; WAIT;"},
    {"cached", "WAIT; ld.global.nc.u32 %v, [%mine_a];"},
    {"one_waits", "@%first WAIT; ld.global.u32 %v, [%mine_a];"},
    {"one_tells", "@%first WAIT; bar.sync 0; ld.global.u32 %v, [%mine_a];"},
    {"one_arrives", "@%first mbarrier.init.shared.b64 [ready], 1; bar.sync 0; @%first WAIT;"
                    "@%first mbarrier.arrive.shared.b64 _, [ready];"
                    "L: mbarrier.try_wait.parity.shared.b64 %p, [ready], 0; @!%p bra L; ld.global.u32 %v, [%mine_a];"},
    {"unsynced", "st.global.u32 [%mine_b], 1; ld.volatile.global.u32 %v, [%b];"},
    {"reverse", "sub.u32 %v, 63, %t; st.global.u32 [%mine_b], %v;"},
    {"zero", "st.global.u32 [%mine_b], 0;"},
    {"scatter", "ld.global.u32 %v, [%mine_a]; and.b32 %v, %v, 63; mad.wide.u32 %b, %v, 4, %b; st.global.u32 [%b], %t;"},
    {"produce", "st.global.u32 [%mine_b], 1; bar.sync 0; @%first st.release.gpu.global.u32 [%a], 1;"},
    {"produce_far", "st.global.u32 [%mine_b], 1; bar.sync 0; @%first st.release.sys.global.u32 [%a], 1;"},
    {"produce_fenced",
     "st.global.u32 [%mine_b], 1; bar.sync 0; fence.acq_rel.gpu; @%first st.relaxed.sys.global.u32 [%a], 1;"},
    {"produce_loosely", "st.global.u32 [%mine_b], 1; @%first st.release.sys.global.u32 [%a], 1;"},
    {"consume", "@!%first bra M; L: ld.acquire.sys.global.u32 %v, [%a]; setp.eq.u32 %p, %v, 0; @%p bra L;"
                "M: bar.sync 0; ld.global.u32 %v, [%mine_b];"},
    {"produce_again", "st.global.u32 [%mine_b], 2; bar.sync 0; @%first st.release.sys.global.u32 [%a], 2;"},
    {"consume_again", "@!%first bra M; L: ld.acquire.sys.global.u32 %v, [%a]; setp.lt.u32 %p, %v, 2; @%p bra L;"
                      "M: bar.sync 0; ld.global.u32 %v, [%mine_b];"},
    {"consume_early", "ld.global.u32 %v, [%mine_b]; @!%first bra M; L: ld.acquire.sys.global.u32 %v, [%a];"
                      "setp.eq.u32 %p, %v, 0; @%p bra L; M:"},
    {"await", "@!%first bra M; L: ld.acquire.sys.global.u32 %v, [%a]; setp.eq.u32 %p, %v, 0; @%p bra L; M:"},
    {"signal_relaxed", "@%first st.relaxed.sys.global.u32 [%a], 1;"},
    {"leap", "add.u64 %b, %mine_b, 0x1000000000; st.global.u32 [%b], 1;"},
    {"too_late",
     "L: ld.acquire.sys.global.u32 %v, [%a]; setp.eq.u32 %p, %v, 0; @%p bra L; st.release.sys.global.u32 [%a], 1;"},
    {"broadcast", "multimem.st.global.u32 [%mine_b], %t;"},
    {"gather", "multimem.ld_reduce.global.add.u32 %v, [%mine_b]; shr.u32 %v, %v, 1; mad.wide.u32 %a, %v, 4, %a; "
               "st.global.u32 [%a], %t;"},
    {"signal_all", "st.global.u32 [%mine_a], 1; bar.sync 0; @%first multimem.red.release.sys.global.add.u32 [%b], 1;"},
    {"signal_loosely", "st.global.u32 [%mine_a], 1; bar.sync 0; @%first multimem.red.global.add.u32 [%b], 1;"},
    {"point", "@%first st.global.u64 [%a], %b;"},
    {"follow", "ld.global.u64 %a, [%a]; mad.wide.u32 %a, %t, 4, %a; st.global.u32 [%a], 1;"},
    {"look_up", "mov.u64 %a, table; mad.wide.u32 %a, %t, 4, %a; ld.const.u32 %v, [%a]; and.b32 %v, %v, 63;"
                "mad.wide.u32 %b, %v, 4, %b; st.global.u32 [%b], %t;"},
    {"wide_zero", "mov.u32 %v, %ctaid.x; setp.lt.and.u32 %p, %v, 256, %first; mad.wide.u32 %b, %v, 1, %b;"
                  "ld.global.u32 %v, [%mine_a]; @%p st.global.u8 [%b], 0;"},
    {"global", "mov.u64 %b, counter; @%first st.global.u32 [%b], 1;"},
};

static void write_module(void) {
    g_autoptr(GString) text =
        g_string_new(".version 8.0\n.target sm_90\n.address_size 64\n.global .u32 counter;\n.const .u32 table[64];\n"
                     ".global .u32 row[64];\n");
    for (size_t index = 0; index < LENGTH(kernels); index++)
        g_string_append_printf(
            text,
            ".entry %s(.param .u64 a, .param .u64 b) {\n.shared .b64 ready;\n"
            ".reg .u64 %%a, %%b, %%mine_a, %%mine_b; .reg .u32 %%t, %%v; .reg .pred %%p, %%first;\n"
            "ld.param.u64 %%a, [a]; ld.param.u64 %%b, [b]; mov.u32 %%t, %%tid.x; setp.eq.u32 %%first, %%t, 0;\n"
            "mad.wide.u32 %%mine_a, %%t, 4, %%a; mad.wide.u32 %%mine_b, %%t, 4, %%b;\n%s\nret;\n}\n",
            kernels[index].name, kernels[index].body);
    g_string_replace(text, "WAIT", "griddepcontrol.wait", 0);
    g_string_replace(text, "TRIGGER", "griddepcontrol.launch_dependents", 0);
    g_string_replace(text, "; ", ";\n", 0);
    temp_file("run/module-1.ptx", text->str);
}

/* Buffers are letters, of 256 bytes. One named by a capital holds zeros. `f` is a multicast object of `d` and `e`. `t`
 * is the constant table, and `v` a variable that lies where `8` would. */
static const char *buffer_xml(Arena *arena, char letter) {
    char name = g_ascii_tolower(letter);
    if (name == 'f')
        return arena_printf(arena,
                            "%s%s<buffer name='f' address='0x1f000000000' size='256'>"
                            "<member size='256' buffer='d'/><member size='256' buffer='e'/></buffer>",
                            buffer_xml(arena, name == letter ? 'd' : 'D'),
                            buffer_xml(arena, name == letter ? 'e' : 'E'));
    if (name == 'v') return "<buffer name='v' symbol='row' address='0x18000000000' size='256'/>";
    if (name == 't') return "<buffer name='table' symbol='table' size='256'/>";
    return arena_printf(arena, "<buffer name='%c' address='0x1%c000000000' size='256'>%s</buffer>", name, name,
                        name == letter ? "" : "<zeros size='256'/>");
}

/* Writes a launch file, and returns the attributes of its item. */
static const char *launch_xml(Arena *arena, unsigned number, const char *kernel, const char *buffers) {
    const char *name = arena_printf(arena, "launch-%u.xml", number);
    temp_file(arena_printf(arena, "run/%s", name),
              arena_printf(arena,
                           "<launch version='1'><kernel ptx='module-1.ptx' name='%s'/><shape block='64' grid='%d'/>"
                           "<argument index='0'><pointer buffer='%c'/></argument>"
                           "<argument index='1'><pointer buffer='%c'/></argument>%s%s%s</launch>",
                           kernel, g_str_has_prefix(kernel, "wide") ? WIDE_GRID : 1, g_ascii_tolower(buffers[0]),
                           g_ascii_tolower(buffers[1]), buffer_xml(arena, buffers[0]), buffer_xml(arena, buffers[1]),
                           buffers[2] ? buffer_xml(arena, buffers[2]) : ""));
    return arena_printf(arena, "kernel='%s' file='%s'", kernel, name);
}

static const char *item_xml(Arena *arena, unsigned number, const char *text) {
    if (text[0] == '<') return text;
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    const char *element = "launch";
    const char *attributes = "";
    const char *range = "<%s address='0x1%c000000000' size='256'/>";
    g_autoptr(GString) parts = g_string_new("");
    if (g_str_equal(words[0], "clear") || g_str_equal(words[0], "move")) {
        element = words[1][1] ? "copy" : "clear";
        if (words[1][1]) g_string_append_printf(parts, range, "reads", words[1][0]);
        g_string_append_printf(parts, range, "writes", words[1][strlen(words[1]) - 1]);
    } else if (g_str_equal(words[0], "opaque")) {
        attributes = "kernel='opaque'";
        g_string_append_printf(parts, range, "writes", words[1][0]);
    } else {
        attributes = launch_xml(arena, number, words[0], words[1]);
    }
    for (char **word = words + 2; *word; word++) {
        if (**word == '@')
            attributes = arena_printf(arena, "%s device='%s'", attributes, *word + 1);
        else if (**word == '?')
            g_string_append_printf(parts, "<after item='%s' kind='full' by='thread'/>", *word + 1);
        else
            g_string_append_printf(parts, "<after item='%s' kind='%s'/>", *word + 1,
                                   **word == '~' ? "programmatic" : "full");
    }
    return arena_printf(arena, "<%s id='%u' on='blocking' stream='%u' source='host.cu' line='%u' %s>%s</%s>", element,
                        number, number, 100 + number, attributes, parts->str, element);
}

const char *write_program(Arena *arena, const char *const *items) {
    RUN_PROGRAM("rm", "-rf", temp_path("run"));
    write_module();
    g_autoptr(GString) text = g_string_new("<workload version='1'>\n");
    for (unsigned index = 0; items[index]; index++)
        g_string_append_printf(text, "%s\n", item_xml(arena, index + 1, items[index]));
    temp_file("run/workload-1.xml", arena_printf(arena, "%s</workload>\n", text->str));
    return temp_path("run");
}
