/* Compiles a hot function twice, and picks at start-up the copy for processors with AVX2 and BMI2.
 * Sanitizers cannot run that early, so their builds have only the plain copy. */
#ifndef BASE_WIDE_VECTORS_H
#define BASE_WIDE_VECTORS_H

#if defined(__x86_64__) && __GNUC__ >= 12 && !defined(__clang__) &&                                \
    !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
#define WITH_WIDE_VECTORS __attribute__((flatten, target_clones("arch=x86-64-v3", "default")))
#else
#define WITH_WIDE_VECTORS __attribute__((flatten))
#endif

#endif
