/* picolibc's configuration, which its own build would generate: one thread, the small stdio with exact floats, and
 * the newer math routines, which are glibc's too and so nearly always give the native bits. */
#pragma once

#define __PICOLIBC__ 1
#define __PICOLIBC_MINOR__ 7
#define __PICOLIBC_PATCHLEVEL__ 9
#define __SINGLE_THREAD__
#define NEWLIB_GLOBAL_ERRNO
#define _MB_LEN_MAX 1

#define TINY_STDIO
#define FORMAT_DEFAULT_DOUBLE
#define _IO_FLOAT_EXACT
#define _WANT_IO_C99_FORMATS
#define _WANT_IO_LONG_LONG

#define _IEEE_LIBM
#define __OBSOLETE_MATH_FLOAT 0
#define __OBSOLETE_MATH_DOUBLE 0

#define _HAVE_ALIAS_ATTRIBUTE
#define _HAVE_ATTRIBUTE_ALWAYS_INLINE
#define _HAVE_ATTRIBUTE_GNU_INLINE
#define _HAVE_BUILTIN_ALLOCA
#define _HAVE_BUILTIN_COPYSIGN
#define _HAVE_BUILTIN_EXPECT
#define _HAVE_BUILTIN_ISFINITE
#define _HAVE_BUILTIN_ISINF
#define _HAVE_BUILTIN_ISNAN
#define _HAVE_COMPLEX
#define _HAVE_FORMAT_ATTRIBUTE
#define _HAVE_LONG_DOUBLE
#define _HAVE_WEAK_ATTRIBUTE
