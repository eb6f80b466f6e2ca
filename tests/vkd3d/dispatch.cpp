// Runs one compute shader on Direct3D 12: `dispatch DATA_REGISTER RESULT_REGISTER CODE LAYOUT DATA`, with registers such
// as b0 and u1. The file DATA is bound to the first, and the bytes of the second are printed. LAYOUT is not read.
#define INITGUID
#define WIDL_EXPLICIT_AGGREGATE_RETURNS
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>

#include <vkd3d_utils.h>

#define CHECK(call) \
    if (FAILED(call)) { fprintf(stderr, "failed: %s\n", #call); exit(1); }

static const UINT64 BUFFER_BYTES = 1 << 16;

static std::string read_file(const char *path) {
    std::stringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return bytes.str();
}

static ID3D12Resource *buffer(ID3D12Device *device, D3D12_HEAP_TYPE type, D3D12_RESOURCE_STATES state) {
    D3D12_HEAP_PROPERTIES heap = {};
    heap.Type = type;
    D3D12_RESOURCE_DESC description = {};
    description.Dimension = D3D12_RESOURCE_DIMENSION_BUFFER;
    description.Width = BUFFER_BYTES;
    description.Height = description.DepthOrArraySize = description.MipLevels = description.SampleDesc.Count = 1;
    description.Layout = D3D12_TEXTURE_LAYOUT_ROW_MAJOR;
    if (type == D3D12_HEAP_TYPE_DEFAULT) description.Flags = D3D12_RESOURCE_FLAG_ALLOW_UNORDERED_ACCESS;
    ID3D12Resource *made;
    CHECK(device->CreateCommittedResource(&heap, D3D12_HEAP_FLAG_NONE, &description, state, nullptr, IID_ID3D12Resource, (void **)&made));
    return made;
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
    ID3DBlob *blob;
    CHECK(D3D12SerializeRootSignature(&description, D3D_ROOT_SIGNATURE_VERSION_1_0, &blob, nullptr));
    ID3D12RootSignature *made;
    CHECK(device->CreateRootSignature(0, blob->GetBufferPointer(), blob->GetBufferSize(), IID_ID3D12RootSignature, (void **)&made));
    return made;
}

static void run_and_wait(ID3D12Device *device, ID3D12CommandList *list) {
    D3D12_COMMAND_QUEUE_DESC description = {};
    ID3D12CommandQueue *queue;
    CHECK(device->CreateCommandQueue(&description, IID_ID3D12CommandQueue, (void **)&queue));
    ID3D12Fence *fence;
    CHECK(device->CreateFence(0, D3D12_FENCE_FLAG_NONE, IID_ID3D12Fence, (void **)&fence));
    queue->ExecuteCommandLists(1, &list);
    CHECK(queue->Signal(fence, 1));
    CHECK(fence->SetEventOnCompletion(1, nullptr));
}

int main(int count, char **arguments) {
    if (count != 6) return 2;
    std::string code = read_file(arguments[3]), bytes = read_file(arguments[5]);
    if (bytes.size() > BUFFER_BYTES) return 2;
    ID3D12Device *device;
    CHECK(D3D12CreateDevice(nullptr, D3D_FEATURE_LEVEL_11_0, IID_ID3D12Device, (void **)&device));
    D3D12_COMPUTE_PIPELINE_STATE_DESC stage = {};
    stage.pRootSignature = root_signature(device, arguments[1], arguments[2]);
    stage.CS = {code.data(), code.size()};
    ID3D12PipelineState *pipeline;
    CHECK(device->CreateComputePipelineState(&stage, IID_ID3D12PipelineState, (void **)&pipeline));

    ID3D12Resource *data = buffer(device, D3D12_HEAP_TYPE_UPLOAD, D3D12_RESOURCE_STATE_GENERIC_READ);
    ID3D12Resource *result = buffer(device, D3D12_HEAP_TYPE_DEFAULT, D3D12_RESOURCE_STATE_UNORDERED_ACCESS);
    ID3D12Resource *readback = buffer(device, D3D12_HEAP_TYPE_READBACK, D3D12_RESOURCE_STATE_COPY_DEST);
    void *mapped;
    CHECK(data->Map(0, nullptr, &mapped));
    memcpy(mapped, bytes.data(), bytes.size());
    data->Unmap(0, nullptr);

    ID3D12CommandAllocator *allocator;
    CHECK(device->CreateCommandAllocator(D3D12_COMMAND_LIST_TYPE_DIRECT, IID_ID3D12CommandAllocator, (void **)&allocator));
    ID3D12GraphicsCommandList *list;
    CHECK(device->CreateCommandList(0, D3D12_COMMAND_LIST_TYPE_DIRECT, allocator, pipeline, IID_ID3D12GraphicsCommandList, (void **)&list));
    list->SetComputeRootSignature(stage.pRootSignature);
    if (arguments[1][0] == 'b') {
        list->SetComputeRootConstantBufferView(0, data->GetGPUVirtualAddress());
    } else {
        list->SetComputeRootShaderResourceView(0, data->GetGPUVirtualAddress());
    }
    list->SetComputeRootUnorderedAccessView(1, result->GetGPUVirtualAddress());
    list->Dispatch(1, 1, 1);
    D3D12_RESOURCE_BARRIER barrier = {};
    barrier.Transition = {result, D3D12_RESOURCE_BARRIER_ALL_SUBRESOURCES, D3D12_RESOURCE_STATE_UNORDERED_ACCESS, D3D12_RESOURCE_STATE_COPY_SOURCE};
    list->ResourceBarrier(1, &barrier);
    list->CopyResource(readback, result);
    CHECK(list->Close());
    run_and_wait(device, list);

    CHECK(readback->Map(0, nullptr, &mapped));
    return fwrite(mapped, 1, BUFFER_BYTES, stdout) == BUFFER_BYTES ? 0 : 1;
}
