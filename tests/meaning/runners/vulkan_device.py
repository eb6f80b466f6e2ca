"""Lavapipe's device, and the objects that one job makes on it."""

import functools
from dataclasses import dataclass
from typing import Any

import vulkan as vk

type Handle = Any

COLOR = vk.VK_IMAGE_ASPECT_COLOR_BIT
WHOLE_IMAGE = vk.VkImageSubresourceRange(COLOR, 0, 1, 0, 1)
# It serves every use, so an image changes its layout only once.
GENERAL = vk.VK_IMAGE_LAYOUT_GENERAL
BUFFER_USES = ("TRANSFER_SRC", "TRANSFER_DST", "UNIFORM_BUFFER", "STORAGE_BUFFER", "VERTEX_BUFFER")
BUFFER_USAGE = sum(getattr(vk, f"VK_BUFFER_USAGE_{use}_BIT") for use in BUFFER_USES)


@functools.cache
def open_device() -> Handle:
    application = vk.VkApplicationInfo(apiVersion=vk.VK_MAKE_VERSION(1, 2, 0))
    instance = vk.vkCreateInstance(vk.VkInstanceCreateInfo(pApplicationInfo=application), None)
    physical = vk.vkEnumeratePhysicalDevices(instance)[0]
    newer = vk.VkPhysicalDeviceVulkan12Features(scalarBlockLayout=True, uniformBufferStandardLayout=True)
    older = vk.VkPhysicalDeviceVulkan11Features(pNext=newer, shaderDrawParameters=True)
    queue = vk.VkDeviceQueueCreateInfo(queueFamilyIndex=0, pQueuePriorities=[1.0])
    features = vk.vkGetPhysicalDeviceFeatures(physical)
    info = vk.VkDeviceCreateInfo(pNext=older, pQueueCreateInfos=[queue], pEnabledFeatures=features)
    return vk.vkCreateDevice(physical, info, None)


@dataclass
class Buffer:
    handle: Handle
    mapped: Handle


@dataclass
class Image:
    handle: Handle
    view: Handle
    copy: Handle


class Recording:
    """One command buffer, and the objects that it uses."""

    def __init__(self) -> None:
        self.device = open_device()
        self.made: list[tuple[Handle, Handle]] = []
        pool = self.create("CommandPool", queueFamilyIndex=0)
        info = vk.VkCommandBufferAllocateInfo(commandPool=pool, commandBufferCount=1)
        self.commands = vk.vkAllocateCommandBuffers(self.device, info)[0]
        vk.vkBeginCommandBuffer(self.commands, vk.VkCommandBufferBeginInfo())

    def create(self, kind: str, **fields: object) -> Handle:
        handle = getattr(vk, f"vkCreate{kind}")(self.device, getattr(vk, f"Vk{kind}CreateInfo")(**fields), None)
        self.made.append((getattr(vk, f"vkDestroy{kind}"), handle))
        return handle

    def pipeline(self, kind: str, **fields: object) -> Handle:
        info = getattr(vk, f"Vk{kind}PipelineCreateInfo")(**fields)
        handle = getattr(vk, f"vkCreate{kind}Pipelines")(self.device, None, 1, [info], None)[0]
        self.made.append((vk.vkDestroyPipeline, handle))
        return handle

    def allocate(self, size: int) -> Handle:
        """Lavapipe's first type of memory is for everything, and the host sees it."""
        memory = vk.vkAllocateMemory(self.device, vk.VkMemoryAllocateInfo(allocationSize=size, memoryTypeIndex=0), None)
        self.made.append((vk.vkFreeMemory, memory))
        return memory

    def buffer(self, data: bytes) -> Buffer:
        handle = self.create("Buffer", size=len(data), usage=BUFFER_USAGE)
        memory = self.allocate(vk.vkGetBufferMemoryRequirements(self.device, handle).size)
        vk.vkBindBufferMemory(self.device, handle, memory, 0)
        mapped = vk.vkMapMemory(self.device, memory, 0, len(data), 0)
        mapped[:] = data
        return Buffer(handle, mapped)

    def image(self, texels: int, width: int, height: int, usage: int, samples: int = 1) -> Image:
        extent = vk.VkExtent3D(width, height, 1)
        usage |= vk.VK_IMAGE_USAGE_TRANSFER_SRC_BIT | vk.VK_IMAGE_USAGE_TRANSFER_DST_BIT
        shape = {"imageType": vk.VK_IMAGE_TYPE_2D, "extent": extent, "mipLevels": 1, "arrayLayers": 1}
        handle = self.create("Image", format=texels, samples=samples, usage=usage, **shape)
        memory = self.allocate(vk.vkGetImageMemoryRequirements(self.device, handle).size)
        vk.vkBindImageMemory(self.device, handle, memory, 0)
        self.barrier(vk.VkImageMemoryBarrier(newLayout=GENERAL, image=handle, subresourceRange=WHOLE_IMAGE))
        flat = vk.VK_IMAGE_VIEW_TYPE_2D
        view = self.create("ImageView", image=handle, viewType=flat, format=texels, subresourceRange=WHOLE_IMAGE)
        copy = vk.VkBufferImageCopy(imageSubresource=vk.VkImageSubresourceLayers(COLOR, 0, 0, 1), imageExtent=extent)
        return Image(handle, view, copy)

    def barrier(self, *images: Handle) -> None:
        stages = vk.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT
        access = vk.VK_ACCESS_MEMORY_READ_BIT | vk.VK_ACCESS_MEMORY_WRITE_BIT
        memory = [vk.VkMemoryBarrier(srcAccessMask=access, dstAccessMask=access)]
        vk.vkCmdPipelineBarrier(self.commands, stages, stages, 0, 1, memory, 0, None, len(images), list(images) or None)

    def submit(self) -> None:
        vk.vkEndCommandBuffer(self.commands)
        queue = vk.vkGetDeviceQueue(self.device, 0, 0)
        vk.vkQueueSubmit(queue, 1, [vk.VkSubmitInfo(pCommandBuffers=[self.commands])], None)
        vk.vkQueueWaitIdle(queue)

    def close(self) -> None:
        for destroy, handle in reversed(self.made):
            destroy(self.device, handle, None)
