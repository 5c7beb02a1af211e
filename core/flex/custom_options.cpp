#include "core/flex/custom_options.h"

#include "core/base/text.h"
#include "core/flex/proto/node_def.h"

namespace tensorstep {
namespace {

using Kind = CustomOptionsView::Kind;

CustomOptionsView describeBytes(ByteSpan bytes)
{
    constexpr size_t kRowBytes = 16;
    constexpr size_t kShownBytes = 128;
    if (bytes.empty()) {
        return {};
    }
    CustomOptionsView view{Kind::Bytes, {{"size", formatBytes(std::ssize(bytes))}}};
    for (size_t offset = 0; offset < std::min(bytes.size(), kShownBytes); ++offset) {
        if (offset % kRowBytes == 0) {
            view.rows.push_back({fmt::format("0x{:02x}", offset)});
        }
        view.rows.back().value += fmt::format("{}{:02x}", offset % kRowBytes == 0 ? "" : " ", bytes[offset]);
    }
    if (bytes.size() > kShownBytes) {
        view.rows.back().value += " …";
    }
    return view;
}

CustomOptionsView describeNodeDef(ByteSpan bytes)
{
    try {
        const NodeDef def = decodeNodeDef(bytes);
        CustomOptionsView view{Kind::NodeDef, {{"TensorFlow operator", printable(def.op)}}};
        for (const Attribute& attribute : def.attributes) {
            view.rows.push_back({printable(attribute.name), toString(attribute)});
        }
        return view;
    } catch (const Error& error) {
        CustomOptionsView view = describeBytes(bytes);
        view.problem = error.what();
        return view;
    }
}

} // namespace

CustomOptionsView describeCustomOptions(const Model& model, NodeId id)
{
    const ByteSpan bytes = model.at(id).customOptions;
    if (model.codeOf(id).isFlex()) {
        return describeNodeDef(bytes);
    }
    const std::optional<Options> map = bytes.empty() ? std::nullopt : decodeFlexBufferMap(bytes);
    if (!map) {
        return describeBytes(bytes);
    }
    CustomOptionsView view{Kind::FlexBufferMap};
    for (const Options::Field& field : map->fields()) {
        view.rows.push_back({printable(field.name), toString(field)});
    }
    return view;
}

} // namespace tensorstep
