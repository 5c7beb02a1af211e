#include "core/kernels/simd/tiled_product.h"

#include "core/kernels/simd/packing.h"
#include "core/kernels/simd/plane_routines.h"
#include "core/kernels/simd/tasks.h"
#include "core/kernels/support/contraction_scheme.h"
#include "core/runtime/elements.h"

#include <cmath>
#include <cstring>

namespace tensorstep::kernels::simd {
namespace {

/// A multiple of the rows that each inner loop takes.
constexpr int64_t kChunkRows = 48;

bool holds(DataType type, int32_t value)
{
    return value >= rangeOf(type).min && value <= rangeOf(type).max;
}

int64_t productsPerSum(const Contraction& contraction)
{
    return weightsPerMatrix(contraction) / contraction.channels();
}

/// Whether 32 bits hold a sum of bytes, for which the reference has 64.
bool sumFits(const Contraction& contraction, int64_t largestWeight)
{
    return productsPerSum(contraction) < (int64_t{1} << 31) / (255 * largestWeight);
}

/// Each of the `matrices` × `rows` × `columns` elements of the result comes from the given steps in `source`.
template <class T>
void gather(const Tensor& source, std::array<int64_t, 3> extents, std::array<int64_t, 3> steps, Tensor& result)
{
    const auto* from = reinterpret_cast<const T*>(source.bytes().data());
    auto* to = reinterpret_cast<T*>(result.mutableBytes().data());
    for (int64_t matrix = 0; matrix < extents[0]; ++matrix) {
        for (int64_t row = 0; row < extents[1]; ++row) {
            for (int64_t column = 0; column < extents[2]; ++column) {
                *to++ = from[matrix * steps[0] + row * steps[1] + column * steps[2]];
            }
        }
    }
}

} // namespace

/// A rectangle of one pass's output pixels.
struct TiledProduct::Tile {
    const Pass& pass;
    int64_t top;
    int64_t left;
    int64_t height;
    int64_t width;
};

std::optional<TiledProduct> TiledProduct::of(Node& node)
{
    TiledProduct product;
    product.routines_ = productRoutines();
    product.contraction_ = contractionOf(node);
    const Contraction& contraction = product.contraction_;
    const Tensor& weights = node.input(contraction.weightsOperand);
    if (product.routines_ == nullptr || contraction.output.count() == 0 || weights.count() == 0 ||
        node.outputCount() != 1 || hasShuffledWeights(node) ||
        misreadsSparseWeights(node.code().op, node.inputInfo(1), node.numerics())) {
        return std::nullopt;
    }
    const DataType input = node.input(contraction.inputOperand).type();
    product.types_ = {
        .input = input, .weights = weights.type(), .constantWeights = node.isConstant(contraction.weightsOperand)};
    if (!(input == DataType::Float32 ? product.chooseFloats(node) : product.chooseIntegers(node))) {
        return std::nullopt;
    }
    product.types_.stackedWeights = weights.count() > weightsPerMatrix(contraction);
    std::optional<ProductPlan> plan = planProduct(node, contraction, product.types_, *product.routines_);
    if (!plan) {
        return std::nullopt;
    }
    product.plan_ = std::move(*plan);
    product.chooseRoutines(node);
    return product;
}

bool TiledProduct::chooseIntegers(const Node& node)
{
    const IntegerScheme scheme = integerSchemeOf(node, contraction_);
    const DataType input = types_.input;
    const bool wideWeights = types_.weights == DataType::Int16;
    const DataType weights = wideWeights || input == DataType::UInt8 ? input : DataType::Int8;
    std::optional<Finish> finish = Finish::of(scheme, input, productsPerSum(contraction_));
    if (!finish || !holds(input, scheme.inputZero) || !holds(weights, scheme.weightZero) ||
        !holds(input, scheme.requantizers[0].zeroPoint)) {
        return false;
    }
    finish_ = std::move(*finish);
    inputZero_ = scheme.inputZero;
    weightZero_ = scheme.weightZero;
    types_.offCentreWeights = wideWeights || scheme.weightZero + flipOffset(weights, DataType::Int8) != 0;
    types_.input = input == DataType::Int16 ? DataType::Int8 : input;
    return input != DataType::Int16 || sumFits(contraction_, types_.offCentreWeights ? 255 : 128);
}

bool TiledProduct::chooseFloats(Node& node)
{
    finish_ = Finish::of(floatSchemeOf(node, contraction_));
    if (types_.weights == DataType::Float32) {
        return true;
    }
    const HybridScheme scheme = hybridSchemeOf(node, contraction_);
    finish_.kind = Finish::Kind::Hybrid;
    types_.weights = types_.weights == DataType::Int4 ? DataType::Int4 : DataType::Int8;
    types_.blockwise = scheme.blocks > 1;
    asymmetric_ = scheme.asymmetric;
    rowLength_ = scheme.rowLength;
    if (types_.blockwise) {
        plain_ = {.blocks = scheme.blocks, .blockScales = scheme.weightScales};
    } else {
        finish_.setWeightScales(scheme.weightScales.values<float>());
    }
    constexpr int64_t kNibblesPerWord = 8;
    const bool wholeWords = !types_.blockwise || contraction_.depth / scheme.blocks % kNibblesPerWord == 0;
    return sumFits(contraction_, 128) && wholeWords && fusedActivation(node.options()) <= Activation::Relu6;
}

void TiledProduct::chooseRoutines(const Node& node)
{
    stage_ = routines_->stage(plan_.input, plan_.factor);
    inputBytes_ = byteSizeOf(plan_.input, 1);
    outputBytes_ = finish_.kind == Finish::Kind::Sums ? kWordBytes : byteSizeOf(node.outputInfo(0).type, 1);
    if (plan_.method != Method::Plain) {
        multiplyPacked_ = plan_.method == Method::Packed
                              ? routines_->multiplyPacked(plan_.factor)
                              : routines_->multiplyDepthwise(plan_.factor, types_.weights != DataType::Float32);
        matrixBytes_ = plan_.packedBytes;
        return;
    }
    const DataType weights = plan_.nibbles || types_.weights == DataType::Float32 ? types_.weights : DataType::Int8;
    multiplyPlain_ = plainRoutines()->multiply(weights, plan_.factor, types_.blockwise);
    matrixBytes_ = byteSizeOf(weights, weightsPerMatrix(contraction_));
    plain_.depth = contraction_.depth;
    const int64_t perWord = kWordBytes / plan_.factorBytes() * (plan_.nibbles ? 2 : 1);
    for (int64_t i = 0; types_.blockwise && i < plain_.depth; i += perWord) {
        plain_.blockOfWord.push_back(static_cast<int32_t>(i / (plain_.depth / plain_.blocks)));
    }
}

bool TiledProduct::loadWeights(const Node& node)
{
    const Tensor& stored = node.input(contraction_.weightsOperand);
    // Padding is staged as zeros, and zero times infinity is not the nothing that the reference adds.
    if (plan_.padded && stored.type() == DataType::Float32 &&
        !std::ranges::all_of(stored.values<float>(), [](float weight) { return std::isfinite(weight); })) {
        return false;
    }
    Plane whole{stored, weightZero_};
    if (!plan_.nibbles) {
        whole.values = finish_.kind == Finish::Kind::Hybrid ? signedWeights(stored) : unpacked(stored);
    }
    weights_ = stored.type() == DataType::Int16 ? planesOf(node, whole) : std::vector{whole};
    if (plan_.method != Method::Plain) {
        for (auto& [values, zeroPoint] : weights_) {
            const int32_t left = plan_.multipliesBytes() ? zeroPoint + flipOffset(values.type(), DataType::Int8) : 0;
            values = packWeights(node, contraction_, plan_, values, zeroPoint);
            zeroPoint = left;
        }
    }
    return true;
}

/// Where that is needed: transposes the input of BATCH_MATMUL, or repeats the channels of a depthwise convolution's.
Tensor TiledProduct::arrangedInput(const Node& node) const
{
    const Tensor& input = node.input(contraction_.inputOperand);
    const int64_t repeats = plan_.method == Method::Depthwise ? contraction_.channels() / contraction_.groups : 1;
    if (repeats == 1 && contraction_.step.input == 1) {
        return input;
    }
    std::array<int64_t, 3> extents{1, input.count(), repeats};
    std::array<int64_t, 3> steps{0, 1, 0};
    if (repeats == 1) {
        const int64_t size = contraction_.rows * contraction_.depth;
        extents = {input.count() / size, contraction_.rows, contraction_.depth};
        steps = {size, 1, contraction_.rows};
    }
    Tensor result = Tensor::uninitialized(input.type(), {input.count(), repeats});
    const int bits = bitsOf(input.type());
    (bits == 32 ? gather<float> : bits == 16 ? gather<int16_t> : gather<uint8_t>)(input, extents, steps, result);
    return result;
}

Tensor TiledProduct::quantizedInput(const Node& node, const Tensor& input, std::vector<RowScale>& rowScales) const
{
    const int64_t rows = node.input(contraction_.inputOperand).count() / rowLength_;
    const int64_t length = input.count() / rows;
    Tensor result = Tensor::uninitialized(plan_.input, input.shape());
    rowScales.resize(rows);
    runRanges(node, rows, 2.0 / static_cast<double>(length), [&](int64_t first, int64_t count) {
        for (int64_t row = first; row < first + count; ++row) {
            const std::span<const float> values = input.values<float>().subspan(row * length, length);
            rowScales[row] = routines_->quantizeRow(values, asymmetric_, plan_.input,
                                                    &result.mutableBytes()[row * length * inputBytes_]);
        }
    });
    return result;
}

void TiledProduct::run(Node& node) const
{
    Tensor& output = node.allocateUninitializedOutput(0, contraction_.output);
    Plane input{arrangedInput(node), inputZero_};
    if (finish_.kind == Finish::Kind::Sums) {
        multiplyPlanes(node, input, output);
        return;
    }
    std::vector<RowScale> rowScales;
    if (finish_.kind == Finish::Kind::Hybrid) {
        input.values = quantizedInput(node, input.values, rowScales);
    }
    multiply(node, {input, weights_[0], output.mutableBytes().data(), rowScales.data()});
}

std::vector<TiledProduct::Plane> TiledProduct::planesOf(const Node& node, const Plane& whole)
{
    std::vector<Plane> planes;
    for (const int plane : {0, 1}) {
        planes.push_back(
            {Tensor::uninitialized(DataType::Int8, whole.values.shape()), planeOf(whole.zeroPoint, plane)});
    }
    runRanges(node, whole.values.count(), 3, [&](int64_t first, int64_t count) {
        planeRoutines()->split(whole.values.values<int16_t>().subspan(first, count),
                               &planes[0].values.mutableValues<int8_t>()[first],
                               &planes[1].values.mutableValues<int8_t>()[first]);
    });
    return planes;
}

void TiledProduct::multiplyPlanes(const Node& node, const Plane& input, Tensor& output) const
{
    const std::vector<Plane> inputs = planesOf(node, input);
    const int64_t parts = std::ssize(weights_) * std::ssize(inputs);
    Tensor sums = Tensor::uninitialized(DataType::Int32, {parts, output.count()});
    for (int64_t part = 0; part < parts; ++part) {
        multiply(node,
                 {inputs[part % 2], weights_[part / 2], &sums.mutableBytes()[part * output.count() * kWordBytes]});
    }
    const int64_t channels = contraction_.channels();
    runRanges(node, output.count() / channels, itemsPerCycle(channels, 1), [&](int64_t first, int64_t count) {
        planeRoutines()->join(finish_,
                              {&sums.values<int32_t>()[first * channels], parts, output.count(), count, channels},
                              &output.mutableValues<int16_t>()[first * channels]);
    });
}

void TiledProduct::multiply(const Node& node, const Operands& operands) const
{
    runTasks(node, plan_.images * plan_.tileRows * plan_.tileColumns * std::ssize(plan_.passes), plan_.cycles,
             [&](int64_t task) { runTile(operands, task); });
}

void TiledProduct::stage(const Tile& tile, const uint8_t* image, int32_t zeroPoint, uint8_t* staged) const
{
    const Pass& pass = tile.pass;
    const int64_t pixelBytes = pass.inputs * plan_.factorBytes();
    const int64_t top = pass.height.source(tile.top, 0);
    const int64_t left = pass.width.source(tile.left, 0);
    const int64_t height = coverage(pass.height, tile.height);
    const int64_t width = coverage(pass.width, tile.width);
    const int64_t before = std::clamp<int64_t>(-left, 0, width);
    const int64_t inside = std::clamp<int64_t>(pass.width.input - left - before, 0, width - before);
    const int64_t trailing = plan_.factor == kNeighbours ? width - before - inside : 0;
    const auto copy = [&](int64_t y, int64_t pixels, uint8_t* target) {
        const int64_t first = (y * pass.width.input + left + before) * plan_.inputChannels + pass.firstInput;
        stage_(image + first * inputBytes_, {pixels, pass.inputs, plan_.inputChannels, trailing}, zeroPoint, target);
    };
    if (!plan_.padded && pass.stagedWidth == pass.width.input) {
        // A phase of a transposed convolution may cover less than a whole row.
        copy(top, (height - 1) * pass.stagedWidth + width, staged);
        return;
    }
    const int padding = plan_.stagedZero(zeroPoint);
    for (int64_t y = top; y < top + height; ++y, staged += pass.stagedWidth * pixelBytes) {
        if (y < 0 || y >= pass.height.input || inside == 0) {
            std::memset(staged, padding, width * pixelBytes);
            continue;
        }
        if (before > 0) {
            std::memset(staged, padding, before * pixelBytes);
        }
        copy(y, inside, staged + before * pixelBytes);
        if (before + inside + trailing < width) {
            std::memset(staged + (before + inside) * pixelBytes, padding, (width - before - inside) * pixelBytes);
        }
    }
}

/// All but its rows.
Chunk TiledProduct::chunkOf(const Operands& operands, const Pass& pass, int64_t firstWeight) const
{
    Chunk chunk;
    chunk.inputZero = plan_.stagedZero(operands.input.zeroPoint);
    chunk.weightZero = operands.weights.zeroPoint;
    chunk.segments = pass.segments;
    chunk.segmentWords = pass.segmentWords;
    chunk.weights = operands.weights.values.bytes().data() + pass.packedOffset +
                    (firstWeight > 0 ? firstWeight / weightsPerMatrix(contraction_) * matrixBytes_ : 0);
    chunk.firstChannel = pass.firstChannel;
    chunk.channels = pass.channels;
    chunk.finish = &finish_;
    return chunk;
}

void TiledProduct::runTile(const Operands& operands, int64_t task) const
{
    const Pass& pass = plan_.passes[task % std::ssize(plan_.passes)];
    const int64_t tileIndex = task / std::ssize(plan_.passes);
    const int64_t left = tileIndex % plan_.tileColumns * plan_.tileWidth;
    const int64_t top = tileIndex / plan_.tileColumns % plan_.tileRows * plan_.tileHeight;
    const int64_t image = tileIndex / plan_.tileColumns / plan_.tileRows;
    const Tile tile{pass, top, left, std::min(plan_.tileHeight, pass.height.output - top),
                    std::min(plan_.tileWidth, pass.width.output - left)};
    if (tile.height <= 0 || tile.width <= 0) {
        return;
    }
    const Contraction::Run start = types_.stackedWeights
                                       ? contraction_.matrixAt(image)
                                       : Contraction::Run{image * plan_.inputPixels * plan_.inputChannels, 0};
    const int64_t pixelBytes = pass.inputs * plan_.factorBytes();
    const auto scaleOfRow = [&](int64_t row) {
        // Only a column of pixels can span several quantized rows.
        const int64_t pixel = start.input / plan_.inputChannels + (plan_.pointwise ? top + row : 0);
        return operands.rowScales[pixel * contraction_.groups * contraction_.depth / rowLength_];
    };
    const uint8_t* input = operands.input.values.bytes().data() + start.input * inputBytes_;
    if (pass.stagedWidth > 0) {
        uint8_t* staged = threadScratch(plan_.stagedBytes);
        stage(tile, input, operands.rowScales != nullptr ? scaleOfRow(0).zeroPoint : operands.input.zeroPoint, staged);
        input = staged;
    } else {
        input += (pass.height.source(top, 0) * pass.width.input + pass.width.source(left, 0)) * pixelBytes;
    }

    Chunk chunk = chunkOf(operands, pass, start.weight);
    const int64_t inputRowStep =
        pass.height.stride * (pass.stagedWidth > 0 ? pass.stagedWidth : pass.width.input) * pixelBytes;
    const int64_t inputStep = pass.width.stride * pixelBytes;
    const int64_t outputPixelBytes = contraction_.channels() * outputBytes_;
    const int64_t outputStep = pass.columnStep * outputPixelBytes;
    const int64_t outputRowStep = pass.rowStep * outputPixelBytes;
    uint8_t* output = operands.output + (image * plan_.outputPixels + pass.firstPixel) * outputPixelBytes +
                      top * outputRowStep + left * outputStep;
    const int64_t pixels = tile.height * tile.width;
    for (int64_t done = 0, y = 0, x = 0; done < pixels; done += chunk.rows) {
        const int64_t rows = pixels - done <= Chunk::kMostRows ? pixels - done : kChunkRows;
        for (int64_t row = 0; row < rows; ++row) {
            chunk.inputs[row] = input + y * inputRowStep + x * inputStep;
            chunk.outputs[row] = output + y * outputRowStep + x * outputStep;
            if (++x == tile.width) {
                x = 0;
                ++y;
            }
        }
        std::fill_n(&chunk.inputs[rows], Chunk::kSpareRows, chunk.inputs[rows - 1]);
        std::fill_n(&chunk.outputs[rows], Chunk::kSpareRows, chunk.outputs[rows - 1]);
        for (int64_t row = 0; operands.rowScales != nullptr && row < rows; ++row) {
            const RowScale scale = scaleOfRow(done + row);
            chunk.rowScales[row] = scale.scale;
            chunk.rowZeros[row] = scale.zeroPoint;
        }
        chunk.rows = rows;
        multiplyPlain_ != nullptr ? multiplyPlain_(chunk, plain_) : multiplyPacked_(chunk);
    }
}

} // namespace tensorstep::kernels::simd
