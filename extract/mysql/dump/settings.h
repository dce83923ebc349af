/* The settings that a MySQL dump makes for the session that restores it, and that decide what its
 * values mean; and the marks that show whether it is whole. */
#ifndef EXTRACT_MYSQL_DUMP_SETTINGS_H
#define EXTRACT_MYSQL_DUMP_SETTINGS_H

#include "base/time/zone.h"
#include "extract/sql/dialect.h"

enum { SAVED_SETTINGS_MAX = 32 };

typedef enum { SETS_NOTHING, SETS_ENCODING, SETS_ZONE, SETS_MODE } dump_setting;

typedef struct {
    const char *encoding;
    bool is_binary; /* SET NAMES binary: each column's text is in its own encoding */
    bool has_zone;
    const time_zone *zone; /* of TIMESTAMP values */
    bool plain_backslash;
    bool ansi_quotes;
} dump_settings;

/* SET @name = @@setting, which a later SET setting = @name undoes. */
typedef struct {
    char name[64];
    dump_settings settings;
    bool awaits_restoring;
} saved_setting;

/* The session's `state`. */
typedef struct {
    dump_settings settings;
    saved_setting saved[SAVED_SETTINGS_MAX];
    size_t saved_count;
    bool awaits_completion; /* mysqldump's first comment has come, and its last has not */
    bool lacks_completion;  /* and then another dump began */
    bool never_restores;    /* phpMyAdmin before version 4 */
    bool in_transaction;
} dump_state;

/* The dialect's hooks of the same names. */
void mysqldump_start_of_file(sql_session *session, const char *name);
bool mysqldump_statement(sql_session *session, bool *handled, error *err);
void mysqldump_comment(sql_session *session, slice text);
bool mysqldump_end_of_file(sql_session *session, error *err);

#endif
