// Runs one compute shader on Direct3D 12: `dispatch DATA_REGISTER RESULT_REGISTER CODE LAYOUT DATA`, with registers such
// as b0 and u1. The file DATA is bound to the first, and the bytes of the second are printed. LAYOUT is not read.
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>

#include "device.h"

static std::string read_file(const char *path) {
    std::stringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return bytes.str();
}

static ID3D12RootSignature *root_signature(ID3D12Device *device, const char *data_register, const char *result_register) {
    D3D12_ROOT_PARAMETER parameters[2] = {};
    parameters[0].ParameterType = data_register[0] == 'b' ? D3D12_ROOT_PARAMETER_TYPE_CBV : D3D12_ROOT_PARAMETER_TYPE_SRV;
    parameters[0].Descriptor.ShaderRegister = atoi(data_register + 1);
    parameters[1].ParameterType = D3D12_ROOT_PARAMETER_TYPE_UAV;
    parameters[1].Descriptor.ShaderRegister = atoi(result_register + 1);
    D3D12_ROOT_SIGNATURE_DESC description = {};
    description.NumParameters = 2;
    description.pParameters = parameters;
    return create_root_signature(device, description);
}

int main(int count, char **arguments) {
    if (count != 6) return 2;
    std::string code = read_file(arguments[3]), bytes = read_file(arguments[5]);
    if (bytes.size() > BUFFER_BYTES) return 2;
    ID3D12Device *device = create_device();
    D3D12_COMPUTE_PIPELINE_STATE_DESC stage = {};
    stage.pRootSignature = root_signature(device, arguments[1], arguments[2]);
    stage.CS = {code.data(), code.size()};
    ID3D12PipelineState *pipeline;
    CHECK(device->CreateComputePipelineState(&stage, IID_ID3D12PipelineState, (void **)&pipeline));

    ID3D12Resource *data = upload(device, bytes);
    ID3D12Resource *result = buffer(device, D3D12_HEAP_TYPE_DEFAULT, D3D12_RESOURCE_STATE_UNORDERED_ACCESS);
    ID3D12Resource *readback = buffer(device, D3D12_HEAP_TYPE_READBACK, D3D12_RESOURCE_STATE_COPY_DEST);

    Commands commands(device);
    ID3D12GraphicsCommandList *list = commands.begin(pipeline);
    list->SetComputeRootSignature(stage.pRootSignature);
    if (arguments[1][0] == 'b') {
        list->SetComputeRootConstantBufferView(0, data->GetGPUVirtualAddress());
    } else {
        list->SetComputeRootShaderResourceView(0, data->GetGPUVirtualAddress());
    }
    list->SetComputeRootUnorderedAccessView(1, result->GetGPUVirtualAddress());
    list->Dispatch(1, 1, 1);
    transition(list, result, D3D12_RESOURCE_STATE_UNORDERED_ACCESS, D3D12_RESOURCE_STATE_COPY_SOURCE);
    list->CopyResource(readback, result);
    commands.run_and_wait();

    void *mapped;
    CHECK(readback->Map(0, nullptr, &mapped));
    return fwrite(mapped, 1, BUFFER_BYTES, stdout) == BUFFER_BYTES ? 0 : 1;
}
