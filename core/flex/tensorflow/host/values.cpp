#include "core/flex/tensorflow/host/values.h"

namespace tensorstep::flex {
namespace {

TfTensor* stringsToTensorFlow(const TfApi& api, const Tensor& tensor, TfType type)
{
    // TensorFlow's kernels insist on this alignment.
    static constexpr std::align_val_t kAlignment{64};
    const size_t bytes = tensor.count() * sizeof(TfString);
    auto* strings = static_cast<TfString*>(operator new(bytes, kAlignment));
    for (int64_t i = 0; i < tensor.count(); ++i) {
        api.initString(&strings[i]);
        api.copyString(&strings[i], tensor.stringAt(i).data(), tensor.stringAt(i).size());
    }
    const auto release = [](void* data, size_t size, void* functions) {
        for (TfString& text : std::span(static_cast<TfString*>(data), size / sizeof(TfString))) {
            static_cast<const TfApi*>(functions)->freeString(&text);
        }
        operator delete(data, kAlignment);
    };
    return api.newTensor(static_cast<int>(type), tensor.shape().data(), tensor.rank(), strings, bytes, release,
                         const_cast<TfApi*>(&api));
}

} // namespace

TfTensorPtr own(const TfApi& api, TfTensor* tensor)
{
    require(tensor != nullptr, "TensorFlow could not create a tensor");
    return {tensor, api.deleteTensor};
}

DataType typeOf(const TfApi& api, const TfTensorPtr& tensor)
{
    const auto tfType = static_cast<TfType>(api.tensorType(tensor.get()));
    const std::optional<DataType> type = storageOf(tfType);
    require(type.has_value(), "TensorFlow returned {}, which a model cannot hold", toString(tfType));
    return *type;
}

Shape shapeOf(const TfApi& api, const TfTensorPtr& tensor)
{
    Shape shape(api.tensorRank(tensor.get()));
    for (int axis = 0; axis < shape.rank(); ++axis) {
        shape[axis] = api.tensorExtent(tensor.get(), axis);
    }
    return shape;
}

TfTensorPtr toTensorFlow(const TfApi& api, const Tensor& tensor, TfType type)
{
    if (tensor.type() == DataType::String) {
        return own(api, stringsToTensorFlow(api, tensor, type));
    }
    // Copied, because TensorFlow computes in place when nobody else holds an input.
    TfTensorPtr copy = own(
        api, api.allocateTensor(static_cast<int>(type), tensor.shape().data(), tensor.rank(), tensor.bytes().size()));
    copyBytes(api.tensorData(copy.get()), tensor.bytes().data(), std::ssize(tensor.bytes()));
    return copy;
}

Tensor fromTensorFlow(const TfApi& api, const TfTensorPtr& tensor)
{
    const DataType type = typeOf(api, tensor);
    const Shape shape = shapeOf(api, tensor);
    const void* data = api.tensorData(tensor.get());
    if (type != DataType::String) {
        return Tensor::copyOf(type, shape, {static_cast<const uint8_t*>(data), api.tensorBytes(tensor.get())});
    }
    std::vector<std::string_view> strings;
    for (const TfString& text : std::span(static_cast<const TfString*>(data), shape.count())) {
        strings.emplace_back(api.stringData(&text), api.stringSize(&text));
    }
    return Tensor::ofStrings(shape, strings);
}

} // namespace tensorstep::flex
