// glslang-sys builds glslang with its debug checks, which fence each small allocation and walk them all at the end.
// This is the same pool without them. The shim is linked whole and first, so the crate's own copy is never taken.

#include "glslang/MachineIndependent/PoolAlloc.cpp"
