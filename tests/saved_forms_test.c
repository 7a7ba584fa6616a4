/* Every kind of input, as editors and other systems save it, gives the verdict of the clean file. */
#include "tests/framed.h"
#include <glib.h>

#define MIRROR "tests/data/cli/mirror.ptx"
#define RACY "--kernel=mirror", "--block=64", "--arg=0=2"
#define FOLDER "mes données 日本/"

static const char *with_each(Arena *arena, const char *text, const char *old, const char *new) {
    g_autoptr(GString) result = g_string_new(text);
    g_string_replace(result, old, new, 0);
    return arena_strdup(arena, result->str);
}

static const char *in_utf16(Arena *arena, const char *name, const char *text, const char *encoding) {
    const char *marked = arena_printf(arena, "\uFEFF%s", with_each(arena, text, "UTF-8", "UTF-16"));
    size_t size;
    g_autofree char *bytes = g_convert(marked, -1, encoding, "UTF-8", NULL, &size, NULL);
    const char *path = temp_file(arena_printf(arena, FOLDER "%s %s", encoding, name), "");
    REQUIRE(bytes && g_file_set_contents(path, bytes, (gssize)size, NULL));
    return path;
}

/* The paths of the text in each form. */
static Strings forms_of(Arena *arena, const char *name, const char *text) {
    const char *forms[] = {text, with_each(arena, text, "\n", "\r\n"), arena_printf(arena, "\uFEFF%s", text),
                           with_each(arena, text, "  ", "\t"), g_strchomp(arena_strdup(arena, text))};
    Strings paths = {0};
    for (size_t index = 0; index < LENGTH(forms); index++)
        VEC_PUSH(arena, paths, temp_file(arena_printf(arena, FOLDER "%zu %s", index, name), forms[index]));
    if (!g_str_has_suffix(name, ".xml")) return paths;
    VEC_PUSH(arena, paths, in_utf16(arena, name, text, "UTF-16LE"));
    VEC_PUSH(arena, paths, in_utf16(arena, name, text, "UTF-16BE"));
    return paths;
}

static void assert_race(Ran ran, const char *place) {
    ASSERT_TEXT(ran.err, "");
    ASSERT_NUMBER(ran.status, 1);
    ASSERT_CONTAINS(ran.out, "[shared_race]");
    ASSERT_CONTAINS(ran.out, place);
}

TEST(ptx) {
    Strings paths = forms_of(arena, "k.ptx", read_text(MIRROR));
    VEC_EACH (path, paths) assert_race(RUN_WARPSPIN("check", *path, RACY), " k.ptx:23");
    assert_refused(RUN_WARPSPIN("check", in_utf16(arena, "k.ptx", read_text(MIRROR), "UTF-16LE")),
                   "save the PTX as UTF-8");
}

TEST(launch) {
    temp_file(FOLDER "noyau é.ptx", read_text(MIRROR));
    Strings paths = forms_of(arena, "launch.xml",
                             "<?xml version='1.0' encoding='UTF-8'?>\n<launch version='1'>\n"
                             "  <kernel ptx='noyau é.ptx' name='mirror'/>\n  <shape block='64'/>\n"
                             "  <argument index='0'><u32>\n    2\n  </u32></argument>\n</launch>\n");
    VEC_EACH (path, paths) assert_race(RUN_WARPSPIN("check", *path), "noyau é.ptx:23");
}

TEST(skeleton) {
    Strings paths = forms_of(arena, "skeleton.xml", RUN_WARPSPIN("extract", MIRROR, RACY).out);
    VEC_EACH (path, paths) assert_race(RUN_WARPSPIN("check", *path), "mirror.ptx:23");
}

TEST(baseline) {
    RUN_WARPSPIN("check", MIRROR, RACY, "--write-baseline", temp_path("baseline.json"));
    Strings paths = forms_of(arena, "baseline.json", read_text(temp_path("baseline.json")));
    VEC_EACH (path, paths) ASSERT_NUMBER(RUN_WARPSPIN("check", MIRROR, RACY, "--baseline", *path).status, 0);
}

TEST(model) {
    Strings paths = forms_of(arena, "ssd.pml", read_text("models/ssd/early_free.pml"));
    VEC_EACH (path, paths) ASSERT_CONTAINS(RUN_WARPSPIN("check", *path).out, "examples/ssd/ssd.cu:215: error");
}

TEST(sketch) {
    Strings paths = forms_of(arena, "ring.pml", read_text("models/examples/tma_ring.pml"));
    VEC_EACH (path, paths) assert_race(RUN_WARPSPIN("check", *path, "--define=BUG=EARLY_RELEASE"), " ring.pml:51");
}
