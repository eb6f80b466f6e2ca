"""SPIR-V on Mesa's Vulkan driver for the CPU."""

import contextlib
import re
import subprocess

import vulkan as vk
from corpus import tools
from corpus.layout import Binding

from ..case import HEIGHT, WIDTH, Draw
from ..job import Job, Output, Stage, Wrong, is_written, texel_bytes
from ..memory import encode
from .vulkan_device import GENERAL, Buffer, Handle, Image, Recording

FORMATS = {
    "float": vk.VK_FORMAT_R32G32B32A32_SFLOAT,
    "int": vk.VK_FORMAT_R32G32B32A32_SINT,
    "uint": vk.VK_FORMAT_R32G32B32A32_UINT,
}
RGBA8 = vk.VK_FORMAT_R8G8B8A8_UNORM
ALL_STAGES = vk.VK_SHADER_STAGE_ALL


def run(job: Job) -> Output:
    for stage in job.stages:
        validate(stage)
    with contextlib.closing(Recording()) as recording:
        buffers = {name: recording.buffer(data) for name, data in job.buffers.items()}
        point = vk.VK_PIPELINE_BIND_POINT_GRAPHICS if job.draw else vk.VK_PIPELINE_BIND_POINT_COMPUTE
        layout = bind_resources(recording, job, buffers, point)
        stages = [shader_stage(recording, job, stage) for stage in job.stages]
        images = {}
        if job.draw:
            images = draw(recording, job, job.draw, stages, layout)
        else:
            pipeline = recording.pipeline("Compute", stage=stages[0], layout=layout)
            vk.vkCmdBindPipeline(recording.commands, point, pipeline)
            vk.vkCmdDispatch(recording.commands, *job.groups)
        recording.submit()
        written = {b.name: bytes(buffers[b.name].mapped) for _, b in job.bindings() if is_written(b)}
        return Output(written, {location: bytes(buffer.mapped) for location, buffer in images.items()})


def validate(stage: Stage) -> None:
    """A Vulkan driver checks nothing."""
    features = ["--scalar-block-layout", "--allow-localsizeid"]
    command = [str(tools.BIN / "spirv-val"), "--target-env", "vulkan1.2", *features, str(stage.path)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise Wrong("spirv-val: " + re.sub(r"^error: line \d+: ", "", done.stderr))


def descriptor_type(binding: Binding) -> int:
    return int(getattr(vk, f"VK_DESCRIPTOR_TYPE_{binding.kind.upper()}"))


def bind_resources(recording: Recording, job: Job, buffers: dict[str, Buffer], point: int) -> Handle:
    """Returns the pipeline's layout."""
    descriptors = job.descriptors().values()
    set_layouts = []
    for number in range(max((binding.set for binding in descriptors), default=0) + 1):
        members = [binding for binding in descriptors if binding.set == number]
        entries = [vk.VkDescriptorSetLayoutBinding(b.binding, descriptor_type(b), 1, ALL_STAGES) for b in members]
        set_layouts.append(recording.create("DescriptorSetLayout", pBindings=entries or None))
    pushed = job.push_constants()
    ranges = [vk.VkPushConstantRange(ALL_STAGES, 0, len(pushed))] if pushed else None
    layout = recording.create("PipelineLayout", pSetLayouts=set_layouts, pPushConstantRanges=ranges)
    if pushed:
        vk.vkCmdPushConstants(recording.commands, layout, ALL_STAGES, 0, len(pushed), vk.ffi.from_buffer(pushed))

    sizes = [vk.VkDescriptorPoolSize(descriptor_type(binding), 1) for binding in descriptors]
    pool = recording.create("DescriptorPool", maxSets=len(set_layouts), pPoolSizes=sizes or None)
    info = vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=set_layouts)
    sets = vk.vkAllocateDescriptorSets(recording.device, info)
    for binding in descriptors:
        place = {"dstSet": sets[binding.set], "dstBinding": binding.binding, "descriptorType": descriptor_type(binding)}
        if binding.block:
            whole = vk.VkDescriptorBufferInfo(buffers[binding.name].handle, 0, len(job.buffers[binding.name]))
            write = vk.VkWriteDescriptorSet(descriptorCount=1, pBufferInfo=[whole], **place)
        else:
            image = image_info(recording, job, binding)
            write = vk.VkWriteDescriptorSet(descriptorCount=1, pImageInfo=[image], **place)
        vk.vkUpdateDescriptorSets(recording.device, 1, [write], 0, None)
    vk.vkCmdBindDescriptorSets(recording.commands, point, layout, 0, len(set_layouts), sets, 0, None)
    return layout


def image_info(recording: Recording, job: Job, binding: Binding) -> Handle:
    sampler = view = None
    if binding.name in job.samplers:
        repeats = job.samplers[binding.name]
        mode = vk.VK_SAMPLER_ADDRESS_MODE_REPEAT if repeats else vk.VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE
        sampler = recording.create("Sampler", addressModeU=mode)
    if binding.name in job.textures:
        image = recording.image(RGBA8, 2, 1, vk.VK_IMAGE_USAGE_SAMPLED_BIT)
        texels = recording.buffer(job.textures[binding.name])
        vk.vkCmdCopyBufferToImage(recording.commands, texels.handle, image.handle, GENERAL, 1, [image.copy])
        recording.barrier()
        view = image.view
    return vk.VkDescriptorImageInfo(sampler=sampler, imageView=view, imageLayout=GENERAL)


def shader_stage(recording: Recording, job: Job, stage: Stage) -> Handle:
    code = stage.path.read_bytes()
    constants = None
    if job.specialized:
        data = b"".join(encode(constant.scalar, constant.number) for constant in job.specialized)
        entries = [vk.VkSpecializationMapEntry(constant.id, 4 * i, 4) for i, constant in enumerate(job.specialized)]
        constants = vk.VkSpecializationInfo(pMapEntries=entries, dataSize=len(data), pData=vk.ffi.from_buffer(data))
    return vk.VkPipelineShaderStageCreateInfo(
        stage=getattr(vk, f"VK_SHADER_STAGE_{stage.layout.stage.upper()}_BIT"),
        module=recording.create("ShaderModule", codeSize=len(code), pCode=code),
        pName=stage.layout.entry_point,
        pSpecializationInfo=constants,
    )


def draw(recording: Recording, job: Job, call: Draw, stages: list[Handle], layout: Handle) -> dict[int, Buffer]:
    commands = recording.commands
    area = vk.VkRect2D(vk.VkOffset2D(0, 0), vk.VkExtent2D(WIDTH, HEIGHT))
    render_pass, images = begin_pass(recording, call, area)
    pipeline = graphics_pipeline(recording, job, call, area, pStages=stages, layout=layout, renderPass=render_pass)
    vk.vkCmdBindPipeline(commands, vk.VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline)
    for index, given in enumerate(job.inputs):
        vk.vkCmdBindVertexBuffers(commands, index, 1, [recording.buffer(given.data).handle], [0])
    vk.vkCmdDraw(commands, call.vertices, call.instances, call.first_vertex, call.first_instance)
    vk.vkCmdEndRenderPass(commands)
    recording.barrier()
    buffers = {location: recording.buffer(bytes(WIDTH * HEIGHT * texel_bytes(call))) for location in images}
    for location, image in images.items():
        vk.vkCmdCopyImageToBuffer(commands, image.handle, GENERAL, buffers[location].handle, 1, [image.copy])
    return buffers


def begin_pass(recording: Recording, call: Draw, area: Handle) -> tuple[Handle, dict[int, Image]]:
    """Returns the pass, and the images that have one sample to a pixel."""
    views: list[Handle] = []
    descriptions, references, images = [], [], {}
    # The colour attachments, and for a multisampled draw those that they are resolved to.
    for samples in sorted({call.samples, 1}, reverse=True):
        row = [vk.VkAttachmentReference(vk.VK_ATTACHMENT_UNUSED, GENERAL)] * (max(call.targets) + 1)
        for location, scalar in call.targets.items():
            texels = RGBA8 if call.samples > 1 else FORMATS[scalar]
            images[location] = recording.image(texels, WIDTH, HEIGHT, vk.VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, samples)
            row[location] = vk.VkAttachmentReference(len(views), GENERAL)
            views.append(images[location].view)
            use = {"loadOp": vk.VK_ATTACHMENT_LOAD_OP_CLEAR, "initialLayout": GENERAL, "finalLayout": GENERAL}
            descriptions.append(vk.VkAttachmentDescription(format=texels, samples=samples, **use))
        references.append(row)
    resolved = references[1] if call.samples > 1 else None
    subpass = vk.VkSubpassDescription(pColorAttachments=references[0], pResolveAttachments=resolved)
    render_pass = recording.create("RenderPass", pAttachments=descriptions, pSubpasses=[subpass])
    size = {"width": WIDTH, "height": HEIGHT, "layers": 1}
    framebuffer = recording.create("Framebuffer", renderPass=render_pass, pAttachments=views, **size)
    clear = [vk.VkClearValue(color=vk.VkClearColorValue(uint32=[0] * 4))] * len(views)
    info = vk.VkRenderPassBeginInfo(
        renderPass=render_pass, framebuffer=framebuffer, renderArea=area, pClearValues=clear
    )
    vk.vkCmdBeginRenderPass(recording.commands, info, vk.VK_SUBPASS_CONTENTS_INLINE)
    return render_pass, images


def graphics_pipeline(recording: Recording, job: Job, call: Draw, area: Handle, **fields: object) -> Handle:
    buffers, attributes = [], []
    for index, given in enumerate(job.inputs):
        buffers.append(vk.VkVertexInputBindingDescription(index, 16, vk.VK_VERTEX_INPUT_RATE_VERTEX))
        texels = FORMATS[given.attribute.scalar]
        attributes.append(vk.VkVertexInputAttributeDescription(given.location, index, texels, 0))
    blend = [vk.VkPipelineColorBlendAttachmentState(colorWriteMask=0xF)] * (max(call.targets) + 1)
    viewport = vk.VkViewport(0, 0, WIDTH, HEIGHT, 0, 1)
    return recording.pipeline(
        "Graphics",
        pVertexInputState=vk.VkPipelineVertexInputStateCreateInfo(
            pVertexBindingDescriptions=buffers or None, pVertexAttributeDescriptions=attributes or None
        ),
        pInputAssemblyState=vk.VkPipelineInputAssemblyStateCreateInfo(topology=vk.VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST),
        pViewportState=vk.VkPipelineViewportStateCreateInfo(pViewports=[viewport], pScissors=[area]),
        # Vulkan's y points down.
        pRasterizationState=vk.VkPipelineRasterizationStateCreateInfo(
            frontFace=vk.VK_FRONT_FACE_CLOCKWISE, lineWidth=1
        ),
        pMultisampleState=vk.VkPipelineMultisampleStateCreateInfo(rasterizationSamples=call.samples),
        pColorBlendState=vk.VkPipelineColorBlendStateCreateInfo(pAttachments=blend),
        **fields,
    )
