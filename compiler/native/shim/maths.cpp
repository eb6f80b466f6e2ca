// The compilers fold constants with the C library's functions, which differ in their last bit from one system to the next.
// Where systems share their keys, these take their place, for C++ and Rust alike. src/maths.rs has the functions.

#ifdef SHADERD_OWN_MATHS

// A compiler's library that is loaded at run time keeps the system's.
#define HIDDEN __attribute__((visibility("hidden")))

#define UNARY(name) \
    double shaderd_##name(double); \
    HIDDEN double name(double x) { return shaderd_##name(x); } \
    HIDDEN float name##f(float x) { return static_cast<float>(shaderd_##name(x)); }

#define BINARY(name) \
    double shaderd_##name(double, double); \
    HIDDEN double name(double x, double y) { return shaderd_##name(x, y); } \
    HIDDEN float name##f(float x, float y) { return static_cast<float>(shaderd_##name(x, y)); }

extern "C" {
UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan)
UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh)
UNARY(exp) UNARY(exp2) UNARY(log) UNARY(log2) UNARY(log1p)
BINARY(atan2) BINARY(hypot) BINARY(pow)
}

#endif
