/* URIs without their passwords. People paste passwords unescaped, so one may hold any of @ / ? #.
 * Where a URI can be read two ways, more of it is left out rather than less. */
#include <ctype.h>

#include "extract/source.h"

bool source_is_uri(const char *from)
{
    const char *end = from;
    while (isalnum((unsigned char)*end) || (end > from && (*end == '+' || *end == '-')))
        end++;
    return (end > from && strncmp(end, "://", 3) == 0) || strncmp(from, "jdbc:", 5) == 0;
}

static bool is_secret_parameter(const char *parameter)
{
    /* A percent sign could spell any of the others. */
    static const char *const signs[] = {"passw", "passphrase", "pwd", "secret", "scram_", "%"};
    const size_t name_length = strcspn(parameter, "=&");
    for (size_t at = 0; at < COUNT_OF(signs); at++) {
        const char *const found = strcasestr(parameter, signs[at]);
        if (found && found < parameter + name_length)
            return true;
    }
    return false;
}

/* The "@" that ends the user and password, or NULL. One in a parameter's value does not. */
static const char *find_credentials_end(const char *authority)
{
    const char *found = NULL;
    const char *host = authority;
    for (const char *at = strchr(authority, '@'); at; at = strchr(at + 1, '@')) {
        const char *const query = memchr(host, '?', (size_t)(at - host));
        const char *const colon = query ? memrchr(host, ':', strcspn(host, "/?")) : NULL;
        const bool is_host = !colon || strchr("/?]", colon[1 + strspn(colon + 1, "0123456789")]);
        if (query && is_host && memchr(query, '=', (size_t)(at - query)))
            break;
        found = at;
        host = at + 1;
    }
    return found;
}

static void append_parameters(const char *query, buffer *out)
{
    uint8_t separator = '?';
    bool in_secret = false;
    while (*query++) {
        const size_t length = strcspn(query, "&");
        /* A piece with no "=" is the rest of the value before it. */
        if (memchr(query, '=', length))
            in_secret = is_secret_parameter(query);
        if (!in_secret) {
            buffer_append_byte(out, separator);
            buffer_append(out, slice_of(query, length));
            separator = '&';
        }
        query += length;
    }
}

void source_redact(const char *from, buffer *out)
{
    if (!source_is_uri(from)) {
        buffer_append_string(out, from);
        return;
    }
    if (strncmp(from, "jdbc:", 5) == 0) { /* each vendor puts the password somewhere else */
        buffer_append(out, slice_of(from, 5 + strcspn(from + 5, ":")));
        return;
    }
    const char *rest = strstr(from, "://") + 3;
    buffer_append(out, slice_of(from, (size_t)(rest - from)));
    const char *const credentials_end = find_credentials_end(rest);
    if (credentials_end) {
        buffer_append(
            out, slice_of(rest, size_min(strcspn(rest, ":"), (size_t)(credentials_end - rest))));
        rest = credentials_end;
    }
    const size_t length = strcspn(rest, "?");
    buffer_append(out, slice_of(rest, length));
    append_parameters(rest + length, out);
}
