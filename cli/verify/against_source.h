/* `verify MAPPING --store DIR`. */
#ifndef CLI_VERIFY_AGAINST_SOURCE_H
#define CLI_VERIFY_AGAINST_SOURCE_H

#include "base/resources.h"
#include "cli/command.h"
#include "storage/store/store.h"

bool verify_against_source(const invocation *call, store *held, const resources *allowed,
                           error *err);

#endif
