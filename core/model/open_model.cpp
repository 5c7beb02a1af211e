#include "core/model/open_model.h"

namespace tensorstep {

ModelPtr openModel(const std::string& path, const OpenOptions& /*options*/)
{
    fail("{}: this build cannot read models", path);
}

} // namespace tensorstep
