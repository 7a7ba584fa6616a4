/* Reduces and rearranges samples, so that the strategies see small problems. */
#include "skeleton/fit/fit.h"

#include <assert.h>
#include <glib.h>

Extent extent_of(Samples samples) {
    assert(samples.count);
    const Sample *first = samples.at;
    Extent extent = {.low = first->at, .high = first->at, .least = first->value, .most = first->value};
    VEC_EACH (sample, samples) {
        for (unsigned variable = 0; variable < MOST_VARIABLES; variable++) {
            extent.low.of[variable] = MIN(extent.low.of[variable], sample->at.of[variable]);
            extent.high.of[variable] = MAX(extent.high.of[variable], sample->at.of[variable]);
        }
        extent.least = MIN(extent.least, sample->value);
        extent.most = MAX(extent.most, sample->value);
    }
    for (unsigned variable = 0; variable < MOST_VARIABLES; variable++)
        if (extent.low.of[variable] < extent.high.of[variable]) extent.variables[extent.variable_count++] = variable;
    return extent;
}

Samples copied_samples(Arena *arena, Samples samples) {
    return (Samples){arena_copy(arena, samples.at, samples.count * sizeof(Sample)), samples.count, samples.count};
}

static size_t hash_of(const Point *point) {
    uint64_t hash = 0;
    for (unsigned variable = 0; variable < MOST_VARIABLES; variable++)
        hash = (hash + (uint32_t)point->of[variable]) * UINT64_C(0x9e3779b97f4a7c15);
    return hash >> 32;
}

/* This is the inner loop of fitting, so it has a table of its own, which copies no key. */
bool merge_samples(Samples *samples) {
    size_t mask = ((size_t)1 << g_bit_storage(2 * samples->count)) - 1;
    g_autofree uint32_t *table = g_new0(uint32_t, mask + 1); /* 1 + the index of a sample that is kept */
    size_t kept = 0;
    VEC_EACH (sample, *samples) {
        size_t slot = hash_of(&sample->at) & mask;
        while (table[slot] && memcmp(&samples->at[table[slot] - 1].at, &sample->at, sizeof(Point)) != 0)
            slot = (slot + 1) & mask;
        if (!table[slot]) {
            samples->at[kept++] = *sample;
            table[slot] = (uint32_t)kept;
        } else if (samples->at[table[slot] - 1].value != sample->value) {
            return false;
        }
    }
    samples->count = kept;
    return true;
}

Samples essential_samples(Arena *arena, Samples samples) {
    Samples essential = copied_samples(arena, samples);
    Extent extent = extent_of(samples);
    g_autofree Sample *room = g_new(Sample, samples.count);
    for (unsigned index = 0; index < extent.variable_count; index++) {
        Samples without = {memcpy(room, essential.at, essential.count * sizeof(Sample)), essential.count, 0};
        VEC_EACH (sample, without) sample->at.of[extent.variables[index]] = 0;
        if (!merge_samples(&without)) continue;
        memcpy(essential.at, without.at, without.count * sizeof(Sample));
        essential.count = without.count;
    }
    return essential;
}

static int compare_lines(const Sample *a, const Sample *b, unsigned along) {
    for (unsigned variable = 0; variable < MOST_VARIABLES; variable++)
        if (variable != along && a->at.of[variable] != b->at.of[variable])
            return COMPARE(a->at.of[variable], b->at.of[variable]);
    return 0;
}

bool are_in_line(const Sample *a, const Sample *b, unsigned variable) { return compare_lines(a, b, variable) == 0; }

static int by_line_and_place(const void *first, const void *second, void *variable) {
    const Sample *a = first;
    const Sample *b = second;
    unsigned along = *(unsigned *)variable;
    int order = compare_lines(a, b, along);
    return order ? order : COMPARE(a->at.of[along], b->at.of[along]);
}

void sort_into_lines(Samples samples, unsigned variable) {
    for (size_t index = 1; index < samples.count; index++) {
        if (by_line_and_place(&samples.at[index - 1], &samples.at[index], &variable) <= 0) continue;
        qsort_r(samples.at, samples.count, sizeof(Sample), by_line_and_place, &variable);
        return;
    }
}

static Sample *sample_at(Samples own, unsigned variable, int32_t place) {
    size_t low = 0;
    size_t high = own.count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (own.at[middle].at.of[variable] < place)
            low = middle + 1;
        else
            high = middle;
    }
    return &own.at[low];
}

/* Each line shows the variable's own part but for a constant, which is the other part there. A place that an earlier
 * line has had tells that constant. */
bool separate_variable(Arena *arena, Samples samples, unsigned variable, Samples *own, Samples *others) {
    *own = (Samples){NEW_ARRAY(arena, Sample, samples.count), samples.count, samples.count};
    for (size_t index = 0; index < samples.count; index++)
        own->at[index].at.of[variable] = samples.at[index].at.of[variable];
    merge_samples(own);
    sort_into_lines(*own, variable);
    bool *is_known = NEW_ARRAY(arena, bool, own->count);

    *others = (Samples){0};
    sort_into_lines(samples, variable);
    const Sample *last = &VEC_LAST(samples);
    for (const Sample *line = samples.at, *end = line; line <= last; line = end) {
        Sample other = *line;
        other.at.of[variable] = 0;
        for (; end <= last && are_in_line(line, end, variable); end++) {
            const Sample *part = sample_at(*own, variable, end->at.of[variable]);
            if (is_known[part - own->at]) other.value = minus(end->value, part->value);
        }
        for (const Sample *sample = line; sample < end; sample++) {
            Sample *part = sample_at(*own, variable, sample->at.of[variable]);
            if (is_known[part - own->at] && part->value != minus(sample->value, other.value)) return false;
            is_known[part - own->at] = true;
            part->value = minus(sample->value, other.value);
        }
        VEC_PUSH(arena, *others, other);
    }
    return true;
}
