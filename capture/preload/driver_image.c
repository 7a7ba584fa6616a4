#include "capture/preload/driver_image.h"

#include <elf.h>

/* The type of the section that cubin_with_ptx adds. */
#define SECTION_OF_PTX (SHT_LOUSER + 0x505458)
/* With -lineinfo, ptxas keeps its input here, but for comments and the directives that give source lines. */
#define SECTION_OF_DEBUG_PTX ".nv_debug_ptx_txt"

/* A unit with no entry if the text is not PTX. */
static FatbinEntries unit_of_text(Arena *arena, const char *text) {
    FatbinEntries unit = {0};
    g_autoptr(GRegex) target = g_regex_new("^\\s*(?:\\.version\\s+\\S+\\s+)?\\.target\\s+sm_([0-9]+)([af]?)",
                                           G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(target, text, 0, &match)) return unit;
    g_autofree char *arch = g_match_info_fetch(match, 1);
    g_autofree char *suffix = g_match_info_fetch(match, 2);
    VEC_PUSH(arena, unit,
             (FatbinEntry){.is_ptx = true,
                           .arch = (unsigned)strtoul(arch, NULL, 10),
                           .suffix = suffix[0],
                           .payload = arena_strdup(arena, text),
                           .stored_size = strlen(text),
                           .plain_size = strlen(text)});
    return unit;
}

static FatbinUnits units_of_text(Arena *arena, const char *text) {
    FatbinUnits units = {0};
    g_auto(GStrv) linked = g_strsplit(text, END_OF_LINKED_UNIT, -1);
    for (char **part = linked; *part && part[1]; part++) VEC_PUSH(arena, units, unit_of_text(arena, *part));
    if (units.count) return units;
    FatbinEntries only = unit_of_text(arena, text);
    if (only.count) VEC_PUSH(arena, units, only);
    return units;
}

/* An image need not be aligned, so its headers are copied out. */
static Elf64_Ehdr header_of(const char *cubin) {
    Elf64_Ehdr header;
    memcpy(&header, cubin, sizeof header);
    return header;
}

static Elf64_Shdr section_of(const char *cubin, unsigned index) {
    Elf64_Shdr section;
    memcpy(&section, cubin + header_of(cubin).e_shoff + index * sizeof section, sizeof section);
    return section;
}

/* Each line of the section ends with a zero byte. */
static FatbinEntries unit_of_debug_section(Arena *arena, const char *lines, size_t size) {
    g_autofree char *text = g_malloc0(size + 1);
    for (size_t i = 0; i < size; i++) text[i] = (char)(lines[i] ? lines[i] : '\n');
    return unit_of_text(arena, text);
}

static FatbinUnits units_of_cubin(Arena *arena, const char *cubin) {
    FatbinUnits units = {0};
    Elf64_Ehdr header = header_of(cubin);
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_CUDA) return units;
    const char *names = cubin + section_of(cubin, header.e_shstrndx).sh_offset;
    for (unsigned i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr section = section_of(cubin, i);
        if (section.sh_type == SECTION_OF_PTX) return units_of_text(arena, cubin + section.sh_offset);
        if (g_str_has_prefix(names + section.sh_name, SECTION_OF_DEBUG_PTX))
            VEC_PUSH(arena, units, unit_of_debug_section(arena, cubin + section.sh_offset, section.sh_size));
    }
    if (!units.count) VEC_PUSH(arena, units, (FatbinEntries){0});
    return units;
}

static FatbinUnits units_of_fatbin(Arena *arena, const void *fatbin) {
    FatbinUnits units = fatbin_units(arena, fatbin);
    VEC_EACH (unit, units)
        VEC_EACH (entry, *unit)
            entry->payload = entry->is_ptx ? arena_copy(arena, entry->payload, entry->stored_size) : NULL;
    return units;
}

FatbinUnits image_units(Arena *arena, const void *image) {
    if (strncmp(image, ELFMAG, SELFMAG) == 0) return units_of_cubin(arena, image);
    return is_fatbin(image) ? units_of_fatbin(arena, image) : units_of_text(arena, image);
}

static void pad_to_words(GByteArray *bytes) {
    while (bytes->len % sizeof(Elf64_Xword)) g_byte_array_append(bytes, (const guint8 *)"", 1);
}

GBytes *cubin_with_ptx(const void *cubin, size_t size, const char *ptx) {
    GByteArray *bytes = g_byte_array_append(g_byte_array_new(), cubin, (guint)size);
    Elf64_Shdr added = {.sh_type = SECTION_OF_PTX, .sh_offset = size, .sh_size = strlen(ptx) + 1, .sh_addralign = 1};
    g_byte_array_append(bytes, (const guint8 *)ptx, (guint)added.sh_size);
    pad_to_words(bytes);

    /* The table of sections moves to the end, where it has room to grow. */
    Elf64_Ehdr header = header_of(cubin);
    const guint8 *old_table = (const guint8 *)cubin + header.e_shoff;
    header.e_shoff = bytes->len;
    g_byte_array_append(bytes, old_table, header.e_shnum * sizeof added);
    g_byte_array_append(bytes, (const guint8 *)&added, sizeof added);
    header.e_shnum++;
    memcpy(bytes->data, &header, sizeof header);
    return g_byte_array_free_to_bytes(bytes);
}
