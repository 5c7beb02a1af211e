#include "core/targets/flex_alternatives.h"

namespace tensorstep::targets {
namespace {

struct BuiltinWay {
    /// TensorFlow's name; with a final '*', the start of several.
    std::string_view op;
    std::string_view way;
};

/// tests/bench/flex_alternatives.py converts each of these, and holds it against the operator.
constexpr std::array kFormulas{
    BuiltinWay{"Acos", "tf.atan2(tf.sqrt(1 - x * x), x)"},
    BuiltinWay{"Acosh", "tf.math.log(x + tf.sqrt(x * x - 1))"},
    BuiltinWay{"Asin", "tf.atan2(x, tf.sqrt(1 - x * x))"},
    BuiltinWay{"Asinh", "tf.math.log(x + tf.sqrt(x * x + 1))"},
    BuiltinWay{"Atan", "tf.atan2(x, tf.ones_like(x))"},
    BuiltinWay{"Atanh", "0.5 * tf.math.log((1 + x) / (1 - x))"},
    BuiltinWay{"Cosh", "0.5 * (tf.exp(x) + tf.exp(-x))"},
    BuiltinWay{"Erf", "tf.tanh(1.12838 * x + 0.10091 * x * x * x)"},
    BuiltinWay{"Erfc", "1 - tf.tanh(1.12838 * x + 0.10091 * x * x * x)"},
    BuiltinWay{"Expm1", "tf.exp(x) - 1"},
    BuiltinWay{"IsFinite", "tf.abs(x) <= 3.4028e38"},
    BuiltinWay{"IsInf", "tf.abs(x) > 3.4028e38"},
    BuiltinWay{"IsNan", "tf.not_equal(x, x)"},
    BuiltinWay{"Log1p", "tf.math.log(1 + x)"},
    BuiltinWay{"Reciprocal", "1 / x"},
    BuiltinWay{"Selu", "1.0507 * (tf.nn.relu(x) + 1.67326 * (tf.exp(tf.minimum(x, 0.0)) - 1))"},
    BuiltinWay{"Sinh", "0.5 * (tf.exp(x) - tf.exp(-x))"},
    BuiltinWay{"Softplus", "tf.nn.relu(x) + tf.math.log(1 + tf.exp(-tf.abs(x)))"},
    BuiltinWay{"Softsign", "x / (1 + tf.abs(x))"},
    BuiltinWay{"Tan", "tf.sin(x) / tf.cos(x)"}};

constexpr std::array kRewrites{
    BuiltinWay{"TensorList*", "Lists come from loops over a length or batch that is not fixed. Give the input a fixed "
                              "batch size, and the recurrent layer unroll=True or a fixed length."},
    BuiltinWay{"Conv2D", "A builtin convolution needs data_format='channels_last' and a known number of channels."},
    BuiltinWay{"DepthwiseConv2dNative", "A builtin depthwise convolution needs data_format='channels_last'."},
    BuiltinWay{"MaxPool3D", "Reshape to four axes and call tf.nn.max_pool2d twice: over height and width, then depth."},
    BuiltinWay{"AvgPool3D", "Reshape to four axes and call tf.nn.avg_pool2d twice: over height and width, then depth."},
    BuiltinWay{"ExtractImagePatches", "For patches that do not overlap, use tf.nn.space_to_depth(x, size); for others, "
                                      "tf.nn.conv2d with an identity matrix as its weights."},
    BuiltinWay{"CropAndResize", "For a fixed number of boxes, slice each and call tf.image.resize."},
    BuiltinWay{"CombinedNonMaxSuppression", "Take each box's best class, and call tf.image.non_max_suppression for one "
                                            "picture; or suppress in the application."},
    BuiltinWay{"ResizeBicubic", "Call tf.image.resize with method='bilinear' or 'nearest'."},
    BuiltinWay{"ResizeArea", "For a whole factor, use tf.nn.avg_pool2d; else tf.image.resize with method='bilinear'."},
    BuiltinWay{"ScaleAndTranslate", "Call tf.image.resize with method='bilinear' and antialias=False."},
    BuiltinWay{"MatrixBandPart", "Multiply by a constant mask, such as np.tril(np.ones((n, n), np.float32))."},
    BuiltinWay{"Roll", "Join two slices: tf.concat([x[-shift:], x[:-shift]], 0), on the axis that rolls."},
    BuiltinWay{"Einsum", "Write it as tf.transpose, tf.reshape and tf.matmul."},
    BuiltinWay{"ClipByValue", "Write it as tf.minimum(tf.maximum(x, low), high)."},
    BuiltinWay{"FusedBatchNorm*", "Call the layer with training=False, so that it folds into the weights."},
    BuiltinWay{"TensorScatterAdd", "Write it as x + tf.scatter_nd(indices, updates, x.shape)."},
    BuiltinWay{"TensorScatterUpdate", "Scatter ones with tf.scatter_nd for a mask, and choose by it between x and "
                                      "tf.scatter_nd(indices, updates, x.shape)."},
    BuiltinWay{"MaxPoolWithArgmax", "Use tf.nn.max_pool2d; to unpool, compare x with the pooled values resized by "
                                    "method='nearest'."},
    BuiltinWay{"ParseExample*", "Export a signature that takes the tensors themselves, not serialized examples."},
    BuiltinWay{"Decode*", "Decode in the application, and export a signature that takes the numbers."},
    BuiltinWay{"String*", "Prepare the text in the application, and export a signature that takes token ids."}};

std::string_view wayFor(std::span<const BuiltinWay> ways, std::string_view op)
{
    const auto found = std::ranges::find_if(ways, [op](const BuiltinWay& each) {
        return each.op.ends_with('*') ? op.starts_with(each.op.substr(0, each.op.size() - 1)) : op == each.op;
    });
    return found == ways.end() ? "" : found->way;
}

} // namespace

std::string builtinWayFor(const Model& model, NodeId id)
{
    constexpr int kMostBuiltinAxes = 5;
    const std::string op = model.codeOf(id).customName.substr(std::string_view("Flex").size());
    if (const std::string_view formula = wayFor(kFormulas, op); !formula.empty()) {
        return op.starts_with("Erf")
                   ? fmt::format("For a GELU, call tf.nn.gelu, which is builtin; else {} is within 0.0004.", formula)
                   : fmt::format("Write it as {}.", formula);
    }
    bool hasManyAxes = false;
    for (const auto* operands : {&model.at(id).inputs, &model.at(id).outputs}) {
        for (const int tensor : *operands) {
            const TensorInfo* info = tensor < 0 ? nullptr : &model.at(TensorId{id.subgraph, tensor});
            if (info != nullptr && isFloat(info->type) && info->type != DataType::Float32) {
                return fmt::format(
                    "It computes in {}, which builtin operators do not: build the model in float32{}.", info->type,
                    info->type == DataType::Float64 ? ", NumPy constants too" : ", without a mixed-precision policy");
            }
            hasManyAxes = hasManyAxes || (info != nullptr && info->shape.rank() > kMostBuiltinAxes);
        }
    }
    if (const std::string_view rewrite = wayFor(kRewrites, op); !rewrite.empty() || !hasManyAxes) {
        return std::string(rewrite);
    }
    return "It has more axes than the builtin operator takes: merge those that stay together with tf.reshape.";
}

} // namespace tensorstep::targets
