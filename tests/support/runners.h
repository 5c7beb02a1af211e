#pragma once

#include "tests/support/model_builder.h"
#include "tests/support/paths.h"

namespace tensorstep::test {

/// The command for tests/runners/faulty_runner.py, with arguments such as "crash --at conv".
inline QString faultyRunner(const QString& arguments)
{
    return QString("/usr/bin/python3 '%1' '%2' %3")
        .arg(sourcePath("tests/runners/faulty_runner.py"), buildPath("tensorstep"), arguments);
}

/// Node n adds a constant, and writes the tensor "sum<n>".
inline ModelBuilder sumsModel(int length)
{
    ModelBuilder m;
    int last = m.input({"x", DataType::Float32, {2, 3}});
    for (int node = 0; node < length; ++node) {
        const int step = m.constant("step", Tensor::of<float>({3}, {0.5, -0.25, 0.01F * static_cast<float>(node)}));
        const int sum = m.tensor({fmt::format("sum{}", node), DataType::Float32, {2, 3}});
        m.op(Op::Add, {last, step}, {sum});
        last = sum;
    }
    m.markOutput(last);
    return m;
}

} // namespace tensorstep::test
