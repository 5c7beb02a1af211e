#include "core/scenario/edit.h"

#include "core/runtime/elements.h"

namespace tensorstep {

Edit elementEdit(TensorId id, const Tensor& current, int64_t element, const Tensor& scalar)
{
    require(element >= 0 && element < current.count(), "there is no element {} in shape {}", element, current.shape());
    if (current.type() == DataType::String) {
        std::vector<std::string_view> strings = current.strings();
        strings[element] = scalar.stringAt(0);
        return {id, Tensor::ofStrings(current.shape(), strings)};
    }
    const int bits = bitsOf(current.type());
    const int64_t offset = element * bits / 8;
    if (bits >= 8) {
        return {.tensor = id, .patches = {{offset, std::string(asText(scalar.bytes()))}}};
    }
    // Its neighbours share the byte.
    Tensor byte = Tensor::copyOf(current.type(), {8 / bits}, current.bytes().subspan(offset));
    setInteger(byte, element % (8 / bits), integerAt(scalar, 0));
    return {.tensor = id, .patches = {{offset, std::string(asText(byte.bytes()))}}};
}

std::vector<Edit> changedEdits(const std::vector<Edit>& before, const std::vector<Edit>& after)
{
    // Edits lie over one another, so from the first difference on none is as it was.
    const auto [removed, added] = std::ranges::mismatch(before, after);
    std::vector<Edit> changed(removed, before.end());
    changed.insert(changed.end(), added, after.end());
    return changed;
}

} // namespace tensorstep
