/* The reduce step: sorted runs become the files of one load for each table. */
#ifndef LOAD_REDUCE_REDUCE_H
#define LOAD_REDUCE_REDUCE_H

#include "load/map/map.h"

/* `loads` has one for each table, with its number and timestamp set. Lists their files. */
bool reduce_to_files(job *owner, mapped_source *mapped, stored_load *loads, error *err);

#endif
