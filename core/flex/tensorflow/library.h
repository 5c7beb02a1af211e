#pragma once

// libtensorflow's C API, loaded at run time.
//
// Builds of it bring a newer libstdc++ than the system's, so it is loaded into a link namespace of its own, with its
// own C library. That library knows only the thread that loaded it, and numbers its thread keys independently of ours.
// One thread therefore loads TensorFlow and makes every call, and lives as long as the process.

#include "core/base/cancel.h"

#include <cstddef>
#include <cstdint>
#include <functional>

namespace tensorstep::flex {

struct TfStatus;
struct TfGraph;
struct TfTensor;
struct TfContextOptions;
struct TfContext;
struct TfOperation;
struct TfHandle;

struct TfBuffer {
    const char* data;
    size_t length;
};

/// One element of a string tensor.
struct TfString {
    size_t opaque[3];
};

/// The functions that the bridge uses. Call them only inside `onTensorFlowThread` or `laterOnTensorFlowThread`.
struct TfApi {
    using Deallocator = void (*)(void* data, size_t bytes, void* argument);

    TfStatus* (*newStatus)();
    int (*statusCode)(const TfStatus*);
    const char* (*statusMessage)(const TfStatus*);
    TfBuffer* (*newBuffer)();
    void (*deleteBuffer)(TfBuffer*);
    TfGraph* (*newGraph)();
    void (*operatorDefinition)(TfGraph*, const char* name, TfBuffer*, TfStatus*);

    TfTensor* (*allocateTensor)(int type, const int64_t* extents, int rank, size_t bytes);
    TfTensor* (*newTensor)(int type, const int64_t* extents, int rank, void* data, size_t bytes, Deallocator, void*);
    void (*deleteTensor)(TfTensor*);
    int (*tensorType)(const TfTensor*);
    int (*tensorRank)(const TfTensor*);
    int64_t (*tensorExtent)(const TfTensor*, int axis);
    size_t (*tensorBytes)(const TfTensor*);
    void* (*tensorData)(const TfTensor*);
    void (*initString)(TfString*);
    void (*copyString)(TfString*, const char* text, size_t size);
    const char* (*stringData)(const TfString*);
    size_t (*stringSize)(const TfString*);
    void (*freeString)(TfString*);

    TfContextOptions* (*newContextOptions)();
    void (*deleteContextOptions)(TfContextOptions*);
    TfContext* (*newContext)(const TfContextOptions*, TfStatus*);
    void (*deleteContext)(TfContext*);
    TfOperation* (*newOperation)(TfContext*, const char* name, TfStatus*);
    void (*deleteOperation)(TfOperation*);
    void (*setAttribute)(const TfOperation*, const char* name, const void* message, size_t size, TfStatus*);
    void (*addInput)(TfOperation*, TfHandle*, TfStatus*);
    void (*execute)(TfOperation*, TfHandle** results, int* count, TfStatus*);
    TfHandle* (*newHandle)(const TfTensor*, TfStatus*);
    TfTensor* (*resolveHandle)(TfHandle*, TfStatus*);
    void (*deleteHandle)(TfHandle*);

    /// Shared by all calls.
    TfStatus* status;
    /// Empty; it only answers `operatorDefinition`.
    TfGraph* graph;

    /// Throws the last call's failure as an Error.
    void check() const;
};

using TfJob = std::function<void(const TfApi&)>;

/// Loads the library if need be, runs `job` and passes on what it throws. When the library cannot be loaded, the Error
/// says how to get it. A cancelled wait leaves the job running, so the job owns all that it uses.
void onTensorFlowThread(TfJob job, const CancelFlag& cancel = CancelFlag::never());
/// Does not wait: for releasing what the library made.
void laterOnTensorFlowThread(TfJob job);

} // namespace tensorstep::flex
