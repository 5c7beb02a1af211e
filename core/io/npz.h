#pragma once

#include "core/base/path.h"
#include "core/platform/atomic_file.h"
#include "core/runtime/tensor.h"

#include <memory>
#include <string>
#include <vector>

struct zip; // NOLINT(readability-identifier-naming): libzip's own type

namespace tensorstep {

struct NamedTensor {
    std::string name;
    Tensor value;
};

/// Reads the arrays of an .npz file one at a time. Errors name the file.
class NpzReader {
public:
    explicit NpzReader(const Path& path);

    /// In file order, without ".npy".
    const std::vector<std::string>& names() const { return names_; }
    /// The array at a position in `names`.
    Tensor read(size_t position) const;

private:
    Path path_;
    std::unique_ptr<zip, void (*)(zip*)> archive_;
    std::vector<std::string> names_;
    std::vector<int64_t> entries_;
};

/// Writes each array as it is added, which libzip cannot: it wants every entry alive until the archive closes.
/// The file appears on `commit`.
class NpzWriter {
public:
    explicit NpzWriter(const Path& path) : path_(path), file_(path) {}

    void add(const std::string& name, const Tensor& value);
    void commit();

private:
    Path path_;
    AtomicFile file_;
    std::string directory_;
    uint64_t written_ = 0;
    uint64_t entryCount_ = 0;
};

std::vector<NamedTensor> readNpz(const Path& path);
void writeNpz(const Path& path, const std::vector<NamedTensor>& tensors);

} // namespace tensorstep
