/* A Launch to launch XML.
 *
 * Bytes carry no types, so pointers and tensor maps are recognized by their look. That is only a way of writing them:
 * each form reads back as the very same bytes, so garbage that resembles one does no harm. */
#include "launch/contents.h"
#include "launch/flags.h"
#include "launch/format.h"
#include "launch/tensor_map.h"
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

enum { LARGEST_INLINE_EXTENT = 4096, WORDS_PER_ROW = 8, SHORTEST_ZEROS = 16 };

typedef struct {
    const char *name;
    const Extent *extent;
} SideFile;

typedef struct {
    Arena *arena;
    const Launch *launch;
    VEC(SideFile) side_files;
} Writer;

static const char *hash_text(Arena *arena, const void *bytes, size_t size) {
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    return arena_printf(arena, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}

static xmlNode *add_piece(xmlNode *parent, const char *name, uint64_t at, const char *text) {
    xmlNode *element = xml_add(parent, name, text);
    if (at) xml_set(element, "at", "%" PRIu64, at);
    return element;
}

static void set_size(xmlNode *element, uint64_t size) {
    if (size) xml_set(element, "size", "%" PRIu64, size);
}

static const Buffer *buffer_at(const Launch *launch, uint64_t address) {
    if (address < GLOBAL_START) return NULL;
    VEC_EACH (buffer, launch->buffers)
        if (buffer->address && address - buffer->address <= (buffer->size ? buffer->size : LARGEST_PLACED_BUFFER))
            return buffer;
    return NULL;
}

static void set_address(const Writer *writer, xmlNode *element, uint64_t address) {
    const Buffer *buffer = buffer_at(writer->launch, address);
    if (buffer) xml_set(element, "buffer", "%s", buffer->name);
    uint64_t offset = address - (buffer ? buffer->address : 0);
    if (offset) xml_set(element, "offset", "%" PRIu64, offset);
}

static uint64_t load(const uint8_t *bytes, size_t size) {
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return value;
}

static size_t count_zeros(const uint8_t *bytes, size_t size) {
    size_t count = 0;
    while (count < size && !bytes[count]) count++;
    return count;
}

/* Whether the bytes are a valid map with nothing in the fields that its element leaves out. */
static bool is_tensor_map(const uint8_t *bytes, size_t size) {
    TensorMap map;
    if (size < sizeof map || load(bytes + offsetof(TensorMap, magic), 8) != TENSOR_MAP_MAGIC) return false;
    memcpy(&map, bytes, sizeof map);
    if (tensor_map_fault(&map) || map.scribbled || map.address >= GLOBAL_RESERVED || map.im2col > 1) return false;
    for (unsigned axis = 0; axis < TENSOR_MAP_RANKS; axis++)
        if (axis < map.rank ? !map.element_strides[axis]
                            : map.sizes[axis] || (!map.im2col && map.box[axis]) || map.element_strides[axis] ||
                                  map.strides[axis - 1])
            return false;
    for (unsigned axis = map.column.pixels ? map.rank - 2U : 0; map.im2col && axis < LENGTH(map.column.lower); axis++)
        if (map.column.lower[axis] || map.column.upper[axis]) return false;
    return !map.atomicity && count_zeros(map.unused, sizeof map.unused) == sizeof map.unused;
}

static void set_list(xmlNode *element, const char *name, const void *values, size_t size, unsigned count) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned i = 0; i < count; i++) {
        uint64_t value = load((const uint8_t *)values + i * size, size);
        g_string_append_printf(text, "%s%" PRIu64, i ? "," : "", value || size != 4 ? value : UINT64_C(1) << 32);
    }
    if (count) xml_set(element, name, "%s", text->str);
}

static void set_corner(xmlNode *element, const char *name, const int16_t *corner, unsigned count) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned axis = 0; axis < count; axis++) g_string_append_printf(text, "%s%d", axis ? "," : "", corner[axis]);
    xml_set(element, name, "%s", text->str);
}

static void add_tensor_map(const Writer *writer, xmlNode *parent, uint64_t at, const uint8_t *bytes) {
    static const uint32_t ones[TENSOR_MAP_RANKS] = {1, 1, 1, 1, 1};
    TensorMap map;
    memcpy(&map, bytes, sizeof map);
    xmlNode *element = add_piece(parent, "tensor-map", at, NULL);
    set_address(writer, element, map.address);
    xml_set(element, "type", "%s", tensor_map_types[map.type]);
    set_list(element, "sizes", map.sizes, 4, map.rank);
    set_list(element, "strides", map.strides, 8, map.rank - 1U);
    if (!map.im2col) set_list(element, "box", map.box, 4, map.rank);
    if (memcmp(map.element_strides, ones, map.rank * sizeof *ones) != 0)
        set_list(element, "element-strides", map.element_strides, 4, map.rank);
    if (map.interleave) xml_set(element, "interleave", "%s", tensor_map_interleaves[map.interleave]);
    if (map.swizzle) xml_set(element, "swizzle", "%s", tensor_map_swizzles[map.swizzle]);
    if (map.fill) xml_set(element, "fill", "%s", tensor_map_fills[map.fill]);
    if (map.im2col) xml_set(element, "im2col", "true");
    if (!map.im2col || !map.column.pixels) return;
    xml_set(element, "channels", "%u", map.column.channels);
    xml_set(element, "pixels", "%u", map.column.pixels);
    set_corner(element, "lower-corner", map.column.lower, map.rank - 2U);
    set_corner(element, "upper-corner", map.column.upper, map.rank - 2U);
}

typedef enum { AS_NUMBERS, AS_TENSOR_MAP, AS_POINTER } Form;

static Form form_at(const Writer *writer, const Extent *extent, uint64_t start) {
    const uint8_t *bytes = extent->bytes + start;
    uint64_t left = extent->size - start;
    if ((extent->offset + start) % 8 || left < 8) return AS_NUMBERS;
    if (is_tensor_map(bytes, left)) return AS_TENSOR_MAP;
    if (buffer_at(writer->launch, load(bytes, 8))) return AS_POINTER;
    return AS_NUMBERS;
}

/* The length of the run of zero words at `start`. It stops short of a map, whose address may be null. */
static uint64_t zeros_at(const Writer *writer, const Extent *extent, uint64_t start) {
    uint64_t end = start;
    while (end + 4 <= extent->size && !load(extent->bytes + end, 4) && form_at(writer, extent, end) == AS_NUMBERS)
        end += 4;
    return end - start;
}

/* One row of words, or of bytes where no word fits. Returns its length. */
static uint64_t add_numbers(const Writer *writer, xmlNode *parent, const Extent *extent, uint64_t start) {
    uint64_t at = extent->offset + start;
    uint64_t end = start;
    g_autoptr(GString) text = g_string_new(NULL);
    bool as_bytes = at % 4 || extent->size - start < 4;
    if (as_bytes) {
        do g_string_append_printf(text, " %u", extent->bytes[end++]);
        while (end < extent->size && (extent->offset + end) % 4);
    } else {
        do {
            g_string_append_printf(text, " %" PRId32, (int32_t)load(extent->bytes + end, 4));
            end += 4;
        } while (end + 4 <= extent->size && (end - start) / 4 < WORDS_PER_ROW &&
                 form_at(writer, extent, end) == AS_NUMBERS && zeros_at(writer, extent, end) < SHORTEST_ZEROS);
    }
    add_piece(parent, as_bytes ? "u8" : "s32", at, text->str + 1);
    return end - start;
}

static void add_bytes(const Writer *writer, xmlNode *parent, const Extent *extent) {
    for (uint64_t start = 0, length; start < extent->size; start += length) {
        uint64_t at = extent->offset + start;
        Form form = form_at(writer, extent, start);
        if (form == AS_TENSOR_MAP) {
            add_tensor_map(writer, parent, at, extent->bytes + start);
            length = sizeof(TensorMap);
        } else if (form == AS_POINTER) {
            set_address(writer, add_piece(parent, "pointer", at, NULL), load(extent->bytes + start, 8));
            length = 8;
        } else if ((length = zeros_at(writer, extent, start)) >= SHORTEST_ZEROS) {
            set_size(add_piece(parent, "zeros", at, NULL), length);
        } else {
            length = add_numbers(writer, parent, extent, start);
        }
    }
}

/* A parameter that is one number, written in its own type. */
static bool add_scalar(const Writer *writer, xmlNode *parent, const Extent *extent, ScalarType type) {
    if (extent->offset || extent->size != type.size || form_at(writer, extent, 0) != AS_NUMBERS) return false;
    uint64_t bits = load(extent->bytes, type.size);
    float narrow;
    double wide;
    memcpy(&narrow, &bits, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    if (type.size == 4) wide = narrow;
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    bool is_float = type.kind == 'f' && isfinite(wide);
    unsigned unused_bits = 64 - 8 * type.size;
    if (is_float)
        g_ascii_formatd(text, sizeof text, type.size == 4 ? "%.9g" : "%.17g", wide);
    else
        g_snprintf(text, sizeof text, "%" PRId64, (int64_t)(bits << unused_bits) >> unused_bits);
    add_piece(parent, arena_printf(writer->arena, "%c%u", is_float ? 'f' : 's', 8 * type.size), 0, text);
    return true;
}

static void add_side_file(Writer *writer, xmlNode *parent, const Extent *extent) {
    const char *name =
        arena_printf(writer->arena, "data-%s.bin", hash_text(writer->arena, extent->bytes, extent->size));
    VEC_PUSH(writer->arena, writer->side_files, (SideFile){name, extent});
    xmlNode *element = add_piece(parent, "file", extent->offset, NULL);
    xml_set(element, "path", "%s", name);
    set_size(element, extent->size);
}

static void add_contents(Writer *writer, xmlNode *parent, const Contents *contents, const char *type) {
    VEC_EACH (extent, contents->extents) {
        if (!extent->bytes)
            set_size(add_piece(parent, "zeros", extent->offset, NULL), extent->size);
        else if (extent->size > LARGEST_INLINE_EXTENT && xml_is(parent, "buffer"))
            add_side_file(writer, parent, extent);
        else if (!type || !add_scalar(writer, parent, extent, scalar_type(type)))
            add_bytes(writer, parent, extent);
    }
    VEC_EACH (bounds, contents->bounds) {
        xmlNode *element = add_piece(parent, "unknown", bounds->offset, NULL);
        set_size(element, bounds->size);
        if (bounds->count > 1) xml_set(element, "count", "%" PRIu64, bounds->count);
        xml_set(element, "low", "%" PRId64, bounds->low);
        xml_set(element, "high", "%" PRId64, bounds->high);
    }
}

static void set_dimensions(const Writer *writer, xmlNode *element, const char *name, const uint32_t dimensions[3]) {
    if (dimensions[0]) xml_set(element, name, "%s", dimensions_text(writer->arena, dimensions));
}

static void add_role(xmlNode *root, const NamedRole *role) {
    g_autoptr(GString) warps = g_string_new(NULL);
    for (uint32_t left = role->warps; left; left &= left - 1)
        g_string_append_printf(warps, "%s%d", warps->len ? "," : "", __builtin_ctz(left));
    xmlNode *element = xml_add(root, "role", NULL);
    xml_set(element, "name", "%s", role->name);
    xml_set(element, "warps", "%s", warps->str);
}

static void add_heading(const Writer *writer, xmlNode *root) {
    const Launch *launch = writer->launch;
    if (launch->label) xml_set(root, "label", "%s", launch->label);
    xmlNode *kernel = xml_add(root, "kernel", NULL);
    xmlNode *device = xml_add(root, "device", NULL);
    xmlNode *shape = xml_add(root, "shape", NULL);
    if (launch->ptx_path) xml_set(kernel, "ptx", "%s", launch->ptx_path);
    if (launch->kernel) xml_set(kernel, "name", "%s", launch->kernel);
    if (launch->arch) xml_set(device, "arch", "sm_%u", launch->arch);
    if (launch->sms) xml_set(device, "sms", "%u", launch->sms);
    if (launch->carveout >= 0) xml_set(device, "carveout", "%d", launch->carveout);
    set_dimensions(writer, shape, "grid", launch->grid);
    set_dimensions(writer, shape, "block", launch->block);
    set_dimensions(writer, shape, "cluster", launch->cluster);
    /* A larger cluster is explicit anyway. */
    if (launch->explicit_cluster && launch->cluster[0] * launch->cluster[1] * launch->cluster[2] <= 1)
        xml_set(shape, "explicit-cluster", "true");
    set_dimensions(writer, shape, "preferred-cluster", launch->preferred_cluster);
    xml_set(shape, "shared", "%u", launch->shared);
    if (launch->registers && !launch->registers_are_cap) xml_set(shape, "registers", "%u", launch->registers);
    if (launch->cooperative) xml_set(shape, "cooperative", "true");
    VEC_EACH (note, launch->notes) xml_add(root, "note", *note);
    VEC_EACH (role, launch->roles) add_role(root, role);
}

static xmlDoc *to_document(Writer *writer) {
    const Launch *launch = writer->launch;
    xmlDoc *document = xml_new(&launch_format);
    xmlNode *root = xmlDocGetRootElement(document);
    add_heading(writer, root);
    VEC_EACH (argument, launch->arguments) {
        xmlNode *element = xml_add(root, "argument", NULL);
        xml_set(element, "index", "%td", argument - launch->arguments.at);
        set_size(element, argument->size);
        if (!argument->given) xml_set(element, "omitted", "true");
        add_contents(writer, element, &argument->contents, argument->type);
    }
    VEC_EACH (buffer, launch->buffers) {
        xmlNode *element = xml_add(root, "buffer", NULL);
        xml_set(element, "name", "%s", buffer->name);
        if (buffer->symbol) xml_set(element, "symbol", "%s", buffer->symbol);
        if (buffer->is_untouched) xml_set(element, "untouched", "true");
        if (buffer->address) xml_set(element, "address", "0x%" PRIx64, buffer->address);
        set_size(element, buffer->size);
        add_contents(writer, element, &buffer->contents, NULL);
        VEC_EACH (member, buffer->members) {
            xmlNode *piece = add_piece(element, "member", member->at, NULL);
            set_size(piece, member->size);
            set_address(writer, piece, member->address);
        }
    }
    return document;
}

const char *launch_digest(Arena *arena, const Launch *launch) {
    Launch bare = *launch;
    bare.notes = (Strings){0};
    g_autoptr(xmlDoc) document = to_document(&(Writer){.arena = arena, .launch = &bare});
    const char *text = xml_to_text(arena, document);
    return hash_text(arena, text, strlen(text));
}

static bool write_side_files(Diag *diag, const Writer *writer, const char *folder) {
    VEC_EACH (file, writer->side_files) {
        g_autofree char *path = g_build_filename(folder, file->name, NULL);
        g_autoptr(GError) error = NULL;
        if (!g_file_set_contents(path, (const char *)file->extent->bytes, (gssize)file->extent->size, &error))
            return diag_error(diag, (Loc){.file = path}, "cannot write: %s", error->message);
    }
    return true;
}

bool launch_write(Diag *diag, const Launch *launch, const char *path) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *folder = g_path_get_dirname(absolute);
    g_autofree char *ptx_path = launch->ptx_path ? g_canonicalize_filename(launch->ptx_path, NULL) : NULL;
    size_t length = strlen(folder);
    Launch moved = *launch;
    moved.ptx_path =
        ptx_path && g_str_has_prefix(ptx_path, folder) && ptx_path[length] == '/' ? ptx_path + length + 1 : ptx_path;

    Writer writer = {.arena = arena_new(), .launch = &moved};
    g_autoptr(xmlDoc) document = to_document(&writer);
    bool written = write_side_files(diag, &writer, folder) && xml_write(diag, document, path);
    arena_free(writer.arena);
    return written;
}
