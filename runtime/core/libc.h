/* The part of the C library that the core uses. It is declared here because a freestanding compiler has no headers
 * for it. */
#ifndef SYSTOLAB_CORE_LIBC_H
#define SYSTOLAB_CORE_LIBC_H

#include <stddef.h>

void *memcpy(void *to, const void *from, size_t bytes);
void *memmove(void *to, const void *from, size_t bytes);
void *memset(void *to, int value, size_t bytes);
int strcmp(const char *left, const char *right);
double ldexp(double fraction, int exponent);

#endif
