/* Launch XML to a Launch. The schema has checked the structure; this checks what it cannot. */
#include "base/embed.h"
#include "launch/contents.h"
#include "launch/device.h"
#include "launch/flags.h"
#include "launch/format.h"
#include "launch/tensor_map.h"
#include <inttypes.h>
#include <string.h>

EMBED(launch_schema, "launch/launch.xsd");
const XmlFormat launch_format = {"launch", 1, launch_schema};

enum { LAST_WARP = 31 };
/* Each buffer is compared with all others, and each <unknown> with all that precedes it. */
enum { MOST_BUFFERS = 16384, MOST_UNKNOWNS = 4096, MOST_SIDE_FILE_GIB = 4 };

typedef struct {
    Arena *arena;
    Diag *diag;
    Launch *launch;
    uint64_t unknowns, side_file_bytes;
} Reader;

#define REFUSE(reader, element, ...) diag_error((reader)->diag, xml_loc((reader)->launch->path, element), __VA_ARGS__)

static const char *beside_launch(Reader *reader, const char *path) {
    if (!path || g_path_is_absolute(path)) return path;
    g_autofree char *folder = g_path_get_dirname(reader->launch->path);
    return g_str_equal(folder, ".") ? path : arena_printf(reader->arena, "%s/%s", folder, path);
}

static bool read_device(Reader *reader, xmlNode *element) {
    Launch *launch = reader->launch;
    launch->sms = (unsigned)xml_number(element, "sms", 0);
    launch->carveout = (int)xml_number(element, "carveout", UINT64_MAX);
    const char *arch = xml_attribute(reader->arena, element, "arch");
    const Device *device = arch ? device_parse(reader->diag, xml_loc(launch->path, element), arch) : NULL;
    if (device) launch->arch = device->arch;
    return device || !arch;
}

static bool read_dimensions(Reader *reader, xmlNode *element, const char *name, uint32_t dimensions[3]) {
    const char *text = xml_attribute(reader->arena, element, name);
    return !text || parse_dimensions(text, dimensions) ||
           REFUSE(reader, element, "%s=\"%s\": expected X[,Y[,Z]], each from 1 to %d", name, text, INT32_MAX);
}

static bool read_shape(Reader *reader, xmlNode *element) {
    Launch *launch = reader->launch;
    launch->shared = (uint32_t)xml_number(element, "shared", 0);
    launch->registers = (unsigned)xml_number(element, "registers", 0);
    launch->cooperative = xml_number(element, "cooperative", 0);
    launch->explicit_cluster = xml_number(element, "explicit-cluster", 0);
    return read_dimensions(reader, element, "grid", launch->grid) &&
           read_dimensions(reader, element, "block", launch->block) &&
           read_dimensions(reader, element, "cluster", launch->cluster) &&
           read_dimensions(reader, element, "preferred-cluster", launch->preferred_cluster);
}

static bool declare_buffer(Reader *reader, xmlNode *element) {
    if (reader->launch->buffers.count == MOST_BUFFERS)
        return REFUSE(reader, element, "this is past the limit of %d buffers", MOST_BUFFERS);
    Buffer buffer = {.name = xml_attribute(reader->arena, element, "name"),
                     .symbol = xml_attribute(reader->arena, element, "symbol"),
                     .address = xml_number(element, "address", 0),
                     .size = xml_number(element, "size", 0),
                     .is_untouched = xml_number(element, "untouched", 0)};
    if (buffer.is_untouched && (!buffer.symbol || buffer.address))
        return REFUSE(reader, element, "buffer %s is untouched, which needs a symbol and no address", buffer.name);
    uint64_t end = buffer.address + MAX(buffer.size, 1);
    if (buffer.address && (buffer.address < GLOBAL_START || end > GLOBAL_RESERVED))
        return REFUSE(reader, element, "buffer %s must lie between 0x%" PRIx64 " and 0x%" PRIx64, buffer.name,
                      GLOBAL_START, GLOBAL_RESERVED);
    VEC_EACH (other, reader->launch->buffers)
        if (buffer.address && other->address && other->address < end &&
            buffer.address < other->address + MAX(other->size, 1))
            return REFUSE(reader, element, "buffer %s overlaps buffer %s", buffer.name, other->name);
    VEC_PUSH(reader->arena, reader->launch->buffers, buffer);
    return true;
}

static bool place_buffers(Reader *reader, xmlNode *root) {
    VEC_EACH (buffer, reader->launch->buffers) {
        if (buffer->address || buffer->symbol) continue;
        buffer->address = launch_free_address(reader->launch);
        if (!buffer->address || buffer->address + buffer->size > GLOBAL_RESERVED)
            return REFUSE(reader, root, "there is no room for buffer %s", buffer->name);
    }
    return true;
}

/* With no buffer, the offset is the address itself. */
static bool read_address(Reader *reader, xmlNode *element, uint64_t *address) {
    const char *name = xml_attribute(reader->arena, element, "buffer");
    const Buffer *buffer = name ? launch_find_buffer(reader->launch, name) : NULL;
    if (name && !buffer) return REFUSE(reader, element, "there is no buffer '%s'", name);
    if (buffer && !buffer->address) return REFUSE(reader, element, "buffer %s needs an address to be pointed at", name);
    *address = (buffer ? buffer->address : 0) + xml_number(element, "offset", 0);
    return true;
}

/* An absent attribute is the first of the names. */
static bool read_choice(Reader *reader, xmlNode *element, const char *attribute, const char *const *names,
                        uint8_t *value) {
    const char *text = xml_attribute(reader->arena, element, attribute);
    for (*value = 0; names[*value]; ++*value)
        if (!text || g_str_equal(text, names[*value])) return true;
    g_autofree char *known = g_strjoinv(", ", (char **)names);
    return REFUSE(reader, element, "%s=\"%s\": expected one of %s", attribute, text, known);
}

/* `count` numbers of `size` bytes each, where a 32-bit one may be 2^32 and is then stored as 0. */
static bool read_list(Reader *reader, xmlNode *element, const char *attribute, unsigned count, void *into,
                      size_t size) {
    const char *text = xml_attribute(reader->arena, element, attribute);
    g_auto(GStrv) words = g_strsplit(text ? text : "", ",", -1);
    bool good = g_strv_length(words) == count;
    for (unsigned i = 0; good && i < count; i++) {
        uint64_t value = 0;
        good = parse_unsigned(g_strstrip(words[i]), size == 4 ? UINT64_C(1) << 32 : UINT64_MAX, &value) &&
               (value || size != 4);
        memcpy((char *)into + i * size, &value, size);
    }
    return good || REFUSE(reader, element, "%s: expected %u %snumbers, separated by commas", attribute, count,
                          size == 4 ? "positive 32-bit " : "");
}

/* An absent corner is all zeros. */
static bool read_corner(Reader *reader, xmlNode *element, const char *attribute, unsigned count, int16_t *corner) {
    const char *text = xml_attribute(reader->arena, element, attribute);
    if (!text) return true;
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    bool good = g_strv_length(words) == count;
    for (unsigned axis = 0; good && axis < count; axis++) {
        gint64 value = 0;
        good = g_ascii_string_to_signed(g_strstrip(words[axis]), 10, INT16_MIN, INT16_MAX, &value, NULL);
        corner[axis] = (int16_t)value;
    }
    return good ||
           REFUSE(reader, element, "%s: expected %u signed 16-bit numbers, separated by commas", attribute, count);
}

static bool read_column(Reader *reader, xmlNode *element, TensorMap *map) {
    unsigned axes = MAX(map->rank, 2) - 2U;
    map->column.channels = (uint32_t)MIN(xml_number(element, "channels", 0), UINT32_MAX);
    map->column.pixels = (uint32_t)MIN(xml_number(element, "pixels", 0), UINT32_MAX);
    return read_corner(reader, element, "lower-corner", axes, map->column.lower) &&
           read_corner(reader, element, "upper-corner", axes, map->column.upper);
}

static bool read_tensor_map(Reader *reader, xmlNode *element, Contents *contents, uint64_t at) {
    TensorMap *map = NEW(reader->arena, TensorMap);
    *map = (TensorMap){.magic = TENSOR_MAP_MAGIC, .rank = 1, .im2col = (uint8_t)xml_number(element, "im2col", 0)};
    for (const char *sizes = xml_attribute(reader->arena, element, "sizes"); *sizes; sizes++)
        if (*sizes == ',' && ++map->rank > TENSOR_MAP_RANKS)
            return REFUSE(reader, element, "a tensor map has at most %d sizes", TENSOR_MAP_RANKS);
    for (unsigned axis = 0; axis < map->rank; axis++) map->element_strides[axis] = 1;
    if (!read_address(reader, element, &map->address) ||
        !read_choice(reader, element, "type", tensor_map_types, &map->type) ||
        !read_choice(reader, element, "interleave", tensor_map_interleaves, &map->interleave) ||
        !read_choice(reader, element, "swizzle", tensor_map_swizzles, &map->swizzle) ||
        !read_choice(reader, element, "fill", tensor_map_fills, &map->fill) ||
        !read_list(reader, element, "sizes", map->rank, map->sizes, 4) ||
        !read_list(reader, element, "strides", map->rank - 1U, map->strides, 8) ||
        !(map->im2col ? read_column(reader, element, map)
                      : read_list(reader, element, "box", map->rank, map->box, 4)) ||
        (xmlHasProp(element, BAD_CAST "element-strides") &&
         !read_list(reader, element, "element-strides", map->rank, map->element_strides, 4)))
        return false;
    const char *fault = tensor_map_fault(map);
    if (fault) return REFUSE(reader, element, "bad tensor map: %s", fault);
    contents_set(reader->arena, contents, at, sizeof *map, (const uint8_t *)map);
    return true;
}

static bool read_file(Reader *reader, xmlNode *element, Contents *contents, uint64_t at, uint64_t size) {
    const char *path = beside_launch(reader, xml_attribute(reader->arena, element, "path"));
    if ((reader->side_file_bytes += size) > (uint64_t)MOST_SIDE_FILE_GIB << 30)
        return REFUSE(reader, element, "this takes the launch's files past the limit of %d GiB", MOST_SIDE_FILE_GIB);
    /* Opening a pipe could block for ever. */
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return REFUSE(reader, element, "%s is not a regular file", path);
    g_autoptr(GError) error = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, &error);
    if (!file) return REFUSE(reader, element, "%s", error->message);
    if (g_mapped_file_get_length(file) != size)
        return REFUSE(reader, element, "%s has %zu bytes, not %" PRIu64, path, g_mapped_file_get_length(file), size);
    contents_set(reader->arena, contents, at, size, arena_copy(reader->arena, g_mapped_file_get_contents(file), size));
    return true;
}

static const char *read_unknown(Arena *arena, xmlNode *element, Contents *contents, uint64_t at, uint64_t size) {
    const char *low = xml_attribute(arena, element, "low");
    const char *high = xml_attribute(arena, element, "high");
    uint64_t count = xml_number(element, "count", 1);
    if (!count || size > GLOBAL_RESERVED / count)
        return "the count must be at least 1, and the elements must fit in memory";
    if (!low && !high) {
        contents_forget(arena, contents, at, size * count);
        return NULL;
    }
    ScalarType type = scalar_type(arena_printf(arena, "s%" PRIu64, 8 * size));
    if (!low || !high || !type.size) return "a range needs low, high and a size of 1, 2, 4 or 8";
    return contents_bound(arena, contents, at, type, count, low, high);
}

static bool read_piece(Reader *reader, xmlNode *element, Contents *contents) {
    Arena *arena = reader->arena;
    uint64_t at = xml_number(element, "at", 0);
    uint64_t size = xml_number(element, "size", 0);
    uint64_t address = 0;
    const char *fault = NULL;
    if (xml_is(element, "tensor-map")) return read_tensor_map(reader, element, contents, at);
    if (xml_is(element, "file")) return read_file(reader, element, contents, at, size);
    if (xml_is(element, "pointer")) {
        if (!read_address(reader, element, &address)) return false;
        contents_set_pointer(arena, contents, at, address);
    } else if (xml_is(element, "zeros")) {
        contents_set(arena, contents, at, size, NULL);
    } else if (xml_is(element, "unknown")) {
        if (++reader->unknowns > MOST_UNKNOWNS)
            return REFUSE(reader, element, "this is past the limit of %d <unknown> elements", MOST_UNKNOWNS);
        fault = read_unknown(arena, element, contents, at, size);
    } else {
        fault = contents_set_values(arena, contents, at, scalar_type((const char *)element->name),
                                    xml_content(arena, element));
    }
    return !fault || REFUSE(reader, element, "%s", fault);
}

static bool read_contents(Reader *reader, xmlNode *parent, Contents *contents, uint64_t size) {
    XML_EACH (element, parent)
        if (!xml_is(element, "member") && !read_piece(reader, element, contents)) return false;
    uint64_t end = contents_end(contents);
    uint64_t room = size ? size : LARGEST_PLACED_BUFFER;
    return end <= room || REFUSE(reader, parent, "this %s has %" PRIu64 " bytes, but its contents need %" PRIu64,
                                 parent->name, room, end);
}

static bool read_members(Reader *reader, xmlNode *parent, Buffer *buffer) {
    XML_EACH (element, parent) {
        if (!xml_is(element, "member")) continue;
        MulticastMember member = {.at = xml_number(element, "at", 0), .size = xml_number(element, "size", 0)};
        if (!read_address(reader, element, &member.address)) return false;
        VEC_PUSH(reader->arena, buffer->members, member);
    }
    return true;
}

static bool read_argument(Reader *reader, xmlNode *element) {
    Launch *launch = reader->launch;
    uint64_t index = xml_number(element, "index", 0);
    while (launch->arguments.count <= index) VEC_PUSH(reader->arena, launch->arguments, (Argument){0});
    Argument *argument = &launch->arguments.at[index];
    argument->given = !xml_number(element, "omitted", 0);
    argument->size = xml_number(element, "size", 0);
    if (!argument->given && xmlFirstElementChild(element))
        return REFUSE(reader, element, "an omitted argument has no contents");
    return read_contents(reader, element, &argument->contents, argument->size);
}

/* "0-3,8" or "0-3 8" as a bit for each warp; 0 if it is anything else. */
static uint32_t parse_warps(const char *text) {
    g_auto(GStrv) ranges = g_strsplit_set(text, ", ", -1);
    uint64_t warps = 0;
    for (char **range = ranges; *range; range++) {
        if (!**range) continue;
        g_auto(GStrv) ends = g_strsplit(*range, "-", 2);
        guint64 first, last;
        if (!g_ascii_string_to_unsigned(ends[0], 10, 0, LAST_WARP, &first, NULL) ||
            !g_ascii_string_to_unsigned(ends[1] ? ends[1] : ends[0], 10, first, LAST_WARP, &last, NULL))
            return 0;
        warps |= (UINT64_C(2) << last) - (UINT64_C(1) << first);
    }
    return (uint32_t)warps;
}

static bool read_role(Reader *reader, xmlNode *element) {
    const char *warps = xml_attribute(reader->arena, element, "warps");
    NamedRole role = {xml_attribute(reader->arena, element, "name"), parse_warps(warps)};
    if (!role.name || !*role.name) return REFUSE(reader, element, "a role needs a name");
    if (!role.warps)
        return REFUSE(reader, element, "warps=\"%s\": expected numbers and ranges from 0 to %d, such as 0-3,8", warps,
                      LAST_WARP);
    VEC_EACH (other, reader->launch->roles)
        if (other->warps & role.warps)
            return REFUSE(reader, element, "warp %d already has the role %s", __builtin_ctz(other->warps & role.warps),
                          other->name);
    VEC_PUSH(reader->arena, reader->launch->roles, role);
    return true;
}

static bool read_part(Reader *reader, xmlNode *element) {
    Arena *arena = reader->arena;
    Launch *launch = reader->launch;
    if (xml_is(element, "device")) return read_device(reader, element);
    if (xml_is(element, "shape")) return read_shape(reader, element);
    if (xml_is(element, "role")) return read_role(reader, element);
    if (xml_is(element, "argument")) return read_argument(reader, element);
    if (xml_is(element, "buffer")) {
        Buffer *buffer = launch_find_buffer(launch, xml_attribute(arena, element, "name"));
        return read_contents(reader, element, &buffer->contents, buffer->size) && read_members(reader, element, buffer);
    }
    if (xml_is(element, "note")) {
        VEC_PUSH(arena, launch->notes, xml_content(arena, element));
    } else {
        launch->kernel = xml_attribute(arena, element, "name");
        launch->ptx_path = beside_launch(reader, xml_attribute(arena, element, "ptx"));
    }
    return true;
}

bool launch_read(Arena *arena, Diag *diag, const char *path, Launch *launch) {
    g_autoptr(xmlDoc) document = xml_read(diag, &launch_format, path);
    if (!document) return false;
    xmlNode *root = xmlDocGetRootElement(document);
    *launch = (Launch){.path = arena_strdup(arena, path), .label = xml_attribute(arena, root, "label"), .carveout = -1};
    Reader reader = {arena, diag, .launch = launch};
    /* Buffers come first, since a pointer may name one that follows it. */
    XML_EACH (element, root)
        if (xml_is(element, "buffer") && !declare_buffer(&reader, element)) return false;
    if (!place_buffers(&reader, root)) return false;
    XML_EACH (element, root)
        if (!read_part(&reader, element)) return false;
    return true;
}
