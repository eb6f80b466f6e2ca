// The compilers make millions of small allocations; mimalloc takes a third off the optimiser's time.

#include <cstddef>
#include <cstring>
#include <new>

// build.rs says where all C++ code is sure to use this allocator. Elsewhere a block could be freed by another one.
#ifdef SHADERD_MIMALLOC
extern "C" {
void* mi_new(std::size_t size);
void mi_free(void* block);
}

void* operator new(std::size_t size) { return mi_new(size); }
void operator delete(void* block) noexcept { mi_free(block); }
void operator delete(void* block, std::size_t) noexcept { mi_free(block); }
#endif

// glslang's pool takes its pages from here. Zeroed, they can't carry one compile into the next where glslang reads
// what it has not written.
void* operator new[](std::size_t size) { return std::memset(operator new(size), 0, size); }
void operator delete[](void* block) noexcept { operator delete(block); }
void operator delete[](void* block, std::size_t) noexcept { operator delete(block); }
