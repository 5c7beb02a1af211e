#include "core/model/options.h"

#include "core/base/list_text.h"
#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace tensorstep {
namespace {

template <class T>
const T* valueAs(const Options::Field* field)
{
    return field != nullptr ? std::get_if<T>(&field->value) : nullptr;
}

struct ValueFormatter {
    std::string operator()(bool value) const { return value ? "true" : "false"; }
    std::string operator()(int64_t value) const { return std::to_string(value); }
    std::string operator()(double value) const { return fmt::format("{}", static_cast<float>(value)); }
    std::string operator()(const std::string& value) const { return printable(value); }

    template <class T>
    std::string operator()(const std::vector<T>& values) const
    {
        return "[" + listText(values, *this) + "]";
    }
};

} // namespace

const Options::Field* Options::find(std::string_view name) const
{
    const auto found = std::ranges::find(fields_, name, &Field::name);
    return found != fields_.end() ? &*found : nullptr;
}

int64_t Options::integer(std::string_view name, int64_t absent) const
{
    const Field* field = find(name);
    if (const auto* value = valueAs<int64_t>(field)) {
        return *value;
    }
    if (const auto* value = valueAs<bool>(field)) {
        return *value ? 1 : 0;
    }
    // FlexBuffer writers are free to store a whole number as a float.
    const auto* value = valueAs<double>(field);
    return value != nullptr && *value > -1e18 && *value < 1e18 ? static_cast<int64_t>(*value) : absent;
}

float Options::real(std::string_view name, float absent) const
{
    const Field* field = find(name);
    if (const auto* value = valueAs<double>(field)) {
        return static_cast<float>(*value);
    }
    const auto* value = valueAs<int64_t>(field);
    return value != nullptr ? static_cast<float>(*value) : absent;
}

std::string_view Options::text(std::string_view name) const
{
    const auto* value = valueAs<std::string>(find(name));
    return value != nullptr ? *value : std::string_view();
}

std::span<const int64_t> Options::integers(std::string_view name) const
{
    const auto* values = valueAs<std::vector<int64_t>>(find(name));
    return values != nullptr ? *values : std::span<const int64_t>();
}

std::span<const double> Options::reals(std::string_view name) const
{
    const auto* values = valueAs<std::vector<double>>(find(name));
    return values != nullptr ? *values : std::span<const double>();
}

std::string toString(const Options::Field& field)
{
    return field.enumName.empty() ? std::visit(ValueFormatter{}, field.value) : std::string(field.enumName);
}

} // namespace tensorstep
