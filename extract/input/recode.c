/* Text in any encoding that iconv knows, as UTF-8. */
#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/escape.h"
#include "extract/input/filter.h"

enum { BYTES_SHOWN = 4 };

typedef struct {
    iconv_t converter;
    char *encoding;
    bool from_start;
    uint64_t line;
} recoder;

static bool refuse_bytes(const recoder *self, slice rest, error *err)
{
    error_record(err, ERROR_DATA, "\"%s\" is not %s text",
                 clip_binary(slice_of(rest.ptr, size_min(rest.len, BYTES_SHOWN))).text,
                 self->encoding);
    if (self->from_start)
        error_record_context(err, "line %" PRIu64, self->line);
    return error_hint(err, "set source.encoding to the encoding that the file was saved in");
}

static bool recoder_step(void *state, filter_io *io, error *err)
{
    recoder *const self = state;
    char *in = (char *)io->in.ptr;
    char *out = (char *)io->out;
    size_t in_left = io->in.len;
    size_t room = io->room;
    /* With no input, iconv gives up a letter that it held back in case an accent followed. */
    const size_t result = iconv(self->converter, in_left ? &in : NULL, &in_left, &out, &room);
    const bool invalid = result == (size_t)-1 && errno == EILSEQ;
    const size_t written = io->room - room;
    for (size_t at = 0; at < written; at++)
        self->line += io->out[at] == '\n';
    filter_advance(io, io->in.len - in_left, written);
    /* The good text goes first; the next step meets the same bytes again. */
    return !invalid || written || refuse_bytes(self, io->in, err);
}

static bool recoder_is_whole(const void *state)
{
    (void)state; /* iconv leaves part of a character untaken */
    return true;
}

static void recoder_close(void *state)
{
    recoder *const self = state;
    iconv_close(self->converter);
    free(self->encoding);
    free(self);
}

bool recode_filter(const char *encoding, bool from_start, filter *out, error *err)
{
    iconv_t failed = (iconv_t)-1; /* NOLINT(performance-no-int-to-ptr): iconv's own convention */
    /* To iconv, "" is the locale's encoding, and "//IGNORE" is leave to drop characters. */
    iconv_t converter =
        *encoding && !strchr(encoding, '/') ? iconv_open("UTF-8", encoding) : failed;
    if (converter == failed) {
        error_record(err, ERROR_USAGE, "unknown encoding \"%s\"", encoding);
        return error_hint(err, "use a name that `iconv -l` lists, such as WINDOWS-1252 or GB18030");
    }
    recoder *const self = memory_zeroed(1, sizeof *self);
    *self = (recoder){converter, string_copy(encoding), from_start, 1};
    *out = (filter){recoder_step, recoder_close, recoder_is_whole, "a character", self};
    return true;
}
