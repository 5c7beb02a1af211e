#pragma once

#include "core/model/flat/table.h"
#include "core/model/read_model.h"

#include <map>

namespace tensorstep {

/// Reads the tensors of a model whose buffers and metadata entries have been read. Part of `readModel`.
class TensorReader {
public:
    TensorReader(const Model& model, const flat::Table& root, ExternalWeights externalWeights, DecodedBytes& decoded);

    std::vector<TensorInfo> readAll(const flat::Vector& tensors);
    /// One for each kind of oddity, however many tensors have it.
    std::vector<std::string> warnings() const;

private:
    struct Oddity {
        std::string firstTensor;
        int64_t count = 0;
    };

    void readShape(const flat::Table& table, TensorInfo& info);
    void readQuantization(const flat::Table& table, int64_t tensorCount, TensorInfo& info);
    void readData(const flat::Table& table, TensorInfo& info);
    void readExternalData(int64_t id, TensorInfo& info);
    void decompress(Compression compression, TensorInfo& info);
    void note(const std::string& oddity, const TensorInfo& info);

    const Model* model_;
    ExternalWeights externalWeights_;
    flat::Vector externalGroups_;
    std::map<int64_t, flat::Table> externalBuffers_;
    std::map<TensorId, Compression> compressions_;
    DecodedBytes* decoded_;
    int64_t decodedBytes_ = 0;
    std::map<std::string, Oddity> oddities_;
    int current_ = 0;
};

} // namespace tensorstep
