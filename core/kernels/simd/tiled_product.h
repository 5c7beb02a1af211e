#pragma once

#include "core/kernels/simd/product_plan.h"

namespace tensorstep::kernels::simd {

/// A contraction, planned for its shapes and scales.
class TiledProduct {
public:
    /// Nothing when only the reference kernel gives the right result, or there is nothing to compute.
    static std::optional<TiledProduct> of(Node& node);

    /// For one matrix of weights.
    int64_t packedBytes() const { return plan_.method == Method::Plain ? 0 : plan_.packedBytes; }
    /// Takes the node's present weights. False when only the reference kernel can use them.
    bool loadWeights(const Node& node);
    void releaseWeights() { weights_ = {}; }
    void run(Node& node) const;

private:
    /// One evaluation's operands.
    struct Operands {
        const uint8_t* input = nullptr;
        uint8_t* output = nullptr;
        /// Hybrid only: one for each `rowLength_` input elements.
        const float* rowScales = nullptr;
    };
    struct Tile;

    TiledProduct() = default;
    bool chooseArithmetic(Node& node);
    Tensor arrangedInput(const Node& node) const;
    Tensor quantizedInput(const Node& node, const Tensor& input, std::vector<float>& rowScales) const;
    void stage(const Tile& tile, const uint8_t* image, uint8_t* staged) const;
    void runTile(const Operands& operands, int64_t task) const;
    void multiply(const Chunk& chunk) const;

    const ProductRoutines* routines_ = nullptr;
    Contraction contraction_;
    ProductPlan plan_;
    Finish finish_;
    ProductOperands types_;
    ProductRoutines::Stage stage_ = nullptr;
    int64_t inputBytes_ = 0;
    int64_t outputBytes_ = 0;
    int32_t inputZero_ = 0;
    PlainWeights plain_;
    bool asymmetric_ = false;
    int64_t rowLength_ = 0;
    /// Packed, unless the method is `Plain`.
    Tensor weights_;
    int64_t matrixBytes_ = 0;
};

} // namespace tensorstep::kernels::simd
