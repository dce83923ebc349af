/* The kernel holds both kinds of lock, so they end with their process, however it ends.
 *
 * A reader keeps a shared lock on the byte of readers.lock whose offset is its generation, or on
 * byte 0 while it has yet to learn which that is. A writer only looks: loads that generation G has
 * retired may go once no byte below G is locked. So neither ever waits, and a reader writes
 * nothing.
 */
#ifndef STORAGE_STORE_LOCKS_H
#define STORAGE_STORE_LOCKS_H

#include "base/file.h"

/* Makes the file if need be. */
bool writer_lock_take(file *lock, const char *path, error *err);

/* Call the first before reading the manifest, and the second after. */
bool reader_lock_take(file *lock, const char *path, error *err);
void reader_lock_settle(const file *lock, uint64_t generation);
/* Also true when it cannot be known. */
bool readers_before(const file *lock, uint64_t generation);

#endif
