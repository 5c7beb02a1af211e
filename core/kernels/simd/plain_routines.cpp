// Products with weights that stay where the file has them. A vector holds a stretch of one channel's weights, so each
// sum is spread over the lanes, and is gathered at the end of its row.

#include "core/kernels/simd/instruction_set.h"
#include "core/kernels/simd/product_routines.h"
#include "core/kernels/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/simd/plain_routines.cpp"
#include <hwy/foreach_target.h> // NOLINT(bugprone-suspicious-include)

// After foreach_target.h.
#include "core/kernels/simd/finish-inl.h"
#include "core/kernels/simd/loops-inl.h"
#include "core/kernels/simd/products-inl.h"

#include <hwy/aligned_allocator.h>

#include <numeric>

HWY_BEFORE_NAMESPACE();
namespace tensorstep::kernels::simd::HWY_NAMESPACE {
#if TENSORSTEP_HAS_VECTORS
namespace {

/// Channels whose sums are gathered together.
constexpr int kGroup = 4;
constexpr int kMostRows = 4;
constexpr int64_t kLineBytes = 64;

/// How one step along a row reads and multiplies its factors.
template <class Products>
struct Format {
    using Input = typename Products::Input;
    using Sum = typename Products::Sum;
    using Weight = std::conditional_t<std::is_same_v<Input, float>, float, int8_t>;
    using Words = hn::Vec<Full<Sum>>;
    static constexpr bool kNibbles = false;
    /// In `Weight`s.
    static constexpr int64_t kStep = hn::MaxLanes(Full<Input>());
    static constexpr bool kKeepsZeroPoint = sizeof(Input) == 1;
    /// The rows that share each load of weights. Four long rows of wider factors would not stay in a small cache.
    static constexpr int kManyRows = kHas32Registers || sizeof(Input) == 1 ? kMostRows : 2;

    HWY_INLINE static Words weights(const Weight* source)
    {
        if constexpr (std::is_same_v<Input, int16_t>) {
            return bitsAs<Sum>(loadWidened<int16_t>(source));
        } else {
            return bitsAs<Sum>(load(source));
        }
    }

    template <int Rows>
    HWY_INLINE static Words inputs(const uint8_t* const* rows, int row, uint64_t index)
    {
        return bitsAs<Sum>(load(reinterpret_cast<const Input*>(rows[row]) + index));
    }

    HWY_INLINE static Words add(Words inputs, Words weights, Words sums)
    {
        return Products::add(inputs, weights, sums);
    }

    /// The weights' own sum, which the input's zero point multiplies.
    HWY_INLINE static Words addWeights(Words weights, Words sums)
    {
        return add(bitsAs<Sum>(splat(Input{1})), weights, sums);
    }
};

/// For int4. Each of a step's `Vectors` of weights makes two of bytes, which meet the even and the odd inputs.
/// The inputs are `InterleavedRows`.
template <class Products, int Vectors = 1>
struct NibbleFormat : Format<Products> {
    using Factors = std::array<Integers, 2 * Vectors>;
    static constexpr bool kNibbles = true;
    static constexpr int64_t kStep = Vectors * kVectorBytes;

    HWY_INLINE static Factors weights(const int8_t* source)
    {
        alignas(16) static constexpr std::array<int8_t, 16> kSigned{0,  1,  2,  3,  4,  5,  6,  7,
                                                                    -8, -7, -6, -5, -4, -3, -2, -1};
        Factors bytes;
#pragma GCC unroll 4
        for (int i = 0; i < 2 * Vectors; ++i) {
            const Integers both = bitsAs<int32_t>(load(source + i / 2 * kVectorBytes));
            bytes[i] = hn::TableLookupBytes(hn::LoadDup128(Full<int8_t>(), kSigned.data()),
                                            hn::And(i % 2 == 0 ? both : hn::ShiftRight<4>(both), splat(0x0F0F0F0F)));
        }
        return bytes;
    }

    template <int Rows>
    HWY_INLINE static const uint8_t* inputs(const uint8_t* const* rows, int row, uint64_t index)
    {
        return rows[0] + ((index + kStep - 1) / kStep * Rows + row) * 2 * kStep;
    }

    HWY_INLINE static Integers add(const uint8_t* inputs, const Factors& weights, Integers sums)
    {
        return Products::template addAll<2 * Vectors>(inputs, weights.data(), sums);
    }

    HWY_INLINE static Integers addWeights(const Factors& weights, Integers sums)
    {
        static constexpr auto kOnes = [] {
            std::array<uint8_t, kVectorBytes> ones{};
            ones.fill(1);
            return ones;
        }();
        Integers total = weights[0];
#pragma GCC unroll 4
        for (int i = 1; i < 2 * Vectors; ++i) {
            total = bitsAs<int32_t>(hn::Add(bitsAs<int8_t>(total), bitsAs<int8_t>(weights[i])));
        }
        return Products::template addAll<1>(kOnes.data(), &total, sums);
    }
};

/// The inputs of nibbles, copied in the order in which they are read: by step, by row of a pass, and then even and odd
/// elements apart. Rows side by side would compete for the same sets of the cache. What the last step repeats becomes
/// the zero point, and so adds nothing.
class InterleavedRows {
public:
    InterleavedRows(const Chunk& chunk, int64_t length, int64_t step)
        : storage_(hwy::AllocateAligned<uint8_t>((chunk.rows + kMostRows) * (length + step) * 2))
    {
        if (!storage_) {
            throw std::bad_alloc();
        }
        uint8_t* next = storage_.get();
        for (int64_t first = 0; first < chunk.rows; first += kMostRows) {
            passes_[first] = next;
            const int64_t end = first + (chunk.rows - first == 1 ? 1 : kMostRows);
            for (int64_t index = 0; index < length; index += step) {
                const int64_t start = std::min(index, length - step);
                for (int64_t row = first; row < end; ++row) {
                    const auto zero = static_cast<uint8_t>(chunk.zeroOfRow(std::min(row, chunk.rows - 1)));
                    for (int64_t i = start; i < start + step; i += kVectorBytes, next += 2 * kVectorBytes) {
                        split(chunk.inputs[row] + 2 * i, index - i, zero, next);
                    }
                }
            }
        }
    }

    /// Only the first row of each pass is set.
    const uint8_t* const* data() const { return passes_.data(); }

private:
    HWY_INLINE static void split(const uint8_t* source, int64_t repeated, uint8_t zero, uint8_t* target)
    {
        const Full<uint8_t> tag;
        const auto lower = load(source);
        const auto upper = load(source + kVectorBytes);
        store(hn::ConcatEven(tag, upper, lower), target);
        store(hn::ConcatOdd(tag, upper, lower), target + kVectorBytes);
        if (repeated > 0) {
            std::fill_n(target, std::min(repeated, kVectorBytes), zero);
            std::fill_n(target + kVectorBytes, std::min(repeated, kVectorBytes), zero);
        }
    }

    hwy::AlignedFreeUniquePtr<uint8_t[]> storage_;
    std::array<const uint8_t*, Chunk::kMostRows> passes_;
};

template <class F>
auto inputsFor(const Chunk& chunk, int64_t depth)
{
    if constexpr (F::kNibbles) {
        return InterleavedRows(chunk, depth / 2, F::kStep);
    } else {
        return std::span(chunk.inputs);
    }
}

/// A group of channels and some rows of input. `length` counts the `Weight`s of a channel.
template <class Weight>
struct Group {
    const uint8_t* const* inputs;
    std::array<const Weight*, kGroup> weights;
    int64_t length;
    /// Rows side by side defeat the processor's own prefetching, so each step asks for a share of the next group's
    /// weights, which follow in memory. A hint past the last is harmless.
    uintptr_t ahead = 0;
    int64_t aheadPerChannel = 0;

    void point(const Weight* matrix, int64_t first, int64_t end)
    {
        for (int i = 0; i < kGroup; ++i) {
            weights[i] = matrix + std::min(first + i, end - 1) * length;
        }
        ahead = reinterpret_cast<uintptr_t>(weights.back() + length);
    }
};

template <class F>
constexpr int64_t kStepBytes = F::kStep * sizeof(typename F::Weight);

/// Calls `step(index, fresh)` along the rows of `Channels` channels. The last step moves back to end with the row, and
/// `fresh` clears the factors that it would repeat.
template <class F, int Channels, class Step>
HWY_INLINE void forSteps(Group<typename F::Weight>& group, Step step)
{
    constexpr int kHints = (Channels * kStepBytes<F> + kLineBytes - 1) / kLineBytes;
    const int64_t length = group.length;
    const int64_t hintStep = group.aheadPerChannel * Channels / kHints;
    uintptr_t hint = group.ahead;
    const auto asTheyAre = [](auto factors) TENSORSTEP_INLINE { return factors; };
    int64_t index = 0;
    for (; index + F::kStep <= length; index += F::kStep) {
#pragma GCC unroll 4
        for (int i = 0; i < kHints; ++i, hint += hintStep) {
            __builtin_prefetch(reinterpret_cast<const void*>(hint)); // NOLINT(performance-no-int-to-ptr)
        }
        step(index, asTheyAre);
    }
    group.ahead = hint;
    if (index == length) {
        return;
    }
    if constexpr (F::kNibbles) {
        step(length - F::kStep, asTheyAre);
    } else {
        const Full<typename F::Input> tag;
        const auto repeated = bitsAs<typename F::Sum>(hn::VecFromMask(tag, hn::FirstN(tag, index + F::kStep - length)));
        step(length - F::kStep, [=](auto factors) TENSORSTEP_INLINE { return hn::AndNot(repeated, factors); });
    }
}

/// With 16 registers, four rows take half a group at a time. Nibbles have twice the inputs to load, which costs more
/// than keeping sums in memory does.
template <class F>
constexpr int channelsAtOnce(int rows)
{
    return rows <= 2 || kHas32Registers || F::kNibbles ? kGroup : kGroup / 2;
}

/// Lane by lane: for each row and channel, and in one more row the weights' own sums.
template <class Sum>
using LaneSums = std::array<std::array<hn::Vec<Full<Sum>>, kGroup>, kMostRows + 1>;

template <class F, int Rows>
HWY_NOINLINE void sumGroup(Group<typename F::Weight>& group, LaneSums<typename F::Sum>& results)
{
    constexpr int kChannels = channelsAtOnce<F>(Rows);
    constexpr int kSums = (Rows + (F::kKeepsZeroPoint ? 1 : 0)) * kChannels;
    for (int first = 0; first < kGroup; first += kChannels) {
        typename F::Words sums[kSums];
#pragma GCC unroll 20
        for (auto& sum : sums) {
            sum = splat(typename F::Sum{0});
        }
        forSteps<F, kChannels>(group, [&](int64_t index, auto fresh) TENSORSTEP_INLINE {
#pragma GCC unroll 4
            for (int i = 0; i < kChannels; ++i) {
                const auto weights = fresh(F::weights(group.weights[first + i] + index));
#pragma GCC unroll 4
                for (int row = 0; row < Rows; ++row) {
                    // Both factors are cleared, because one may be infinite.
                    auto& sum = sums[row * kChannels + i];
                    sum = F::add(fresh(F::template inputs<Rows>(group.inputs, row, index)), weights, sum);
                }
                if constexpr (F::kKeepsZeroPoint) {
                    sums[Rows * kChannels + i] = F::addWeights(weights, sums[Rows * kChannels + i]);
                }
            }
        });
#pragma GCC unroll 20
        for (int i = 0; i < kSums; ++i) {
            results[i / kChannels < Rows ? i / kChannels : kMostRows][first + i % kChannels] = sums[i];
        }
    }
}

/// What blockwise weights add to a group.
struct Blocks {
    /// For each channel, with a vector to spare.
    std::array<const float*, kGroup> scales;
    const int32_t* blockOfWord;
    std::array<float, kMostRows> inputZeros;
};

/// Each word lies within one block, so every step's exact sums are scaled lane by lane.
template <class F, int Rows>
HWY_NOINLINE void sumBlocks(Group<int8_t>& group, const Blocks& blocks, LaneSums<float>& results)
{
    constexpr int kChannels = channelsAtOnce<F>(Rows);
    for (int first = 0; first < kGroup; first += kChannels) {
        Floats sums[Rows * kChannels];
#pragma GCC unroll 16
        for (Floats& sum : sums) {
            sum = splat(0.0F);
        }
        forSteps<F, kChannels>(group, [&](int64_t index, auto fresh) TENSORSTEP_INLINE {
            const int32_t* blockOfLane = blocks.blockOfWord + static_cast<uint64_t>(index) / (F::kStep / kLanes);
            const auto places = hn::IndicesFromVec(Full<float>(), hn::Sub(load(blockOfLane), splat(*blockOfLane)));
#pragma GCC unroll 4
            for (int i = 0; i < kChannels; ++i) {
                const auto weights = fresh(F::weights(group.weights[first + i] + index));
                const Floats scales = hn::TableLookupLanes(load(blocks.scales[first + i] + *blockOfLane), places);
                const Floats weightSums = toFloats(F::addWeights(weights, splat(0)));
#pragma GCC unroll 4
                for (int row = 0; row < Rows; ++row) {
                    Floats exact =
                        toFloats(F::add(F::template inputs<Rows>(group.inputs, row, index), weights, splat(0)));
                    if constexpr (F::kKeepsZeroPoint) {
                        exact = hn::NegMulAdd(weightSums, splat(blocks.inputZeros[row]), exact);
                    }
                    sums[row * kChannels + i] = hn::MulAdd(exact, scales, sums[row * kChannels + i]);
                }
            }
        });
#pragma GCC unroll 16
        for (int i = 0; i < Rows * kChannels; ++i) {
            results[i / kChannels][first + i % kChannels] = sums[i];
        }
    }
}

template <class Vector>
HWY_INLINE auto foldedToGroup(Vector sums)
{
    if constexpr (hn::MaxLanes(hn::DFromV<Vector>()) == kGroup) {
        return sums;
    } else {
        const hn::Half<hn::DFromV<Vector>> half;
        return foldedToGroup(hn::Add(hn::LowerHalf(half, sums), hn::UpperHalf(half, sums)));
    }
}

/// A lane for each channel.
template <class Vector>
HWY_INLINE auto gathered(const std::array<Vector, kGroup>& sums)
{
    const auto merged = [](Vector a, Vector b) TENSORSTEP_INLINE {
        const hn::DFromV<Vector> tag;
        return hn::Add(hn::InterleaveLower(tag, a, b), hn::InterleaveUpper(tag, a, b));
    };
    return foldedToGroup(merged(merged(sums[0], sums[2]), merged(sums[1], sums[3])));
}

/// Calls `sum(group, first row, rows, lane)` to fill the column of the chunk's channels from `first` on.
template <class F, class SumRows>
HWY_INLINE void forGroups(const Chunk& chunk, const uint8_t* const* inputs, int64_t depth, int64_t first, SumRows sum)
{
    const int64_t end = chunk.firstChannel + chunk.channels;
    const int64_t passes = (chunk.rows + F::kManyRows - 1) / F::kManyRows;
    Group<typename F::Weight> group{.length = F::kNibbles ? depth / 2 : depth,
                                    .aheadPerChannel = (kStepBytes<F> + passes - 1) / passes};
    for (int64_t channel = first; channel < first + kLanes; channel += kGroup) {
        group.point(reinterpret_cast<const typename F::Weight*>(chunk.weights), channel, end);
        for (int64_t row = 0; row < chunk.rows; row += F::kManyRows) {
            group.inputs = &inputs[row];
            sum(group, row, std::min<int64_t>(chunk.rows - row, F::kManyRows), channel - first);
        }
    }
}

/// b Σ (x − a) for each row, where b is the weights' zero point.
template <class Input>
std::array<int32_t, Chunk::kMostRows> rowTermsOf(const Chunk& chunk, int64_t depth)
{
    std::array<int32_t, Chunk::kMostRows> terms;
    for (int64_t row = 0; row < chunk.rows; ++row) {
        const auto* input = reinterpret_cast<const Input*>(chunk.inputs[row]);
        terms[row] = chunk.weightZero == 0
                         ? 0
                         : chunk.weightZero *
                               std::accumulate(input, input + depth, static_cast<int32_t>(-depth * chunk.inputZero));
    }
    return terms;
}

template <class F>
void multiplyPlain(const Chunk& chunk, const PlainWeights& weights)
{
    using Sum = typename F::Sum;
    const hn::FixedTag<Sum, kGroup> four;
    const auto rowTerms = rowTermsOf<typename F::Input>(chunk, weights.depth);
    const auto inputs = inputsFor<F>(chunk, weights.depth);
    Column<Sum> column;
    const auto sum = [&](auto& group, int64_t firstRow, int64_t rows, int64_t lane) HWY_ATTR {
        LaneSums<Sum> sums;
        (rows == 1 ? sumGroup<F, 1> : sumGroup<F, F::kManyRows>)(group, sums);
        for (int64_t row = firstRow; row < firstRow + rows; ++row) {
            auto totals = hn::Sub(gathered(sums[row - firstRow]), hn::Set(four, static_cast<Sum>(rowTerms[row])));
            if constexpr (F::kKeepsZeroPoint) {
                totals = hn::Sub(totals, hn::Mul(gathered(sums[kMostRows]), hn::Set(four, chunk.zeroOfRow(row))));
            }
            store(totals, column.row(row) + lane);
        }
    };
    for (int64_t vector = 0; vector * kLanes < chunk.channels; ++vector) {
        forGroups<F>(chunk, inputs.data(), weights.depth, chunk.channelOf(vector, kLanes), sum);
        finishColumn(chunk, column, vector);
    }
}

/// The scales of `channels` channels, as float32.
void readBlockScales(const PlainWeights& weights, int64_t firstChannel, int64_t channels, float* scales)
{
    const int64_t first = firstChannel * weights.blocks;
    const int64_t count = channels * weights.blocks;
    if (weights.blockScales.type() == DataType::Float32) {
        std::copy_n(&weights.blockScales.values<float>()[first], count, scales);
        return;
    }
    const auto* halves = reinterpret_cast<const hwy::float16_t*>(weights.blockScales.bytes().data()) + first;
    forVectors(count, [&](int64_t i, auto access) HWY_ATTR { access.put(access.get(halves + i), scales + i); });
}

template <class F>
void multiplyBlockwise(const Chunk& chunk, const PlainWeights& weights)
{
    const hn::FixedTag<float, kGroup> four;
    std::vector<float> scales(kLanes * weights.blocks + kLanes);
    const auto inputs = inputsFor<F>(chunk, weights.depth);
    Column<float> column;
    const auto sum = [&](Group<int8_t>& group, int64_t firstRow, int64_t rows, int64_t lane) HWY_ATTR {
        Blocks blocks{.blockOfWord = weights.blockOfWord.data()};
        for (int i = 0; i < kGroup; ++i) {
            blocks.scales[i] = &scales[(lane + i) * weights.blocks];
        }
        std::copy_n(&chunk.rowZeros[firstRow], rows, blocks.inputZeros.begin());
        LaneSums<float> sums;
        (rows == 1 ? sumBlocks<F, 1> : sumBlocks<F, F::kManyRows>)(group, blocks, sums);
        for (int64_t row = firstRow; row < firstRow + rows; ++row) {
            store(hn::Mul(gathered(sums[row - firstRow]), hn::Set(four, chunk.rowScales[row])), column.row(row) + lane);
        }
    };
    for (int64_t vector = 0; vector * kLanes < chunk.channels; ++vector) {
        const int64_t first = chunk.channelOf(vector, kLanes);
        readBlockScales(weights, first, std::min(kLanes, chunk.channels), scales.data());
        forGroups<F>(chunk, inputs.data(), weights.depth, first, sum);
        finishColumn(chunk, column, vector);
    }
}

template <class F>
PlainRoutines::Multiply integerRoutine(bool blockwise)
{
    return blockwise ? multiplyBlockwise<F> : multiplyPlain<F>;
}

PlainRoutines::Multiply plainRoutine(DataType weights, DataType factor, bool blockwise)
{
    if (weights == DataType::Float32) {
        return multiplyPlain<Format<FloatProducts>>;
    }
    if (weights == DataType::Int4) {
        if (usesDotProducts()) {
            return integerRoutine<NibbleFormat<QuadProducts>>(blockwise);
        }
        // Words of two vectors may lie in different blocks, and cannot share a sum.
        return blockwise ? multiplyBlockwise<NibbleFormat<SmallQuadProducts>>
                         : multiplyPlain<NibbleFormat<SmallQuadProducts, 2>>;
    }
    return factor == DataType::Int16 ? integerRoutine<Format<PairProducts>>(blockwise)
                                     : integerRoutine<Format<QuadProducts>>(blockwise);
}

template <class F>
void addProduct(const typename F::Weight* matrix, std::span<const typename F::Input> vector,
                std::span<typename F::Sum> sums)
{
    const auto* input = reinterpret_cast<const uint8_t*>(vector.data());
    Group<typename F::Weight> group{.inputs = &input, .length = std::ssize(vector), .aheadPerChannel = kStepBytes<F>};
    for (int64_t first = 0; first < std::ssize(sums); first += kGroup) {
        group.point(matrix, first, std::ssize(sums));
        LaneSums<typename F::Sum> lanes;
        sumGroup<F, 1>(group, lanes);
        std::array<typename F::Sum, kGroup> totals;
        store(gathered(lanes[0]), totals.data());
        for (int64_t i = 0; i < std::min<int64_t>(kGroup, std::ssize(sums) - first); ++i) {
            sums[first + i] += totals[i];
        }
    }
}

} // namespace

const PlainRoutines* plain()
{
    static constexpr PlainRoutines kRoutines{plainRoutine, addProduct<Format<FloatProducts>>,
                                             addProduct<Format<PairProducts>>};
    return &kRoutines;
}
#else
const PlainRoutines* plain()
{
    return nullptr;
}
#endif
} // namespace tensorstep::kernels::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorstep::kernels::simd {

HWY_EXPORT(plain);

const PlainRoutines* plainRoutines()
{
    return HWY_DYNAMIC_DISPATCH(plain)();
}

} // namespace tensorstep::kernels::simd
#endif
