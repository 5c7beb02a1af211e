#include "core/analysis/compare/tensor_dump.h"

#include "core/base/path.h"
#include "core/io/data_file.h"
#include "core/io/npy.h"
#include "core/runtime/elements.h"

#include <filesystem>

namespace tensorstep {

TensorDump::TensorDump(const ComparedSide& a, const Path& path) : a_(a), path_(path)
{
    if (std::error_code error; std::filesystem::is_directory(path, error)) {
        files_ = listDataFiles(path);
        std::ranges::transform(files_, std::back_inserter(names_),
                               [](const Path& file) { return file.stem().string(); });
    } else {
        names_ = archive_.emplace(path).names();
    }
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
    for (int position = 0; position < std::ssize(names_); ++position) {
        if (const auto found = byKey.find(names_[position]); found != byKey.end()) {
            positions_[found->second] = position;
        } else {
            strayNames_.push_back(names_[position]);
        }
    }
    require(strayNames_.size() < names_.size(),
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

Tensor TensorDump::readFile(int tensor) const
{
    const Path& file = files_[positions_[tensor]];
    const std::string contents = naming(file, [&] { return readDataFile(file); });
    if (contents.starts_with(kNpyMagic)) {
        return naming(file, [&] { return parseNpy(asBytes(contents)); });
    }
    const TensorInfo& info = a_.model->at(TensorId{a_.subgraph, tensor});
    const int64_t bytes = std::ssize(contents);
    const bool isHalved = info.type == DataType::Float32 && bytes == 2 * info.shape.count();
    const DataType type = isHalved ? DataType::Float16 : info.type;
    require(isNumeric(type) && 8 * bytes % bitsOf(type) == 0, "{}: {} are no whole number of {} values", file,
            countOf(bytes, "byte"), type);
    const int64_t count = 8 * bytes / bitsOf(type);
    return Tensor::copyOf(type, count == info.shape.count() ? info.shape : Shape{count}, asBytes(contents));
}

Tensor TensorDump::read(int tensor) const
{
    Tensor array = archive_ ? archive_->read(positions_[tensor]) : readFile(tensor);
    if (array.type() == DataType::Float16 && a_.model->at(TensorId{a_.subgraph, tensor}).type == DataType::Float32) {
        return converted(array, DataType::Float32);
    }
    const DataType type = a_.model->at(TensorId{a_.subgraph, tensor}).type;
    if (array.type() == type || (isFloat(array.type()) && areComparable(array.type(), type))) {
        return array;
    }
    const bool widened = isInteger(array.type()) && isInteger(type) && bitsOf(array.type()) > bitsOf(type);
    require(widened, "the array holds {}, but the tensor holds {}", array.type(), type);
    return converted(array, type);
}

bool TensorDump::isWhole(int tensor) const
{
    const TensorInfo& info = a_.model->at(TensorId{a_.subgraph, tensor});
    const Tensor array = archive_ ? archive_->read(positions_[tensor]) : readFile(tensor);
    return array.rank() != 1 || array.count() >= info.shape.count() ||
           std::ranges::count(info.shapeSignature, -1) == info.shape.rank();
}

std::map<int, InputSource> TensorDump::inputSources() const
{
    std::map<int, InputSource> sources;
    for (const int tensor : a_.model->subgraphs[a_.subgraph].inputs) {
        if (!holds(tensor) || !isWhole(tensor)) {
            continue;
        }
        if (!archive_) {
            sources[tensor] = InputSource::of(read(tensor));
        } else {
            sources[tensor] = {.kind = InputSource::Kind::File, .path = path_, .key = names_[positions_[tensor]]};
        }
    }
    return sources;
}

} // namespace tensorstep
