// SPDX-License-Identifier: MIT-0
// Unlike the rest of TensorStep, this header may be used in any program, without conditions.
//
// What a custom operator needs, in C or C++. The structures have TFLite's names and binary layout, so a kernel moves
// between this header and TFLite's by changing its includes. TensorStep exports the functions; link against nothing.

#pragma once

// NOLINTBEGIN(readability-identifier-naming,modernize-use-using,modernize-deprecated-headers): TFLite's names, in C

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC diagnostic push
// C++ has flexible array members only as an extension.
#pragma GCC diagnostic ignored "-Wpedantic"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum TfLiteStatus { kTfLiteOk = 0, kTfLiteError = 1, kTfLiteOutputShapeNotKnown = 9 } TfLiteStatus;

typedef enum TfLiteType {
    kTfLiteNoType,
    kTfLiteFloat32,
    kTfLiteInt32,
    kTfLiteUInt8,
    kTfLiteInt64,
    kTfLiteString,
    kTfLiteBool,
    kTfLiteInt16,
    kTfLiteComplex64,
    kTfLiteInt8,
    kTfLiteFloat16,
    kTfLiteFloat64,
    kTfLiteComplex128,
    kTfLiteUInt64,
    kTfLiteResource,
    kTfLiteVariant,
    kTfLiteUInt32,
    kTfLiteUInt16,
    kTfLiteInt4,
    kTfLiteBFloat16,
    kTfLiteInt2,
    kTfLiteUInt4,
    kTfLiteFloat8E4M3FN,
    kTfLiteFloat8E5M2,
} TfLiteType;

typedef enum TfLiteAllocationType {
    kTfLiteMemNone,
    /// A constant.
    kTfLiteMmapRo,
    /// Gets its memory before `invoke`.
    kTfLiteArenaRw,
    kTfLiteArenaRwPersistent,
    /// These two get memory from `malloc` as soon as they are resized.
    kTfLiteDynamic,
    kTfLitePersistentRo,
} TfLiteAllocationType;

typedef enum TfLiteQuantizationType {
    kTfLiteNoQuantization,
    kTfLiteAffineQuantization,
    kTfLiteBlockwiseQuantization,
    kTfLiteMultiAxisQuantization,
} TfLiteQuantizationType;

typedef struct TfLiteIntArray {
    int size;
    int data[];
} TfLiteIntArray;
typedef struct TfLiteFloatArray {
    int size;
    float data[];
} TfLiteFloatArray;
typedef struct TfLiteQuantizationParams {
    float scale;
    int32_t zero_point;
} TfLiteQuantizationParams;

typedef struct TfLiteAffineQuantization {
    TfLiteFloatArray* scale;
    TfLiteIntArray* zero_point;
    int32_t quantized_dimension;
} TfLiteAffineQuantization;

typedef struct TfLiteQuantization {
    TfLiteQuantizationType type;
    void* params;
} TfLiteQuantization;

typedef union TfLitePtrUnion {
    void* data;
    char* raw;
    const char* raw_const;
    float* f;
    double* f64;
    bool* b;
    int8_t* int8;
    uint8_t* uint8;
    int16_t* i16;
    int32_t* i32;
    int64_t* i64;
} TfLitePtrUnion;

typedef struct TfLiteTensor {
    TfLiteType type;
    TfLitePtrUnion data;
    TfLiteIntArray* dims;
    TfLiteQuantizationParams params;
    TfLiteAllocationType allocation_type;
    size_t bytes;
    const void* allocation;
    const char* name;
    void* delegate;
    int buffer_handle;
    bool data_is_stale;
    bool is_variable;
    TfLiteQuantization quantization;
    void* sparsity;
    const TfLiteIntArray* dims_signature;
} TfLiteTensor;

typedef struct TfLiteEvalTensor {
    TfLitePtrUnion data;
    TfLiteIntArray* dims;
    TfLiteType type;
} TfLiteEvalTensor;

typedef struct TfLiteNode {
    TfLiteIntArray* inputs;
    TfLiteIntArray* outputs;
    TfLiteIntArray* intermediates;
    TfLiteIntArray* temporaries;
    void* user_data;
    void* builtin_data;
    const void* custom_initial_data;
    int custom_initial_data_size;
    void* delegate;
    bool might_have_side_effect;
} TfLiteNode;

typedef struct TfLiteContext TfLiteContext;
/// Only a delegate may call these. For a kernel they report an error.
typedef TfLiteStatus (*TfLiteDelegateOnly)(TfLiteContext*);

struct TfLiteContext {
    size_t tensors_size;
    TfLiteDelegateOnly GetExecutionPlan;
    TfLiteTensor* tensors;
    void* impl_;
    /// Takes ownership of the array, even when it fails.
    TfLiteStatus (*ResizeTensor)(TfLiteContext*, TfLiteTensor*, TfLiteIntArray*);
    void (*ReportError)(TfLiteContext*, const char* format, ...);
    TfLiteStatus (*AddTensors)(TfLiteContext*, int count, int* first_index);
    TfLiteDelegateOnly GetNodeAndRegistration;
    TfLiteDelegateOnly ReplaceNodeSubsetsWithDelegateKernels;
    int recommended_num_threads;
    void* (*GetExternalContext)(TfLiteContext*, int kind);
    void (*SetExternalContext)(TfLiteContext*, int kind, void*);
    bool allow_fp32_relax_to_fp16;
    void* profiler;
    void* (*AllocatePersistentBuffer)(TfLiteContext*, size_t bytes);
    TfLiteStatus (*AllocateBufferForEval)(TfLiteContext*, size_t bytes, void** buffer);
    TfLiteStatus (*RequestScratchBufferInArena)(TfLiteContext*, size_t bytes, int* index);
    void* (*GetScratchBuffer)(TfLiteContext*, int index);
    TfLiteStatus (*ResizeTensorExplicit)(TfLiteContext*, TfLiteTensor*, int rank, const int* extents);
    TfLiteDelegateOnly PreviewDelegatePartitioning;
    TfLiteTensor* (*GetTensor)(const TfLiteContext*, int index);
    TfLiteEvalTensor* (*GetEvalTensor)(const TfLiteContext*, int index);
    TfLiteStatus (*GetModelMetadata)(const TfLiteContext*, const char* name, const char** data, size_t* size);
    TfLiteDelegateOnly AcquireSubgraphContext;
    TfLiteDelegateOnly ReleaseSubgraphContext;
};

/// Export `TfLiteRegistration* Register_<NAME>()`. TensorStep reads the first four members. For a kernel that
/// uses TFLite Micro's services it takes the fifth for `reset`, as in a TFLMRegistration.
typedef struct TfLiteRegistration {
    void* (*init)(TfLiteContext*, const char* options, size_t size);
    void (*free)(TfLiteContext*, void* user_data);
    TfLiteStatus (*prepare)(TfLiteContext*, TfLiteNode*);
    TfLiteStatus (*invoke)(TfLiteContext*, TfLiteNode*);
    const char* (*profiling_string)(const TfLiteContext*, const TfLiteNode*);
    int32_t builtin_code;
    const char* custom_name;
    int version;
    void* registration_external;
    void* async_kernel;
    uint64_t inplace_operator;
} TfLiteRegistration;

size_t TfLiteIntArrayGetSizeInBytes(int size);
TfLiteIntArray* TfLiteIntArrayCreate(int size);
TfLiteIntArray* TfLiteIntArrayCopy(const TfLiteIntArray* array);
void TfLiteIntArrayFree(TfLiteIntArray* array);
int TfLiteIntArrayEqual(const TfLiteIntArray* a, const TfLiteIntArray* b);
int TfLiteIntArrayEqualsArray(const TfLiteIntArray* array, int size, const int* values);
TfLiteFloatArray* TfLiteFloatArrayCreate(int size);
TfLiteFloatArray* TfLiteFloatArrayCopy(const TfLiteFloatArray* array);
void TfLiteFloatArrayFree(TfLiteFloatArray* array);
const char* TfLiteTypeGetName(TfLiteType type);
void TfLiteQuantizationFree(TfLiteQuantization* quantization);
void TfLiteTensorDataFree(TfLiteTensor* tensor);
void TfLiteTensorFree(TfLiteTensor* tensor);
void TfLiteTensorReset(TfLiteType type, const char* name, TfLiteIntArray* dims, TfLiteQuantizationParams params,
                       char* data, size_t bytes, TfLiteAllocationType allocationType, const void* allocation,
                       bool isVariable, TfLiteTensor* tensor);
TfLiteStatus TfLiteTensorResizeMaybeCopy(size_t bytes, TfLiteTensor* tensor, bool keepData);
TfLiteStatus TfLiteTensorRealloc(size_t bytes, TfLiteTensor* tensor);
TfLiteStatus TfLiteTensorCopy(const TfLiteTensor* from, TfLiteTensor* to);
/// For `init` to return.
void* TfLiteKernelInitFailed(void);

#define TF_LITE_KERNEL_LOG(context, ...) (context)->ReportError((context), __VA_ARGS__)

#define TF_LITE_ENSURE(context, condition)                                                                             \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            TF_LITE_KERNEL_LOG(context, "%s was not true.", #condition);                                               \
            return kTfLiteError;                                                                                       \
        }                                                                                                              \
    } while (0)

#ifdef __cplusplus
}

/// Each accessor gives null, or an error, for an operand that is out of range or omitted.
namespace tflite {

const TfLiteTensor* GetInput(const TfLiteContext* context, const TfLiteNode* node, int position);
const TfLiteTensor* GetOptionalInputTensor(const TfLiteContext* context, const TfLiteNode* node, int position);
TfLiteTensor* GetVariableInput(TfLiteContext* context, const TfLiteNode* node, int position);
TfLiteTensor* GetOutput(TfLiteContext* context, const TfLiteNode* node, int position);
TfLiteTensor* GetTemporary(TfLiteContext* context, const TfLiteNode* node, int position);
const TfLiteTensor* GetIntermediates(TfLiteContext* context, const TfLiteNode* node, int position);
TfLiteStatus GetInputSafe(const TfLiteContext* context, const TfLiteNode* node, int position,
                          const TfLiteTensor** tensor);
TfLiteStatus GetOutputSafe(const TfLiteContext* context, const TfLiteNode* node, int position, TfLiteTensor** tensor);
TfLiteStatus GetTemporarySafe(const TfLiteContext* context, const TfLiteNode* node, int position,
                              TfLiteTensor** tensor);
bool HaveSameShapes(const TfLiteTensor* a, const TfLiteTensor* b);
TfLiteStatus CalculateShapeForBroadcast(TfLiteContext* context, const TfLiteTensor* a, const TfLiteTensor* b,
                                        TfLiteIntArray** shape);

inline int NumInputs(const TfLiteNode* node)
{
    return node->inputs->size;
}
inline int NumOutputs(const TfLiteNode* node)
{
    return node->outputs->size;
}

inline int64_t NumElements(const TfLiteIntArray* dims)
{
    int64_t product = 1;
    for (int axis = dims->size - 1; axis >= 0; --axis) {
        product *= dims->data[axis];
    }
    return product;
}

inline int64_t NumElements(const TfLiteTensor* tensor)
{
    return NumElements(tensor->dims);
}

namespace micro {

const TfLiteEvalTensor* GetEvalInput(const TfLiteContext* context, const TfLiteNode* node, int position);
TfLiteEvalTensor* GetMutableEvalInput(const TfLiteContext* context, const TfLiteNode* node, int position);
TfLiteEvalTensor* GetEvalOutput(const TfLiteContext* context, const TfLiteNode* node, int position);

} // namespace micro
} // namespace tflite
#endif

#pragma GCC diagnostic pop

// NOLINTEND(readability-identifier-naming,modernize-use-using,modernize-deprecated-headers)
