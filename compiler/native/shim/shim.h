// The C interface that src/ declares again in Rust. Keep the two in step.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

struct Text {
    const char* data;
    std::size_t size;

    std::string string() const { return {data, size}; }
};

// Appends bytes to a buffer that Rust owns.
struct Sink {
    void* buffer;
    void (*append)(void* buffer, const void* bytes, std::size_t size);

    void write(const void* bytes, std::size_t size) const { append(buffer, bytes, size); }
    void write(const std::string& text) const { write(text.data(), text.size()); }
};
