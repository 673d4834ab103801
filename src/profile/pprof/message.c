#include "profile/pprof/message.h"

#define ZLIB_CONST
#include <zlib.h>

enum { LARGEST_MESSAGE = 512 << 20, BLOCK_SIZE = 1 << 16, GZIP_WINDOW = 16 + MAX_WBITS };

/* Stops past LARGEST_MESSAGE. False if the data are damaged or cut short. */
static bool inflate_all(const uint8_t *bytes, size_t size, GByteArray *plain)
{
    z_stream gzip = {.next_in = bytes, .avail_in = (uInt)size};
    int status = inflateInit2(&gzip, GZIP_WINDOW);
    while (status == Z_OK && plain->len <= LARGEST_MESSAGE) {
        uint8_t block[BLOCK_SIZE];
        gzip.next_out = block;
        gzip.avail_out = sizeof block;
        status = inflate(&gzip, Z_NO_FLUSH);
        g_byte_array_append(plain, block, (guint)sizeof block - gzip.avail_out);
        if (status == Z_STREAM_END && gzip.avail_in > 0)
            status = inflateReset(&gzip);
    }
    inflateEnd(&gzip);
    return status == Z_STREAM_END || status == Z_OK;
}

static bool is_profile(const Pprof__Profile *message)
{
    return message && message->n_sample_type > 0 && message->n_string_table > 0 &&
           !*message->string_table[0];
}

Pprof__Profile *pprof_message_read(const struct input *input, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(input->fd, false, &cause);
    if (!file)
        return fail(error, "cannot read %s: %s", input->name, cause->message), NULL;
    const uint8_t *bytes = (const uint8_t *)g_mapped_file_get_contents(file);
    size_t size = g_mapped_file_get_length(file);
    g_autoptr(GByteArray) plain = g_byte_array_new();
    if (size >= 2 && size <= LARGEST_MESSAGE && memcmp(bytes, GZIP_MAGIC, 2) == 0) {
        if (!inflate_all(bytes, size, plain))
            return fail(error, "%s is a gzip file that is damaged or cut short", input->name), NULL;
        bytes = plain->data;
        size = plain->len;
    }
    if (size > LARGEST_MESSAGE)
        return fail(error, "%s unpacks to over %d MB, the most that a pprof file may have",
                    input->name, LARGEST_MESSAGE >> 20),
               NULL;
    g_autoptr(Pprof__Profile) message = pprof__profile__unpack(NULL, size, bytes);
    if (is_profile(message))
        return g_steal_pointer(&message);
    fail(error, "%s is not a sigwalk capture: it is a gzip file that holds no pprof profile",
         input->name);
    return NULL;
}
