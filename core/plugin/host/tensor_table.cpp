#include "core/plugin/host/tensor_table.h"

#include "core/base/limits.h"

#include <cstdlib>
#include <utility>

namespace tensorstep::plugin {
namespace {

constexpr int64_t kGuardBytes = 64;
constexpr uint8_t kGuardValue = 0xa5;

TfLiteQuantization quantizationOf(const Quantization& source)
{
    if (source.blocks && source.blocks->axes.empty()) {
        auto* fields = static_cast<int32_t*>(std::calloc(4, sizeof(int32_t)));
        std::ranges::copy(std::initializer_list<int32_t>{source.blocks->scales, source.blocks->zeroPoints,
                                                         source.blocks->blockSize, source.axis},
                          fields);
        return {kTfLiteBlockwiseQuantization, fields};
    }
    if (!source.isAffine()) {
        return {};
    }
    auto* affine = static_cast<TfLiteAffineQuantization*>(std::malloc(sizeof(TfLiteAffineQuantization)));
    *affine = {TfLiteFloatArrayCreate(static_cast<int>(source.scales.size())),
               TfLiteIntArrayCreate(static_cast<int>(source.zeroPoints.size())), source.axis};
    std::ranges::copy(source.scales, affine->scale->data);
    std::ranges::copy(source.zeroPoints, affine->zero_point->data);
    return {kTfLiteAffineQuantization, affine};
}

bool hasFixedSize(TfLiteType type)
{
    return type != kTfLiteNoType && type != kTfLiteString && type != kTfLiteVariant;
}

TfLiteAllocationType allocationOf(const TensorInfo& info, bool isConstant)
{
    if (info.isVariable) {
        return kTfLiteArenaRwPersistent;
    }
    if (isConstant) {
        return kTfLiteMmapRo;
    }
    return hasFixedSize(abiTypeOf(info.type)) && info.type != DataType::Resource ? kTfLiteArenaRw : kTfLiteDynamic;
}

} // namespace

TensorTable::~TensorTable()
{
    for (int index = 0; index < size(); ++index) {
        if (tensors_[index].dims != backings_[index].dims && !ownsData(tensors_[index])) {
            tensors_[index].dims = nullptr;
        }
        TfLiteTensorFree(&tensors_[index]);
    }
}

int TensorTable::indexOf(const TfLiteTensor* tensor) const
{
    require(!std::less()(tensor, tensors_.data()) && std::less()(tensor, tensors_.data() + size()),
            "the tensor is not one of the context's");
    return static_cast<int>(tensor - tensors_.data());
}

TfLiteEvalTensor* TensorTable::evalTensor(int index)
{
    const TfLiteTensor& tensor = tensors_[index];
    TfLiteEvalTensor& eval = backings_[index].eval;
    eval = {tensor.data, eval.dims != nullptr ? eval.dims : tensor.dims, tensor.type};
    return &eval;
}

TfLiteTensor* TensorTable::microTensor(int index)
{
    std::unique_ptr<TfLiteTensor>& copy = backings_[index].micro;
    if (!copy) {
        copy = std::make_unique<TfLiteTensor>();
        microTensors_.insert(copy.get());
    }
    *copy = tensors_[index];
    copy->dims = evalTensor(index)->dims;
    // Where LiteRT leaves them zero for a tensor with several scales, TFLite Micro gives the first.
    if (copy->quantization.type == kTfLiteAffineQuantization) {
        const auto* affine = static_cast<const TfLiteAffineQuantization*>(copy->quantization.params);
        copy->params = {affine->scale->data[0], affine->zero_point->data[0]};
    }
    return copy.get();
}

void TensorTable::growTo(int count)
{
    if (count > size()) {
        tensors_.resize(count, {.buffer_handle = -1});
        backings_.resize(count);
    }
}

void TensorTable::reserveSpare()
{
    constexpr size_t kSpare = 16;
    if (tensors_.capacity() < tensors_.size() + kSpare) {
        tensors_.reserve(2 * tensors_.size() + kSpare);
    }
}

void TensorTable::add(const SubgraphDescription::Declaration& declaration)
{
    const auto& [info, isConstant] = declaration;
    const int index = size();
    growTo(index + 1);
    Backing& backing = backings_[index];
    backing.name = info.name;
    tensors_[index] = {
        .type = abiTypeOf(info.type),
        .params = {info.quantization.scale(), info.quantization.zeroPoint()},
        .allocation_type = allocationOf(info, isConstant),
        .bytes = static_cast<size_t>(bitsOf(info.type) > 0 ? byteSizeOf(info.type, info.shape.count()) : 0),
        .name = backing.name.c_str(),
        .buffer_handle = -1,
        .is_variable = info.isVariable,
        .quantization = quantizationOf(info.quantization),
        .dims_signature = info.shapeSignature.empty() ? nullptr : newDims(info.shapeSignature),
    };
    setDims(index, info.shape);
}

void TensorTable::setDims(int index, const Shape& shape)
{
    TfLiteTensor& tensor = tensors_[index];
    Backing& backing = backings_[index];
    backing.eval.dims = nullptr;
    const bool isOurs = tensor.dims != nullptr && tensor.dims == backing.dims;
    // Kernels hold on to `dims`, so it stays where it is when nothing changes.
    if (isOurs && std::ranges::equal(valuesOf(tensor.dims), shape)) {
        return;
    }
    TfLiteIntArray* previous = std::exchange(tensor.dims, backing.dims = newDims(shape));
    // An array that a kernel put into an arena tensor may be another tensor's, or lie in a persistent buffer.
    if (isOurs || ownsData(tensor)) {
        TfLiteIntArrayFree(previous);
    }
}

void TensorTable::reserveArena(int index, int64_t bytes)
{
    Tensor& arena = backings_[index].arena;
    if (!arena || arena.count() != bytes + kGuardBytes) {
        arena = Tensor::zeros(DataType::UInt8, {checkedSum(bytes, kGuardBytes)});
    }
    std::ranges::fill(arena.mutableBytes().last(kGuardBytes), kGuardValue);
    tensors_[index].data.data = arena.mutableBytes().data();
    tensors_[index].bytes = bytes;
}

void TensorTable::load(int index, const Tensor& value)
{
    TfLiteTensor& tensor = tensors_[index];
    Backing& backing = backings_[index];
    tensor.type = abiTypeOf(value.type());
    setDims(index, value.shape());
    if (tensor.allocation_type == kTfLiteMmapRo) {
        backing.constant = value;
        tensor.data.data = backing.constant.mutableBytes().data();
        tensor.bytes = value.bytes().size();
        return;
    }
    if (!ownsData(tensor)) {
        reserveArena(index, std::ssize(value.bytes()));
    } else if (TfLiteTensorRealloc(value.bytes().size(), &tensor) != kTfLiteOk) {
        throw std::bad_alloc();
    }
    copyBytes(tensor.data.data, value.bytes().data(), std::ssize(value.bytes()));
}

void TensorTable::resize(int index, const Shape& shape)
{
    TfLiteTensor& tensor = tensors_[index];
    require(tensor.allocation_type != kTfLiteMmapRo, "a constant cannot be resized");
    setDims(index, shape);
    if (!hasFixedSize(tensor.type)) {
        return;
    }
    const int64_t bytes = byteSizeOf(dataTypeOf(tensor.type), shape.count());
    require(bytes <= limits::kTensorBytes, "a tensor of shape {} is over the limit of 8 GiB", shape);
    if (ownsData(tensor)) {
        require(TfLiteTensorRealloc(bytes, &tensor) == kTfLiteOk, "there is no memory for a tensor of shape {}", shape);
    } else if (tensor.data.data != nullptr && std::cmp_not_equal(tensor.bytes, bytes)) {
        // The kernel may be resizing in `invoke`, and about to write.
        reserveArena(index, bytes);
    }
    tensor.bytes = bytes;
}

void TensorTable::allocate(int index, bool keepValues)
{
    TfLiteTensor& tensor = (*this)[index];
    if (ownsData(tensor) || !hasFixedSize(tensor.type)) {
        return;
    }
    const int64_t bytes = byteSizeOf(dataTypeOf(tensor.type), shapeOf(tensor.dims).count());
    reserveArena(index, bytes);
    if (tensor.allocation_type != kTfLiteArenaRwPersistent && !keepValues) {
        std::fill_n(tensor.data.uint8, bytes, 0);
    }
}

void TensorTable::settle(int index)
{
    const Backing& backing = backings_.at(index);
    const bool evalWasGivenOthers = backing.eval.dims != nullptr && backing.eval.dims != backing.dims;
    setDims(index, shapeOf(evalWasGivenOthers ? backing.eval.dims : tensors_[index].dims));
}

bool TensorTable::wasOverrun(int index) const
{
    const Tensor& arena = backings_[index].arena;
    return arena && std::ranges::count(arena.bytes().last(kGuardBytes), kGuardValue) != kGuardBytes;
}

Tensor TensorTable::read(int index)
{
    settle(index);
    const TfLiteTensor& tensor = tensors_[index];
    const Shape shape = shapeOf(tensor.dims);
    if (tensor.data.data == nullptr) {
        require(shape.count() == 0, "the plugin gave it no data");
        return Tensor::zeros(dataTypeOf(tensor.type), shape);
    }
    return Tensor::copyOf(dataTypeOf(tensor.type), shape, {tensor.data.uint8, tensor.bytes});
}

} // namespace tensorstep::plugin
