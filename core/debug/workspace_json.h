#pragma once

// Parts of a workspace file, for workspace.cpp. Reading throws an Error or an exception of the JSON library.

#include "core/rewrite/change.h"
#include "core/runtime/patch.h"

#include <nlohmann/json.hpp>

#include <utility>

namespace tensorstep::workspace_json {

using Json = nlohmann::ordered_json;

/// The library itself would cast a fraction or a huge number into some other index.
template <class T>
T integerOf(const Json& json)
{
    const bool fits = json.is_number_unsigned() ? std::in_range<T>(json.get<uint64_t>())
                                                : json.is_number_integer() && std::in_range<T>(json.get<int64_t>());
    require(fits, "it has {} where a whole number in range belongs", json.is_number() ? json.dump() : json.type_name());
    return json.get<T>();
}

Json toJson(const std::vector<Patch>& patches);
std::vector<Patch> patchesFrom(const Json& json);

/// Adds "shape", "size" and "patches": the differences from what the tensor stores, so that changing a few weights
/// stays small.
void addValue(Json& json, const Tensor& value, const TensorInfo& info);
Tensor valueFrom(const Json& json, DataType type, const TensorInfo& info);

/// They name tensors and nodes only by number, so they are for `original` alone.
Json toJson(const std::vector<ModelChange>& changes, const Model& original);
std::vector<ModelChange> changesFrom(const Json& json, const Model& original);

} // namespace tensorstep::workspace_json
