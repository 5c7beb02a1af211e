#include "core/kernels/support/assembly.h"

#include "core/runtime/elements.h"

namespace tensorstep::kernels {
namespace {

bool isPacked(DataType type)
{
    return isInteger(type) && bitsOf(type) < 8;
}

int64_t cellSizeOf(DataType type)
{
    return type == DataType::String ? sizeof(std::string_view) : std::max(1, bitsOf(type) / 8);
}

Tensor blankCells(DataType type, const Shape& shape)
{
    if (type == DataType::String) {
        return Tensor::uninitialized(DataType::UInt8, {shape.count(), cellSizeOf(type)});
    }
    return Tensor::uninitialized(isPacked(type) ? DataType::Int8 : type, shape);
}

Tensor cellsOf(const Tensor& tensor)
{
    if (tensor.type() != DataType::String) {
        return unpacked(tensor);
    }
    Tensor cells = blankCells(tensor.type(), tensor.shape());
    copyBytes(cells.mutableBytes().data(), tensor.strings().data(), std::ssize(cells.bytes()));
    return cells;
}

void copyRows(const uint8_t* source, uint8_t* target, const RowLayout& layout, std::span<const int64_t> picks,
              int64_t rowBytes)
{
    const int64_t perBatch = std::ssize(picks) / layout.batches;
    withElementSize(rowBytes, [=](auto size) {
        uint8_t* next = target;
        for (int64_t table = 0; table < layout.batches * layout.outer; ++table) {
            const uint8_t* rows = source + table * layout.rows * size;
            for (const int64_t pick : picks.subspan(table / layout.outer * perBatch, perBatch)) {
                std::memcpy(next, rows + pick * size, size);
                next += size;
            }
        }
    });
}

} // namespace

Cells::Cells(const Tensor& tensor) : tensor_(tensor), storage_(cellsOf(tensor)) {}

Assembly::Assembly(DataType type, Shape shape)
    : type_(type), shape_(std::move(shape)), cellSize_(cellSizeOf(type)), storage_(blankCells(type, shape_))
{}

Assembly::Assembly(const Tensor& initial) : Assembly(initial.type(), initial.shape())
{
    copy(initial, View(shape_));
}

Assembly Assembly::filled(Shape shape, const Tensor& value)
{
    Assembly result(value.type(), std::move(shape));
    result.copy(value, View::repeating(result.shape()), View(result.shape()));
    return result;
}

const uint8_t* Assembly::admit(const Cells& source)
{
    const Tensor& tensor = source.tensor();
    require(tensor.type() == type_, "elements of {} cannot go into a tensor of {}", tensor.type(), type_);
    if (type_ == DataType::String && (texts_.empty() || !texts_.back().isSameAs(tensor))) {
        texts_.push_back(tensor);
    }
    return source.data();
}

/// Kernels check their operands first, with better messages. This keeps an oversight of theirs from harming memory.
void Assembly::requireBlocks(const View& from, int64_t sourceCount, const View& to) const
{
    require(from.shape == to.shape && from.liesWithin(sourceCount) && to.liesWithin(shape_.count()),
            "a block of shape {} lies outside its tensor", from.shape);
}

void Assembly::copy(const Cells& source, const View& from, const View& to)
{
    requireBlocks(from, source.tensor().count(), to);
    copyStrided(admit(source), from, data(), to, cellSize_);
}

void Assembly::copyWithin(const View& from, const View& to)
{
    requireBlocks(from, shape_.count(), to);
    copyStrided(data(), from, data(), to, cellSize_);
}

void Assembly::put(const Cells& source, std::span<const int64_t> positions)
{
    const uint8_t* from = admit(source);
    uint8_t* to = data();
    const int64_t step = source.tensor().count() == 1 ? 0 : cellSize_;
    withElementSize(cellSize_, [=](auto size) {
        for (int64_t i = 0; i < std::ssize(positions); ++i) {
            std::memcpy(to + positions[i] * size, from + i * step, size);
        }
    });
}

Tensor Assembly::finish() const
{
    if (type_ == DataType::String) {
        std::vector<std::string_view> strings(shape_.count());
        copyBytes(strings.data(), storage_.bytes().data(), std::ssize(storage_.bytes()));
        return Tensor::ofStrings(shape_, strings);
    }
    return converted(storage_, type_);
}

Tensor extract(const Tensor& source, const View& block, Shape shape)
{
    if (block.isAllOf(source.count())) {
        return source.reshaped(std::move(shape));
    }
    if (const int bits = bitsOf(source.type());
        bits >= 8 && shape.count() > 0 && block.isOneRun() && block.liesWithin(source.count())) {
        return Tensor::copyOf(source.type(), std::move(shape), source.bytes().subspan(block.offset * (bits / 8)));
    }
    Assembly result(source.type(), std::move(shape));
    result.copy(source, block, View(block.shape));
    return result.finish();
}

Tensor takeRows(const Tensor& source, RowLayout layout, std::span<const int64_t> picks, Shape shape)
{
    if (shape.count() == 0) {
        return Tensor::zeros(source.type(), std::move(shape));
    }
    // Rows of whole bytes are copied as they are stored, which spares unpacking a large table.
    const int64_t rowBits = layout.length * bitsOf(source.type());
    if (rowBits > 0 && rowBits % 8 == 0) {
        Tensor result = Tensor::uninitialized(source.type(), std::move(shape));
        copyRows(source.bytes().data(), result.mutableBytes().data(), layout, picks, rowBits / 8);
        return result;
    }
    Assembly result(source.type(), std::move(shape));
    const Cells cells(source);
    copyRows(result.admit(cells), result.data(), layout, picks, layout.length * result.cellSize());
    return result.finish();
}

Tensor takeElements(const Tensor& source, std::span<const int64_t> positions)
{
    return takeRows(source, {.rows = source.count()}, positions, {std::ssize(positions)});
}

} // namespace tensorstep::kernels
