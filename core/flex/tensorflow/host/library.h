#pragma once

// libtensorflow's C API, loaded at run time.

#include "core/base/path.h"

#include <cstddef>
#include <cstdint>
#include <string>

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

/// The functions that the bridge uses.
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

    /// Searches the loader's path if `path` is empty. When it fails, the Error says how to get the library.
    static TfApi load(const Path& path);
    /// Throws the last call's failure as an Error.
    void check() const;
};

} // namespace tensorstep::flex
