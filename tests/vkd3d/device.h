// What the programs that run shaders on Direct3D 12 have in common.
#pragma once
#define INITGUID
#define WIDL_EXPLICIT_AGGREGATE_RETURNS
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#include <vkd3d_utils.h>

#define CHECK(call) \
    if (FAILED(call)) { fprintf(stderr, "failed: %s\n", #call); exit(1); }

static const UINT64 BUFFER_BYTES = 1 << 16;

static ID3D12Device *create_device() {
    ID3D12Device *device;
    CHECK(D3D12CreateDevice(nullptr, D3D_FEATURE_LEVEL_11_0, IID_ID3D12Device, (void **)&device));
    return device;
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

static ID3D12Resource *upload(ID3D12Device *device, const std::string &bytes) {
    ID3D12Resource *made = buffer(device, D3D12_HEAP_TYPE_UPLOAD, D3D12_RESOURCE_STATE_GENERIC_READ);
    void *mapped;
    CHECK(made->Map(0, nullptr, &mapped));
    memcpy(mapped, bytes.data(), bytes.size());
    made->Unmap(0, nullptr);
    return made;
}

static ID3D12RootSignature *create_root_signature(ID3D12Device *device, const D3D12_ROOT_SIGNATURE_DESC &description) {
    ID3DBlob *blob;
    CHECK(D3D12SerializeRootSignature(&description, D3D_ROOT_SIGNATURE_VERSION_1_0, &blob, nullptr));
    ID3D12RootSignature *made;
    CHECK(device->CreateRootSignature(0, blob->GetBufferPointer(), blob->GetBufferSize(), IID_ID3D12RootSignature, (void **)&made));
    return made;
}

static void transition(ID3D12GraphicsCommandList *list, ID3D12Resource *resource, D3D12_RESOURCE_STATES from, D3D12_RESOURCE_STATES to) {
    D3D12_RESOURCE_BARRIER barrier = {};
    barrier.Transition = {resource, D3D12_RESOURCE_BARRIER_ALL_SUBRESOURCES, from, to};
    list->ResourceBarrier(1, &barrier);
}

// A queue and its one list, which is recorded anew for each run.
class Commands {
    ID3D12CommandQueue *queue;
    ID3D12CommandAllocator *allocator;
    ID3D12GraphicsCommandList *list;
    ID3D12Fence *fence;
    UINT64 runs = 0;

public:
    explicit Commands(ID3D12Device *device) {
        D3D12_COMMAND_QUEUE_DESC description = {};
        CHECK(device->CreateCommandQueue(&description, IID_ID3D12CommandQueue, (void **)&queue));
        CHECK(device->CreateFence(0, D3D12_FENCE_FLAG_NONE, IID_ID3D12Fence, (void **)&fence));
        CHECK(device->CreateCommandAllocator(D3D12_COMMAND_LIST_TYPE_DIRECT, IID_ID3D12CommandAllocator, (void **)&allocator));
        CHECK(device->CreateCommandList(0, D3D12_COMMAND_LIST_TYPE_DIRECT, allocator, nullptr, IID_ID3D12GraphicsCommandList, (void **)&list));
        CHECK(list->Close());
    }

    ID3D12GraphicsCommandList *begin(ID3D12PipelineState *pipeline) {
        CHECK(allocator->Reset());
        CHECK(list->Reset(allocator, pipeline));
        return list;
    }

    void run_and_wait() {
        CHECK(list->Close());
        ID3D12CommandList *lists[] = {list};
        queue->ExecuteCommandLists(1, lists);
        CHECK(queue->Signal(fence, ++runs));
        CHECK(fence->SetEventOnCompletion(runs, nullptr));
    }
};
