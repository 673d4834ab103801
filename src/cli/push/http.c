#include "cli/push/http.h"

#include "cli/command.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <string.h>

enum { CONNECT_TIMEOUT_S = 10 };

/* It is loaded only when needed, since its 30 dependencies would slow the start of every command.
 */
static void *library;
#define CALL(function, ...) ((__typeof__(function) *)dlsym(library, #function))(__VA_ARGS__)

bool http_load(void)
{
    library = dlopen("libcurl.so.4", RTLD_NOW);
    if (!library)
        complain("pushing needs libcurl: %s", dlerror());
    return library != NULL;
}

static size_t keep_start(const char *bytes, G_GNUC_UNUSED size_t one, size_t size, void *data)
{
    struct http_answer *answer = data;
    size_t used = strlen(answer->text);
    memcpy(answer->text + used, bytes, MIN(size, sizeof answer->text - 1 - used));
    return size;
}

/* libcurl's longer messages may quote a proxy's address, with its password. */
static void explain_failure(CURL *request, CURLcode code, struct http_answer *answer)
{
    long number = 0;
    CALL(curl_easy_getinfo, request, CURLINFO_OS_ERRNO, &number);
    g_strlcpy(answer->text,
              code == CURLE_COULDNT_CONNECT && number ? g_strerror((int)number)
                                                      : CALL(curl_easy_strerror, code),
              sizeof answer->text);
}

/* Each has a connection of its own: when an old one dies, libcurl sends again and does not say. */
struct http_answer http_post(const char *url, const GPtrArray *headers, GBytes *body)
{
    struct http_answer answer = {0};
    struct curl_slist *lines = CALL(curl_slist_append, NULL, "Expect:");
    for (guint i = 0; i < headers->len; i++)
        lines = CALL(curl_slist_append, lines, headers->pdata[i]);
    curl_off_t size = (curl_off_t)g_bytes_get_size(body), sent = 0, retry_after = 0;
    const char *authorities = g_getenv("SSL_CERT_FILE");

    CURL *request = CALL(curl_easy_init, );
    CALL(curl_easy_setopt, request, CURLOPT_URL, url);
    CALL(curl_easy_setopt, request, CURLOPT_HTTPHEADER, lines);
    CALL(curl_easy_setopt, request, CURLOPT_USERAGENT, "sigwalk/" SIGWALK_VERSION);
    CALL(curl_easy_setopt, request, CURLOPT_POSTFIELDS, g_bytes_get_data(body, NULL));
    CALL(curl_easy_setopt, request, CURLOPT_POSTFIELDSIZE_LARGE, size);
    CALL(curl_easy_setopt, request, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
    CALL(curl_easy_setopt, request, CURLOPT_TIMEOUT, (long)HTTP_ANSWER_TIMEOUT_S);
    CALL(curl_easy_setopt, request, CURLOPT_WRITEFUNCTION, keep_start);
    CALL(curl_easy_setopt, request, CURLOPT_WRITEDATA, &answer);
    if (authorities && *authorities)
        CALL(curl_easy_setopt, request, CURLOPT_CAINFO, authorities);
    CURLcode code = CALL(curl_easy_perform, request);

    /* A status stands even if the rest of the answer is cut off. */
    CALL(curl_easy_getinfo, request, CURLINFO_RESPONSE_CODE, &answer.status);
    CALL(curl_easy_getinfo, request, CURLINFO_SIZE_UPLOAD_T, &sent);
    CALL(curl_easy_getinfo, request, CURLINFO_RETRY_AFTER, &retry_after);
    answer.status = answer.status < 200 ? 0 : answer.status;
    answer.body_was_sent = sent == size;
    answer.retry_after_s = retry_after;
    if (!answer.status)
        explain_failure(request, code, &answer);
    CALL(curl_easy_cleanup, request);
    CALL(curl_slist_free_all, lines);
    return answer;
}
