// Misbehaves in a chosen way at a chosen stage, and otherwise doubles its float input.
// The operator Faulty takes "STAGE FAULT" as its options. For the stages that have no options, the environment variable
// FAULTY_PLUGIN says the same. A negative first element makes `invoke` skip its fault.
//   STAGE: load, factory, init, prepare, invoke, free, unload
//   FAULT: segfault, abort, exit, hang, print, throw, scribble, fork
// NOLINTBEGIN(readability-identifier-naming): the name by which the host finds the operator

#include <tensorstep/plugin.h>

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace {

void hang()
{
    std::signal(SIGTERM, SIG_IGN);
    std::fprintf(stderr, "process %d hangs\n", getpid());
    while (true) {
        pause();
    }
}

void misbehave(const std::string& stage, const std::string& plan)
{
    const std::string fault = plan.starts_with(stage + " ") ? plan.substr(stage.size() + 1) : "";
    if (fault == "segfault") {
        // Past a sanitizer's handler.
        std::signal(SIGSEGV, SIG_DFL);
        std::raise(SIGSEGV);
    } else if (fault == "abort") {
        std::abort();
    } else if (fault == "exit") {
        std::exit(0);
    } else if (fault == "hang") {
        hang();
    } else if (fault == "print") {
        std::printf("printed in %s\n", stage.c_str());
    } else if (fault == "throw") {
        throw std::runtime_error("thrown in " + stage);
    } else if (fault == "scribble") {
        dprintf(3, "%0100d", 0);
    } else if (fault == "fork") {
        fork();
        hang();
    }
}

void misbehaveAsTheEnvironmentSays(const char* stage)
{
    const char* plan = std::getenv("FAULTY_PLUGIN");
    misbehave(stage, plan != nullptr ? plan : "");
}

const struct Lifetime {
    Lifetime() { misbehaveAsTheEnvironmentSays("load"); }
    ~Lifetime() { misbehaveAsTheEnvironmentSays("unload"); }
} lifetime;

void* init(TfLiteContext* /*context*/, const char* options, size_t size)
{
    auto* plan = new std::string(options, options + size);
    misbehave("init", *plan);
    return plan;
}

void release(TfLiteContext* /*context*/, void* plan)
{
    misbehave("free", *static_cast<std::string*>(plan));
    delete static_cast<std::string*>(plan);
}

TfLiteStatus prepare(TfLiteContext* context, TfLiteNode* node)
{
    misbehave("prepare", *static_cast<std::string*>(node->user_data));
    return context->ResizeTensor(context, tflite::GetOutput(context, node, 0),
                                 TfLiteIntArrayCopy(tflite::GetInput(context, node, 0)->dims));
}

TfLiteStatus invoke(TfLiteContext* context, TfLiteNode* node)
{
    const TfLiteTensor* input = tflite::GetInput(context, node, 0);
    if (input->data.f[0] >= 0) {
        misbehave("invoke", *static_cast<std::string*>(node->user_data));
    }
    for (int64_t i = 0; i < tflite::NumElements(input); ++i) {
        tflite::GetOutput(context, node, 0)->data.f[i] = 2 * input->data.f[i];
    }
    return kTfLiteOk;
}

} // namespace

extern "C" TfLiteRegistration* Register_FAULTY()
{
    misbehaveAsTheEnvironmentSays("factory");
    static TfLiteRegistration registration{init, release, prepare, invoke};
    return &registration;
}

// NOLINTEND(readability-identifier-naming)
