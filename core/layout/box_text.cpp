#include "core/layout/box_text.h"

#include "core/base/nested_text.h"
#include "core/base/text.h"
#include "core/model/links.h"
#include "core/model/names.h"
#include "core/model/operator_description.h"
#include "core/runtime/constants.h"
#include "core/runtime/elements.h"

#include <cmath>

namespace tensorstep::layout {
namespace {

constexpr size_t kNameLength = 36;
constexpr size_t kLongestValues = 44;
constexpr size_t kTagLength = 18;
/// Of each kind: subgraphs, options, weights.
constexpr size_t kMaxRows = 8;
constexpr size_t kMaxMemberRows = 4;
/// Indices and paddings come in greater numbers than floats, and are shorter.
constexpr int64_t kMostIndices = 8;
constexpr int64_t kMostReals = 4;
constexpr double kMinWidth = 104;
constexpr double kTagHeight = 18;

using Rows = std::vector<BoxText::Row>;

bool startsCharacter(char byte)
{
    return (static_cast<uint8_t>(byte) & 0xC0) != 0x80;
}

std::string nameOf(const Model& model, TensorId id, size_t length)
{
    // Every tag shows its tensor's name, so a huge one must not be read in full.
    constexpr size_t kLongestName = 1024;
    const std::string_view name = shownNameOf(model, id).substr(0, kLongestName);
    // Converters join the names of fused operators with semicolons.
    const std::string_view first = name.size() > length ? name.substr(0, name.find(';')) : name;
    return first.empty() ? fmt::format("t{}", id.tensor) : shortened(printable(first), length);
}

void appendSome(Rows& rows, Rows added, size_t most = kMaxRows)
{
    if (added.size() > most) {
        added[most - 1] = {fmt::format("and {} more", added.size() - most + 1)};
        added.resize(most);
    }
    std::ranges::move(added, std::back_inserter(rows));
}

Rows callRows(const Model& model, const Operator& op)
{
    Rows rows;
    for (const int called : calledSubgraphs(model, op)) {
        rows.push_back({.label = fmt::format("subgraph {}", called),
                        .value = shortened(printable(model.subgraphs[called].name), kNameLength) + " ›",
                        .subgraph = called});
    }
    return rows;
}

Rows optionRows(const Operator& op)
{
    Rows rows;
    const std::optional<Options> custom =
        op.customOptions.empty() ? std::nullopt : decodeFlexBufferMap(op.customOptions);
    for (const Options::Field& field : (custom ? *custom : op.options).fields()) {
        if (field.name != "fused_activation_function" && (custom || !isUnset(op, field))) {
            rows.push_back({shortened(printable(field.name), kNameLength), shortened(toString(field), kTagLength)});
        }
    }
    return rows;
}

/// "= 0.5" or "= [1, 2]", in real values; empty for anything that is better told by its shape.
std::string elementsLabel(const Model& model, const TensorInfo& info)
{
    const Quantization& quantization = info.quantization;
    const bool isScaled = isInteger(info.type) && quantization.scale() != 0;
    const bool isReal = isFloat(info.type) || isScaled;
    if (info.data.empty() || info.sparsity || info.isVariable || !isNumeric(info.type) || isComplex(info.type) ||
        quantization.isPerChannel() || quantization.blocks ||
        info.shape.count() > (isReal ? kMostReals : kMostIndices)) {
        return {};
    }
    const Tensor value = constantValue(info, model.storage);
    const std::string text = nestedText(info.shape, [&](int64_t i) {
        const double number = numberAt(value, i);
        return isReal ? fmt::format("{:.4g}",
                                    isScaled ? quantization.scale() * (number - quantization.zeroPoint()) : number)
                      : elementText(value, i);
    });
    return text.size() > kLongestValues ? "" : "= " + text;
}

Rows weightRows(const BoxWriter& writer, int node)
{
    const Subgraph& subgraph = writer.model.subgraphs[writer.subgraph];
    const Operator& op = subgraph.operators[node];
    const OperatorDescription description = descriptionOf(writer.model.operatorCodes[op.code], op.options);
    Rows rows;
    for (int operand = 0; operand < std::ssize(op.inputs); ++operand) {
        const int tensor = op.inputs[operand];
        if (tensor < 0 || writer.graph.sourceOfTensor[tensor] >= 0) {
            continue;
        }
        const int origin = writer.graph.originOfTensor[tensor];
        const TensorInfo& read = subgraph.tensors[tensor];
        const TensorInfo& stored = subgraph.tensors[origin];
        // Any other chain may reorder or round the stored elements.
        const bool isWidened = stored.type == DataType::Float16 && read.type == DataType::Float32 &&
                               stored.shape.rank() <= 1 && stored.shape == read.shape;
        const std::string elements = origin == tensor || isWidened ? elementsLabel(writer.model, stored) : "";
        std::string value = elements.empty() ? shortened(shapeLabel(read), kNameLength) : elements;
        if (origin != tensor) {
            value += fmt::format(" from {}{}", stored.sparsity ? "sparse " : "", stored.type);
        }
        rows.push_back({description.inputName(operand), std::move(value), origin, -1, !elements.empty()});
    }
    return rows;
}

BoxText operatorText(const BoxWriter& writer, int node)
{
    const Subgraph& subgraph = writer.model.subgraphs[writer.subgraph];
    const Operator& op = subgraph.operators[node];
    BoxText text{.title = shortened(writer.model.operatorCodes[op.code].name(), kNameLength),
                 .corner = fmt::format("#{}", node)};
    if (op.options.integer("fused_activation_function") != 0) {
        text.chip = toString(*op.options.find("fused_activation_function"));
    }
    if (writer.details.names && !op.outputs.empty() && op.outputs[0] >= 0) {
        text.rows.push_back({nameOf(writer.model, {writer.subgraph, op.outputs[0]}, kNameLength)});
    }
    appendSome(text.rows, callRows(writer.model, op));
    if (writer.details.options) {
        appendSome(text.rows, optionRows(op));
    }
    if (writer.details.weights) {
        appendSome(text.rows, weightRows(writer, node));
    }
    return text;
}

/// Lists the groups inside; for a fold, those inside one copy.
BoxText groupText(const BoxWriter& writer, int box)
{
    const Outline& outline = writer.outline;
    const int index = writer.graph.boxes[box].index;
    const Grouping::Group& group = writer.grouping.groups[index];
    BoxText text{.title = shortened(group.name, kNameLength),
                 .rows = {{countOf(std::ssize(writer.graph.nodesOfBox[box]), "operator")}}};
    const int listed = group.copies > 0 ? outline.members[outline.inside(index)[0]].group : index;
    Rows parts;
    for (const int member : listed >= 0 ? outline.inside(listed) : std::span<const int>()) {
        if (const int inner = outline.members[member].group; inner >= 0) {
            const char* label = !parts.empty() ? "" : group.copies > 0 ? "each holds" : "holds";
            parts.push_back({label, shortened(writer.grouping.groups[inner].name, kNameLength)});
        }
    }
    appendSome(text.rows, std::move(parts), kMaxMemberRows);
    return text;
}

} // namespace

double GlyphWidths::widthOf(std::string_view text) const
{
    double width = 0;
    for (const char byte : text) {
        const auto code = static_cast<uint8_t>(byte);
        // Two-byte characters, "×" among them, are about as wide as Latin ones.
        width += code < 0x80 ? ascii[code] : code >= 0xE0 ? other : startsCharacter(byte) ? ascii['+'] : 0;
    }
    return width;
}

BoxText BoxWriter::textOf(int box) const
{
    const int index = graph.boxes[box].index;
    switch (graph.boxes[box].kind) {
    case BoxKind::Operator: return operatorText(*this, index);
    case BoxKind::Group: return groupText(*this, box);
    case BoxKind::Tag: return {.title = nameOf(model, {subgraph, index}, kTagLength)};
    case BoxKind::Input:
    case BoxKind::Output: break;
    }
    const TensorId port{subgraph, index};
    return {.title = nameOf(model, port, kNameLength), .corner = toString(model.at(port).type)};
}

Size sizeOf(BoxKind kind, const BoxText& text, const TextWidths& widths)
{
    // Even widths keep borders on whole pixels.
    const auto padded = [](double width) { return 2 * std::ceil(width / 2 + kSidePadding); };
    if (kind == BoxKind::Tag) {
        return {padded(widths.small.widthOf(text.title)), kTagHeight};
    }
    double width = widths.title.widthOf(text.title) + kWordGap + widths.small.widthOf(text.corner);
    if (!text.chip.empty()) {
        width += kWordGap + widths.small.widthOf(text.chip) + 2 * kChipPadding;
    }
    for (const BoxText::Row& row : text.rows) {
        width = std::max(width, widths.small.widthOf(row.label) + 2 * kWordGap + widths.small.widthOf(row.value));
    }
    const double rows = text.rows.empty() ? 0 : 2 * kRowsPadding + kRowHeight * static_cast<double>(text.rows.size());
    return {std::max(kMinWidth, padded(width)), kTitleHeight + 2 * std::ceil(rows / 2)};
}

Rect rowRect(const Rect& box, int row)
{
    const double top = box.top + kTitleHeight + kRowsPadding + row * kRowHeight;
    return {box.left, top, box.right, top + kRowHeight};
}

std::string shapeLabel(const TensorInfo& info)
{
    return toCompactString(info.shapeSignature.empty() ? info.shape : info.shapeSignature);
}

std::string shortened(std::string text, size_t characters)
{
    if (text.size() <= characters || static_cast<size_t>(std::ranges::count_if(text, startsCharacter)) <= characters) {
        return text;
    }
    size_t start = text.size();
    for (size_t kept = 1; kept < characters;) {
        kept += startsCharacter(text[--start]) ? 1 : 0;
    }
    return "…" + text.substr(start);
}

} // namespace tensorstep::layout
