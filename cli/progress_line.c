#include "cli/progress_line.h"

#include <pthread.h>

#include "base/buffer.h"
#include "base/size.h"
#include "base/workers.h"
#include "cli/console.h"

#define REDRAW_SECONDS 0.1

enum { BAR_WIDTH = 20 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const char *current_stage;
static double stage_started;
static double last_drawn;

static void draw(const char *stage, uint64_t rows, double done, double elapsed)
{
    buffer line = {0};
    buffer_append_string(&line, stage);
    if (done >= 0) {
        const int filled = (int)((done < 1 ? done : 1) * BAR_WIDTH);
        buffer_printf(&line, " [%.*s%*s] %3.0f%%", filled,
                      "====================", BAR_WIDTH - filled, "", done * 100);
    }
    if (rows)
        buffer_printf(&line, " %s rows", count_text(rows).text);
    if (rows && elapsed > 0)
        buffer_printf(&line, " %.0fk/s", (double)rows / elapsed / 1000);
    if (done > 0 && done < 1 && elapsed >= 1) {
        const long left = (long)(elapsed * (1 - done) / done + 0.5);
        buffer_printf(&line, " %ld:%02ld left", left / 60, left % 60);
    }
    console_status(buffer_string(&line));
    buffer_free(&line);
}

static void show(const char *stage, uint64_t rows, double done)
{
    if (pthread_mutex_trylock(&lock) != 0)
        return;
    const double now = clock_seconds();
    if (!current_stage || strcmp(stage, current_stage) != 0) {
        current_stage = stage;
        stage_started = now;
    }
    if (now - last_drawn >= REDRAW_SECONDS) {
        last_drawn = now;
        draw(stage, rows, done, now - stage_started);
    }
    pthread_mutex_unlock(&lock);
}

progress_function *progress_line(void)
{
    return console_is_terminal() ? show : NULL;
}
