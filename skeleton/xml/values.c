/* Between the text of an attribute and the member that it stands for. */
#include "skeleton/xml/fields.h"

#include <inttypes.h>
#include <stdio.h>

#define SPACES " \t\r\n"

int64_t field_load(const Field *field, const void *record) {
    const void *member = (const char *)record + field->offset;
    switch (field->size) {
    case 1: return *(const uint8_t *)member;
    case 2: return *(const uint16_t *)member;
    case 4: return field->low < 0 ? (int64_t)(*(const int32_t *)member) : (int64_t)(*(const uint32_t *)member);
    default: return *(const int64_t *)member;
    }
}

void field_store(const Field *field, void *record, int64_t value) {
    void *member = (char *)record + field->offset;
    switch (field->size) {
    case 1: *(uint8_t *)member = (uint8_t)value; break;
    case 2: *(uint16_t *)member = (uint16_t)value; break;
    case 4: *(uint32_t *)member = (uint32_t)value; break;
    default: *(int64_t *)member = value;
    }
}

bool field_is_default(const Field *field, const void *record, const void *defaults) {
    return !field->required &&
           memcmp((const char *)record + field->offset, (const char *)defaults + field->offset, field->size) == 0;
}

/* g_string_append_printf allocates, which shows at millions of ops. */
static void append_number(GString *text, int64_t number) {
    char digits[24];
    g_string_append_len(text, digits, snprintf(digits, sizeof digits, "%" PRId64, number));
}

void ranges_format(Indexes numbers, GString *text) {
    VEC_EACH (number, numbers) {
        bool follows = number > numbers.at && number[-1] + 1 == *number;
        if (follows && number < &VEC_LAST(numbers) && *number + 1 == number[1]) continue;
        if (text->len) g_string_append_c(text, follows ? '-' : ' ');
        append_number(text, *number);
    }
}

static void format_lanes(Lanes lanes, GString *text) {
    uint32_t numbers[WARP_SIZE];
    size_t count = 0;
    EACH_LANE (lane, lanes) numbers[count++] = lane;
    ranges_format((Indexes){numbers, count, count}, text);
}

static const char *name_of(const Field *field, uint64_t value) {
    const char *name = field->name_of((unsigned)value);
    if (!name) g_error("the skeleton's XML has no name for %s %" PRIu64, field->name, value);
    return name;
}

void field_format(const Field *field, const void *record, GString *text) {
    g_string_truncate(text, 0);
    if (field->type == FIELD_TEXT) {
        const char *member = *(const char *const *)((const char *)record + field->offset);
        g_string_append(text, member ? member : "");
        return;
    }
    uint64_t value = (uint64_t)field_load(field, record);
    if (field->type == FIELD_NAME) {
        g_string_append(text, name_of(field, value));
    } else if (field->type == FIELD_SET) {
        for (; value; value &= value - 1)
            g_string_append_printf(text, "%s%s", text->len ? " " : "", name_of(field, __builtin_ctzll(value)));
    } else if (field->type == FIELD_LANES) {
        format_lanes((Lanes)value, text);
    } else if (field->type == FIELD_ADDRESS && value > UINT32_MAX) {
        g_string_printf(text, "0x%" PRIx64, value);
    } else {
        append_number(text, (int64_t)value);
    }
}

static bool parse_name(const Field *field, const char *word, uint64_t *value) {
    for (*value = 0; field->name_of((unsigned)*value); ++*value)
        if (g_str_equal(word, field->name_of((unsigned)*value))) return true;
    return false;
}

/* "3" or "3-8", below `end`. */
static bool parse_range(char *word, uint32_t end, guint64 *low, guint64 *high) {
    const char *first = strsep(&word, "-");
    return end && g_ascii_string_to_unsigned(first, 10, 0, end - 1, low, NULL) &&
           g_ascii_string_to_unsigned(word ? word : first, 10, *low, end - 1, high, NULL);
}

bool ranges_parse(Arena *arena, const char *text, uint32_t end, Indexes *numbers) {
    g_autofree char *words = g_strdup(text);
    char *rest = NULL;
    for (char *word = strtok_r(words, SPACES, &rest); word; word = strtok_r(NULL, SPACES, &rest)) {
        guint64 low, high;
        if (!parse_range(word, end, &low, &high) || (numbers->count && low <= VEC_LAST(*numbers))) return false;
        while (low <= high) VEC_PUSH(arena, *numbers, (uint32_t)low++);
    }
    return true;
}

static bool parse_lane_range(char *word, uint64_t *bits) {
    guint64 low, high;
    if (!parse_range(word, WARP_SIZE, &low, &high)) return false;
    *bits = (UINT64_C(2) << high) - (UINT64_C(1) << low);
    return true;
}

static bool parse_bits(const Field *field, const char *text, uint64_t *value) {
    g_autofree char *words = g_strdup(text);
    char *rest = NULL;
    for (char *word = strtok_r(words, SPACES, &rest); word; word = strtok_r(NULL, SPACES, &rest)) {
        uint64_t part;
        if (!(field->type == FIELD_LANES ? parse_lane_range(word, &part) : parse_name(field, word, &part)))
            return false;
        *value |= field->type == FIELD_LANES ? part : UINT64_C(1) << part;
    }
    return true;
}

static bool parse_value(const Field *field, const char *text, uint64_t *value) {
    bool hex = g_str_has_prefix(text, "0x");
    switch (field->type) {
    case FIELD_NUMBER: return g_ascii_string_to_signed(text, 10, field->low, field->high, (gint64 *)value, NULL);
    case FIELD_ADDRESS:
        return g_ascii_string_to_unsigned(hex ? text + 2 : text, hex ? 16 : 10, 0, UINT64_MAX, value, NULL);
    case FIELD_NAME: return parse_name(field, text, value);
    default: return parse_bits(field, text, value);
    }
}

bool field_parse(Arena *arena, const Field *field, const char *text, void *record) {
    if (field->type == FIELD_TEXT) {
        *(const char **)((char *)record + field->offset) = arena_strdup(arena, text);
        return true;
    }
    uint64_t value = 0;
    if (!parse_value(field, text, &value)) return false;
    field_store(field, record, (int64_t)value);
    return true;
}

const char *field_expectation(Arena *arena, const Field *field) {
    if (field->type == FIELD_NUMBER)
        return arena_printf(arena, "a number from %" PRId64 " to %" PRId64, field->low, field->high);
    if (field->type == FIELD_ADDRESS) return "a decimal or 0x number of 64 bits";
    if (field->type == FIELD_LANES) return "lanes from 0 to 31, such as \"0-3 8\"";
    const char *list = field->type == FIELD_SET ? "any of" : "one of";
    for (unsigned value = 0; field->name_of(value); value++)
        list = arena_printf(arena, "%s%s %s", list, value ? "," : "", field->name_of(value));
    return list;
}
