#include "core/kernels/simd/product_plan.h"

#include "core/kernels/simd/instruction_set.h"
#include "core/kernels/simd/tasks.h"

#include <utility>

namespace tensorstep::kernels::simd {
namespace {

/// Half of a small first-level cache, and a quarter of a second-level one.
constexpr int64_t kTileBytes = 16 << 10;
constexpr int64_t kPassWeightBytes = 128 << 10;
/// Fewer pixels would not repay the loading of a pass's weights.
constexpr int64_t kLeastTilePixels = 48;
constexpr int64_t kMostTilePixels = 384;
constexpr int64_t kMostStagedBytes = 16 << 20;
constexpr int64_t kMostPasses = 1 << 16;
/// Packing repays its time and memory unless there are few rows, or the matrix is deep and large.
constexpr int64_t kMostPlainRows = 4;
constexpr int64_t kDeepRow = 512;
constexpr int64_t kLargeMatrix = 1 << 20;
/// Their inputs stay in the second-level cache while the weights go by.
constexpr int64_t kPlainTileRows = 24;
constexpr int64_t kDepthwiseChannels = 64;
/// A depthwise sum of integers is taken in float, and has to stay below this.
constexpr int64_t kExactSums = 1 << 22;
constexpr int64_t kTasksPerThread = 4;

/// The outputs of a transposed convolution at one phase of its stride are a plain convolution with every
/// stride-th cell, in reverse.
struct AxisPhase {
    WindowAxis window;
    int64_t first = 0;
    int64_t step = 1;
    int64_t firstCell = 0;
    int64_t cellStep = 1;
};

std::vector<AxisPhase> phasesOf(const WindowAxis& axis, bool transposed)
{
    if (!transposed) {
        return {{axis}};
    }
    std::vector<AxisPhase> phases;
    for (int64_t phase = 0; phase < std::min(axis.stride, axis.output); ++phase) {
        const int64_t nearest = (phase + axis.paddingBefore) % axis.stride;
        const int64_t cells = ceilDiv(axis.filter - nearest, axis.stride);
        const WindowAxis window{.input = axis.input,
                                .filter = cells,
                                .output = ceilDiv(axis.output - phase, axis.stride),
                                .paddingBefore = cells - 1 - (phase + axis.paddingBefore) / axis.stride};
        phases.push_back({window, phase, axis.stride, nearest + (cells - 1) * axis.stride, -axis.stride});
    }
    return phases;
}

/// Passes over all channels, one for each phase.
std::vector<Pass> spatialPasses(const Sliding& sliding, int64_t cellStride)
{
    std::vector<Pass> passes;
    for (const AxisPhase& y : phasesOf(sliding.height(), sliding.transposed)) {
        for (const AxisPhase& x : phasesOf(sliding.width(), sliding.transposed)) {
            const int64_t width = sliding.width().output;
            Pass& pass =
                passes.emplace_back(Pass{y.window, x.window, y.first * width + x.first, y.step * width, x.step});
            for (int64_t cell = 0; cell < y.window.filter * x.window.filter; ++cell) {
                const int64_t row = y.firstCell + cell / x.window.filter * y.cellStep;
                const int64_t column = x.firstCell + cell % x.window.filter * x.cellStep;
                pass.cells.push_back((row * sliding.width().filter + column) * cellStride);
            }
        }
    }
    return passes;
}

bool isPointwise(const WindowAxis& axis)
{
    return axis.filter == 1 && axis.stride == 1 && axis.input == axis.output;
}

bool isPadded(const WindowAxis& axis)
{
    return axis.paddingBefore > 0 || coverage(axis, axis.output) - axis.paddingBefore > axis.input;
}

/// The contraction as windows over images. Pixels that do not read their neighbours line up as one column.
Sliding imagesOf(const Contraction& contraction, bool stackedWeights)
{
    if (contraction.sliding &&
        !(isPointwise(contraction.sliding->height()) && isPointwise(contraction.sliding->width()))) {
        return *contraction.sliding;
    }
    const int64_t rows = stackedWeights ? contraction.rows : contraction.positions();
    const WindowAxis column{.input = rows, .filter = 1, .output = rows};
    return {contraction.positions() / rows, {Sliding::kUnitAxis, column, Sliding::kUnitAxis}};
}

/// The length of the fewest equal parts of `count` that are at most `most` long, rounded up to a multiple.
int64_t evenPart(int64_t count, int64_t most, int64_t multiple = 1)
{
    return ceilDiv(ceilDiv(count, ceilDiv(count, std::max<int64_t>(most, 1))), multiple) * multiple;
}

/// `pass` has the largest extents.
void chooseTiles(ProductPlan& plan, const Pass& pass, int64_t inputs, int64_t leastTiles)
{
    const int64_t height = pass.height.output;
    const int64_t width = pass.width.output;
    const int64_t pixelBytes = inputs * plan.factorBytes() * pass.height.stride * pass.width.stride;
    int64_t pixels = std::min(kTileBytes / pixelBytes, ceilDiv(height * width, leastTiles));
    pixels = plan.method == Method::Plain ? kPlainTileRows : std::clamp(pixels, kLeastTilePixels, kMostTilePixels);
    // Neighbouring tiles both stage the rows that their windows share, so a tile is not much lower than a window.
    const int64_t leastHeight = std::min(height, 2 * coverage(pass.height, 1) / pass.height.stride - 1);
    plan.tileWidth = evenPart(width, std::max(2 * pixels / std::max<int64_t>(leastHeight, 1), int64_t{24}), 8);
    plan.tileWidth = std::min(plan.tileWidth, width);
    const int64_t most = std::max(pixels / plan.tileWidth, leastHeight);
    plan.tileHeight = std::min(evenPart(height, most + most / 3, width == 1 ? 12 : 1), height);
    plan.tileRows = ceilDiv(height, plan.tileHeight);
    plan.tileColumns = ceilDiv(width, plan.tileWidth);
}

/// Cuts each pass by group, and then into parts of about `most` channels.
void splitChannels(ProductPlan& plan, const Contraction& contraction, int64_t most)
{
    const bool depthwise = plan.method == Method::Depthwise;
    const int64_t groups = depthwise ? 1 : contraction.groups;
    const int64_t perGroup = contraction.channels() / groups;
    const int64_t part = evenPart(perGroup, most, 2 * plan.lanes);
    for (Pass pass : std::exchange(plan.passes, {})) {
        for (int64_t group = 0; group < groups; ++group) {
            for (int64_t first = 0; first < perGroup; first += pass.channels) {
                pass.firstChannel = group * perGroup + first;
                pass.channels = perGroup - first < part + plan.lanes ? perGroup - first : part;
                pass.firstInput = depthwise ? first : group * contraction.depth;
                pass.inputs = depthwise ? pass.channels : contraction.depth;
                plan.passes.push_back(pass);
            }
        }
    }
}

/// False when the staged tile would be too large.
bool layOut(ProductPlan& plan, Pass& pass)
{
    const int64_t width = coverage(pass.width, plan.tileWidth);
    const int64_t height = coverage(pass.height, plan.tileHeight);
    const int64_t pixelBytes = pass.inputs * plan.factorBytes();
    if (static_cast<double>(width) * static_cast<double>(height) * static_cast<double>(pixelBytes) > kMostStagedBytes) {
        return false;
    }
    const bool depthwise = plan.method == Method::Depthwise;
    const bool overruns = depthwise ? pass.inputs < plan.lanes : pixelBytes % kWordBytes != 0;
    const bool inPlace = plan.input == plan.factor && !plan.padded && !overruns && pass.inputs == plan.inputChannels;
    pass.stagedWidth = inPlace ? 0 : width;
    plan.stagedBytes = std::max(plan.stagedBytes, inPlace ? 0 : width * height * pixelBytes + kMostLanes * kWordBytes);

    const int64_t columns = pass.width.filter;
    const bool neighbours = plan.factor == kNeighbours;
    pass.cellsPerSegment = neighbours ? kWordBytes : !depthwise && pass.width.dilation == 1 ? columns : 1;
    for (int64_t row = 0; row < pass.height.filter && !pass.cells.empty(); ++row) {
        if (neighbours) {
            std::reverse(pass.cells.begin() + row * columns, pass.cells.begin() + (row + 1) * columns);
        }
        for (int64_t column = 0; column < columns; column += pass.cellsPerSegment) {
            const int64_t x = neighbours ? columns - 1 - column : column * pass.width.dilation;
            pass.segments.push_back((row * pass.height.dilation * (inPlace ? pass.width.input : width) + x) *
                                    pixelBytes);
        }
    }
    pass.segmentWords = depthwise ? 1 : ceilDiv(pass.cellsPerSegment * pixelBytes, kWordBytes);
    pass.packedOffset = plan.packedBytes;
    plan.packedBytes += plan.method == Method::Plain ? 0 : plan.packedWords(pass) * kWordBytes;
    return true;
}

Method methodOf(const Contraction& contraction, const Sliding& images, ProductOperands operands, int64_t lanes)
{
    if (contraction.groups > 1 && contraction.depth == 1) {
        return Method::Depthwise;
    }
    const bool weightsInRows = images.cells() == 1 && !images.transposed && contraction.groups == 1 &&
                               contraction.step.weight == 1 && contraction.channelStride == contraction.depth;
    const bool readable = weightsInRows && operands.weights != DataType::UInt8 && contraction.depth >= 4 * lanes;
    const bool large = contraction.depth * contraction.channels() >= kLargeMatrix;
    // Gathering the sums of short rows would take longer than multiplying bytes does.
    const bool tooShort =
        operands.constantWeights && operands.weights != DataType::Float32 && contraction.depth < kDeepRow;
    const bool pays =
        images.outputPixelsPerBatch() <= kMostPlainRows ? large || !tooShort : large && contraction.depth >= kDeepRow;
    return readable && (operands.blockwise || pays) ? Method::Plain : Method::Packed;
}

void chooseFactors(ProductPlan& plan, ProductOperands operands, int64_t depth)
{
    const bool floats = operands.weights == DataType::Float32;
    plan.nibbles = plan.method == Method::Plain && operands.weights == DataType::Int4 && depth % 2 == 0 &&
                   depth >= 16 * plan.lanes;
    const WindowAxis& width = plan.passes[0].width;
    if (!floats && plan.method != Method::Depthwise) {
        plan.factor = plan.nibbles || usesDotProducts() ? kDataTypeOf<DotInput> : DataType::Int16;
    } else if (!floats && usesDotProducts() && !operands.offCentreWeights && width.filter > 1 && width.dilation == 1) {
        plan.factor = kNeighbours;
    }
    plan.input = operands.input;
    if (!floats && operands.input == DataType::Float32) {
        plan.input = plan.multipliesBytes() ? kDataTypeOf<DotInput> : DataType::Int16;
    }
    plan.zeroPanel = plan.multipliesBytes() && operands.offCentreWeights;
}

bool isCovered(const Contraction& contraction, const Sliding& images)
{
    // Bounded steps and windows keep the arithmetic on tile sizes far from overflow.
    const auto modest = [](const WindowAxis& axis) {
        return axis.input > 0 && axis.stride <= 64 && axis.dilation <= 1024 && axis.filter <= 4096;
    };
    const bool isVolume = contraction.sliding && contraction.output.rank() == 5;
    const int64_t phases = images.transposed ? images.height().stride * images.width().stride : 1;
    return contraction.depth > 0 && !isVolume && modest(images.height()) && modest(images.width()) &&
           phases * contraction.groups <= kMostPasses;
}

} // namespace

int64_t ProductPlan::packedWords(const Pass& pass) const
{
    const int64_t words = std::ssize(pass.segments) * pass.segmentWords;
    const int64_t sums = multipliesBytes() ? 1 : 0;
    return (ceilDiv(pass.channels, lanes) * (words + sums) + (zeroPanel ? words : 0)) * lanes;
}

std::optional<ProductPlan> planProduct(const Node& node, const Contraction& contraction, ProductOperands operands,
                                       const ProductRoutines& routines)
{
    const int64_t lanes = routines.lanes;
    const Sliding images = imagesOf(contraction, operands.stackedWeights);
    if (!isCovered(contraction, images)) {
        return std::nullopt;
    }
    const Method method = methodOf(contraction, images, operands, lanes);
    const bool depthwise = method == Method::Depthwise;
    const bool floats = operands.weights == DataType::Float32;
    const int64_t largestProduct = 255 * (operands.weights == DataType::UInt8 ? 255 : 128);
    if ((depthwise && !floats && images.cells() * largestProduct >= kExactSums) ||
        (operands.blockwise && method != Method::Plain)) {
        return std::nullopt;
    }
    ProductPlan plan{.method = method,
                     .lanes = lanes,
                     .widestPanel = routines.widestPanel,
                     .images = images.batches,
                     .inputPixels = images.inputPixelsPerBatch(),
                     .outputPixels = images.outputPixelsPerBatch(),
                     .inputChannels = depthwise ? contraction.channels() : contraction.groups * contraction.depth,
                     .pointwise = isPointwise(images.height()) && isPointwise(images.width()),
                     .passes = spatialPasses(images, contraction.cellStride)};
    chooseFactors(plan, operands, contraction.depth);
    plan.padded = std::ranges::any_of(plan.passes, [](const Pass& pass) {
        return isPadded(pass.height) || isPadded(pass.width) || pass.cells.empty();
    });

    const int64_t products = contraction.depth * ceilDiv(images.cells(), std::ssize(plan.passes));
    const int64_t steps = method != Method::Plain && plan.multipliesBytes() ? products / 2 : products;
    const double cycles = static_cast<double>(contraction.output.count()) * static_cast<double>(steps + 12) / 16;
    plan.cycles = static_cast<int64_t>(std::min(cycles, 1e18));
    const int threads = threadsFor(node, plan.cycles);
    const int64_t leastTasks = ceilDiv(threads > 1 ? threads * kTasksPerThread : 1, plan.images);
    const int64_t inputs = depthwise ? std::min(contraction.channels(), kDepthwiseChannels) : contraction.depth;
    chooseTiles(plan, plan.passes[0], inputs, leastTasks);

    const int64_t leastPasses = ceilDiv(leastTasks, plan.tileRows * plan.tileColumns);
    const int64_t cached = depthwise ? kDepthwiseChannels : kPassWeightBytes / (products * plan.factorBytes());
    // Weights that are read in place go by once, so a longer pass only saves setting it up.
    const int64_t least = (method == Method::Plain ? 32 : 8) * lanes;
    splitChannels(plan, contraction,
                  std::min(std::max(cached, least), std::max(ceilDiv(contraction.channels(), leastPasses), 2 * lanes)));
    for (Pass& pass : plan.passes) {
        if (!layOut(plan, pass)) {
            return std::nullopt;
        }
    }
    return plan;
}

} // namespace tensorstep::kernels::simd
