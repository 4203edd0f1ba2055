#pragma once

/// For the smallest functions of hot loops, which GCC stops inlining once a file has grown large.
/// Without optimization that would only slow the compiler.
#if defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define PARTITA_INLINE [[gnu::always_inline]]
#else
#define PARTITA_INLINE
#endif
