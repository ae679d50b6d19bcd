#include "support.hpp"

#include <cstdlib>

static std::atomic<int> instances;
static std::atomic<size_t> new_calls;

Tracked::Tracked(int number) noexcept : self_(this), number_(number) { instances++; }

Tracked::Tracked(Tracked &&other) noexcept : Tracked(other.number()) { other.number_ = -1; }

Tracked::~Tracked()
{
    EXPECT(self_ == this);
    self_ = nullptr;
    instances--;
}

int Tracked::number() const
{
    EXPECT(self_ == this);
    return number_;
}

int Tracked::alive() { return instances; }

bool Wide::is_aligned() const
{
    const Wide *volatile address = this;
    return reinterpret_cast<uintptr_t>(address) % alignof(Wide) == 0;
}

bool holds(const std::string &text, const std::string &phrase) { return text.find(phrase) != std::string::npos; }

size_t news() { return new_calls; }

void *operator new(size_t size, const std::nothrow_t &) noexcept
{
    new_calls++;
    return std::malloc(size ? size : 1);
}

void *operator new(size_t size)
{
    void *memory = operator new(size, std::nothrow);
    return memory ? memory : throw std::bad_alloc();
}

void operator delete(void *memory) noexcept { std::free(memory); }
void operator delete(void *memory, size_t) noexcept { std::free(memory); }
