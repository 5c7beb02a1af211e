#include "core/targets/rules/stored_file.h"

namespace tensorstep::targets {

flat::Table StoredFile::tensor(TensorId id) const
{
    return root().vector("subgraphs").table(id.subgraph).vector("tensors").table(id.tensor);
}

bool StoredFile::isStoredOutside(TensorId id) const
{
    const TensorInfo& info = model_.at(id);
    return info.isConstant() && !info.compression &&
           (info.fileOffset < 0 || root().vector("buffers").table(info.buffer).vector("data").size() == 0);
}

} // namespace tensorstep::targets
