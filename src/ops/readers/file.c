#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/class_folders.h"
#include "formats/file.h"
#include "ops/readers/sampler.h"

static const sk_argument file_root = {
    "file_root", SK_STRING, 0,
    "A folder with one subfolder for each class, labelled 0, 1, ... in the order of their names. "
    "With `files` or `file_list`, the folder that relative names start from."};
static const sk_argument file_list = {
    "file_list", SK_STRING, 0,
    "A text file with a name and a label on each line. Without `file_root`, names are relative to "
    "its folder."};
static const sk_argument files = {"files", SK_STRING, SK_LIST, "The names of the files."};
static const sk_argument labels = {
    "labels", SK_INT, SK_LIST, "One for each of `files`. By default, their places in the list."};
static const sk_argument file_filters = {
    "file_filters", SK_STRING, SK_LIST, "Shell patterns for the files to take from `file_root`.",
    SK_DEFAULT_TEXT("*.jpg", "*.jpeg", "*.png", "*.bmp", "*.tif", "*.tiff", "*.pnm", "*.ppm",
                    "*.pgm", "*.pbm", "*.jp2", "*.webp", "*.flac", "*.ogg", "*.wav")};
static const sk_argument dir_filters = {"dir_filters", SK_STRING, SK_LIST,
                                        "Shell patterns for the subfolders to take as classes."};
static const sk_argument case_sensitive_filter = {"case_sensitive_filter", SK_BOOL, 0,
                                                  "Tell upper from lower case in the filters.",
                                                  SK_DEFAULT(0)};

typedef struct reader {
    sk_sampler sampler;
    sk_file_list list;
    char *folder; /* may be NULL */
} reader;

static bool list_given_files(reader *self, const sk_node *node, stoker_error *error) {
    size_t count;
    const char *const *names = sk_strings(node, &files, &count);
    sk_numbers given = sk_fixed_list(node, &labels);
    if (count == 0)
        return sk_misuse(error, "argument 'files' is an empty list");
    if (sk_given(node, &labels) && !sk_expect_count(&labels, given, (int64_t)count, false, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        int32_t label = given.count ? (int32_t)sk_at(given, (int64_t)i) : (int32_t)i;
        if (!sk_file_list_add(&self->list, NULL, names[i], label, error))
            return false;
    }
    return true;
}

static bool read_list(reader *self, const char *path, stoker_error *error) {
    const char *slash = strrchr(path, '/');
    if (!self->folder && slash) {
        self->folder = strndup(path, (size_t)SK_MAX(slash - path, 1));
        if (!self->folder)
            return sk_no_memory(error);
    }
    return sk_file_list_read(&self->list, path, true, error) &&
           (self->list.count || sk_bad_data(error, "'%s' lists no files", path));
}

static bool read_patterns(const sk_node *node, const sk_argument *argument, sk_patterns *filter,
                          stoker_error *error) {
    filter->patterns = sk_strings(node, argument, &filter->count);
    filter->case_sensitive = sk_fixed(node, &case_sensitive_filter) != 0;
    return filter->count || !sk_given(node, argument) ||
           sk_misuse(error, "argument '%s' is an empty list", argument->name);
}

static bool list_files(reader *self, const sk_node *node, const sk_setup *setup,
                       stoker_error *error) {
    if (sk_given(node, &files))
        return list_given_files(self, node, error);
    if (sk_given(node, &labels))
        return sk_misuse(error, "argument 'labels' needs 'files'");
    if (sk_given(node, &file_list))
        return read_list(self, sk_string(node, &file_list), error);
    if (!self->folder)
        return sk_misuse(error, "one of 'file_root', 'file_list' and 'files' is needed");
    sk_patterns folder_filter, file_filter;
    return read_patterns(node, &dir_filters, &folder_filter, error) &&
           read_patterns(node, &file_filters, &file_filter, error) &&
           sk_scan_class_folders(&self->list, self->folder, folder_filter, file_filter,
                                 setup->warnings, error);
}

static bool prepare(sk_node *node, const sk_setup *setup, stoker_error *error) {
    reader *self = node->state;
    const char *root = sk_string(node, &file_root);
    if (root && *root) {
        size_t length = strlen(root);
        self->folder = strndup(root, length > 1 && root[length - 1] == '/' ? length - 1 : length);
        if (!self->folder)
            return sk_no_memory(error);
    }
    return sk_at_most_one(node, SK_ARGUMENTS(&files, &file_list), error) &&
           list_files(self, node, setup, error) &&
           sk_budget_charge(setup->memory->budget, sk_file_list_bytes(&self->list), error) &&
           sk_sampler_prepare(&self->sampler, node, (int64_t)self->list.count, error);
}

static void destroy(sk_node *node) {
    reader *self = node->state;
    sk_file_list_free(&self->list);
    free(self->folder);
}

static bool begin(sk_call *call) {
    return sk_sampler_begin(&((reader *)call->node->state)->sampler, call);
}

static bool describe(sk_call *call) {
    const reader *self = call->node->state;
    size_t index = (size_t)sk_sampler_index(&self->sampler, call), size = 0;
    const char *name = sk_file_list_name(&self->list, index);
    sk_origin origin = {name[0] == '/' ? NULL : self->folder, name};
    sk_tensor *contents = sk_output(call, 0);
    contents->origin = sk_output(call, 1)->origin = origin;

    /* One byte too long for the system, which then refuses a name that was cut. */
    char path[PATH_MAX + 1];
    snprintf(path, sizeof path, "%s%s%s", origin.folder ? origin.folder : "",
             origin.folder ? "/" : "", name);
    contents->data = sk_file_read(path, sk_arena_allocator, call->outputs, &size, call->error);
    contents->ndim = 1;
    contents->shape[0] = (int64_t)size;
    int32_t *label = contents->data ? sk_output_list(call, 1, STOKER_INT32, 1) : NULL;
    if (label)
        *label = self->list.entries[index].label;
    return label != NULL;
}

const sk_operator sk_op_file_reader = {
    .name = "readers.file",
    .old_names = "file_reader",
    .doc = "Reads files. The outputs are each file's bytes and its label.",
    .devices = SK_ON_CPU,
    .outputs = 2,
    .arguments = SK_ARGUMENTS(&file_root, &file_list, &files, &labels, &file_filters, &dir_filters,
                              &case_sensitive_filter, SK_SAMPLER_ARGUMENTS),
    .hints = SK_READER_HINTS,
    .traits = SK_EARLY | SK_RANDOM,
    .state_size = sizeof(reader),
    .sample_size = sizeof(sk_place),
    .prepare = prepare,
    .destroy = destroy,
    .begin = begin,
    .describe = describe,
};
