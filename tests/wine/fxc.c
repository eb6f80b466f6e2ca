// Stands in for fxc.exe: `fxc.exe DLL SOURCE ENTRY PROFILE`. It only says whether the source compiles, and why not.
#include <stdio.h>
#include <windows.h>

#include <d3dcompiler.h>

int main(int count, char **arguments) {
    HMODULE library = count == 5 ? LoadLibraryA(arguments[1]) : NULL;
    FILE *file = library ? fopen(arguments[2], "rb") : NULL;
    if (!file) return 2;
    static char text[16 << 20];
    size_t size = fread(text, 1, sizeof text, file);

    pD3DCompile compile = (pD3DCompile)(void *)GetProcAddress(library, "D3DCompile");
    UINT flags = D3DCOMPILE_ENABLE_UNBOUNDED_DESCRIPTOR_TABLES | D3DCOMPILE_SKIP_OPTIMIZATION;
    ID3DBlob *code = NULL, *errors = NULL;
    HRESULT status = compile(text, size, "source", NULL, NULL, arguments[3], arguments[4], flags, 0, &code, &errors);
    if (errors) fputs(errors->lpVtbl->GetBufferPointer(errors), stderr);
    return FAILED(status);
}
