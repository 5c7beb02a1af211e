#include "core/analysis/compare/tensor_dump.h"

#include "core/runtime/elements.h"

namespace tensorstep {

TensorDump::TensorDump(const ComparedSide& a, const std::string& path) : a_(a), path_(path), reader_(path)
{
    const std::vector<TensorInfo>& tensors = a.model->subgraphs[a.subgraph].tensors;
    // Earlier entries win.
    std::map<std::string, int> byKey;
    for (int tensor = 0; tensor < std::ssize(tensors); ++tensor) {
        byKey.emplace(fmt::format("t{}", tensor), tensor);
    }
    for (int tensor = 0; tensor < std::ssize(tensors); ++tensor) {
        byKey.emplace(tensors[tensor].name, tensor);
    }
    for (const Signature& signature : a.model->signatures) {
        for (const auto* ports : {&signature.inputs, &signature.outputs}) {
            for (size_t i = 0; signature.subgraph == a.subgraph && i < ports->size(); ++i) {
                byKey.emplace((*ports)[i].name, (*ports)[i].tensor);
            }
        }
    }
    positions_.assign(tensors.size(), -1);
    for (int position = 0; position < std::ssize(reader_.names()); ++position) {
        if (const auto found = byKey.find(reader_.names()[position]); found != byKey.end()) {
            positions_[found->second] = position;
        } else {
            strayNames_.push_back(reader_.names()[position]);
        }
    }
    require(strayNames_.size() < reader_.names().size(),
            "{}: no array is named after a tensor of {}; name them t<index>, or as the tensors are named", path,
            a.model->path);
}

Tensor TensorDump::value(Write write)
{
    const int tensor = write.tensor.tensor;
    if (write.occurrence > 0) {
        return {};
    }
    return read_.contains(tensor) ? read_[tensor] : read_.emplace(tensor, read(tensor)).first->second;
}

Tensor TensorDump::read(int tensor) const
{
    Tensor array = reader_.read(positions_[tensor]);
    const DataType type = a_.model->at(TensorId{a_.subgraph, tensor}).type;
    if (array.type() == type || (isFloat(array.type()) && areComparable(array.type(), type))) {
        return array;
    }
    const bool widened = isInteger(array.type()) && isInteger(type) && bitsOf(array.type()) > bitsOf(type);
    require(widened, "the array holds {}, but the tensor holds {}", array.type(), type);
    return converted(array, type);
}

std::map<int, InputSource> TensorDump::inputSources() const
{
    std::map<int, InputSource> sources;
    for (const int tensor : a_.model->subgraphs[a_.subgraph].inputs) {
        if (positions_[tensor] >= 0) {
            sources[tensor] = {
                .kind = InputSource::Kind::File, .path = path_, .key = reader_.names()[positions_[tensor]]};
        }
    }
    return sources;
}

} // namespace tensorstep
