// Runs dispatches and draws on Direct3D 12, one after another. Each line of input adds to a job, and bytes are in hexadecimal:
//
//   code BYTES                          DXIL: a compute stage, or a vertex and then a pixel stage
//   b|t|u REGISTER SPACE BYTES          a buffer
//   texture REGISTER SPACE BYTES        two RGBA8 texels
//   sampler REGISTER SPACE REPEATS
//   input SEMANTIC INDEX FORMAT BYTES   16 bytes for each vertex; a FORMAT is a number of DXGI's
//   target LOCATION FORMAT
//   dispatch X Y Z
//   draw WIDTH HEIGHT ROW_BYTES SAMPLES VERTICES INSTANCES FIRST_VERTEX FIRST_INSTANCE
//
// The last two run the job, and answer with a line that has the bytes of each `u` buffer or of each target. A failure ends the program.
#include <deque>
#include <iostream>
#include <vector>

#include "device.h"

static const UINT MOST_DESCRIPTORS = 16, VERTEX_BYTES = 16;

template <typename T = UINT>
static T next() {
    T value;
    if (!(std::cin >> value)) exit(2);
    return value;
}

static std::string next_bytes() {
    std::string digits = next<std::string>(), bytes;
    for (size_t at = 0; at < digits.size(); at += 2) bytes += (char)std::stoi(digits.substr(at, 2), nullptr, 16);
    return bytes;
}

struct Contents {
    ID3D12Resource *resource;
    size_t size;
};

class Job {
    ID3D12Device *device;
    Commands &commands;
    ID3D12GraphicsCommandList *list;
    std::vector<IUnknown *> owned;
    std::vector<std::string> stages;
    std::vector<D3D12_ROOT_PARAMETER> parameters;
    // For each of those.
    std::vector<Contents> buffers;
    std::vector<D3D12_DESCRIPTOR_RANGE> textures;
    std::vector<D3D12_STATIC_SAMPLER_DESC> samplers;
    std::deque<std::string> semantics;
    std::vector<D3D12_INPUT_ELEMENT_DESC> inputs;
    std::vector<D3D12_VERTEX_BUFFER_VIEW> vertices;
    D3D12_GRAPHICS_PIPELINE_STATE_DESC graphics = {};
    ID3D12DescriptorHeap *texture_heap, *target_heap;
    std::vector<Contents> answers;

    template <typename T>
    T *own(T *object) {
        owned.push_back(object);
        return object;
    }

    ID3D12DescriptorHeap *heap(D3D12_DESCRIPTOR_HEAP_TYPE type, D3D12_DESCRIPTOR_HEAP_FLAGS flags) {
        D3D12_DESCRIPTOR_HEAP_DESC description = {type, MOST_DESCRIPTORS, flags, 0};
        ID3D12DescriptorHeap *made;
        CHECK(device->CreateDescriptorHeap(&description, IID_ID3D12DescriptorHeap, (void **)&made));
        return own(made);
    }

    D3D12_CPU_DESCRIPTOR_HANDLE descriptor(ID3D12DescriptorHeap *heap, size_t index) {
        return {heap->GetCPUDescriptorHandleForHeapStart().ptr + index * device->GetDescriptorHandleIncrementSize(heap->GetDesc().Type)};
    }

    ID3D12Resource *image(DXGI_FORMAT format, UINT width, UINT height, UINT samples, D3D12_RESOURCE_STATES state) {
        D3D12_HEAP_PROPERTIES properties = {D3D12_HEAP_TYPE_DEFAULT};
        D3D12_RESOURCE_DESC description = {D3D12_RESOURCE_DIMENSION_TEXTURE2D, 0, width, height, 1, 1, format, {samples, 0}};
        description.Flags = D3D12_RESOURCE_FLAG_ALLOW_RENDER_TARGET;
        ID3D12Resource *made;
        CHECK(device->CreateCommittedResource(&properties, D3D12_HEAP_FLAG_NONE, &description, state, nullptr, IID_ID3D12Resource, (void **)&made));
        return own(made);
    }

    static D3D12_TEXTURE_COPY_LOCATION rows_in(ID3D12Resource *buffer, DXGI_FORMAT format, UINT width, UINT height, UINT row_bytes) {
        D3D12_TEXTURE_COPY_LOCATION location = {buffer, D3D12_TEXTURE_COPY_TYPE_PLACED_FOOTPRINT};
        location.PlacedFootprint.Footprint = {format, width, height, 1, row_bytes};
        return location;
    }

    ID3D12Resource *answer(size_t size) {
        answers.push_back({own(buffer(device, D3D12_HEAP_TYPE_READBACK, D3D12_RESOURCE_STATE_COPY_DEST)), size});
        return answers.back().resource;
    }

    void add_buffer(char letter) {
        D3D12_ROOT_PARAMETER parameter = {letter == 'b' ? D3D12_ROOT_PARAMETER_TYPE_CBV : letter == 't' ? D3D12_ROOT_PARAMETER_TYPE_SRV : D3D12_ROOT_PARAMETER_TYPE_UAV};
        parameter.Descriptor = {next(), next()};
        std::string bytes = next_bytes();
        if (bytes.size() > BUFFER_BYTES) exit(2);
        ID3D12Resource *made = own(upload(device, bytes));
        if (letter == 'u') {
            ID3D12Resource *writable = own(buffer(device, D3D12_HEAP_TYPE_DEFAULT, D3D12_RESOURCE_STATE_COPY_DEST));
            list->CopyResource(writable, made);
            transition(list, made = writable, D3D12_RESOURCE_STATE_COPY_DEST, D3D12_RESOURCE_STATE_UNORDERED_ACCESS);
        }
        parameters.push_back(parameter);
        buffers.push_back({made, bytes.size()});
    }

    void add_texture() {
        UINT index = textures.size();
        textures.push_back({D3D12_DESCRIPTOR_RANGE_TYPE_SRV, 1, next(), next(), index});
        ID3D12Resource *texture = image(DXGI_FORMAT_R8G8B8A8_UNORM, 2, 1, 1, D3D12_RESOURCE_STATE_COPY_DEST);
        D3D12_TEXTURE_COPY_LOCATION to = {texture};
        D3D12_TEXTURE_COPY_LOCATION from = rows_in(own(upload(device, next_bytes())), DXGI_FORMAT_R8G8B8A8_UNORM, 2, 1, D3D12_TEXTURE_DATA_PITCH_ALIGNMENT);
        list->CopyTextureRegion(&to, 0, 0, 0, &from, nullptr);
        transition(list, texture, D3D12_RESOURCE_STATE_COPY_DEST, D3D12_RESOURCE_STATE_PIXEL_SHADER_RESOURCE | D3D12_RESOURCE_STATE_NON_PIXEL_SHADER_RESOURCE);
        device->CreateShaderResourceView(texture, nullptr, descriptor(texture_heap, index));
    }

    void add_sampler() {
        D3D12_STATIC_SAMPLER_DESC sampler = {};
        sampler.ShaderRegister = next();
        sampler.RegisterSpace = next();
        sampler.AddressU = sampler.AddressV = sampler.AddressW = next() ? D3D12_TEXTURE_ADDRESS_MODE_WRAP : D3D12_TEXTURE_ADDRESS_MODE_CLAMP;
        samplers.push_back(sampler);
    }

    void add_input() {
        semantics.push_back(next<std::string>());
        inputs.push_back({semantics.back().c_str(), next(), (DXGI_FORMAT)next(), (UINT)inputs.size()});
        std::string bytes = next_bytes();
        vertices.push_back({own(upload(device, bytes))->GetGPUVirtualAddress(), (UINT)bytes.size(), VERTEX_BYTES});
    }

    void add_target() {
        UINT location = next();
        graphics.RTVFormats[location] = (DXGI_FORMAT)next();
        graphics.NumRenderTargets = location + 1;
    }

    // The table of textures comes after the buffers.
    ID3D12RootSignature *root_signature() {
        std::vector<D3D12_ROOT_PARAMETER> all = parameters;
        if (!textures.empty()) {
            all.push_back({D3D12_ROOT_PARAMETER_TYPE_DESCRIPTOR_TABLE});
            all.back().DescriptorTable = {(UINT)textures.size(), textures.data()};
        }
        D3D12_ROOT_SIGNATURE_FLAGS flags = D3D12_ROOT_SIGNATURE_FLAG_ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT;
        return own(create_root_signature(device, {(UINT)all.size(), all.data(), (UINT)samplers.size(), samplers.data(), flags}));
    }

    void bind(ID3D12PipelineState *pipeline, ID3D12RootSignature *signature, bool is_compute) {
#define SET_ROOT(what, ...) (is_compute ? list->SetComputeRoot##what(__VA_ARGS__) : list->SetGraphicsRoot##what(__VA_ARGS__))
        list->SetPipelineState(own(pipeline));
        list->SetDescriptorHeaps(1, &texture_heap);
        SET_ROOT(Signature, signature);
        for (UINT index = 0; index < parameters.size(); index++) {
            D3D12_GPU_VIRTUAL_ADDRESS address = buffers[index].resource->GetGPUVirtualAddress();
            switch (parameters[index].ParameterType) {
            case D3D12_ROOT_PARAMETER_TYPE_CBV: SET_ROOT(ConstantBufferView, index, address); break;
            case D3D12_ROOT_PARAMETER_TYPE_SRV: SET_ROOT(ShaderResourceView, index, address); break;
            default: SET_ROOT(UnorderedAccessView, index, address);
            }
        }
        if (!textures.empty()) SET_ROOT(DescriptorTable, parameters.size(), texture_heap->GetGPUDescriptorHandleForHeapStart());
    }

    void dispatch() {
        D3D12_COMPUTE_PIPELINE_STATE_DESC description = {root_signature(), {stages[0].data(), stages[0].size()}};
        ID3D12PipelineState *pipeline;
        CHECK(device->CreateComputePipelineState(&description, IID_ID3D12PipelineState, (void **)&pipeline));
        bind(pipeline, description.pRootSignature, true);
        UINT x = next(), y = next(), z = next();
        list->Dispatch(x, y, z);
        for (UINT index = 0; index < parameters.size(); index++) {
            if (parameters[index].ParameterType != D3D12_ROOT_PARAMETER_TYPE_UAV) continue;
            transition(list, buffers[index].resource, D3D12_RESOURCE_STATE_UNORDERED_ACCESS, D3D12_RESOURCE_STATE_COPY_SOURCE);
            list->CopyResource(answer(buffers[index].size), buffers[index].resource);
        }
    }

    void bind_graphics(UINT samples) {
        graphics.pRootSignature = root_signature();
        graphics.VS = {stages[0].data(), stages[0].size()};
        graphics.PS = {stages[1].data(), stages[1].size()};
        graphics.BlendState.RenderTarget[0].RenderTargetWriteMask = D3D12_COLOR_WRITE_ENABLE_ALL;
        graphics.SampleMask = ~0u;
        graphics.RasterizerState = {D3D12_FILL_MODE_SOLID, D3D12_CULL_MODE_NONE};
        graphics.RasterizerState.FrontCounterClockwise = graphics.RasterizerState.DepthClipEnable = TRUE;
        graphics.InputLayout = {inputs.data(), (UINT)inputs.size()};
        graphics.PrimitiveTopologyType = D3D12_PRIMITIVE_TOPOLOGY_TYPE_TRIANGLE;
        graphics.SampleDesc.Count = samples;
        ID3D12PipelineState *pipeline;
        CHECK(device->CreateGraphicsPipelineState(&graphics, IID_ID3D12PipelineState, (void **)&pipeline));
        bind(pipeline, graphics.pRootSignature, false);
        list->IASetPrimitiveTopology(D3D_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
        list->IASetVertexBuffers(0, vertices.size(), vertices.data());
    }

    void draw() {
        UINT width = next(), height = next(), row_bytes = next(), samples = next();
        bind_graphics(samples);
        std::vector<ID3D12Resource *> targets;
        std::vector<D3D12_CPU_DESCRIPTOR_HANDLE> views;
        for (UINT location = 0; location < graphics.NumRenderTargets; location++) {
            targets.push_back(image(graphics.RTVFormats[location], width, height, samples, D3D12_RESOURCE_STATE_RENDER_TARGET));
            views.push_back(descriptor(target_heap, location));
            device->CreateRenderTargetView(targets.back(), nullptr, views.back());
            const float nothing[4] = {};
            list->ClearRenderTargetView(views.back(), nothing, 0, nullptr);
        }
        D3D12_VIEWPORT viewport = {0, 0, (float)width, (float)height, 0, 1};
        D3D12_RECT area = {0, 0, (LONG)width, (LONG)height};
        list->OMSetRenderTargets(views.size(), views.data(), FALSE, nullptr);
        list->RSSetViewports(1, &viewport);
        list->RSSetScissorRects(1, &area);
        UINT count = next(), instances = next(), first_vertex = next(), first_instance = next();
        list->DrawInstanced(count, instances, first_vertex, first_instance);
        for (ID3D12Resource *target : targets) read_back(target, row_bytes);
    }

    void read_back(ID3D12Resource *target, UINT row_bytes) {
        D3D12_RESOURCE_DESC shape = target->GetDesc();
        D3D12_RESOURCE_STATES state = D3D12_RESOURCE_STATE_RENDER_TARGET;
        if (shape.SampleDesc.Count > 1) {
            transition(list, target, state, D3D12_RESOURCE_STATE_RESOLVE_SOURCE);
            state = D3D12_RESOURCE_STATE_RESOLVE_DEST;
            ID3D12Resource *resolved = image(shape.Format, shape.Width, shape.Height, 1, state);
            list->ResolveSubresource(resolved, 0, target, 0, shape.Format);
            target = resolved;
        }
        transition(list, target, state, D3D12_RESOURCE_STATE_COPY_SOURCE);
        D3D12_TEXTURE_COPY_LOCATION from = {target}, to = rows_in(answer(row_bytes * shape.Height), shape.Format, shape.Width, shape.Height, row_bytes);
        list->CopyTextureRegion(&to, 0, 0, 0, &from, nullptr);
    }

    void finish() {
        commands.run_and_wait();
        for (Contents &contents : answers) {
            unsigned char *mapped;
            CHECK(contents.resource->Map(0, nullptr, (void **)&mapped));
            for (size_t at = 0; at < contents.size; at++) printf("%02x", mapped[at]);
            printf(" ");
        }
        printf("\n");
        fflush(stdout);
    }

public:
    Job(ID3D12Device *device, Commands &commands) : device(device), commands(commands), list(commands.begin(nullptr)) {
        texture_heap = heap(D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV, D3D12_DESCRIPTOR_HEAP_FLAG_SHADER_VISIBLE);
        target_heap = heap(D3D12_DESCRIPTOR_HEAP_TYPE_RTV, D3D12_DESCRIPTOR_HEAP_FLAG_NONE);
    }

    ~Job() {
        for (IUnknown *object : owned) object->Release();
    }

    // Returns false at the end of the input.
    bool run() {
        for (std::string word; std::cin >> word;) {
            if (word == "code") stages.push_back(next_bytes());
            else if (word == "texture") add_texture();
            else if (word == "sampler") add_sampler();
            else if (word == "input") add_input();
            else if (word == "target") add_target();
            else if (word.size() == 1) add_buffer(word[0]);
            else {
                word == "draw" ? draw() : dispatch();
                finish();
                return true;
            }
        }
        return false;
    }
};

int main() {
    ID3D12Device *device = create_device();
    Commands commands(device);
    while (Job(device, commands).run()) {}
}
