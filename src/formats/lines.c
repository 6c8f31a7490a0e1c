#include "formats/lines.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "formats/file.h"

bool sk_each_line(const char *path, char *text, size_t size, sk_line_reader *read, void *context,
                  stoker_error *error) {
    char *line = text, *end = text + size;
    if (memchr(text, '\0', size))
        return sk_bad_data(error, "'%s' is not UTF-8 text; if it is UTF-16, save it anew", path);
    if (size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0)
        line += 3;
    *end = '\0';
    for (size_t number = 1; line < end; number++) {
        char *line_end = line + strcspn(line, "\r\n");
        char *next = line_end + (line_end[0] == '\r' && line_end[1] == '\n' ? 2 : 1);
        while (line_end > line && isspace((unsigned char)line_end[-1]))
            line_end--;
        *line_end = '\0';
        if (*line && !read(context, line, error)) {
            sk_prefix_error(error, "'%s', line %zu: ", path, number);
            return false;
        }
        line = next;
    }
    return true;
}

static void *allocate_text(void *text, size_t bytes, stoker_error *error) {
    return *(char **)text = sk_allocate(bytes + 1, 1, error);
}

bool sk_read_lines(const char *path, sk_line_reader *read, void *context, stoker_error *error) {
    char *text = NULL;
    size_t size;
    bool done = sk_file_read(path, allocate_text, &text, &size, error) != NULL;
    if (done)
        done = sk_each_line(path, text, size, read, context, error);
    else
        sk_prefix_error(error, "'%s': ", path);
    free(text);
    return done;
}

bool sk_take_number(char **cursor, int64_t *value) {
    char *start = *cursor + strspn(*cursor, " \t"), *end = start;
    for (*value = 0; *end >= '0' && *end <= '9' && *value < ((int64_t)1 << 62) / 10; end++)
        *value = *value * 10 + (*end - '0');
    if (end == start || (*end && *end != ' ' && *end != '\t'))
        return false;
    *cursor = end;
    return true;
}

bool sk_read_pair(char *line, const char *meaning, int64_t pair[2], stoker_error *error) {
    char *cursor = line;
    return (sk_take_number(&cursor, &pair[0]) && sk_take_number(&cursor, &pair[1]) && !*cursor) ||
           sk_bad_data(
               error,
               "expected %s, as two whole numbers with a space between, but found \"%.100s\"",
               meaning, line);
}
