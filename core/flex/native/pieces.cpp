#include "core/flex/native/pieces.h"

#include "core/runtime/registration.h"

#include <cassert>

namespace tensorstep::flex {

Tensor join(DataType type, Shape shape, std::span<const Piece> pieces)
{
    if (type == DataType::String) {
        std::vector<std::string_view> strings;
        for (const Piece& each : pieces) {
            for (int64_t i = 0; i < each.count; ++i) {
                strings.push_back(each.source->stringAt(each.first + i));
            }
        }
        return Tensor::ofStrings(std::move(shape), strings);
    }
    if (type == DataType::Variant) {
        throw Unsupported("the native Flex kernels have no tensors of several lists; try --flex tensorflow");
    }
    Tensor joined = Tensor::uninitialized(type, std::move(shape));
    const int64_t width = bitsOf(type) / 8;
    int64_t offset = 0;
    for (const Piece& each : pieces) {
        assert(each.source->type() == type && offset + each.count <= joined.count());
        copyBytes(joined.mutableBytes().data() + offset * width, each.source->bytes().data() + each.first * width,
                  each.count * width);
        offset += each.count;
    }
    return joined;
}

Tensor join(DataType type, Shape shape, std::span<const Tensor> tensors)
{
    std::vector<Piece> pieces;
    pieces.reserve(tensors.size());
    for (const Tensor& tensor : tensors) {
        pieces.push_back({&tensor, 0, tensor.count()});
    }
    return join(type, std::move(shape), pieces);
}

Tensor piece(const Tensor& source, int64_t first, Shape shape)
{
    const Piece only{&source, first, shape.count()};
    return join(source.type(), std::move(shape), std::span(&only, 1));
}

Shape rowShape(const Shape& shape)
{
    return {shape.begin() + 1, shape.end()};
}

Shape withLeading(int64_t extent, Shape shape)
{
    shape.insert(shape.begin(), extent);
    return shape;
}

} // namespace tensorstep::flex
