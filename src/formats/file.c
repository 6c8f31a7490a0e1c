#include "formats/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool unreadable(stoker_error *error, const char *cause) {
    return sk_fail(error, STOKER_ERROR_IO, "the file cannot be read: %s", cause);
}

static bool read_all(int file, char *to, size_t size, stoker_error *error) {
    while (size) {
        ssize_t got = read(file, to, size);
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return unreadable(error, got ? strerror(errno) : "it shrank while being read");
        to += got;
        size -= (size_t)got;
    }
    return true;
}

void *sk_file_read(const char *path, sk_allocator *allocate, void *context, size_t *size,
                   stoker_error *error) {
    /* Without O_NONBLOCK, opening a named pipe would hang. */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    void *data = NULL;
    if (file < 0 || fstat(file, &status) != 0) {
        unreadable(error, strerror(errno));
    } else if (!S_ISREG(status.st_mode)) {
        unreadable(error, S_ISDIR(status.st_mode) ? "it is a folder" : "it is not a regular file");
    } else {
        *size = (size_t)status.st_size;
        data = allocate(context, *size, error);
        if (data && !read_all(file, data, *size, error))
            data = NULL;
    }
    if (file >= 0)
        close(file);
    return data;
}
