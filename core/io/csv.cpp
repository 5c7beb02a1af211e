#include "core/io/csv.h"

#include "core/base/text.h"
#include "core/io/npy.h"
#include "core/platform/atomic_file.h"
#include "core/runtime/elements.h"

namespace tensorstep {

std::string csvCell(std::string_view text)
{
    std::string safe = printable(text);
    const size_t first = safe.find_first_not_of(' ');
    if (first != std::string::npos && safe.find_first_of("=+-@") == first) {
        safe.insert(0, 1, '\'');
    }
    if (safe.find_first_of(",;\"") == std::string::npos) {
        return safe;
    }
    std::string quoted = "\"";
    for (const char character : safe) {
        quoted.append(character == '"' ? 2 : 1, character);
    }
    return quoted + '"';
}

void writeCsv(const Path& path, const Tensor& tensor, const CancelFlag& cancel)
{
    require(hasNumpyForm(tensor.type()), "{}: a tensor of {} cannot be written as CSV", path, tensor.type());
    const int64_t columns = tensor.rank() == 0 ? 1 : tensor.shape().back();
    AtomicFile file(path);
    for (int64_t i = 0; i < tensor.count(); ++i) {
        cancel.throwIfRequested();
        file.write(tensor.type() == DataType::String ? csvCell(tensor.stringAt(i)) : elementText(tensor, i));
        file.write((i + 1) % columns == 0 ? "\n" : ",");
    }
    file.commit();
}

void writeRaw(const Path& path, const Tensor& tensor)
{
    writeFileAtomically(path, asText(tensor.bytes()));
}

} // namespace tensorstep
