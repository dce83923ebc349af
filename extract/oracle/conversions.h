/* The functions that read text by a mask and by the session's NLS settings. */
#ifndef EXTRACT_ORACLE_CONVERSIONS_H
#define EXTRACT_ORACLE_CONVERSIONS_H

#include "extract/oracle/functions.h"

/* TO_DATE and its kin. The call's variant is the nls_format that applies without a mask. */
bool oracle_to_time(const oracle_call *call, value *out, error *err);
bool oracle_from_tz(const oracle_call *call, value *out, error *err);
bool oracle_to_number(const oracle_call *call, value *out, error *err);

#endif
