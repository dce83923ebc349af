#include "extract/mysql/live/snapshot.h"

#include <mysqld_error.h>

#include "base/warning.h"
#include "extract/database/link.h"
#include "extract/database/relation.h"
#include "extract/mysql/live/link.h"
#include "extract/mysql/live/ranges.h"
#include "extract/mysql/live/scan.h"

enum { LOCK_ATTEMPTS = 20 };

static const char begin_sql[] = "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY";
/* Writers queue behind a lock that is only waiting, so it waits briefly. Without autocommit, InnoDB
 * makes it wait for the transactions that have written to the table. */
static const char locker_sql[] = "SET autocommit = 0, innodb_table_locks = 1, "
                                 "lock_wait_timeout = 1, innodb_lock_wait_timeout = 1";

static bool check_engine(db_plan *plan, const db_relation *relation, bool *has_snapshots,
                         error *err)
{
    const char *const sql =
        arena_format(&plan->memory,
                     "SELECT engine FROM information_schema.tables WHERE %s AND engine IN "
                     "(SELECT engine FROM information_schema.engines WHERE transactions = 'NO')",
                     my_table_condition(&plan->memory, relation->table));
    const char *engine = NULL;
    if (!db_ask_one(plan->links[0], sql, &plan->memory, &engine, err))
        return false;
    if (engine)
        warning("%s uses %s, which has no snapshots: changes made during the read may show",
                relation->label, engine);
    *has_snapshots = !engine;
    return true;
}

/* Where locking two tables meets a writer that takes them in the other order, MariaDB fails the
 * lock, but Oracle's MySQL fails the writer. There, only the largest table is shared. */
static void keep_only_largest(uint64_t *shared_rows, size_t count)
{
    size_t largest = 0;
    for (size_t at = 1; at < count; at++) {
        const size_t smaller = shared_rows[at] > shared_rows[largest] ? largest : at;
        largest = smaller == at ? largest : at;
        shared_rows[smaller] = 0;
    }
}

static bool survey(db_plan *plan, uint64_t *shared_rows, error *err)
{
    for (size_t at = 0; at < plan->relation_count; at++) {
        db_relation *const relation = &plan->relations[at];
        bool has_snapshots = false;
        if (!db_prepare(plan->links[0], relation, &plan->memory, err) ||
            (relation->table && !check_engine(plan, relation, &has_snapshots, err)) ||
            (has_snapshots && !my_rows_to_share(plan, relation, &shared_rows[at], err)))
            return false;
    }
    if (!mariadb_connection(my_link_of(plan->links[0])->connection))
        keep_only_largest(shared_rows, plan->relation_count);
    return true;
}

/* NULL if no table is shared. The aliases let two relations be one table. */
static const char *lock_sql(db_plan *plan, const uint64_t *shared_rows)
{
    buffer text = {0};
    for (size_t at = 0; at < plan->relation_count; at++)
        if (shared_rows[at])
            buffer_printf(&text, "%s %s AS t%zu READ", text.len ? "," : "LOCK TABLES",
                          plan->relations[at].from, at);
    const char *const sql = text.len ? arena_string(&plan->memory, buffer_slice(&text)) : NULL;
    buffer_free(&text);
    return sql;
}

static bool lock_tables(db_link *locker, const char *sql, error *err)
{
    if (!db_execute(locker, locker_sql, err))
        return false;
    for (size_t attempt = 1; !db_execute(locker, sql, err); attempt++)
        if (attempt == LOCK_ATTEMPTS ||
            mysql_errno(my_link_of(locker)->connection) != ER_LOCK_DEADLOCK)
            return error_wrap(err, "LOCK TABLES");
    return true;
}

static void drop_links_from(db_plan *plan, size_t first)
{
    while (plan->link_count > first)
        db_disconnect(plan->links[--plan->link_count]);
}

/* If this fails, the plan still has the links whose snapshots agree, and at least the first. */
static bool align_links(db_plan *plan, const char *sql, error *err)
{
    db_link *const locker = db_connect(&my_engine, plan->uri, err);
    bool is_complete = locker != NULL;
    while (is_complete && plan->link_count < plan->links_wanted) {
        is_complete = (plan->links[plan->link_count] = db_connect(&my_engine, plan->uri, err));
        plan->link_count += is_complete;
    }
    bool is_aligned = plan->link_count > 1 && lock_tables(locker, sql, err);
    for (size_t at = 0; is_aligned && at < plan->link_count; at++)
        is_aligned = db_execute(plan->links[at], begin_sql, err);
    /* That this succeeds shows that the lock held throughout. */
    is_aligned = is_aligned && db_execute(locker, "UNLOCK TABLES", err);
    db_disconnect(locker);
    if (!is_aligned)
        drop_links_from(plan, 1);
    return is_aligned && is_complete;
}

/* An ALTER that is waiting for the first link's locks would keep this one waiting for ever. */
static bool ready_other_link(db_plan *plan, db_link *link, const uint64_t *shared_rows,
                             const char *clock_sql, error *err)
{
    bool ok =
        db_execute(link, clock_sql, err) && db_execute(link, "SET lock_wait_timeout = 1", err);
    for (size_t at = 0; ok && at < plan->relation_count; at++)
        ok = !shared_rows[at] || db_touch(link, &plan->relations[at], err);
    return ok && db_execute(link, "SET lock_wait_timeout = DEFAULT", err);
}

static bool ready_links(db_plan *plan, const uint64_t *shared_rows, error *err)
{
    db_link *const first = plan->links[0];
    /* NOW() stands still, so that every statement of the read picks the same rows. */
    const char *now = NULL;
    if (!db_ask_one(first, "SELECT unix_timestamp(now(6))", &plan->memory, &now, err))
        return false;
    const char *const clock_sql = arena_format(&plan->memory, "SET timestamp = %s", now);
    error ignored; /* MariaDB's secure_timestamp forbids it */
    const bool has_clock = db_execute(first, clock_sql, &ignored);
    for (size_t at = 0; at < plan->relation_count; at++)
        if (!db_touch(first, &plan->relations[at], err))
            return false;
    for (size_t at = 1; at < plan->link_count; at++)
        if (!ready_other_link(plan, plan->links[at], shared_rows, has_clock ? clock_sql : "DO 0",
                              err)) {
            drop_links_from(plan, at);
            return db_make_do(plan, err);
        }
    return true;
}

bool my_begin(db_plan *plan, error *err)
{
    plan->others_only_scan = true;
    uint64_t *const shared_rows =
        arena_zeroed(&plan->memory, plan->relation_count, sizeof *shared_rows);
    if (!survey(plan, shared_rows, err))
        return false;
    const char *const sql = lock_sql(plan, shared_rows);
    if ((sql && !align_links(plan, sql, err) && !db_make_do(plan, err)) ||
        (plan->link_count == 1 && !db_execute(plan->links[0], begin_sql, err)) ||
        !ready_links(plan, shared_rows, err))
        return false;
    for (size_t at = 0; plan->link_count > 1 && at < plan->relation_count; at++)
        if (shared_rows[at] && !my_split(plan, &plan->relations[at], shared_rows[at], err))
            return false;
    return true;
}
