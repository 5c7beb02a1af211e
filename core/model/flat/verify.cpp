#include "core/model/flat/verify.h"

#include <algorithm>

namespace tensorstep::flat {
namespace {

constexpr int64_t kLargestBuffer = int64_t{1} << 31;
constexpr int64_t kMaxTables = 4'000'000;
constexpr int64_t kMaxCopiedBytes = int64_t{1} << 30;
/// What sharing may add to a buffer of any size.
constexpr int64_t kSpareTables = 10'000;
constexpr int64_t kSpareBytes = int64_t{8} << 20;
/// Each costs an exception, and more would barely improve the estimate of what is missing.
constexpr int kMaxPartsPastTheEnd = 20'000;

class Verifier {
public:
    explicit Verifier(ByteSpan buffer)
        : buffer_(buffer),
          tablesLeft_(std::min(kMaxTables, std::ssize(buffer) / 4 + kSpareTables)),
          bytesLeft_(std::min(kMaxCopiedBytes, std::ssize(buffer) * 4 + kSpareBytes))
    {}

    void verify(const Table& root)
    {
        try {
            visit(root);
        } catch (const PastTheEnd& error) {
            neededSize_ = std::max(neededSize_, error.neededSize);
        } catch (const Error& error) {
            // What is left of a truncated buffer is sound, so this is other damage.
            fail("{}: {}", pathText(), error.what());
        }
        if (neededSize_ != 0) {
            throw PastTheEnd(neededSize_);
        }
    }

private:
    struct Step {
        std::string_view field;
        int64_t index = -1;
    };

    // The recursion is as deep as the schema, none of which refers to itself.
    void visit(const Table& table)
    {
        require(--tablesLeft_ >= 0, "it refers to more tables than its size allows, or than the limit of {}",
                kMaxTables);
        const int known = std::min(table.slotCount(), static_cast<int>(table.type().fields.size()));
        for (const Field& field : std::span(table.type().fields).first(known)) {
            if (table.positionOf(field.slot) != 0) {
                enter({field.name}, [&] { visit(table, field); });
            }
        }
    }

    void visit(const Table& table, const Field& field)
    {
        if (field.isScalar()) {
            slice(buffer_, table.positionOf(field.slot), field.width);
        } else if (field.isVector) {
            // Weights are never copied, and converters do share them.
            visit(table.vector(field), field, table.type().name == "Buffer");
        } else if (field.kind == Kind::String) {
            visitString(table.vector(field));
        } else {
            visit(table.table(field));
        }
    }

    void visit(const Vector& vector, const Field& field, bool isWeights)
    {
        charge(isWeights ? 0 : std::ssize(vector.bytes()));
        for (int64_t i = 0; !field.holdsScalars() && i < vector.size(); ++i) {
            enter({{}, i},
                  [&] { field.kind == Kind::String ? visitString(vector.string(i)) : visit(vector.table(i)); });
        }
    }

    void visitString(const Vector& text)
    {
        charge(text.size());
        require(load<uint8_t>(buffer_, text.positionOf(text.size())) == 0, "the text has no terminator");
    }

    void charge(int64_t bytes)
    {
        bytesLeft_ -= bytes;
        require(bytesLeft_ >= 0, "it refers to more names and lists than its size allows, or than the limit of 1 GiB");
    }

    /// Goes on after a part that lies past the end, to learn how long the whole was.
    template <class Visit>
    void enter(Step step, Visit visitPart)
    {
        const size_t depth = path_.size();
        path_.push_back(step);
        try {
            visitPart();
        } catch (const PastTheEnd& error) {
            require(error.neededSize <= kLargestBuffer, "it is damaged: it reaches past the format's limit of 2 GiB");
            neededSize_ = std::max(neededSize_, error.neededSize);
            if (++partsPastTheEnd_ > kMaxPartsPastTheEnd) {
                throw;
            }
        }
        path_.resize(depth);
    }

    std::string pathText() const
    {
        std::string text;
        for (const Step& step : path_) {
            text += step.index >= 0 ? fmt::format("[{}]", step.index)
                                    : fmt::format("{}{}", text.empty() ? "" : ".", step.field);
        }
        return text.empty() ? "the root table" : text;
    }

    ByteSpan buffer_;
    int64_t tablesLeft_;
    int64_t bytesLeft_;
    int64_t neededSize_ = 0;
    int partsPastTheEnd_ = 0;
    std::vector<Step> path_;
};

} // namespace

Table verifiedRoot(ByteSpan buffer, const TableType& type)
{
    const Table root = Table::root(buffer, type);
    Verifier(buffer).verify(root);
    return root;
}

} // namespace tensorstep::flat
