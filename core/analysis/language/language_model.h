#pragma once

#include "core/model/model.h"

#include <map>
#include <optional>

namespace tensorstep {

using TokenIds = std::vector<int64_t>;

/// The roles of a model's signatures and ports, by the names that litert-torch gives them.
struct LanguageModel {
    /// A signature that takes `length` tokens. The other numbers are tensors of its subgraph.
    struct Entry {
        std::string key;
        int subgraph = 0;
        int64_t length = 1;
        int tokens = -1;
        int positions = -1;
        std::optional<int> mask = {};
        /// The name of the output that each cache input is fed from.
        std::map<int, std::string> caches = {};
    };
    struct Cache {
        /// The name of the output.
        std::string key;
        /// The axis that positions run along, and its extent.
        int axis = 0;
        int64_t length = 0;
    };

    /// Fails, naming the file and what is missing, for any other model.
    explicit LanguageModel(const Model& model);
    /// Whether it has a decode signature at all.
    static bool resembles(const Model& model);

    Entry decode;
    /// Shortest first; there may be none.
    std::vector<Entry> prefills;
    /// By layer.
    std::vector<Cache> caches;
    TensorId logits;
    int64_t vocabulary = 0;
    /// How many positions there is room for.
    int64_t capacity = 0;
};

} // namespace tensorstep
