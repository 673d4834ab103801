#include "cli/push/store.h"

#include "cli/push/http.h"
#include "os/handler/kernel.h"
#include "report/report.h"

#include <inttypes.h>
#include <stdlib.h>

/* As Pyroscope's own clients name them. */
#define USER "PYROSCOPE_BASIC_AUTH_USER"
#define PASSWORD "PYROSCOPE_BASIC_AUTH_PASSWORD"
#define TOKEN "PYROSCOPE_AUTH_TOKEN"
#define TENANT "PYROSCOPE_TENANT_ID"

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

/* A bad address is never quoted, since it may hold a password. */
static char *ingest_address(const char *typed)
{
    g_autofree char *url = g_strstrip(g_strdup(typed));
    if (strpbrk(url, "@?#")) {
        complain("the store's URL must have no password or parameters, which every user could see: "
                 "set " USER " and " PASSWORD ", or " TOKEN);
        return NULL;
    }
    if (!matches("^(?i)https?://[^/:\\s]\\S*$", url) || !g_uri_is_valid(url, 0, NULL)) {
        complain("the store's URL must be like http://pyroscope:4040 or https://HOST/PATH");
        return NULL;
    }
    while (g_str_has_suffix(url, "/"))
        url[strlen(url) - 1] = '\0';
    return g_strconcat(url, matches("//.+/ingest$", url) ? "" : "/ingest", NULL);
}

static bool add_tag(GHashTable *tags, GString *series, const char *tag)
{
    size_t key_size = strcspn(tag, "=");
    g_autofree char *key = g_strstrip(g_strndup(tag, key_size));
    g_autofree char *value = g_strstrip(g_strdup(tag + key_size + (tag[key_size] == '=')));
    if (!*value) {
        complain("--tag takes KEY=VALUE, and '%s' has no value", tag);
    } else if (!matches("^(?!__)[A-Za-z_][A-Za-z0-9_.]*$", key)) {
        complain(
            "--tag '%s': a key has only letters, digits, '_' and '.', and starts with neither a "
            "digit nor '__'",
            tag);
    } else if (matches("[{},[:cntrl:]]", value) || !g_utf8_validate(value, -1, NULL)) {
        complain("--tag %s: a value is text with no comma or brace; give --tag again for another",
                 key);
    } else if (strcmp(key, "service_name") == 0 || !g_hash_table_add(tags, g_strdup(key))) {
        complain("--tag %s is set already, by --name or another --tag", key);
    } else {
        g_string_append_printf(series, "%s%s=%s", g_hash_table_size(tags) > 1 ? "," : "", key,
                               value);
        return true;
    }
    return false;
}

/* APP{KEY=VALUE,...}, which has no way to escape anything. */
static char *series_name(const struct invocation *invocation)
{
    const char *name = flag_value(invocation, "name");
    if (!name || !matches("^[A-Za-z0-9_./-]+$", name)) {
        complain(
            "pushing needs --name, of letters, digits, '_', '.', '-' and '/', as in --name web");
        return NULL;
    }
    g_autoptr(GHashTable) tags = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) series = g_string_new("");
    for (size_t i = 0; i < invocation->flag_count; i++)
        if (strcmp(invocation->flags[i].name, "tag") == 0 &&
            !add_tag(tags, series, invocation->flags[i].value))
            return NULL;
    return g_strdup_printf("%s{%s}", name, series->str);
}

/* Sets `value` to NULL if it is unset or empty. One that came from a file may end in a newline. */
static bool read_secret(struct store *store, const char *variable, const char **value)
{
    char *text = g_strdup(g_getenv(variable) ? g_getenv(variable) : "");
    size_t size = strlen(text);
    while (size > 0 && strchr("\r\n", text[size - 1]))
        text[--size] = '\0';
    g_ptr_array_add(store->secrets, text);
    *value = size ? text : NULL;
    if (!matches("[[:cntrl:]]", text))
        return true;
    complain("%s has a line break or another control character in it", variable);
    return false;
}

static bool read_credentials(struct store *store)
{
    const char *user, *password, *token, *tenant;
    if (!read_secret(store, USER, &user) || !read_secret(store, PASSWORD, &password) ||
        !read_secret(store, TOKEN, &token) || !read_secret(store, TENANT, &tenant))
        return false;
    if (!user != !password || (user && token)) {
        complain("set either both " USER " and " PASSWORD ", or " TOKEN " alone");
        return false;
    }
    if (user) {
        g_autofree char *pair = g_strconcat(user, ":", password, NULL);
        char *encoded = g_base64_encode((const guchar *)pair, strlen(pair));
        g_ptr_array_add(store->secrets, encoded);
        g_ptr_array_add(store->headers, g_strconcat("Authorization: Basic ", encoded, NULL));
    }
    if (token)
        g_ptr_array_add(store->headers, g_strconcat("Authorization: Bearer ", token, NULL));
    if (tenant)
        g_ptr_array_add(store->headers, g_strconcat("X-Scope-OrgID: ", tenant, NULL));
    return true;
}

bool store_init(struct store *store, const char *url, const struct invocation *invocation)
{
    *store = (struct store){.headers = g_ptr_array_new(), .secrets = g_ptr_array_new()};
    g_ptr_array_add(store->headers, "Content-Type: application/octet-stream");
    g_autofree char *address = ingest_address(url);
    g_autofree char *series = address ? series_name(invocation) : NULL;
    if (!series || !read_credentials(store) || !http_load())
        return false;
    g_autofree char *escaped = g_uri_escape_string(series, NULL, false);
    store->url = g_strdup_printf("%s?name=%s&format=pprof&spyName=sigwalk", address, escaped);
    return true;
}

/* A store may quote the request, in any spelling, in an answer that refuses who sent it. In other
 * answers, secrets are blotted out. */
static char *printable_part(const struct store *store, const struct http_answer *answer)
{
    enum { LONGEST = 200 };
    if (answer->status == 401 || answer->status == 403)
        return g_strdup("check " USER ", " PASSWORD ", " TOKEN " and " TENANT);
    char *text = g_strdup(answer->text);
    for (guint i = 0; i < store->secrets->len; i++) {
        const char *secret = store->secrets->pdata[i];
        for (const char *at = answer->text; *secret && (at = strstr(at, secret)); at++)
            memset(text + (at - answer->text), '*', strlen(secret));
    }
    text[MIN(strlen(text), LONGEST)] = '\0';
    for (char *at = text; *at; at++)
        *at = g_ascii_isprint(*at) ? *at : ' ';
    return g_strstrip(text);
}

static enum verdict verdict_of(long status)
{
    if (status >= 200 && status < 300)
        return VERDICT_TAKEN;
    if (status == 400 || status == 413 || status == 422)
        return VERDICT_REFUSED;
    return status == 500 ? VERDICT_FAILED : VERDICT_UNAVAILABLE;
}

static struct receipt receipt_of(const struct store *store, const struct http_answer *answer)
{
    struct receipt receipt = {verdict_of(answer->status), "", answer->retry_after_s};
    if (answer->status) {
        g_autofree char *text = printable_part(store, answer);
        g_snprintf(receipt.problem, sizeof receipt.problem, "the store answered %ld%s%s",
                   answer->status, *text ? ": " : "", text);
    } else if (answer->body_was_sent) {
        receipt.verdict = VERDICT_FAILED;
        g_snprintf(receipt.problem, sizeof receipt.problem,
                   "the store did not answer (%.200s), so it may get this file twice",
                   answer->text);
    } else {
        g_snprintf(receipt.problem, sizeof receipt.problem, "the store cannot be reached: %.200s",
                   answer->text);
    }
    return receipt;
}

static GBytes *as_pprof(const struct profile *profile)
{
    char *bytes = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&bytes, &size);
    if (!out)
        g_error("out of memory");
    report_format_named("pprof")->write(profile, &(struct report_options){.for_store = true}, out,
                                        NULL);
    fclose(out);
    return g_bytes_new_with_free_func(bytes, size, free, bytes);
}

struct receipt store_send(const struct store *store, const struct profile *profile)
{
    uint64_t from = profile->start_ns / NS_PER_SECOND;
    uint64_t until = (profile->start_ns + profile->duration_ns) / NS_PER_SECOND;
    g_autofree char *url = g_strdup_printf("%s&from=%" PRIu64 "&until=%" PRIu64, store->url, from,
                                           MAX(until, from + 1));
    g_autoptr(GBytes) body = as_pprof(profile);
    struct http_answer answer = http_post(url, store->headers, body);
    return receipt_of(store, &answer);
}
