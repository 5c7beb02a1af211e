#pragma once

namespace tensorstep::flex {

/// The whole life of TensorFlow's process.
void serveTensorFlow();

} // namespace tensorstep::flex
