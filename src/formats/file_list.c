#include "formats/file_list.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/portable.h"
#include "formats/file.h"
#include "formats/lines.h"

void sk_file_list_free(sk_file_list *list) {
    free(list->names);
    free(list->entries);
    *list = (sk_file_list){0};
}

static bool add_entry(sk_file_list *list, size_t name, int32_t label, stoker_error *error) {
    if (!sk_reserve(&list->entries, &list->capacity, list->count + 1, sizeof(sk_file_entry), error))
        return false;
    list->entries[list->count++] = (sk_file_entry){name, label};
    return true;
}

bool sk_file_list_add(sk_file_list *list, const char *folder, const char *name, int32_t label,
                      stoker_error *error) {
    size_t start = list->names_size, length = (folder ? strlen(folder) + 1 : 0) + strlen(name) + 1;
    if (!sk_reserve(&list->names, &list->names_capacity, start + length, 1, error))
        return false;
    char *end = list->names + start;
    if (folder)
        end = stpcpy(stpcpy(end, folder), "/");
    stpcpy(end, name);
    list->names_size += length;
    return add_entry(list, start, label, error);
}

static char *skip_back(const char *line, char *end, int (*skipped)(int)) {
    while (end > line && skipped((unsigned char)end[-1]))
        end--;
    return end;
}

/* The label is taken from the end, so a name may hold spaces. The name stays where it is. */
static bool read_line(void *context, char *line, stoker_error *error) {
    sk_file_list *list = context;
    char *end = line + strlen(line);
    char *digits = skip_back(line, end, isdigit), *name_end = skip_back(line, digits, isspace);
    int64_t label = 0;
    for (const char *digit = digits; digit < end && label <= INT32_MAX; digit++)
        label = label * 10 + (*digit - '0');
    if (digits == end || name_end == digits || name_end == line || label > INT32_MAX)
        return sk_bad_data(error, "expected a file name, a space and a label, but found \"%.*s\"",
                           (int)SK_MIN(end - line, 200), line);
    *name_end = '\0';
    return add_entry(list, (size_t)(line - list->names), (int32_t)label, error);
}

static bool read_name(void *context, char *line, stoker_error *error) {
    sk_file_list *list = context;
    return add_entry(list, (size_t)(line - list->names), 0, error);
}

static void *allocate_names(void *context, size_t bytes, stoker_error *error) {
    sk_file_list *list = context;
    return sk_reserve(&list->names, &list->names_capacity, bytes + 1, 1, error) ? list->names
                                                                                : NULL;
}

bool sk_file_list_read(sk_file_list *list, const char *path, bool labelled, stoker_error *error) {
    if (!sk_file_read(path, allocate_names, list, &list->names_size, error)) {
        sk_prefix_error(error, "'%s': ", path);
        return false;
    }
    return sk_each_line(path, list->names, list->names_size, labelled ? read_line : read_name, list,
                        error);
}
