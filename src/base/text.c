#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/portable.h"

enum {
    LONGEST_WORD = 63,
    MOST_SLIPS = 3,
};

void sk_text_add(sk_text *text, const char *format, ...) {
    va_list values;
    va_start(values, format);
    size_t added = (size_t)vsnprintf(NULL, 0, format, values);
    va_end(values);

    stoker_error ignored;
    if (!sk_reserve(&text->data, &text->capacity, text->length + added + 1, 1, &ignored)) {
        text->failed = true;
        return;
    }
    va_start(values, format);
    vsnprintf(text->data + text->length, added + 1, format, values);
    va_end(values);
    text->length += added;
}

void sk_text_add_json(sk_text *text, const char *string) {
    sk_text_add(text, "\"");
    while (*string) {
        int plain = (int)strcspn(string, "\"\\\n");
        sk_text_add(text, "%.*s", plain, string);
        string += plain;
        if (*string)
            sk_text_add(text, "\\u%04x", *string++);
    }
    sk_text_add(text, "\"");
}

char *sk_text_finish(sk_text *text) {
    if (!text->failed)
        return text->data;
    free(text->data);
    return NULL;
}

static int edit_distance(const char *a, const char *b) {
    int row[LONGEST_WORD + 1];
    int length = (int)strnlen(b, LONGEST_WORD);
    for (int j = 0; j <= LONGEST_WORD; j++)
        row[j] = j;
    for (; *a; a++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            int replaced = diagonal + (*a != b[j - 1]);
            int shifted = SK_MIN(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = SK_MIN(replaced, shifted);
        }
    }
    return row[length];
}

void sk_keep_closest(const char *word, const char *candidate, const char **best) {
    int to_beat = *best ? edit_distance(word, *best) : MOST_SLIPS + 1;
    if (edit_distance(word, candidate) < to_beat)
        *best = candidate;
}
