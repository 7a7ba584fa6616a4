/* Appends to workload XML. Each addition is one write, of a line and a new end tag over the old end tag. */
#include "launch/workload.h"
#include "launch/workload_format.h"
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define END_TAG "</workload>\n"

static bool cannot_write(Diag *diag, const char *path) {
    return diag_error(diag, (Loc){.file = path}, "cannot write: %s", g_strerror(errno));
}

static bool write_with_end_tag(Diag *diag, const WorkloadWriter *writer, off_t offset, const char *line) {
    g_autofree char *text = g_strconcat(line, "\n" END_TAG, NULL);
    size_t size = strlen(text);
    return pwrite(writer->file, text, size, offset) == (ssize_t)size || cannot_write(diag, writer->path);
}

/* The element is the only child of the document's root. */
static bool append(Diag *diag, const WorkloadWriter *writer, xmlDoc *document, xmlNode *element) {
    xmlBuffer *buffer = xmlBufferCreate();
    xmlBufferCCat(buffer, "  ");
    xmlNodeDump(buffer, document, element, 0, 0);
    off_t offset = lseek(writer->file, -(off_t)strlen(END_TAG), SEEK_END);
    bool written = write_with_end_tag(diag, writer, offset, (const char *)xmlBufferContent(buffer));
    xmlBufferFree(buffer);
    return written;
}

bool workload_create(Arena *arena, Diag *diag, const char *folder, const char *label, WorkloadWriter *writer) {
    *writer = (WorkloadWriter){.file = -1};
    for (unsigned number = 1; writer->file < 0; number++) {
        writer->path = arena_printf(arena, "%s/" WORKLOAD_FILE_FORMAT, folder, number);
        writer->file = open(writer->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (writer->file < 0 && errno != EEXIST) return cannot_write(diag, writer->path);
    }
    g_autofree char *characters = xml_characters(label ? label : "");
    g_autofree char *attribute = g_markup_printf_escaped(" label=\"%s\"", characters);
    const char *start = arena_printf(arena, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<workload version=\"%u\"%s>",
                                     workload_format.version, label ? attribute : "");
    return write_with_end_tag(diag, writer, 0, start);
}

bool workload_reopen(Arena *arena, Diag *diag, const char *path, WorkloadWriter *writer) {
    *writer = (WorkloadWriter){.path = arena_strdup(arena, path), .file = open(path, O_WRONLY | O_CLOEXEC)};
    return writer->file >= 0 || cannot_write(diag, path);
}

static void set_text(xmlNode *element, const char *name, const char *text) {
    if (text) xml_set(element, name, "%s", text);
}

static void set_number(xmlNode *element, const char *name, uint64_t number) {
    if (number) xml_set(element, name, "%" PRIu64, number);
}

static void set_file(xmlNode *element, const char *name, const char *path) {
    g_autofree char *file = path ? g_path_get_basename(path) : NULL;
    set_text(element, name, file);
}

static void add_ranges(xmlNode *parent, const char *name, const ByteRanges *ranges) {
    VEC_EACH (range, *ranges) {
        xmlNode *element = xml_add(parent, name, NULL);
        xml_set(element, "address", "0x%" PRIx64, range->address);
        xml_set(element, "size", "%" PRIu64, range->size);
        set_number(element, "rows", range->rows);
        set_number(element, "pitch", range->pitch);
    }
}

static void add_edge(xmlNode *parent, const WorkEdge *edge) {
    xmlNode *element = xml_add(parent, "after", NULL);
    set_number(element, "item", edge->from);
    if (edge->kind != EDGE_FULL) set_text(element, "kind", edge_kind_names[edge->kind]);
    if (edge->cause != CAUSE_STREAM) set_text(element, "by", edge_cause_names[edge->cause]);
}

uint32_t workload_add_item(Diag *diag, WorkloadWriter *writer, const WorkItem *item) {
    g_autoptr(xmlDoc) document = xml_new(&workload_format);
    xmlNode *element = xml_add(xmlDocGetRootElement(document), work_kind_names[item->kind], NULL);
    set_number(element, "id", writer->items + 1);
    set_number(element, "device", item->device);
    set_text(element, "on", stream_kind_names[item->stream_kind]);
    set_number(element, "stream", item->stream);
    set_number(element, "graph", item->graph);
    set_number(element, "body", item->body);
    set_text(element, "call", item->site.call);
    set_text(element, "source", item->site.file);
    set_number(element, "line", item->site.line);
    if (item->kind == WORK_LAUNCH) {
        assert(item->kernel);
        set_text(element, "kernel", item->kernel);
        set_file(element, "file", item->launch_path);
        if (item->is_left_out) set_text(element, "left-out", "true");
    }
    if (item->kind == WORK_COPY) set_text(element, "results-of", item->results_of);
    if (item->reads_pageable) set_text(element, "from-pageable", "true");
    if (item->kind == WORK_ALLOCATE) {
        if (item->is_host_visible) set_text(element, "host-visible", "true");
        set_text(element, "symbol", item->symbol);
        set_file(element, "ptx", item->ptx_path);
    }
    VEC_EACH (edge, item->after) {
        assert(edge->from >= 1 && edge->from <= writer->items);
        add_edge(element, edge);
    }
    add_ranges(element, "reads", &item->reads);
    add_ranges(element, "writes", &item->writes);
    return append(diag, writer, document, element) ? ++writer->items : 0;
}

bool workload_add_gap(Diag *diag, WorkloadWriter *writer, GapKind kind, const char *text) {
    g_autoptr(xmlDoc) document = xml_new(&workload_format);
    xmlNode *element = xml_add(xmlDocGetRootElement(document), "gap", text);
    set_text(element, "kind", gap_kind_names[kind]);
    return append(diag, writer, document, element);
}

void workload_close(WorkloadWriter *writer) {
    if (writer->file >= 0) close(writer->file);
    writer->file = -1;
}
