// Convolutions, FULLY_CONNECTED and BATCH_MATMUL: a bias plus a sum of products.

#include "core/analysis/explain/subject.h"
#include "core/base/text.h"
#include "core/kernels/support/contraction_scheme.h"
#include "core/kernels/support/hybrid.h"

#include <cmath>

namespace tensorstep::explaining {
namespace {

using namespace kernels;

class ContractionExplainer {
public:
    ContractionExplainer(const Subject& subject, Node& node, Derivation& derivation)
        : subject_(&subject), node_(&node), derivation_(&derivation), contraction_(contractionOf(node))
    {
        require(contraction_.output == subject.output.shape(), "an operand has changed since the node ran");
        channel_ = subject.element() % contraction_.channels();
        const Contraction::Run offset = contraction_.forChannel(channel_);
        for (const Contraction::Run& run : contraction_.runsAt(subject.element() / contraction_.channels())) {
            for (int64_t i = 0; i < contraction_.depth; ++i) {
                products_.push_back({run.input + offset.input + i * contraction_.step.input,
                                     run.weight + offset.weight + i * contraction_.step.weight});
            }
        }
    }

    /// Returns the magnitude of a float sum.
    double explain()
    {
        derivation_->termCount = std::ssize(products_);
        if (hasBias()) {
            derivation_->operands.push_back(subject_->operand(contraction_.biasOperand, channel_));
        }
        if (isInteger(input().type())) {
            explainIntegers();
            return 0;
        }
        return isFloat(weights().type()) ? explainFloats() : explainHybrid();
    }

private:
    const Tensor& input() const { return node_->input(contraction_.inputOperand); }
    const Tensor& weights() const { return node_->input(contraction_.weightsOperand); }
    bool hasBias() const { return node_->hasInput(contraction_.biasOperand); }
    std::string productCount() const { return countOf(std::ssize(products_), "product"); }

    void addStep(const char* name, const std::string& formula, const auto& value)
    {
        derivation_->steps.push_back({name, formula, fmt::format("{}", value)});
    }

    /// `write` gives a product's formula and value.
    void listTerms(const std::vector<double>& sizes,
                   const std::function<std::pair<std::string, std::string>(const Contraction::Run&)>& write)
    {
        for (const size_t i : largestFirst(sizes, subject_->request.mostTerms)) {
            auto [formula, value] = write(products_[i]);
            derivation_->terms.push_back({{subject_->operand(contraction_.inputOperand, products_[i].input),
                                           subject_->operand(contraction_.weightsOperand, products_[i].weight)},
                                          std::move(formula),
                                          std::move(value)});
        }
    }

    /// Lists the products of two integer factors, each with its zero point, and returns them in order.
    std::vector<int64_t> listIntegerProducts(const std::function<int64_t(int64_t)>& inputAt, int64_t inputZero,
                                             const std::function<int64_t(int64_t)>& weightAt, int64_t weightZero)
    {
        const auto productOf = [&](const Contraction::Run& at) {
            return (inputAt(at.input) - inputZero) * (weightAt(at.weight) - weightZero);
        };
        std::vector<int64_t> values;
        std::vector<double> sizes;
        for (const Contraction::Run& at : products_) {
            values.push_back(productOf(at));
            sizes.push_back(std::abs(static_cast<double>(values.back())));
        }
        listTerms(sizes, [&](const Contraction::Run& at) {
            return std::pair(centredText(inputAt(at.input), inputZero) + " × " +
                                 centredText(weightAt(at.weight), weightZero),
                             std::to_string(productOf(at)));
        });
        return values;
    }

    void explainIntegers()
    {
        // BATCH_MATMUL to int32 returns the plain sums.
        const bool plain = subject_->output.type() == DataType::Int32;
        const IntegerScheme scheme = plain ? IntegerScheme() : integerSchemeOf(*node_, contraction_);
        uint64_t total = 0;
        for (const int64_t product :
             listIntegerProducts([&](int64_t i) { return integerAt(input(), i); }, scheme.inputZero,
                                 [&](int64_t i) { return integerAt(weights(), i); }, scheme.weightZero)) {
            total += product;
        }
        auto accumulator = static_cast<int64_t>(total);
        addStep("Accumulator", "the sum of " + productCount(), accumulator);
        if (plain) {
            derivation_->summary = "The sum of input × weight, in integers.";
            derivation_->recomputed = subject_->integerResult(accumulator);
            return;
        }
        derivation_->summary = "The sum of (input − zero point) × weight, plus the bias, rescaled to the output.";
        if (hasBias()) {
            const auto biased = static_cast<int64_t>(total + scheme.biases[channel_]);
            addStep("Bias", sumText(accumulator, scheme.biases[channel_]), biased);
            accumulator = biased;
        }
        if (const auto wrapped = static_cast<int32_t>(accumulator); !scheme.wide && wrapped != accumulator) {
            addStep("Overflow", "the accumulator wraps at 32 bits", wrapped);
            accumulator = wrapped;
        }
        derivation_->recomputed = subject_->integerResult(addRequantization(*derivation_, scheme.requantizers[channel_],
                                                                            "input scale × weight scale / output scale",
                                                                            accumulator, scheme.wide));
    }

    double explainFloats()
    {
        const std::span<const float> inputs = input().values<float>();
        const std::span<const float> factors = weights().values<float>();
        float sum = 0;
        double magnitude = 0;
        std::vector<double> sizes;
        for (const Contraction::Run& at : products_) {
            sum += inputs[at.input] * factors[at.weight];
            magnitude += sizes.emplace_back(std::abs(inputs[at.input] * factors[at.weight]));
        }
        listTerms(sizes, [&](const Contraction::Run& at) {
            return std::pair(fmt::format("{} × {}", inputs[at.input], factors[at.weight]),
                             fmt::format("{}", inputs[at.input] * factors[at.weight]));
        });
        derivation_->summary = "The sum of input × weight, plus the bias.";
        addStep("Accumulator", "the sum of " + productCount(), sum);
        return magnitude + finishFloat(sum, Activation::None);
    }

    /// The input row that the products read, whose range sets its scale.
    RowScale rowScaleOf(const HybridScheme& scheme) const
    {
        const std::span<const float> values = input().values<float>();
        if (products_.empty()) {
            return {};
        }
        std::vector<float> row;
        if (contraction_.sliding) {
            const auto image =
                values.subspan(products_[0].input / scheme.rowLength * scheme.rowLength, scheme.rowLength);
            row.assign(image.begin(), image.end());
        } else {
            std::ranges::transform(products_, std::back_inserter(row),
                                   [&](const Contraction::Run& at) { return values[at.input]; });
        }
        std::vector<int8_t> stored(row.size());
        return quantizeRow(row, scheme.asymmetric, stored);
    }

    double explainHybrid()
    {
        const HybridScheme scheme = hybridSchemeOf(*node_, contraction_);
        const RowScale row = rowScaleOf(scheme);
        const std::span<const float> inputs = input().values<float>();
        const bool mislabelled = weights().type() == DataType::UInt8;
        const Tensor factors = mislabelled ? signedWeights(weights()) : weights();
        const std::vector<int64_t> products =
            listIntegerProducts([&](int64_t i) { return int64_t{row.quantize(inputs[i])}; }, row.zeroPoint,
                                [&](int64_t i) { return integerAt(factors, i); }, 0);
        std::vector<int64_t> sums(scheme.blocks);
        const auto scaleOf = [&](int64_t block) { return scheme.weightScale(channel_, block); };
        double magnitude = 0;
        for (int64_t i = 0; i < std::ssize(products); ++i) {
            const int64_t block = i / (std::ssize(products) / scheme.blocks);
            sums[block] += products[i];
            magnitude += std::abs(static_cast<double>(products[i]) * scaleOf(block) * row.scale);
        }
        float total = 0;
        for (int64_t block = 0; block < scheme.blocks; ++block) {
            total += static_cast<float>(sums[block]) * scaleOf(block);
        }
        derivation_->summary = "A hybrid kernel: it quantizes the float inputs to int8, sums their products with the "
                               "weights in integers, and scales the sum back.";
        addStep("Input scale", fmt::format("from the input's range, with the zero point {}", row.zeroPoint), row.scale);
        if (scheme.blocks == 1) {
            addStep("Accumulator", "the sum of " + productCount(), sums[0]);
            addStep("Weight scale", fmt::format("{} × {}", sums[0], scaleOf(0)), total);
        } else {
            addStep("Accumulator", fmt::format("{} in {} blocks, each times its scale", productCount(), scheme.blocks),
                    total);
        }
        addStep("Rescaled", fmt::format("{} × {}", total, row.scale), total * row.scale);
        return magnitude + finishFloat(total * row.scale,
                                       contraction_.sliding ? Activation::None : fusedActivation(node_->options()));
    }

    /// `curve` is for the activations that are no clamp. Returns the magnitude of the bias.
    double finishFloat(float sum, Activation curve)
    {
        const FloatScheme scheme = floatSchemeOf(*node_, contraction_);
        const float bias = scheme.biases[channel_];
        if (hasBias()) {
            addStep("Bias", fmt::format("{} + {}", sum, bias), sum + bias);
        }
        float result = scheme.finish(sum, channel_);
        if (curve == Activation::Tanh) {
            result = std::tanh(result);
        } else if (curve == Activation::SignBit) {
            result = std::signbit(result) ? 1 : 0;
        }
        addActivation(*derivation_, node_->options(), fmt::format("{}", sum + bias), fmt::format("{}", result));
        derivation_->recomputed = Tensor::of<float>({1}, {result});
        return std::abs(bias);
    }

    const Subject* subject_;
    Node* node_;
    Derivation* derivation_;
    Contraction contraction_;
    int64_t channel_ = 0;
    /// The two elements of each product, in the order in which the reference kernel sums them.
    std::vector<Contraction::Run> products_;
};

} // namespace

bool explainContraction(const Subject& subject, Derivation& derivation, double& magnitude)
{
    if (!isContraction(subject.model->codeOf(subject.id))) {
        return false;
    }
    if (subject.options().integer("weights_format") != 0) {
        throw NotCovered("its weights are shuffled");
    }
    if (kernels::misreadsSparseWeights(subject.op(), subject.inputInfo(1), subject.numerics)) {
        throw NotCovered(
            fmt::format("under {} numerics its sparse weights are misread as dense ones", toString(subject.numerics)));
    }
    subject.inspect([&](Node& node) { magnitude = ContractionExplainer(subject, node, derivation).explain(); });
    return true;
}

} // namespace tensorstep::explaining
