#include "core/runtime/spare_parts.h"

#include <mutex>
#include <optional>

namespace tensorstep::spare_parts {
namespace {

#ifdef __SANITIZE_ADDRESS__
// A reused part would hide a use after free.
constexpr size_t kMostKept = 0;
#else
constexpr size_t kMostKept = size_t{1} << 17;
#endif

template <class Part>
class Shelf {
public:
    /// Never destroyed: tensors held by statics are released after it otherwise.
    static Shelf& instance()
    {
        static auto* shelf = new Shelf;
        return *shelf;
    }

    std::optional<Part> take()
    {
        const std::scoped_lock lock(mutex_);
        if (parts_.empty()) {
            return std::nullopt;
        }
        Part part = std::move(parts_.back());
        parts_.pop_back();
        return part;
    }

    /// False when it is full.
    bool give(Part part)
    {
        const std::scoped_lock lock(mutex_);
        if (parts_.size() == kMostKept) {
            return false;
        }
        parts_.push_back(std::move(part));
        return true;
    }

private:
    /// Giving happens in destructors, so it must not allocate.
    Shelf() { parts_.reserve(kMostKept); }

    std::mutex mutex_;
    std::vector<Part> parts_;
};

} // namespace

void* takeBlock()
{
    const std::optional<void*> block = Shelf<void*>::instance().take();
    return block ? *block : ::operator new(kBlockBytes);
}

void giveBlock(void* block)
{
    if (!Shelf<void*>::instance().give(block)) {
        ::operator delete(block);
    }
}

Shape keep(Shape shape)
{
    std::optional<Shape> spare = Shelf<Shape>::instance().take();
    if (!spare) {
        return shape;
    }
    spare->assign(shape.begin(), shape.end());
    return std::move(*spare);
}

void giveShape(Shape shape)
{
    Shelf<Shape>::instance().give(std::move(shape));
}

} // namespace tensorstep::spare_parts
