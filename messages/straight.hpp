#pragma once

/// Compiles a function, with all that it calls, to straight code. GCC stops inlining of its own
/// accord once a file has grown large. Under a sanitizer that would take minutes.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define PARTITA_STRAIGHT
#else
#define PARTITA_STRAIGHT [[gnu::flatten]]
#endif
