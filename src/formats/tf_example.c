#include "formats/tf_example.h"

#include <string.h>

enum {
    VARINT = 0,
    FIXED64 = 1,
    DELIMITED = 2,
    FIXED32 = 5,
};

typedef struct field {
    uint64_t number;
    int wire_type;
    sk_bytes value;
} field;

static bool malformed(stoker_error *error) {
    return sk_bad_data(error, "it is damaged, or not a tf.train.Example");
}

static inline bool take_varint(sk_bytes *from, uint64_t *value) {
    *value = 0;
    for (int shift = 0; shift < 64 && from->start < from->end; shift += 7) {
        uint8_t byte = *from->start++;
        *value |= (uint64_t)(byte & 127) << shift;
        if (byte < 128)
            return true;
    }
    return false;
}

static bool take_field(sk_bytes *from, field *taken) {
    uint64_t tag, size;
    if (!take_varint(from, &tag))
        return false;
    *taken = (field){tag >> 3, (int)(tag & 7), *from};
    if (taken->wire_type == FIXED32 || taken->wire_type == FIXED64)
        size = taken->wire_type == FIXED32 ? 4 : 8;
    else if ((taken->wire_type != VARINT && taken->wire_type != DELIMITED) ||
             !take_varint(from, &size))
        return false;
    if (taken->wire_type != VARINT) {
        if (size > (uint64_t)(from->end - from->start))
            return false;
        taken->value.start = from->start;
        from->start += size;
    }
    taken->value.end = from->start;
    return taken->number != 0;
}

static bool is_message(const field *found, uint64_t number) {
    return found->number == number && found->wire_type == DELIMITED;
}

static bool read_feature(sk_bytes message, sk_feature *feature) {
    for (field found; message.start < message.end;) {
        if (!take_field(&message, &found))
            return false;
        if (found.number <= SK_FEATURE_INT64 && found.wire_type == DELIMITED) {
            feature->type = (sk_feature_type)found.number;
            feature->list = found.value;
        }
    }
    return true;
}

static bool visit_entry(sk_bytes entry, sk_feature_visitor *visit, void *context) {
    sk_bytes nothing = {entry.start, entry.start};
    sk_feature feature = {nothing, SK_FEATURE_UNSET, nothing};
    for (field found; entry.start < entry.end;) {
        if (!take_field(&entry, &found) ||
            (is_message(&found, 2) && !read_feature(found.value, &feature)))
            return false;
        if (is_message(&found, 1))
            feature.name = found.value;
    }
    visit(context, &feature);
    return true;
}

bool sk_example_visit(sk_bytes example, sk_feature_visitor *visit, void *context,
                      stoker_error *error) {
    for (field map, entry; example.start < example.end;) {
        if (!take_field(&example, &map))
            return malformed(error);
        while (is_message(&map, 1) && map.value.start < map.value.end)
            if (!take_field(&map.value, &entry) ||
                (is_message(&entry, 1) && !visit_entry(entry.value, visit, context)))
                return malformed(error);
    }
    return true;
}

bool sk_feature_string(const sk_feature *feature, sk_bytes *string, stoker_error *error) {
    sk_bytes list = feature->list;
    *string = (sk_bytes){list.start, list.start};
    for (field found; list.start < list.end;) {
        if (!take_field(&list, &found))
            return malformed(error);
        if (is_message(&found, 1)) {
            *string = found.value;
            break;
        }
    }
    return true;
}

static bool add_floats(sk_bytes run, float *to, int64_t *count) {
    size_t bytes = (size_t)(run.end - run.start);
    if (to)
        memcpy(to + *count, run.start, bytes);
    *count += (int64_t)(bytes / sizeof(float));
    return bytes % sizeof(float) == 0;
}

static bool add_integers(sk_bytes run, int64_t *to, int64_t *count) {
    int64_t next = *count;
    for (uint64_t value; to && run.start < run.end; to[next++] = (int64_t)value)
        if (!take_varint(&run, &value))
            return false;
    for (const uint8_t *byte = run.start; byte < run.end; byte++)
        next += *byte < 128;
    *count = next;
    return true;
}

/* A number that has a field to itself is encoded like a packed run of one. */
bool sk_feature_numbers(const sk_feature *feature, void *to, int64_t *count, stoker_error *error) {
    bool floats = feature->type == SK_FEATURE_FLOAT32;
    sk_bytes list = feature->list;
    *count = 0;
    for (field found; list.start < list.end;) {
        if (!take_field(&list, &found))
            return malformed(error);
        bool is_value = found.number == 1 && (found.wire_type == DELIMITED ||
                                              found.wire_type == (floats ? FIXED32 : VARINT));
        if (is_value &&
            !(floats ? add_floats(found.value, to, count) : add_integers(found.value, to, count)))
            return malformed(error);
    }
    return true;
}
