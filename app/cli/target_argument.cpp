#include "app/cli/target_argument.h"

#include "app/cli/command.h"
#include "core/base/text.h"

namespace tensorstep::app {

void TargetArgument::declare(Parser& parser)
{
    parser.option("--target", "RUNTIME", text,
                  "The runtime to check against: litert (the default), litert@2.14 or another release, xnnpack, tflm, "
                  "gpu or task");
}

Target TargetArgument::resolve(Target ifAbsent) const
{
    const std::optional<Target> target = text.empty() ? ifAbsent : parseTarget(text);
    if (!target) {
        throw UsageError(fmt::format("--target: {} is not one of litert, xnnpack, tflm, gpu and task, or litert@ with "
                                     "a TensorFlow release from 2.0 on, such as litert@2.14",
                                     quotedName(text)));
    }
    return *target;
}

} // namespace tensorstep::app
