#include "cli/progress_line.h"

#include <pthread.h>

#include "base/buffer.h"
#include "base/size.h"
#include "base/workers.h"
#include "cli/console.h"

#define REDRAW_SECONDS 0.1
#define LEAST_TO_PROJECT 1e-5

enum { BAR_WIDTH = 20 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const char *current_stage;
static double stage_started;
static double last_drawn;

static void append_time_left(buffer *line, long seconds)
{
    if (seconds >= 3600)
        buffer_printf(line, ", %ld:%02ld", seconds / 3600, seconds / 60 % 60);
    else
        buffer_printf(line, ", %ld", seconds / 60);
    buffer_printf(line, ":%02ld left", seconds % 60);
}

static void draw(const char *stage, uint64_t rows, double done, double elapsed)
{
    buffer line = {0};
    buffer_append_string(&line, stage);
    if (done >= 0) {
        const int filled = (int)(done * BAR_WIDTH);
        buffer_printf(&line, " [%.*s%*s] %3.0f%%", filled,
                      "====================", BAR_WIDTH - filled, "", done * 100);
    }
    if (rows)
        buffer_printf(&line, " %s rows", count_text(rows).text);
    if (rows && elapsed >= REDRAW_SECONDS)
        buffer_printf(&line, ", %s/s", count_text((uint64_t)((double)rows / elapsed)).text);
    if (done >= LEAST_TO_PROJECT && done < 1 && elapsed >= 1)
        append_time_left(&line, (long)(elapsed * (1 - done) / done + 0.5));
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
        draw(stage, rows, done < 1 ? done : 1, now - stage_started);
    }
    pthread_mutex_unlock(&lock);
}

progress_function *progress_line(void)
{
    return console_is_terminal() ? show : NULL;
}
