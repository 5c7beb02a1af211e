#pragma once

#include <tensorstep/plugin.h>

namespace tensorstep::plugin {

class Context;

/// What `TfLiteContext::impl_` points to. TFLite Micro's kernels call it as their `tflite::MicroContext`, by position
/// in the table of virtual functions, so the order here is that class's since September 2023.
/// A call that cannot be served throws Unsupported through the kernel, which has no way to be told.
class MicroContext {
public:
    explicit MicroContext(Context& owner) : owner_(&owner) {}
    Context& owner() const { return *owner_; }

    virtual ~MicroContext() = default;
    virtual void* allocatePersistent(size_t bytes);
    virtual TfLiteStatus requestScratch(size_t bytes, int* index);
    virtual void* scratch(int index);
    virtual TfLiteTensor* temporaryTensor(int index);
    virtual void releaseTemporaryTensor(TfLiteTensor* tensor);
    virtual void* temporaryBuffer(size_t bytes, size_t alignment);
    virtual void releaseTemporaryBuffer(void* buffer);
    virtual TfLiteEvalTensor* evalTensor(int index);
    virtual TfLiteStatus setExternalContext(void* payload);
    virtual void* externalContext();
    virtual void graph();
    /// Up to nine follow, for decompression and profiling. Which is where depends on USE_TFLM_COMPRESSION.
    virtual void later1() { refuseLater(); }
    virtual void later2() { refuseLater(); }
    virtual void later3() { refuseLater(); }
    virtual void later4() { refuseLater(); }
    virtual void later5() { refuseLater(); }
    virtual void later6() { refuseLater(); }
    virtual void later7() { refuseLater(); }
    virtual void later8() { refuseLater(); }
    virtual void later9() { refuseLater(); }

private:
    [[noreturn]] static void refuseLater();
    /// Notes the use.
    TfLiteContext* abi();

    Context* owner_;
    void* external_ = nullptr;
};

} // namespace tensorstep::plugin
