// The compilers make millions of small allocations; mimalloc takes a third off the optimiser's time.

#include <cstddef>
#include <cstring>
#include <new>

extern "C" {
void* mi_new(std::size_t size);
void mi_free(void* block);
}

void* operator new(std::size_t size) { return mi_new(size); }
// glslang's pool takes its pages from here. Zeroed, they can't carry one compile into the next where glslang reads
// what it has not written.
void* operator new[](std::size_t size) { return std::memset(mi_new(size), 0, size); }
void operator delete(void* block) noexcept { mi_free(block); }
void operator delete[](void* block) noexcept { mi_free(block); }
void operator delete(void* block, std::size_t) noexcept { mi_free(block); }
void operator delete[](void* block, std::size_t) noexcept { mi_free(block); }
