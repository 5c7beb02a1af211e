#pragma once

#include "core/analysis/language/language_model.h"
#include "core/base/path.h"

namespace sentencepiece {
class SentencePieceProcessor;
}

namespace tensorstep {

/// A SentencePiece model, if there is one, and the start and stop tokens. Cheap to copy, and thread-safe.
class Tokenizer {
public:
    /// Takes what the model's .litertlm or .task bundle holds; a file at `path` replaces its SentencePiece model.
    /// Fails only for that file: what is wrong with the bundle's is in `warnings`, since ids work without it.
    explicit Tokenizer(const Model& model, const Path& path = {});

    bool hasText() const { return processor_ != nullptr; }
    /// With `start` in front. Fails, saying why, unless it `hasText`.
    TokenIds encodePrompt(std::string_view text) const;
    /// The id of a piece such as "<eos>", or else the ids of the text. Fails likewise.
    TokenIds idsOf(std::string_view text) const;
    /// Untrusted text, which leaves out ids that it does not know.
    std::string decode(const TokenIds& ids) const;
    std::string pieceOf(int64_t id) const;

    TokenIds start;
    std::vector<TokenIds> stops;
    std::vector<std::string> warnings;

private:
    void load(std::string_view serialized);
    void readSpecialTokens(const Model& model);
    TokenIds encode(std::string_view text) const;
    bool knows(int64_t id) const;

    std::shared_ptr<const sentencepiece::SentencePieceProcessor> processor_;
    /// Why there is no processor.
    std::string lack_;
};

} // namespace tensorstep
