#include "core/runtime/constants.h"

#include "core/base/limits.h"
#include "core/runtime/elements.h"

namespace tensorstep {
namespace {

/// How one level of the traversal moves through the dense tensor.
struct LevelGeometry {
    int64_t extent = 0;
    int64_t stride = 0;
};

std::vector<LevelGeometry> levelGeometry(const Sparsity& sparsity, const Shape& shape)
{
    const int rank = shape.rank();
    const int64_t levels = rank + std::ssize(sparsity.blockMap);
    require(std::ssize(sparsity.traversalOrder) == levels && std::ssize(sparsity.levels) == levels,
            "its sparsity has {} levels and a traversal order of {}, but needs {}", sparsity.levels.size(),
            sparsity.traversalOrder.size(), levels);

    std::vector<int64_t> levelOfDimension(levels, -1);
    for (int64_t level = 0; level < levels; ++level) {
        const int dimension = sparsity.traversalOrder[level];
        require(dimension >= 0 && dimension < levels && levelOfDimension[dimension] < 0,
                "its sparse traversal order is not a permutation");
        levelOfDimension[dimension] = level;
    }

    const std::vector<int64_t> strides = shape.strides();
    std::vector<LevelGeometry> geometry(levels);
    for (int axis = 0; axis < rank; ++axis) {
        geometry[levelOfDimension[axis]] = {shape[axis], strides[axis]};
    }
    for (int64_t block = 0; block < std::ssize(sparsity.blockMap); ++block) {
        const int axis = sparsity.blockMap[block];
        require(axis >= 0 && axis < rank, "its sparse block map names axis {} of {}", axis, rank);
        const int64_t level = levelOfDimension[rank + block];
        const int64_t size = sparsity.levels[level].denseSize;
        LevelGeometry& outer = geometry[levelOfDimension[axis]];
        require(size > 0 && outer.extent % size == 0, "its sparse blocks of {} do not divide the extent {}", size,
                outer.extent);
        geometry[level] = {size, outer.stride};
        outer = {outer.extent / size, checkedProduct(outer.stride, size)};
    }
    return geometry;
}

std::vector<int64_t> descend(const std::vector<int64_t>& parents, const SparseLevel& level, LevelGeometry geometry)
{
    std::vector<int64_t> children;
    if (!level.compressed) {
        require(level.denseSize == geometry.extent, "a dense level of its sparsity has size {}, expected {}",
                level.denseSize, geometry.extent);
        const int64_t count = checkedProduct(std::ssize(parents), geometry.extent);
        require(count <= limits::kTensorBytes / 8, "its sparsity describes {} values, which is over the limit", count);
        children.reserve(count);
        for (const int64_t parent : parents) {
            for (int64_t i = 0; i < geometry.extent; ++i) {
                children.push_back(parent + i * geometry.stride);
            }
        }
        return children;
    }
    require(level.segments.size() > parents.size(), "its sparsity has {} segment bounds, expected {}",
            level.segments.size(), parents.size() + 1);
    for (size_t parent = 0; parent < parents.size(); ++parent) {
        const int32_t begin = level.segments[parent];
        const int32_t end = level.segments[parent + 1];
        require(begin >= 0 && begin <= end && end <= std::ssize(level.indices),
                "its sparse segment [{}, {}) lies outside the {} indices", begin, end, level.indices.size());
        for (int32_t k = begin; k < end; ++k) {
            const int32_t index = level.indices[k];
            require(index >= 0 && index < geometry.extent, "its sparse index {} is outside [0, {})", index,
                    geometry.extent);
            children.push_back(parents[parent] + index * geometry.stride);
        }
    }
    return children;
}

Tensor densified(const TensorInfo& info, const std::shared_ptr<const void>& owner)
{
    require(isNumeric(info.type), "a sparse tensor cannot hold {}", info.type);
    Tensor dense = Tensor::zeros(info.type, info.shape);
    const std::vector<int64_t> positions = sparsePositions(*info.sparsity, info.shape);
    const Tensor stored = Tensor::viewOf(info.type, {std::ssize(positions)}, info.data, owner);
    const int64_t size = bitsOf(info.type) / 8;
    for (int64_t i = 0; i < stored.count(); ++i) {
        if (size == 0) {
            setInteger(dense, positions[i], integerAt(stored, i));
        } else {
            copyBytes(&dense.mutableBytes()[positions[i] * size], &stored.bytes()[i * size], size);
        }
    }
    return dense;
}

} // namespace

std::vector<int64_t> sparsePositions(const Sparsity& sparsity, const Shape& denseShape)
{
    const std::vector<LevelGeometry> geometry = levelGeometry(sparsity, denseShape);
    std::vector<int64_t> positions{0};
    for (size_t level = 0; level < geometry.size(); ++level) {
        positions = descend(positions, sparsity.levels[level], geometry[level]);
    }
    return positions;
}

Tensor storedSparseValues(const TensorInfo& info, std::shared_ptr<const void> owner)
{
    const int64_t count = std::ssize(sparsePositions(*info.sparsity, info.shape));
    return Tensor::viewOf(info.type, {count}, info.data, std::move(owner));
}

Tensor constantValue(const TensorInfo& info, std::shared_ptr<const void> owner)
{
    require(info.missingData.empty(), "{}", info.missingData);
    return info.sparsity ? densified(info, owner) : Tensor::viewOf(info.type, info.shape, info.data, std::move(owner));
}

Tensor constantValue(const Model& model, TensorId id)
{
    try {
        return constantValue(model.at(id), model.storage);
    } catch (const Error& error) {
        fail("{} cannot be read: {}", describe(id.tensor, model.at(id)), error.what());
    }
}

} // namespace tensorstep
