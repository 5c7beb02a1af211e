// tensorstep-host: the process in which a plugin or TensorFlow runs. See core/foreign/host_process.h.

#include "core/flex/tensorflow/host/server.h"
#include "core/plugin/host/server.h"

#include <fmt/core.h>

#include <vector>

int main(int argc, char** argv)
{
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    try {
        if (arguments.size() == 2 && arguments[0] == "plugin") {
            tensorstep::plugin::servePlugin(arguments[1]);
        } else {
            tensorstep::flex::serveTensorFlow();
        }
    } catch (const std::exception& error) {
        fmt::print(stderr, "tensorstep-host: {}\n", error.what());
        return 1;
    }
    return 0;
}
