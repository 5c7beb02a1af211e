#include "core/flex/tensorflow/operation.h"

#include "core/base/text.h"
#include "core/flex/proto/wire.h"

namespace tensorstep::flex {
namespace {

// Field numbers of OpDef and of the ArgDef and AttrDef inside it.
constexpr uint32_t kInputs = 2;
constexpr uint32_t kAttributes = 4;
constexpr uint32_t kName = 1;
constexpr uint32_t kDefault = 3;
constexpr uint32_t kFixedType = 3;
constexpr uint32_t kTypeAttribute = 4;
constexpr uint32_t kCountAttribute = 5;
constexpr uint32_t kTypeListAttribute = 6;

/// The attributes that the operator declares: converters add others.
std::vector<Attribute> declaredAttributes(const NodeDef& def, std::string_view definition)
{
    std::vector<Attribute> attributes;
    std::vector<std::string> missing;
    forEachBytes(definition, kAttributes, [&](std::string_view declared) {
        const std::string_view name = bytesIn(declared, kName);
        if (const Attribute* attribute = def.find(name)) {
            attributes.push_back(*attribute);
        } else if (bytesIn(declared, kDefault).empty()) {
            missing.emplace_back(name);
        }
    });
    if (!missing.empty()) {
        throw Error(lacksAttributes(def, missing));
    }
    return attributes;
}

/// One declared input may stand for any number of tensors.
void appendTypes(std::vector<TfType>& types, const NodeDef& def, std::string_view input, int inputCount)
{
    if (const std::string_view name = bytesIn(input, kTypeListAttribute); !name.empty()) {
        if (const Attribute* list = def.find(name)) {
            for (const Attribute::Item& item : list->items) {
                types.push_back(std::holds_alternative<TfType>(item) ? std::get<TfType>(item) : TfType::Invalid);
            }
        }
        return;
    }
    const std::string_view typeName = bytesIn(input, kTypeAttribute);
    const std::string_view countName = bytesIn(input, kCountAttribute);
    const int64_t count = countName.empty() ? 1 : def.get<int64_t>(countName, 1);
    require(countName.empty() || (count >= 0 && count <= inputCount), "attribute {} is {}, but it has {}", countName,
            count, countOf(inputCount, "input"));
    types.insert(types.end(), count,
                 typeName.empty() ? static_cast<TfType>(integerIn(input, kFixedType))
                                  : def.get<TfType>(typeName, TfType::Invalid));
}

} // namespace

Operation::Operation(const NodeDef& def, std::string_view definition, int inputCount, int outputCount)
    : name_(bytesIn(definition, kName)), attributes_(declaredAttributes(def, definition)), outputCount_(outputCount)
{
    forEachBytes(definition, kInputs,
                 [&](std::string_view input) { appendTypes(inputTypes_, def, input, inputCount); });
    require(std::ssize(inputTypes_) == inputCount, "it has {}, but TensorFlow's {} takes {}",
            countOf(inputCount, "input"), name_, inputTypes_.size());
}

void Operation::put(foreign::Message& request) const
{
    request.put(name_);
    request.put(attributes_.size());
    for (const Attribute& attribute : attributes_) {
        request.put(attribute.name);
        request.put(attribute.encoded);
    }
    request.put(outputCount_);
}

} // namespace tensorstep::flex
