#include "core/analysis/language/tokenizer.h"

#include "core/flex/proto/wire.h"
#include "core/io/data_file.h"
#include "core/model/model_source.h"

#include <sentencepiece_processor.h>

namespace tensorstep {
namespace {

/// Field numbers of LiteRT-LM's LlmMetadata, its TokenUnion and TokenIds, and of MediaPipe's LlmParameters.
constexpr uint32_t kMetadataStart = 1;
constexpr uint32_t kMetadataStops = 2;
constexpr uint32_t kUnionIds = 1;
constexpr uint32_t kUnionText = 2;
constexpr uint32_t kListIds = 1;
constexpr uint32_t kParametersStartId = 4;
constexpr uint32_t kParametersStops = 5;
constexpr uint32_t kParametersStartText = 6;

/// Packed or not.
TokenIds repeatedIdsIn(std::string_view message, uint32_t number)
{
    TokenIds ids;
    flex::forEachField(message, [&](uint32_t field, protozero::pbf_reader& reader) {
        if (field == flex::varintField(number)) {
            ids.push_back(reader.get_int32());
        } else if (field == flex::bytesField(number)) {
            for (const int32_t id : reader.get_packed_int32()) {
                ids.push_back(id);
            }
        }
        return field == flex::varintField(number) || field == flex::bytesField(number);
    });
    // -1 stands for no token.
    std::erase_if(ids, [](int64_t id) { return id < 0; });
    return ids;
}

} // namespace

Tokenizer::Tokenizer(const Model& model, const Path& path) : lack_(model.path.string() + ": it holds no tokenizer")
{
    if (!path.empty()) {
        naming(path, [&] { load(readDataFile(path)); });
    }
    try {
        for (const char* name : {"SP_Tokenizer", "TOKENIZER_MODEL"}) {
            if (const std::optional<std::string> file = hasText() ? std::nullopt : bundledFile(model, name)) {
                load(*file);
            }
        }
        if (!hasText() && bundledFile(model, "HF_Tokenizer_Zlib")) {
            lack_ = model.path.string() +
                    ": its tokenizer is in Hugging Face's format, and only SentencePiece is supported";
        }
    } catch (const Error& error) {
        lack_ = warnings.emplace_back(fmt::format("{}, its tokenizer: {}", model.path, error.what()));
    }
    try {
        readSpecialTokens(model);
    } catch (const std::exception& error) {
        warnings.push_back(fmt::format("{}: its start and stop tokens cannot be read: {}", model.path, error.what()));
    }
}

void Tokenizer::load(std::string_view serialized)
{
    auto processor = std::make_shared<sentencepiece::SentencePieceProcessor>();
    require(!serialized.empty() && processor->LoadFromSerializedProto(serialized).ok(),
            "it is not a SentencePiece model, such as a tokenizer.model or an .spm file");
    processor_ = std::move(processor);
}

void Tokenizer::readSpecialTokens(const Model& model)
{
    const auto ofText = [this](std::string_view text) { return hasText() && !text.empty() ? idsOf(text) : TokenIds(); };
    const auto ofUnion = [&](std::string_view token) {
        const TokenIds ids = repeatedIdsIn(flex::bytesIn(token, kUnionIds), kListIds);
        return ids.empty() ? ofText(flex::bytesIn(token, kUnionText)) : ids;
    };
    if (const std::optional<std::string> metadata = bundledFile(model, "LlmMetadataProto")) {
        start = ofUnion(flex::bytesIn(*metadata, kMetadataStart));
        flex::forEachBytes(*metadata, kMetadataStops, [&](std::string_view token) { stops.push_back(ofUnion(token)); });
    } else if (const std::optional<std::string> parameters = bundledFile(model, "METADATA")) {
        start = repeatedIdsIn(*parameters, kParametersStartId);
        start = start.empty() ? ofText(flex::bytesIn(*parameters, kParametersStartText)) : start;
        flex::forEachBytes(*parameters, kParametersStops,
                           [&](std::string_view text) { stops.push_back(ofText(text)); });
    }
}

TokenIds Tokenizer::encode(std::string_view text) const
{
    require(hasText(), "{}; give a SentencePiece model (--tokenizer), or the prompt as token ids", lack_);
    std::vector<int> ids;
    const sentencepiece::util::Status status = processor_->Encode(text, &ids);
    require(status.ok(), "the tokenizer cannot encode {}: {}", quotedName(text), status.error_message());
    return {ids.begin(), ids.end()};
}

TokenIds Tokenizer::encodePrompt(std::string_view text) const
{
    TokenIds ids = encode(text);
    ids.insert(ids.begin(), start.begin(), start.end());
    return ids;
}

TokenIds Tokenizer::idsOf(std::string_view text) const
{
    const int id = hasText() ? processor_->PieceToId(text) : -1;
    return knows(id) && pieceOf(id) == text ? TokenIds{id} : encode(text);
}

bool Tokenizer::knows(int64_t id) const
{
    return hasText() && id >= 0 && id < processor_->GetPieceSize();
}

std::string Tokenizer::decode(const TokenIds& ids) const
{
    std::vector<int> known;
    for (const int64_t id : ids) {
        if (knows(id)) {
            known.push_back(static_cast<int>(id));
        }
    }
    return known.empty() ? std::string() : processor_->DecodeIds(known);
}

std::string Tokenizer::pieceOf(int64_t id) const
{
    return knows(id) ? processor_->IdToPiece(static_cast<int>(id)) : std::string();
}

} // namespace tensorstep
