/* What a job may use of the machine. */
#ifndef BASE_RESOURCES_H
#define BASE_RESOURCES_H

#include <stddef.h>

typedef struct {
    size_t threads;
    size_t memory;   /* the cap on the whole process */
    const char *tmp; /* a folder for sort runs; NULL leaves the choice to the job */
} resources;

#endif
