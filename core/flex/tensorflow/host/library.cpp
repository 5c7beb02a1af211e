#include "core/flex/tensorflow/host/library.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/platform/shared_library.h"

#include <vector>

namespace tensorstep::flex {
namespace {

constexpr const char* kHowToInstall = "install it with `micromamba create -p DIR -c conda-forge libtensorflow` and set "
                                      "TENSORSTEP_LIBTENSORFLOW=DIR/lib/libtensorflow.so";

SharedLibrary openLibrary(const Path& path)
{
    for (const Path& name :
         path.empty() ? std::vector<Path>{"libtensorflow.so.2", "libtensorflow.so"} : std::vector{path}) {
        SharedLibrary library = SharedLibrary::loadLazily(name);
        if (library) {
            return library;
        }
        require(path.empty() && library.failure().starts_with(name.string() + ":"),
                "the TensorFlow library cannot be loaded ({}): {}", printable(library.failure()), kHowToInstall);
    }
    fail("the TensorFlow library was not found: {}", kHowToInstall);
}

} // namespace

TfApi TfApi::load(const Path& path)
{
    const SharedLibrary library = openLibrary(path);
    const auto bind = [&]<class Function>(Function& function, const char* name) {
        function = reinterpret_cast<Function>(library.find(name));
        require(function != nullptr, "the TensorFlow library has no function {}: {}", name, kHowToInstall);
    };
    TfApi api{};
    bind(api.newStatus, "TF_NewStatus");
    bind(api.statusCode, "TF_GetCode");
    bind(api.statusMessage, "TF_Message");
    bind(api.newBuffer, "TF_NewBuffer");
    bind(api.deleteBuffer, "TF_DeleteBuffer");
    bind(api.newGraph, "TF_NewGraph");
    bind(api.operatorDefinition, "TF_GraphGetOpDef");
    bind(api.allocateTensor, "TF_AllocateTensor");
    bind(api.newTensor, "TF_NewTensor");
    bind(api.deleteTensor, "TF_DeleteTensor");
    bind(api.tensorType, "TF_TensorType");
    bind(api.tensorRank, "TF_NumDims");
    bind(api.tensorExtent, "TF_Dim");
    bind(api.tensorBytes, "TF_TensorByteSize");
    bind(api.tensorData, "TF_TensorData");
    bind(api.initString, "TF_StringInit");
    bind(api.copyString, "TF_StringCopy");
    bind(api.stringData, "TF_StringGetDataPointer");
    bind(api.stringSize, "TF_StringGetSize");
    bind(api.freeString, "TF_StringDealloc");
    bind(api.newContextOptions, "TFE_NewContextOptions");
    bind(api.deleteContextOptions, "TFE_DeleteContextOptions");
    bind(api.newContext, "TFE_NewContext");
    bind(api.deleteContext, "TFE_DeleteContext");
    bind(api.newOperation, "TFE_NewOp");
    bind(api.deleteOperation, "TFE_DeleteOp");
    bind(api.setAttribute, "TFE_OpSetAttrValueProto");
    bind(api.addInput, "TFE_OpAddInput");
    bind(api.execute, "TFE_Execute");
    bind(api.newHandle, "TFE_NewTensorHandle");
    bind(api.resolveHandle, "TFE_TensorHandleResolve");
    bind(api.deleteHandle, "TFE_DeleteTensorHandle");
    api.status = api.newStatus();
    api.graph = api.newGraph();
    return api;
}

void TfApi::check() const
{
    if (statusCode(status) != 0) {
        fail("TensorFlow says: {}", printable(statusMessage(status)));
    }
}

} // namespace tensorstep::flex
