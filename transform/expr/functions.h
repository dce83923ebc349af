/* Works out the functions of one argument. */
#ifndef TRANSFORM_EXPR_FUNCTIONS_H
#define TRANSFORM_EXPR_FUNCTIONS_H

#include "transform/expr/evaluate.h"

value_vector function_evaluate(const expr *call, const expr_rows *rows);

#endif
