/* What the tests of ts/ts.hpp share. They use EXPECT, since a jump would skip their destructors. */
#ifndef TESTS_CXX_SUPPORT_HPP
#define TESTS_CXX_SUPPORT_HPP

#include "support/test.h"
#undef fail /* Check defines it, and streams have a member of that name. */

#include <memory>
#include <string>
#include <ts/ts.hpp>
#include <vector>

/* Can only be moved, counts its instances, and notices if it is copied as bytes. */
class Tracked
{
  public:
    explicit Tracked(int number = 0) noexcept;
    Tracked(Tracked &&other) noexcept;
    ~Tracked();
    int number() const;
    static int alive();

  private:
    const Tracked *self_;
    int number_;
};

struct alignas(128) Wide {
    int number = 0;
    bool is_aligned() const;
};

/* How often the program has called operator new. */
size_t news();

bool holds(const std::string &text, const std::string &phrase);

ts::site site_without_exceptions(ts::site where = {});

#if TS_EXCEPTIONS_
/* Has no base class, so only the exception itself can pass for it. */
struct Thrown {
    explicit Thrown(int value = 7) : token(std::make_shared<Tracked>(value)) {}
    std::shared_ptr<Tracked> token;
};

struct CannotBeCopied {
    CannotBeCopied() = default;
    CannotBeCopied(const CannotBeCopied &) { throw Thrown(); }
    CannotBeCopied &operator=(const CannotBeCopied &) = delete;
};

/* The number in the Thrown that the work throws, or else 0. */
template <class Work> int thrown_by(const Work &work)
{
    try {
        work();
    } catch (const Thrown &thrown) {
        return thrown.token->number();
    }
    return 0;
}

template <class Work> ts::error error_of(const Work &work)
{
    try {
        work();
    } catch (const ts::error &error) {
        return error;
    }
    return {TS_OK, "nothing was thrown"};
}
#endif

#endif
