/* The reader of captures and collapsed text, and each report of what it read. The input is one byte
 * of choices, then the file. */
#include "fuzzer.h"

#include "capture/format.h"
#include "profile/symbols/binary.h"
#include "report/report.h"

#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

enum { DETAIL_MASK = 15, KEEP_CHECKSUMS = 16, FORMAT_SHIFT = 5 };

/* The linker sends binary_open() here: a made-up path must lead to no real file, and reading DWARF
 * would take nearly all of the time. The symbols that a capture carries are still used. */
struct binary *__wrap_binary_open(const struct file_identity *identity, const char **problem)
{
    (void)identity;
    *problem = "is missing";
    return NULL;
}

/* Else nearly every change would end at the checksum. */
static void reseal_chunks(uint8_t *bytes, size_t size)
{
    struct chunk_header header;
    for (size_t at = 0; size - at >= sizeof header; at += sizeof header + header.payload_size) {
        memcpy(&header, bytes + at, sizeof header);
        if (memcmp(header.magic, CAPTURE_MAGIC, sizeof header.magic) != 0)
            return;
        header.payload_size = (uint32_t)MIN(header.payload_size, size - at - sizeof header);
        uLong sum = crc32(0, (const Bytef *)&header, offsetof(struct chunk_header, checksum));
        header.checksum = (uint32_t)crc32(sum, bytes + at + sizeof header, header.payload_size);
        memcpy(bytes + at, &header, sizeof header);
    }
}

static const struct report_format *pick_format(size_t choice)
{
    size_t count = 1;
    while (report_formats[count])
        count++;
    return report_formats[choice % count];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = {data, size};
    unsigned choices = (unsigned)take(&input, 1);
    g_autofree uint8_t *bytes = g_memdup2(input.data, input.size);
    if (!(choices & KEEP_CHECKSUMS))
        reseal_chunks(bytes, input.size);
    int fd = memfd_create("capture", 0);
    REQUIRE(write(fd, bytes, input.size) == (ssize_t)input.size, "cannot store the input");

    const struct report_format *format = pick_format(choices >> FORMAT_SHIFT);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(GError) error = NULL;
    const char *paths[] = {path, NULL};
    struct profile_request request = {.detail = (choices & DETAIL_MASK) | format->detail};
    struct profile *profile = profile_load(paths, &request, &error);
    REQUIRE(!profile != !error, "there is not exactly one of a profile and an error");
    if (profile) {
        FILE *out = fopen("/dev/null", "we");
        format->write(profile, &(struct report_options){0}, out, &error);
        fclose(out);
        profile_free(profile);
    }
    close(fd);
    return 0;
}
