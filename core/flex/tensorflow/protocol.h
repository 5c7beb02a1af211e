#pragma once

// What the parent asks of TensorFlow's process. Each request starts with its kind.

#include "core/flex/proto/tf_type.h"

namespace tensorstep::flex {

enum class Request : uint8_t {
    /// The library's path; empty to search for it.
    Load,
    /// An operator's name. Replies with its serialized OpDef.
    Define,
    /// Forgets every resource and held value. Comes before the first Execute.
    NewContext,
    /// The numbers of calls whose held values can go; this call's number; the operator's name; the number of its
    /// attributes, and each one's name and value; the number of outputs; an InputForm for each input; the inputs.
    /// Replies whether it holds any output; then for each its value, or no value and the type and shape of a held one.
    Execute,
};

struct InputForm {
    TfType type = TfType::Invalid;
    /// For a variant or resource, which stays in TensorFlow's process: which output of which call it is.
    int output = 0;
    int64_t call = 0;
};

} // namespace tensorstep::flex
