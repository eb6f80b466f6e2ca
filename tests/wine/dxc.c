// Stands in for dxc.exe: `dxc.exe DLL OUTPUT SOURCE ARGS...`. DXC reads the files itself, with its own include handler.
// An OUTPUT that ends in .txt gets the disassembly.
// With no arguments, it takes those of one compile from each line of its input, with tabs between them, and answers with a line
// that has the exit code. That saves the start of a process for each.
#include <stdio.h>
#include <windows.h>

static const GUID compiler_class = {0x73e22d93, 0xe6ce, 0x47f3, {0xb5, 0xbf, 0xf0, 0x66, 0x4f, 0x39, 0xc1, 0xb0}};
static const GUID compiler_id = {0x8c210bf3, 0x011f, 0x4422, {0x8d, 0x70, 0x6f, 0x9a, 0xcb, 0x8d, 0xb6, 0x17}};
static const GUID compiler3_id = {0x228b4687, 0x5a6a, 0x4730, {0x90, 0x0c, 0x97, 0x02, 0xb2, 0x20, 0x3f, 0x54}};
static const GUID utils_class = {0x6245d6af, 0x66e0, 0x48fd, {0x80, 0xb4, 0x4d, 0x27, 0x17, 0x96, 0x74, 0x8c}};
static const GUID utils_id = {0x4605c4cb, 0x2019, 0x492a, {0xad, 0xa4, 0x65, 0xf2, 0x0b, 0xb7, 0xd6, 0x7f}};
static const GUID result_id = {0xcedb484a, 0xd4e9, 0x445a, {0xb9, 0x91, 0xca, 0x21, 0xca, 0x15, 0x7d, 0xc2}};

// The places of the methods in dxcapi.h.
enum { BLOB_POINTER = 3, BLOB_SIZE = 4, COMPILE = 3, DISASSEMBLE = 5, LOAD_FILE = 7, DEFAULT_INCLUDE_HANDLER = 9 };
enum { STATUS = 3, RESULT = 4, ERRORS = 5 };

typedef struct {
    INT_PTR (**methods)();
} Object;

#define CALL(object, method, ...) (object)->methods[method](object, ##__VA_ARGS__)

typedef struct {
    const void *bytes;
    SIZE_T size;
    UINT code_page;
} Buffer;

static Buffer contents(Object *blob) {
    return (Buffer){(const void *)CALL(blob, BLOB_POINTER), CALL(blob, BLOB_SIZE), 0};
}

static void write_blob(Object *blob, FILE *file) {
    Buffer buffer = contents(blob);
    fwrite(buffer.bytes, 1, buffer.size, file);
}

static int compile(int count, wchar_t **arguments) {
    HMODULE library = count > 3 ? LoadLibraryW(arguments[1]) : NULL;
    if (!library) return 2;
    FARPROC create = GetProcAddress(library, "DxcCreateInstance");
    Object *compiler, *utils, *handler, *source, *result, *errors, *output;
    create(&compiler_class, &compiler3_id, &compiler);
    create(&utils_class, &utils_id, &utils);
    CALL(utils, DEFAULT_INCLUDE_HANDLER, &handler);
    if (FAILED(CALL(utils, LOAD_FILE, arguments[3], NULL, &source))) return 2;

    Buffer text = contents(source);
    if (FAILED(CALL(compiler, COMPILE, &text, arguments + 3, count - 3, handler, &result_id, &result))) return 2;
    HRESULT status;
    CALL(result, STATUS, &status);
    CALL(result, ERRORS, &errors);
    if (errors) write_blob(errors, stderr);
    if (FAILED(status)) return 1;

    CALL(result, RESULT, &output);
    if (wcsstr(arguments[2], L".txt")) {
        create(&compiler_class, &compiler_id, &compiler);
        if (FAILED(CALL(compiler, DISASSEMBLE, output, &output))) return 2;
    }
    FILE *file = _wfopen(arguments[2], L"wb");
    if (!file) return 2;
    write_blob(output, file);
    return fclose(file) == 0 ? 0 : 2;
}

int wmain(int count, wchar_t **arguments) {
    if (count > 1) return compile(count, arguments);
    enum { LONGEST_LINE = 4096 };
    wchar_t line[LONGEST_LINE], *parts[LONGEST_LINE] = {arguments[0]};
    while (fgetws(line, LONGEST_LINE, stdin)) {
        count = 1;
        for (wchar_t *rest, *part = wcstok_s(line, L"\t\n", &rest); part; part = wcstok_s(NULL, L"\t\n", &rest)) parts[count++] = part;
        int status = compile(count, parts);
        fflush(stderr);
        printf("%d\n", status);
        fflush(stdout);
    }
    return 0;
}
