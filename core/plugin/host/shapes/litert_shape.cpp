// The members of LiteRT's RuntimeShape that its header does not define inline.
// NOLINTBEGIN(readability-identifier-naming): the names that plugins link against

#include <tensorstep/plugin.h>

#include <algorithm>
#include <memory>
#include <numeric>
#include <span>

namespace tflite {

class RuntimeShape {
public:
    explicit RuntimeShape(std::span<const int> extents) : rank_(static_cast<int32_t>(extents.size()))
    {
        if (rank_ > kInlineRank) {
            spilled_ = new int32_t[rank_];
        }
        std::ranges::copy(extents, data());
    }
    ~RuntimeShape();
    RuntimeShape(const RuntimeShape&) = delete;
    RuntimeShape& operator=(const RuntimeShape&) = delete;

    int32_t Dims(int axis) const;
    int FlatSize() const;
    void ReplaceWith(int rank, const int32_t* extents);

private:
    static constexpr int kInlineRank = 6;

    int32_t* data() const { return rank_ > kInlineRank ? spilled_ : const_cast<int32_t*>(inline_); }

    int32_t rank_;
    union {
        int32_t inline_[kInlineRank];
        int32_t* spilled_;
    };
};

RuntimeShape::~RuntimeShape()
{
    if (rank_ > kInlineRank) {
        delete[] spilled_;
    }
}

int32_t RuntimeShape::Dims(int axis) const
{
    return data()[axis];
}
int RuntimeShape::FlatSize() const
{
    return std::accumulate(data(), data() + rank_, 1, std::multiplies<>());
}

void RuntimeShape::ReplaceWith(int rank, const int32_t* extents)
{
    std::destroy_at(this);
    std::construct_at(this, std::span(extents, rank));
}

RuntimeShape GetTensorShape(const TfLiteTensor* tensor)
{
    const TfLiteIntArray* dims = tensor != nullptr ? tensor->dims : nullptr;
    return RuntimeShape(dims != nullptr ? std::span<const int>(dims->data, dims->size) : std::span<const int>());
}

} // namespace tflite

// NOLINTEND(readability-identifier-naming)
