#include "core/model/flat/schema.h"

#include "core/base/error.h"

#include <compression_bfbs_generated.h>
#include <conversion_bfbs_generated.h>
#include <flatbuffers/reflection.h>
#include <litertlm_bfbs_generated.h>
#include <metadata_bfbs_generated.h>
#include <tflite_bfbs_generated.h>

#include <algorithm>

namespace tensorstep::flat {
namespace {

Kind kindOf(reflection::BaseType type)
{
    switch (type) {
    case reflection::Bool: return Kind::Bool;
    case reflection::Byte:
    case reflection::Short:
    case reflection::Int:
    case reflection::Long: return Kind::Signed;
    case reflection::Float:
    case reflection::Double: return Kind::Float;
    case reflection::String: return Kind::String;
    case reflection::Obj: return Kind::Table;
    case reflection::Union: return Kind::Union;
    default: return Kind::Unsigned;
    }
}

std::vector<std::string_view> wordsOf(std::string_view text)
{
    std::vector<std::string_view> words;
    for (size_t begin = 0; begin < text.size();) {
        const size_t end = std::min(text.find(' ', begin), text.size());
        words.push_back(text.substr(begin, end - begin));
        begin = end + 1;
    }
    return words;
}

class Schema {
public:
    explicit Schema(const uint8_t* binary)
    {
        const reflection::Schema& schema = *reflection::GetSchema(binary);
        tables_.resize(schema.objects()->size());
        enums_.resize(schema.enums()->size());
        for (uint32_t i = 0; i < tables_.size(); ++i) {
            tables_[i] = convert(*schema.objects()->Get(i));
            if (schema.objects()->Get(i) == schema.root_table()) {
                root_ = i;
            }
        }
        for (uint32_t i = 0; i < enums_.size(); ++i) {
            for (const reflection::EnumVal* value : *schema.enums()->Get(i)->values()) {
                const reflection::Type* member = value->union_type();
                const bool isTable = member != nullptr && member->base_type() == reflection::Obj;
                enums_[i].values.push_back(
                    {value->name()->string_view(), value->value(), isTable ? &tables_[member->index()] : nullptr});
            }
        }
    }

    const TableType& root() const { return tables_[root_]; }

private:
    TableType convert(const reflection::Object& object) const
    {
        const std::string_view name = object.name()->string_view();
        TableType table{.name = name.substr(name.rfind('.') + 1),
                        .fields = std::vector<Field>(object.fields()->size())};
        for (const reflection::Field* field : *object.fields()) {
            table.fields[field->id()] = convert(*field);
        }
        if (const auto* users =
                object.attributes() != nullptr ? object.attributes()->LookupByKey("used_by") : nullptr) {
            table.usedBy = wordsOf(users->value()->string_view());
        }
        return table;
    }

    Field convert(const reflection::Field& source) const
    {
        const reflection::Type& type = *source.type();
        const bool isVector = type.base_type() == reflection::Vector;
        const reflection::BaseType element = isVector ? type.element() : type.base_type();
        Field field{.name = source.name()->string_view(),
                    .slot = source.id(),
                    .kind = kindOf(element),
                    .width = static_cast<int>(flatbuffers::GetTypeSize(element)),
                    .isVector = isVector,
                    .defaultInteger = source.default_integer(),
                    .defaultReal = source.default_real()};
        if (field.kind == Kind::Table) {
            field.table = &tables_[type.index()];
        } else if (type.index() >= 0) {
            field.values = &enums_[type.index()];
        }
        return field;
    }

    std::vector<TableType> tables_;
    std::vector<EnumType> enums_;
    size_t root_ = 0;
};

template <class Embedded>
ByteSpan binaryOf()
{
    // A copy, because the embedded array promises no alignment.
    static const std::vector<uint8_t> kBinary(Embedded::data(), Embedded::data() + Embedded::size());
    return kBinary;
}

template <class Embedded>
const TableType& rootOf()
{
    static const Schema kSchema(binaryOf<Embedded>().data());
    return kSchema.root();
}

} // namespace

const EnumType::Value* EnumType::find(int64_t number) const
{
    const auto found = std::ranges::lower_bound(values, number, {}, &Value::number);
    return found != values.end() && found->number == number ? &*found : nullptr;
}

const Field& TableType::field(std::string_view fieldName) const
{
    const auto found = std::ranges::find(fields, fieldName, &Field::name);
    require(found != fields.end(), "the schema's {} has no field {}", name, fieldName);
    return *found;
}

const TableType& modelType()
{
    return rootOf<tflite::ModelBinarySchema>();
}

const TableType& modelMetadataType()
{
    return rootOf<tflite::ModelMetadataBinarySchema>();
}

const TableType& conversionMetadataType()
{
    return rootOf<tflite::ConversionMetadataBinarySchema>();
}

const TableType& compressionMetadataType()
{
    return rootOf<tflite::CompressionMetadataBinarySchema>();
}

const TableType& litertlmHeaderType()
{
    return rootOf<litertlm::LiteRTLMMetaDataBinarySchema>();
}

ByteSpan modelSchema()
{
    return binaryOf<tflite::ModelBinarySchema>();
}

} // namespace tensorstep::flat
