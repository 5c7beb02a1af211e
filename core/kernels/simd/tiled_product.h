#pragma once

#include "core/kernels/simd/product_plan.h"

namespace tensorstep::kernels::simd {

/// A contraction, planned for its shapes and scales.
class TiledProduct {
public:
    /// Nothing when only the reference kernel gives the right result, or there is nothing to compute.
    static std::optional<TiledProduct> of(Node& node);

    /// For one matrix of weights.
    int64_t packedBytes() const { return plan_.packedBytes; }
    /// Takes the node's present weights. False when only the reference kernel can use them.
    bool loadWeights(const Node& node);
    void releaseWeights() { weights_.clear(); }
    void run(Node& node) const;

private:
    /// A factor, or one byte of each of its elements.
    struct Plane {
        Tensor values;
        int32_t zeroPoint = 0;
    };
    /// One product of a plane of each factor.
    struct Operands {
        const Plane& input;
        const Plane& weights;
        uint8_t* output = nullptr;
        /// Hybrid only: one for each `rowLength_` input elements.
        const RowScale* rowScales = nullptr;
    };
    struct Tile;

    TiledProduct() = default;
    bool chooseIntegers(const Node& node);
    bool chooseFloats(Node& node);
    void chooseRoutines(const Node& node);
    Tensor arrangedInput(const Node& node) const;
    Tensor quantizedInput(const Node& node, const Tensor& input, std::vector<RowScale>& rowScales) const;
    static std::vector<Plane> planesOf(const Node& node, const Plane& whole);
    void multiplyPlanes(const Node& node, const Plane& input, Tensor& output) const;
    void multiply(const Node& node, const Operands& operands) const;
    void stage(const Tile& tile, const uint8_t* image, int32_t zeroPoint, uint8_t* staged) const;
    void runTile(const Operands& operands, int64_t task) const;
    Chunk chunkOf(const Operands& operands, const Pass& pass, int64_t firstWeight) const;

    const ProductRoutines* routines_ = nullptr;
    Contraction contraction_;
    ProductPlan plan_;
    Finish finish_;
    ProductOperands types_;
    ProductRoutines::Stage stage_ = nullptr;
    /// One of the two is set.
    ProductRoutines::Multiply multiplyPacked_ = nullptr;
    PlainRoutines::Multiply multiplyPlain_ = nullptr;
    int64_t inputBytes_ = 0;
    int64_t outputBytes_ = 0;
    int32_t inputZero_ = 0;
    int32_t weightZero_ = 0;
    PlainWeights plain_;
    bool asymmetric_ = false;
    int64_t rowLength_ = 0;
    /// Packed, unless the method is `Plain`.
    std::vector<Plane> weights_;
    int64_t matrixBytes_ = 0;
};

} // namespace tensorstep::kernels::simd
