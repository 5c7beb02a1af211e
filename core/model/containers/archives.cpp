// Models in ZIP archives, which include .task bundles, and in tar archives.

#include "core/base/text.h"
#include "core/model/containers/container.h"
#include "core/model/containers/inflate.h"
#include "core/model/containers/recognize.h"
#include "core/model/containers/zip.h"
#include "core/model/flat/table.h"

#include <charconv>

namespace tensorstep {
namespace {

constexpr int kMaxNesting = 3;
constexpr int64_t kMaxEntries = 65'536;
constexpr size_t kTarBlock = 512;

/// Not the "._name" files that macOS adds.
bool isNamedLikeModel(std::string_view name)
{
    return name.ends_with(".tflite") && !name.substr(name.rfind('/') + 1).starts_with("._");
}

[[noreturn]] void failWithoutModel(std::string_view kind, const std::vector<std::string>& names)
{
    for (const std::string& name : names) {
        require(!name.ends_with(".weights.h5"), "it is a Keras model, not a TFLite model; convert it first");
        require(!name.ends_with("data.pkl"), "it is a PyTorch checkpoint, not a TFLite model; convert it first");
        require(!name.ends_with("saved_model.pb"),
                "it holds a TensorFlow SavedModel, not a TFLite model; convert it first");
        require(!name.ends_with(".npy"), "it holds NumPy arrays, not a TFLite model");
    }
    fail("it is a {} of {}, with no TFLite model", kind, countOf(std::ssize(names), "file"));
}

/// Bundles such as MediaPipe's gesture recognizer hold further bundles.
class ZipSearch {
public:
    explicit ZipSearch(DecodedBytes& decoded) : decoded_(&decoded) {}

    void search(const ZipArchive& archive, const std::string& prefix, int depth)
    {
        for (const ZipEntry& entry : archive.entries) {
            require(std::ssize(names) < kMaxEntries, "it holds more than {} files", kMaxEntries);
            names.push_back(entry.name);
            const std::vector<uint8_t> head = entry.head();
            if (hasModelIdentifier(head) || isNamedLikeModel(entry.name)) {
                members.push_back(memberOf(entry, prefix));
            } else if (startsLikeZip(head) && depth < kMaxNesting && entry.name.size() < 256) {
                if (const std::optional<ZipArchive> inner = findZip(contentOf(entry))) {
                    search(*inner, prefix + entry.name + "/", depth + 1);
                }
            } else {
                otherFiles.push_back(memberOf(entry, prefix));
            }
        }
    }

    std::vector<Member> members;
    std::vector<Member> otherFiles;
    std::vector<std::string> names;

private:
    static Member memberOf(const ZipEntry& entry, const std::string& prefix)
    {
        Member member{.name = prefix + entry.name, .bytes = entry.stored};
        if (!entry.isPlain()) {
            member.decode = [entry] { return entry.extract(); };
        }
        return member;
    }

    ByteSpan contentOf(const ZipEntry& entry)
    {
        if (entry.isPlain()) {
            return entry.stored;
        }
        inflatedBytes_ += entry.size;
        require(inflatedBytes_ <= kMaxInflatedBytes, "the archives inside it are too large; unpack it first");
        return decoded_->emplace_back(entry.extract());
    }

    DecodedBytes* decoded_;
    int64_t inflatedBytes_ = 0;
};

std::string tarText(ByteSpan field)
{
    const std::string_view text = asText(field);
    return std::string(text.substr(0, text.find('\0')));
}

uint64_t tarSize(ByteSpan header)
{
    const std::string digits = tarText(header.subspan(124, 12));
    uint64_t size = 0;
    const size_t first = std::min(digits.find_first_not_of(' '), digits.size());
    require(std::from_chars(digits.data() + first, digits.data() + digits.size(), size, 8).ec == std::errc(),
            "its tar directory is damaged");
    return size;
}

} // namespace

std::optional<Container> readZipContainer(ByteSpan file, DecodedBytes& decoded)
{
    const std::optional<ZipArchive> archive = findZip(file);
    if (!archive) {
        require(!startsLikeZip(file), "it is a truncated ZIP archive, as after an unfinished download");
        return std::nullopt;
    }
    ZipSearch search(decoded);
    search.search(*archive, {}, 1);
    if (search.members.empty()) {
        failWithoutModel("ZIP archive", search.names);
    }
    return Container{"ZIP archive", std::move(search.members), std::move(search.otherFiles)};
}

std::optional<Container> readTarContainer(ByteSpan file)
{
    if (file.size() < kTarBlock || asText(file).substr(257, 5) != "ustar") {
        return std::nullopt;
    }
    Container container{.kind = "tar archive"};
    std::vector<std::string> names;
    for (size_t at = 0; at + kTarBlock <= file.size() && file[at] != 0;) {
        const ByteSpan header = file.subspan(at, kTarBlock);
        const ByteSpan content = flat::slice(file, at + kTarBlock, tarSize(header));
        const std::string folder = tarText(header.subspan(345, 155));
        names.push_back((folder.empty() ? "" : folder + "/") + tarText(header.first(100)));
        if (looksLikeModel(content)) {
            container.members.push_back({.name = names.back(), .bytes = content});
        }
        at += kTarBlock + (content.size() + kTarBlock - 1) / kTarBlock * kTarBlock;
    }
    if (container.members.empty()) {
        failWithoutModel(container.kind, names);
    }
    return container;
}

} // namespace tensorstep
