#include "formats/tar.h"

#include <inttypes.h>
#include <string.h>

typedef struct tar_header {
    char name[100], mode_and_owners[24];
    uint8_t size[12], time[12], checksum[8];
    char type, link[100], magic[8], owners_and_device[80], prefix[155], padding[12];
} tar_header;

/* In octal, or in base 256 after a byte of 128. -1 if it is neither. */
static int64_t read_number(const uint8_t *field, int width) {
    int64_t value = 0;
    int at = 0;
    if (field[0] == 128) {
        while (++at < width && value >> 40 == 0)
            value = value << 8 | field[at];
        return at == width ? value : -1;
    }
    while (at < width && field[at] == ' ')
        at++;
    for (; at < width && field[at] >= '0' && field[at] <= '7'; at++)
        value = value * 8 + (field[at] - '0');
    return at == width || field[at] == ' ' || field[at] == '\0' ? value : -1;
}

/* The checksum counts its own field as spaces. Old programs summed signed bytes. */
static bool is_intact(const tar_header *header) {
    const uint8_t *bytes = (const uint8_t *)header;
    int sum = 0, high = 0;
    for (int i = 0; i < SK_TAR_BLOCK; i++) {
        sum += bytes[i];
        high += bytes[i] >> 7;
    }
    for (size_t i = 0; i < sizeof header->checksum; i++)
        sum += ' ' - header->checksum[i];
    int64_t stated = read_number(header->checksum, sizeof header->checksum);
    return stated > 0 && (stated == sum || stated == sum - 256 * high);
}

static bool is_blank(const uint8_t *block) {
    return block[0] == 0 && memcmp(block, block + 1, SK_TAR_BLOCK - 1) == 0;
}

static bool is_regular(const tar_header *header) {
    return header->type == '0' || header->type == '\0' || header->type == '7';
}

static bool set_name(sk_tar_member *member, const char *name, size_t length, stoker_error *error) {
    length = strnlen(name, length);
    if (length >= sizeof member->name)
        return sk_bad_data(error, "a name of %zu bytes is too long", length);
    *(char *)mempcpy(member->name, name, length) = '\0';
    return true;
}

static int64_t take_decimal(const char **text, const char *end) {
    int64_t value = 0;
    for (; *text < end && **text >= '0' && **text <= '9' && value >> 48 == 0; ++*text)
        value = value * 10 + (**text - '0');
    return value;
}

static bool take_word(const char **text, const char *end, const char *word) {
    size_t length = strlen(word);
    bool found = (size_t)(end - *text) >= length && memcmp(*text, word, length) == 0;
    *text += found ? length : 0;
    return found;
}

static bool refuse_sparse(stoker_error *error) {
    return sk_bad_data(error, "sparse files cannot be read; make the archive without --sparse");
}

/* Each entry is "LENGTH KEY=VALUE\n", where the length counts all of that. */
static bool read_pax(const char *text, const char *end, sk_tar_member *member, int64_t *size,
                     stoker_error *error) {
    while (text < end && *text) {
        const char *entry = text;
        int64_t length = take_decimal(&text, end);
        if (length > end - entry || length < text - entry + 2 || *text++ != ' ')
            return sk_bad_data(error, "the pax header is damaged");
        const char *stop = entry + length - 1;
        if (take_word(&text, stop, "GNU.sparse."))
            return refuse_sparse(error);
        if (take_word(&text, stop, "size="))
            *size = take_decimal(&text, stop);
        else if (take_word(&text, stop, "path=") &&
                 !set_name(member, text, (size_t)(stop - text), error))
            return false;
        text = stop + 1;
    }
    return true;
}

/* Takes the name or the size of the next member from an entry that is there to give them. */
static bool read_extension(sk_scan *scan, char type, sk_tar_member *member, int64_t *size,
                           stoker_error *error) {
    if (member->size > SK_SCAN_WINDOW)
        return sk_bad_data(error, "a header of %" PRId64 " bytes is too long", member->size);
    const char *text = (const char *)sk_scan_peek(scan, member->offset, member->size, error);
    if (!text)
        return false;
    return type == 'L' ? set_name(member, text, (size_t)member->size, error)
                       : read_pax(text, text + member->size, member, size, error);
}

/* The end is two blank blocks. Data after just one mean that a header was wiped out. */
static bool read_end(sk_scan *scan, int64_t next, sk_tar_member *member, stoker_error *error) {
    member->past_end = member->has_end = true;
    if (scan->file->size - next < SK_TAR_BLOCK)
        return true;
    const uint8_t *block = sk_scan_peek(scan, next, SK_TAR_BLOCK, error);
    return block && (is_blank(block) || sk_bad_data(error, "it is damaged: all its bytes are 0"));
}

static void name_from_header(sk_tar_member *member, const tar_header *header) {
    bool prefixed = memcmp(header->magic, "ustar", 6) == 0 && header->prefix[0];
    char *end = member->name;
    if (prefixed)
        end = stpcpy(mempcpy(end, header->prefix, strnlen(header->prefix, sizeof header->prefix)),
                     "/");
    *(char *)mempcpy(end, header->name, strnlen(header->name, sizeof header->name)) = '\0';
}

/* `pax_size` is negative unless an earlier entry gave the size. */
static bool read_entry(sk_scan *scan, int64_t at, sk_tar_member *member, int64_t *pax_size,
                       bool *found, stoker_error *error) {
    const uint8_t *block = sk_scan_peek(scan, at, SK_TAR_BLOCK, error);
    if (!block)
        return false;
    member->offset = at + SK_TAR_BLOCK;
    if (is_blank(block))
        return *found = read_end(scan, member->offset, member, error);
    const tar_header *header = (const tar_header *)block;
    char type = header->type;
    bool extends = type && strchr("LKxXg", type);
    member->size = read_number(header->size, sizeof header->size);
    if (!is_intact(header) || member->size < 0)
        return sk_bad_data(error,
                           at ? "it is damaged" : "it is damaged, or this is no tar archive");
    if (type == 'S')
        return refuse_sparse(error);
    if (type >= '1' && type <= '6')
        member->size = 0;
    else if (!extends && *pax_size >= 0)
        member->size = *pax_size;
    if (!extends && !member->name[0])
        name_from_header(member, header);
    if (member->size > scan->file->size - member->offset)
        return sk_bad_data(error, "the file is cut off at byte %" PRId64 ", within '%.200s'",
                           scan->file->size, member->name);
    if (extends)
        return type == 'K' || type == 'g' || read_extension(scan, type, member, pax_size, error);
    size_t length = strlen(member->name);
    *found = is_regular(header) && length && member->name[length - 1] != '/';
    if (!*found)
        member->name[0] = '\0';
    *pax_size = -1;
    return true;
}

bool sk_tar_next(sk_scan *scan, sk_tar_member *member, stoker_error *error) {
    int64_t pax_size = -1;
    member->name[0] = '\0';
    for (bool found = false; !found;) {
        int64_t at = member->offset + SK_ROUND_UP(member->size, SK_TAR_BLOCK);
        member->past_end = at >= scan->file->size;
        if (member->past_end)
            return true;
        if (!read_entry(scan, at, member, &pax_size, &found, error)) {
            sk_prefix_error(error, "'%s', the header at byte %" PRId64 ": ", scan->file->path, at);
            if (at == 0)
                sk_scan_check_uncompressed(scan, error);
            return false;
        }
    }
    return true;
}

bool sk_tar_header_fits(const uint8_t *block, int64_t size, const char *name) {
    const tar_header *header = (const tar_header *)block;
    /* A header may hold a stand-in for 8 GiB or more, and for a long or unusual name. */
    if (!is_intact(header) || !is_regular(header) ||
        (size >> 33 == 0 && read_number(header->size, sizeof header->size) != size))
        return false;
    size_t length = strlen(name), own = strnlen(header->name, sizeof header->name);
    bool plain = length < sizeof header->name && own < sizeof header->name;
    for (size_t i = 0; plain && i < length; i++)
        plain = (uint8_t)name[i] < 128 && name[i] != '\\';
    size_t shared = SK_MIN(length, own);
    return !plain || memcmp(name + length - shared, header->name + own - shared, shared) == 0;
}
