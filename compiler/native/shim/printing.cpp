// With mingw, glslang prints with Microsoft's "secure" functions. It counts on a long text being cut, as C has it, and
// those leave it unterminated or end the process. These take their place.

#ifdef __MINGW32__

#include <stdarg.h>
#include <stddef.h>

extern "C" {
int __mingw_vsnprintf(char *, size_t, const char *, va_list);

int sprintf_s(char *buffer, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = __mingw_vsnprintf(buffer, size, format, arguments);
    va_end(arguments);
    return length;
}

// glslang expects it in a DLL, and so calls it through this.
auto __imp_sprintf_s = &sprintf_s;

int vsnprintf_s(char *buffer, size_t size, size_t, const char *format, va_list arguments) {
    return __mingw_vsnprintf(buffer, size, format, arguments);
}
}

#endif
